"""Pickups in files that start at once, so that the first note falls where a downbeat should.

Each early note is tried as the first downbeat, and weighed by the signs that mark true bar lines.
A file's own bar lines are usually right, and syncopation can look just like a pickup, so they give
way only to a far better fit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.files.song.instruments import Instrument
from livestyle.music.meter import BEAT_TICKS, Meter

_FEWEST_NOTES = 12
# Log odds, over the file's own bar lines, at which a pickup is worth a mention and is plain.
_LIKELY, _PLAIN = 3.0, 5.6
# A few bars in two or four may be a syncopated passage cut from a longer piece.
_FRAGMENT_TICKS, _FRAGMENT_DOUBT = 33 * BEAT_TICKS, 6.5
# Over a whole song, a habit of phrasing adds up to as good a fit as a pickup does.
_LONG_BARS, _LONG_DOUBT = 48, 1.5
_TRIADS = np.array(
    [np.roll(np.isin(range(12), (0, third, 7)), root) for root in range(12) for third in (3, 4)]
).T


class Pickup(NamedTuple):
    quarters: float  # from the first note to the first bar line
    plain: bool  # enough to move the bar lines


def infer_pickup(
    line: Instrument, others: list[Instrument], quarter_pulses: int, meter: Meter
) -> Pickup | None:
    """The pickup that a melody seems to start with, if it starts with the file."""
    tick_pulses, bar_ticks = quarter_pulses / meter.quarter_ticks, meter.bar_ticks
    ticks = np.rint(line.onsets / tick_pulses).astype(np.int64)
    if len(ticks) < _FEWEST_NOTES or ticks[0] or bar_ticks < 2 * BEAT_TICKS:
        return None
    sixteenth_ticks = meter.quarter_ticks // 4
    shifts = np.flatnonzero(np.bincount(ticks[(ticks <= bar_ticks // 2) & (ticks % sixteenth_ticks == 0)]))
    places = (ticks - shifts[:, None]) % bar_ticks  # a row for each shift
    gaps = np.diff(ticks, append=max(round(line.ends[-1] / tick_pulses), ticks[-1] + BEAT_TICKS))

    odds = _melodic_odds(line.pitches, ticks, gaps, shifts, places, bar_ticks)
    # Programs that play notation stress each downbeat, and an accompaniment comes in on one.
    loudest = line.velocities == line.velocities.max()
    if loudest.sum() >= 4:
        odds += 20 * ((places[:, loudest] == 0).mean(axis=1) >= 0.7)
    if others:
        entries = np.rint([part.onsets[0] / tick_pulses for part in others])
        odds += 5 * ((entries - shifts[:, None]) % bar_ticks == 0).mean(axis=1)

    best = int(odds.argmax())
    lead = odds[best] - odds[0] - _FRAGMENT_DOUBT * (ticks[-1] < _FRAGMENT_TICKS and bar_ticks % 24 == 0)
    plain = lead > _PLAIN + _LONG_DOUBT * (ticks[-1] > _LONG_BARS * bar_ticks)
    return Pickup(float(shifts[best] / meter.quarter_ticks), bool(plain)) if lead > _LIKELY else None


def _melodic_odds(
    pitches: NDArray[np.int64],
    ticks: NDArray[np.int64],
    gaps: NDArray[np.int64],
    shifts: NDArray[np.int64],
    places: NDArray[np.int64],
    bar_ticks: int,
) -> NDArray[np.float64]:
    """The weights are a logistic regression's, on tunes with known bar lines and their opening rests cut."""
    accents = np.log2(gaps.clip(2, 2 * BEAT_TICKS))
    accents -= accents.mean()
    turns = np.concatenate([[0], np.diff(pitches)[:-1] * np.diff(pitches)[1:] < 0, [0]])
    half_ticks = bar_ticks // 2 if bar_ticks % (4 * BEAT_TICKS) == 0 else 0
    on_beat, on_strong = places % BEAT_TICKS == 0, places % (half_ticks or bar_ticks) == 0
    over_line = (places + gaps > bar_ticks + 1).sum(axis=1)
    over_beat = (~on_beat & (places % BEAT_TICKS + gaps > BEAT_TICKS)).sum(axis=1)
    by_bar, by_part = (
        np.array([_in_triads(pitches, gaps, (ticks - shift) // span_ticks) for shift in shifts])
        for span_ticks in (bar_ticks, half_ticks or BEAT_TICKS)
    )
    in_each_bar = (
        on_strong @ (0.64 * accents + 0.45 * (turns - turns.mean()))
        + 0.49 * on_beat @ accents
        - 0.78 * over_line
    )
    bars = len(set((ticks // bar_ticks).tolist()))
    first = np.searchsorted(ticks, shifts)  # the note on the first downbeat
    return (
        # Later bars mostly repeat earlier ones, and add little.
        np.sqrt(min(bars, 16)) * (in_each_bar / bars + 4.6 * by_bar + 6.9 * by_part)
        - 0.42 * (np.log1p(over_line) + np.log1p(over_beat))
        + 1.25 * (on_strong[:, -1] & (places[:, -1] > 0))  # dance tunes end in the middle of a bar
        + 1.13 * accents[first]
        - 1.34 * first
        + 1.8 * (shifts == BEAT_TICKS)
        - 1.16 * (2 * shifts == bar_ticks)
        + 0.76 * (pitches[first] - pitches[0] == 5)  # up a fourth
        + 0.52 * ((pitches[first] - pitches[-1]) % 12 == 0)  # to the keynote
    )


def _in_triads(pitches: NDArray[np.int64], gaps: NDArray[np.int64], spans: NDArray[np.int64]) -> float:
    """The share of the tune that lies in one triad for each span: harmony changes on strong beats."""
    rows = np.cumsum(np.diff(spans, prepend=spans[0]) > 0)
    weights = np.bincount(12 * rows + pitches % 12, gaps.clip(0, BEAT_TICKS), 12 * (rows[-1] + 1))
    return float((weights.reshape(-1, 12) @ _TRIADS).max(axis=1).sum() / weights.sum())
