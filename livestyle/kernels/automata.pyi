from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

def walk(destinations: NDArray[np.int16], symbols: NDArray[np.intc]) -> NDArray[np.intc]:
    """The state in which each symbol is read. It starts in state 0, and goes back there after a -1."""

class Scorer:
    def __init__(
        self,
        styles: Iterable[tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.int16]]],
        cell_count: int,
        symbol_count: int,
        cost_nats: float,
    ) -> None:
        """A style is its views' costs, then its Sdfa's log probabilities and destinations. None is copied."""

    def score(
        self, cells: NDArray[np.intc], symbols: NDArray[np.intc], states: NDArray[np.intc]
    ) -> NDArray[np.float64]:
        """Log likelihoods [style, view], with the Sdfa last. Cells of -1 are skipped; `states` move on."""
