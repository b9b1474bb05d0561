"""Saving what was just heard."""

import io
import wave
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from support.front import BAR, status

from livestyle.engine.events import NoteEvent, PedalEvent, to_json
from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import TEMPO, parse_midi
from livestyle.files.song.instruments import find_instruments
from livestyle.ui.page.recent import Recent, file_bytes

QUARTER_NS = 500_000_000


def note(track, pitch, start, end=None):
    """Its times are those at which it is heard, and the answer is a bar late."""
    delay, part = (4.0, 0) if track == "restyled" else (0.0, None)
    moves = [(start, 80)] + [(end, 0)] * (end is not None)
    return [NoteEvent(track, int(at * QUARTER_NS), at, delay, 1, pitch, v, part) for at, v in moves]


def saved(events, kind="mid"):
    recent = Recent()
    for event in events:
        recent.hear(event, msgspec.json.encode(to_json(event)))
    return file_bytes(b"".join(recent.stretch.chunks()), kind, ["played", "restyled"], status())


def test_the_latest_stretch_is_saved_on_its_own_bars_with_the_answer_under_them():
    events = [*note("played", 50, 0, 1), BAR, *note("played", 60, 101.5, 102.5)]
    events += [replace(BAR, quarters=100.5, bpm=100), *note("restyled", 62, 105.5)]
    score = parse_midi(saved(events))
    rows = {each.name: each.rows() for each in find_instruments(score)}
    assert rows == {"Played": [[60, 80, 960, 1920]], "Restyled": [[62, 80, 960, 1440]]}
    assert score.events(TEMPO) == [(0, (600_000).to_bytes(3))]


def test_audio_has_each_note_when_it_was_heard_and_rings_under_the_pedal():
    def loudness(events):
        with wave.open(io.BytesIO(saved(events, "wav"))) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
            return [np.abs(samples[int(at * file.getframerate()) :][:3000]).mean() for at in (1.5, 2.0)]

    notes = [*note("played", 60, 0, 0.2), *note("restyled", 62, 4, 5)]
    gap, answer = loudness(notes)
    assert answer > 1000 > 10 > gap
    assert loudness([PedalEvent("played", 0, 0, 0, 1, True), *notes])[0] > 300


def test_neither_a_tunes_last_notes_nor_a_stray_key_replace_it():
    recent = Recent()

    def play(start, count):
        for event in (each for n in range(count) for each in note("played", 60 + n, start, start + 0.1)):
            recent.hear(event, b"")
        return recent.stretch.is_of_tune, recent.stretch.played_notes

    recent.mark_tune(True, 0)
    play(1, 5)
    recent.mark_tune(False, 2 * QUARTER_NS)
    assert play(2.1, 5) == play(5, 2) == (True, 10)
    assert play(6, 2) == (False, 4)


def test_saving_nothing_is_explained():
    with pytest.raises(LivestyleError, match="nothing has been heard"):
        saved([])
