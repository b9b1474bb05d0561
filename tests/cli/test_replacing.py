"""No command replaces a file unless the user asked for that."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from support.midi_files import saved

from livestyle.cli import group

SONG = "X:1\nM:C\nL:1/4\nK:C\nCDEF|GABc|cBAG|FEDC|\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(Path("song.abc"), SONG)
    saved(Path("book.abc"), SONG + "\n" + SONG)


def run(words):
    result = CliRunner().invoke(group, words.split())
    return result.exit_code, result.stderr + str(result.exception)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("convert song.abc --to jig -o .", "song.mid"),
        ("convert song.abc --to jig -o a.mid --roll", "a.svg"),
        ("convert song.abc --to jig --to reel -o a.mid", "a-reel.mid"),
        ("convert book.abc --to jig -o .", "02-book.mid"),
        ("generate jig --bars 2 --seed 1 -o .", "jig-1.mid"),
        ("generate jig --bars 2 -o a.mid --roll", "a.svg"),
    ],
)
def test_a_name_that_livestyle_chose_is_replaced_only_with_force(words, name):
    mine = saved(Path(name), "mine")
    code, said = run(words)
    assert (code, mine.read_bytes(), "--force" in said) == (1, b"mine", True)
    mine.chmod(0o444)
    code, said = run(f"{words} --force")
    assert (code, mine.read_bytes(), "read-only" in said) == (1, b"mine", True)
    mine.chmod(0o644)
    assert run(f"{words} --force")[0] == 0
    assert mine.read_bytes() != b"mine"


def test_the_very_name_given_is_replaced_unless_it_is_read_only():
    mine = saved(Path("a.mid"), "mine")
    mine.chmod(0o444)
    assert (run("convert song.abc --to jig -o a.mid")[0], mine.read_bytes()) == (1, b"mine")
    mine.chmod(0o600)
    mode = mine.stat().st_mode
    assert run("convert song.abc --to jig -o a.mid")[0] == 0
    assert (mine.read_bytes()[:4], mine.stat().st_mode) == (b"MThd", mode)


def test_inspect_keeps_a_page_of_the_same_name():
    mine = saved(Path("livestyle-jig.html"), "mine")
    assert (run("inspect jig")[0], mine.read_bytes()) == (1, b"mine")


def test_the_demo_replaces_only_its_own_files():
    assert run("demo --to jig -o .")[0] == run("demo --to jig -o .")[0] == 0
    mine = saved(Path("ode-to-joy.mid"), "mine")
    assert (run("demo --to jig -o .")[0], mine.read_bytes()) == (1, b"mine")


def test_a_mistyped_path_stops_training_before_anything_is_written():
    code, said = run("train my-tnues song.abc --name mine --replace -o styles")
    assert (code, "my-tnues" in said, Path("styles").exists()) == (1, True, False)
