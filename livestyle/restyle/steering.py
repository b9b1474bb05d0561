"""Keeps a stream's output as varied as its style, by paying more for the figures that it has underused.

The single best path is blander than any real tune: it takes the commonest figure every time.
Calibration mends that on average. This mends it for the tune at hand.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.figures import FAMILIES, FIGURE_COUNT, count_figures
from livestyle.models.habits import Habits, Table
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.restyle.elastic import HISTORY_STEPS, P, Taste
from livestyle.restyle.line import Step

LONGEST_ACTIVE_GAP_TICKS = 2 * BEAT_TICKS  # density ignores the rest of a longer gap


def figure_rows(steps: Sequence[Step], signature: int) -> NDArray[np.int32]:
    """Steps as the figure counter takes them."""
    start = steps[0].tick
    return np.array(
        [(step.tick - start, step.pitch, step.place, (step.pitch - signature) % 12) for step in steps], np.int32
    )


def active_beats(counts: Table) -> float:
    """How long the counted steps took, pauses aside."""
    return float(counts[FAMILIES["gap"]] @ _ACTIVE_BEATS)


_ACTIVE_BEATS = np.minimum(np.r_[CYCLE_TICKS, 1 : CYCLE_TICKS + 1], LONGEST_ACTIVE_GAP_TICKS) / BEAT_TICKS


class Steering:
    def __init__(self, habits: Habits, general: Habits) -> None:
        self.habits = habits
        self._counts = np.zeros(FIGURE_COUNT, np.float32)
        self._contrast = np.log((habits.shares + 0.002) / (general.shares + 0.002))

    def hear(self, line: Sequence[Step], new_steps: int, signature: int) -> None:
        """Count the last `new_steps` of the line."""
        if new_steps:
            recent = line[-new_steps - HISTORY_STEPS :]
            self._counts *= P["fade"] ** (new_steps / 8)
            count_figures(figure_rows(recent, signature), len(recent) - new_steps, self._counts)

    def taste(self, amount: float) -> Taste:
        habits, counts = self.habits, self._counts
        steps = float(counts[FAMILIES["gap"]].sum())
        slack = habits.shares * P["steer_prior"] + 1
        weights = np.log((habits.shares * steps + slack) / (counts + slack))
        weights *= P["steer"] * min(amount, 1)
        weights += habits.weights + P["contrast"] * amount * self._contrast
        beats = active_beats(counts)
        sparse, dense = habits.notes_per_beat * beats
        wanted = min(max(steps, sparse), dense)
        return Taste(weights, float(habits.note_bonus + P["dsteer"] * np.log((wanted + 4) / (steps + 4))))
