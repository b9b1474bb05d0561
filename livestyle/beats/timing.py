"""How live players keep time, as the filter in ext/beat_filter.pyx needs to know it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from livestyle.kernels.beat_filter import READING
from livestyle.music.meter import BEAT_TICKS

TIME, TEMPO, SWAY, LAG = range(4)  # the numbers of a reading's state


class Manner(NamedTuple):
    """A way of keeping time. Each size is a standard deviation."""

    error_seconds: float  # of one onset alone
    lag_seconds: float  # how far a run of notes lies from the beat
    lag_lasts_seconds: float
    pulse_wander_seconds: float  # how far the beat itself moves in a second
    tempo_wander: float  # the share by which the tempo changes for good in a second
    sway: float  # the share by which it differs for a while
    sway_lasts_seconds: float
    pauses: float  # the share of onsets that come after a breath
    strays: float  # how many onsets in a second are meant for no tick
    share: float  # of all playing


class Rules(NamedTuple):
    """Which readings the filter keeps, and how likely the rare events are."""

    width: int  # the most readings that are kept
    least: float  # the least chance that is kept, as a share of the best
    same_tempo: float  # readings on one tick are joined if their tempos are within this share
    same_seconds: float  # and their times within this
    change: float  # the chance at each onset of another manner
    lost: float  # of a jump to any place in the bar
    restart: float  # and of such a jump with a return to the first tempo
    pause_seconds: float  # the usual length of a pause
    pause_share: float  # and what is added to that, as a share of the gap


MANNERS = (
    Manner(0.018, 0.003, 1.0, 0.002, 0.009, 0.003, 2.0, 0.0005, 0.002, 0.5),  # steady
    Manner(0.020, 0.025, 1.0, 0.003, 0.002, 0.005, 4.0, 0.0, 0.03, 0.15),  # loose, round a strict beat
    Manner(0.012, 0.008, 0.5, 0.020, 0.005, 0.04, 1.5, 0.006, 0.005, 0.2),  # breathing
    Manner(0.014, 0.010, 0.5, 0.035, 0.012, 0.13, 1.1, 0.02, 0.005, 0.15),  # rubato
)
RULES = Rules(
    width=96,
    least=1e-6,
    same_tempo=0.015,
    same_seconds=0.02,
    change=2e-4,
    lost=1e-4,
    restart=1e-5,
    pause_seconds=0.05,
    pause_share=0.1,
)
IS_FREE = np.array([False, False, True, True])  # whether each manner bends the beat itself
SWAYS = np.array([manner.sway for manner in MANNERS])


def readings_at(
    seconds: float, ticks: ArrayLike, beat_seconds: ArrayLike, tempo_doubt: float, beats_ago: float = 0.0
) -> NDArray[np.void]:
    """A reading in every manner for each of these ticks and tempos. Their shares of the bar are still 0.

    The place at `seconds` is known, and the tick came `beats_ago` before that.
    """
    manners, all_ticks, beats = (
        each.ravel() for each in np.meshgrid(range(len(MANNERS)), ticks, beat_seconds)
    )
    error, lag, *_, share = np.array(MANNERS)[manners].T
    readings = np.zeros(len(manners), dtype=READING)
    readings["manner"], readings["tick"], readings["chance"] = manners, all_ticks, share
    state, covariance = readings["state"], readings["covariance"]
    state[:, TIME], state[:, TEMPO] = seconds - beats_ago * beats, beats / BEAT_TICKS
    ticks_ago, variance = beats_ago * BEAT_TICKS, (tempo_doubt * state[:, TEMPO]) ** 2
    covariance[:, TIME, TIME] = error**2 + lag**2 + ticks_ago**2 * variance
    covariance[:, TEMPO, TEMPO], covariance[:, LAG, LAG] = variance, lag**2
    covariance[:, SWAY, SWAY] = (SWAYS[manners] * state[:, TEMPO]) ** 2
    covariance[:, TIME, TEMPO] = covariance[:, TEMPO, TIME] = -ticks_ago * variance
    covariance[:, TIME, LAG] = covariance[:, LAG, TIME] = -(lag**2)
    return readings
