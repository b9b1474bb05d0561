"""The playback with no delay. Its spans are cut by the keys as well as by the clock.

Each key starts a span, in which the restyler assumes that the key stays down. Only what must sound now
is committed. Every further note is decided when its own time comes, and only if the key is still down.
"""

import math
from collections.abc import Sequence

from livestyle.engine.input.bars import Gesture, InputBar
from livestyle.engine.playback.instant_part import InstantPart
from livestyle.engine.playback.part import Part
from livestyle.engine.playback.playback import SAME_QUARTERS, Playback
from livestyle.engine.playback.view import Assignment, Orders, Surroundings, View
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Restyler


class InstantPlayback(Playback):
    _parts: Sequence[InstantPart]

    def _make_parts(self, restylers: Sequence[Restyler]) -> Sequence[InstantPart]:
        return [InstantPart(number, restyler, self._stage.queue) for number, restyler in enumerate(restylers)]

    @property
    def position(self) -> float:
        return math.inf

    @property
    def due_quarters(self) -> float:
        return math.inf

    def add(self, bar: InputBar) -> None:
        """Leave the last bar at once, since all of it has been answered."""
        if self._bars and self._bars[-1] is not bar:
            self._bars.append(bar)
            self._tick = self._bars[0].meter.bar_ticks
            self._leave_bar()
        super().add(bar)

    def press(self, press: Press) -> None:
        bar = self._bars[0]
        if not bar.follows and self._bar_count:  # a wrap on a bar line is only known once that bar is open
            self._start_afresh()
        self.next_quarters = press.onset

    def lift(self, press: Press) -> None:
        for part in self._parts:
            part.lift(press)
        self._accompanist.end_notes(math.inf, 0.0)
        self._plan()

    def gesture(self, gesture: Gesture) -> None:
        self._pass_on(gesture, self._accompanist.moved(gesture.quarters), 0.0)

    def hasten(self, line: float) -> None:
        """Nothing waits."""

    def close(self, unwanted: InputBar | None = None) -> None:
        self._bars.clear()
        super().close()

    def step(self, now: float, orders: Orders) -> None:
        """Answer the keys that have just gone down, and go on with the figures of those that are held."""
        bar = self._bars[0]
        self._tick = min(max(int((now - bar.start) * bar.meter.quarter_ticks), 0), bar.meter.bar_ticks - 1)
        view = self._view(self._tick + 1, BEAT_TICKS)._replace(due_quarters=now + SAME_QUARTERS)
        self._answer(view, orders, now)
        self._accompanist.end_notes(math.inf, 0.0)
        self._plan()

    def _restyle(
        self, part: Part, view: View, assignment: Assignment, around: Surroundings, now: float
    ) -> list[Press]:
        return self._parts[part.number].answer_now(view, assignment, around, now)

    def _plan(self) -> None:
        self.next_quarters = min([part.next_quarters for part in self._parts])
