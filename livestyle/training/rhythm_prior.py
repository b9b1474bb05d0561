"""Learns the quantiser's feels: a mixture of Markov chains over gaps, fitted by EM to short stretches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.quantise import PRIOR_SHAPE
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Melody
from livestyle.music.quantise import FEELS, PREVIOUS_GAPS, RhythmPrior, gap_class, whole_beats

_STRETCH_NOTES = 12  # a feel is taken to last about this long
_ITERATIONS = 30
_SWING_TICKS = 2
_BACK_OFF_NOTES = 30.0


def learn_rhythm_prior(styles: Sequence[Sequence[Melody]]) -> RhythmPrior:
    """Return the quantiser's prior, in which every style counts alike however many tunes it has."""
    start = RhythmPrior.untrained()
    cells, weights, compound = [], [], []
    for melodies in [*styles, _swung(styles)]:
        found = [(_stretches(melody), melody.meter) for melody in melodies if melody.metrical]
        count = sum(len(stretches) for stretches, _ in found)
        cells += [stretches for stretches, _ in found]
        weights += [1 / max(count, 1)] * count
        compound += [meter.quarter_ticks != BEAT_TICKS for stretches, meter in found for _ in stretches]
    if not weights:
        return start

    stretches, kinds = np.concatenate(cells), np.array(compound, dtype=np.int64)
    weight = np.array(weights) / np.mean(weights)
    prior = start
    for _ in range(_ITERATIONS):
        scores = np.log(prior.steps).reshape(-1, FEELS)[stretches].sum(axis=1) + np.log(prior.shares)[kinds]
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares *= (weight / shares.sum(axis=1))[:, None]
        counts = np.stack(
            [
                np.bincount(stretches.ravel(), np.repeat(share, _STRETCH_NOTES), start.steps.size // FEELS)
                for share in shares.T
            ],
            axis=1,
        ).reshape(PRIOR_SHAPE)
        # Back off to the feel without the previous gap, and from there to all feels together.
        steps = start.steps[:, :1].mean(axis=3, keepdims=True)
        for seen in (counts.sum(axis=(1, 3), keepdims=True), counts.sum(axis=1, keepdims=True), counts):
            steps = (seen + _BACK_OFF_NOTES * steps) / (seen.sum(axis=2, keepdims=True) + _BACK_OFF_NOTES)
        # A jig may be played against a click in 4/4, so no feel is ruled out by the meter.
        totals = np.stack([shares[kinds == kind].sum(axis=0) for kind in (0, 1)])
        prior = RhythmPrior.from_weights(
            steps, totals + totals.mean(axis=1, keepdims=True) / 3 + start.shares
        )
    return prior


def _swung(styles: Sequence[Sequence[Melody]]) -> list[Melody]:
    """Return swung copies of the tunes that are in even eighths, because scores do not write swing out."""
    half = BEAT_TICKS // 2
    return [
        replace(
            melody, onset_ticks=melody.onset_ticks + _SWING_TICKS * (melody.onset_ticks % BEAT_TICKS == half)
        )
        for melodies in styles
        for melody in melodies
        if not (melody.onset_ticks % half).any()
    ]


def _stretches(melody: Melody) -> NDArray[np.int64]:
    """Return the cell of the prior that each step falls in, with a row for each whole stretch."""
    numbers, ticks = np.divmod(melody.onset_ticks, melody.meter.bar_ticks)
    onsets = numbers * whole_beats(melody.meter.bar_ticks) + ticks
    gaps = np.diff(onsets)
    index = (onsets[1:-1] % BEAT_TICKS, np.minimum(gaps[:-1], PREVIOUS_GAPS - 1), gap_class(gaps[1:]))
    cells = np.ravel_multi_index(index, PRIOR_SHAPE[:3])
    return cells[: len(cells) - len(cells) % _STRETCH_NOTES].reshape(-1, _STRETCH_NOTES).astype(np.int64)
