"""Instruments that only double the melody: a layered sound, an octave, a second staff of the same notes."""

import numpy as np
from numpy.typing import NDArray

from livestyle.engine.midi import NOTE_ON
from livestyle.files.formats.midi import Score
from livestyle.files.song.instruments import Instrument, find_instruments

_TOGETHER_QUARTERS = 1 / 8  # two players, or a humanised copy, are this near
_FEWEST_NOTES = 6  # fewer may agree by chance


def find_copies(score: Score, melody: Instrument) -> list[Instrument]:
    """The other instruments, on any track or channel, that play `melody`'s notes and hardly any others.

    A copy may be in any octave, and may join in for part of the piece only.
    """
    if sum(data[0] & 0xF0 == NOTE_ON and data[2] > 0 for track in score.tracks for _, data in track) == len(
        melody
    ):
        return []
    others = [
        other
        for other in find_instruments(score)
        if not other.percussion and (other.track, other.channels) != (melody.track, melody.channels)
    ]
    slack_pulses = _TOGETHER_QUARTERS * score.quarter_pulses
    others = [other for other in others if _is_doubled(other, melody, slack_pulses).mean() >= 0.9]
    line = melody.top_line(score) if others else melody
    return [other for other in others if _has_whole_phrases(_is_doubled(line, other, slack_pulses))]


def _is_doubled(notes: Instrument, by: Instrument, slack_pulses: float) -> NDArray[np.bool_]:
    """For each of `notes`, whether `by` strikes its pitch class at about the same time."""
    # Each pitch class gets a stretch of the number line to itself, so that one search serves all.
    stride = max(notes.onsets.max(), by.onsets.max()) + 2 * slack_pulses + 1
    wanted, struck = notes.pitches % 12 * stride + notes.onsets, np.sort(by.pitches % 12 * stride + by.onsets)
    return np.searchsorted(struck, wanted + slack_pulses, "right") > np.searchsorted(
        struck, wanted - slack_pulses
    )


def _has_whole_phrases(doubled: NDArray[np.bool_]) -> bool:
    """Whether the doubled notes follow one another. A bass that meets the tune on downbeats is no copy."""
    count = int(doubled.sum())
    return count >= min(_FEWEST_NOTES, len(doubled)) and (doubled[1:] & doubled[:-1]).sum() >= 0.7 * (
        count - 1
    )
