import numpy as np
from numpy.typing import NDArray

FEATURES: dict[str, int]  # how many values each has
PITCH_FEATURES: tuple[str, ...]  # those that are known even where bar lines mean nothing
RHYTHM_FEATURES: tuple[str, ...]  # those that say nothing of pitch
NOTES_NEEDED: int  # a note's description depends on no more than this many notes before it

def describe(notes: NDArray[np.int64], first: int, metrical: bool) -> NDArray[np.uint8]:
    """Return the features [note, lag, feature] of each note from `first` on.

    A row of `notes` is a pitch, an onset, a length and a place. Lag 0 is the note itself, and lags 1
    and 2 are the notes before it. Values count from 1, and 0 means unknown.
    """
