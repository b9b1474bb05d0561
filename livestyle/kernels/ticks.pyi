from collections.abc import Sequence
from typing import Protocol

class _Meter(Protocol):
    @property
    def quarter_ticks(self) -> int: ...

class _Bar(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def meter(self) -> _Meter: ...

class _OnGrid(Protocol):
    @property
    def tick(self) -> int: ...

def ticks_into(bar: _Bar, quarters: float) -> float:
    """Return how many ticks after a bar's line a time is. An infinite time stays infinite."""

def count_before(line: Sequence[_OnGrid], tick: float) -> int:
    """Return how many of a line's notes start before `tick`."""
