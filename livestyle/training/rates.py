"""Learns a style's edit rates. No corpus has tunes in two styles, so it makes the pairs itself.

A plain version of a tune has the tune's pitches in a rhythm that is not the style's: one note a beat, or
a rhythm drawn from the general model. Each plain onset takes the nearest note of the tune. The notes left
over are those that the style *added*, and the onsets left over are those that it *merged*.
"""

from bisect import bisect
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.harmony.tracker import melody_keys
from livestyle.models.backoff import Floats, normalised
from livestyle.models.rates import REACH_TICKS, SHAPES, Rates
from livestyle.models.torus import Mixture
from livestyle.music.key import SCALES
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Melody

PAIRED_NOTES = 30_000  # a small collection is stripped several times over, and a large one only in part
PRIOR_NOTES = 20.0  # what a coarser table is worth
BEATS_ONLY_SHARE = 0.4  # of the plain versions; half of them have only every other beat
_PAUSE_TICKS = 2 * BEAT_TICKS
_DRAWN_BARS = 500

Ticks = NDArray[np.int64]


def learn_rates(melodies: Sequence[Melody], general: Mixture, pulse: bool, seed: int = 0) -> Rates:
    random = np.random.default_rng(seed)
    drawn = _drawn_rhythm(general, random)
    kept, merged = np.zeros((*SHAPES["keep"], 2)), np.zeros((*SHAPES["merge"], 2))
    shifts, away = np.zeros(SHAPES["shift"]), np.zeros(SHAPES["away"])
    notes, total = 0, sum(map(len, melodies))
    for index in np.resize(random.permutation(len(melodies)), 8 * len(melodies)).tolist():
        melody = melodies[index]
        plain, partners = stripped(melody, _plain_rhythm(melody, drawn, random))
        is_kept = np.isin(np.arange(len(melody)), partners)
        places, paired = melody.places(), partners >= 0
        np.add.at(kept, (places, _functions(melody), is_kept.astype(int)), 1)
        moved = melody.onset_ticks[partners[paired]] - plain[paired]
        np.add.at(shifts, (places[partners[paired]] % BEAT_TICKS, moved + REACH_TICKS), 1)
        last_kept = np.maximum.accumulate(np.where(is_kept, np.arange(len(melody)), 0))
        np.add.at(away, abs(melody.pitches - melody.pitches[last_kept])[~is_kept].clip(0, len(away) - 1), 1)
        gaps = np.diff(plain, append=plain[-1] + _PAUSE_TICKS).clip(0, _PAUSE_TICKS)
        np.add.at(merged, (plain % BEAT_TICKS, gaps, (~paired).astype(int)), 1)
        if (notes := notes + len(melody)) >= PAIRED_NOTES:
            break
    worth = min(1.0, total / notes)  # stripping a tune again tells nothing new about the style
    if not pulse:
        kept[:], shifts[:] = kept.mean(axis=0), shifts.mean(axis=0)
    nearness = normalised(0.6 ** abs(np.arange(-REACH_TICKS, REACH_TICKS + 1.0)))
    tables = {
        "keep": _by_place(worth * kept),
        "shift": normalised(worth * shifts + PRIOR_NOTES * nearness),
        "away": normalised(worth * away + PRIOR_NOTES * normalised(0.75 ** np.arange(len(away)))),
        "merge": _by_length(worth * merged),
    }
    return Rates(**{name: table.clip(1e-4, 0.99).astype(np.float32) for name, table in tables.items()})


def stripped(melody: Melody, rhythm: Ticks) -> tuple[Ticks, Ticks]:
    """The plain version's onsets, and for each the index of the melody's note that it keeps, or -1."""
    ticks = melody.onset_ticks
    after = rhythm.searchsorted(ticks).clip(1, len(rhythm) - 1)
    nearest = after - (ticks - rhythm[after - 1] < rhythm[after] - ticks)
    distances = abs(rhythm[nearest] - ticks)
    # Of two notes near one onset the nearer wins, unless the other is much longer.
    order = np.argsort(
        np.diff(ticks, append=ticks[-1] + _PAUSE_TICKS).clip(0, _PAUSE_TICKS) / 3 - distances, kind="stable"
    )
    order = order[distances[order] <= REACH_TICKS]
    claimed, last = np.unique(nearest[order][::-1], return_index=True)
    partners = np.full(len(rhythm), -1)
    partners[claimed] = order[::-1][last]
    # A plain version keeps the tune's pauses.
    under = (ticks.searchsorted(rhythm, "right") - 1).clip(0)
    pausing = np.diff(ticks, append=ticks[-1] + _PAUSE_TICKS)[under] >= _PAUSE_TICKS
    used = (partners >= 0) | ~(pausing | (rhythm < ticks[0]))
    return rhythm[used], partners[used]


def _plain_rhythm(melody: Melody, drawn: Ticks, random: np.random.Generator) -> Ticks:
    beats = np.arange(0, melody.onset_ticks[-1] + 2 * BEAT_TICKS, BEAT_TICKS)
    if (chance := random.random()) < BEATS_ONLY_SHARE:
        return np.append(beats[:-1:2], beats[-1]) if chance < BEATS_ONLY_SHARE / 2 else beats
    start = random.integers(_DRAWN_BARS) * CYCLE_TICKS
    sounds = np.zeros(_DRAWN_BARS * CYCLE_TICKS, bool)
    sounds[drawn] = True
    rhythm = np.flatnonzero(np.resize(np.roll(sounds, -start), beats[-1] + 1))
    return np.union1d(rhythm, [beats[0], beats[-2], beats[-1]])


def _drawn_rhythm(general: Mixture, random: np.random.Generator) -> Ticks:
    sums = np.cumsum(general.components[0].gap_transition, axis=1).tolist()
    ticks = [0]
    while ticks[-1] < _DRAWN_BARS * CYCLE_TICKS:
        ticks.append(ticks[-1] + 1 + bisect(sums[ticks[-1] % CYCLE_TICKS], random.random()))
    return np.array(ticks[:-1])


def _functions(melody: Melody) -> Ticks:
    tonics, minor = np.array(melody_keys(melody), np.int64).T
    degrees = (melody.pitches - tonics) % 12
    in_key = np.isin((degrees - 3 * minor) % 12, SCALES["major"])
    return np.where(in_key, ~np.isin(degrees, (0, 3, 4, 7)), 2)


def _leaning(counts: Floats, coarser: Floats) -> Floats:
    return normalised(counts + PRIOR_NOTES * coarser)


def _by_place(counts: Floats) -> Floats:
    """Each place and function leans on the place, and that on the place in the beat."""
    by_place = counts.sum(axis=1)
    in_beat = _leaning(by_place.reshape(-1, BEAT_TICKS, 2).sum(axis=0), normalised(by_place.sum(axis=0) + 1))
    return _leaning(counts, _leaning(by_place, np.tile(in_beat, (CYCLE_TICKS // BEAT_TICKS, 1)))[:, None])[
        ..., 1
    ]


def _by_length(counts: Floats) -> Floats:
    """Each place and length leans on the place."""
    return _leaning(counts, _leaning(counts.sum(axis=1), normalised(counts.sum(axis=(0, 1)) + 1))[:, None])[
        ..., 1
    ]
