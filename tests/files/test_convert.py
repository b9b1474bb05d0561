from dataclasses import replace

import mido
import numpy as np
import pytest
from support.midi_files import (
    line,
    melody_rows,
    meta,
    midi_file,
    notes,
    read_events,
    read_onsets,
    saved,
    signature,
)

from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_general, load_preset
from livestyle.files.convert import convert_song
from livestyle.files.formats.midi import midi_bytes, parse_midi
from livestyle.files.song.song import Reading, find_tune
from livestyle.models.style import StyleModel
from livestyle.music.tunes import HYMN

TUNE = melody_rows(HYMN.melody)


@pytest.fixture(scope="module")
def convert():
    jig, general = load_preset("jig"), load_general()

    def convert(data, amount=1.0, preset=jig, **reading):
        tune = find_tune(parse_midi(data), Reading(**reading))
        return midi_bytes(convert_song(tune, preset, general, Setup(amount=amount)))

    return convert


def band(rows, pulses=480):
    conductor = signature(4, 4) + signature(3, 4, 32) + meta("set_tempo", 6.5, tempo=700_001)
    controls = [
        (0, mido.Message("program_change", program=3)),
        (3, mido.Message("control_change", control=110, value=2)),
        (5, mido.Message("pitchwheel", pitch=99)),
        (7, mido.Message("sysex", data=[1, 2])),
        *meta("lyrics", 1, text="Freu"),
    ]
    backing = notes(line([36, 43] * 16, 2), 1)
    return midi_file(conductor, controls + notes(rows) + backing, notes(line([42] * 64), 9), pulses=pulses)


def all_but_the_melody(data):
    """Words and bends move with the melody's notes, so only their bar is given."""
    return [
        [
            (at // 4 if m.type in ("lyrics", "pitchwheel") else at, m)
            for at, m in track
            if not (m.type.startswith("note") and m.channel == 0)
        ]
        for track in read_events(data)
    ]


@pytest.mark.parametrize("pulses", [480, 1024, 4])
def test_only_the_melody_changes(convert, pulses):
    data = band(TUNE, pulses)
    result = convert(data)
    assert read_onsets(result, 1) != read_onsets(data, 1)
    assert all_but_the_melody(result) == all_but_the_melody(data)


@pytest.mark.parametrize("pulses", [96, 100, 1024, 4])
def test_triplets_are_exact_at_any_resolution(convert, pulses):
    result = convert(midi_file(notes(TUNE), pulses=pulses))
    assert read_onsets(result) == read_onsets(convert(midi_file(notes(TUNE))))
    assert any(round(at * 12) % 3 for _, at in read_onsets(result))


def test_amount_0_returns_played_notes_exactly(convert):
    errors = np.random.default_rng(0).normal(0, 0.04, len(TUNE))
    data = band(
        [(p, max(t + e, 0), 1.1 * n, 60 + p % 9) for (p, t, n), e in zip(TUNE, errors, strict=True)], 1024
    )
    assert read_events(convert(data, amount=0)) == read_events(data)


def test_every_note_is_released(convert):
    held = set()
    for _, message in read_events(convert(midi_file(notes(TUNE)[:-1]), amount=2))[0]:
        is_on = message.type == "note_on" and message.velocity > 0
        assert (message.note in held) != is_on
        held ^= {message.note}
    assert not held


def test_a_melody_on_the_drum_channel_is_restyled_when_chosen(convert):
    result = convert(midi_file(notes(TUNE, 9)), melody="ch10")
    assert read_onsets(result) == read_onsets(convert(midi_file(notes(TUNE))))
    assert {message.channel for _, message in read_events(result)[0]} == {9}


def test_with_a_beat_file_the_rhythm_follows_the_player(convert, tmp_path):
    beats = saved(tmp_path / "b.csv", "".join(f"{1 + 0.65 * n},{int(n % 4 == 0)}\n" for n in range(65)))
    result = convert(midi_file(notes([(p, 2 + 1.3 * t, 1.3 * n) for p, t, n in TUNE])), beats=beats)
    ticks = np.array([(at - 2) / 1.3 * 12 for _, at in read_onsets(result)])
    assert len(ticks) > len(TUNE)
    assert abs(ticks - ticks.round()).max() < 0.02


def test_a_rushed_first_note_is_the_first_downbeat(convert, tmp_path):
    beats = saved(tmp_path / "b.csv", "".join(f"{1 + n / 2},{int(n % 4 == 0)}\n" for n in range(65)))
    data = midi_file(notes([(p, t + 1.97, 0.9 * n) for p, t, n in TUNE]))
    assert find_tune(parse_midi(data), Reading(beats=beats)).melodies()[0].onset_ticks[0] == 0
    assert 1.9 < read_onsets(convert(data, beats=beats))[0][1] < 2.6


def test_a_broken_model_is_an_error_and_not_a_copy(convert):
    with pytest.raises(LivestyleError, match="model"):
        convert(midi_file(notes(TUNE)), preset=replace(load_preset("jig"), model=StyleModel({})))
