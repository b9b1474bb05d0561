"""`convert` and the reader, beside mido only importing, loading and saving."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mido
import numpy as np

from benchmarks.corpus import corpus_folder
from benchmarks.timing import Comparison, median_seconds
from livestyle.files.formats.midi import melody_score, midi_bytes
from livestyle.files.song.reading import find_scores, read_melodies
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody

COPY = """
import mido, pathlib, sys
source, output = map(pathlib.Path, sys.argv[1:])
output.mkdir(exist_ok=True)
for path in source.iterdir():
    mido.MidiFile(path).save(output / path.name)
"""


def python(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def convert(source: Path, output: Path) -> None:
    python("-m", "livestyle", "convert", source, "--to", "jig", "-o", output, "--force")


def medley(tunes: list[Path], bars: int) -> bytes:
    """Tunes in 4/4, end to end and round again."""
    meter, columns, start = Meter(), [], 0
    melodies = [melody for path in tunes for melody in read_melodies(path) if melody.meter == meter]
    while start < bars * meter.bar_ticks:
        melody = melodies[len(columns) % len(melodies)]
        columns.append([melody.pitches, start + melody.onset_ticks, melody.length_ticks])
        start += (int(melody.bar_numbers()[-1]) + 1) * meter.bar_ticks
    notes = np.hstack(columns)
    return midi_bytes(melody_score(Melody(*notes[:, notes[1] < bars * meter.bar_ticks], meter)))


def runs(bars: int) -> mido.MidiFile:
    """64 notes a bar, up and down a scale."""
    file = mido.MidiFile()
    track = file.add_track()
    for number in range(64 * bars):
        octave, degree = divmod(abs(number % 30 - 15), 7)
        pitch = 60 + 12 * octave + (0, 2, 4, 5, 7, 9, 11)[degree]
        track += [mido.Message("note_on", note=pitch), mido.Message("note_off", note=pitch, time=30)]
    return file


def written_tune(bars: int) -> dict[str, str]:
    """Scales in quarter notes, by the suffix of each notation."""
    steps = [["CDEFGABAGFED"[(4 * bar + beat) % 12] for beat in range(4)] for bar in range(bars)]
    note = "<note><pitch><step>{}</step><octave>4</octave></pitch><duration>1</duration></note>"
    time = "<attributes><time><beats>4</beats><beat-type>4</beat-type></time></attributes>"
    measures = "</measure><measure>".join("".join(map(note.format, bar)) for bar in steps)
    kern = "=\n".join("".join(f"4{step.lower()}\n" for step in bar) for bar in steps)
    return {
        ".abc": "X:1\nM:4/4\nL:1/4\nK:C\n" + "|\n".join(map("".join, steps)),
        ".krn": f"**kern\n*M4/4\n{kern}*-\n",
        ".musicxml": f"<score-partwise><part><measure>{time}{measures}</measure></part></score-partwise>",
    }


def compare() -> Iterator[Comparison]:
    tunes = find_scores(corpus_folder("dev", style) for style in ("reel", "hornpipe", "chorale"))
    songs = find_scores([corpus_folder("train", "pop")])
    yield Comparison(
        f"read the melodies of {len(songs)} songs",
        median_seconds(lambda: [read_melodies(path) for path in songs], 3),
        "mido, parsing only",
        median_seconds(lambda: [mido.MidiFile(path) for path in songs], 1),
    )
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out")
        yield Comparison(
            "convert one tune",
            median_seconds(partial(convert, tunes[0], output), 9),
            "import numpy, mido",
            median_seconds(partial(python, "-c", "import numpy, mido"), 9),
        )
        for suffix, text in written_tune(32).items():
            (path := Path(scratch, f"tune{suffix}")).write_text(text, encoding="utf-8")
            yield Comparison(
                f"convert one tune from {suffix}",
                median_seconds(partial(convert, path, output), 9),
                "import numpy, mido",
                median_seconds(partial(python, "-c", "import numpy, mido"), 9),
            )
        folders = {
            name: Path(scratch, name)
            for name in ("1,000 tunes", "1,000 bars", "10,000 bars", "64 notes a bar")
        }
        for folder in folders.values():
            folder.mkdir()
        for number in range(1000):
            (folders["1,000 tunes"] / f"{number}.mid").write_bytes(tunes[number % len(tunes)].read_bytes())
        (folders["1,000 bars"] / "a.mid").write_bytes(medley(tunes, 1000))
        (folders["10,000 bars"] / "a.mid").write_bytes(medley(tunes, 10_000))
        runs(200).save(folders["64 notes a bar"] / "a.mid")
        for name, folder in folders.items():
            yield Comparison(
                f"convert {name}",
                median_seconds(partial(convert, folder, output), 1),
                "mido, copying unchanged",
                median_seconds(partial(python, "-c", COPY, folder, output), 1),
            )
