from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

READING: np.dtype[np.void]

class Filter:
    def __init__(self, manners: Sequence[Sequence[float]], rules: object, bar_beats: int) -> None: ...
    def advance(
        self, readings: NDArray[np.void], seconds: float, gaps: NDArray[np.float32], beat_seconds: float
    ) -> NDArray[np.void]: ...
