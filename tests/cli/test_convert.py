import os
import subprocess
import sys
import wave
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.midi_files import melody_rows, midi_file, notes, read_events, read_onsets, saved

from livestyle.cli.convert import command
from livestyle.errors import LivestyleError
from livestyle.files.outputs import tune_name
from livestyle.music.tunes import HYMN

TUNE = midi_file(notes(melody_rows(HYMN.melody)[:15]))
BOOK = "X:1\nT:../The Maid's Reel\nM:C\nK:D\nDFAF dFAF|\n\nX:2\nT:../The Maid's Reel\nM:C\nK:G\nGBdB gBdB|\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(Path("in/a.mid"), TUNE)


def convert(words):
    return CliRunner().invoke(command, words.split(), catch_exceptions=False)


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_one_file(tmp_path):
    result = convert("in/a.mid --to jig -o b.mid")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "b.mid\n", "")
    assert read_onsets(Path("b.mid").read_bytes()) != read_onsets(TUNE)


def test_a_folder_keeps_its_names_and_bad_files_do_not_stop_it():
    saved(Path("in/0.mid"), TUNE[:40])
    saved(Path("in/deep/B.MID"), TUNE)
    result = convert("in --to jig -o out")
    assert (result.exit_code, files("out")) == (1, ["a.mid", "deep/B.MID"])
    assert "0.mid: is cut short" in result.stderr


def test_several_styles():
    convert("in --to jig --to reel -o out")
    convert("in/a.mid --to jig --to reel -o one/a.mid")
    assert (files("out"), files("one")) == (["jig/a.mid", "reel/a.mid"], ["a-jig.mid", "a-reel.mid"])
    assert (
        Path("out/jig/a.mid").read_bytes()
        == Path("one/a-jig.mid").read_bytes()
        != Path("one/a-reel.mid").read_bytes()
    )


def test_many_tunes_go_to_a_folder():
    saved(Path("book.abc"), BOOK)
    convert("book.abc --to jig -o out")
    assert files("out") == ["01-the-maids-reel.mid", "02-the-maids-reel.mid"]
    result = convert("book.abc --to jig -o out.mid")
    assert result.exit_code == 1
    assert "need a folder" in result.stderr


def test_no_two_inputs_share_an_output():
    saved(Path("in/a.abc"), BOOK.split("\n\n")[0])
    saved(Path("more/A.mid"), TUNE)
    saved(Path("more/b.abc"), BOOK)
    saved(Path("more/b/01-the-maids-reel.mid"), TUNE)
    assert convert("in more --to jig -o out").exit_code == 0
    assert len({name.lower() for name in files("out")}) == 6
    assert "a.mid" in files("out")


@pytest.mark.parametrize(
    "words", ["in -o in", "in/a.mid -o in/a.mid", "in/a.mid -o in/x/../a.mid", "in/a.mid -o link.mid"]
)
def test_an_input_is_never_overwritten(words):
    os.link("in/a.mid", "link.mid")
    with pytest.raises(LivestyleError, match="would be overwritten"):
        convert(f"{words} --to jig")
    assert Path("in/a.mid").read_bytes() == TUNE


@pytest.mark.parametrize(
    ("words", "remedy"), [("in -o b.mid", "need a folder"), ("in/a.mid -o b.mp3", r"\.wav")]
)
def test_an_output_of_the_wrong_kind_is_refused(words, remedy):
    with pytest.raises(LivestyleError, match=remedy):
        convert(f"{words} --to jig")


def test_options_reach_the_engine():
    def result(options):
        assert convert(f"in/a.mid --to jazz -o b.mid {options}").exit_code == 0
        return Path("b.mid").read_bytes()

    assert read_events(result("--amount 0")) == read_events(TUNE)
    assert result("--seed 1") == result("--seed 1")
    varied = ["--seed 1", "--seed 2", "--method m3", "--key F#", "--meter 3/4", "--bpm 60", "--pickup 1"]
    assert len({result(options) for options in varied}) == len(varied)
    assert len(read_onsets(result("--method m3 --from reel"))) == 15


def test_audio_and_piano_roll():
    convert("in/a.mid --to jig -o out/b.wav --roll")
    assert files("out") == ["b.svg", "b.wav"]
    assert "original" in Path("out/b.svg").read_text(encoding="utf-8")
    with wave.open("out/b.wav") as audio:
        assert 7 < audio.getnframes() / audio.getframerate() < 12


def test_a_mistake_gets_one_line_and_no_traceback():
    words = [sys.executable, "-m", "livestyle", "convert", "lost.mid", "--to", "jig", "-o", "b.mid"]
    result = subprocess.run(words, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "livestyle: lost.mid: No such file or directory\n")


def test_an_empty_folder_is_reported_and_the_rest_are_done():
    Path("empty").mkdir()
    result = convert("empty in/a.mid --to jig -o take-1.2")
    assert (result.exit_code, files("take-1.2")) == (1, ["a.mid"])
    assert "empty: the folder has no MIDI" in result.stderr


def test_an_output_under_a_file_is_refused_before_the_work():
    with pytest.raises(LivestyleError, match=r"a folder is needed, and in.a\.mid is a file"):
        convert("in/a.mid --to jig -o in/a.mid/b.mid")


def test_repeats_are_played_out_unless_the_music_is_wanted_as_written():
    saved(Path("a.abc"), "X:1\nM:C\nL:1/1\nK:C\nC|1D:|2E|]\n")
    for option, pitches in (("", [60, 62, 60, 64]), ("--as-written", [60, 62, 64])):
        convert(f"a.abc --to jig --amount 0 -o b.mid {option}")
        assert [pitch for pitch, _ in read_onsets(Path("b.mid").read_bytes())] == pitches


def test_the_outputs_of_a_large_book_do_not_wait_in_memory(monkeypatch):
    monkeypatch.setattr("livestyle.cli.conversion._MOST_WAITING_BYTES", 10)
    monkeypatch.setattr("livestyle.files.atomic.write_whole", None)  # which only the main process looks up
    saved(Path("book.abc"), BOOK)
    result = convert("book.abc --to jig -o out --roll")
    assert (result.exit_code, len(files("out")), len(result.stdout.split())) == (0, 4, 4)


def test_a_title_that_the_locale_cannot_spell_still_gives_a_file_name(monkeypatch):
    assert tune_name(1, 2, "Café Air") == "01-café-air.mid"
    monkeypatch.setattr(sys, "getfilesystemencoding", lambda: "ascii")
    assert tune_name(1, 2, "Café Air") == "01-caf-air.mid"
