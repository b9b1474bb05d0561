"""A style, ready to play."""

from dataclasses import dataclass

from livestyle.models.choices import Choices
from livestyle.models.style import StyleModel


@dataclass(frozen=True, eq=False)
class Preset:
    name: str
    choices: Choices
    model: StyleModel
