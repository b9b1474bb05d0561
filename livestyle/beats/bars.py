"""The bar lines and meter of music whose beats are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livestyle.beats.network import (
    BAR_PLACES,
    BAR_STARTS,
    FIT_WEIGHT,
    judgement,
    load_network,
    log_shares,
    within_beat,
)
from livestyle.beats.signs import BAR_BEATS, Count, Floats, Ints, Playing, Signs, grid_signs, played_signs
from livestyle.music.meter import BEAT_TICKS

_OPENING_ONSETS = 224  # enough to judge a grid by, however long the piece is
_ODD_BAR_COST = 8.0  # of a bar with too few or too many beats
_GRID_SHARE = 0.25
_RARE_COST = 0.25  # for each beat of 2/4, 9/8 or 12/8, which may as well be written in 4/4 or 6/8


class Bars(NamedTuple):
    bar_beats: int  # in most bars
    downbeats: list[int]
    confidence: float  # from 0 to 1: how well the networks agree with these bar lines


class ShiftOdds(NamedTuple):
    """Log odds for moving a grid later by each number of ticks, against leaving it."""

    lines: Floats  # for its bar lines, by each tick of a bar
    beats: Floats  # for its beats alone, by each tick of a beat
    onsets: int  # how many were heard
    accompanied: bool  # whether there was more than one line


def shift_odds(playing: Playing, count: Count) -> ShiftOdds:
    """Judges the opening of playing that is timed in beats from a supposed bar line."""
    opening = next(playing.blocks(_OPENING_ONSETS))
    ticks, places = _heard(opening, count.compound, count.bar_beats)
    bar_ticks, start = count.bar_beats * BEAT_TICKS, BAR_STARTS[count.bar_beats]

    def odds(logs: Signs) -> Floats:
        shifted = (ticks[:, None] - np.arange(logs.shape[1])) % logs.shape[1]
        fits = np.take_along_axis(logs, shifted, axis=1).mean(axis=0, dtype=np.float64)
        return FIT_WEIGHT * (fits - fits[0])

    lines, beats = odds(places[:, start : start + bar_ticks]), odds(within_beat(places))
    return ShiftOdds(lines, beats, len(ticks), len(opening.notes) > 1.2 * len(ticks))


def find_bars(evidence: Floats, bar_beats: int | None, *, compound: bool = False) -> Bars:
    """The likeliest bars, given `evidence_by_beat`. `bar_beats` is None if the meter is unknown."""
    beats = len(evidence)
    paths = {n: _best_count(evidence[:, _states(n)]) for n in ([bar_beats] if bar_beats else BAR_BEATS)}
    bar_beats = max(paths, key=lambda n: paths[n][0] - beats * _RARE_COST * (n != 2 if compound else n == 2))
    counted = paths[bar_beats][1]
    shares = np.exp(log_shares(evidence[:, _states(bar_beats)].astype(np.float32)))
    downbeats = np.flatnonzero(counted == 0).tolist() or [0]
    return Bars(bar_beats, downbeats, float(shares[np.arange(beats), counted].mean()))


def grid_evidence(playing: Playing, beats: int, compound: bool, bar_beats: int | None) -> Floats:
    """What the `grid` network hears in playing that is timed in beats, as `evidence_by_beat`."""
    return evidence_by_beat([on_ticks(*_heard(b, compound, bar_beats)) for b in playing.blocks()], beats)


def steady_evidence(playing: Playing, beats: int, count: Count | None, beat_seconds: float) -> Floats:
    """The same from both networks, for a steady tempo. `played` is the quicker to notice an odd bar."""
    heard = []
    for block in playing.scaled(beat_seconds).blocks():
        firsts, signs = played_signs(block, count, beat_seconds)
        ticks = np.rint(block.notes[firsts, 0] / beat_seconds * BEAT_TICKS).astype(np.int64)
        heard.append(on_ticks(ticks, judgement(load_network("played").whole(signs)).places))
    grid = grid_evidence(playing, beats, bool(count and count.compound), count.bar_beats if count else None)
    return (1 - _GRID_SHARE) * evidence_by_beat(heard, beats) + _GRID_SHARE * grid


def on_ticks(ticks: Ints, places: Signs) -> tuple[Ints, Signs]:
    """The ticks, and of each onset's places only those that are its own tick of some beat."""
    return ticks, places.reshape(len(ticks), -1, BEAT_TICKS)[np.arange(len(ticks)), :, ticks % BEAT_TICKS]


def evidence_by_beat(heard: Sequence[tuple[Ints, Signs]], beats: int) -> Floats:
    """Sums what `on_ticks` gives over the onsets of each beat, scaled as if a beat had one onset.

    A row has a log probability for each beat of a bar of two, then of three, then of four.
    """
    evidence = np.zeros((beats, BAR_PLACES // BEAT_TICKS))
    for ticks, logs in heard:
        np.add.at(evidence, (ticks // BEAT_TICKS).clip(0, beats - 1), logs)
    return evidence * beats / sum(len(ticks) for ticks, _ in heard)


def _states(bar_beats: int) -> slice:
    first = BAR_STARTS[bar_beats] // BEAT_TICKS
    return slice(first, first + bar_beats)


def _heard(playing: Playing, compound: bool, bar_beats: int | None) -> tuple[Ints, Signs]:
    """Each onset's tick, and the log probabilities of its places in the bar."""
    ticks, signs = grid_signs(playing, compound, bar_beats)
    return ticks, log_shares(load_network("grid").whole(signs))


def _best_count(evidence: Floats) -> tuple[float, Ints]:
    """The score of the best way to count these beats, and each one's number in its bar, by Viterbi's method.

    A state is the phase of the count, which stays the same from beat to beat except in an odd bar.
    """
    beats, bar_beats = evidence.shape
    numbers = (np.arange(beats)[:, None] + np.arange(bar_beats)) % bar_beats
    scores, history = [0.0] * bar_beats, []
    for row in np.take_along_axis(evidence, numbers, axis=1).tolist():
        history.append(scores)
        changed = max(scores) - _ODD_BAR_COST
        scores = [max(score, changed) + gain for score, gain in zip(scores, row, strict=True)]
    phases = [scores.index(max(scores))]
    for before in history[:0:-1]:
        stays = before[phases[-1]] >= max(before) - _ODD_BAR_COST
        phases.append(phases[-1] if stays else before.index(max(before)))
    return max(scores), numbers[np.arange(beats), phases[::-1]]
