import pytest

from livestyle.music.key import SCALES
from livestyle.music.tunes import TUNES


@pytest.mark.parametrize("name", TUNES)
def test_a_tune_is_sixteen_whole_bars_that_end_on_its_tonic(name):
    melody, _, key = TUNES[name]
    bar_ticks = melody.meter.bar_ticks
    assert melody.onset_ticks[-1] + melody.length_ticks[-1] == 16 * bar_ticks
    assert set(range(0, 16 * bar_ticks, bar_ticks)) <= set(melody.onset_ticks)
    degrees = (melody.pitches - key.tonic) % 12
    assert degrees[-1] == 0
    assert set(degrees) <= ({*SCALES["minor"], 11} if key.minor else set(SCALES["major"]))
