from collections.abc import Sequence

from livestyle.restyle.articulation import Playing
from livestyle.restyle.line import Step
from livestyle.restyle.span import Span

_Note = tuple[int, int, float, float | None, int]  # the fields of a `Note`

class Articulator:
    """Turns the steps of one span into notes. `restyle/articulation.py` describes the arguments."""

    def __init__(self, span: Span, playing: Playing, rest_ticks: float) -> None: ...
    def first_sound_ticks(self, step: Step) -> float:
        """Return when a step begins to sound, which with grace notes is before its onset."""

    def notes(
        self, last: tuple[Step, _Note] | None, due: Sequence[Step], following: Sequence[Step]
    ) -> tuple[_Note | None, list[_Note]]: ...
