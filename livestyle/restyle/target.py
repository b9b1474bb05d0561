"""What to restyle a bar into."""

from typing import NamedTuple

from livestyle.models.choices import Choices, Method
from livestyle.models.preset import Preset

_MOST_RELUCTANCE = 500.0  # stands for "never", and keeps scores within a float's precision


class Target(NamedTuple):
    preset: Preset
    amount: float = 1.0
    method: Method | None = None  # None takes the preset's, as does the seed
    seed: int | None = None


class Licence(NamedTuple):
    """How far each side of a melody may change: 0 not at all, 1 as the style was calibrated."""

    amount: float
    pitch: float
    rhythm: float
    density: float

    @classmethod
    def of(cls, choices: Choices, amount: float) -> "Licence":
        amount *= choices.amount
        return cls(amount, amount * choices.pitch, amount * choices.rhythm, amount * choices.density)

    @property
    def changes_anything(self) -> bool:
        return max(self.pitch, self.rhythm, self.density) > 0


def reluctance(licence: float) -> float:
    """The factor on the price of an edit."""
    return 1 / max(licence, 1 / _MOST_RELUCTANCE)
