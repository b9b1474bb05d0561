"""Reads songs with their chords and keys, for fitting and measuring the harmony tracker.

A folder has an index.csv of `style,file,meter,tonic,mode,split`. In each MIDI file, tick 0 is a downbeat and
the first track is the melody. NAME.chords.csv, if there is one, has `quarters,notes` with the root first.
"""

import csv
from bisect import bisect_right
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import symusic

from livestyle.harmony.tracker import Sound
from livestyle.music.chords import QUALITIES, Chord
from livestyle.music.key import Key
from livestyle.music.meter import Meter

Changes = list[tuple[float, Chord | None]]  # each chord with the tick at which it starts


class Song(NamedTuple):
    style: str
    meter: Meter
    sounds: list[Sound]  # in order of onset
    changes: Changes
    key: Key | None

    def chord_at(self, tick: float) -> Chord | None:
        index = bisect_right(self.changes, tick, key=lambda change: change[0])
        return self.changes[index - 1][1] if index else None

    def commonest_root(self) -> int:
        return Counter(chord.root for _, chord in self.changes if chord).most_common(1)[0][0]

    def bare(self) -> "Song":
        return self._replace(sounds=[sound for sound in self.sounds if sound.melody])


def read_songs(folder: Path, split: str, style: str) -> list[Song]:
    with (folder / "index.csv").open(encoding="utf-8", newline="") as index:
        rows = [row for row in csv.DictReader(index) if (row["split"], row["style"]) == (split, style)]
    return [_read_song(folder / row["file"], row) for row in rows]


def _read_song(path: Path, row: dict[str, str]) -> Song:
    meter, score = Meter.parse(row["meter"].replace("free", "4/4")), symusic.Score(path)
    pulse_ticks = meter.quarter_ticks / score.ticks_per_quarter
    sounds = []
    for track in (track for track in score.tracks if not track.is_drum):
        melody = track.name == "melody" or len(score.tracks) == 1
        pedals = sorted((pedal.time, pedal.end) for pedal in track.pedals)
        notes = track.notes.numpy()
        for onset, length, pitch in zip(
            *(notes[n].tolist() for n in ("time", "duration", "pitch")), strict=True
        ):
            end = onset + length
            if pedal := bisect_right(pedals, (end, 0)):
                end = max(end, pedals[pedal - 1][1])
            sounds.append(Sound(onset * pulse_ticks, end * pulse_ticks, pitch, melody))
    changes: Changes = []
    if (labels := path.with_suffix(".chords.csv")).exists():
        with labels.open(encoding="utf-8", newline="") as table:
            changes = [
                (float(label["quarters"]) * meter.quarter_ticks, _chord(label["notes"]))
                for label in csv.DictReader(table)
            ]
    key = Key.parse(f"{row['tonic']} {row['mode']}") if row["mode"] in ("major", "minor") else None
    return Song(row["style"], meter, sorted(sounds), changes, key)


@cache
def _chord(names: str) -> Chord | None:
    """The chord on the first note that has the most of these notes. A sixth chord is thus its triad."""
    notes = [Key.parse(name).tonic for name in names.split()]
    if not notes:
        return None
    chords = [Chord(notes[0], quality) for quality in QUALITIES]
    return max(chords, key=lambda chord: sum(1 if note in notes else -2 for note in chord.pitch_classes))
