"""Plays out an instrument's sustain pedal."""

import sys
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from livestyle.engine.midi import CONTROL
from livestyle.files.formats.midi import Score
from livestyle.files.song.instruments import Instrument

_SUSTAIN = 64  # the controller's number, and also the least value that counts as down


def sustained(instrument: Instrument, score: Score) -> Instrument:
    """Return the instrument with each note that is released under the pedal lasting until that is lifted."""
    moves = _moves(instrument, score)
    if not moves:
        return instrument
    pulses, downs = np.array([(-1, False), *moves]).T
    lifts = np.append(pulses[downs == 0], max(pulses[-1], instrument.ends.max()))
    is_held = downs[np.searchsorted(pulses, instrument.ends) - 1] == 1
    return replace(
        instrument, ends=np.where(is_held, lifts[np.searchsorted(lifts, instrument.ends)], instrument.ends)
    )


def pedal_spans(instrument: Instrument, score: Score) -> NDArray[np.int64]:
    """Return a row for each press of the instrument's pedal, with its pulse and that of its release."""
    pulses, downs = np.array([(0, False), *_moves(instrument, score), (sys.maxsize, False)]).T
    return pulses[1:][np.diff(downs) != 0].clip(max=instrument.ends.max()).reshape(-1, 2)


def _moves(instrument: Instrument, score: Score) -> list[tuple[int, bool]]:
    heads = {bytes([CONTROL | channel, _SUSTAIN]) for channel in instrument.channels}
    return [(pulse, m[2] >= _SUSTAIN) for pulse, m in score.tracks[instrument.track] if m[:2] in heads]
