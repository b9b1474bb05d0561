import numpy as np
from numpy.typing import ArrayLike, NDArray

READING: np.dtype[np.void]

class Search:
    def __init__(
        self,
        manners: ArrayLike,
        beat_seconds: ArrayLike,
        width: int,
        margin: float,
        change_cost: float,
        restart_cost: float,
    ) -> None: ...
    def advance(
        self,
        readings: NDArray[np.void],
        seconds: float,
        places: NDArray[np.float32],
        gaps: NDArray[np.float32],
        tempos: NDArray[np.float32],
    ) -> NDArray[np.void]: ...
