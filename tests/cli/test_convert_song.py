"""The options of `convert` that bear on a whole song."""

from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support.midi_files import line, melody_rows, meta, midi_file, notes, read_onsets, saved

from livestyle.cli.convert import command
from livestyle.music.tunes import HYMN

TUNE = melody_rows(HYMN.melody)[:15]
BASS = line([38, 40, 42, 43, 45, 43, 42, 40] * 4, 0.5)
SONG = midi_file(notes(TUNE), meta("track_name", name="Bass") + notes(BASS, 1))
MELODY, BACKING = (read_onsets(SONG, track) for track in (0, 1))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def convert(options, song=SONG):
    saved(Path("song.mid"), song)
    words = f"song.mid -o out.mid {options}".split()
    CliRunner().invoke(command, words, catch_exceptions=False, standalone_mode=False)


def onsets(track, name="out.mid"):
    return read_onsets(Path(name).read_bytes(), track)


def test_the_accompaniment_follows_is_kept_or_is_dropped():
    convert("--to jig")
    assert [pitch for pitch, _ in onsets(1)] == [pitch for pitch, _ in BACKING]
    assert onsets(1)[1][1] == pytest.approx(2 / 3)
    convert("--to jig --accompaniment keep")
    assert onsets(1) == BACKING
    convert("--to jig --accompaniment drop --amount 0")
    assert (onsets(0), onsets(1)) == (MELODY, [])


def test_another_track_can_be_restyled_with_the_melody_or_alone():
    convert("--to jig --part bass=jazz --accompaniment keep")
    assert onsets(0) != MELODY and onsets(1) != BACKING
    convert("--part bass=jazz --accompaniment keep")
    assert onsets(0) == MELODY and onsets(1) != BACKING
    with pytest.raises(click.BadParameter, match="bass=jazz"):
        convert("--part bass")


def test_each_variation_is_written_and_its_seed_gives_it_again():
    convert("--to jazz --variations 3")
    takes = [onsets(0, f"out-{number}.mid") for number in (1, 2, 3)]
    assert len(set(map(tuple, takes))) == 3
    convert("--to jazz --seed 2 --seed 7 --force")
    assert onsets(0, "out-2.mid") == takes[1] != onsets(0, "out-7.mid")


def test_a_shorter_delay_gives_other_notes_at_the_same_place():
    convert("--to jazz")
    late = onsets(0)
    convert("--to jazz --delay 0")
    assert onsets(0) != late
    assert onsets(0)[0] == MELODY[0]


def test_keys_below_the_split_are_not_melody():
    convert("--to jig --split 64 --accompaniment drop --amount 0")
    assert onsets(0) == [note for note in MELODY if note[0] >= 64]


def test_a_layer_on_another_track_follows_the_restyled_line():
    convert("--to jig --melody 1", midi_file(notes(TUNE), notes([(p - 12, t, n) for p, t, n in TUNE], 1)))
    assert MELODY != onsets(0) == [(pitch + 12, quarters) for pitch, quarters in onsets(1)]


def test_notes_of_an_mpe_line_on_channel_10_are_restyled_like_the_rest():
    convert("--to jig", midi_file(notes(TUNE)))
    plain = onsets(0)
    convert("--to jig", midi_file([event for i, row in enumerate(TUNE) for event in notes([row], 1 + i)]))
    assert onsets(0) == plain
