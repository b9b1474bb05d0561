"""A rig, its learned bindings and a take from release 0.1.0. Never write the files in tests/stored anew."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from livestyle.engine.setup import DEFAULT_BINDINGS, Binding, Setup
from livestyle.files.config.rig import keep_binding, load_rig
from livestyle.files.formats.midi import parse_midi
from livestyle.files.song.reading import read_melodies
from livestyle.live.reload import Planner
from livestyle.music.key import Key
from livestyle.music.meter import Meter

STORED = Path(__file__).parents[1].absolute() / "stored"
OWN = {
    Binding("learn", "cc", 20, value="lock_key"),
    Binding("learn", "cc", 21, value="style"),
    Binding("learn", "cc", 22, value="next"),
    Binding("bypass", "cc", 114, switch="latching"),
    Binding("meter", "note", 36, 16, value="6/8"),
    Binding("style", "program", 9, value="format-1"),
}
LEARNED = {
    Binding("lock_key", "cc", 80, 3),
    Binding("style", "program", None, 5),
    Binding("next", "note", 38, 16),
}


def test_a_rig_of_format_1_opens_whole_with_its_learned_bindings():
    setup = load_rig(STORED / "rig-1.yaml").setup
    assert set(setup.bindings) == {*OWN, *LEARNED, *DEFAULT_BINDINGS}
    assert replace(setup, bindings=()) == Setup(
        backend="jack", bank=("jig", "jazz", str(STORED / "format-1.yaml")), style="jazz", source="chorale",
        amount=1.25, seed=3, key=Key(2), clock="internal", bpm=100, meter=Meter(3, 4), in_channels=(1, 2),
        split=60, accompaniment="keep", hold_bars=1, bindings=(),
    )  # fmt: skip
    assert [path.stem for path in Planner(STORED / "rig-1.yaml", {}).plan.bank] == ["jig", "jazz", "format-1"]


def test_learning_another_binding_keeps_those_of_format_1(tmp_path):
    rig = shutil.copytree(STORED, tmp_path / "stored") / "rig-1.yaml"
    keep_binding(rig, new := Binding("variation", "cc", 23, 1))
    assert set(load_rig(rig).setup.bindings) == {*OWN, *LEARNED, *DEFAULT_BINDINGS, new}


def test_a_take_opens_with_both_tracks_its_pedal_and_its_change_of_meter():
    path = STORED / "take-0.1.0.mid"
    score = parse_midi(path.read_bytes())
    conductor, played, restyled = (
        [(at / score.quarter_pulses, data) for at, data in t] for t in score.tracks
    )
    assert [(at, data[2:4]) for at, data in conductor if data[:2] == b"\xff\x58"] == [
        (0, b"\3\2"),
        (6, b"\6\3"),
    ]
    for track, pitches in [
        (played, [62, 50, 66, 69, 71, 43, 69, 66, 67, 69, 71, 69, 66, 62]),
        (restyled, [62, 50, 66, 69, 43, 72, 71, 70, 69, 65, 66, 67, 69, 71, 69, 66, 62]),
    ]:
        assert [data[1] for _, data in track if data[0] == 0x90 and data[2]] == pitches
        assert [at for at, data in track if data[:2] == b"\xb0\x40"][:2] == pytest.approx(
            [0.5, 2.5], abs=0.01
        )
    assert read_melodies(path)[0].pitches[:3].tolist() == [62, 66, 69]
