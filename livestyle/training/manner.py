"""Learns how a style moves: whether it is straight, swung or in triplets, how busy it is, and its touch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livestyle.models.manner import DOTTED_TICK, EVEN_TICK, TRIPLET_TICK, Kind, Manner
from livestyle.models.phrase import Table
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Melody

_PASSAGE_NOTES = 32
_NEIGHBOURS = 9  # an accent is measured against this many notes, so that a crescendo is none
_PRIOR_NOTES = 20  # with no accent, at each place


def learn_manner(melodies: Sequence[Melody], pulse: bool) -> Manner:
    paces, shares = [], [np.ones(1)]
    for melody in melodies:
        gaps = np.diff(melody.onset_ticks)
        for passage in np.array_split(gaps, max(1, len(gaps) // _PASSAGE_NOTES)):
            rates = BEAT_TICKS / np.minimum(passage, 2 * BEAT_TICKS)
            paces.append(np.average(rates, weights=np.minimum(passage, BEAT_TICKS)))
        shares.append((melody.length_ticks[:-1] / gaps)[gaps <= BEAT_TICKS])
    articulation = float(np.concatenate(shares).clip(0.2, 1).mean())
    kind = _kind(melodies) if pulse else "straight"
    sparse, dense = np.percentile(paces, [10, 90])
    notes_per_beat = np.array([sparse, np.clip(np.mean(paces), sparse, dense), dense], np.float32)
    return Manner(kind, notes_per_beat, articulation, _accents(melodies if pulse else (), kind))


def _accents(melodies: Sequence[Melody], kind: Kind) -> Table:
    louder, notes = np.zeros(CYCLE_TICKS), np.full(CYCLE_TICKS, _PRIOR_NOTES, float)
    for melody in melodies:
        if melody.metrical and melody.velocities is not None and np.ptp(melody.velocities):
            padded = np.pad(melody.velocities, _NEIGHBOURS // 2, "edge")
            usual = np.convolve(padded, np.ones(_NEIGHBOURS) / _NEIGHBOURS, "valid")
            places = as_played(melody, kind).places()
            louder += np.bincount(places, melody.velocities / np.maximum(usual, 1) - 1, CYCLE_TICKS)
            notes += np.bincount(places, minlength=CYCLE_TICKS)
    return (louder / notes).clip(-0.5, 0.5).astype(np.float32)


def _kind(melodies: Sequence[Melody]) -> Kind:
    """A style swings if it writes pairs now evenly and now as triplets, or dots beat after beat."""
    onsets, pairs, runs = np.zeros((3, BEAT_TICKS))
    for melody in melodies:
        if not melody.metrical:
            continue
        onsets += np.bincount(melody.onset_ticks % BEAT_TICKS, minlength=BEAT_TICKS)
        if melody.meter.quarter_ticks == BEAT_TICKS:
            before, ticks, after = melody.onset_ticks[:-2], melody.onset_ticks[1:-1], melody.onset_ticks[2:]
            splits = np.where((before % BEAT_TICKS == 0) & (after - before == BEAT_TICKS), ticks - before, 0)
            pairs += np.bincount(splits, minlength=BEAT_TICKS)
            runs += np.bincount(splits[2:][splits[2:] == splits[:-2]], minlength=BEAT_TICKS)
    if onsets[TRIPLET_TICK // 2] > onsets[EVEN_TICK]:
        return "triplets"
    swings = pairs[TRIPLET_TICK] > pairs[EVEN_TICK] / 12 + 8 or runs[DOTTED_TICK] > runs[EVEN_TICK] / 3 + 8
    return "swung" if swings else "straight"


def as_played(melody: Melody, kind: Kind) -> Melody:
    """The melody with a swung style's off-beats where they sound, however written. Runs stay even."""
    if kind != "swung" or not melody.metrical or melody.meter.quarter_ticks != BEAT_TICKS:
        return melody
    beats, within = np.divmod(melody.onset_ticks, BEAT_TICKS)
    alone = np.bincount(beats, within > 0)[beats] == 1
    swung = alone & (within >= EVEN_TICK) & (within <= DOTTED_TICK)
    return replace(melody, onset_ticks=np.where(swung, beats * BEAT_TICKS + TRIPLET_TICK, melody.onset_ticks))
