"""A playback answers a run of bars at one delay, span by span.

Each span is decided just before it must sound. By then the input has been heard for one delay past
its start, and the parts decode all of that but commit only the span. A change of delay starts a new
playback while the old one plays out, so nothing is lost.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from livestyle.engine import midi
from livestyle.engine.events import Notice
from livestyle.engine.input.bars import Gesture, InputBar, Reading
from livestyle.engine.input.listener import Listener
from livestyle.engine.output.queue import OutputQueue, Passing
from livestyle.engine.playback.accompanist import Accompanist, Lead
from livestyle.engine.playback.part import Part
from livestyle.engine.playback.view import Assignment, Orders, Placed, Surroundings, View
from livestyle.engine.time.delay import NONE, Delay
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Restyler

SAME_QUARTERS = 1e-6
_WRAP_QUARTERS = 0.25  # a note this long before the start of a loop is its rushed downbeat
_MOST_BARS_AHEAD = 1.5  # hearing further than this takes longer, and changes next to nothing


class Stage(NamedTuple):
    """What every playback of one engine works with."""

    queue: OutputQueue
    tell: Callable[[Notice], None]
    quarter_seconds: Callable[[InputBar], float]
    in_place: bool  # the output is stamped with the delay taken out


class Playback:
    def __init__(
        self,
        stage: Stage,
        delay: Delay | float,
        restylers: Sequence[Restyler],
        listener: Listener,
    ) -> None:
        """A delay that is a number is in quarters. It is infinite while the length of a loop is not known."""
        self._stage, self._delay, self._listener = stage, delay, listener
        self._parts = self._make_parts(restylers)
        self._accompanist = Accompanist(stage.queue, at_once=delay == NONE)
        self._bars: deque[InputBar] = deque()  # the first is being answered
        self._gestures: list[Gesture] = []
        self._answered: set[Press] = set()
        self._orders: Orders | None = None  # as they were when the first bar's answer began
        self._bar_count = self._line_tick = 0  # how many bars and ticks came before that bar
        self._tick = 0  # how much of it has been answered
        self._early = 0.0  # by how much the delay has been cut
        self._has_sounded = self._closed = False
        # A transport's loop comes round to the chords that were played over. Other delays meet later ones.
        self._meets_later_chords = isinstance(delay, Delay)
        self.hastened = False  # its delay has been cut, so later bars need another playback
        self.next_quarters = math.inf  # when `step` is due

    def _make_parts(self, restylers: Sequence[Restyler]) -> Sequence[Part]:
        return [Part(number, restyler, self._stage.queue) for number, restyler in enumerate(restylers)]

    @property
    def finished(self) -> bool:
        return self._closed and not self._bars and not self._accompanist.busy

    @property
    def waits_for_wrap(self) -> bool:
        """Whether its delay is a transport's loop, whose length is not known yet."""
        return self._delay == math.inf

    @property
    def owes_notes(self) -> bool:
        """Whether anything that has been played is still to be answered."""
        return any(not self._answered.issuperset(bar.presses) for bar in self._bars)

    @property
    def position(self) -> float:
        """How far the input has been answered."""
        return self._quarters(self._bars[0], self._tick) if self._bars else math.inf

    @property
    def due_quarters(self) -> float:
        """How far the input will have been answered after the next step."""
        bar = self._bars[0]
        return min(self._quarters(bar, self._tick + _span_ticks(bar, self._sight_ticks(bar))), bar.end)

    def delay(self, bar: InputBar) -> float:
        """Return how many quarters later a bar is heard."""
        delay = self._delay
        return (delay.quarters(bar.meter) if isinstance(delay, Delay) else delay) - self._early

    def add(self, bar: InputBar) -> None:
        """Take the bar that has just opened, or see that the open bar has been moved."""
        if not self._bars or self._bars[-1] is not bar:
            self._bars.append(bar)
        self._plan()

    def has_bar(self, bar: InputBar) -> bool:
        return bar in self._bars

    def has_answered(self, press: Press) -> bool:
        return press in self._answered

    def press(self, press: Press) -> None:
        """Hear that a key has gone down. With a delay, the span that it is in will find it."""

    def mute(self, press: Press) -> None:
        """Never answer this press."""
        self._answered.add(press)

    def lift(self, press: Press) -> None:
        """Hear that a key has come up. While there are bars left, their spans end its note."""
        if not self._bars:
            self._accompanist.end_notes(math.inf, -math.inf)

    def gesture(self, gesture: Gesture) -> None:
        self._gestures.append(gesture)

    def set_delay(self, quarters: float, now: float) -> None:
        """Take the length of a loop that has just wrapped for the first time.

        What was played before the loop's start has no place in the next pass, and is not answered.
        """
        self._delay = quarters
        for bar in self._bars:
            start = now - quarters - _WRAP_QUARTERS
            self._answered.update([press for press in bar.presses if press.onset < start])
        self._plan()

    def hasten(self, line: float) -> None:
        """If none of the answer has sounded yet, begin it at `line` and do not wait for the whole delay."""
        owed = next((bar for bar in self._bars if not self._answered.issuperset(bar.presses)), None)
        if self._bars and self.waits_for_wrap:
            first = owed or self._bars[0]
            self._delay, self.hastened = max(line - first.start, first.meter.bar_quarters), True
        elif owed and not self._has_sounded:
            early = owed.start + self.delay(owed) - line
            if early > SAME_QUARTERS:
                self._early, self.hastened = self._early + early, True
        self._plan()

    def close(self, unwanted: InputBar | None = None) -> None:
        """Take no more bars, and give up `unwanted`. Gestures go to the queue now, to keep their order."""
        self._closed = True
        for gesture in self._gestures:
            bar = next((bar for bar in self._bars if gesture.quarters < bar.end), self._bars[-1])
            self._pass_on(gesture, gesture.quarters, self._shift(bar))
        self._gestures = []
        if self._bars and self._bars[-1] is unwanted:
            self._bars.pop()
        if not self._bars:
            self._start_afresh()
        self._plan()

    def step(self, now: float, orders: Orders) -> None:
        """Answer the next span."""
        bar = self._bars[0]
        self._orders = self._orders or orders
        sight_ticks = self._sight_ticks(bar)
        view = self._view(self._tick + _span_ticks(bar, sight_ticks), sight_ticks)
        # Chords that are dropped are heard from elsewhere. Over whole bars they may be the player's own.
        in_beats = isinstance(self._delay, Delay) and self._delay.unit == "beat"
        is_over_backing = self._orders.chords_only or (in_beats and self._orders.accompaniment == "drop")
        if is_over_backing and self._meets_later_chords:
            view = view._replace(backing_ahead=self.delay(bar))
        self._answer(view, self._orders, now)
        self._accompanist.end_notes(view.due_quarters, view.shift)
        if self._gestures:
            self._pass_on_gestures(view)
        self._tick = view.due_tick - self._line_tick
        if view.due_tick == view.bars[0].end_tick:
            self._leave_bar()
        self._plan()

    def _answer(self, view: View, orders: Orders, now: float) -> None:
        """Have the parts restyle their lines, and the accompanist play all the rest."""
        pairs = zip(self._parts, orders.parts, strict=False)
        restyled = {
            part: assignment for part, assignment in pairs if assignment.target.licence.changes_anything
        }
        try:
            leader = next(iter(restyled), None)
            lead = partial(leader.lead, view, restyled[leader]) if leader else Lead
            around = self._accompanist.prepare(view, orders, lead)
            for part, assignment in restyled.items():
                self._take(self._restyle(part, view, assignment, around, now))
        except Exception as error:  # whatever goes wrong in a model, the music goes on
            self._stage.tell(Notice.of_fault("restyling", error, "notes pass unchanged"))
            restyled = {}
        plain = [part for part in self._parts if part not in restyled]
        for part in plain:
            self._accompanist.let_ring(part.interrupt())
        self._take(self._accompanist.play(view, orders, [part.number for part in plain]))

    def _restyle(
        self, part: Part, view: View, assignment: Assignment, around: Surroundings, now: float
    ) -> list[Press]:
        return part.answer(view, assignment, around)

    def _take(self, presses: list[Press]) -> None:
        self._answered.update(presses)
        self._has_sounded |= bool(presses)

    def _pass_on_gestures(self, view: View) -> None:
        """Expression keeps its place in the note that it shaped. The rest goes with the accompaniment."""
        gestures = self._gestures
        times = [self._accompanist.moved(gesture.quarters) for gesture in gestures]
        shaping = [index for index, gesture in enumerate(gestures) if midi.is_expression(gesture.data)]
        for part in self._parts if shaping else ():
            own = [index for index in shaping if part.shapes(gestures[index])]
            for index, time in zip(own, part.moved([gestures[index].quarters for index in own]), strict=True):
                times[index] = time
        self._gestures = []
        for gesture, time in zip(gestures, times, strict=True):
            if time < view.due_quarters - SAME_QUARTERS:
                self._pass_on(gesture, time, view.shift)
            else:
                self._gestures.append(gesture)

    def _pass_on(self, gesture: Gesture, quarters: float, shift: float) -> None:
        self._stage.queue.put_in_order(
            quarters + shift, Passing(gesture.data, shift, gesture.track, gesture.press)
        )

    def _view(self, due_tick: int, sight_ticks: int) -> View:
        """Return the span that ends `due_tick` into the first bar, and sees `sight_ticks` ahead."""
        start_tick = self._line_tick + self._tick
        placed: list[Placed] = []
        line_tick = self._line_tick
        for bar in self._bars:
            if placed and (not bar.follows or line_tick > start_tick + sight_ticks):
                break
            ticks = max(math.ceil((bar.end - bar.start) * bar.meter.quarter_ticks - 1e-3), 1)
            end_tick = line_tick + min(ticks, bar.meter.bar_ticks)
            placed.append(Placed(bar, self._reading(bar), line_tick, end_tick))
            line_tick = end_tick
        bar, end_tick = placed[0].bar, placed[0].end_tick
        start_tick, due_tick = min(start_tick, end_tick - 1), min(self._line_tick + due_tick, end_tick)
        due_quarters = bar.end if due_tick == end_tick else self._quarters(bar, due_tick - self._line_tick)
        heard_tick = start_tick + sight_ticks
        if not self._tick and sight_ticks <= bar.meter.bar_ticks:  # a bar that is cut short closes early
            heard_tick = min(heard_tick, end_tick)
        return View(
            placed,
            self._bar_count,
            start_tick,
            due_tick,
            max(heard_tick, due_tick),
            due_quarters,
            self._shift(bar),
            None,
            self._stage.quarter_seconds(bar),
            self._answered,
            self._listener,
        )

    def _reading(self, bar: InputBar) -> Reading:
        return self._listener.reading(bar)

    def _leave_bar(self) -> None:
        bar = self._bars.popleft()
        self._answered.difference_update(bar.presses)
        if self._bar_count or bar.presses:  # so that silence before the first note changes nothing
            self._bar_count, self._line_tick = self._bar_count + 1, self._line_tick + self._tick
        self._tick, self._orders = 0, None
        if not self._bars or not self._bars[0].follows:
            self._start_afresh()

    def _start_afresh(self) -> None:
        """Have the parts forget their lines, since the next bar does not follow from the last."""
        self._bar_count = self._line_tick = 0
        for part in self._parts:
            self._accompanist.let_ring(part.interrupt())
        if not self._bars:
            self._accompanist.end_notes(math.inf, -math.inf)

    def _shift(self, bar: InputBar) -> float:
        return 0.0 if self._stage.in_place else self.delay(bar)

    def _sight_ticks(self, bar: InputBar) -> int:
        return max(
            round(min(self.delay(bar), _MOST_BARS_AHEAD * bar.meter.bar_quarters) * bar.meter.quarter_ticks),
            1,
        )

    @staticmethod
    def _quarters(bar: InputBar, tick: int) -> float:
        return bar.start + tick / bar.meter.quarter_ticks

    def _decision_quarters(self, bar: InputBar, tick: int) -> float:
        """Return when the span at this tick is decided. That is never before it has been played."""
        delay = self.delay(bar)
        return self._quarters(bar, tick) + delay - min(bar.margin, max(delay / 2, bar.rush))

    def _plan(self) -> None:
        """Work out when to step: just before the next span sounds.

        After a change to a shorter meter a later bar may have to sound first, and then that sets the time.
        """
        self.next_quarters, tick = math.inf, self._tick
        for bar in self._bars:
            self.next_quarters = min(self.next_quarters, self._decision_quarters(bar, tick))
            tick = 0


def _span_ticks(bar: InputBar, sight_ticks: int) -> int:
    """Return how much is committed: half of what is in sight, but no more than half a bar."""
    return (min(sight_ticks, bar.meter.bar_ticks) + 1) // 2
