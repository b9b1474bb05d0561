import numpy as np
from numpy.typing import NDArray

class Table:
    def __init__(
        self,
        metrical: bool,
        log_initial: NDArray[np.float32],
        log_backoff: NDArray[np.float32],
        log_pitch: NDArray[np.float32],
        log_rhythm: NDArray[np.float32],
        cells: NDArray[np.int32],
        log_seen: NDArray[np.float32],
    ) -> None: ...
    def expand(self, dense: NDArray[np.float32]) -> None:
        """Fill (576, 576) with the log probability of every transition [from, to]."""

def score_steps(tables: tuple[Table, ...], steps: NDArray[np.int32], scores: NDArray[np.float32]) -> None:
    """Fill (steps, tables, 12 keys) with each step's log probability."""
