"""Fits how much each automaton's evidence is worth, so that the detector's probabilities come true.

The weights belong to the automata and not to any style, so they hold for styles learned later.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.detect.evidence import Ear, discount, softmax
from livestyle.models.automata import TERM_FEATURES, StyleAutomata
from livestyle.models.context_models import CONTEXT_MODELS
from livestyle.models.note_features import note_rows
from livestyle.music.meter import CYCLE_TICKS
from livestyle.music.notes import Melody

_EXCERPT_NOTES = (8, 16, 32, 64, 128)
_EXCERPTS = 120  # of each length, from each style, in each fold
_SATURATIONS = (6.0, 8.0, 12.0, 16.0)
_USUAL_WEIGHT = 0.15  # what the weights are drawn towards, and stay at if there is nothing to fit them to
_PULL = 300.0  # how strongly they are drawn there


class Excerpt(NamedTuple):
    style: int
    notes: int
    evidence: NDArray[np.float64]  # by style and term


def held_out_evidence(
    learned: Sequence[StyleAutomata], styles: Sequence[Sequence[Melody]], generator: np.random.Generator
) -> list[Excerpt]:
    """Return the evidence for excerpts that start at random bars of each style's unseen tunes.

    Tunes of two or four beats a bar are used where a style has any. Other meters give the style away,
    and the weights must also serve a player who leaves the meter at 4/4.
    """
    ear, found = Ear(learned), []
    for style, melodies in enumerate(styles):
        starts = []
        even = [melody for melody in melodies if melody.meter.bar_ticks in (CYCLE_TICKS // 2, CYCLE_TICKS)]
        for melody in even or melodies:
            rows = note_rows(melody)
            starts += [rows[first:] for first in np.unique(melody.bar_numbers(), return_index=True)[1]]
        for notes in _EXCERPT_NOTES:
            fitting = [rows for rows in starts if len(rows) >= notes]
            for i in generator.permutation(len(fitting))[:_EXCERPTS]:
                ear.restart()
                found.append(Excerpt(style, notes, ear.hear(fitting[i][:notes])))
    return found


def calibrate(excerpts: Sequence[Excerpt]) -> tuple[NDArray[np.float64], NDArray[np.float64], float]:
    """Return the weights of all terms, the weights of the context models alone, and the saturation.

    They are those under which the excerpts' true styles are likeliest, with every style counting alike.
    """
    contexts = len(CONTEXT_MODELS)
    if not excerpts:
        return np.full(len(TERM_FEATURES), _USUAL_WEIGHT), np.full(contexts, _USUAL_WEIGHT), _SATURATIONS[1]
    styles, notes, evidence = map(np.array, zip(*excerpts, strict=True))
    leads = evidence - evidence[np.arange(len(styles)), styles][:, None]
    sizes = Counter(styles.tolist())
    shares = np.array([len(styles) / len(sizes) / sizes[style] for style in styles.tolist()])

    def fit(terms: int, saturation: float) -> tuple[float, NDArray[np.float64]]:
        return _fit_weights(leads[..., :terms] * discount(notes, saturation)[:, None, None], shares)

    saturation = min(_SATURATIONS, key=lambda saturation: fit(contexts, saturation)[0])
    weights, context_weights = (fit(terms, saturation)[1] for terms in (len(TERM_FEATURES), contexts))
    return weights, context_weights, saturation


def _fit_weights(
    leads: NDArray[np.float64], shares: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64]]:
    """Return the loss and the weights of a logistic regression, found by Newton's method.

    `leads` [excerpt, style, term] is each style's evidence less the true style's.
    """
    weights = np.zeros(leads.shape[-1])
    for _ in range(12):
        belief = softmax(leads @ weights)
        expected = np.einsum("es,est->et", belief, leads)
        spread = (leads - expected[:, None]) * np.sqrt(belief * shares[:, None])[..., None]
        spread = spread.reshape(-1, len(weights))
        slope = shares @ expected + _PULL * (weights - _USUAL_WEIGHT)
        weights -= np.linalg.solve(spread.T @ spread + _PULL * np.eye(len(weights)), slope)
    return float(shares @ np.logaddexp.reduce(leads @ weights, axis=1)), weights
