"""Instruments that only double the melody: a layered sound, an octave, a second staff of the same notes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.files.formats.midi import Score
from livestyle.files.song.instruments import Instrument

_TOGETHER_QUARTERS = 1 / 8  # two players, or a humanised copy, are this near
_FEWEST_NOTES = 6  # fewer may agree by chance


def find_copies(score: Score, instruments: Sequence[Instrument], melody: Instrument) -> list[Instrument]:
    """Return those of a score's `instruments` that play `melody`'s notes and hardly any others.

    A copy may be in any octave, and may join in for part of the piece only.
    """
    others = [
        other
        for other in instruments
        if not other.percussion and (other.track, other.channels) != (melody.track, melody.channels)
    ]
    slack_pulses = _TOGETHER_QUARTERS * score.quarter_pulses
    others = [other for other in others if _is_doubled(other, melody, slack_pulses).mean() >= 0.9]
    line = melody.top_line(score) if others else melody
    return [other for other in others if _has_whole_phrases(_is_doubled(line, other, slack_pulses))]


def _is_doubled(notes: Instrument, by: Instrument, slack_pulses: float) -> NDArray[np.bool_]:
    """Return for each of `notes` whether `by` strikes its pitch class at about the same time."""
    # Each pitch class gets a stretch of the number line to itself, so that one search serves all.
    stride = max(notes.onsets.max(), by.onsets.max()) + 2 * slack_pulses + 1
    wanted, struck = notes.pitches % 12 * stride + notes.onsets, np.sort(by.pitches % 12 * stride + by.onsets)
    return np.searchsorted(struck, wanted + slack_pulses, "right") > np.searchsorted(
        struck, wanted - slack_pulses
    )


def _has_whole_phrases(doubled: NDArray[np.bool_]) -> bool:
    """Return whether the doubled notes follow one another.

    A bass that meets the tune on downbeats is no copy.
    """
    count = int(doubled.sum())
    return count >= min(_FEWEST_NOTES, len(doubled)) and (doubled[1:] & doubled[:-1]).sum() >= 0.7 * (
        count - 1
    )
