import pytest

from livestyle.music.key import SCALES
from livestyle.music.tunes import TUNES


@pytest.mark.parametrize("name", TUNES)
def test_a_tune_is_sixteen_whole_bars_that_end_on_its_tonic(name):
    melody, _, key, _ = TUNES[name]
    bar_ticks = melody.meter.bar_ticks
    assert melody.onset_ticks[-1] + melody.length_ticks[-1] == 16 * bar_ticks
    assert set(range(0, 16 * bar_ticks, bar_ticks)) <= set(melody.onset_ticks)
    degrees = (melody.pitches - key.tonic) % 12
    assert degrees[-1] == 0
    assert set(degrees) <= ({*SCALES["minor"], 11} if key.minor else set(SCALES["major"]))


@pytest.mark.parametrize("name", TUNES)
def test_a_tunes_chords_fit_it_and_are_played_under_it(name):
    tune = TUNES[name]
    bar_ticks, chords = tune.melody.meter.bar_ticks, tune.chords
    assert len(chords) == 16

    def chord_at(tick):
        bar, within = divmod(tick, bar_ticks)
        return chords[bar][within * len(chords[bar]) // bar_ticks]

    melody = dict(zip(tune.melody.onset_ticks.tolist(), tune.melody.pitches.tolist(), strict=True))
    for tick in range(0, 16 * bar_ticks, bar_ticks):
        assert melody[tick] % 12 in chord_at(tick).pitch_classes
    for note in tune.accompaniment():
        assert note.pitch % 12 in chord_at(note.onset_ticks).pitch_classes
        assert note.pitch < melody.get(note.onset_ticks, 128)
