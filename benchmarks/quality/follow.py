"""How near `--clock follow` puts its bar lines to the player's.

    python -m benchmarks.quality.follow [PERFORMANCES]

PERFORMANCES is a folder of NAME.mid in real time, NAME.beats.csv, and an index.csv with each one's
name, meter and feel. The engine runs whole, as in the daemon, and is judged by its beat events.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle.engine.engine import Engine
from livestyle.engine.events import Beat, Message
from livestyle.engine.offline import play
from livestyle.engine.setup import MAX_BPM, MIN_BPM, ClockSource, Setup
from livestyle.files.config.presets import load_general, load_preset
from livestyle.files.song.reading import read_melodies
from livestyle.music.meter import Meter
from livestyle.music.timeline import MS_NS, SECOND_NS, bpm_at

BARS, DRIFT, ERROR_SECONDS, NEAR_SECONDS, TUNES_A_STYLE = 16, 0.08, 0.02, 0.07, 20


class Playing(NamedTuple):
    group: str
    meter: Meter
    onsets: np.ndarray  # seconds; the first is a downbeat
    lines: np.ndarray  # seconds, from that downbeat on
    bar_seconds: float  # what the player counts in


def drifting_tunes() -> Iterator[Playing]:
    """Sixteen bars of dev tunes from a downbeat, speeding up or slowing down steadily from 80 to 140 bpm."""
    random = np.random.default_rng(0)
    for folder in sorted(path for path in corpus_folder("dev", "").iterdir() if path.is_dir()):
        for path in sorted(folder.glob("*.mid"))[:TUNES_A_STYLE]:
            melody = read_melodies(path)[0]
            bars = melody.onset_ticks / melody.meter.bar_ticks
            downbeats = bars[bars % 1 == 0]
            if not melody.metrical or not len(downbeats) or bars[-1] < downbeats[0] + BARS - 1:
                continue
            bars = bars[(bars >= downbeats[0]) & (bars < downbeats[0] + BARS)] - downbeats[0]
            bar_seconds = (
                60 / random.uniform(80, 140) * melody.meter.bar_quarters / melody.meter.beat_quarters
            )
            rate = random.choice((-DRIFT, DRIFT)) / BARS
            onsets, lines = (bar_seconds * np.log1p(rate * at) / rate for at in (bars, np.arange(BARS)))
            onsets = np.sort(onsets + random.normal(0, ERROR_SECONDS, len(onsets)))
            yield Playing(folder.name, melody.meter, onsets, lines, bar_seconds)


def performances(folder: Path) -> Iterator[Playing]:
    """Each from its first downbeat that has a note, with the tempo of the next four bars."""
    with (folder / "index.csv").open() as index:
        for row in csv.DictReader(index):
            beats = np.loadtxt(folder / f"{row['name']}.beats.csv", delimiter=",", skiprows=1)
            messages = list(mido.MidiFile(folder / f"{row['name']}.mid"))
            times = np.cumsum([message.time for message in messages])
            onsets = times[[message.type == "note_on" and message.velocity > 0 for message in messages]]
            lines = beats[(beats[:, 1] == 1) & (beats[:, 0] <= onsets[-1]), 0]
            lines = lines[np.argmax(abs(lines[:, None] - onsets).min(axis=1) < 0.04) :]
            onsets = onsets[onsets > lines[0] - 0.04]
            group = row["feel"] if row["feel"] in ("straight", "rubato") else "jazz"
            yield Playing(group, Meter.parse(row["meter"]), onsets, lines, float(np.diff(lines[:5]).mean()))


def near_lines(playing: Playing, clock: ClockSource, bank: list, general: object) -> np.ndarray:
    """For each bar line after the first, whether the engine had one near it."""
    bpm = bpm_at(playing.bar_seconds / playing.meter.bar_quarters * SECOND_NS, playing.meter)
    setup = Setup(clock=clock, amount=0, meter=playing.meter, bpm=min(max(bpm, MIN_BPM), MAX_BPM))
    times_ns = [round((seconds + 1) * SECOND_NS) for seconds in playing.onsets.tolist()]
    messages = [Message(at, bytes((status, 60, 64))) for at in times_ns for status in (0x90, 0x80)]
    messages.append(Message(times_ns[-1] + 5 * SECOND_NS, b"\xfe"))
    output = play(Engine(setup, bank, general, lead_ns=36 * MS_NS), messages)
    ours = (
        np.array([out.time_ns for out in output if isinstance(out, Beat) and out.beat == 1]) / SECOND_NS - 1
    )
    return abs(playing.lines[1:, None] - ours).min(axis=1) <= NEAR_SECONDS


def report(title: str, playings: Iterator[Playing]) -> None:
    bank, general = [load_preset("jig")], load_general()
    groups = defaultdict(list)
    for playing in playings:
        groups[playing.group].append([near_lines(playing, c, bank, general) for c in ("follow", "internal")])
    print(f"\n{title}: bar lines within {NEAR_SECONDS * 1000:.0f} ms")
    print(f"{'':12}{'pieces':>8}{'follow':>8}{'fixed':>8}")
    for name, pieces in [*groups.items(), ("all", [piece for group in groups.values() for piece in group])]:
        follow, fixed = (np.concatenate(column).mean() for column in zip(*pieces, strict=True))
        print(f"{name:12}{len(pieces):8}{follow:8.1%}{fixed:8.1%}")


if __name__ == "__main__":
    report("Dev tunes with timing error and drift", drifting_tunes())
    for name in sys.argv[1:]:
        report("Performances", performances(Path(name)))
