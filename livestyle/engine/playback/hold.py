"""Hold: the last few bars, round and round."""

import math
from collections import deque
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from livestyle.engine import midi
from livestyle.engine.input.bars import Gesture, InputBar, Line, Reading
from livestyle.engine.input.listener import Listener
from livestyle.engine.playback.playback import SAME_QUARTERS, Playback, Stage
from livestyle.engine.playback.view import View
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Restyler


class HeldLoop(Playback):
    """Plays copies of the held bars, as if the player went on playing them from `first_line`.

    It has the delay that those bars had, so in a take the loop follows them with no gap or overlap.
    """

    def __init__(
        self,
        stage: Stage,
        delay: float,
        restylers: Sequence[Restyler],
        listener: Listener,
        bars: Sequence[InputBar],
        first_line: float,
        silent_channels: Container[int],
    ) -> None:
        super().__init__(stage, delay, restylers, listener)
        self._meets_later_chords, self._silent_channels = True, silent_channels
        self._loop, self._first_bar, self._loop_end = deque(bars), bars[0], bars[-1].end
        self._copies: WeakKeyDictionary[InputBar, tuple[InputBar, dict[Press, Press]]] = WeakKeyDictionary()
        last = {midi.address(gesture.data): gesture.data for bar in bars for gesture in bar.gestures}
        self._addresses = list(last)
        # Each pass begins with the pedals and the bend where the first began.
        self._resets = [
            start
            for address, data in last.items()
            if (rest := midi.at_rest(data)) and (start := bars[0].controllers.get(address, rest)) != data
        ]
        self._add_copy(first_line)

    def realign(self, quarters: float) -> None:
        """Move the bars that have not begun, because the bar lines have moved by this much."""
        self._add_copy(self._drop_waiting().start + quarters, follows=False)

    def release(self, controllers: Mapping[int, bytes]) -> None:
        """End the loop after the bar that is being heard, and then set the controllers that it moved."""
        next_bar = self._drop_waiting()
        self.close()
        for address in self._addresses:
            gesture = Gesture(next_bar.start, controllers[address])
            self._pass_on(gesture, gesture.quarters, self._shift(next_bar))

    def _drop_waiting(self) -> InputBar:
        """Take back the copies that have not begun to sound, and return the first of them."""
        waiting = list(self._bars)[1 if self._tick else 0 :]
        for bar in waiting:
            self._bars.pop()
            self._answered.difference_update(bar.presses)
        self._loop.rotate(len(waiting))
        until = waiting[0].start - waiting[0].rush - SAME_QUARTERS if self._bars else -math.inf
        self._gestures = [each for each in self._gestures if each.quarters < until]
        return waiting[0]

    def _decision_quarters(self, bar: InputBar, tick: int) -> float:
        return self._quarters(bar, tick) + self.delay(bar) - bar.margin

    def _sight_ticks(self, bar: InputBar) -> int:
        return bar.meter.bar_ticks  # whatever the delay, since all of the loop has been heard

    def _view(self, due_tick: int, sight_ticks: int) -> View:
        if len(self._bars) == 1 and not self._closed:
            self._add_copy(self._bars[0].end)
        bar = self._bars[0]
        replayed_quarters = bar.start - self._copies[bar][0].start
        return super()._view(due_tick, sight_ticks)._replace(replayed_quarters=replayed_quarters)

    def _add_copy(self, line: float, *, follows: bool = True) -> None:
        bar = self._loop[0]
        self._loop.rotate(-1)
        shift, loop_end = line - bar.start, self._loop_end
        # Every note ends by the end of the loop, even if its key is still down.
        presses = {
            press: replace(
                press,
                onset=press.onset + shift,
                end=(loop_end if press.end is None else min(press.end, loop_end)) + shift,
            )
            for press in bar.presses
        }
        end = line + bar.meter.bar_quarters
        copy = replace(bar, start=line, end=end, follows=follows, presses=list(presses.values()), gestures=[])
        self._copies[copy] = bar, presses
        self._answered.update([press for press in copy.presses if press.channel in self._silent_channels])
        if bar is self._first_bar:
            self._gestures += [Gesture(line - bar.rush, data) for data in self._resets]
        self._gestures += [gesture._replace(quarters=gesture.quarters + shift) for gesture in bar.gestures]
        self.add(copy)

    def _reading(self, bar: InputBar) -> Reading:
        original, copied = self._copies[bar]
        reading = self._listener.reading(original)

        def each(presses: Sequence[Press]) -> tuple[Press, ...]:
            return tuple([copied[press] for press in presses if press in copied])

        lines = [
            Line(
                each(line.presses),
                line.grid,
                tuple([(copied[a], copied[b]) for a, b in line.copies if a in copied and b in copied]),
            )
            for line in reading.lines
        ]
        return reading._replace(
            lines=tuple(lines), accompaniment=each(reading.accompaniment), untouched=each(reading.untouched)
        )
