"""Guesses the coming chords, for a line that will be heard later than it was played."""

from collections.abc import Sequence

import numpy as np

from livestyle.harmony.tables import CHORDS, NUMBERED_CHORDS
from livestyle.harmony.tracker import Harmony, HarmonyState
from livestyle.music.chords import Chord

_NUMBERS = {chord: number for number, chord in enumerate(NUMBERED_CHORDS)}
_TRIADS = np.array([*(_NUMBERS[chord.triad] for chord in CHORDS), -1])
_COMPARED_BEATS = 32
_WEIGHTS = 0.9 ** np.arange(_COMPARED_BEATS)  # the latest beats count for most
_UNHEARD = 0.5  # the agreement that is assumed for beats from before the music began
_ENOUGH = 0.4  # the weighted share of beats that must agree


def forecast(
    state: HarmonyState, count: int, bar_beats: int, unsettled: Sequence[Harmony] = ()
) -> list[Chord | None]:
    """Return the chords of the `count` beats that follow the settled ones and then `unsettled`.

    If the latest bars repeat earlier ones, as in a loop or a second verse, what followed then follows again.
    Otherwise the last chord stays.
    """
    heard = state.chords + bytes([_NUMBERS[harmony.backing.chord] for harmony in unsettled])
    if not heard:
        return [None] * count
    period = _period(heard, bar_beats)
    return [NUMBERED_CHORDS[heard[beat % period - period]] for beat in range(count)]


def _period(heard: bytes, bar_beats: int) -> int:
    """Return how many beats ago the chords went most as they go now, in whole bars, or else 1."""
    backwards = np.append(_TRIADS[np.frombuffer(heard, np.uint8)[::-1]], np.full(_COMPARED_BEATS, -2))
    periods = np.arange(bar_beats, len(heard), bar_beats)
    periods = periods[backwards[periods] == backwards[0]]
    if not len(periods):
        return 1
    earlier = backwards[periods[:, None] + np.arange(_COMPARED_BEATS)]
    agreement = np.where(earlier == -2, _UNHEARD, earlier == backwards[:_COMPARED_BEATS]) @ _WEIGHTS
    best = agreement.argmax()
    return int(periods[best]) if agreement[best] >= _ENOUGH * _WEIGHTS.sum() else 1
