"""The parameters' values, and the engine's commands that they stand for."""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.engine.setup import Command
from livestyle.plugin.parameters import ACCOMPANIMENTS, DELAY_UNITS, KEYS, PARAMETERS


class Values(NamedTuple):
    """By the parameters' symbols. A choice is the number of its label, but the style is its name."""

    style: str
    amount: float
    variation: int
    bypass: int
    accompaniment: int
    key: int
    mode: int
    latency: int
    delay: int
    delay_unit: int
    page: int
    status: int

    @classmethod
    def initial(cls, styles: Sequence[str]) -> "Values":
        return cls._make(parameter.initial for parameter in PARAMETERS).changed(0, 0, styles)

    def changed(self, number: int, value: float, styles: Sequence[str]) -> "Values":
        """Returns these with one parameter set. What is out of range changes nothing."""
        if number >= len(PARAMETERS) or not PARAMETERS[number].low <= value <= PARAMETERS[number].high:
            return self
        parameter = PARAMETERS[number]
        read: str | float = round(value) if parameter.whole else value
        if parameter.symbol == "style":
            read = styles[round(value)] if round(value) < len(styles) else f"number {round(value)}"
        return Values._make((*self[:number], read, *self[number + 1 :]))

    def commands(self, own_seed: int = 0) -> list[Command]:
        """Returns the commands that set an engine to these values. Bypass is the native code's own.

        Variation 0 stands for the style's own seed, as when `convert` is given none.
        """
        key = KEYS[self.key]
        commands = [
            Command("style", self.style),
            Command("amount", self.amount),
            Command("variation", self.variation or own_seed),
            Command("accompaniment", ACCOMPANIMENTS[self.accompaniment]),
            Command("key", str(key) if key else None),
        ]
        if self.mode:
            unit = DELAY_UNITS[self.delay_unit]
            commands.append(Command("delay", unit if unit == "loop" else f"{self.delay}{unit}"))
        return commands
