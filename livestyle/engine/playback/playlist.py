"""Decides what is played back: it gives each bar to a playback with the right delay, and runs them all.

There is usually one. After a change of delay the old one plays out beside the new, and hold adds one.
"""

import math
from collections import deque
from collections.abc import Callable, Container, Mapping, Sequence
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
from livestyle.engine.time.loop_length import LONGEST_LOOP_BARS, LoopLength
from livestyle.models.preset import Preset
from livestyle.music.meter import Meter
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Restyler

_UNCLOCKED_LOOP = Delay(4, "bar")
_NO_TRANSPORT = Notice(
    "with no transport running the loop is 4 bars; for another length give --delay 8bars", "info"
)


class Way(NamedTuple):
    """How a bar is to be answered. A change in any of these starts a new playback."""

    delay: Delay
    trading: bool
    listener: Listener
    source: Preset | None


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
        self._loop = LoopLength()
        self._loop_quarters: float | None = None  # the current delay, if it is the transport's loop
        self._stopped = False  # the input has stopped since the open bar began
        self._notice: Notice | None = None  # to be given when the current playback gets its first note
        self.next_quarters = math.inf  # when `step` is due

    @property
    def busy(self) -> bool:
        """Whether an answer or a loop is under way, so that an empty bar does not count as silence."""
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
        way = self._way
        return bool(self._bar and way and (way.delay, way.trading) != (delay, trading))

    def is_answering(self, bar: InputBar) -> bool:
        """Return whether a note that was added to this bar now would still be answered."""
        return self._current is not None and self._current.has_bar(bar)

    @property
    def at_once(self) -> bool:
        """Whether the open bar is answered with no delay."""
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

    def open(
        self, bar: InputBar, way: Way, now: float, *, running: bool, pass_quarters: float | None = None
    ) -> None:
        """Take the bar that is now open. It may be the same one as before, moved or with other settings.

        `running` says that a transport is, and `pass_quarters` that it has just jumped back by that much.
        """
        old, line = self._bar, bar.start if bar.start >= now - bar.rush else bar.end
        if pass_quarters:  # some sequencers stop for a moment at each wrap
            self._hear_jump_back(pass_quarters, bar, now)
        elif self._stopped:
            self._hear_stop(line)
        self._stopped = False
        if bar is not old:
            self._remember(bar)
        previous = self._current
        if previous and self._goes_on(previous, bar, way, running):
            previous.add(bar)
            self._bar = bar
        else:
            if previous:
                previous.hasten(line)
                previous.close(bar)
            self._start(bar, way, follows_loop=running and way.delay == LOOP)
            for press in bar.presses:  # a rushed note moves into the bar that a locate opens
                self.press(press, silent=previous is not None and previous.has_answered(press))
        self._plan()

    def close(self) -> None:
        """Play out what is left, because no bar follows the one that has just closed."""
        if self._current and self._bar:
            self._current.hasten(self._bar.end)
            self._current.close()
        self._current = self._bar = None
        self._plan()

    def input_stopped(self) -> None:
        """Hear a transport's Stop, or the end of the input. It takes effect when the next bar opens."""
        self._stopped = True
        self._loop.hear_stop()

    def hold(self, bars: int, silent_channels: Container[int]) -> None:
        """As a bar closes, begin to loop the last few that were played, unless a loop is running."""
        bar, current, way = self._bar, self._current, self._way
        if self._held or not (bar and current and way):
            return
        played = [each for each in self._recent if each.end > each.start]
        while played and all(press.channel in silent_channels for press in played[-1].presses):
            played.pop()
        if not played:
            return
        current.hasten(bar.end)
        # The loop follows the answer to its last bar. If that is over, it begins where the next bar's would.
        delay = current.delay(played[-1])
        first_line = max(played[-1].end, bar.end + current.delay(bar) % bar.meter.bar_quarters - delay)
        self._held = HeldLoop(
            self._stage, delay, self._restylers(), way.listener, played[-bars:], first_line, silent_channels
        )
        self._playbacks.append(self._held)
        self._plan()

    def release_hold(self, controllers: Mapping[int, bytes]) -> None:
        """End the loop, if there is one, and put its controllers back to where the player has them."""
        if self._held:
            self._held.release(controllers)
            self._held = None
            self._plan()

    def press(self, press: Press, *, silent: bool) -> None:
        """Hear a press of the open bar. A silent one is never answered."""
        current = self._current
        assert current and self._bar
        if self._notice:
            self._stage.tell(self._notice)
            self._notice = None
        over_loop = self._held is not None and not self.at_once
        if silent or over_loop or (self._turns and not self._turns.takes(press.onset, self._bar)):
            current.mute(press)
        else:
            current.press(press)
            self.next_quarters = min(self.next_quarters, current.next_quarters)

    def lift(self, press: Press) -> None:
        """Hear that a key has come up. A lone delayed playback will see that in its next span."""
        if self.at_once or self._playbacks != [self._current]:
            for playback in self._playbacks:
                playback.lift(press)
            self._plan()

    def gesture(self, gesture: Gesture, delay: float) -> None:
        """Have a gesture played back. If no bar is open, it is queued `delay` quarters later."""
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
        """Answer nothing that has been played so far. The waiting gestures still go to the queue."""
        for playback in self._playbacks:
            playback.hasten(now)
            playback.close()
        self._playbacks, self._held = [], None
        self._recent.clear()
        if (bar := self._bar) and self._way:
            self._recent.append(bar)
            self._start(bar, self._way, follows_loop=self._loop_quarters is not None)
            for press in bar.presses:
                self.press(press, silent=True)
        self._plan()

    def _hear_jump_back(self, quarters: float, bar: InputBar, now: float) -> None:
        self._loop.hear_jump(quarters, bar.meter.bar_quarters)
        if self._current and self._current.waits_for_wrap and self._loop.quarters < math.inf:
            self._loop_quarters = self._loop.quarters
            self._current.set_delay(self._loop.quarters, now)

    def _hear_stop(self, line: float) -> None:
        """Do not wait for the end of a turn or a loop that the player has broken off."""
        if self._current and (self._turns or self._loop_quarters):
            self._current.hasten(line)

    def _remember(self, bar: InputBar) -> None:
        """Keep a new bar for hold, and keep a loop that is being held on the bar lines."""
        if self._held and self._bar and not bar.follows:
            self._held.realign(math.fmod(bar.start - self._bar.start, bar.meter.bar_quarters))
        self._recent.append(bar)

    def _goes_on(self, current: Playback, bar: InputBar, way: Way, running: bool) -> bool:
        """Return whether the current playback is the right one for the next bar too."""
        if way != self._way or current.hastened:
            return False
        if self._loop_quarters is None:
            return not (running and way.delay == LOOP)
        if current.waits_for_wrap:
            return bar.start - current.position <= LONGEST_LOOP_BARS * bar.meter.bar_quarters
        return self._loop_quarters == self._loop.quarters

    def _start(self, bar: InputBar, way: Way, *, follows_loop: bool) -> None:
        """Give the open bar to a new playback."""
        if self._way and way.listener is not self._way.listener:  # which cannot read the older bars
            self._recent.clear()
            self._recent.append(bar)
        self._bar, self._way = bar, way
        self._loop_quarters = self._loop.quarters if follows_loop else None
        self._turns = Turns(way.delay.number) if way.trading else None
        is_unclocked = way.delay == LOOP and not follows_loop
        self._notice = _NO_TRANSPORT if is_unclocked and not self._stage.in_place else None
        delay = self._loop_quarters or (_UNCLOCKED_LOOP if is_unclocked else way.delay)
        kind = InstantPlayback if delay == NONE else Playback
        self._current = kind(self._stage, delay, self._restylers(), way.listener)
        self._current.add(bar)
        self._playbacks.append(self._current)

    def _plan(self) -> None:
        self._playbacks = [playback for playback in self._playbacks if not playback.finished]
        self.next_quarters = min([playback.next_quarters for playback in self._playbacks], default=math.inf)
