"""The round of bars: opening and closing them, filing what is played in them, and falling silent.

A bar closes a little before its line, so that a rushed downbeat joins the next one and the answer
can still start on the line.
"""

from collections.abc import Callable, Mapping

from livestyle.engine.input.bars import Gesture, InputBar
from livestyle.engine.time.conductor import Conductor, Cue
from livestyle.music.presses import Press
from livestyle.music.timeline import MS_NS, SECOND_NS

SILENT_BARS = 4  # and the next note starts afresh
_MAX_GESTURES = 512  # that a bar remembers for a loop
# A note this long before a bar line is the next downbeat: just under a 32nd, so that a written one stays
# in its bar. At a fast tempo it is 40 ms, but never so much that it would take in a 16th.
_RUSH_TICKS = 1.4
_RUSH_SECONDS = 0.04
_MOST_RUSH_TICKS = 1.9
_DECODE_NS = 4 * MS_NS
_SAME_LINE_QUARTERS = 0.03


class BarCycle:
    """`ahead_ns`, in its methods, is how long before its time output is handed over."""

    def __init__(self, conductor: Conductor, controllers: Mapping[int, bytes]) -> None:
        self._conductor, self._controllers = conductor, controllers
        self.bar: InputBar | None = None  # the open one; None while the next note will be a downbeat
        self.started = False  # a note has been played
        self._last: InputBar | None = None  # the bar before the open one
        self._number = 1  # of the next bar
        self._silent_bars = SILENT_BARS

    @property
    def quiet(self) -> bool:
        """Nothing is being played or heard, so a switch need not wait for a bar line."""
        return self._silent_bars >= SILENT_BARS and not (self.bar and self.bar.presses)

    def quarter_seconds(self, bar: InputBar | Cue) -> float:
        start = bar.start if isinstance(bar, InputBar) else bar.line
        time_ns, length = self._conductor.timeline.time_ns, bar.meter.bar_quarters
        return (time_ns(start + length) - time_ns(start)) / length / SECOND_NS

    def file_press(self, press: Press, is_answering: Callable[[InputBar], bool]) -> None:
        """Put a press in the open bar.

        For a slow synthesiser the last bar may have closed before the press's place in it. The press then
        joins that bar, unless its answer is over.
        """
        bar, last = self.bar, self._last
        assert bar
        is_late = last and press.onset < bar.start - bar.rush and is_answering(last)
        (last if last and is_late else bar).presses.append(press)
        self.started = True

    def file_gesture(self, gesture: Gesture) -> None:
        if self.bar and len(self.bar.gestures) < _MAX_GESTURES:
            self.bar.gestures.append(gesture)

    def begin(self, quarters: float, count_in_bars: int, ahead_ns: int) -> InputBar:
        """Start the bars, for a first note or for the click."""
        cue = self._conductor.first_bar(quarters, self._number - count_in_bars)
        if quarters >= cue.end - self._margins(cue, ahead_ns)[1]:  # a file that starts with a rushed downbeat
            cue = self._conductor.next_bar(cue.end, cue.number, cue.meter)
        return self._open(cue, ahead_ns, None)

    def turn(self, ahead_ns: int, *, busy: bool, ending: bool) -> InputBar | None:
        """Close the open bar and return the next, or None if the bars stop.

        `busy` says that something is sounding or waiting, so that an empty bar does not count as silence.
        """
        bar, conductor = self.bar, self._conductor
        assert bar
        self._count_silence(bar, busy)
        self._number = bar.number + 1
        patience = 1 if ending or conductor.state == "stopped" else SILENT_BARS
        counted_in = not self.started and self._number <= SILENT_BARS and conductor.state == "free"
        if self._silent_bars < patience or (not ending and (conductor.keeps_time or counted_in)):
            return self._open(conductor.next_bar(bar.end, self._number, bar.meter), ahead_ns, bar)
        self.bar, self._silent_bars = None, SILENT_BARS
        if not self.started:
            self._number = 1
        return None

    def jump(self, quarters: float, cue: Cue, ahead_ns: int, *, busy: bool) -> InputBar:
        """Move the bar lines to where an outside clock says they are, and return the open bar.

        The bar that was open is cut short, unless it has the same line and so stays open.
        """
        old, (rush, margin) = self.bar, self._margins(cue, ahead_ns)
        if quarters >= cue.end - margin:
            cue = Cue(cue.end, cue.number + 1, cue.meter)
        if old and abs(old.start - cue.line) < _SAME_LINE_QUARTERS:
            old.number, old.meter, old.start, old.end = cue.number, cue.meter, cue.line, cue.end
            old.rush, old.margin = rush, margin
            old.follows &= not cue.pass_quarters  # so that each pass of a loop begins as the first did
            return old
        bar = self._open(cue, ahead_ns, None)
        if old:
            since = max(quarters, cue.line) - rush
            while old.presses and old.presses[-1].onset >= since:
                bar.presses.insert(0, old.presses.pop())
            old.end, old.margin = max(quarters, old.start), rush
            if old.presses:
                self._count_silence(old, busy)
        return bar

    def _count_silence(self, bar: InputBar, busy: bool) -> None:
        if bar.presses or (busy and self._silent_bars < SILENT_BARS):
            self._silent_bars = 0
        else:
            self._silent_bars += 1

    def _margins(self, cue: Cue, ahead_ns: int) -> tuple[float, float]:
        meter, seconds = cue.meter, self.quarter_seconds(cue)
        ticks = min(max(_RUSH_TICKS, _RUSH_SECONDS / seconds * meter.quarter_ticks), _MOST_RUSH_TICKS)
        most = 0.45 * (cue.end - cue.line)
        rush = min(ticks / meter.quarter_ticks, most)
        return rush, min(max(rush, (ahead_ns + _DECODE_NS) / SECOND_NS / seconds), most)

    def _open(self, cue: Cue, ahead_ns: int, last: InputBar | None) -> InputBar:
        rush, margin = self._margins(cue, ahead_ns)
        self._last = last
        self.bar = InputBar(cue.number, cue.meter, cue.line, cue.end, rush, margin, follows=last is not None)
        self.bar.controllers.update(self._controllers)
        return self.bar
