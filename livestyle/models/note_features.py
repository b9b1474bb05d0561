"""Notes as the detector hears them. ext/note_features.pyx defines each feature."""

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.note_features import FEATURES
from livestyle.music.notes import Melody

Descriptions = NDArray[np.uint8]  # [note, lag, feature], as `kernels.note_features.describe` returns them

UNKNOWN = 0  # a feature's value while too few notes have been heard; known values count from 1
FEATURE_NUMBERS = {name: number for number, name in enumerate(FEATURES)}


def note_rows(melody: Melody) -> NDArray[np.int64]:
    """Return a row for each note with its pitch, onset, length and place, ready for `describe`."""
    columns = (melody.pitches, melody.onset_ticks, melody.length_ticks, melody.places())
    return np.column_stack(columns).astype(np.int64, copy=False)
