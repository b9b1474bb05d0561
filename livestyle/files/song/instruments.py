"""The parts of a score, and which of them is the melody."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from livestyle.engine.input.bars import Press
from livestyle.engine.input.hands import Hands, top_line
from livestyle.engine.midi import DRUM_CHANNEL, KEY_PRESSURE, NOTE_ON
from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import MAX_NOTES, check_limit
from livestyle.files.formats.midi import LYRIC, TEXT, TRACK_NAME, Event, Score
from livestyle.files.song.barlines import tempo_map
from livestyle.music.timeline import SECOND_NS

_MELODY_NAME = re.compile(
    r"\b(melod|tune|played|vocal|voice|voix|voce|voz|sing|gesang|cant[ou]|sopran|lead|solo)", re.I
)
_BACKING_NAME = re.compile(
    r"\b(bass|acc|back|chord|harmon|pad|drum|perc|left|l\.?h\b|click|restyled|echo)", re.I
)


@dataclass(frozen=True, eq=False)
class Instrument:
    """The notes of one instrument, in order of onset. Times are in pulses."""

    track: int  # from 0, as are the channels
    channels: tuple[int, ...]
    name: str
    pitches: NDArray[np.int64]
    velocities: NDArray[np.int64]
    onsets: NDArray[np.int64]
    ends: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.pitches)

    def __str__(self) -> str:
        name = f' "{self.name}"' if self.name else ""
        first, last = self.channels[0] + 1, self.channels[-1] + 1
        channels = f"channel {first}" if first == last else f"channels {first} to {last}"
        return f"track {self.track + 1}{name}, {channels}"

    def rows(self) -> list[list[int]]:
        return np.column_stack([self.pitches, self.velocities, self.onsets, self.ends]).tolist()

    def top_line(self, score: Score) -> "Instrument":
        """The notes that the engine would take for the melody."""
        if (self.ends[:-1] <= self.onsets[1:]).all():
            return self
        pulses, clock = score.quarter_pulses, tempo_map(score)
        notes = [
            Press(0, pitch, velocity, onset / pulses, True, end / pulses)
            for pitch, velocity, onset, end in self.rows()
        ]
        start, end = notes[0].onset, notes[-1].onset + 1
        quarter_seconds = (clock.time_ns(end) - clock.time_ns(start)) / SECOND_NS / (end - start)

        def tops(first: int, last: int) -> list[int]:
            found, _ = top_line(notes[first:last], Hands(), math.inf, quarter_seconds)
            return [first + index for index in found]

        # A fiddler's odd double stop is no left hand, so each run of overlapping notes is heard afresh.
        cuts = np.flatnonzero(np.maximum.accumulate(self.ends[:-1]) <= self.onsets[1:]) + 1
        kept = [index for run in pairwise([0, *cuts.tolist(), len(notes)]) for index in tops(*run)]
        if len(kept) < 0.75 * len(notes) and not score.notated:
            kept = tops(0, len(notes))
        columns = (self.pitches, self.velocities, self.onsets, self.ends)
        return Instrument(self.track, self.channels, self.name, *(column[kept] for column in columns))


def find_instruments(score: Score) -> list[Instrument]:
    parts, count = [], 0
    for number, track in enumerate(score.tracks):
        channels = _notes_by_channel(track, score.quarter_pulses)
        count += sum(map(len, channels.values()))
        check_limit(count, MAX_NOTES, "notes")
        name = (
            next((message[2:] for _, message in track if message[:2] == TRACK_NAME), b"") if channels else b""
        )
        label = name.decode(errors="replace").strip("\0 ")
        parts += [
            Instrument(number, key, label, *np.array(notes).T)
            for key, notes in _instruments(channels).items()
        ]
    return parts


def _instruments(channels: dict[int, list[list[int]]]) -> dict[tuple[int, ...], list[list[int]]]:
    """An instrument a channel, unless one line goes round the channels, as from an MPE keyboard."""
    if len(channels) >= 3:
        rows = sorted(
            (onset, end, channel) for channel, notes in channels.items() for _, _, onset, end in notes
        )
        onsets, ends, channel = np.array(rows).T
        in_turn = np.mean(2 * onsets[1:] >= onsets[:-1] + ends[:-1]) > 0.8
        if in_turn and np.mean(np.diff(channel) != 0) > 0.8:
            return {tuple(sorted(channels)): sorted(chain(*channels.values()), key=itemgetter(2))}
    return {(channel,): channels[channel] for channel in sorted(channels)}


def _notes_by_channel(track: list[Event], quarter_pulses: int) -> dict[int, list[list[int]]]:
    """Pitch, velocity, onset and end. A note that is never released lasts a quarter.

    A key struck again while down ends its first note. The second lasts until both releases have come.
    """
    channels: dict[int, list[list[int]]] = defaultdict(list)
    latest: dict[int, list[int]] = {}
    owed: dict[int, int] = defaultdict(int)  # releases still to come
    down = set()
    for pulse, message in track:
        if message[0] >= KEY_PRESSURE:
            continue
        status, pitch, velocity = message
        key = (status & 15) << 7 | pitch
        if status >= NOTE_ON and velocity:
            if key in down:
                latest[key][3] = pulse
            latest[key] = note = [pitch, velocity, pulse, pulse + quarter_pulses]
            channels[status & 15].append(note)
            owed[key] += 1
            down.add(key)
        elif owed[key]:
            latest[key][3] = pulse
            owed[key] -= 1
            down.discard(key)
    return channels


def choose_instrument(score: Score, parts: list[Instrument], choice: str | None = None) -> Instrument:
    """The likeliest melody, among the parts that `choice` names if it is given."""
    if not parts:
        raise LivestyleError("has no notes")
    named = parts if choice is None else [part for part in parts if _is_named(part, choice)]
    if not named:
        raise LivestyleError(
            f"has no part {choice!r}; give --melody one of: {'; '.join(map(str, parts[:24]))}"
        )
    pitched = [part for part in named if part.channels != (DRUM_CHANNEL,)]
    if not pitched and choice is None:
        raise LivestyleError("has only drums (channel 10); if they are a melody, give --melody ch10")
    candidates = pitched or named
    if len(candidates) == 1:
        return candidates[0]
    return candidates[int(np.argmax(_melody_scores(score, candidates)))]


def _is_named(part: Instrument, choice: str) -> bool:
    match = re.fullmatch(
        r"\s*(?:(?:track)?\s*(\d{1,5}))?[\s,:]*(?:(?:channel|ch|(?<=:))\s*(\d\d?))?\s*", choice, re.I
    )
    if not match:
        return choice.strip().casefold() in part.name.casefold()
    track, channel = match.groups()
    on_track = not track or int(track) == part.track + 1
    return on_track and (not channel or int(channel) - 1 in part.channels)


def _melody_scores(score: Score, parts: list[Instrument]) -> list[float]:
    """A melody is one high line that moves by step, plays for much of the piece and carries the words."""
    quarter = score.quarter_pulses
    lines = [part.top_line(score) for part in parts]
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
