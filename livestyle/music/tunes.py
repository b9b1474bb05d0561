"""Traditional and out-of-copyright tunes with chords, for the demo and the page. None has a pickup."""

import re
from typing import NamedTuple

import numpy as np

from livestyle.music.chords import Chord
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.notes import Melody

# A letter, perhaps a sharp, the octave (C4 is middle C), then the length if it is not one eighth note.
_NOTE = re.compile(r"([A-G]#?)(\d)(?::(\d))?")
_BASS_FLOOR = 38  # D2
_HAND_CEILING = 60  # middle C


class BackingNote(NamedTuple):
    pitch: int
    velocity: int
    onset_ticks: int
    end_ticks: int


class Tune(NamedTuple):
    melody: Melody
    bpm: float
    key: Key
    chords: tuple[tuple[Chord, ...], ...]  # for each bar; they share it equally

    def accompaniment(self) -> list[BackingNote]:
        """Return a plain left hand: each chord's root held in the bass, and the chord on every beat."""
        melody, bar_ticks = self.melody, self.melody.meter.bar_ticks
        end_ticks = melody.onset_ticks + melody.length_ticks
        notes = []
        for bar, chords in enumerate(self.chords):
            chord_ticks = bar_ticks // len(chords)
            for index, chord in enumerate(chords):
                start = bar * bar_ticks + index * chord_ticks
                end = start + chord_ticks
                above = melody.pitches[(melody.onset_ticks < end) & (end_ticks > start)]
                ceiling = min(_HAND_CEILING, int(above.min()) - 3)
                bass = _BASS_FLOOR + (chord.root - _BASS_FLOOR) % 12
                hand = sorted({ceiling - (ceiling - tone) % 12 for tone in chord.pitch_classes} - {bass})
                notes.append(BackingNote(bass, 66, start, end - 1))
                for tick in range(start, end, BEAT_TICKS):
                    notes += [BackingNote(pitch, 52, tick, tick + BEAT_TICKS - 2) for pitch in hand]
        return notes


def _tune(name: str, meter: Meter, bpm: float, key: str, score: str, chords: str) -> Tune:
    """In `chords`, spaces part the bars, and commas the chords of one bar."""
    notes = _NOTE.findall(score)
    pitches = np.array([12 * (int(octave) + 1) + Key.parse(letter).tonic for letter, octave, _ in notes])
    lengths = np.array([int(eighths or 1) * meter.quarter_ticks // 2 for _, _, eighths in notes])
    melody = Melody(pitches, np.cumsum(lengths) - lengths, lengths, meter, name)
    bars = tuple(tuple(map(Chord.parse, bar.split(","))) for bar in chords.split())
    return Tune(melody, bpm, Key.parse(key), bars)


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
    "D A D D,A  D A D A,D  A,D A,D A,F# Bm,E,A,A  D A D A,D",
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
    "D D D A7  D D D,A7 D  D A D A  D A D,A7 D",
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
    "G G Am D7  G G Am,D7 G  G G D D7  C,G C,G Am,D7 G",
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
    "G G C G  Am G D D  G G C G  Am G D7 G",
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
    "E Am E7 Am  Dm Am E7 Am  " * 2,
)

TUNES = {"hymn": HYMN, "reel": REEL, "jig": JIG, "minuet": MINUET, "minor": MINOR}
