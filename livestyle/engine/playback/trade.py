"""Trading bars: whose turn it is. Times are in quarters."""

import math

from livestyle.engine.input.bars import InputBar

_ON_THE_LINE_QUARTERS = 0.3


class Turns:
    """The player's turn begins with a note and lasts a number of bars. The answer then takes as long.

    A turn that begins after the bar line runs on by as much, so that its cadence is not lost. After a
    pickup it runs on to the end of that bar, and the next turn may begin with a pickup too.
    """

    def __init__(self, bars: int) -> None:
        self._bars = bars
        self._turn_end = self._answer_end = -math.inf

    def takes(self, onset: float, bar: InputBar) -> bool:
        """Return whether a note is part of the player's turn. After an answer, it begins a new one."""
        if onset >= self._answer_end - bar.rush:
            length = bar.meter.bar_quarters
            late = onset - bar.start if onset - bar.start > _ON_THE_LINE_QUARTERS else 0.0
            late = math.floor(late / bar.meter.beat_quarters + 0.25) * bar.meter.beat_quarters
            self._turn_end = bar.start + self._bars * length + (length if 2 * late >= length else late)
            self._answer_end = max(bar.start + 2 * self._bars * length + late, self._turn_end)
        return onset < self._turn_end - bar.rush

    def is_answering(self, bar: InputBar) -> bool:
        """Return whether a bar begins in the engine's turn."""
        return self._turn_end - bar.rush <= bar.start < self._answer_end - bar.rush

    def is_under_way(self, bar: InputBar) -> bool:
        return bar.start < self._answer_end - bar.rush
