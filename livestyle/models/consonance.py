"""How a style's melodies sit on their accompaniment."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.models.arrays import Arrays, checked
from livestyle.models.phrase import Table

RELATIONS = (
    "a note of the chord that the accompaniment sounds",
    "another note that it sounds, or that is in the chord",
    "a tension, a tone or more from all that it sounds",
    "a semitone below a note that it sounds",
    "a semitone above one",
)
STRENGTHS = ("off the beat", "on a weak beat", "on a strong beat")
SHAPES = {"strike": (len(STRENGTHS), len(RELATIONS)), "hold": (len(RELATIONS),), "leap": (len(RELATIONS),)}


@dataclass(frozen=True, eq=False)
class Consonance:
    """Each entry is a log ratio, in nats: how much less often than chance, beside a note of the chord."""

    strike: Table  # [strength, relation]: a note starts
    hold: Table  # [relation]: a note sounds through the first half of a beat
    leap: Table  # [relation]: a note on the beat is left otherwise than by step

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Consonance":
        return cls(
            **{name: checked(arrays, name, np.float32, shape, -20, 0) for name, shape in SHAPES.items()}
        )
