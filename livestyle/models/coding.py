"""A melody as a string: START, a duration, then an interval and a duration for each later note.

A duration is the gap to the next onset, which does not depend on the player's touch. Every style
shares this alphabet, or their scores could not be compared.
"""

import numpy as np
from numpy.typing import NDArray

from livestyle.models.sdfa import END, Symbols
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Melody

START = END + 1
INTERVALS = np.arange(-13, 14)  # semitones; the two at the ends stand for every leap over an octave
GAP_TICKS = np.arange(1, CYCLE_TICKS + 1)
FIRST_INTERVAL = START + 1
FIRST_GAP = FIRST_INTERVAL + len(INTERVALS)
SYMBOL_COUNT = FIRST_GAP + len(GAP_TICKS)
TYPES = (np.arange(SYMBOL_COUNT) >= FIRST_GAP).astype(np.intc)  # END and START stand where an interval would


def steps(pitches: NDArray[np.int64], onset_ticks: NDArray[np.int64]) -> Symbols:
    """Return the symbols of the gap and the interval that lead to each note but the first."""
    symbols = np.empty(2 * len(pitches[1:]), np.intc)
    symbols[0::2] = _gap_symbols(onset_ticks[1:] - onset_ticks[:-1])
    intervals = np.maximum(np.minimum(pitches[1:] - pitches[:-1], INTERVALS[-1]), INTERVALS[0])
    symbols[1::2] = intervals + (FIRST_INTERVAL - INTERVALS[0])
    return symbols


def encode(melody: Melody) -> Symbols:
    """Return the whole tune's string, with its last note's length as the last duration."""
    last = _gap_symbols(melody.length_ticks[-1:].clip(1))
    return np.concatenate([[START], steps(melody.pitches, melody.onset_ticks), last, [END]]).astype(np.intc)


def _gap_symbols(gap_ticks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each gap's symbol. One that is too long loses whole beats, which keeps its place in the beat."""
    longest = (gap_ticks - 1) % BEAT_TICKS + (SYMBOL_COUNT - BEAT_TICKS)
    return np.minimum(gap_ticks + (FIRST_GAP - 1), longest)
