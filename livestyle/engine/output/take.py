"""A take: played and restyled messages on the same bars, laid end to end.

Waits and jumps leave gaps and part bars in the engine's time. Here each bar is whole and follows
the last, so that the take lines up with a sequencer's grid.
"""

import math
from bisect import bisect_left, insort
from collections import deque
from operator import itemgetter

from livestyle.engine.events import TakeBar
from livestyle.engine.input.bars import InputBar

_RETRACTABLE = 256
_TIME = itemgetter(0)
_Timed = tuple[float, bytes]


class TakeTrack:
    def __init__(self) -> None:
        self._waiting: list[_Timed] = []
        self._last_quarters = 0.0

    def add(self, quarters: float, data: bytes) -> None:
        # Rounded, so that a release stays before the attack that it makes way for.
        insort(self._waiting, (round(quarters, 7), data), key=_TIME)

    def retract(self, data: bytes) -> bool:
        """Take back the latest such message, if it is recent and has not been handed over."""
        for back, (_, waiting) in enumerate(reversed(self._waiting[-_RETRACTABLE:]), 1):
            if waiting == data:
                del self._waiting[-back]
                return True
        return False

    def hand_over(self, bar: InputBar, start: float, everything: bool) -> tuple[_Timed, ...]:
        count = bisect_left(self._waiting, math.inf if everything else bar.close, key=_TIME)
        shift, least = start - bar.start, max(self._last_quarters, start - bar.margin)
        messages = [(at + shift if at + shift > least else least, data) for at, data in self._waiting[:count]]
        del self._waiting[:count]
        if messages:
            self._last_quarters = messages[-1][0]
        return tuple(messages)


class Take:
    def __init__(self) -> None:
        self.played, self.restyled = TakeTrack(), TakeTrack()
        self._ready: list[TakeBar] = []
        self._bars: deque[tuple[InputBar, float]] = deque()  # each with its seconds a quarter
        self._last: tuple[InputBar, float] | None = None
        self._length_quarters = 0.0

    def add_bar(self, bar: InputBar, quarter_seconds: float) -> None:
        self._last = bar, quarter_seconds
        self._bars.append(self._last)

    def take_ready(self) -> list[TakeBar]:
        bars, self._ready = self._ready, []
        return bars

    def hand_over(self, answered_quarters: float) -> None:
        """Pass on the whole bars before this time of the input, up to which all the answer has been sent."""
        while self._bars and self._bars[0][0].close <= answered_quarters:
            self._add(*self._bars.popleft(), everything=False)

    def finish(self) -> None:
        """Pass on all that is left. The last bar takes whatever lies past its end."""
        if self._bars:
            while self._bars:
                self._add(*self._bars.popleft(), everything=not self._bars)
        elif self._last:
            bar, quarter_seconds = self._last
            start = self._length_quarters - bar.meter.bar_quarters
            played, restyled = (track.hand_over(bar, start, True) for track in (self.played, self.restyled))
            if played or restyled:
                self._ready.append(
                    TakeBar(self._length_quarters, bar.meter, quarter_seconds, played, restyled)
                )
        self._last = None

    def _add(self, bar: InputBar, quarter_seconds: float, *, everything: bool) -> None:
        start = self._length_quarters
        played, restyled = (track.hand_over(bar, start, everything) for track in (self.played, self.restyled))
        self._ready.append(TakeBar(start, bar.meter, quarter_seconds, played, restyled))
        self._length_quarters += bar.meter.bar_quarters
