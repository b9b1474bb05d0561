"""Fits a style's calibration to the tune at hand.

Calibration makes the decoder use each figure as often as the style does, on average over all tunes.
But a hymn needs more pushing away from quarter notes than a reel does, and the best path of any one
tune tends to take the same figure every time. So a figure is paid more where the player uses it less
than the style does, and likewise where the output so far has.
"""

from collections.abc import Sequence

import numpy as np

from livestyle.kernels.figures import FAMILIES, FIGURE_COUNT, count_figures
from livestyle.models.habits import Table
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.restyle.line import LONG_AGO_TICKS, GridNote, Step

_CONTEXT_NOTES = 3  # the longest figure looks back this far
_FADE_A_NOTE = 0.987
_GAP_BEATS = (np.r_[CYCLE_TICKS, 1 : CYCLE_TICKS + 1] / BEAT_TICKS).astype(np.float32)


def _by_family(gains: dict[str, float]) -> Table:
    table = np.zeros(FIGURE_COUNT, np.float32)
    for family, gain in gains.items():
        table[FAMILIES[family]] = gain
    return table


PLAYED_GAINS = _by_family(
    {"gap": 0.15, "pace pair": 0.3, "place and pace": 0.3, "interval": 0.3, "interval pair": 0.2}
)
RESTYLED_GAINS = _by_family(
    {"gap": 1.6, "pace pair": 1.1, "place and pace": 0.8, "interval": 1.0, "turn": 0.5, "degree": 0.8}
)


class Tally:
    """The figures of one line, counted with a memory that fades."""

    def __init__(self, fade_a_note: float = _FADE_A_NOTE) -> None:
        self.counts = np.zeros(FIGURE_COUNT, np.float32)
        self._fade_a_note = fade_a_note

    def add(self, line: Sequence[GridNote] | Sequence[Step], new_notes: int, signature: int) -> None:
        """Count the steps into the line's last `new_notes`. Degrees count from `signature`."""
        if new_notes:
            recent = line[-new_notes - _CONTEXT_NOTES :]
            end = recent[-1].tick
            rows = [
                (max(n.tick - end, -LONG_AGO_TICKS), n.pitch, n.place, (n.pitch - signature) % 12)
                for n in recent
            ]
            self.counts *= self._fade_a_note**new_notes
            count_figures(np.array(rows, np.int32), len(recent) - new_notes, self.counts)

    @property
    def steps(self) -> float:
        return float(self.counts[FAMILIES["gap"]].sum())

    @property
    def notes_per_beat(self) -> float:
        """A silence counts as one bar, however long it was."""
        return (self.steps + 1) / (float(self.counts[FAMILIES["gap"]] @ _GAP_BEATS) + 1)

    def lack(self, shares: Table) -> Table:
        """How much rarer each figure has been than in a style, as a logarithm, where the counts can tell."""
        steps = self.steps
        slack = 8 * shares + (1 + steps / 50)
        return np.log((shares * steps + slack) / (self.counts + slack))
