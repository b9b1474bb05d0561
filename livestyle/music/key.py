"""Keys, modes and the names of pitches."""

import re
from typing import NamedTuple

from livestyle.errors import LivestyleError

PITCH_NAMES = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")

# Semitones above the tonic.
SCALES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
    "major pentatonic": (0, 2, 4, 7, 9),
    "minor pentatonic": (0, 3, 5, 7, 10),
    "yonanuki minor": (0, 2, 3, 7, 8),
    "miyako-bushi": (0, 1, 5, 7, 8),
    "blues": (0, 3, 5, 6, 7, 10),
}

_MAJOR_SCALES = [frozenset((tonic + degree) % 12 for degree in SCALES["major"]) for tonic in range(12)]
_KEY = re.compile(r"([a-g])[ -]?(#|♯|sharp|b|♭|flat)?[ _-]*(major|maj|minor|min|m)?", re.IGNORECASE)


class Key(NamedTuple):
    tonic: int  # pitch class, with C as 0
    minor: bool = False

    @classmethod
    def parse(cls, text: str) -> "Key":
        """Read a key as musicians type it: `D`, `f# minor`, `Bbm`, `E flat major`."""
        match = _KEY.fullmatch(text.strip())
        if not match:
            raise LivestyleError(f"{text!r} is not a key; write one like D, Bb major or F# minor")
        letter, accidental, mode = match.groups("")
        shift = 0 if not accidental else 1 if accidental.lower() in ("#", "♯", "sharp") else -1
        minor = mode == "m" or mode.lower().startswith("min")
        return cls((PITCH_NAMES.index(letter.upper()) + shift) % 12, minor)

    def __str__(self) -> str:
        name = PITCH_NAMES[self.tonic]
        if self.minor:
            return f"{ {'Db': 'C#', 'Ab': 'G#'}.get(name, name) } minor"
        return f"{name} major"

    @property
    def signature(self) -> int:
        """The tonic of the major key that has the same key signature, as a pitch class."""
        return (self.tonic + 3 * self.minor) % 12

    @property
    def pitch_classes(self) -> frozenset[int]:
        """The seven notes of the key signature."""
        return _MAJOR_SCALES[self.signature]
