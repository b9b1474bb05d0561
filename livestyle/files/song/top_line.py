"""Which of an instrument's notes are its melody, as the engine would hear it with the whole file in view."""

import math
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.engine.input.roles import Hands, Role, assign_roles
from livestyle.files.formats.midi import Score
from livestyle.files.song.barlines import tempo_map
from livestyle.music.timeline import SECOND_NS

_LEAST_MELODY_SHARE = 0.03  # of its notes; an instrument with less only accompanies
_CALL_NOTES, _HINDSIGHT_NOTES = 1024, 64  # a piece at a time, since the kernel needs 700 bytes a note

Column = NDArray[np.int64]


class _Key(NamedTuple):
    channel: int
    pitch: int
    velocity: int
    onset: float
    end: float


def line_indices(
    score: Score, pitches: Column, velocities: Column, onsets: Column, ends: Column, *, bare: bool
) -> Column:
    """Return the indices of the melody among notes in order of onset. There is always at least one."""
    if score.notated and bare:
        return np.arange(len(pitches))
    pulses, clock = score.quarter_pulses, tempo_map(score)
    start, end = onsets[0] / pulses, onsets[-1] / pulses + 1
    quarter_seconds = (clock.time_ns(end) - clock.time_ns(start)) / SECOND_NS / (end - start)
    columns = (pitches, velocities, onsets / pulses, ends / pulses)
    roles, hands = np.zeros(len(pitches), np.uint8), Hands()
    for first in range(0, len(pitches), _CALL_NOTES):
        in_view = [column[first : first + _CALL_NOTES + _HINDSIGHT_NOTES].tolist() for column in columns]
        keys = list(map(_Key, repeat(0), *in_view))
        settle = min(len(keys), _CALL_NOTES)
        found, _, hands = assign_roles(keys, hands, math.inf, quarter_seconds, settle)
        roles[first : first + settle] = bytearray(found[:settle])
    # Where no second hand ever comes, an opening in broken chords is melody too.
    melody = roles != Role.NEITHER if bare else roles == Role.MELODY
    order = np.lexsort((-pitches, onsets))
    firsts = np.unique(onsets, return_index=True)[1]
    tops = order[firsts]
    if score.notated:  # on a staff, a note or a chord that nothing overlaps is part of the tune
        apart = np.concatenate(
            [[True], np.maximum.accumulate(ends)[firsts[1:] - 1] <= onsets[tops[1:]], [True]]
        )
        melody[np.repeat(apart[:-1] & apart[1:], np.diff(firsts, append=len(onsets)))] = False
        melody[tops[apart[:-1] & apart[1:]]] = True
    # Whoever asks for the line of an instrument that only accompanies means the top of each chord.
    return np.flatnonzero(melody) if melody.mean() >= _LEAST_MELODY_SHARE else tops
