"""Melodies laid end to end as the steps, bars and tunes that forward-backward reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.hmm import Chains
from livestyle.models.backoff import Floats
from livestyle.models.counts import CELL_SHAPE, Counts
from livestyle.models.steps import NOWHERE, PLACES, RESTART, Steps, melody_steps
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Melody

Indices = NDArray[np.int64]

MIN_COUNT = 0.02  # smaller expected counts are not worth storing
_SYMBOL_SHAPE = (PLACES, CYCLE_TICKS + 1, 12)


@dataclass(frozen=True, eq=False)
class Corpus:
    """A symbol is a step without its key: a place, a gap and an interval.

    Tables over a corpus are [symbol, turn, component]. The turn is how far the tonic lies above the
    pitch class that the step leaves, so one row serves a step in all twelve keys (equation 4).
    """

    steps: Steps
    bar_edges: Indices  # bar b has steps bar_edges[b] up to bar_edges[b + 1]; silent bars are left out
    tune_edges: Indices  # the same, of bars
    keys: int = 12  # 1 where pitch plays no part

    @classmethod
    def of(cls, melodies: Sequence[Melody], metrical: bool = True) -> "Corpus":
        """Return the corpus of these melodies. `metrical` says whether the style has a pulse."""
        steps = np.concatenate([melody_steps(melody) for melody in melodies])
        if metrical:
            # A tune with no true bar lines must not teach rhythm, so all its gaps are made one beat.
            steps[(steps[:, 0] == NOWHERE) & (steps[:, 2] != RESTART), 2] = BEAT_TICKS
        else:
            steps[:, 0] = NOWHERE
        opens_bar = [np.diff(melody.bar_numbers(), prepend=-1) != 0 for melody in melodies]
        bar_edges = np.append(np.flatnonzero(np.concatenate(opens_bar)), len(steps))
        return cls(steps, bar_edges, np.cumsum([0, *(opens.sum() for opens in opens_bar)], dtype=np.int64))

    def pitch_only(self) -> "Corpus":
        """Return a copy with all rhythm made alike, for learning a PcMM."""
        steps = self.steps.copy()
        steps[:, 0] = NOWHERE
        steps[steps[:, 2] != RESTART, 2] = BEAT_TICKS
        return replace(self, steps=steps)

    def rhythm_only(self) -> "Corpus":
        """Return a copy with all pitches made alike, for learning a MetMM."""
        steps = self.steps.copy()
        steps[:, [1, 3]] = 0
        return replace(self, steps=steps, keys=1)

    @cached_property
    def tune_bars(self) -> Indices:
        return np.diff(self.tune_edges)

    @cached_property
    def tune_notes(self) -> Indices:
        return np.diff(self.bar_edges[self.tune_edges])

    @cached_property
    def _vocabulary(self) -> tuple[Indices, NDArray[np.int32]]:
        places, left, gaps, reached = self.steps.T
        codes = np.ravel_multi_index((places, gaps, (reached - left) % 12), _SYMBOL_SHAPE)
        used = np.bincount(codes) > 0
        return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[codes]

    @property
    def symbols(self) -> NDArray[np.int32]:
        """Each step's symbol."""
        return self._vocabulary[1]

    @cached_property
    def symbol_steps(self) -> Steps:
        """Each symbol as a step from pitch class 0."""
        places, gaps, intervals = np.unravel_index(self._vocabulary[0], _SYMBOL_SHAPE)
        return np.column_stack([places, np.zeros_like(places), gaps, intervals]).astype(np.int32)

    @cached_property
    def contexts(self) -> Indices:
        """[symbol, turn]: the number of the state that each entry leaves.

        The probabilities of entries with the same number sum to 1. All restarts share the last number.
        """
        places, _, gaps, _ = self.symbol_steps.T[:, :, None].astype(np.int64)
        return np.where(gaps == RESTART, PLACES * self.keys, places * self.keys + np.arange(self.keys))

    def select(self, tunes: Indices) -> tuple[Chains, Indices]:
        """Return these tunes in the form that the kernel reads, and the indices of their steps."""
        bars, chain_edges = _ranges(self.tune_edges, tunes)
        notes, frame_edges = _ranges(self.bar_edges, bars)
        return Chains(self.symbols[notes], self.steps[notes, 1], frame_edges, chain_edges, self.keys), notes

    def counts(self, table: Floats) -> Counts:
        """Return one component's expected counts [symbol, turn] in the form that a torus stores."""
        symbols, turns = np.nonzero(table >= MIN_COUNT)
        places, _, gaps, intervals = self.symbol_steps[symbols].T
        degrees, values, step = -turns % 12, table[symbols, turns], gaps != RESTART
        starts = np.zeros((PLACES, 12))
        starts[places[~step], degrees[~step]] = values[~step]
        cells = np.ravel_multi_index(
            (places[step], gaps[step] - 1, intervals[step], degrees[step]), CELL_SHAPE
        )
        return Counts.gather(cells, values[step], starts)

    def written_counts(self) -> Counts:
        """Return the counts of the steps as written, with no key found. A plain TMM needs no more."""
        entries = self.symbols.astype(np.int64) * 12 + -self.steps[:, 1] % 12
        table = np.bincount(entries, minlength=len(self.symbol_steps) * 12)
        return self.counts(table.reshape(-1, 12).astype(np.float64))


def _ranges(edges: Indices, chosen: Indices) -> tuple[Indices, Indices]:
    """Return the members of the chosen ranges end to end, and where each range starts among them."""
    sizes = edges[chosen + 1] - edges[chosen]
    new_edges = np.append(0, np.cumsum(sizes)).astype(np.int64)
    return np.repeat(edges[chosen] - new_edges[:-1], sizes) + np.arange(new_edges[-1]), new_edges
