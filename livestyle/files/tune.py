"""A score with its melody and its bar lines found."""

from dataclasses import dataclass

import numpy as np

from livestyle.files.barlines import Section, Warp, tempo_map, written_sections
from livestyle.files.midi import Score
from livestyle.files.parts import Part, choose_part, find_parts
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody


@dataclass(frozen=True)
class Reading:
    """What the user knows about a file. Whatever is None is read from it, or inferred."""

    melody: str | None = None  # a track's number or part of its name, or a channel such as ch3
    meter: Meter | None = None
    bpm: float | None = None


@dataclass(frozen=True, eq=False)
class Tune:
    score: Score
    part: Part
    line: Part
    sections: list[Section]
    seconds: Warp
    metrical: bool
    remarks: tuple[str, ...]

    def melodies(self) -> list[Melody]:
        found = []
        starts = [section.start_pulse for section in self.sections[1:]]
        owner = np.searchsorted(starts, self.line.onsets, side="right")
        for number, section in enumerate(self.sections):
            notes = np.flatnonzero(owner == number)
            if len(notes):
                onsets = np.floor(section.ticks(self.line.onsets[notes]) + 0.5).astype(np.int64)
                ends = np.floor(section.ticks(self.line.ends[notes]) + 0.5).astype(np.int64)
                main = np.diff(onsets, append=onsets[-1] + 1) > 0
                lengths = np.maximum(ends - onsets, 1)
                found.append(
                    Melody(
                        self.line.pitches[notes][main],
                        onsets[main],
                        lengths[main],
                        section.meter,
                        self.score.name,
                    )
                )
        return found


def find_tune(score: Score, reading: Reading) -> Tune:
    parts = find_parts(score)
    part = choose_part(score, parts, reading.melody)
    remarks = [f"the melody is taken from {part}"] if len(parts) > 1 else []
    line = part.top_line(score.quarter_pulses / 16)
    return Tune(score, part, line, written_sections(score), tempo_map(score), True, tuple(remarks))
