import numpy as np
from numpy.typing import NDArray

FEATURES: dict[str, int]  # how many values each has
NOTES_NEEDED: int  # a note's cells depend on no more than this many notes before it

def find_cells(
    notes: NDArray[np.int64], first: int, metrical: bool, terms: NDArray[np.intc], offsets: NDArray[np.intc]
) -> NDArray[np.intc]:
    """The cell [note, view] of each note from `first` on, or -1 where the view's symbol is unknown.

    A row of `notes` is a pitch, an onset, a length and a place. `terms` [view, term] holds a
    feature's number, how many notes ago it is read, and its stride. Term 0 is the symbol and the
    others are the state, in which 0 stands for unknown and a value counts one more than itself.
    """
