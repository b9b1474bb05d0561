from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MAX_NOTES: int
PRIOR_SHAPE: tuple[int, int, int, int]  # place in the beat, previous gap, gap, feel

def read_bar(
    prior: NDArray[np.float64],
    touches: NDArray[np.float64],
    belief: NDArray[np.float64],
    onset_ticks: Sequence[float],
    bar_ticks: int,
    last_tick: int,
    last_gap: int,
    last_error: float,
) -> tuple[int, ...]:
    """Each onset's tick. `belief` [touch, feel] is updated in place; a touch with no weight is not tried.

    A row of `touches` is an error's scale in ticks, the share of it that the next note keeps, and
    the density of stray notes. `last_tick` counts back from this bar's line.
    """
