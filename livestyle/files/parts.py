"""The parts of a score, and which of them is the melody."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.files.limits import MAX_NOTES, check_limit
from livestyle.files.midi import LYRIC, NOTE_ON, TEXT, TRACK_NAME, Event, Score

DRUM_CHANNEL = 9
_MELODY_NAME = re.compile(
    r"\b(melod|tune|played|vocal|voice|voix|voce|voz|sing|gesang|cant[ou]|sopran|lead|solo)", re.I
)
_BACKING_NAME = re.compile(
    r"\b(bass|acc|back|chord|harmon|pad|drum|perc|left|l\.?h\b|click|restyled|echo)", re.I
)


@dataclass(frozen=True, eq=False)
class Part:
    """The notes of one track on one channel, in order of onset. Times are in pulses."""

    track: int  # from 0, as is the channel
    channel: int
    name: str
    pitches: NDArray[np.int64]
    velocities: NDArray[np.int64]
    onsets: NDArray[np.int64]
    ends: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.pitches)

    def __str__(self) -> str:
        name = f' "{self.name}"' if self.name else ""
        return f"track {self.track + 1}{name}, channel {self.channel + 1}"

    def top_line(self, chord_pulses: float) -> "Part":
        """The highest note of each chord, unless a higher note is held through most of it."""
        gaps = np.diff(self.onsets)
        if (gaps > 0).all() and (self.ends[:-1] <= self.onsets[1:]).all():
            return self
        pitches, onsets, ends = self.pitches.tolist(), self.onsets.tolist(), self.ends.tolist()
        kept = [0]
        for note in range(1, len(pitches)):
            top = kept[-1]
            overlap = min(ends[top], ends[note]) - onsets[note]
            held_through = 2 * overlap > ends[note] - onsets[note] and overlap > 2 * chord_pulses
            together = onsets[note] - onsets[top] <= (chord_pulses if overlap > chord_pulses else 0)
            if pitches[note] > pitches[top] and together:
                kept[-1] = note
            elif not (together or (held_through and pitches[note] < pitches[top])):
                kept.append(note)
        columns = (self.pitches, self.velocities, self.onsets, self.ends)
        return Part(self.track, self.channel, self.name, *(column[kept] for column in columns))


def find_parts(score: Score) -> list[Part]:
    parts, count = [], 0
    for number, track in enumerate(score.tracks):
        channels = _notes_by_channel(track, score.quarter_pulses)
        count += sum(map(len, channels.values()))
        check_limit(count, MAX_NOTES, "notes")
        name = (
            next((message[2:] for _, message in track if message[:2] == TRACK_NAME), b"") if channels else b""
        )
        for channel, notes in sorted(channels.items()):
            parts.append(
                Part(number, channel, name.decode(errors="replace").strip("\0 "), *np.array(notes).T)
            )
    return parts


def _notes_by_channel(track: list[Event], quarter_pulses: int) -> dict[int, list[list[int]]]:
    """Pitch, velocity, onset and end. A note that is never released lasts a quarter."""
    channels: dict[int, list[list[int]]] = defaultdict(list)
    held: dict[int, list[int]] = {}
    owed: dict[int, int] = defaultdict(int)  # releases still to come for notes that were struck again
    for pulse, message in track:
        if message[0] >= 0xA0:
            continue
        status, pitch, velocity = message
        key = (status & 15) << 7 | pitch
        note = held.pop(key, None)
        if note:
            note[3] = pulse
        if status >= NOTE_ON and velocity:
            owed[key] = pulse if note else -1
            held[key] = note = [pitch, velocity, pulse, pulse + quarter_pulses]
            channels[status & 15].append(note)
        elif note and owed[key] == pulse:
            # The attack was written before the release of the note that it follows.
            owed[key], held[key], note[3] = -1, note, pulse + quarter_pulses
    return channels


def choose_part(score: Score, parts: list[Part], choice: str | None = None) -> Part:
    """The likeliest melody, among the parts that `choice` names if it is given."""
    if not parts:
        raise LivestyleError("has no notes")
    named = parts if choice is None else [part for part in parts if _is_named(part, choice)]
    if not named:
        raise LivestyleError(
            f"has no part {choice!r}; give --melody one of: {'; '.join(map(str, parts[:24]))}"
        )
    pitched = [part for part in named if part.channel != DRUM_CHANNEL]
    if not pitched and choice is None:
        raise LivestyleError("has only drums (channel 10); if they are a melody, give --melody ch10")
    candidates = pitched or named
    if len(candidates) == 1:
        return candidates[0]
    return candidates[int(np.argmax(_melody_scores(score, candidates)))]


def _is_named(part: Part, choice: str) -> bool:
    match = re.fullmatch(
        r"\s*(?:(?:track)?\s*(\d{1,5}))?[\s,:]*(?:(?:channel|ch|(?<=:))\s*(\d\d?))?\s*", choice, re.I
    )
    if not match:
        return choice.strip().casefold() in part.name.casefold()
    track, channel = match.groups()
    return (
        int(track or part.track + 1) == part.track + 1
        and int(channel or part.channel + 1) == part.channel + 1
    )


def _melody_scores(score: Score, parts: list[Part]) -> list[float]:
    """A melody is one high line that moves by step, plays for much of the piece and carries the words."""
    quarter = score.quarter_pulses
    lines = [part.top_line(quarter / 16) for part in parts]
    spans = [len(np.unique(line.onsets // (4 * quarter))) for line in lines]
    syllables = np.array([pulse for pulse, _ in score.events(LYRIC) or score.events(TEXT) if pulse])
    scores = []
    for part, line, span in zip(parts, lines, spans, strict=True):
        steps = np.abs(np.diff(line.pitches, append=line.pitches[-1]))
        sung = np.isin(line.onsets * 4 // quarter, syllables * 4 // quarter).sum()
        scores.append(
            min(line.pitches.mean() - 60, 18) / 8
            + 2.0 * len(line) / len(part)
            + 1.5 * np.log(span / max(spans))
            + 2.0 * np.mean((steps > 0) & (steps <= 4))
            + min(len(np.unique(line.pitches)), 8) / 4
            + (12.0 * (sung / max(len(line), len(syllables))) ** 2 if len(syllables) >= 8 else 0)
            + (-3.0 if _BACKING_NAME.search(part.name) else 5.0 if _MELODY_NAME.search(part.name) else 0)
        )
    return scores
