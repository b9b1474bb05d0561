"""Whether onsets keep to a given beat, judged by how they gather at its divisions.

This is the cheap first test of a file's own grid. Onsets are counted in beats or quarter notes.
"""

import math
from typing import NamedTuple

import numpy as np

from livestyle.beats.signs import Floats

FEWEST_TO_JUDGE = 32  # onsets
_DIVISIONS = np.array([1, 2, 3, 4, 6])
_STRETCH_ONSETS = 48
_TIGHT = 0.8  # of the gathering of onsets that a machine placed, or a very good player
_MACHINE_BEATS = 0.025  # no player keeps closer to the beat than this, as a standard deviation
_APART = 0.06  # beats


class Offset(NamedTuple):
    """How far after the divisions of the beat the onsets gather."""

    beats: float  # within half a division either way
    tight: bool  # whether they gather nearly as a machine's do
    drifts: bool  # whether some stretches gather tightly somewhere else


def is_sequenced(beats: Floats) -> bool:
    """Whether most of these onsets were put on the grid, not played."""
    return bool(np.mean(abs(beats * 24 - np.rint(beats * 24)) < 0.02) > 0.7)


def keeps_time(beats: Floats) -> bool:
    """False only if these onsets plainly gather at no division of the beat, as in a take with no click."""
    if len(beats) < FEWEST_TO_JUDGE or is_sequenced(beats):
        return True
    if gathering(beats) + 0.7 / math.sqrt(len(beats)) > 0.21:
        return True
    # Fast runs gather only faintly, but beyond chance, and at one division from start to end.
    nearness = _nearness(beats)
    throughout = np.all([part.mean(axis=1) > 0 for part in np.array_split(nearness, 4, axis=1)], axis=0)
    return bool((throughout & (nearness.mean(axis=1) * math.sqrt(2 * len(beats)) > 3)).any())


def gathering(beats: Floats) -> float:
    """1 if the onsets all lie on one division of the beat, and about 0 if they lie anywhere."""
    return float(_nearness(beats).mean(axis=1).max())


def find_offset(beats: Floats) -> Offset | None:
    """None unless the onsets plainly have this tempo, whatever their phase."""
    if len(beats) < FEWEST_TO_JUDGE:
        return None
    turns = np.exp(2j * np.pi * _DIVISIONS[:, None] * beats)
    starts = np.arange(0, len(beats) - _STRETCH_ONSETS // 2, _STRETCH_ONSETS)
    stretches = np.add.reduceat(turns, starts, axis=1) / np.diff(starts, append=len(beats))
    best = int(abs(stretches).mean(axis=1).argmax())
    whole, local, radians_a_beat = turns[best].mean(), stretches[best], 2 * np.pi * _DIVISIONS[best]
    elsewhere = (abs(local) > _TIGHT) & (abs(np.angle(local * whole.conjugate())) > _APART * radians_a_beat)
    drifts = bool(elsewhere.mean() > 0.15)
    if abs(whole) < 0.3 + 1.5 / math.sqrt(len(beats)) and not (drifts and abs(local).mean() > _TIGHT):
        return None
    tight = bool(abs(whole) > math.exp(-0.5 * (_MACHINE_BEATS * radians_a_beat) ** 2))
    return Offset(float(np.angle(whole) / radians_a_beat), tight, drifts)


def _nearness(beats: Floats) -> Floats:
    """[division of the beat, onset]: from 1 on the division to -1 halfway between."""
    return np.cos(2 * np.pi * np.array([2 / 3, *_DIVISIONS])[:, None] * beats)
