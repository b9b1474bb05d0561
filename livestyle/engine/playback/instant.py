"""The playback with no delay. Its spans are cut by the keys as well as by the clock.

Each key starts a span, in which the restyler assumes that the key stays down. Only what must sound now
is committed. Every further note is decided when its own time comes, and only if the key is still down.
"""

import math
from collections.abc import Sequence

from livestyle.engine.events import Notice
from livestyle.engine.input.bars import Gesture, InputBar
from livestyle.engine.playback.instant_part import InstantPart
from livestyle.engine.playback.playback import SAME_QUARTERS, Playback
from livestyle.engine.playback.view import Orders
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
        if self._bars and self._bars[-1] is not bar:
            self._bars.append(bar)
            self._tick = self._bars[0].meter.bar_ticks
            self._leave_bar()
        super().add(bar)

    def press(self, press: Press, *, mute: bool) -> None:
        super().press(press, mute=mute)
        self.next_quarters = press.onset

    def lift(self, press: Press, now: float) -> None:
        for part in self._parts:
            part.lift(press)
        self._accompanist.end_notes(math.inf, 0.0)
        self._plan()

    def gesture(self, gesture: Gesture) -> None:
        self._pass_on(gesture, gesture.quarters, 0.0, 0.0)

    def hasten(self, line: float) -> None:
        """Nothing waits."""

    def close(self, unwanted: InputBar | None = None) -> None:
        self._bars.clear()
        super().close()

    def step(self, now: float, orders: Orders) -> None:
        """Answer the keys that have just gone down, and go on with the figures of those that are held."""
        bar = self._bars[0]
        view = self._view(bar.meter.bar_ticks, BEAT_TICKS)._replace(due_quarters=now + SAME_QUARTERS)
        plain_parts = []
        for part, assignment in zip(self._parts, orders.parts, strict=False):
            try:
                if assignment.target.licence.changes_anything:
                    self._take(part.answer_now(view, assignment, now))
                    continue
            except Exception as error:
                self._stage.tell(Notice.of_fault("restyling", error, "notes pass unchanged"))
            self._accompanist.let_ring(part.interrupt())
            plain_parts.append(part.number)
        self._take(self._accompanist.play(view, orders, plain_parts))
        self._accompanist.end_notes(math.inf, 0.0)
        self._plan()

    def _plan(self) -> None:
        self.next_quarters = min([part.next_quarters for part in self._parts])
