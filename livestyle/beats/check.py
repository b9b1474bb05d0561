"""Whether the bar lines of a grid that has the right tempo are in the right place.

A file's own bar lines are usually right, and syncopation can look just like a pickup. So they give way
only to a far better fit, and how much better depends on how often that kind of mistake is made.
"""

from typing import Literal, NamedTuple

import numpy as np

from livestyle.beats.bars import shift_odds
from livestyle.beats.signs import Count, Playing
from livestyle.music.meter import BEAT_TICKS

_FEWEST_ONSETS = 12
_AT_ONCE_BEATS = 0.1
# The log odds, over the file's own bar lines, at which others are worth a mention and are taken.
_LIKELY, _PLAIN = 3.0, 4.5
_STRESS_ODDS = 20.0
# What is added to both where the file is more likely right than it seems. A few bars may have been cut
# from anywhere in a piece, so the doubt falls with the length in beats.
_SHORT_BEATS, _SHORT_DOUBTS = (16, 32, 36), (8.0, 7.0, 0.0)
_ACCOMPANIED_DOUBT = 4.0  # chords give far greater odds, right or wrong
_WHOLE_BEATS_DOUBT = 2.5  # and they show the beat more surely than the bar
_HALF_BAR_DOUBT = 2.0  # the two halves of a bar of four are much alike
# A file that does not start at once was most likely placed on its grid by someone.
_PLACED_BEATS, _PLACED_DOUBTS = (64, 128), (7.0, 3.0)


class Verdict(NamedTuple):
    fault: Literal["none", "pickup", "misplaced"]
    beats: float = 0.0  # by how much the bar lines should move later
    plain: bool = False  # enough to move them


def check_bar_lines(playing: Playing, melody: Playing, count: Count) -> Verdict:
    """Judges playing, and its melody, that are timed in beats from the supposed first bar line."""
    first, last = playing.notes[[0, -1], 0]
    if len(playing.notes) < _FEWEST_ONSETS:
        return Verdict("none")
    odds, _, heard_onsets, accompanied = shift_odds(playing, count)
    ticks, sixteenth_ticks = np.arange(len(odds)), 2 if count.compound else 3
    # A pickup fills at most half a bar, and the bar line after it lies on a sixteenth.
    pickups = (first < _AT_ONCE_BEATS) & (2 * ticks <= len(odds)) & (ticks % sixteenth_ticks == 0)
    doubts = (
        np.interp(last, _SHORT_BEATS, _SHORT_DOUBTS) * (0.5 if count.bar_beats == 3 else 1)
        + accompanied * (_ACCOMPANIED_DOUBT + _WHOLE_BEATS_DOUBT * (ticks % BEAT_TICKS == 0))
        + _HALF_BAR_DOUBT * (count.bar_beats == 4) * (ticks == 2 * BEAT_TICKS)
        + np.interp(last, _PLACED_BEATS, _PLACED_DOUBTS) * (1 if accompanied else 1.5) * ~pickups
    )
    melody_ticks, velocities = np.rint(melody.notes[:, 0] * BEAT_TICKS), melody.notes[:, 3]
    stressed = melody_ticks[velocities == velocities.max()] % len(odds)
    # Programs that play notation use a few velocities, and keep the highest for downbeats.
    if len(stressed) >= 4 and len(set(velocities.tolist())) <= 4:
        odds[pickups & (ticks > 0) & (np.mean(stressed == ticks[:, None], axis=1) >= 0.7)] = _STRESS_ODDS
    if np.mean(melody_ticks % sixteenth_ticks == 0) > 0.7:
        doubts[ticks % sixteenth_ticks != 0] = np.inf  # a melody on the grid outweighs a backing that drags
    best = int((odds - doubts)[1:].argmax()) + 1
    lead = odds[best] - doubts[best]
    if lead < _LIKELY or heard_onsets < _FEWEST_ONSETS:
        return Verdict("none")
    return Verdict("pickup" if pickups[best] else "misplaced", best / BEAT_TICKS, bool(lead > _PLAIN))
