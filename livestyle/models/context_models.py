"""Further automata, over alphabets that intervals and gaps miss: place, scale degree, repetition.

A view's states are fixed: a state is a few features of the latest notes, and it emits one more
feature (ext/views.pyx defines them). Only the probabilities are learned, so every style's table has
the same shape, and a note's cell in it is found once for all styles.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.views import FEATURES, find_cells
from livestyle.music.notes import Melody

# The symbol, then the state with its most telling feature first. Each ' means one note earlier.
# Stored tables depend on this list: a new view needs a new version of the model file.
VIEWS = (
    "rest | gap, strength'",
    "gap | place', pace'",
    "gap | gap', gap''",
    "gap | feel', strength', motion'",
    "motion | motion', motion'', place",
    "motion | pace, motion'', place",
    "interval | interval', strength'",
    "interval | interval', interval''",
    "interval | degree', motion'",
    "neighbours | degree', motion'",
    "height | range', variety'",
    "return | phase, strength'",
    "beat echo | beat echo', pace', phase",
    "beat echo | motion'', place'",
    "bar echo | bar echo', motion'",
    "bar echo | place, variety'",
    "phrase echo | bar echo', range'",
)
RHYTHM_VIEWS = np.array([view.startswith(("rest", "gap")) for view in VIEWS])  # those that emit no pitch
COST_NATS = 1 / 12  # a table holds each -log probability as a whole number of these


def _layout() -> tuple[list[tuple[int, ...]], NDArray[np.intc]]:
    shapes, terms = [], np.zeros((len(VIEWS), 1 + max(view.count(",") + 1 for view in VIEWS), 3), np.intc)
    for view, row in zip(VIEWS, terms, strict=True):
        written = view.replace(" | ", ", ").split(", ")
        names = [term.rstrip("'") for term in written]
        shape = (*(FEATURES[name] + 1 for name in names[1:]), FEATURES[names[0]])
        for i, (term, name) in enumerate(zip(written, names, strict=True)):
            row[i] = list(FEATURES).index(name), term.count("'"), math.prod(shape[i:]) if i else 1
        shapes.append(shape)
    return shapes, terms


_SHAPES, _TERMS = _layout()
_ENDS = np.cumsum([math.prod(shape) for shape in _SHAPES])
_OFFSETS = np.append(0, _ENDS[:-1]).astype(np.intc)
CELL_COUNT = int(_ENDS[-1])


def note_rows(melody: Melody) -> NDArray[np.int64]:
    """Each note's pitch, onset, length and place."""
    columns = (melody.pitches, melody.onset_ticks, melody.length_ticks, melody.places())
    return np.column_stack(columns).astype(np.int64, copy=False)


def cells(rows: NDArray[np.int64], first: int = 0, *, metrical: bool = True) -> NDArray[np.intc]:
    """The cell of each note from `first` on in each view, or -1 where the view has nothing to say."""
    return find_cells(rows, first, metrical, _TERMS, _OFFSETS)


def tables(values: NDArray[Any]) -> list[NDArray[Any]]:
    """One value a cell, as each view's table [features..., symbol]. Index 0 of a feature is unknown."""
    return [part.reshape(shape) for part, shape in zip(np.split(values, _ENDS[:-1]), _SHAPES, strict=True)]


def to_costs(probabilities: NDArray[Any]) -> NDArray[np.uint8]:
    return np.rint(np.log(probabilities) / -COST_NATS).clip(0, 255).astype(np.uint8)


def to_probabilities(costs: NDArray[np.uint8]) -> NDArray[np.float64]:
    return np.exp(-COST_NATS * np.arange(256))[costs]
