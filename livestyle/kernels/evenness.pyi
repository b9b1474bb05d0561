from collections.abc import Sequence
from typing import Any

class Evenness:
    """How closely the restyled line has lately kept to the played one."""

    def hear(self, tick: int, pitch: int, next_tick: int, line: list[Any]) -> None:
        """Take in a played note whose fate is settled. `line` has the steps around it, in order."""
    def variance(self, coming: Sequence[int]) -> float:
        """Of the played pitches, with those that are coming. A wide tune has room for wide figures."""
    def factors(self, variance: float, amount: float) -> tuple[float, float]:
        """On the price of losing or altering a played note, and on the price of straying from it."""
