"""Traditional and out-of-copyright tunes, for the demo and the page. Each starts on a downbeat."""

import re
from typing import NamedTuple

import numpy as np

from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody

# A letter, perhaps a sharp, the octave (C4 is middle C), then the length if it is not one eighth note.
_NOTE = re.compile(r"([A-G]#?)(\d)(?::(\d))?")


class Tune(NamedTuple):
    melody: Melody
    bpm: float
    key: Key


def _tune(name: str, meter: Meter, bpm: float, key: str, score: str) -> Tune:
    notes = _NOTE.findall(score)
    pitches = np.array([12 * (int(octave) + 1) + Key.parse(letter).tonic for letter, octave, _ in notes])
    lengths = np.array([int(eighths or 1) * meter.quarter_ticks // 2 for _, _, eighths in notes])
    return Tune(Melody(pitches, np.cumsum(lengths) - lengths, lengths, meter, name), bpm, Key.parse(key))


# Beethoven, 1824
HYMN = _tune(
    "Ode to Joy",
    Meter(4, 4),
    120,
    "D",
    """
    F#4:2 F#4:2 G4:2 A4:2 | A4:2 G4:2 F#4:2 E4:2 | D4:2 D4:2 E4:2 F#4:2 | F#4:3 E4 E4:4
    F#4:2 F#4:2 G4:2 A4:2 | A4:2 G4:2 F#4:2 E4:2 | D4:2 D4:2 E4:2 F#4:2 | E4:3 D4 D4:4
    E4:2 E4:2 F#4:2 D4:2 | E4:2 F#4 G4 F#4:2 D4:2 | E4:2 F#4 G4 F#4:2 E4:2 | D4:2 E4:2 A3:4
    F#4:2 F#4:2 G4:2 A4:2 | A4:2 G4:2 F#4:2 E4:2 | D4:2 D4:2 E4:2 F#4:2 | E4:3 D4 D4:4
    """,
)

# Traditional, Scottish
REEL = _tune(
    "Soldier's Joy",
    Meter(4, 4),
    168,
    "D",
    """
    A4 F#4 D4 F#4 A4 F#4 D4 F#4 | A4:2 D5:2 D5:2 C#5 B4 | A4 F#4 D4 F#4 A4 F#4 D4 F#4 | G4:2 E4:2 E4:2 F#4 G4
    A4 F#4 D4 F#4 A4 F#4 D4 F#4 | A4:2 D5:2 D5:2 F#5 G5 | A5 F#5 D5 F#5 G5 E5 C#5 E5 | D5:2 D5:2 D5:2 D5 E5
    F#5 E5 F#5 G5 A5:2 G5 F#5 | E5 D5 E5 F#5 G5:2 A5 G5 | F#5 E5 F#5 G5 A5:2 G5 F#5 | E5 D5 C#5 B4 A4:2 D5 E5
    F#5 E5 F#5 G5 A5:2 G5 F#5 | E5 D5 E5 F#5 G5:2 F#5 G5 | A5 F#5 D5 F#5 G5 E5 C#5 E5 | D5:2 D5:2 D5:4
    """,
)

# Traditional, Irish
JIG = _tune(
    "The Irish Washerwoman",
    Meter(6, 8),
    112,
    "G",
    """
    B4 G4 G4 D4 G4 G4 | B4 G4 B4 D5 C5 B4 | C5 A4 A4 E4 A4 A4 | C5 A4 C5 E5 D5 C5
    B4 G4 G4 D4 G4 G4 | B4 G4 B4 D5 C5 B4 | C5 B4 C5 A4 D5 C5 | B4 G4 G4 G4:2 A5
    B5 G5 G5 D5 G5 G5 | B5 G5 B5 B5 A5 G5 | A5 F#5 F#5 D5 F#5 F#5 | A5 F#5 A5 A5 G5 F#5
    E5 G5 G5 D5 G5 G5 | C5 G5 G5 B4 G5 G5 | C5 B4 C5 A4 D5 C5 | B4 G4 G4 G4:3
    """,
)

# Christian Petzold, in Anna Magdalena Bach's notebook of 1725
MINUET = _tune(
    "Minuet in G",
    Meter(3, 4),
    126,
    "G",
    """
    D5:2 G4 A4 B4 C5 | D5:2 G4:2 G4:2 | E5:2 C5 D5 E5 F#5 | G5:2 G4:2 G4:2
    C5:2 D5 C5 B4 A4 | B4:2 C5 B4 A4 G4 | F#4:2 G4 A4 B4 G4 | A4:6
    D5:2 G4 A4 B4 C5 | D5:2 G4:2 G4:2 | E5:2 C5 D5 E5 F#5 | G5:2 G4:2 G4:2
    C5:2 D5 C5 B4 A4 | B4:2 C5 B4 A4 G4 | A4:2 B4 A4 G4 F#4 | G4:6
    """,
)

# Traditional, Russian
MINOR = _tune(
    "Korobeiniki",
    Meter(4, 4),
    132,
    "A minor",
    """
    E4:3 G#4 B4:2 G#4 E4 | A4:3 C5 E5:2 D5 C5 | B4:3 C5 D5:2 E5:2 | C5:2 A4:2 A4:4
    F5:3 G5 A5:2 G5 F5 | E5:3 F5 E5:2 D5 C5 | B4:3 C5 D5:2 E5:2 | C5:2 A4:2 A4:4
    """
    * 2,
)

TUNES = {"hymn": HYMN, "reel": REEL, "jig": JIG, "minuet": MINUET, "minor": MINOR}
