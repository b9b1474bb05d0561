"""The second paper's experiment: cross-validated classification by the Sdfa alone."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.models.coding import encode
from livestyle.models.sdfa import Sdfa, Symbols
from livestyle.music.notes import Melody
from livestyle.training.sdfa import learn_sdfa

Piece = Sequence[Melody]  # more than one melody if the piece's meter changes


class Results(NamedTuple):
    """Sums over held-out pieces, with a row for each true style."""

    confusion: NDArray[np.int64]  # by the style that was named
    log_likelihoods: NDArray[np.float64]  # under the true style's automaton
    symbols: NDArray[np.int64]

    @staticmethod
    def pooled(folds: Iterable["Results"]) -> "Results":
        return Results(*(np.sum(tables, axis=0) for tables in zip(*folds, strict=True)))

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def recall(self) -> NDArray[np.float64]:
        return self.confusion.diagonal() / self.confusion.sum(axis=1)

    @property
    def precision(self) -> NDArray[np.float64]:
        """The share of each style's namings that were right, or 0 if it was never named."""
        return self.confusion.diagonal() / self.confusion.sum(axis=0).clip(1)

    @property
    def perplexity(self) -> NDArray[np.float64]:
        return np.exp(-self.log_likelihoods / self.symbols)


def classify(automata: Sequence[Sdfa], symbols: Symbols) -> tuple[int, list[float]]:
    """Return which automaton gives the strings the highest probability, and each one's log likelihood."""
    scores = [sdfa.log_likelihood(symbols) for sdfa in automata]
    return int(np.argmax(scores)), scores


class Experiment:
    """Each style's pieces, shuffled and dealt into folds. A style needs at least two."""

    def __init__(self, styles: Sequence[Sequence[Piece]], folds: int, pieces: int | None, seed: int) -> None:
        generator = np.random.default_rng(seed)
        self._strings = [
            [
                np.concatenate([encode(part) for part in style[i]])
                for i in generator.permutation(len(style))[:pieces]
            ]
            for style in styles
        ]
        self.folds, self._seed = min(folds, max(map(len, self._strings))), seed

    def run(self, typed: bool, fold: int) -> Results:
        """Return the results for one fold's pieces. The automata, and their α, come from the other folds."""
        kept = [
            [string for i, string in enumerate(style) if i % self.folds != fold] for style in self._strings
        ]
        automata = [learn_sdfa(strings, typed=typed, seed=self._seed).sdfa for strings in kept]
        count = len(automata)
        results = Results(np.zeros((count, count), np.int64), np.zeros(count), np.zeros(count, np.int64))
        for style, strings in enumerate(self._strings):
            for string in strings[fold :: self.folds]:
                named, scores = classify(automata, string)
                results.confusion[style, named] += 1
                results.log_likelihoods[style] += scores[style]
                results.symbols[style] += len(string)
        return results
