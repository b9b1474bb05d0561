import json

import pytest
from click.testing import CliRunner
from support import folk

from livestyle.cli.evaluate import command
from livestyle.errors import LivestyleError
from livestyle.files.atomic import write_whole
from livestyle.files.formats.midi import melody_score, midi_bytes


def write(folder, melodies):
    for number, melody in enumerate(melodies):
        write_whole(folder / f"{number}.mid", midi_bytes(melody_score(melody)))
    return folder


def evaluate(*words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)


def test_the_table_for_two_distinct_styles(tmp_path):
    write(tmp_path / "even", folk.tunes(4))
    write(tmp_path / "lilting", folk.tunes(3, figures=folk.TRIPLETS))
    lines = evaluate(tmp_path).stdout.splitlines()
    assert lines[0] == "Untyped automata, 4 folds: 100.00% of 7 pieces right"
    assert lines[2].split()[:4] == ["even", "4", "0", "100.0%"]
    assert lines[4].split() == ["precision", "100.0%", "100.0%"]
    assert lines[6].startswith("Typed")


def test_pieces_are_held_out_so_that_one_style_in_two_folders_cannot_be_told_apart(tmp_path):
    folders = [
        write(tmp_path / "train/a", folk.tunes(8, bars=8)),
        write(tmp_path / "dev/a", folk.tunes(8, first_seed=10, bars=8)),
        write(tmp_path / "b", folk.tunes(16, first_seed=20, bars=8)),
    ]
    row = json.loads(evaluate(*folders, "--typed", "--folds", 3, "--pieces", 12, "--json").stdout)
    assert [sum(counts) for counts in row["confusion"].values()] == [12, 12]
    assert row["accuracy"] < 0.8
    assert row["recall"]["a"] == pytest.approx(row["confusion"]["a"][0] / 12, abs=1e-4)
    assert 2 < row["perplexity"]["b"] < 10


def test_too_few_styles_or_tunes_are_refused(tmp_path):
    many, one = write(tmp_path / "many", folk.tunes(2)), write(tmp_path / "one", folk.tunes(1))
    with pytest.raises(LivestyleError, match="two or more folders"):
        evaluate(many)
    with pytest.raises(LivestyleError, match="one: a style needs at least 2"):
        evaluate(many, one)
