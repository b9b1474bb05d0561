"""Which of a bar's notes are the melody.

A note is accompaniment when a higher one covers it: struck with it, rolled on top of it, or held
above it. The brief overlaps of legato and of grace notes cover nothing, so a single line is always
melody throughout. While the right hand rests, the left is known by staying where it was, and in
the bar where the right comes in, by going on where it began.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from livestyle.music.presses import Press

_CHORD_SECONDS = 0.035  # onsets this close are meant together
_ROLL_SECONDS = 0.13  # the slowest step of a rolled chord
_LEGATO_SECONDS = 0.06  # an overlap this short is fingering
_HELD_SECONDS = 0.25  # and one this long is meant
_HAND_SEMITONES = 5  # the least gap between the hands
_LEFT_HAND_SECONDS = 4.0  # how long one is remembered
# A covered note counts 1 towards there being a left hand and a melody note a little against, so that
# a fiddler's double stop is not taken for one.
_ENOUGH_EVIDENCE, _MOST_EVIDENCE, _MELODY_EVIDENCE = 2.5, 6.0, -0.4


class Hands(NamedTuple):
    """What one bar leaves for the next."""

    held: tuple[Press, ...] = ()
    melody_pitch: int = -1
    left_pitch: int = -1  # the top of the latest accompaniment
    left_quarters: float = -math.inf
    evidence: float = 0.0


def top_line(
    notes: Sequence[Press], hands: Hands, now: float, quarter_seconds: float
) -> tuple[list[int], Hands]:
    """The indices of the melody's notes, as far as can be told at `now`."""
    held = list(hands.held)
    covered = set()
    for note in notes:
        if True:
            if held:
                held = [other for other in held if other.end is None or other.end > note.onset]
            for other in held:
                if lower := _covered(other, note, now, quarter_seconds):
                    covered.add(lower)
            # A forearm cluster: only the top of it can cover anything that is still in doubt.
            held = [*(other for other in held if other not in covered), note]

    _, melody_pitch, left_pitch, left_quarters, evidence = hands
    alone = _left_hand_alone(notes, covered, melody_pitch, quarter_seconds) if covered else 0
    melody = []
    for index, note in enumerate(notes[alone:], alone):
        if note in covered:
            recent = (note.onset - left_quarters) * quarter_seconds < _LEFT_HAND_SECONDS / 2
            left_pitch, left_quarters = max(note.pitch, left_pitch if recent else -1), note.onset
            evidence = min(evidence + 1, _MOST_EVIDENCE)
        elif not (
            evidence >= _ENOUGH_EVIDENCE
            and (note.onset - left_quarters) * quarter_seconds < _LEFT_HAND_SECONDS
            and note.pitch <= min(left_pitch + _HAND_SEMITONES, melody_pitch - _HAND_SEMITONES - 2)
        ):
            melody.append(index)
            melody_pitch, evidence = note.pitch, max(evidence + _MELODY_EVIDENCE, 0)
    return melody, Hands(tuple(held), melody_pitch, left_pitch, left_quarters, evidence)


def _left_hand_alone(
    notes: Sequence[Press], covered: set[Press], melody_pitch: int, quarter_seconds: float
) -> int:
    """How many of the first notes the left hand played before the right came in, told by hindsight."""
    highest = -1
    for entry, note in enumerate(notes):
        if (note.onset - notes[0].onset) * quarter_seconds >= _LEFT_HAND_SECONDS:
            break
        if (
            note not in covered
            and highest >= 0
            and note.pitch >= max(highest, melody_pitch) + _HAND_SEMITONES + 2
        ):
            left = [other.pitch for other in notes[entry:] if other in covered]
            if len(left) >= _ENOUGH_EVIDENCE and abs(highest - max(left)) <= _HAND_SEMITONES:
                return entry
        highest = max(highest, note.pitch)
    return 0


def _covered(first: Press, second: Press, now: float, quarter_seconds: float) -> Press | None:
    """Of two overlapping notes, the lower if the other hides it."""
    # A key that is still down may be about to lift: count on it only as far as it has been heard.
    first_end = now if first.end is None else first.end
    second_end = now if second.end is None else second.end
    gap = (second.onset - first.onset) * quarter_seconds
    overlap = (min(first_end, second_end) - second.onset) * quarter_seconds
    second_length = (second_end - second.onset) * quarter_seconds
    if first.pitch == second.pitch:
        return None
    if gap <= _CHORD_SECONDS and overlap >= min(gap, second_length):
        return first if first.pitch < second.pitch else second
    if overlap <= _LEGATO_SECONDS or overlap < min(0.8 * second_length, _HELD_SECONDS):
        return None
    if first.pitch < second.pitch:
        rolled = gap <= _ROLL_SECONDS and second.pitch - first.pitch > 2
        outlasts = overlap >= _HELD_SECONDS or first_end > second_end
        bass = second.pitch - first.pitch > _HAND_SEMITONES + 2 and outlasts
        return first if rolled or bass else None
    # A melody may step down under a finger that lingers, but does not leap under a held note.
    return second if first.pitch - second.pitch >= (3 if gap <= _ROLL_SECONDS else _HAND_SEMITONES) else None
