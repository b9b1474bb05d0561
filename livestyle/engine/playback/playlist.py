"""Decides what is played back: it gives each bar to a playback with the right delay, and runs them all.

There is usually one. After a change of delay the old one plays out beside the new, and hold adds one.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from livestyle.engine.events import Notice
from livestyle.engine.input.bars import Gesture, InputBar
from livestyle.engine.input.listener import Listener
from livestyle.engine.output.queue import Passing
from livestyle.engine.playback.hold import HeldLoop
from livestyle.engine.playback.instant import InstantPlayback
from livestyle.engine.playback.playback import SAME_QUARTERS, Playback, Stage
from livestyle.engine.playback.trade import Turns
from livestyle.engine.playback.view import Orders
from livestyle.engine.setup import MAX_BARS
from livestyle.engine.time.delay import LOOP, NONE, Delay
from livestyle.models.preset import Preset
from livestyle.music.meter import Meter
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Restyler

_UNCLOCKED_LOOP = Delay(4, "bar")
_LONGEST_LOOP_BARS = 64


class Way(NamedTuple):
    """How a bar is to be answered."""

    delay: Delay
    trading: bool
    listener: Listener
    source: Preset | None
    clocked: bool = False  # a transport is running, which can tell the length of its loop


class Playlist:
    def __init__(self, stage: Stage, restylers: Callable[[], Sequence[Restyler]]) -> None:
        self._stage, self._restylers = stage, restylers
        self._way: Way | None = None
        self._bar: InputBar | None = None  # the open one
        self._current: Playback | None = None  # which has that bar
        self._playbacks: list[Playback] = []
        self._turns: Turns | None = None
        self._held: HeldLoop | None = None
        self._recent: deque[InputBar] = deque(maxlen=2 * MAX_BARS)
        self._pass_quarters = math.inf  # the length of the transport's loop
        self._first_line = 0.0  # of the current playback
        self.next_quarters = math.inf  # when `step` is due

    @property
    def busy(self) -> bool:
        """Whether a bar with no notes in it is still no silence."""
        trading = self._turns and self._bar and self._turns.is_under_way(self._bar)
        return bool(self._held or trading or any(playback.owes_notes for playback in self._playbacks))

    @property
    def turn(self) -> bool | None:
        """Whether it is the engine's turn. None unless trading."""
        return self._turns.is_answering(self._bar) if self._turns and self._bar else None

    @property
    def looping(self) -> bool:
        """Whether hold has bars to repeat."""
        return self._held is not None

    def differs_from(self, delay: Delay, trading: bool) -> bool:
        """Return whether the open bar is still being answered in another way."""
        return bool(self._bar and self._way and self._way[:2] != (delay, trading))

    @property
    def at_once(self) -> bool:
        return isinstance(self._current, InstantPlayback)

    @property
    def position(self) -> float:
        """The output for all the input before this is final."""
        return min([playback.position for playback in self._playbacks], default=math.inf)

    def delay(self, unopened: Delay, meter: Meter) -> float:
        """Return how much later what is played now will be heard. `unopened` holds while no bar is open."""
        if self._current and self._bar:
            return self._current.delay(self._bar)
        return (_UNCLOCKED_LOOP if unopened == LOOP else unopened).quarters(meter)

    def open(self, bar: InputBar | None, way: Way, pass_quarters: float | None = None) -> None:
        """Take the bar that is now open, which may be the same as before. None says that the bars stop."""
        old, current = self._bar, self._current
        if way.delay != LOOP or (self._way and self._way[:4] == way[:4] and self._way.clocked):
            way = way._replace(clocked=way.delay == LOOP)
        renew = bar is None or way != self._way
        if pass_quarters and abs(pass_quarters - self._pass_quarters) > SAME_QUARTERS:
            if current and way.clocked and not renew and math.isinf(self._pass_quarters):
                current.set_delay(pass_quarters)
            else:
                renew |= way.clocked
            self._pass_quarters = pass_quarters
        if current and old and bar and math.isinf(current.delay(bar)):
            renew |= bar.start - self._first_line > _LONGEST_LOOP_BARS * bar.meter.bar_quarters
        if current and old and renew:
            current.hasten(bar.start if bar else old.end)
            current.close(bar)
            self._current = None
        if self._held and old and bar and not bar.follows and bar is not old:
            length = bar.meter.bar_quarters
            self._held.realign((bar.start - old.start) % length - length * (bar.start - old.start < 0))
        if self._way and way.listener is not self._way.listener:
            self._recent.clear()
        if bar and bar is not old:
            self._recent.append(bar)
        self._bar, self._way = bar, way
        if bar:
            self._current = self._current or self._start(bar, way)
            self._current.add(bar)
        self._plan()

    def hasten(self, line: float) -> None:
        """Do not wait for the end of a turn or a loop, since the input has ended."""
        if self._current and self._way and (self._way.trading or self._way.clocked):
            self._current.hasten(line)
            self._plan()

    def hold(self, bars: int | None, controllers: Mapping[int, bytes]) -> None:
        """Call as a bar closes: loop that many bars from now on, or none. `controllers` are the player's."""
        bar, current, way = self._bar, self._current, self._way
        if self._held and bars is None:
            line = self._held.release()
            for address in self._held.addresses & controllers.keys():  # the loop may have left a pedal down
                self._stage.queue.put_in_order(
                    line, Passing(controllers[address], line - bar.start if bar else 0)
                )
            self._held = None
        elif bars and not self._held and bar and current and way:
            played = [each for each in self._recent if each.end > each.start]
            while played and not played[-1].presses:
                played.pop()
            if played:
                current.hasten(bar.end)
                last_end = played[-1].end + current.delay(played[-1])
                late = current.delay(bar) % bar.meter.bar_quarters
                first_line = max(last_end, bar.end + late)
                self._held = HeldLoop(
                    self._stage, self._restylers(), played[-bars:], way.listener, first_line
                )
                self._playbacks.append(self._held)
        self._plan()

    def press(self, press: Press, *, silent: bool) -> None:
        """Hear a press of the open bar. A silent one is never answered."""
        assert self._current and self._bar
        over_loop = self._held is not None and not self.at_once
        mute = (
            silent or over_loop or (self._turns is not None and not self._turns.takes(press.onset, self._bar))
        )
        self._current.press(press, mute=mute)
        if self._current.next_quarters < self.next_quarters:
            self.next_quarters = self._current.next_quarters

    def lift(self, press: Press, now: float) -> None:
        if self.at_once or self._playbacks != [self._current]:
            for playback in self._playbacks:
                playback.lift(press, now)
            self._plan()

    def gesture(self, gesture: Gesture, delay: float) -> None:
        """`delay` is used if no bar is open."""
        if self._current:
            self._current.gesture(gesture)
        else:
            shift = 0.0 if self._stage.in_place else delay
            self._stage.queue.put_in_order(
                gesture.quarters + shift, Passing(gesture.data, shift, gesture.track)
            )

    def due_quarters(self, now: float) -> float:
        """Return how far the input will have been answered after `step`."""
        return max(
            [
                p.due_quarters
                for p in self._playbacks
                if p.next_quarters <= now + SAME_QUARTERS and p is not self._held
            ],
            default=-math.inf,
        )

    def step(self, now: float, orders: Orders) -> None:
        """Answer the next span of each playback that has one due."""
        for playback in self._playbacks:
            if playback.next_quarters <= now + SAME_QUARTERS:
                playback.step(now, orders)
        self._plan()

    def panic(self, now: float) -> None:
        """Answer nothing that has been played so far.

        The gestures go to the queue, which keeps what matters.
        """
        for playback in self._playbacks:
            playback.hasten(now)
            playback.close()
        self._playbacks, self._current, self._held = [], None, None
        self._recent.clear()
        if self._bar and self._way:
            bar, self._bar = self._bar, None
            self.open(bar, self._way)
            for press in bar.presses:
                self.press(press, silent=True)
        self._plan()

    def _start(self, bar: InputBar, way: Way) -> Playback:
        delay: Delay | float = way.delay
        if way.clocked:
            delay = self._pass_quarters
        elif way.delay == LOOP:
            delay = _UNCLOCKED_LOOP
            if not self._stage.in_place:
                text = "with no transport running the loop is 4 bars; for another length give --delay 8bars"
                self._stage.tell(Notice(text, "info"))
        kind = InstantPlayback if way.delay == NONE else Playback
        self._playbacks.append(kind(self._stage, delay, self._restylers(), way.listener))
        self._turns, self._first_line = Turns(way.delay.number) if way.trading else None, bar.start
        return self._playbacks[-1]

    def _plan(self) -> None:
        self._playbacks = [playback for playback in self._playbacks if not playback.finished]
        self.next_quarters = min([playback.next_quarters for playback in self._playbacks], default=math.inf)
