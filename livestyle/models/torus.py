"""The language models of the style conversion paper (its section 2.2).

A `Torus` is a TMM: a Markov chain over 48 places × 12 pitch classes. Its marginals are the PcMM and
the MetMM. A `Mixture` is a TSTMMixM: each bar is played by one torus in one of twelve keys. With a
single component it is a TSTMM.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.kernels.torus import Table, score_steps
from livestyle.models.arrays import Arrays, checked
from livestyle.models.backoff import Floats, normalised, smooth
from livestyle.models.counts import CELLS, Counts
from livestyle.models.steps import NOWHERE, PLACES, Steps
from livestyle.music.meter import CYCLE_TICKS

STATES = 12 * CYCLE_TICKS  # a state is 12 * place + pitch class
MAX_COMPONENTS = 16
SCALE_SHARE = 0.03  # of the notes, for a degree to count as part of the scale
_MAX_COUNT = 1e12


def _log(probabilities: Floats) -> NDArray[np.float32]:
    return np.log(probabilities).astype(np.float32)


class Torus:
    """One Markov chain over places and pitch classes. In a mixture, pitch class 0 is the tonic."""

    def __init__(self, counts: Counts, metrical: bool = True, weight: float = 1.0) -> None:
        self.counts = counts
        self.metrical = metrical  # False where there is no pulse: then all places are alike
        self.weight = weight  # its share of the style's bars
        self.smoothed = smoothed = smooth(counts, metrical)
        self.degrees = smoothed.degrees  # (12,) how common each is
        self.places = smoothed.places  # (48,) likewise
        self.pitch_transition = smoothed.pitch  # (12, 12) [from, to]: the PcMM
        self.gap_transition = smoothed.rhythm[:NOWHERE]  # (48, 48) [place, gap - 1]: the MetMM
        log_initial = _log(smoothed.initial)
        self.log_initial = log_initial[:NOWHERE].ravel()  # (576,)
        self.table = Table(
            metrical,
            log_initial,
            _log(smoothed.backoff),
            _log(smoothed.pitch),
            _log(smoothed.rhythm),
            counts.cells,
            _log(smoothed.seen),
        )

    def log_transition(self) -> NDArray[np.float32]:
        """Return a new (576, 576) table [from, to]. A step to the same place has a gap of 48 ticks."""
        dense = np.empty((STATES, STATES), np.float32)
        self.table.expand(dense)
        return dense

    @cached_property
    def minor(self) -> bool:
        """Whether the third, or failing that the sixth, is more often minor than major."""
        share = self.degrees
        return bool(share[3] + share[8] / 2 > share[4] + share[9] / 2)

    @property
    def scale(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.degrees >= SCALE_SHARE).tolist())

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return _pack([self])

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Torus":
        return _unpack(arrays)[0]


class Mixture:
    """A style's sub-styles, and the chances of changing sub-style or key at a bar line.

    Its hidden states are numbered 12 * component + key, where the key is the tonic's pitch class.
    """

    def __init__(self, components: Sequence[Torus], switches: Floats) -> None:
        self.components = tuple(components)
        # [from component, to component, semitones that the key rises] at a bar line: equations 3 and 5.
        self.switches = switches / switches.sum(axis=(1, 2), keepdims=True)
        self._tables = tuple(component.table for component in self.components)

    def __len__(self) -> int:
        return len(self.components)

    @property
    def metrical(self) -> bool:
        return self.components[0].metrical

    @cached_property
    def initial(self) -> Floats:
        """(12 * components,) probabilities of the first bar's state."""
        return normalised(np.repeat([component.weight for component in self.components], 12))

    @cached_property
    def transition(self) -> Floats:
        """(12 * components, 12 * components) probabilities [from, to] of the next bar's state."""
        rises = (np.arange(12) - np.arange(12)[:, None]) % 12
        return self.switches[:, :, rises].transpose(0, 2, 1, 3).reshape(len(self.initial), -1)

    def step_log_likelihoods(self, steps: Steps) -> NDArray[np.float32]:
        """Return each step's log probability in each component and key, as (steps, components, 12)."""
        scores = np.empty((len(steps), len(self._tables), 12), np.float32)
        score_steps(self._tables, steps, scores)
        return scores

    def nearest(self, torus: Torus) -> int:
        """Return the index of the component that is most like another style's `torus`.

        The same mode counts first. Then similar degrees count, with a bonus for a common component.
        """

        def likeness(index: int) -> tuple[bool, float]:
            own = self.components[index]
            return own.minor == torus.minor, torus.degrees @ np.log(own.degrees) + np.log(own.weight) / 4

        return max(range(len(self.components)), key=likeness)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return _pack(self.components) | {"switches": self.switches}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Mixture":
        components = _unpack(arrays)
        shape = (len(components), len(components), 12)
        return cls(components, checked(arrays, "switches", np.float64, shape, 1e-30, 1))


def _pack(tori: Sequence[Torus]) -> dict[str, NDArray[Any]]:
    return {
        "metrical": np.array(tori[0].metrical),
        "weights": np.array([torus.weight for torus in tori]),
        "sizes": np.array([len(torus.counts.cells) for torus in tori]),
        "cells": np.concatenate([torus.counts.cells for torus in tori]),
        "counts": np.concatenate([torus.counts.values for torus in tori]),
        "starts": np.stack([torus.counts.starts for torus in tori]),
    }


def _unpack(arrays: Arrays) -> list[Torus]:
    weights = checked(arrays, "weights", np.float64, (None,), 1e-12, 1)
    if not 1 <= len(weights) <= MAX_COMPONENTS:
        raise LivestyleError(f"the model has {len(weights)} sub-styles, not 1 to {MAX_COMPONENTS}")
    metrical = bool(checked(arrays, "metrical", np.bool_, (), 0, 1))
    ends = np.cumsum(checked(arrays, "sizes", np.int64, weights.shape, 0, CELLS))
    cells = checked(arrays, "cells", np.int32, (int(ends[-1]),), 0, CELLS - 1)
    values = checked(arrays, "counts", np.float32, cells.shape, 0, _MAX_COUNT)
    starts = checked(arrays, "starts", np.float32, (len(weights), PLACES, 12), 0, _MAX_COUNT)
    parts = list(map(Counts, np.split(cells, ends[:-1]), np.split(values, ends[:-1]), starts))
    if any((np.diff(counts.cells) <= 0).any() for counts in parts):
        raise LivestyleError("the model's table 'cells' is out of order")
    return [Torus(counts, metrical, weight) for counts, weight in zip(parts, weights.tolist(), strict=True)]
