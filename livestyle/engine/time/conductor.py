"""The conductor decides the tempo and where the bar lines fall.

Its timeline never stops and never jumps. When an outside clock stops or jumps, only the bar lines
move along the timeline, so that whatever is waiting to be heard plays out undisturbed.
"""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from livestyle.engine import midi
from livestyle.engine.events import Notice
from livestyle.engine.setup import DEFAULT_BPM, Setup
from livestyle.engine.time.clocks import (
    LISTENS_TO,
    ClockName,
    Count,
    OutsideClock,
    Position,
    Stopped,
    Tempo,
    Transport,
    TransportClock,
    outranks,
)
from livestyle.engine.time.follow import Correction, Follower, StruckKey
from livestyle.engine.time.history import TempoHistory
from livestyle.engine.time.midi_clock import MidiClock
from livestyle.music.meter import Meter
from livestyle.music.timeline import BarLines, TempoMap, Timeline, bpm_at, quarter_ns_at

_JUMP_QUARTERS = 0.2  # a clock further than this from where it should be has jumped
_RESTED_BARS = 2  # after which a player who hears a click comes in with it
_WAVER_BPM = 0.8
_EXACT_QUARTERS = 0.001  # a transport's ticks are rounded to about half of this
_METER_CHANGES = 256  # the most that are remembered within one pass of a loop


class Cue(NamedTuple):
    """A bar: the place of its line on the timeline, its number and its meter."""

    line: float
    number: int
    meter: Meter
    cut: float = math.inf  # where it ends, if it is cut short
    # When a running clock has just jumped back: how long ago it was at this same place in the song.
    pass_quarters: float | None = None

    @property
    def end(self) -> float:
        return min(self.line + self.meter.bar_quarters, self.cut)

    def line_of(self, number: int) -> float:
        """Return where the line of another bar falls, if the meter does not change between the two."""
        return self.line + (number - self.number) * self.meter.bar_quarters


class Conductor:
    def __init__(self, setup: Setup, start_ns: int, tell: Callable[[Notice], None]) -> None:
        self.setup = setup
        quarter_ns = quarter_ns_at(setup.bpm, setup.meter)
        self._history = TempoHistory(Timeline(start_ns, 0.0, quarter_ns))
        self._tell = tell
        self._clocks: dict[ClockName, OutsideClock[Any]] = {
            "midi": MidiClock(quarter_ns),
            "jack": TransportClock(error_quarters=_EXACT_QUARTERS),
            "link": TransportClock(),
            "host": TransportClock(error_quarters=_EXACT_QUARTERS),
        }
        self._follower: Follower | None = None
        self._tempo_is_told = setup.bpm != DEFAULT_BPM  # the default says nothing of how someone will play
        if setup.clock == "follow":
            Follower.prepare()
        self._shown_bpm = setup.bpm
        # The outside clock's first bar in each meter, since it last started or jumped.
        self._passed: deque[Cue] = deque(maxlen=_METER_CHANGES)
        self._stop_quarters = -math.inf
        self._count: Count = "seconds"  # what the leader counts
        self.leader: ClockName | None = None
        self.state: Literal["free", "running", "stopped", "lost"] = "free"

    @property
    def timeline(self) -> TempoHistory | TempoMap:
        return self._history

    @property
    def source(self) -> Literal["internal", "follow"] | ClockName:
        return self.leader or ("internal" if self.setup.clock == "auto" else self.setup.clock)

    @property
    def meter(self) -> Meter:
        return self._passed[-1].meter if self.state == "running" else self.setup.meter

    @property
    def keeps_time(self) -> bool:
        """Whether the player can hear where the bar lines are, so that they must go on through silence."""
        return self.state == "running" or (self.state != "stopped" and (self.setup.click or self.sends_clock))

    @property
    def sends_clock(self) -> bool:
        return self.setup.send_clock and self.source in ("internal", "follow")

    @property
    def timeout_ns(self) -> int | None:
        """When to call `lose_clock`, unless the running clock is heard from first."""
        return self._clocks[self.leader].timeout_ns if self.leader and self.state == "running" else None

    def shown_bpm(self, meter: Meter) -> float:
        """Return the tempo for a display.

        An estimated tempo is rounded, and held still while it only wavers.
        """
        bpm = bpm_at(self._history.present.quarter_ns, meter)
        if not (self.leader and self._count == "pulses") and self._follower is None:
            self._shown_bpm = round(bpm, 1)
        elif abs(bpm - self._shown_bpm) > _WAVER_BPM:
            self._shown_bpm = float(round(bpm))
        return self._shown_bpm

    def configure(self, setup: Setup) -> None:
        if setup.clock != self.setup.clock:
            self.leader, self.state, self._follower = None, "free", None
        self.setup = setup

    def set_tempo(self, time_ns: int, meter: Meter) -> None:
        """Take the tempo from the setup, unless an outside clock gives it."""
        if self.state != "running" or self._count == "seconds":
            self._change_tempo(time_ns, quarter_ns_at(self.setup.bpm, meter))
            self._follower, self._tempo_is_told = None, self.setup.bpm != DEFAULT_BPM

    def first_bar(self, quarters: float, number: int) -> Cue:
        """Return the bar that begins when a note, or a click, comes while no bars are running."""
        if self.state != "running":
            self.state, self._follower = "free", None
            timeout_ns = self._clocks[self.leader].timeout_ns if self.leader else None
            if timeout_ns is None or self._history.time_ns(quarters) > timeout_ns:
                self.leader = None
        return Cue(quarters, number, self.meter)

    def next_bar(self, line: float, number: int, last_meter: Meter) -> Cue:
        meter = self.meter
        if meter != last_meter:
            self._follower = None
            if meter.beat_quarters != last_meter.beat_quarters and self.state == "free":
                bpm = bpm_at(self._history.present.quarter_ns, last_meter)  # the felt beat stays
                line_ns = self._history.time_ns(line)
                self._history.change(line_ns, Timeline(line_ns, line, quarter_ns_at(bpm, meter)))
        return Cue(line, number, meter)

    @property
    def follower(self) -> Follower | None:
        """What hears the releases and the pedal, while the clock follows the player."""
        return self._follower

    def press(self, time_ns: int, key: StruckKey, velocity: int, bar: Cue, *, is_first: bool) -> Cue | None:
        """Follow the player. Returns the bar that they are in, if the bar lines have to move.

        `bar` is the open one, and `is_first` says that this very note has started the bars.
        """
        present, follower = self._history.present, self._follower
        rest_ns = _RESTED_BARS * bar.meter.bar_quarters * present.quarter_ns
        if follower is None or (self.keeps_time and time_ns > follower.last_press_ns + rest_ns):
            # With a click or a count-in, the player has heard the tempo and the bar lines.
            follower = self._follower = self._new_follower(
                time_ns, bar.meter, self._tempo_is_told or not is_first
            )
            if not is_first:
                follower.trust(time_ns, present, bar.line)
        correction = follower.press(time_ns, key, velocity, present, bar.line)
        return self._correct(time_ns, correction, bar) if correction and not is_first else None

    def tap(self, time_ns: int, beats: int, bar: Cue) -> Cue | None:
        """Follow a tap that is so many beats after a bar line. Returns a bar as `press` does."""
        self._follower = self._follower or self._new_follower(time_ns, bar.meter, self._tempo_is_told)
        return self._correct(
            time_ns, self._follower.tap(time_ns, beats, self._history.present, bar.line), bar
        )

    def _new_follower(self, time_ns: int, meter: Meter, tempo_is_told: bool) -> Follower:
        return Follower(meter, time_ns, self._history.present.quarter_ns, tempo_is_told=tempo_is_told)

    def _correct(self, time_ns: int, correction: Correction, bar: Cue) -> Cue | None:
        self._history.change(time_ns, correction.timeline)
        if correction.line is None:
            return None
        number = bar.number + round((correction.line - bar.line) / bar.meter.bar_quarters)
        return Cue(correction.line, max(number, 1), bar.meter)

    def midi_clock(self, time_ns: int, data: bytes) -> Cue | None:
        """Hear a MIDI clock message. Returns the bar that the song is in, if the bar lines have moved."""
        # Clock that arrives while we send our own is most likely our own.
        return None if self.sends_clock else self._hear("midi", time_ns, data)

    def transport(self, time_ns: int, where: Transport) -> Cue | None:
        """Hear a transport's report. Returns the bar that the song is in, if the bar lines have moved."""
        return self._hear(where.clock, time_ns, where)

    def lose_clock(self) -> None:
        self.state = "lost"
        bpm = bpm_at(self._history.present.quarter_ns, self.meter)
        self._tell(Notice(f"the MIDI clock went silent without a Stop, so playing on at {bpm:.0f} bpm"))

    def _change_tempo(self, time_ns: int, quarter_ns: float) -> None:
        self._history.change(time_ns, Timeline(time_ns, self._history.quarters(time_ns), quarter_ns))

    def _hear(self, name: ClockName, time_ns: int, report: object) -> Cue | None:
        if name not in LISTENS_TO[self.setup.clock]:
            return None
        reading, running = self._clocks[name].read(time_ns, report, self.setup), self.state == "running"
        match reading:
            case Position() if not running or name == self.leader or outranks(reading.counts, self._count):
                if self.state == "lost" and name == self.leader:
                    self._tell(Notice("the MIDI clock is back", "info"))
                cue = self._move_to(reading, same_clock=name == self.leader)
                self.leader, self._count, self.state = name, reading.counts, "running"
                return cue
            case Stopped() if name == self.leader and self.state in ("running", "lost"):
                self.state, self._stop_quarters = "stopped", self._history.quarters(time_ns)
            case Tempo(quarter_ns) if not running:
                if self.leader is None and self.setup.clock == "auto":  # some keyboards send one unasked
                    self._tell(
                        Notice("taking the tempo of a MIDI clock; --clock internal ignores it", "info")
                    )
                self.leader, self._count = name, "pulses"
                self._change_tempo(time_ns, quarter_ns)
        return None

    def _move_to(self, position: Position, *, same_clock: bool) -> Cue | None:
        """Bring the timeline into step. Returns the song's bar if it has started, jumped or changed meter."""
        meter, present = position.meter, self._history.present
        bars, past = divmod(position.quarters, meter.bar_quarters)
        number, now = position.bar + int(bars), present.quarters(position.time_ns)
        running = self.state == "running"
        line = self._passed[-1].line_of(number) if running else math.inf
        jumped, pass_quarters = abs(line + past - now) > _JUMP_QUARTERS, None
        if jumped:
            line = now - past
            # Some sequencers send Stop and Continue around the jump at the end of a loop.
            paused = self.state == "stopped" and now - self._stop_quarters < _JUMP_QUARTERS
            if same_clock and (running or paused) and (length := self._pass_length(line, number, position)):
                pass_quarters, line = length, self._last_line(number) + length
            self._passed.clear()
        moved = jumped or meter != self._passed[-1].meter
        if moved:
            self._passed.append(Cue(line, number, meter))
        if (
            position.counts == "pulses"
            or abs(line + past - now) > position.error_quarters
            or position.quarter_ns != present.quarter_ns
        ):
            timeline = Timeline(position.time_ns, line + past, position.quarter_ns)
            self._history.change(position.time_ns, timeline)
        return Cue(line, number, meter, pass_quarters=pass_quarters) if moved else None

    def _last_line(self, number: int) -> float:
        """Return where a bar's line fell in the last pass, or would have if the pass had reached it."""
        earlier = (cue for cue in reversed(self._passed) if cue.number <= number)
        return next(earlier, self._passed[0]).line_of(number)

    def _pass_length(self, line: float, number: int, position: Position) -> float | None:
        """Return the quarters since this bar's line last fell, or None if the song has not jumped back."""
        length = line - self._last_line(number)
        whole_pulses = round(length * midi.QUARTER_PULSES) / midi.QUARTER_PULSES
        if position.counts == "pulses" or abs(length - whole_pulses) < 2 * _EXACT_QUARTERS:
            length = whole_pulses  # the rest is jitter or rounding
        return length if length > _JUMP_QUARTERS else None


class FileConductor(Conductor):
    """The conductor for a file, whose tempos and bar lines are all known beforehand."""

    def __init__(self, setup: Setup, lines: BarLines, tell: Callable[[Notice], None]) -> None:
        super().__init__(setup, 0, tell)
        self._lines = lines
        self._changes = [quarters for quarters, _ in lines.meters[1:]]

    @property
    def timeline(self) -> TempoHistory | TempoMap:
        return self._lines.tempo

    def first_bar(self, quarters: float, number: int) -> Cue:
        index = bisect_right(self._changes, quarters + 1e-6)
        change, meter = self._lines.meters[index]
        line = change + (quarters + 1e-6 - change) // meter.bar_quarters * meter.bar_quarters
        cut = self._changes[index] if index < len(self._changes) else math.inf
        return Cue(line, number, meter, cut)

    def next_bar(self, line: float, number: int, last_meter: Meter) -> Cue:
        return self.first_bar(line, number)
