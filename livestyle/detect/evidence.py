"""Scores a stream of notes under each style's automata."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.automata import Scorer
from livestyle.kernels.note_features import NOTES_NEEDED, PITCH_FEATURES, describe
from livestyle.models import context_models
from livestyle.models.automata import StyleAutomata
from livestyle.models.costs import COST_NATS
from livestyle.models.feature_sdfa import ALPHABETS
from livestyle.models.note_features import FEATURE_NUMBERS

POOLED_SHARE = 0.7  # how much of the pool's log likelihood is taken from an Sdfa's; set by cross-validation

_SDFA_TERMS = np.array(
    [(i, FEATURE_NUMBERS[name]) for i, alphabet in enumerate(ALPHABETS) for name in alphabet], np.intc
)
# The terms that count where bar lines mean nothing. A context model does without the features that it
# lacks, but an Sdfa that reads rhythm would be in states that mean nothing.
_UNTIMED_TERMS = np.array(
    [True] * len(context_models.CONTEXT_MODELS)
    + [set(alphabet) <= set(PITCH_FEATURES) for alphabet in ALPHABETS for _ in alphabet]
)


@lru_cache(maxsize=2)
def _scorer(styles: tuple[StyleAutomata, ...]) -> Scorer:
    """Return a scorer for these styles. It is kept, because making one takes longer than scoring a tune."""
    tables = [
        (style.context_costs, [(a.destinations, a.costs, a.pooled_costs) for a in style.feature_sdfas])
        for style in styles
    ]
    return Scorer(tables, context_models.CELL_COUNT, _SDFA_TERMS, COST_NATS, POOLED_SHARE)


class Ear:
    """Follows one line through every style's automata. It may be fed whole or in pieces of any size."""

    def __init__(self, styles: Sequence[StyleAutomata]) -> None:
        self._scorer = _scorer(tuple(styles))
        self._states = np.zeros((len(styles), len(ALPHABETS)), np.intc)
        self.restart()

    def restart(self) -> None:
        """Forget the line so far, so that the next note has nothing before it."""
        self._states[:] = 0
        self._recent = np.empty((0, 4), np.int64)

    def hear(self, rows: NDArray[np.int64], *, metrical: bool = True) -> NDArray[np.float64]:
        """Return the evidence [style, term], in nats, of further notes given as `note_rows` returns them.

        `automata.TERM_FEATURES` lists the terms. Those of automata that a style lacks are 0.
        """
        first = len(self._recent)
        rows = np.concatenate([self._recent, rows])
        self._recent = rows[-NOTES_NEEDED:]
        notes = describe(rows, first, metrical)
        evidence = self._scorer.score(context_models.cells(notes), notes, self._states)
        return evidence if metrical else evidence * _UNTIMED_TERMS


def discount(notes: Any, saturation_notes: float) -> Any:
    """Return what each of so many notes is worth. It is under 1 because one tune's notes are alike."""
    return 1 / (1 + notes / saturation_notes)


def softmax(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
