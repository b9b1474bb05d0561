from collections.abc import Sequence
from typing import Any

_Note = tuple[int, int, float, float | None, int]  # the fields of a `Note`
_Step = tuple[int, int, int, int | None, int]

class Articulator:
    """Turns the steps of one span into notes. `restyle/articulation.py` describes the arguments."""

    def __init__(
        self, span: Any, playing: tuple[float, Sequence[float], Sequence[float], float], rest_ticks: float
    ) -> None: ...
    def first_sound_ticks(self, step: _Step) -> float:
        """Return when a step begins to sound, which with grace notes is before its onset."""

    def notes(
        self, last: tuple[_Step, _Note] | None, due: Sequence[_Step], following: Sequence[_Step]
    ) -> tuple[_Note | None, list[_Note]]: ...
