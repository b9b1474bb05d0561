"""Turns the detector's counts into probabilities, leaning on a prior where a style's tunes say little."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_REPEATS = 0.8  # what one tune does n times counts n to this power, because tunes repeat themselves
_BACK_OFF_NOTES = 15.0  # the weight of the guess from a shorter context, beside the counts of a longer one
_BORROWING = 0.7  # how far a style takes on the difference that a longer context makes to its prior
_STRAY = 0.02  # the share of notes that follow the prior, so that no one slip rules a style out


def count(cells: NDArray[Any], tunes: NDArray[Any], cell_count: int) -> NDArray[np.float64]:
    """Return how often each cell occurs, with repeats inside one tune discounted.

    `tunes` gives the number of the tune that each of `cells` came from.
    """
    pairs, times = np.unique(tunes.astype(np.int64) * cell_count + cells, return_counts=True)
    return np.bincount(pairs % cell_count, times**_REPEATS, cell_count).astype(np.float64)


def normalised(table: NDArray[Any]) -> NDArray[Any]:
    return table / table.sum(axis=-1, keepdims=True)


def interpolate(counts: Iterable[NDArray[Any]], priors: Iterable[NDArray[Any]]) -> list[NDArray[Any]]:
    """Return the probabilities of the symbols (the last axis) at each level of context.

    `counts` and `priors` hold a table for each level, from the shortest context to the longest. Each
    level leans on the one before, changed as the prior changes between the two.
    """
    levels: list[NDArray[Any]] = []
    shorter = shorter_prior = np.ones(1)
    for seen, prior in zip(counts, priors, strict=True):
        guess = normalised(shorter * (prior / shorter_prior) ** _BORROWING)
        shorter, shorter_prior = normalised(seen + _BACK_OFF_NOTES * guess), prior
        levels.append(shorter)
    return levels


def with_strays(own: NDArray[Any], prior: NDArray[Any]) -> NDArray[Any]:
    """Return a style's probabilities mixed with a little of its prior's."""
    return (1 - _STRAY) * own + _STRAY * prior
