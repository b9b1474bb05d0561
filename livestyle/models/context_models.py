"""Context models: tables that predict one feature of a note from a fixed list of other features.

They are automata whose states are fixed, so every style's tables have the same shape and a note's cell
is found once for all styles. Models of format 1 hold them too, which lets those be compared with new ones.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.note_features import FEATURES
from livestyle.models.arrays import Arrays, checked
from livestyle.models.costs import Costs
from livestyle.models.note_features import FEATURE_NUMBERS, UNKNOWN, Descriptions

# Each is the predicted feature, then its context with the most telling feature first. Each ' means one
# note earlier. The number is where the table begins among the 17 that a model of format 1 stores.
_FORMAT_1_STARTS = {
    "rest | gap, strength'": 0,
    "gap | place', pace'": 504,
    "gap | feel', strength', motion'": 10_500,
    "motion | motion', motion'', place": 21_210,
    "interval | interval', strength'": 74_670,
    "interval | interval', interval''": 79_962,
    "beat echo | beat echo', pace', phase": 107_818,
}
_FORMAT_1_CELLS = 120_760

CONTEXT_MODELS = tuple(_FORMAT_1_STARTS)
_TERMS = [model.replace(" | ", ", ").split(", ") for model in CONTEXT_MODELS]
PREDICTED = tuple(terms[0] for terms in _TERMS)
# A context's axis has one more entry than its feature has values, for "unknown".
_SHAPES = [(*(FEATURES[term.rstrip("'")] + 1 for term in rest), FEATURES[first]) for first, *rest in _TERMS]
_SIZES = [math.prod(shape) for shape in _SHAPES]
_STARTS = np.cumsum([0, *_SIZES[:-1]], dtype=np.intc)
CELL_COUNT = sum(_SIZES)


def _strides() -> NDArray[np.intc]:
    """Return what one step of each [lag, feature] adds to a note's cell in each model."""
    strides = np.zeros((3, len(FEATURES), len(CONTEXT_MODELS)), np.intc)
    for model, ((predicted, *context), shape) in enumerate(zip(_TERMS, _SHAPES, strict=True)):
        for axis, term in enumerate([*context, predicted]):
            strides[term.count("'"), FEATURE_NUMBERS[term.rstrip("'")], model] = math.prod(shape[axis + 1 :])
    return strides


_LAGS, _FEATURES = np.nonzero(_strides().any(axis=-1))
_STRIDES = _strides()[_LAGS, _FEATURES]
_PREDICTED_NUMBERS = np.array([FEATURE_NUMBERS[name] for name in PREDICTED])


def cells(notes: Descriptions) -> NDArray[np.intc]:
    """Return each note's cell in each model's table, or -1 where the predicted feature is unknown."""
    found = notes[:, _LAGS, _FEATURES] @ _STRIDES + (_STARTS - 1)
    found[notes[:, 0, _PREDICTED_NUMBERS] == UNKNOWN] = -1
    return np.ascontiguousarray(found)


def tables(values: NDArray[Any]) -> list[NDArray[Any]]:
    """Split one value for each cell into a table [context..., predicted value] for each model."""
    return [part.reshape(shape) for part, shape in zip(np.split(values, _STARTS[1:]), _SHAPES, strict=True)]


def from_format_1(arrays: Arrays) -> Costs:
    """Return the tables that are still in use, out of those that a model of format 1 stores."""
    stored = checked(arrays, "costs", np.uint8, (_FORMAT_1_CELLS,), 0, 255)
    spans = zip(_FORMAT_1_STARTS.values(), _SIZES, strict=True)
    return np.concatenate([stored[start : start + size] for start, size in spans])
