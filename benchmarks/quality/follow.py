"""How near `--clock follow` puts its bar lines to the player's.

    python -m benchmarks.quality.follow [PERFORMANCES...] [--tunes KIND...] [--every N] [--no-bpm]

PERFORMANCES is a folder of NAME.mid in real time, NAME.beats.csv, and an index.csv with each one's
name, meter, and feel or kind. The engine runs whole, as in the daemon, and is judged by its beat events.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle.engine.engine import Engine
from livestyle.engine.events import Beat, Message
from livestyle.engine.offline import play
from livestyle.engine.setup import DEFAULT_BPM, MAX_BPM, MIN_BPM, Setup
from livestyle.files.config.presets import load_general, load_preset
from livestyle.files.song.reading import read_melodies
from livestyle.files.song.song import Reading
from livestyle.music.meter import Meter
from livestyle.music.timeline import MS_NS, SECOND_NS, bpm_at

BARS, DRIFT, ERROR_SECONDS, NEAR_SECONDS, TUNES_A_STYLE = 16, 0.08, 0.02, 0.07, 20
START_SECONDS, MOST_SECONDS = 5, 120


class Playing(NamedTuple):
    group: str
    meter: Meter
    messages: list[tuple[float, bytes]]  # timed in seconds
    lines: np.ndarray  # seconds of the bar lines that are judged
    bar_seconds: float  # what the player counts in


def tunes(variant: str) -> Iterator[Playing]:
    """Sixteen bars of dev tunes at 80 to 140 bpm, speeding up or slowing down steadily.

    They start from a downbeat, or from their `pickup`. With `slip` the last beat of bar 6 is left out, and
    only the bar lines from four bars later are judged.
    """
    random = np.random.default_rng(0)
    for folder in sorted(path for path in corpus_folder("dev", "").iterdir() if path.is_dir()):
        for path in sorted(folder.glob("*.mid"))[:TUNES_A_STYLE]:
            melody = read_melodies(path, Reading(pickup=0))[0]
            ticks, bar_ticks = melody.onset_ticks, melody.meter.bar_ticks
            downbeats = ticks[ticks % bar_ticks == 0]
            if not len(downbeats) or ticks[-1] < downbeats[0] + (BARS - 1) * bar_ticks:
                continue
            bars, lengths = (ticks - downbeats[0]) / bar_ticks, melody.length_ticks / bar_ticks
            lines, beat = np.arange(1.0, BARS), melody.meter.beat_quarters / melody.meter.bar_quarters
            kept = (bars >= (-0.5 if variant == "pickup" else 0)) & (bars < BARS)
            if (variant and folder.name == "gregorian") or (variant == "pickup" and not -0.5 <= bars[0] < 0):
                continue
            if variant == "slip":
                kept &= (bars < 6 - beat - 1e-9) | (bars >= 6)
                bars, lines = bars - beat * (bars >= 6), lines[9:] - beat
            bar_seconds, rate = 60 / random.uniform(80, 140) / beat, random.choice((-DRIFT, DRIFT)) / BARS
            onsets, ends, lines = (
                bar_seconds * np.log1p(rate * at) / rate
                for at in (bars[kept], (bars + 0.9 * lengths)[kept], lines)
            )
            errors = random.normal(0, ERROR_SECONDS, len(onsets))
            messages = [
                (seconds, bytes((status, pitch, 80)))
                for status, times in ((0x90, onsets + errors), (0x80, ends + errors))
                for seconds, pitch in zip(times.tolist(), melody.pitches[kept].tolist(), strict=True)
            ]
            yield Playing("tunes", melody.meter, sorted(messages), lines, bar_seconds)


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
            played = [
                (seconds, bytes(message.bytes()))
                for seconds, message in zip(times.tolist(), messages, strict=True)
                if -0.04 < seconds - lines[0] < MOST_SECONDS
                and (message.type[:4] == "note" or message.is_cc(64))
            ]
            group = row.get("kind") or (row["feel"] if row["feel"] in ("straight", "rubato") else "jazz")
            judged = lines[1:][lines[1:] < lines[0] + MOST_SECONDS]
            yield Playing(group, Meter.parse(row["meter"]), played, judged, float(np.diff(lines[:5]).mean()))


def near_lines(playing: Playing, is_told: bool, bank: list, general: object) -> tuple[np.ndarray, np.ndarray]:
    """For each true bar line, whether the engine had one near it, and the same for each of the engine's.

    The engine is told the meter, and perhaps the tempo.
    """
    bpm = bpm_at(playing.bar_seconds / playing.meter.bar_quarters * SECOND_NS, playing.meter)
    bpm = min(max(bpm, MIN_BPM), MAX_BPM) if is_told else DEFAULT_BPM
    engine = Engine(
        Setup(clock="follow", amount=0, meter=playing.meter, bpm=bpm), bank, general, lead_ns=36 * MS_NS
    )
    messages = [
        Message(round((seconds + START_SECONDS) * SECOND_NS), data) for seconds, data in playing.messages
    ]
    messages.append(Message(messages[-1].time_ns + 5 * SECOND_NS, b"\xfe"))
    ours = [
        out.time_ns / SECOND_NS for out in play(engine, messages) if isinstance(out, Beat) and out.beat == 1
    ]
    late = ours - (playing.lines[:, None] + START_SECONDS)
    near, is_judged = abs(late) <= NEAR_SECONDS, (late[0] >= -NEAR_SECONDS) & (late[-1] <= NEAR_SECONDS)
    return near.any(axis=1), near.any(axis=0)[is_judged]


def report(title: str, playings: Iterator[Playing], is_told: bool) -> None:
    bank, general = [load_preset("jig")], load_general()
    groups = defaultdict(list)
    for playing in playings:
        groups[playing.group].append(near_lines(playing, is_told, bank, general))
    for name, pieces in groups.items():
        met, right = (np.concatenate(each).mean() for each in zip(*pieces, strict=True))
        print(f"{title:16}{name:12}{len(pieces):8}{met:14.1%}{right:22.1%}", flush=True)


if __name__ == "__main__":
    kinds = ["drifting", "pickup", "slip"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("performances", nargs="*", type=Path)
    parser.add_argument("--tunes", nargs="*", choices=kinds, default=kinds, help="which kinds to play")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play only every Nth piece")
    parser.add_argument("--no-bpm", action="store_true", help="do not tell the engine the opening tempo")
    args = parser.parse_args()
    sets = [(folder.name, performances(folder)) for folder in args.performances]
    sets += [(kind, tunes("" if kind == "drifting" else kind)) for kind in args.tunes]
    near = f"within {NEAR_SECONDS * 1000:.0f} ms"
    print(f"{'Bar lines':28}{'pieces':>8}{near:>14}{'its own, as near':>22}")
    for title, playings in sets:
        report(title, islice(playings, 0, None, args.every), not args.no_bpm)
