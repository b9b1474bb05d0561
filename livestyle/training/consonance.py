"""Learns from songs how a style treats chord notes, passing notes and tensions."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from livestyle.harmony.tracker import Sound, beat_index, hear_song
from livestyle.kernels.search import relation_to
from livestyle.models.backoff import Floats, normalised
from livestyle.models.consonance import RELATIONS, Consonance
from livestyle.music.chords import Backing
from livestyle.music.meter import BEAT_TICKS, Meter

# Chance is measured by laying each note over the harmony of other beats of its own song, so that
# the key cancels out and only the choice among its notes is left.
_OTHER_BEATS = (-11, -6, 5, 10)
_HOLD, _LEAP = 3, 4  # rows of the counts, after the three strengths


def count_relations(songs: Iterable[tuple[Sequence[Sound], Meter]]) -> Floats:
    """[kind of event, relation, 2]: how often each was found, and how often chance would give it."""
    counts = np.ones((5, len(RELATIONS), 2)).tolist()
    for sounds, meter in songs:
        backings = [harmony.backing for harmony in hear_song(sounds, meter)]
        line = sorted(sound for sound in sounds if sound.melody)
        for sound, following in pairwise(line):
            tick = round(sound.onset_ticks)
            bar, within = divmod(tick, meter.bar_ticks)
            place = meter.places(bar)[within]
            strength = 0 if place % BEAT_TICKS else 1 if place % (2 * BEAT_TICKS) else 2
            events = [(strength, tick)]
            if (middle := tick + -place % BEAT_TICKS + BEAT_TICKS // 2) < following.onset_ticks - 0.5:
                events.append((_HOLD, middle))
            for kind, at in events:
                beat = beat_index(at, meter)
                if beat < len(backings) and backings[beat].pitch_class_bits:
                    found = _relation(sound.pitch, backings[beat])
                    counts[kind][found][0] += 1
                    for other in (backings[(beat + away) % len(backings)] for away in _OTHER_BEATS):
                        counts[kind][_relation(sound.pitch, other)][1] += bool(other.pitch_class_bits)
                    if kind == strength > 0:
                        counts[_LEAP][found][0] += not 1 <= abs(following.pitch - sound.pitch) <= 2
                        counts[_LEAP][found][1] += 1
    return np.array(counts)


def learn_consonance(styles: Sequence[Floats]) -> Consonance:
    """From the counts of one style, or of several, which then weigh the same."""
    found, chance = np.mean([normalised(counts.transpose(2, 0, 1)) for counts in styles], axis=0)
    ratios = np.log(found / chance)
    ratios = (ratios - ratios[:, :1]).clip(-20, 0).astype(np.float32)
    return Consonance(ratios[:_HOLD], ratios[_HOLD], ratios[_LEAP])


def _relation(pitch: int, backing: Backing) -> int:
    return relation_to(
        pitch, backing.chord.pitch_class_bits if backing.chord else 0, backing.pitch_class_bits
    )
