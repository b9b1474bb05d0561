"""Pickups in files that start at once, so that the first note falls where a downbeat should.

Each early note is tried as the first downbeat, and weighed by the signs that mark true bar lines.
A file's own bar lines are usually right, and syncopation can look just like a pickup, so they give
way only to a far better fit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.files.parts import Part
from livestyle.music.meter import BEAT_TICKS, Meter

_FEWEST_NOTES = 12
# Log odds, over the file's own bar lines, at which a pickup is worth a mention and is plain.
_LIKELY, _PLAIN = 2.5, 4.8
# A few bars in two or four may be a syncopated passage cut from a longer piece.
_FRAGMENT_TICKS, _FRAGMENT_DOUBT = 33 * BEAT_TICKS, 6.0


class Pickup(NamedTuple):
    quarters: float  # from the first note to the first bar line
    plain: bool  # enough to move the bar lines


def infer_pickup(line: Part, others: list[Part], quarter_pulses: int, meter: Meter) -> Pickup | None:
    """The pickup that a melody seems to start with, if it starts with the file."""
    tick_pulses, bar_ticks = quarter_pulses / meter.quarter_ticks, meter.bar_ticks
    ticks = np.rint(line.onsets / tick_pulses).astype(np.int64)
    if len(ticks) < _FEWEST_NOTES or ticks[0] or bar_ticks < 2 * BEAT_TICKS:
        return None
    sixteenth_ticks = meter.quarter_ticks // 4
    shifts = np.unique(ticks[(ticks <= bar_ticks // 2) & (ticks % sixteenth_ticks == 0)])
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
    return Pickup(float(shifts[best] / meter.quarter_ticks), bool(lead > _PLAIN)) if lead > _LIKELY else None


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
    on_line, on_beat = places == 0, places % BEAT_TICKS == 0
    on_strong = places % (bar_ticks // 2 if bar_ticks % (4 * BEAT_TICKS) == 0 else bar_ticks) == 0
    over_line = (places + gaps > bar_ticks + 1).sum(axis=1)
    over_beat = (~on_beat & (places % BEAT_TICKS + gaps > BEAT_TICKS)).sum(axis=1)
    repeats = (on_line & (np.diff(pitches, prepend=-1) == 0)).sum(axis=1)
    bars = len(np.unique(ticks // bar_ticks))
    weight = np.sqrt(min(bars, 16)) / bars  # later bars mostly repeat earlier ones, and add little
    first = np.searchsorted(ticks, shifts)  # the note on the first downbeat
    return (
        weight * (0.63 * on_strong @ accents + 0.59 * on_beat @ accents - 0.65 * over_line - 0.96 * repeats)
        - 0.65 * (np.log1p(over_line) + np.log1p(over_beat))
        + 1.4 * (on_strong & ~on_line)[:, -1]  # dance tunes end in the middle of a bar
        + 1.4 * (accents[first] - first)
        + 2.0 * (shifts == BEAT_TICKS)
        - 1.7 * (2 * shifts == bar_ticks)
        + 0.8 * (pitches[first] - pitches[0] == 5)  # up a fourth
        + 0.55 * ((pitches[first] - pitches[-1]) % 12 == 0)  # to the keynote
    )
