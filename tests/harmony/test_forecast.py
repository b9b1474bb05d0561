from livestyle.harmony.forecast import forecast
from livestyle.harmony.tracker import HarmonyState, Sound, bar_beats, hear
from livestyle.music.chords import Chord
from livestyle.music.meter import Meter


def coming(names, count, unsettled=0):
    """The forecast after a bar of each chord."""
    chords = list(map(Chord.parse, names.split()))
    beats = [beat for bar in range(len(chords)) for beat in bar_beats(Meter(), 48 * bar)]
    sounds = [
        Sound(48 * bar, 48 * bar + 47, 48 + pitch_class, False)
        for bar, chord in enumerate(chords)
        for pitch_class in chord.pitch_classes
    ]
    settle = len(beats) - unsettled
    heard, state = hear(HarmonyState(), beats, sounds, 48 * len(chords), settle)
    return " ".join(map(str, forecast(state, 4 * count, 4, heard[settle:])[::4]))


def test_a_loop_is_expected_to_go_on():
    assert coming("C G Am F C G", 6) == coming("C G Am F C G", 6, unsettled=6) == "Am F C G Am F"


def test_a_verse_that_comes_back_after_a_chorus_goes_as_it_did():
    assert coming("C Em F G Am Dm G C  F Bb F Bb Eb Ab Db G  C Em F", 4) == "G Am Dm G"


def test_the_chord_stays_when_nothing_repeats():
    assert coming("C Em F G Am Dm", 2) == "Dm Dm"
    assert forecast(HarmonyState(), 2, 4) == [None, None]
