"""Fits the weights of a style's experts, by maximum likelihood on notes that none of them was trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.search import Memory
from livestyle.models.backoff import Floats
from livestyle.models.language import (
    MAX_WEIGHT,
    RECALLS,
    Emphasis,
    Experts,
    Knowledge,
    as_bits,
    compiled,
    log_keyless,
)
from livestyle.models.phrase import GAPS, INTERVALS, WIDEST_SEMITONES, Network, Table, symbols
from livestyle.models.steps import melody_steps
from livestyle.models.torus import Mixture
from livestyle.music.notes import Melody

MOST_NOTES = 8000
TUNE_NOTES = 400  # of any one tune, so that a long one does not decide alone
PRIOR_PRECISION = 10.0  # how firmly each weight is held to its usual value; it matters only with few notes
_NEWTON_STEPS = 6
_PASSAGE_NOTES = 40  # share one key; with many more, modulations pass for chromatic notes

# About what the bundled styles come to.
USUAL = Experts(
    np.array([0.7, 0.3, *np.linspace(0, 1.5, RECALLS)], np.float32),
    np.array([0.7, 0.7, -0.4, *np.linspace(0, 1, RECALLS), *np.linspace(0.3, 1.5, RECALLS)], np.float32),
)


class Opinions(NamedTuple):
    """What each expert made of some notes, for one of the two questions: which gap, or which interval."""

    scores: Table  # [note, answer, weight]
    answers: NDArray[np.int64]

    def chances(self, weights: NDArray[np.floating]) -> Table:
        scores = self.scores @ weights.astype(np.float32)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def nats(self, weights: NDArray[np.floating]) -> float:
        """The mean surprise a note."""
        return -float(
            np.log(self.chances(weights)[np.arange(len(self.answers)), self.answers] + 1e-30).mean()
        )

    def fitted(self, usual: Table) -> Table:
        """Newton's method. The likelihood is concave, so halving a step that overshoots is enough."""
        notes = len(self.answers)
        rows = self.scores.reshape(-1, len(usual))
        chosen = self.scores[np.arange(notes), self.answers].sum(axis=0, dtype=np.float64)

        def loss(weights: Floats) -> float:
            return notes * self.nats(weights) + PRIOR_PRECISION / 2 * float(((weights - usual) ** 2).sum())

        weights = usual.astype(np.float64)
        for _ in range(_NEWTON_STEPS):
            weighted = self.scores * self.chances(weights)[..., None]
            means = weighted.sum(axis=1, dtype=np.float64)
            curvature = (
                weighted.reshape(rows.shape).T @ rows - means.T @ means + PRIOR_PRECISION * np.eye(len(usual))
            )
            step = np.linalg.solve(
                curvature, chosen - means.sum(axis=0) - PRIOR_PRECISION * (weights - usual)
            )
            weights = min((weights + size * step for size in (1, 0.5, 0.1, 0)), key=loss)
        return weights.clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.float32)


def learn_experts(held_out: Sequence[Melody], network: Network, mixture: Mixture) -> Experts:
    if not held_out:
        return USUAL
    gaps, intervals = opinions(held_out, network, mixture)
    return Experts(gaps.fitted(USUAL.gap), intervals.fitted(USUAL.interval))


def opinions(melodies: Sequence[Melody], network: Network, mixture: Mixture) -> tuple[Opinions, Opinions]:
    """On the gaps and on the intervals, from the same compiled experts that the search asks."""
    known = Knowledge(network, mixture)
    language = compiled(known, USUAL, known, Emphasis())
    competing = {
        minor: as_bits([index for index, torus in enumerate(mixture.components) if torus.minor == minor])
        for minor in (False, True)
    }
    room = MOST_NOTES + TUNE_NOTES
    on_gaps, on_intervals = np.zeros((room, 2, GAPS), np.float32), np.zeros((room, 2, INTERVALS), np.float32)
    recalled: list[tuple[int, int, int]] = []
    answers = []
    for melody in melodies:
        memory = Memory(language)
        columns = melody.onset_ticks, melody.pitches, melody.places(), *_likeliest_keys(melody, mixture)
        rows = zip(*[column[:TUNE_NOTES].tolist() for column in columns], strict=True)
        for index, (tick, pitch, place, tonic, minor) in enumerate(rows):
            memory.lay(tonic, competing[minor])
            if index:
                recalled.append(
                    memory.opinions(tick, place, on_gaps[len(recalled)], on_intervals[len(recalled)])
                )
            memory.hear(tick, pitch, place)
        answers.append(symbols(melody, True)[1:TUNE_NOTES])
        if len(recalled) >= MOST_NOTES:
            break
    intervals, gaps, _ = np.concatenate(answers).T
    kinds, recalled_gaps, recalled_intervals = np.array(recalled).T[..., None]
    kind = (kinds == np.arange(RECALLS))[:, None]
    after_its_gap = kind & (gaps[:, None] == recalled_gaps)[..., None]
    numbers = np.arange(INTERVALS)
    sizes = (numbers + 1 + (numbers > WIDEST_SEMITONES)) // 2
    gap_scores = [_centred(on_gaps[: len(gaps)]), kind & (np.arange(GAPS) == recalled_gaps)[..., None]]
    interval_scores = [
        _centred(on_intervals[: len(gaps)]),
        np.broadcast_to(log_keyless(mixture)[:, None], (len(gaps), INTERVALS, 1)),
        after_its_gap & (sizes == sizes[recalled_intervals])[..., None],
        after_its_gap & (numbers == recalled_intervals)[..., None],
    ]
    return Opinions(np.concatenate(gap_scores, 2), gaps), Opinions(
        np.concatenate(interval_scores, 2), intervals
    )


def _centred(scores: Table) -> Table:
    """[note, answer, expert], with each expert's best at 0, so that sums stay within a float's precision."""
    return (scores - scores.max(axis=2, keepdims=True)).transpose(0, 2, 1)


def _likeliest_keys(melody: Melody, mixture: Mixture) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The mixture's hidden key at each note: its tonic's pitch class, and whether it is minor."""
    starts = np.arange(0, max(1, len(melody) - _PASSAGE_NOTES // 2), _PASSAGE_NOTES)
    scores = np.add.reduceat(mixture.step_log_likelihoods(melody_steps(melody)), starts)
    components, tonics = np.divmod(scores.reshape(len(starts), -1).argmax(axis=1), 12)
    minor = np.array([torus.minor for torus in mixture.components])[components]
    sizes = np.diff(starts, append=len(melody))
    return np.repeat(tonics, sizes), np.repeat(minor, sizes)
