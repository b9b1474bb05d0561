import os
import subprocess
import sys
import wave

import mido
from click.testing import CliRunner
from PIL import Image

from livestyle.cli import group
from livestyle.music.tunes import HYMN

STYLES = ["jig", "reel", "jazz", "pop"]


def pitches(path, track=0):
    messages = mido.MidiFile(path).tracks[track]
    return [message.note for message in messages if message.type == "note_on" and message.velocity]


def test_the_demo_needs_no_terminal_and_writes_each_style_three_ways(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "livestyle", "demo"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    bars = [line.split() for line in done.stdout.splitlines() if line.startswith("bar ")][:16]
    assert [words[words.index("amount") - 1] for words in bars] == [
        style for style in STYLES for _ in range(4)
    ]
    assert "heard:" in bars[-1]

    folder = tmp_path / "livestyle-demo"
    assert pitches(folder / "ode-to-joy.mid") == list(HYMN.melody.pitches)
    assert len({tuple(pitches(path)) for path in folder.glob("*.mid")}) == len(STYLES) + 1
    for style in STYLES:
        assert len(pitches(folder / f"ode-to-joy-{style}.mid", 1)) == len(HYMN.accompaniment())
        with (
            wave.open(str(folder / f"ode-to-joy-{style}.wav")) as audio,
            Image.open(folder / f"ode-to-joy-{style}.png") as roll,
        ):
            assert 31 < audio.getnframes() / audio.getframerate() < 35
            assert roll.width == 1200


def test_an_unknown_style_writes_nothing(tmp_path):
    result = CliRunner().invoke(group, ["demo", "--to", "nonesuch", "-o", str(tmp_path / "out")])
    assert "nonesuch" in str(result.exception)
    assert not (tmp_path / "out").exists()
