import wave

import pytest
from click.testing import CliRunner

from livestyle.cli.generate import command
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_preset
from livestyle.files.song.reading import read_melodies
from livestyle.models import generation


def generate(*words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)


def test_the_file_holds_the_melody_with_audio_and_a_roll_beside_it(tmp_path):
    generate("jig", "-o", tmp_path / "new.mid", "--seed", 7, "--bars", 4, "--wav", "--roll")
    (read,), made = read_melodies(tmp_path / "new.mid"), generation.generate(load_preset("jig"), 4, 7)
    assert (read.pitches.tolist(), read.meter) == (made.pitches.tolist(), made.meter)
    with wave.open(str(tmp_path / "new.wav")) as audio:
        assert 4 <= audio.getnframes() / audio.getframerate() < 7
    assert b"<svg" in (tmp_path / "new.svg").read_bytes()


def test_the_seed_that_it_reports_makes_the_same_file_again(tmp_path):
    seed = generate("reel", "-o", tmp_path / "folder").stderr.split()[-1]
    generate("reel", "-o", tmp_path / "again.mid", "--seed", seed)
    assert (tmp_path / f"folder/reel-{seed}.mid").read_bytes() == (tmp_path / "again.mid").read_bytes()


def test_an_unknown_kind_of_output_is_refused(tmp_path):
    with pytest.raises(LivestyleError, match=r"\.wav"):
        generate("reel", "-o", tmp_path / "new.mp3")
