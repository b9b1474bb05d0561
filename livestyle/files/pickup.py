"""Pickups in files that start at once, so that the first note falls where a downbeat should.

Each early note is tried as the first downbeat, and weighed by what marks true bar lines. A file's
own bar lines are usually right, so they give way only to a far better fit.
"""

import numpy as np
from numpy.typing import NDArray

from livestyle.music.meter import BEAT_TICKS, Meter

_FEWEST_NOTES = 12
_WEIGHTS = np.ones(12)
_MARGIN = 1e9


def infer_pickup(onsets: NDArray[np.float64], ends: NDArray[np.float64], meter: Meter) -> float:
    """Quarters from the first note to the first bar line; 0 unless a pickup is plain. Times are quarters."""
    ticks = np.rint(onsets * meter.quarter_ticks).astype(np.int64)
    if len(ticks) < _FEWEST_NOTES or ticks[0] or meter.bar_ticks < 2 * BEAT_TICKS:
        return 0.0
    shifts, signs = downbeat_signs(ticks, round(ends[-1] * meter.quarter_ticks), meter)
    fits = signs @ _WEIGHTS
    best = int(fits.argmax())
    return float(shifts[best] / meter.quarter_ticks) if fits[best] - fits[0] > _MARGIN else 0.0


def downbeat_signs(
    ticks: NDArray[np.int64], end_tick: int, meter: Meter
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The ticks that might be the first downbeat, 0 first, and a row of signs for each."""
    bar_ticks, pulse_ticks = meter.bar_ticks, 6 if meter.quarter_ticks == BEAT_TICKS else 4
    shifts = np.unique(
        ticks[
            (ticks <= max(bar_ticks // 2, BEAT_TICKS))
            & ((ticks % pulse_ticks == 0) | (ticks % (pulse_ticks // 2) == 0))
        ]
    )
    gaps = np.diff(ticks, append=max(end_tick, ticks[-1] + BEAT_TICKS))
    accents = np.log2(gaps.clip(2, 2 * BEAT_TICKS))
    accents -= accents.mean()
    places = (ticks - shifts[:, None]) % bar_ticks
    half_ticks = bar_ticks // 2 if bar_ticks % (4 * BEAT_TICKS) == 0 else bar_ticks
    on_line, on_half, on_beat = places == 0, places % half_ticks == 0, places % BEAT_TICKS == 0
    bars = len(np.unique(ticks // bar_ticks))
    evidence = np.sqrt(min(bars, 16)) / bars
    first = np.searchsorted(ticks, shifts)
    signs = [
        evidence * on_line.sum(axis=1),
        evidence * on_beat.sum(axis=1),
        evidence * (on_line @ accents),
        evidence * (on_half @ accents),
        evidence * (on_beat @ accents),
        evidence * (places + gaps > bar_ticks + 1).sum(axis=1),
        on_line[:, -1],
        on_half[:, -1],
        on_beat[:, -1],
        accents[first],
        shifts == BEAT_TICKS,
        (shifts == bar_ticks // 2) & (shifts > 0),
    ]
    return shifts, np.array(signs, dtype=np.float64).T
