import io
import tracemalloc
import wave

import numpy as np
import pytest

from livestyle.errors import LivestyleError
from livestyle.ui.reports.audio import RATE_HZ, Sounded, render_wav


def samples(notes, **options):
    with wave.open(io.BytesIO(render_wav(notes, **options))) as file:
        assert (file.getnchannels(), file.getframerate()) == (1, RATE_HZ)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def between(sound, start, end):
    return sound[round(start * RATE_HZ) : round(end * RATE_HZ)]


@pytest.mark.parametrize("pitch", [40, 69, 96])
def test_a_note_has_its_pitch_and_starts_and_stops_on_time(pitch):
    sound = samples([Sounded(pitch, 90, 1, 2)])
    assert np.flatnonzero(sound)[0] / RATE_HZ == pytest.approx(1, abs=0.001)
    loudest_hz = np.abs(np.fft.rfft(between(sound, 1, 2))).argmax()
    assert loudest_hz == pytest.approx(440 * 2 ** ((pitch - 69) / 12), abs=1.5)
    assert between(sound, 2.2, 2.4).std() < between(sound, 1.7, 1.9).std() / 10


def test_a_note_sounds_the_same_wherever_the_blocks_are_cut():
    first, second = (between(samples([Sounded(60, 90, at, at + 2)]), at, at + 2.5) for at in (0, 2.5))
    assert np.abs(first - second).max() < 2e-4


def test_a_harder_touch_is_louder_and_a_cluster_does_not_wrap_round():
    soft, hard = (samples([Sounded(60, velocity, 0, 1)]).std() for velocity in (40, 110))
    assert hard > 2 * soft
    cluster = samples([Sounded(pitch, 127, 0, 1) for pitch in range(30, 42)])
    assert np.abs(np.diff(cluster)).max() < 1


def test_the_pulse_is_heard_in_a_rest():
    assert between(samples([Sounded(60, 90, 2, 3)], pulse_seconds=[1]), 1, 1.02).any()


def test_odd_notes_and_no_notes():
    assert not samples([]).any()
    assert samples([Sounded(127, 127, 0.5, 0.5), Sounded(0, 1, -0.02, 30)]).any()


def test_memory_beyond_the_file_does_not_grow():
    def overhead(seconds):
        notes = [Sounded(60, 80, at, at + 1) for at in range(seconds)]
        tracemalloc.start()
        size = len(render_wav(notes))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - 1.15 * size  # a growing buffer keeps an eighth spare

    assert overhead(200) < overhead(20) + 1e6


def test_hours_of_audio_are_refused():
    with pytest.raises(LivestyleError, match="60 minutes"):
        render_wav([Sounded(60, 80, 0, 4000)])


def test_a_bass_drum_a_snare_and_a_hi_hat_sound_on_time_and_each_higher_than_the_last():
    sound = samples([], drums=[Sounded(key, 100, at, at + 0.1) for at, key in enumerate((36, 38, 42), 1)])
    assert np.flatnonzero(sound)[0] / RATE_HZ == pytest.approx(1, abs=0.001)
    powers = [np.abs(np.fft.rfft(between(sound, at, at + 0.1))) ** 2 for at in (1, 2, 3)]
    low, middle, high = (np.average(np.arange(len(power)), weights=power) for power in powers)
    assert 10 * low < middle < high / 2
