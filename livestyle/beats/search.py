"""The settings of the search for the beat, which files and live playing share."""

from math import log
from typing import NamedTuple

import numpy as np

from livestyle.beats.network import BEAT_SECONDS, Judgement
from livestyle.beats.signs import Signs
from livestyle.kernels.beat_search import READING, Search
from livestyle.music import touch

EASY_BEAT_SECONDS = 0.6  # where the notes leave it open, listeners tap near this
NO_READINGS = np.empty(0, dtype=READING)


class Manner(NamedTuple):
    """A way of keeping time."""

    touch: touch.Touch
    tempo_wander: float  # the share by which the tempo changes in a second
    pulse_wander_seconds: float  # how far the beat itself moves in a second
    share: float  # of all playing


MANNERS = (
    Manner(touch.TIGHT, 0.002, 0.003, 0.1),
    Manner(touch.USUAL, 0.006, 0.004, 0.6),
    Manner(touch.LOOSE, 0.008, 0.012, 0.1),
    Manner(touch.TIGHT, 0.025, 0.025, 0.1),
    Manner(touch.SWAYING, 0.07, 0.07, 0.1),
)


class Weights(NamedTuple):
    """How much the network's judgements count beside the timing, and what each change of reading costs.

    The network's errors at neighbouring onsets go together, so a judgement is worth less than its face.
    """

    place: float
    gap: float
    tempo: float
    change_cost: float  # of another manner
    restart_cost: float  # of a new place and tempo

    def search(self, width: int, margin: float) -> Search:
        rows = [
            (m.touch.error_seconds, m.tempo_wander, m.pulse_wander_seconds, log(m.share)) for m in MANNERS
        ]
        return Search(rows, BEAT_SECONDS, width, margin, self.change_cost, self.restart_cost)

    def scores(self, judged: Judgement, places: Signs) -> tuple[Signs, Signs, Signs]:
        """What the search adds for each onset's place, gap and tempo."""
        return self.place * places, self.gap * judged.gaps, self.tempo * judged.tempos
