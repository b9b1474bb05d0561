import numpy as np
from numpy.typing import NDArray

FIGURE_COUNT: int
FAMILIES: dict[str, slice]  # each family counts every step once
RHYTHM_SHAPE: tuple[int, int, int]  # place, the class of the gap before, the gap after
CONTOUR_SHAPE: tuple[int, int, int]  # three intervals running

def count_figures(
    notes: NDArray[np.int32],
    first: int,
    figures: NDArray[np.float32],
    rhythm: NDArray[np.float32] | None = None,
    contour: NDArray[np.float32] | None = None,
) -> None:
    """Add the steps into notes[first:] to the counts. A row is tick, pitch, place and degree."""

def pace_of(gap_ticks: int) -> int:
    """The class of a gap, as the rhythm table's second index takes it."""
