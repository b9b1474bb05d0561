"""Makes up the melodies on which every style is calibrated, so that training needs no corpus but its own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.figures import CONTOUR_SHAPE, pace_of
from livestyle.models.habits import PROBE_TICKS, Habits, Probes
from livestyle.models.style import MAJOR, MINOR
from livestyle.models.torus import Mixture
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS, Meter
from livestyle.music.notes import Melody

PROBES_A_STYLE = 30
_MINOR_SHARE = 0.25
_MIDDLE_PITCH = 67
_SPREAD_SEMITONES = 6
_UNISON = CONTOUR_SHAPE[0] // 2


def draw_probes(styles: Sequence[Habits], keys: Mixture, seed: int) -> Probes:
    rng = np.random.default_rng(seed)
    return Probes(tuple(_probe(habits, keys, rng) for _ in range(PROBES_A_STYLE) for habits in styles))


def _probe(habits: Habits, keys: Mixture, rng: np.random.Generator) -> Melody:
    """Eight bars from a style's rhythm and contour, kept to a key and near the middle of the keyboard."""
    degrees = keys.components[MINOR if rng.random() < _MINOR_SHARE else MAJOR].degrees
    ticks, pitches = [0], [_MIDDLE_PITCH]
    pace, earlier, last = 0, _UNISON, _UNISON
    while True:
        gap_ticks = _draw(np.exp(habits.log_rhythm[ticks[-1] % CYCLE_TICKS, pace]), rng)
        tick = ticks[-1] + gap_ticks if gap_ticks else (ticks[-1] // BEAT_TICKS + 5) * BEAT_TICKS
        if tick >= PROBE_TICKS:
            break
        reached = pitches[-1] + np.arange(CONTOUR_SHAPE[0]) - _UNISON
        pull = -0.5 * ((reached - _MIDDLE_PITCH) / _SPREAD_SEMITONES) ** 2
        interval = _draw(np.exp(habits.log_contour[earlier, last] + pull) * degrees[reached % 12], rng)
        pace, earlier, last = pace_of(tick - ticks[-1]), last, interval
        ticks.append(tick)
        pitches.append(int(reached[interval]))
    lengths = np.minimum(np.diff(ticks, append=PROBE_TICKS), 2 * BEAT_TICKS)
    return Melody(np.array(pitches), np.array(ticks), lengths, Meter())


def _draw(odds: NDArray[np.floating], rng: np.random.Generator) -> int:
    sums = np.cumsum(odds)
    return int(np.searchsorted(sums, rng.random() * sums[-1]))
