"""What to restyle a bar into."""

from typing import NamedTuple

from livestyle.models.choices import Method
from livestyle.models.preset import Preset

_MOST_RELUCTANCE = 100.0  # stands for "never", and keeps scores within a float's precision


class Licence(NamedTuple):
    """How far each side of a melody may change: 0 not at all, 1 as the style was calibrated."""

    amount: float = 1.0
    pitch: float = 1.0
    rhythm: float = 1.0
    density: float = 1.0

    @property
    def changes_anything(self) -> bool:
        return max(self.pitch, self.rhythm, self.density) > 0


class Target(NamedTuple):
    preset: Preset
    amount: float = 1.0
    method: Method | None = None  # None takes the preset's, as does the seed
    seed: int | None = None

    @property
    def chosen_method(self) -> Method:
        return self.method or self.preset.choices.method

    @property
    def chosen_seed(self) -> int:
        return self.preset.choices.seed if self.seed is None else self.seed

    @property
    def licence(self) -> Licence:
        choices = self.preset.choices
        amount = self.amount * choices.amount
        return Licence(amount, amount * choices.pitch, amount * choices.rhythm, amount * choices.density)


def reluctance(licence: float) -> float:
    """Return the factor on the price of an edit, which falls as the amount rises."""
    # Below 1 it rises gently at first, or the lowest third of the knob would do nothing.
    return 1 / max(licence, licence**0.65, 1 / _MOST_RELUCTANCE)
