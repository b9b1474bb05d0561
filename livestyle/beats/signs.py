"""What the tracker hears, and the signs of beats and bar lines that its networks read from that."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.onsets import PAST_SIGNS, describe, group
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.quantise import GAPS, gap_class

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Signs = NDArray[np.float32]  # a row for each onset
_Keys = TypeVar("_Keys", int, Ints)

TOGETHER_SECONDS = 0.04  # notes within this of a chord's first note are one onset
BAR_BEATS = (2, 3, 4)  # the bars that the networks know

_BLOCK_ONSETS = 4096
_TICK_SECONDS = 0.5 / BEAT_TICKS  # music on a grid is described as if it went at 120 bpm
_LAG_TICKS = np.array([6, 12, 24, 36, 48, 72, 96])
# What it costs to put a played note on each tick of a beat, against its squared distance in ticks.
_SNAP_COSTS = {
    False: np.array([0, 2.2, 1.6, 0.5, 1.1, 2.2, 0.1, 2.2, 0.9, 0.5, 1.6, 2.2]),
    True: np.array([0, 2.2, 0.9, 2.2, 0.1, 2.2, 0.9, 2.2, 0.1, 2.2, 0.9, 2.2]),
}
_GAP_BEATS = 2 ** (np.arange(-10, 6) / 3)
_KNOWN_SIGNS = 7 + len(_GAP_BEATS)
LIVE_SIGNS = _KNOWN_SIGNS + PAST_SIGNS


class Count(NamedTuple):
    """A meter as the tracker counts it."""

    bar_beats: int
    compound: bool  # whether a beat divides in three

    @classmethod
    def of(cls, meter: Meter) -> "Count | None":
        """None for a meter that is not two, three or four beats."""
        compound = meter.numerator in (6, 9, 12)
        bar_beats = meter.numerator // 3 if compound else meter.numerator
        return cls(bar_beats, compound) if bar_beats in BAR_BEATS else None


class Playing(NamedTuple):
    """Everything that was played, timed in seconds or in beats."""

    notes: Floats  # rows of onset, end, pitch and velocity, in order of onset; a drum has its `drum_pitch`
    pedals: Floats = np.empty((0, 2))  # rows of a press of the sustain pedal and its release, in order

    def retimed(self, times: Floats, new_times: Floats) -> "Playing":
        """The same playing, with each of `times` moved to its new time and all else in proportion."""
        notes = self.notes.copy()
        notes[:, :2] = mapped(notes[:, :2], times, new_times)
        return Playing(notes, mapped(self.pedals, times, new_times))

    def shifted(self, by: float) -> "Playing":
        return Playing(self.notes + np.array([by, by, 0, 0]), self.pedals + by)

    def scaled(self, by: float) -> "Playing":
        return Playing(self.notes * np.array([by, by, 1, 1]), self.pedals * by)

    def blocks(self, onsets: int = _BLOCK_ONSETS) -> Iterator["Playing"]:
        """The playing in stretches of at most this many onsets, so that a long file takes little memory."""
        starts = group(self.notes[:, 0], TOGETHER_SECONDS)[::onsets].tolist()
        for start, end in pairwise([*starts, len(self.notes)]):
            yield Playing(self.notes[start:end], self.pedals)


def drum_pitch(key: _Keys) -> _Keys:
    """The pitch that stands for a General MIDI drum's key. It is below 0."""
    return -1 - key


def mapped(values: Floats, old: Floats, new: Floats) -> Floats:
    """Interpolates between two or more rising points, and carries the end slopes on beyond them."""
    before = np.minimum(values - old[0], 0) * (new[1] - new[0]) / (old[1] - old[0])
    after = np.maximum(values - old[-1], 0) * (new[-1] - new[-2]) / (old[-1] - old[-2])
    return np.interp(values, old, new) + before + after


def played_signs(playing: Playing, count: Count | None, beat_seconds: float | None) -> tuple[Ints, Signs]:
    """The index of each onset's first note, and the onset's signs, for playing that is timed in seconds.

    The meter and the rough tempo are None if unknown. The first LIVE_SIGNS columns do not look ahead.
    """
    firsts = group(playing.notes[:, 0], TOGETHER_SECONDS)
    known = np.zeros((len(firsts), _KNOWN_SIGNS), dtype=np.float32)
    if count:
        known[:, [count.bar_beats - 2, 3 + count.compound]] = 1
    if beat_seconds:
        gap_beats = np.diff(playing.notes[firsts, 0]) / beat_seconds
        known[:, 5:7] = 1, np.log2(beat_seconds / 0.6)
        known[1:, 7:] = np.maximum(1 - 3 * abs(np.log2(gap_beats[:, None] / _GAP_BEATS)), 0)
    described = describe(playing.notes, firsts, playing.pedals)
    return firsts, np.concatenate([known, described], axis=1)


def grid_signs(playing: Playing, compound: bool, bar_beats: int | None) -> tuple[Ints, Signs]:
    """Each onset's tick and signs, for playing that is timed in beats. `bar_beats` is None if unknown."""
    notes = playing.notes * (BEAT_TICKS * _TICK_SECONDS, BEAT_TICKS * _TICK_SECONDS, 1, 1)
    note_ticks = _snapped(playing.notes[:, 0] * BEAT_TICKS, compound)
    notes[:, :2] += (note_ticks * _TICK_SECONDS - notes[:, 0])[:, None]
    notes[:, 0] = note_ticks * _TICK_SECONDS
    firsts = group(notes[:, 0], _TICK_SECONDS / 2)
    ticks, tops = note_ticks[firsts], np.maximum.reduceat(notes[:, 2], firsts)
    gaps = np.diff(ticks, prepend=ticks[0], append=ticks[-1])

    # Rhythms and pitches that come back after a bar tell its length, and the longer note is the stronger.
    wanted = ticks[:, None] + np.concatenate([-_LAG_TICKS, _LAG_TICKS])
    others = np.searchsorted(ticks, wanted).clip(max=len(ticks) - 1)
    there, lengths = ticks[others] == wanted, np.log2(gaps[1:].clip(2, 48))
    classes = np.eye(GAPS, dtype=np.float32)[gap_class(gaps)]
    columns = [
        describe(notes, firsts, playing.pedals * BEAT_TICKS * _TICK_SECONDS),
        classes[:-1],
        classes[1:],
        there,
        there & (tops[others] == tops[:, None]),
        there * (lengths[:, None] - lengths[others]),
        np.broadcast_to([compound, *(bar_beats == beats for beats in BAR_BEATS)], (len(ticks), 4)),
    ]
    return ticks, np.concatenate(columns, axis=1, dtype=np.float32)


def _snapped(exact_ticks: Floats, compound: bool) -> Ints:
    """The tick that each note was meant for. A played note leans to the plain divisions of the beat."""
    nearest = np.rint(exact_ticks).astype(np.int64)
    if np.mean(abs(exact_ticks - nearest) < 0.05) > 0.7:
        return nearest
    near = nearest[:, None] + np.arange(-2, 3)
    costs = (near - exact_ticks[:, None]) ** 2 + _SNAP_COSTS[compound][near % BEAT_TICKS]
    return nearest - 2 + costs.argmin(axis=1)
