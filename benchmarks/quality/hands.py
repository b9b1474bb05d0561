"""How many notes of bare lines are lost to the other roles, and what a call of `assign_roles` costs.

python -m benchmarks.quality.hands

The lines are the dev melodies, and the recordings in a `performances` folder beside the corpus.
"""

import time
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import corpus_folder
from livestyle.engine.input.roles import Hands, Role, assign_roles
from livestyle.files.formats.midi import parse_midi
from livestyle.files.song.barlines import tempo_map
from livestyle.files.song.instruments import find_instruments
from livestyle.music.timeline import SECOND_NS

VIEWS = {"a bar": 4.0, "a beat": 1.0, "none": 0.0}  # by delay, the quarters in view
WAYS = {"as it is": (0, 0.0), "two octaves down": (-24, 0.0), "down, and 80 ms more legato": (-24, 0.08)}
NOTES_A_LINE = 300


class Key(NamedTuple):
    channel: int
    pitch: int
    velocity: int
    onset: float
    end: float


def read_line(path: Path) -> tuple[list[Key], float]:
    score = parse_midi(path.read_bytes())
    clock, pulses = tempo_map(score), score.quarter_pulses
    rows = find_instruments(score)[0].rows()[:NOTES_A_LINE]
    keys = [Key(0, pitch, velocity, onset / pulses, end / pulses) for pitch, velocity, onset, end in rows]
    return keys, (clock.time_ns(1) - clock.time_ns(0)) / SECOND_NS


def settled_roles(keys: list[Key], quarter_seconds: float, view: float) -> tuple[list[Role], int]:
    """The roles as the engine settles them, the older half of the view at a time, and the number of calls."""
    onsets, hands, now, calls = [key.onset for key in keys], Hands(), view - 0.1, 0
    roles: list[Role] = []
    while (first := len(roles)) < len(keys):
        now = now if view else onsets[first]
        last = bisect_right(onsets, now) if view else first + 1
        settle = bisect_left(onsets, now - view / 2) - first if view else 1
        found, _, hands = assign_roles(keys[first:last], hands, now, quarter_seconds, settle)
        roles += found[:settle]
        now, calls = now + view / 2, calls + 1
    return roles, calls


def main() -> None:
    dev = corpus_folder("dev", "")
    sets = {"melodies": dev.glob("*/*.mid"), "performances": dev.parent.parent.glob("performances/*.mid")}
    for name, paths in sets.items():
        lines = [read_line(path) for path in sorted(paths)]
        total = sum(len(keys) for keys, _ in lines)
        print(f"{len(lines)} {name}, {total} notes")
        for way, (semitones, legato_seconds) in WAYS.items() if lines else ():
            played = [
                (
                    [
                        k._replace(pitch=k.pitch + semitones, end=k.end + legato_seconds / seconds)
                        for k in keys
                    ],
                    seconds,
                )
                for keys, seconds in lines
            ]
            for delay, view in VIEWS.items():
                start = time.process_time()
                results = [settled_roles(keys, seconds, view) for keys, seconds in played]
                call_us = (time.process_time() - start) / sum(calls for _, calls in results) * 1e6
                lost = total - sum(roles.count(Role.MELODY) for roles, _ in results)
                print(
                    f"  {way:28} delay {delay:7} lost {lost:4} ({lost / total:.3%})  {call_us:.0f} µs a call"
                )


if __name__ == "__main__":
    main()
