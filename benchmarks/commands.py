"""Each command from a cold start, and the Python API, on small and large inputs."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mido

import livestyle
from benchmarks.convert import medley
from benchmarks.corpus import corpus_folder
from benchmarks.timing import Comparison, median_seconds
from livestyle.files.config.library import bundled_folder
from livestyle.files.song.reading import find_scores

IMPORT = "import numpy, mido"


def compare() -> Iterator[Comparison]:
    tunes = find_scores(corpus_folder("dev", style) for style in ("reel", "hornpipe", "chorale"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield from _commands(tunes, scratch)
        yield from _api(tunes[0], scratch / "10,000 bars.mid")


def _commands(tunes: list[Path], scratch: Path) -> Iterator[Comparison]:
    def seconds(*words: object, repeats: int = 5, presets: str = "none") -> float:
        environment = os.environ | {"LIVESTYLE_PRESETS": str(scratch / presets)}
        command = [sys.executable, *map(str, words)]
        run = partial(subprocess.run, command, check=True, capture_output=True, env=environment, cwd=scratch)
        return median_seconds(run, repeats)

    command = partial(seconds, "-m", "livestyle")
    for folder in ("many", "hundred/models"):
        (scratch / folder).mkdir(parents=True)
    for number in range(1000):
        shutil.copy(tunes[number % len(tunes)], scratch / "many" / f"{number}.mid")
    text = (bundled_folder() / "jig.yaml").read_text(encoding="utf-8")
    for number in range(100):
        shutil.copy(bundled_folder() / "models" / "jig.npz", scratch / "hundred" / "models" / f"{number}.npz")
        (scratch / "hundred" / f"style-{number}.yaml").write_text(
            text.replace("jig.npz", f"{number}.npz"), "utf-8"
        )
    (scratch / "10,000 bars.mid").write_bytes(medley(tunes, 10_000))

    baseline = seconds("-c", IMPORT, repeats=9)
    for what, ours in {
        "--help": command("--help"),
        "styles": command("styles"),
        "styles, 100 more presets": command("styles", presets="hundred"),
        "detect one tune": command("detect", tunes[0]),
        "detect one tune, 100 more presets": command("detect", tunes[0], presets="hundred"),
        "generate": command("generate", "jig", "-o", "new.mid"),
        "inspect": command("inspect", "jig", "-o", "jig.html", repeats=3),
        "demo": command("demo", repeats=1),
        "train on five tunes": command("train", *tunes[:5], "--name", "five", "-o", "five", repeats=1),
    }.items():
        yield Comparison(what, ours, IMPORT, baseline)
    parse = "import mido, pathlib, sys; [mido.MidiFile(path) for path in pathlib.Path().glob(sys.argv[1])]"
    for what, path, pattern in (
        ("1,000 tunes", "many", "many/*"),
        ("10,000 bars", "10,000 bars.mid", "10,*"),
    ):
        peer = seconds("-c", parse, pattern, repeats=1)
        yield Comparison(f"detect {what}", command("detect", path, repeats=1), "mido, parsing only", peer)
    folders = [corpus_folder("dev", style) for style in ("reel", "jig")]
    peer = median_seconds(lambda: [mido.MidiFile(path) for path in find_scores(folders)], 1)
    yield Comparison(
        "evaluate two styles, ten folds", command("evaluate", *folders, repeats=1), "mido, parsing only", peer
    )


def _api(short: Path, long: Path) -> Iterator[Comparison]:
    jig = livestyle.load_style("jig")
    for size, path, repeats in (("one tune", short, 9), ("10,000 bars", long, 1)):
        [melody], messages = livestyle.read_melodies(path), list(mido.MidiFile(path))
        peer = median_seconds(lambda path=path: list(mido.MidiFile(path)), repeats)
        for name, call in {
            "restyle_melody": partial(livestyle.restyle_melody, melody, jig),
            "restyle_messages": lambda messages=messages: list(livestyle.restyle_messages(messages, jig)),
            "detect_style": partial(livestyle.detect_style, melody),
        }.items():
            yield Comparison(
                f"{name}(), {size}", median_seconds(call, repeats), "mido, reading its messages", peer
            )
