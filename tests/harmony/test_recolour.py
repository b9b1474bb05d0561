from itertools import combinations, product

import pytest

from livestyle.harmony.recolour import recolour, recolour_pitch
from livestyle.harmony.tables import CHORDS
from livestyle.music.chords import Backing, Chord
from livestyle.music.key import SCALES, Key

C, A_MINOR = Key(0), Key(9, True)


def moved(name, key, scale, strict=False):
    chord = Chord.parse(name)
    return {recolour_pitch(48 + pc, key, SCALES[scale], strict, chord) % 12 for pc in chord.pitch_classes}


@pytest.mark.parametrize(
    "change",
    [
        "C:Cm",
        "F:Fm",
        "Am:Ab",
        "Em:Eb",
        "Dm7:Dm7b5",
        "Cmaj7:Cm7",
        "G:G",
        "G7:G7",
        "Bdim:Bdim",
        "D7:D7",
        "E7:Eb7",
        "C7:Cm7",
        "Bb:Bb",
    ],
)
def test_a_major_keys_chords_become_the_minor_keys_with_a_major_dominant(change):
    before, after = change.split(":")
    assert moved(before, C, "minor") == set(Chord.parse(after).pitch_classes)


@pytest.mark.parametrize("change", ["Am:A", "Dm:D", "E7:E7", "Em:E", "F:F#m", "C:C#m", "G:G#dim"])
def test_a_minor_keys_chords_become_the_major_keys(change):
    before, after = change.split(":")
    assert moved(before, A_MINOR, "major") == set(Chord.parse(after).pitch_classes)


@pytest.mark.parametrize("scale", SCALES)
def test_a_strict_scale_leaves_no_other_note_and_no_semitone_in_a_triad(scale):
    for key, chord in product((C, Key(0, True)), [None, *CHORDS]):
        pitches = [recolour_pitch(pitch, key, SCALES[scale], True, chord) for pitch in range(128)[::5]]
        assert all(0 <= pitch < 128 and pitch % 12 in SCALES[scale] for pitch in pitches)
    for name in ("C", "Dm", "Em", "F", "G", "Am", "E", "D"):
        notes = moved(name, C, scale, strict=True)
        assert len(notes) > 1
        assert not any((a - b) % 12 in (1, 11) for a, b in combinations(notes, 2))


@pytest.mark.parametrize(("scale", "strict"), [("minor", False), ("yonanuki minor", True), ("dorian", True)])
def test_a_note_that_both_hands_play_goes_to_the_same_place(scale, strict):
    for chord in CHORDS:
        for pitch in (60 + pitch_class for pitch_class in chord.pitch_classes):
            backings = [Backing(chord, chord.pitch_class_bits)] * 2
            sung = recolour([pitch, pitch + 1], C, SCALES[scale], strict, backings)[0]
            assert sung == recolour_pitch(pitch - 24, C, SCALES[scale], strict, chord) + 24


def test_a_bare_melody_rises_by_the_melodic_minor_and_falls_by_the_natural():
    assert recolour([67, 69, 71, 72, 71, 69, 67, 64], C, SCALES["minor"], False) == [
        67,
        69,
        71,
        72,
        70,
        68,
        67,
        63,
    ]
