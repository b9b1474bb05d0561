"""Moves pitches into another mode or scale, the melody's and the accompaniment's alike.

Both are moved by one table of twelve shifts, which depends on the chord. A pitch class that both sound
therefore goes to the same place in both, and they cannot come to clash.

`scale` is the wanted degrees, in semitones above the key's tonic. If it is `strict`, as a preset's `scale:`
is, no other note may remain. If not, as for a change of mode, accidentals and the leading note stay.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, product

from livestyle.music.chords import QUALITIES, Backing, Chord
from livestyle.music.key import SCALES, Key

_DOMINANT, _SIXTH, _LEADING_NOTE = 7, 9, 11
_TERTIAN = [tones for quality, tones in QUALITIES.items() if quality != "aug" and "sus" not in quality]
_CHORD_SETS = [set(Chord(root, q).pitch_classes) for q in QUALITIES if q != "aug" for root in range(12)]


def recolour_pitch(pitch: int, key: Key, scale: tuple[int, ...], strict: bool, chord: Chord | None) -> int:
    """Return the pitch, moved into `scale`, of a note that starts while `chord` sounds."""
    on_tonic = chord and Chord((chord.root - key.tonic) % 12, chord.quality)
    moved = pitch + _shifts(key.minor, scale, strict, on_tonic)[(pitch - key.tonic) % 12]
    return moved + 12 * ((moved < 0) - (moved > 127))


def recolour(
    pitches: Sequence[int], key: Key, scale: tuple[int, ...], strict: bool, backings: Sequence[Backing] = ()
) -> list[int]:
    """Return a melody moved into `scale`. `backings`, if given, has the harmony under each note.

    Each note goes where `recolour_pitch` puts it, except that a rise to the tonic keeps its leading note,
    and the sixth before that, as the melodic minor does. It does not if the accompaniment has the same note.
    """
    result: list[int] = []
    leads = False
    for index in reversed(range(len(pitches))):
        pitch, backing = pitches[index], backings[index] if backings else Backing()
        moved, degree = recolour_pitch(pitch, key, scale, strict, backing.chord), (pitch - key.tonic) % 12
        rise = result[-1] - pitch if result else 0
        leads = (degree, rise) == (_LEADING_NOTE, 1) or (leads and (degree, rise) == (_SIXTH, 2))
        shared = backing.pitch_class_bits and (
            backing.pitch_class_bits >> pitch % 12 & 1
            or (backing.chord and pitch % 12 in backing.chord.pitch_classes)
        )
        result.append(pitch if leads and not strict and not shared else moved)
    return result[::-1]


@lru_cache(maxsize=4096)
def _shifts(minor: bool, scale: tuple[int, ...], strict: bool, chord: Chord | None) -> tuple[int, ...]:
    """Return how many semitones each degree moves. The chord's root is a degree too."""
    shifts = _plain_shifts(SCALES["minor" if minor else "major"], scale, strict)
    if chord is not None:
        moves = _chord_in_scale(chord, scale, shifts) if strict else _chord_in_mode(chord, shifts)
        for degree, shift in zip(chord.pitch_classes, moves, strict=True):
            shifts[degree] = shift
    return tuple(shifts)


def _plain_shifts(own: tuple[int, ...], scale: tuple[int, ...], strict: bool) -> list[int]:
    """Third goes to third, and so on, where the scale has such a note. Else a note goes to the nearest."""
    counterparts = dict(zip(own, sorted(scale), strict=True)) if len(scale) == len(own) else {}
    shifts = []
    for degree in range(12):
        if degree in scale or not (strict or degree in own):
            shifts.append(0)
        elif degree in counterparts and abs(counterparts[degree] - degree) == 1:
            shifts.append(counterparts[degree] - degree)
        else:
            # Of two equally near, the note that the player's scale lacks keeps the line's steps distinct.
            near = [shift for shift in range(-6, 7) if (degree + shift) % 12 in scale]
            shifts.append(min((abs(shift), (degree + shift) % 12 in own, shift) for shift in near)[2])
    return shifts


def _chord_in_mode(chord: Chord, shifts: list[int]) -> Sequence[int]:
    """Return the shifts of a chord's notes for a change of mode."""
    degrees = chord.pitch_classes
    moves = [shifts[degree] for degree in degrees]
    if chord.root == _DOMINANT or (chord.root == _LEADING_NOTE and chord.triad.quality == "dim"):
        moves = [0 if degree == _LEADING_NOTE else shifts[degree] for degree in degrees]
    tones = tuple(tone + move - moves[0] for tone, move in zip(QUALITIES[chord.quality], moves, strict=True))
    if tones in _TERTIAN or "sus" in chord.quality:
        return moves
    # Moved note by note, a chord from outside the key would turn into a cluster. It follows its root.
    return [moves[0]] * len(degrees)


def _chord_in_scale(chord: Chord, scale: tuple[int, ...], shifts: list[int]) -> Sequence[int]:
    """Return the small shifts into the scale that leave the chord's notes most like a chord."""
    degrees = chord.pitch_classes

    def options(degree: int) -> list[int]:
        near = [shift for shift in (-1, 1, -2, 2) if degree not in scale and (degree + shift) % 12 in scale]
        return [shifts[degree], *near]

    def awkwardness(moves: tuple[int, ...]) -> float:
        notes = {(degree + move) % 12 for degree, move in zip(degrees, moves, strict=True)}
        rubs = sum((a - b) % 12 in (1, 11) for a, b in combinations(notes, 2)) - (chord.quality == "maj7")
        is_chord = any(notes <= chord_set for chord_set in _CHORD_SETS)
        departures = sum(abs(move - shifts[degree]) for degree, move in zip(degrees, moves, strict=True))
        return 6 * max(0, rubs) + 4 * (not is_chord) - min(3, len(notes)) + departures / 2

    return min(product(*map(options, degrees)), key=awkwardness)
