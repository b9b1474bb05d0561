"""Fits a style's calibration to the tune at hand.

Calibration makes the decoder use each figure as often as the style does, on average over all tunes.
But a hymn needs more pushing away from quarter notes than a reel does, and the best path of any one
tune tends to take the same figure every time. So a figure is paid more where the player uses it less
than the style does, and likewise where the output so far has.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.figures import FAMILIES, FIGURE_COUNT, count_figures
from livestyle.models.habits import Habits, Table
from livestyle.restyle.elastic import P
from livestyle.restyle.line import Played, Step

_CONTEXT_NOTES = 3  # the longest figure looks back this far


def _by_family(gains: dict[str, float]) -> Table:
    table = np.zeros(FIGURE_COUNT, np.float32)
    for family, gain in gains.items():
        table[FAMILIES[family]] = gain
    return table


def figure_rows(notes: Sequence[Played | Step], signature: int) -> NDArray[np.int32]:
    """Notes as the figure counter takes them."""
    start = notes[0].tick
    return np.array([(n.tick - start, n.pitch, n.place, (n.pitch - signature) % 12) for n in notes], np.int32)


class Tally:
    """The figures of one line, counted with a memory that fades."""

    def __init__(self) -> None:
        self.counts = np.zeros(FIGURE_COUNT, np.float32)

    def add(self, line: Sequence[Played | Step], new_notes: int, signature: int) -> None:
        if new_notes:
            recent = line[-new_notes - _CONTEXT_NOTES :]
            self.counts *= P["fade"] ** (min(new_notes, 16) / 8)
            count_figures(figure_rows(recent, signature), len(recent) - new_notes, self.counts)

    @property
    def steps(self) -> float:
        return float(self.counts[FAMILIES["gap"]].sum())

    def lack(self, shares: Table) -> Table:
        """How much rarer each figure has been than in a style, as a logarithm."""
        steps = self.steps
        slack = shares * P["steer_prior"] + (1 + P["slack"] * steps)
        return np.log((shares * steps + slack) / (self.counts + slack))


def steering(habits: Habits, played: Tally, restyled: Tally) -> Table:
    """What to add to the calibrated weights."""
    a = _by_family({"gap": P["fg"], "pace pair": P["fr"], "place and pace": P["fr"], "interval": P["fi"], "interval pair": P["fp"], "degree": P["fd"]})
    b = _by_family({"gap": P["steer_g"], "pace pair": P["steer_r"], "place and pace": P["steer_r"], "interval": P["steer"], "turn": P["steer"], "degree": P["steer"], "interval pair": P["steer_p"]})
    return a * played.lack(habits.shares) + b * restyled.lack(habits.shares)
