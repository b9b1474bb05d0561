"""How well the bar lines of files are kept, moved and found.

    python -m benchmarks.quality.beats [kept] [found] [learned]

`kept` reads the dev melodies and songs. `found` and `learned` read recordings/ and performances/ beside
them, where each NAME.mid has a NAME.beats.csv and a row in index.csv.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle.files.config.presets import load_general
from livestyle.files.formats.midi import Score, meter_message, note_events, parse_midi
from livestyle.files.song.barlines import written_meters
from livestyle.files.song.instruments import find_instruments
from livestyle.files.song.reading import find_scores, read_melodies, read_tunes
from livestyle.files.song.song import Reading, Song, find_tune
from livestyle.models.steps import melody_steps
from livestyle.models.torus import Mixture
from livestyle.music.notes import Melody
from livestyle.training.style import train_style

NEAR_SECONDS, EXCERPT_BEATS = 0.07, 32
# Their opening notes are as often syncopations, or have no bar lines, as they are pickups.
WITHOUT_PICKUPS = ("jazz", "blues", "gregorian")
Figure = tuple[str, float]


def data_folder(name: str) -> Path:
    return corpus_folder("dev", "").parents[1] / name


def cut(score: Score, start: int, end: float, player: np.random.Generator | None = None) -> Song:
    """These pulses of a score as a file at 120 bpm. A player adds 20 ms of error and an uneven touch."""
    tracks = [[(0, meter_message(written_meters(score)[0][1]))]]
    for instrument in find_instruments(score):
        rows = np.array(instrument.rows())
        rows = rows[(rows[:, 2] >= start) & (rows[:, 2] < end)]
        rows[:, 2:] = np.minimum(rows[:, 2:], end) - start
        if player:
            rows[:, 2:] += np.rint(player.normal(0, 0.04 * score.quarter_pulses, (len(rows), 1))).astype(int)
            rows[:, 1] = player.integers(55, 110, len(rows))
        tracks.append(note_events(rows.clip(0).tolist(), instrument.channels[0]))
    return find_tune(replace(score, tracks=tracks))


def is_moved(song: Song) -> bool:
    return song.lines.tempo is not song.clock or list(song.lines.meters) != written_meters(song.score)


def kept() -> Iterator[Figure]:
    random = np.random.default_rng(0)
    for kind in ("melodies", "songs"):
        for path in find_scores([data_folder(kind) / "dev"]):
            score = parse_midi(path.read_bytes())
            whole = find_tune(score)
            yield f"right {kind}, moved", is_moved(whole)
            meter, onsets = written_meters(score)[0][1], whole.part.onsets
            bar, length = (
                round(q * score.quarter_pulses)
                for q in (meter.bar_quarters, EXCERPT_BEATS * meter.beat_quarters)
            )
            start = bar * int(random.integers(max((onsets[-1] - length) // bar, 0) + 1))
            if ((onsets >= start) & (onsets < start + length)).sum() >= 16:
                yield f"excerpts of {kind}, moved", is_moved(cut(score, start, start + length))
                yield f"played excerpts of {kind}, moved", is_moved(cut(score, start, start + length, random))
            first = min(int(each.onsets[0]) for each in find_instruments(score))
            if path.parent.name not in WITHOUT_PICKUPS and bar / 2 <= first < bar:
                line = cut(score, first, 1e9).lines.meters[0][0] * score.quarter_pulses
                yield f"pickups of {kind}, moved rightly", round(line) == -first
                yield f"pickups of {kind}, moved wrongly", round(line) not in (0, -first)


def f_measure(found: np.ndarray, truth: np.ndarray) -> float:
    found = found[(found > truth[0] - NEAR_SECONDS) & (found < truth[-1] + NEAR_SECONDS)]
    hits = (abs(found[:, None] - truth).min(axis=1) <= NEAR_SECONDS).sum()
    return 2 * min(hits, len(truth)) / (len(found) + len(truth))


def recorded(name: str) -> Iterator[tuple[str, Path]]:
    with (data_folder(name) / "index.csv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index):
            yield row.get("kind", "single lines"), data_folder(name) / f"{row['name']}.mid"


def found() -> Iterator[Figure]:
    for kind, path in [*recorded("recordings"), *recorded("performances")]:
        truth = np.loadtxt(path.with_suffix(".beats.csv"), delimiter=",", skiprows=1)
        (song,) = read_tunes(path).tunes
        times_ns, downbeats, _ = song.beats()
        seconds = np.array(times_ns) / 1e9
        lines = f_measure(seconds[downbeats], truth[truth[:, 1] == 1, 0])
        yield f"{kind}, F of beats", f_measure(seconds, truth[:, 0])
        yield f"{kind}, F of bar lines", lines
        is_sure = song.metrical and "unsure" not in song.placing
        yield f"F of bar lines when {'sure' if is_sure else 'unsure'}", lines


def bits(mixture: Mixture, melodies: list[Melody]) -> float:
    """Of each note's pitch class and onset, with the key and the sub-style followed from bar to bar."""
    nats, notes = 0.0, 0
    for melody in melodies:
        steps, belief = mixture.step_log_likelihoods(melody_steps(melody)), mixture.initial
        bars = np.flatnonzero(np.diff(melody.bar_numbers()[-len(steps) :], prepend=-1))
        for logs in np.add.reduceat(steps.reshape(len(steps), -1).astype(float), bars):
            joint = belief * np.exp(logs - logs.max())
            nats -= logs.max() + np.log(joint.sum())
            belief = joint / joint.sum() @ mixture.transition
        notes += len(steps)
    return nats / notes / np.log(2)


def learned() -> Iterator[Figure]:
    """Bits a note on other dev pop songs, for styles from five recordings or from their barred copies."""
    songs, general = data_folder("songs") / "dev" / "pop", load_general()
    pairs = [(path, songs / path.name) for _, path in recorded("recordings") if (songs / path.name).exists()]
    others = [path for path in find_scores([songs]) if path not in dict(pairs).values()]
    held_out = [melody for path in others for melody in read_melodies(path, Reading(pickup=0))]
    for first in range(0, len(pairs) - 4, 5):
        recordings, barred = zip(*pairs[first : first + 5], strict=True)
        for name, paths, pickup in (
            ("as found", recordings, None),
            ("on their own grids", recordings, 0),
            ("barred", barred, 0),
        ):
            melodies = [melody for path in paths for melody in read_melodies(path, Reading(pickup=pickup))]
            yield (
                f"bits a note from five songs {name}",
                bits(train_style(melodies, general).model.mixture, held_out),
            )


def main() -> None:
    for part in (kept, found, learned):
        figures = defaultdict(list)
        for what, value in part() if part.__name__ in sys.argv[1:] or not sys.argv[1:] else ():
            figures[what].append(value)
        for what, values in sorted(figures.items()):
            is_count = isinstance(values[0], bool)
            print(f"{what:50} {sum(values) if is_count else round(np.mean(values), 3):6} of {len(values)}")


if __name__ == "__main__":
    main()
