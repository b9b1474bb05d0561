"""From sparse counts to probabilities, none of them zero.

Each table is mixed with a coarser one, or leans on it. The coarser one counts as a fixed number of
imagined notes, so it decides only where the real counts are few:

    torus     P(gap, degree | place, degree left)  on  pitch × rhythm
    pitch     P(degree | degree left)              on  how common the degree and the interval are
    rhythm    P(gap | place)                       on  the place in the half bar, then in the beat,
                                                       then how common the gap and the landing are

The coarsest lean on a broad prior: small intervals, short gaps and plain divisions of the beat.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.models.counts import CELL_SHAPE, Counts
from livestyle.models.steps import NOWHERE, PLACES
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS

Floats = NDArray[np.float64]

# What each coarser table is worth, in notes.
TORUS_NOTES = 100.0
PITCH_NOTES = 25.0
RHYTHM_NOTES = 40.0
BROAD_NOTES = 8.0

_GAPS = np.arange(1, CYCLE_TICKS + 1)
_DEGREES = np.arange(12)
_INTERVALS = (_DEGREES - _DEGREES[:, None]) % 12  # [from, to]
_LANDINGS = (np.arange(BEAT_TICKS)[:, None] + _GAPS) % BEAT_TICKS  # [place in the beat, gap - 1]


def normalised(weights: NDArray[np.floating]) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True, dtype=np.float64)


def tally(indices: NDArray[np.integer], weights: NDArray[np.floating], size: int = 0) -> Floats:
    """Return the total weight at each index."""
    return np.asarray(np.bincount(indices.ravel(), weights.ravel(), size), np.float64)


def _lean(counts: Floats, coarser: Floats, notes: float) -> Floats:
    """Return the counts as probabilities, after adding `notes` imagined notes spread like `coarser`."""
    return normalised(counts + notes * coarser)


BROAD_DEGREES = np.full(12, 1 / 12)
BROAD_INTERVALS = normalised(0.7 ** np.minimum(_DEGREES, 12 - _DEGREES))
BROAD_LANDINGS = normalised(np.gcd(np.arange(BEAT_TICKS), BEAT_TICKS) ** 2.0)
BROAD_GAPS = normalised(np.gcd(_GAPS, BEAT_TICKS) ** 2.0 * 0.88**_GAPS)


class Smoothed(NamedTuple):
    degrees: Floats  # [degree]
    pitch: Floats  # [degree left, degree]: the paper's PcMM
    places: Floats  # [place]
    rhythm: Floats  # [place left or NOWHERE, gap - 1]: the paper's MetMM
    initial: Floats  # [place or NOWHERE, degree]
    backoff: Floats  # [place left or NOWHERE, degree left]: the share that goes to pitch × rhythm
    seen: Floats  # the whole probability of each of the counts' cells


def smooth(counts: Counts, metrical: bool) -> Smoothed:
    """Return all the probability tables of a torus that has these counts."""
    place, gap, interval, degree = np.unravel_index(counts.cells, CELL_SHAPE)
    values = counts.values.astype(np.float64)
    pitch_cell = degree * 12 + (degree + interval) % 12
    rhythm_cell = place * CYCLE_TICKS + gap
    row = place * 12 + degree

    degrees, pitch = _smooth_pitch(tally(pitch_cell, values, 144).reshape(12, 12))
    gap_counts = tally(rhythm_cell, values, PLACES * CYCLE_TICKS).reshape(PLACES, CYCLE_TICKS)
    places, rhythm = _smooth_rhythm(gap_counts) if metrical else _smooth_gaps(gap_counts)

    totals = tally(row, values, PLACES * 12) + TORUS_NOTES
    backoff = TORUS_NOTES / totals
    product = pitch.ravel()[pitch_cell] * rhythm.ravel()[rhythm_cell]
    seen = (values + TORUS_NOTES * product) / totals[row]

    # A player may start anywhere in a tune, so the tunes' own first notes get less than half of the weight.
    starts = counts.starts.astype(np.float64)
    notes = starts.sum() + PITCH_NOTES
    first_places = np.append(_lean(starts[:NOWHERE].sum(axis=1), places, notes), 1.0)
    initial = np.outer(first_places, _lean(starts.sum(axis=0), degrees, notes))
    return Smoothed(degrees, pitch, places, rhythm, initial, backoff.reshape(PLACES, 12), seen)


def _smooth_pitch(counts: Floats) -> tuple[Floats, Floats]:
    degrees = _lean(counts.sum(axis=0), BROAD_DEGREES, BROAD_NOTES)
    intervals = _lean(tally(_INTERVALS, counts, 12), BROAD_INTERVALS, PITCH_NOTES)
    return degrees, _lean(counts, normalised(degrees * intervals[_INTERVALS]), PITCH_NOTES)


def _smooth_rhythm(counts: Floats) -> tuple[Floats, Floats]:
    placed = counts[:NOWHERE]
    in_beat = placed.reshape(-1, BEAT_TICKS, CYCLE_TICKS).sum(axis=0)
    gaps = _lean(placed.sum(axis=0), BROAD_GAPS, BROAD_NOTES)
    landings = _lean(tally(_LANDINGS, in_beat, BEAT_TICKS), BROAD_LANDINGS, BROAD_NOTES)
    rhythm = normalised(gaps * landings[_LANDINGS])
    for period in (BEAT_TICKS, CYCLE_TICKS // 2, CYCLE_TICKS):
        folded = placed.reshape(-1, period, CYCLE_TICKS).sum(axis=0)
        rhythm = _lean(folded, np.tile(rhythm, (period // len(rhythm), 1)), RHYTHM_NOTES)
    # Half of the weight ignores which beat it is, because a style in three has no notes on one of the four.
    any_beat = normalised(np.tile(landings, CYCLE_TICKS // BEAT_TICKS))
    places = _lean(placed.sum(axis=1), any_beat, placed.sum() + BROAD_NOTES)
    return places, np.vstack([rhythm, gaps])


def _smooth_gaps(counts: Floats) -> tuple[Floats, Floats]:
    gaps = _lean(counts.sum(axis=0), BROAD_GAPS, BROAD_NOTES)
    return np.full(CYCLE_TICKS, 1 / CYCLE_TICKS), np.tile(gaps, (PLACES, 1))
