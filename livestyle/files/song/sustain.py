"""Plays out an instrument's sustain pedal."""

from dataclasses import replace

import numpy as np

from livestyle.engine.midi import CONTROL
from livestyle.files.formats.midi import Score
from livestyle.files.song.instruments import Instrument

_SUSTAIN = 64  # the controller's number, and also the least value that counts as down


def sustained(instrument: Instrument, score: Score) -> Instrument:
    """Return the instrument with each note that is released under the pedal lasting until that is lifted."""
    heads = {bytes([CONTROL | channel, _SUSTAIN]) for channel in instrument.channels}
    moves = [(pulse, m[2] >= _SUSTAIN) for pulse, m in score.tracks[instrument.track] if m[:2] in heads]
    if not moves:
        return instrument
    pulses, downs = np.array([(-1, False), *moves]).T
    lifts = np.append(pulses[downs == 0], max(pulses[-1], instrument.ends.max()))
    is_held = downs[np.searchsorted(pulses, instrument.ends) - 1] == 1
    return replace(
        instrument, ends=np.where(is_held, lifts[np.searchsorted(lifts, instrument.ends)], instrument.ends)
    )
