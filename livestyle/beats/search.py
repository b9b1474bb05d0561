"""The kinds of setting of the search for a file's beat."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from livestyle.beats.network import BEAT_SECONDS, Judgement
from livestyle.beats.signs import Signs
from livestyle.kernels.beat_search import READING, Search
from livestyle.music.touch import Touch

EASY_BEAT_SECONDS = 0.6  # where the notes leave it open, listeners tap near this
NO_READINGS = np.empty(0, dtype=READING)


class Manner(NamedTuple):
    """A way of keeping time."""

    touch: Touch
    tempo_wander: float  # the share by which the tempo changes in a second
    pulse_wander_seconds: float  # how far the beat itself moves in a second
    share: float  # of all playing


class Weights(NamedTuple):
    """How much the network's judgements count beside the timing, and what each change of reading costs.

    The network's errors at neighbouring onsets go together, so a judgement is worth less than its face.
    """

    place: float
    gap: float
    tempo: float
    change_cost: float  # of another manner
    restart_cost: float  # of a new place and tempo

    def search(self, manners: Sequence[Manner], width: int, margin: float) -> Search:
        """A search that keeps at most `width` readings, none further than `margin` from the best."""
        rows = [(touch.error_seconds, *wander, log(share)) for touch, *wander, share in manners]
        return Search(rows, BEAT_SECONDS, width, margin, self.change_cost, self.restart_cost)

    def scores(self, judged: Judgement, places: Signs) -> tuple[Signs, Signs, Signs]:
        """What the search adds for each onset's place, gap and tempo."""
        return self.place * places, self.gap * judged.gaps, self.tempo * judged.tempos
