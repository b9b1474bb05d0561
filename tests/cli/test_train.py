import errno
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support import folk
from support.systems import posix_only

from livestyle.cli.train import command
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import list_presets, load_preset
from livestyle.files.formats.midi import melody_score, midi_bytes
from livestyle.training import style


@pytest.fixture
def tunes(tmp_path):
    folder = tmp_path / "my tunes"
    (folder / "older").mkdir(parents=True)
    for number, melody in enumerate(folk.tunes(5, "major pentatonic")):
        (folder / f"{number}.mid").write_bytes(midi_bytes(melody_score(melody)))
    return folder


def train(*words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_five_tunes_among_other_files_make_a_style_that_every_command_finds(tunes):
    (tunes / "older" / "copy.MID").write_bytes((tunes / "3.mid").read_bytes())
    (tunes / "\x9b2Jempty.mid").touch()  # a one-character terminal escape, which Windows allows in a name
    result = train(tunes, "--name", "mine", "--source", "my notebook", "--license", "CC0")
    assert result.exit_code == 1
    assert "\\x9b2Jempty.mid: is empty" in result.stderr
    assert f"copy.MID: it repeats {tunes / '3.mid'}" in result.stderr
    for words in ("5 melodies", "1 skipped; 1 duplicate dropped", "bits a note", "major pentatonic"):
        assert words in result.stdout
    info = list_presets()[-1]
    assert (info.name, info.source, info.licence) == ("mine", "my notebook", "CC0")
    assert load_preset("mine").model.prepare().mixture.components[0].scale == (0, 2, 4, 7, 9)


def test_the_same_seed_writes_the_same_bytes(tunes, tmp_path):
    for folder in ("one", "two"):
        train(tunes, "--name", "mine", "-o", tmp_path / folder, "--components", "2x1", "--base", "reel")
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert len(load_preset(tmp_path / "one" / "mine.yaml").model.mixture) == 2


def test_a_style_is_replaced_only_on_request_and_only_by_a_whole_one(tunes, user_presets, monkeypatch):
    train(tunes / "0.mid", "--name", "mine")
    before = contents(user_presets)
    with pytest.raises(LivestyleError, match="--replace"):
        train(tunes, "--name", "Mine")

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    def fill_up(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(style, "learn_rates", interrupt)
        assert train(tunes, "--name", "mine", "--replace").exit_code != 0
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fill_up)
        train(tunes / "1.mid", "--name", "mine", "--replace")
    assert contents(user_presets) == before

    train(tunes / "1.mid", "--name", "mine", "--replace")
    after = contents(user_presets)
    assert after.keys() == before.keys() and after != before


def test_nothing_is_written_when_no_file_can_be_read(tmp_path, user_presets):
    (tmp_path / "noise.mid").write_bytes(b"not music")
    with pytest.raises(LivestyleError, match="no file had a melody"):
        train(tmp_path, "--name", "mine")
    assert not contents(user_presets)


def test_a_mistake_is_named(tunes):
    result = train(tunes, "--name", "mine", "--components", "many")
    assert result.exit_code == 2 and "2x3" in result.stderr


def test_an_empty_folder_and_a_bad_tune_are_skipped(tunes):
    (tunes / "book.abc").write_text("X:1\nM:C\nK:C\nCDEF|\n\nX:2\nT:Lost\nK:C\n")
    result = train(tunes / "book.abc", tunes / "older", "--name", "mine")
    assert result.exit_code == 1 and "2 skipped" in result.stdout
    assert f"skipped {tunes / 'book.abc'}: tune 2 (Lost) has no notes" in result.stderr
    assert load_preset("mine")


@posix_only("pseudo-terminals")
def test_a_terminal_gets_a_progress_bar(tunes):
    ours, theirs = os.openpty()
    arguments = [sys.executable, "-m", "livestyle", "train", tunes / "0.mid", "--name", "mine"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        while b"Learning" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 0 and b"Reading" in shown and b"%" in shown
