"""Audio and piano rolls hold the accompaniment, its pedal and the drums."""

import io
import wave
from dataclasses import replace

import numpy as np

from livestyle.cli.conversion import rendered
from livestyle.files.formats.midi import note_events, tune_score
from livestyle.files.song.song import Reading, find_tune
from livestyle.music.tunes import HYMN
from livestyle.ui import palette


def render(suffix, *tracks):
    score = tune_score(HYMN)
    score = replace(score, tracks=[*score.tracks, *tracks])
    return rendered(find_tune(score, Reading(melody="1")), score, "same", suffix)


def test_a_roll_draws_the_chords_and_the_drums_in_both_lanes():
    roll = render(
        ".svg", note_events([(36, 90, 480 * beat, 480 * beat + 60) for beat in range(10)], 9)
    ).decode()
    assert roll.count(f'rx="2" fill="{palette.BACKING}"') == 2 * len(HYMN.accompaniment())
    assert roll.count(f'rx="2" fill="{palette.FAINT}"') == 2 * 10


def test_a_note_rings_on_under_the_pedal_until_that_is_lifted():
    def loudness(*pedal):
        with wave.open(
            io.BytesIO(render(".wav", sorted([*note_events([(60, 90, 33600, 33700)], 2), *pedal])))
        ) as file:
            sound = np.frombuffer(file.readframes(file.getnframes()), "<i2")
            return sound[round(35.6 * file.getframerate()) :][:3000].std()

    down, up = bytes([0xB2, 64, 127]), bytes([0xB2, 64, 0])
    assert loudness((33500, down), (34500, up)) > 10 * loudness((33000, down), (33650, up))
