"""What each style's automata make of a stream of notes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.automata import Scorer
from livestyle.kernels.views import NOTES_NEEDED
from livestyle.models import coding, context_models
from livestyle.models.automata import StyleAutomata


class Ear:
    """Follows one line through every style's automata. It may be fed whole or in pieces of any size."""

    def __init__(self, styles: Sequence[StyleAutomata]) -> None:
        tables = [(style.costs, style.sdfa.log_probabilities, style.sdfa.destinations) for style in styles]
        self._scorer = Scorer(
            tables, context_models.CELL_COUNT, coding.SYMBOL_COUNT, context_models.COST_NATS
        )
        # Phrases were learned from START wherever they began, so that state also means "in mid-tune".
        self._start = np.array([style.sdfa.destinations[0, coding.START] for style in styles], np.intc)
        self.restart()

    def restart(self) -> None:
        """Take the next note as having nothing before it."""
        self._states = self._start.copy()
        self._recent = np.empty((0, 4), np.int64)

    def hear(self, rows: NDArray[np.int64], *, metrical: bool = True) -> NDArray[np.float64]:
        """Log likelihoods [style, automaton] of further notes, given as `context_models.note_rows` gives
        them.
        """
        first = len(self._recent)
        rows = np.concatenate([self._recent, rows])
        self._recent = rows[-NOTES_NEEDED:]
        parsed = rows[max(first - 1, 0) :] if metrical else rows[:0]
        symbols = coding.steps(parsed[:, 0], parsed[:, 1])
        return self._scorer.score(context_models.cells(rows, first, metrical=metrical), symbols, self._states)


def discount(notes: Any, saturation_notes: float) -> Any:
    """What each of so many notes from one tune is worth, beside the first."""
    return 1 / (1 + notes / saturation_notes)


def softmax(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
