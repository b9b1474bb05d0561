"""How often each step of a torus was taken. Fewer than one cell in fifty ever is, so they are sparse."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from livestyle.models.steps import NOWHERE, PLACES
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS

# A cell is a flat index into [place left, gap - 1, interval up, degree left]. The twelve
# transpositions of one step are neighbours, so that one search finds the step in every key.
CELL_SHAPE = (PLACES, CYCLE_TICKS, 12, 12)
CELLS = PLACES * CYCLE_TICKS * 12 * 12
_PLACE_CELLS = CELLS // PLACES


@dataclass(frozen=True, eq=False)
class Counts:
    cells: NDArray[np.int32]  # increasing
    values: NDArray[np.float32]  # expected counts, so fractions
    starts: NDArray[np.float32]  # [place, degree] of the notes that no step leads to

    @classmethod
    def gather(
        cls, cells: NDArray[np.integer], values: NDArray[np.floating], starts: NDArray[np.floating]
    ) -> "Counts":
        """Return the counts for cells that come in any order. The values of a repeated cell are added."""
        distinct, inverse = np.unique(cells, return_inverse=True)
        sums = np.bincount(inverse, values, len(distinct))
        return cls(distinct.astype(np.int32), sums.astype(np.float32), starts.astype(np.float32))

    @classmethod
    def pool(cls, parts: Iterable[tuple["Counts", float]]) -> "Counts":
        """Return the sum of the parts, each scaled to be worth the number of notes given with it."""
        scaled = [(counts, notes / max(counts.notes, 1e-6)) for counts, notes in parts]
        return cls.gather(
            np.concatenate([counts.cells for counts, _ in scaled]),
            np.concatenate([counts.values * factor for counts, factor in scaled]),
            np.sum([counts.starts * factor for counts, factor in scaled], axis=0),
        )

    @property
    def notes(self) -> float:
        return float(self.values.sum() + self.starts.sum())

    def transposed(self, semitones: int) -> "Counts":
        degrees = self.cells % 12
        cells = self.cells - degrees + (degrees + semitones) % 12
        return Counts.gather(cells, self.values, np.roll(self.starts, semitones, axis=1))

    def without_places(self) -> "Counts":
        starts = np.zeros_like(self.starts)
        starts[NOWHERE] = self.starts.sum(axis=0)
        return Counts.gather(self.cells % _PLACE_CELLS + NOWHERE * _PLACE_CELLS, self.values, starts)

    def at_every_half_beat(self) -> "Counts":
        """Return counts that have no pulse spread over the bar, so that they can join metrical ones."""
        places = np.arange(0, CYCLE_TICKS, BEAT_TICKS // 2)
        cells = places[:, None] * _PLACE_CELLS + self.cells % _PLACE_CELLS
        return Counts.gather(cells.ravel(), np.tile(self.values / len(places), len(places)), self.starts)
