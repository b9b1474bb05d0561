"""Time signatures, and the grid of twelve ticks a beat that every model counts in."""

import math
import re
from dataclasses import dataclass
from functools import cache, cached_property

from livestyle.errors import LivestyleError

BEAT_TICKS = 12
CYCLE_TICKS = 4 * BEAT_TICKS  # the models' circle of places: one bar of 4/4
MAX_BAR_QUARTERS = 32


@dataclass(frozen=True)
class Meter:
    numerator: int = 4
    denominator: int = 4

    def __post_init__(self) -> None:
        if self.denominator not in (1, 2, 4, 8, 16, 32) or not 0 < self.bar_quarters <= MAX_BAR_QUARTERS:
            raise LivestyleError(
                f"cannot play in {self}: the lower number must be 1, 2, 4, 8, 16 or 32, "
                f"and a bar at most {MAX_BAR_QUARTERS} quarter notes long"
            )

    @classmethod
    def parse(cls, text: str) -> "Meter":
        match = re.fullmatch(r"\s*(\d{1,3})\s*[/:]\s*(\d{1,3})\s*", text)
        if not match:
            raise LivestyleError(f"{text!r} is not a meter; write one like 4/4 or 6/8")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    @cached_property
    def bar_quarters(self) -> float:
        return 4 * self.numerator / self.denominator

    @cached_property
    def beat_quarters(self) -> float:
        """The beat that a tempo in bpm counts: a dotted quarter in 6/8, 9/8 and 12/8, else a quarter."""
        return 1.5 if self.denominator == 8 and self.numerator > 3 and self.numerator % 3 == 0 else 1.0

    @cached_property
    def quarter_ticks(self) -> int:
        """The ticks in a quarter note.

        That is 12, except in meters such as 3/8 and 6/8, where a group of three short notes gets the 12
        ticks.
        """
        return self.denominator if self.denominator >= 8 and self.numerator % 3 == 0 else BEAT_TICKS

    @cached_property
    def bar_ticks(self) -> int:
        return math.ceil(self.bar_quarters * self.quarter_ticks)

    def places(self, bar_number: int) -> tuple[int, ...]:
        """Return the place, from 0 to 47, of each tick of a bar. Bars count from 0.

        The models know only the 48 ticks of a bar of 4/4, so every meter is mapped onto those. A note at
        place p whose gap to the next is g counts as a step from p to (p + g) % 48, in training and in
        playing alike. That lets any meter use any style's tables.
        """
        return _places(self.bar_ticks, bar_number % 4)


@cache
def _places(bar_ticks: int, bar_number: int) -> tuple[int, ...]:
    if bar_ticks >= BEAT_TICKS and CYCLE_TICKS % bar_ticks == 0:
        start = bar_number * bar_ticks % CYCLE_TICKS
        return tuple(range(start, start + bar_ticks))
    # Any other bar maps each beat to an equally strong beat of 4/4: the first to beat 1, the middle ones
    # to beats 2 and 3 in turn, and the last to beat 4. The last is counted back from the bar line, so
    # that it still leads to the downbeat when it is only half a beat, as in 7/8.
    upbeat_tick = max(1, (bar_ticks - 1) // BEAT_TICKS) * BEAT_TICKS
    places = []
    for tick in range(bar_ticks):
        beat, within = divmod(tick, BEAT_TICKS)
        if tick >= upbeat_tick:
            places.append(CYCLE_TICKS - bar_ticks + tick)
        else:
            places.append((beat and 2 - beat % 2) * BEAT_TICKS + within)
    return tuple(places)
