"""Fits how much each automaton's evidence is worth, so that the detector's probabilities come true.

The weights belong to the automata and not to any style, so they hold for styles learned later.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.detect.evidence import Ear, discount, softmax
from livestyle.models.automata import StyleAutomata
from livestyle.models.context_models import VIEWS, note_rows
from livestyle.music.notes import Melody

_EXCERPT_NOTES = (8, 16, 32, 64, 128)
_EXCERPTS = 120  # of each length, from each style, in each fold
_SATURATIONS = (4.0, 8.0, 12.0, 16.0, 24.0, 32.0)
_USUAL_WEIGHT = 0.25  # what the weights are drawn towards, and stay at if there is nothing to fit them to
_PULL = 300.0
# A fold's automata have seen fewer tunes than the final ones, and face every near twin at once, so
# weights fitted to them are too shy. This factor was set on the dev tunes.
_BOLDNESS = 1.2


class Excerpt(NamedTuple):
    style: int
    notes: int
    log_likelihoods: NDArray[np.float64]  # by style and automaton


def held_out_evidence(
    learned: Sequence[StyleAutomata], styles: Sequence[Sequence[Melody]], generator: np.random.Generator
) -> list[Excerpt]:
    """Score excerpts that start at random bars of each style's unseen tunes."""
    ear, found = Ear(learned), []
    for style, melodies in enumerate(styles):
        starts = []
        for melody in melodies:
            rows = note_rows(melody)
            starts += [rows[first:] for first in np.unique(melody.bar_numbers(), return_index=True)[1]]
        for notes in _EXCERPT_NOTES:
            fitting = [rows for rows in starts if len(rows) >= notes]
            for i in generator.permutation(len(fitting))[:_EXCERPTS]:
                ear.restart()
                found.append(Excerpt(style, notes, ear.hear(fitting[i][:notes])))
    return found


def calibrate(excerpts: Sequence[Excerpt]) -> tuple[NDArray[np.float64], float]:
    """The weights and the saturation under which the true styles are likeliest, all styles counting alike."""
    usual = np.full(len(VIEWS) + 1, _USUAL_WEIGHT)
    if not excerpts:
        return usual, _SATURATIONS[2]
    styles, notes, evidence = map(np.array, zip(*excerpts, strict=True))
    evidence -= evidence[np.arange(len(styles)), styles][:, None]
    sizes = Counter(styles.tolist())
    shares = np.array([len(styles) / len(sizes) / sizes[style] for style in styles.tolist()])
    fits = []
    for saturation in _SATURATIONS:
        scaled = evidence * discount(notes, saturation)[:, None, None]
        weights = np.zeros_like(usual)
        for _ in range(12):  # Newton's method, on a convex loss
            belief = softmax(scaled @ weights)
            expected = np.einsum("es,esv->ev", belief, scaled)
            spread = (scaled - expected[:, None]) * np.sqrt(belief * shares[:, None])[..., None]
            spread = spread.reshape(-1, len(usual))
            slope = shares @ expected + _PULL * (weights - usual)
            weights -= np.linalg.solve(spread.T @ spread + _PULL * np.eye(len(usual)), slope)
        fits.append((shares @ np.logaddexp.reduce(scaled @ weights, axis=1), saturation, weights))
    _, saturation, weights = min(fits, key=lambda fit: fit[0])
    return _BOLDNESS * weights, saturation
