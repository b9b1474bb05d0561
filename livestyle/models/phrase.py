"""The phrase model: a small recurrent network (a GRU) that predicts a melody's next note.

It hears each note as an interval, the gap that led to it and its place in the bar. It is told nothing
of the key, which is the TSTMMixM's job. It predicts the next gap, and then the interval given that gap.
training/network.py learns it, and ext/search_language.pxi runs it inside the search.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.models.arrays import Arrays, checked
from livestyle.models.steps import NOWHERE, PLACES
from livestyle.music.meter import CYCLE_TICKS
from livestyle.music.notes import Melody

Table = NDArray[np.float32]

UNITS = 96
LANDING_UNITS = 48  # of the layer that joins the state to the gap, before the interval is chosen
WIDEST_SEMITONES = 13  # stands for every leap beyond an octave
INTERVALS = 2 * WIDEST_SEMITONES + 1
GAPS = CYCLE_TICKS + 1  # numbered gap - 1; the last stands for every longer gap, and for a first note
MAX_WEIGHT = 30.0

SHAPES = {
    "heard": (INTERVALS + GAPS + PLACES, 3 * UNITS),
    "recurrent": (UNITS, 3 * UNITS),
    "gate_bias": (3 * UNITS,),
    "readout": (UNITS, GAPS + LANDING_UNITS),
    "readout_bias": (GAPS + LANDING_UNITS,),
    "landing": (GAPS + PLACES, LANDING_UNITS),
    "interval": (LANDING_UNITS, INTERVALS),
    "interval_bias": (INTERVALS,),
}


@dataclass(frozen=True, eq=False)
class Network:
    """Gates lie side by side in the order reset, update, candidate."""

    heard: Table  # a row for each interval, gap and place; a note adds its three rows to the gates
    recurrent: Table  # state to gates
    gate_bias: Table
    readout: Table  # state to the next gap's scores, and to the landing layer
    readout_bias: Table
    landing: Table  # a row for each next gap and each place that it lands on
    interval: Table  # landing layer to the next interval's scores
    interval_bias: Table

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: table.astype(np.float16) for name, table in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Network":
        return cls(
            **{
                name: checked(arrays, name, np.float32, shape, -MAX_WEIGHT, MAX_WEIGHT)
                for name, shape in SHAPES.items()
            }
        )


@dataclass(frozen=True, eq=False)
class Leanings:
    """What each bundled style adds to the general network's biases. A new style starts from the nearest."""

    biases: Table  # [style, the three biases end to end]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"biases": self.biases.astype(np.float16)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Leanings":
        shape = None, 3 * UNITS + GAPS + LANDING_UNITS + INTERVALS
        return cls(checked(arrays, "biases", np.float32, shape, -MAX_WEIGHT, MAX_WEIGHT))


def symbols(melody: Melody, pulse: bool) -> NDArray[np.int64]:
    """A row for each note: the numbers of its interval, its gap and its place."""
    semitones = np.diff(melody.pitches, prepend=melody.pitches[0]).clip(-WIDEST_SEMITONES, WIDEST_SEMITONES)
    gaps = np.diff(melody.onset_ticks, prepend=melody.onset_ticks[0] - GAPS).clip(1, GAPS)
    places = melody.places() if pulse and melody.metrical else np.full(len(melody), NOWHERE)
    return np.column_stack([semitones + WIDEST_SEMITONES, gaps - 1, places])
