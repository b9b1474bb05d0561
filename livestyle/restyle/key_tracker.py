"""Follows the player's key and mode, bar by bar."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from livestyle.models.steps import Onset
from livestyle.models.torus import Mixture
from livestyle.music.key import SCALES, Key
from livestyle.restyle.line import GridNote

_TEMPER = 0.4  # a Markov chain overstates the evidence: a tune's notes are far from independent
_LIKELY = 0.65
_FADE_NOTES = 24  # how long a played pitch class counts as belonging to the tune


class Hearing(NamedTuple):
    key: Key
    component: int  # of the source's mixture
    certainty: float  # that the key signature is right
    home: frozenset[int]  # the pitch classes that will not sound foreign now


def signature_of(key: Key) -> int:
    """The tonic of the major key with the same notes."""
    return (key.tonic + 3 * key.minor) % 12


@cache
def scale_of(key: Key) -> frozenset[int]:
    return frozenset((signature_of(key) + degree) % 12 for degree in SCALES["major"])


class KeyTracker:
    """The forward filter of a TSTMMixM over (component, key)."""

    def __init__(self, mixture: Mixture, locked: Key | None = None) -> None:
        self._mixture = mixture
        self._keys = [Key(tonic, torus.minor) for torus in mixture.components for tonic in range(12)]
        self._signatures = np.array([signature_of(key) for key in self._keys])
        self._in_scale = np.array([[pc in scale_of(key) for pc in range(12)] for key in self._keys], float)
        self._belief = mixture.initial
        self._previous: Onset | None = None
        self._heard_at: dict[int, int] = {}  # pitch class: the count of notes when it last sounded
        self._notes = 0
        self.locked = locked

    def hear(self, notes: Sequence[Onset] | Sequence[GridNote]) -> None:
        if not notes:
            return
        onsets = [Onset(note.pitch, note.place, note.tick) for note in notes]
        scores = self._mixture.bar_log_likelihoods(onsets, self._previous).ravel()
        belief = (self._belief @ self._mixture.transition) * np.exp(_TEMPER * (scores - scores.max()))
        self._belief = belief / belief.sum()
        self._previous = onsets[-1]
        for onset in onsets:
            self._notes += 1
            self._heard_at[onset.pitch % 12] = self._notes

    def hearing(self) -> Hearing | None:
        """None until a note has been heard or a key given."""
        if self.locked is not None:
            key, certainty, likely = self.locked, 1.0, scale_of(self.locked)
            component = max(
                range(len(self._mixture.components)),
                key=lambda c: (self._keys[12 * c].minor == key.minor, self._belief[12 * c + key.tonic]),
            )
        elif self._notes:
            state = int(self._belief.argmax())
            key, component = self._keys[state], state // 12
            certainty = float(self._belief @ (self._signatures == self._signatures[state]))
            likely = frozenset(np.flatnonzero(self._belief @ self._in_scale > _LIKELY).tolist())
        else:
            return None
        return Hearing(key, component, certainty, self._home(key, likely))

    def _home(self, key: Key, likely: frozenset[int]) -> frozenset[int]:
        """The key's scale with the player's own accidentals: after an F#, an added F is a wrong note."""
        scale = scale_of(key)
        # While the key is in doubt, so are the notes that have not been heard.
        home = set(scale & (likely | self._heard_at.keys()))
        never = -_FADE_NOTES
        for pitch_class, heard_at in self._heard_at.items():
            if pitch_class in scale or self._notes - heard_at > _FADE_NOTES:
                continue
            below, above = (pitch_class - 1) % 12, (pitch_class + 1) % 12
            replaced = min((below, above), key=lambda neighbour: self._heard_at.get(neighbour, never))
            if self._heard_at.get(replaced, never) < heard_at - 3:
                home.discard(replaced)
                home.add(pitch_class)
        return frozenset(home)
