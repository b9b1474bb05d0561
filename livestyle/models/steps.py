"""A melody as the torus models see it: one step into each note.

A step is a row of four integers: the place and pitch class that it leaves, its gap in ticks, and the
pitch class that it reaches. The first note, and one after a gap longer than the circle, is a restart:
its gap is 0, and its place and both pitch classes are the note's own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.music.meter import CYCLE_TICKS
from livestyle.music.notes import Melody

Steps = NDArray[np.int32]

NOWHERE = CYCLE_TICKS  # the place of a note whose bar lines mean nothing
PLACES = CYCLE_TICKS + 1
RESTART = 0


class Onset(NamedTuple):
    """What the torus models need to know of a note."""

    pitch: int
    place: int  # from `Meter.places`
    tick: int  # from any origin that the notes of one call share: only differences count


def onset_steps(onsets: Sequence[Onset], previous: Onset | None = None) -> Steps:
    """Return the steps into a few notes, such as a bar's. For so few, plain Python beats NumPy."""
    flat: list[int] = []
    for onset in onsets:
        pitch, place, tick = onset
        if previous is not None and 0 < tick - previous[2] <= CYCLE_TICKS:
            flat += previous[1], previous[0] % 12, tick - previous[2], pitch % 12
        else:
            flat += place, pitch % 12, RESTART, pitch % 12
        previous = onset
    return np.array(flat, np.int32).reshape(-1, 4)


def melody_steps(melody: Melody) -> Steps:
    classes = melody.pitches % 12
    places = melody.places() if melody.metrical else np.full(len(melody), NOWHERE)
    gaps = np.diff(melody.onset_ticks, prepend=melody.onset_ticks[:1])
    gaps[gaps > CYCLE_TICKS] = RESTART
    left = np.arange(len(melody)) - (gaps != RESTART)
    return np.column_stack([places[left], classes[left], gaps, classes]).astype(np.int32)
