"""Chords, and what the accompaniment is doing at one moment."""

from typing import NamedTuple

from livestyle.errors import LivestyleError
from livestyle.music.key import PITCH_NAMES, Key

# Semitones above the root, by the suffix of the chord's name.
QUALITIES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "m7": (0, 3, 7, 10),
    "m7b5": (0, 3, 6, 10),
    "dim": (0, 3, 6),
    "dim7": (0, 3, 6, 9),
    "aug": (0, 4, 8),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
}
_TRIADS = {"m": "m", "m7": "m", "m7b5": "dim", "dim": "dim", "dim7": "dim"}


class Chord(NamedTuple):
    root: int  # pitch class, with C as 0
    quality: str = ""  # a key of QUALITIES

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        return tuple((self.root + semitones) % 12 for semitones in QUALITIES[self.quality])

    @property
    def pitch_class_bits(self) -> int:
        return sum(1 << pitch_class for pitch_class in self.pitch_classes)

    @property
    def triad(self) -> "Chord":
        """The plain major, minor or diminished chord that this one is a form of."""
        return Chord(self.root, _TRIADS.get(self.quality, ""))

    @classmethod
    def parse(cls, text: str) -> "Chord":
        """Read a name as `str` writes it, or with a sharp in place of a flat: `C`, `G#m7`, `Bbsus4`."""
        root_letters = 2 if text[1:2] in ("#", "b") else 1
        if text[root_letters:] not in QUALITIES:
            raise LivestyleError(f"{text!r} is not a chord; write one like C, F#m or Bb7")
        return cls(Key.parse(text[:root_letters]).tonic, text[root_letters:])

    def __str__(self) -> str:
        return PITCH_NAMES[self.root] + self.quality


class Backing(NamedTuple):
    """The harmony under one beat of the melody."""

    chord: Chord | None = None
    # Bit n is set if the accompaniment sounds pitch class n in this beat, under a key or a pedal.
    # With no bit set, the chord is only implied by the melody.
    pitch_class_bits: int = 0
