import numpy as np
from numpy.typing import NDArray

REACH_ONSETS: int
PAST_SIGNS: int
AHEAD_SIGNS: int

def group(times: NDArray[np.float64], together: float) -> NDArray[np.int64]: ...
def describe(
    notes: NDArray[np.float64],
    firsts: NDArray[np.int64],
    pedals: NDArray[np.float64],
    last_only: bool = False,
) -> NDArray[np.float32]: ...
def figures(
    times: NDArray[np.float64], tops: NDArray[np.float64], first: int = 0
) -> tuple[NDArray[np.float32], NDArray[np.int64]]: ...
