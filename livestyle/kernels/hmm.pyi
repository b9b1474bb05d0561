from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Chains:
    def __init__(
        self,
        symbols: NDArray[np.int32],
        turned: NDArray[np.int32],
        frame_edges: NDArray[np.int64],
        chain_edges: NDArray[np.int64],
        turns: int,
    ) -> None:
        """Frame f holds observations frame_edges[f] up to frame_edges[f + 1]; chains hold frames likewise."""

    def expect(
        self,
        initial: NDArray[np.float32],
        transition: NDArray[np.float32],
        emissions: NDArray[np.float32],
        weights: NDArray[np.float32] | None = None,
    ) -> tuple[float, NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """The log likelihood, and expected counts in the shapes of the three tables, without the GIL.

        Each observation adds its weight to the emission counts. Without weights only the forward pass
        runs, and all counts are zero.
        """

class ShortChain:
    """For sequences of a few symbols. `emissions` is [state, symbol], and `values` [state, column]."""

    def __init__(
        self,
        initial: NDArray[np.float64],
        transition: NDArray[np.float64],
        emissions: NDArray[np.float64],
        values: NDArray[np.float64],
    ) -> None: ...
    def log_expectations(self, symbols: Sequence[int]) -> NDArray[np.float32]:
        """[symbol, column]: the log of the hidden state's expected value, given the whole sequence."""
