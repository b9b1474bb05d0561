"""The learned edit model: how a style's own tunes differ from plain versions of them.

Restyling runs the other way. It takes what was played for a plain version, and looks for the tune of the
style that most likely lies behind it. training/rates.py counts these tables.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.models.arrays import Arrays, checked
from livestyle.models.phrase import Table
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS

REACH_TICKS = BEAT_TICKS // 2  # the furthest that a note is moved
FUNCTIONS = ("the tonic triad", "the rest of the key", "outside the key")
SHAPES = {
    "keep": (CYCLE_TICKS, len(FUNCTIONS)),
    "shift": (BEAT_TICKS, 2 * REACH_TICKS + 1),
    "away": (13,),
    "merge": (BEAT_TICKS, 2 * BEAT_TICKS + 1),
}


@dataclass(frozen=True, eq=False)
class Rates:
    keep: Table  # [place, function]: the chance that a note of the style is in the plain version, not added
    shift: Table  # [place in the beat, ticks later than in the plain version + 6], for a kept note
    away: Table  # [semitones] between an added note and the plain version's
    merge: Table  # [place in the beat, ticks to the next note]: the chance that the style lacks a plain note

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Rates":
        return cls(
            **{
                name: checked(arrays, name, np.float32, shape, 1e-9, 1 - 1e-6)
                for name, shape in SHAPES.items()
            }
        )
