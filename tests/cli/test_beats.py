import numpy as np
import pytest
from click.testing import CliRunner
from support.midi_files import midi_file, notes, on_grid, saved, signature
from support.playing import performed, share_near, song_rows, swaying

from livestyle.cli import train
from livestyle.cli.beats import command
from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import melody_score, midi_bytes
from livestyle.files.song.reading import read_melodies, read_tunes
from livestyle.files.song.song import Reading
from livestyle.music.tunes import HYMN, JIG

SECONDS = swaying(0.58)


def take(path, tune):
    rows = performed(song_rows(tune, 2), SECONDS)
    events = [(int(pitch), 2 * on, 2 * (off - on), int(velocity)) for on, off, pitch, velocity, _ in rows]
    return saved(path, midi_file(signature(4, 4) + notes(events)))


def beats(*words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize("tune", [HYMN, JIG], ids=["4/4", "6/8"])
def test_what_is_written_reads_back_as_what_was_found(tmp_path, tune):
    source, out = take(tmp_path / "take.mid", tune), tmp_path / "b.csv"
    result = beats(source, "-o", out)
    assert result.stderr.count("\n") == 1
    assert f"found: {tune.melody.meter}" in result.stderr
    assert share_near(SECONDS(np.arange(30)), np.loadtxt(out, delimiter=",", skiprows=1)[:, 0]) == 1
    found, given = read_melodies(source), read_melodies(source, Reading(beats=out))
    assert [(m.meter, on_grid(m)) for m in given] == [(m.meter, on_grid(m)) for m in found]


def test_a_right_file_gives_its_own_beats_and_nothing_is_said(tmp_path):
    source = saved(tmp_path / "in/more/jig.mid", midi_bytes(melody_score(JIG.melody, 100)))
    assert not beats(source.parents[1], "-o", tmp_path / "out").stderr
    text = (tmp_path / "out/more/jig.beats.csv").read_text()
    assert text.startswith("seconds,is_downbeat\n0.000000,1\n0.600000,0\n1.200000,1\n")


def test_a_corrected_beat_file_is_not_replaced_without_force(tmp_path):
    source, mine = take(tmp_path / "a.mid", HYMN), saved(tmp_path / "out/a.beats.csv", "mine")
    assert (beats(source, "-o", mine.parent).exit_code, mine.read_text()) == (1, "mine")
    assert beats(source, "-o", mine.parent, "--force").exit_code == 0
    assert mine.read_text() != "mine"
    with pytest.raises(LivestyleError, match="is an input"):
        beats(source, "-o", source)


def test_a_midi_output_has_the_bar_lines_as_its_own(tmp_path):
    beats(take(tmp_path / "a.mid", JIG), "-o", tmp_path / "out", "--midi")
    (song,) = read_tunes(tmp_path / "out/a.mid").tunes
    assert (song.placing, song.lines.meters[-1][1]) == ("", JIG.melody.meter)


def test_train_takes_a_folder_of_beat_files_and_names_one_that_is_missing(tmp_path):
    take(tmp_path / "in/a/one.mid", HYMN)
    beats(tmp_path / "in", "-o", tmp_path / "beats")
    take(tmp_path / "in/two.mid", JIG)
    words = [tmp_path / "in", "--name", "mine", "--beats", tmp_path / "beats"]
    result = CliRunner().invoke(train.command, list(map(str, words)), catch_exceptions=False)
    assert "has no two.beats.csv" in result.stderr
    assert "no click" not in result.stderr
    assert "Learned from 1 melody" in result.stdout
