from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_Sdfa = tuple[NDArray[np.int16], NDArray[np.uint8], NDArray[np.uint8]]

def walk(destinations: NDArray[np.int16], symbols: NDArray[np.intc]) -> NDArray[np.intc]:
    """Return the state in which each symbol is read. It starts in state 0, and goes back there after a -1."""

class Scorer:
    def __init__(
        self,
        styles: Iterable[tuple[NDArray[np.uint8], Iterable[_Sdfa]]],
        cell_count: int,
        terms: NDArray[np.intc],
        cost_nats: float,
        pooled_share: float,
    ) -> None:
        """A style is its context models' costs, and an Sdfa for every alphabet or for none.

        An Sdfa is its destinations, costs and pooled costs; no table is copied. Each row of `terms` is the
        number of an alphabet and of one of its features, in the order in which a note's are read.
        """

    def score(
        self, cells: NDArray[np.intc], notes: NDArray[np.uint8], states: NDArray[np.intc]
    ) -> NDArray[np.float64]:
        """Return each style's evidence in nats: first from each context model, then from each term.

        A context model's is its log likelihood, in which cells of -1 are skipped. A term's is its log
        likelihood less `pooled_share` of the pool's. `states` [style, alphabet] are moved on past the notes.
        """
