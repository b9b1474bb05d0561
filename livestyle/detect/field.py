"""Weighs the evidence for each candidate style, and for the two ways of being none of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.detect.evidence import Ear, softmax
from livestyle.kernels.note_features import RHYTHM_FEATURES
from livestyle.models.automata import TERM_FEATURES, Background
from livestyle.models.preset import Preset

_OTHER_ODDS = (0.1, 0.1)  # of music in some other style, and of random notes, beside 1 for a candidate
_RHYTHM_TERMS = np.isin(TERM_FEATURES, RHYTHM_FEATURES)


class Field:
    """The candidates, followed by music in general and by random notes."""

    def __init__(self, candidates: Sequence[Preset], background: Background) -> None:
        styles = [*(preset.model.automata for preset in candidates), background.music, background.noise]
        odds = np.array([1.0] * len(candidates) + list(_OTHER_ODDS))
        self.prior = odds / odds.sum()
        self.ear = Ear(styles)
        self._names = [preset.name for preset in candidates]
        self._has_sdfas = np.array([bool(style.feature_sdfas) for style in styles])
        # "None of these" gets the least allowance, or a lone small style would be named for any music.
        allowances = [preset.model.automata.allowance_nats for preset in candidates]
        self._allowances_nats = np.array(allowances + [min(allowances, default=0.0)] * len(_OTHER_ODDS))
        self._weights = np.zeros((2, len(TERM_FEATURES)))
        self._weights[0] = background.weights
        self._weights[1, : len(background.context_weights)] = background.context_weights

    def hear(self, rows: NDArray[np.int64], *, metrical: bool = True) -> NDArray[np.float64]:
        """Return two rows of weighted evidence: from all the automata, and from the context models alone."""
        terms = self.ear.hear(rows, metrical=metrical).T
        evidence, rhythm = self._weights @ terms, (self._weights * _RHYTHM_TERMS) @ terms
        # Random notes may come in any style's rhythm, so they are credited with the one that fits best.
        rhythm[0, ~self._has_sdfas] = -np.inf
        evidence[:, -1] += rhythm.max(axis=1) - rhythm[:, -1]
        evidence[0] += len(rows) * self._allowances_nats
        return evidence

    def update(self, odds: NDArray[np.float64], evidence: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the probabilities that follow from earlier `odds` and from `evidence` as `hear` gives it.

        Blends and models of format 1 have only context models, so those decide how likely such styles are.
        The probability that is left is shared among the other styles by the evidence of all the automata.
        """
        by_all, by_contexts = np.log(odds) + evidence
        probabilities, full = softmax(by_contexts), self._has_sdfas
        probabilities[full] = probabilities[full].sum() * softmax(by_all[full])
        return probabilities

    def shares(self, probabilities: NDArray[np.float64]) -> dict[str | None, float]:
        """Return each candidate's probability by name, and that of "none of these" under None."""
        *styles, music, noise = probabilities.tolist()
        return {**dict(zip(self._names, styles, strict=True)), None: music + noise}
