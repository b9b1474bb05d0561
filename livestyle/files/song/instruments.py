"""The instruments of a score, each with its notes."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from livestyle.engine.input.bends import Bends
from livestyle.engine.midi import KEY_PRESSURE, NOTE_ON
from livestyle.files.formats.limits import MAX_INSTRUMENTS, MAX_NOTES, as_text, check_limit
from livestyle.files.formats.midi import TRACK_NAME, Event, Score
from livestyle.files.song.channels import group_channels
from livestyle.files.song.percussion import find_percussion
from livestyle.files.song.top_line import line_indices
from livestyle.music.presses import PLAIN_RELEASE, Keys, Press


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
    percussion: bool = False

    def __len__(self) -> int:
        return len(self.pitches)

    def __str__(self) -> str:
        name = f' "{self.name}"' if self.name else ""
        first, last = self.channels[0] + 1, self.channels[-1] + 1
        channels = f"channel {first}" if first == last else f"channels {first} to {last}"
        return f"track {self.track + 1}{name}, {channels}"

    def rows(self) -> list[list[int]]:
        return np.column_stack([self.pitches, self.velocities, self.onsets, self.ends]).tolist()

    def is_bare(self) -> bool:
        """Return whether it is one line: each note begins before the next, and is over by the middle of
        it.
        """
        in_turn = (2 * self.ends[:-1] <= self.onsets[1:] + self.ends[1:]) & (
            self.onsets[:-1] < self.onsets[1:]
        )
        return bool(in_turn.all())

    def top_line(self, score: Score) -> "Instrument":
        """Return the notes that the engine would take for the melody, with each doubled note once."""
        kept = line_indices(score, self.pitches, self.velocities, self.onsets, self.ends, bare=self.is_bare())
        if len(kept) == len(self):
            return self
        columns = ("pitches", "velocities", "onsets", "ends")
        return replace(self, **{column: getattr(self, column)[kept] for column in columns})


def find_instruments(score: Score) -> list[Instrument]:
    """Return every instrument that has notes, in order of track and channel."""
    attacks = sum(m[0] & 0xF0 == NOTE_ON and m[2] > 0 for track in score.tracks for _, m in track)
    check_limit(attacks, MAX_NOTES, "notes")
    instruments, percussion = [], find_percussion(score)
    for number, track in enumerate(score.tracks):
        by_channel = _notes_by_channel(track, score.quarter_pulses)
        notes = {channel: np.array(rows) for channel, rows in by_channel.items()}
        pitched = {channel: rows for channel, rows in notes.items() if (number, channel) not in percussion}
        drums = [(channel,) for channel in notes if channel not in pitched]
        for channels in sorted(group_channels(track, pitched) + drums):
            rows = np.concatenate([notes[channel] for channel in channels])
            pitches, velocities, onsets, ends = rows[np.argsort(rows[:, 2], kind="stable")].T
            instruments.append(
                Instrument(
                    number, channels, _name(track), pitches, velocities, onsets, ends, channels in drums
                )
            )
        check_limit(len(instruments), MAX_INSTRUMENTS, "instruments")
    return instruments


def _name(track: list[Event]) -> str:
    name = next((message[2:202] for _, message in track if message[:2] == TRACK_NAME), b"").strip(b"\0 ")
    return name.decode() if name.isascii() else as_text(name)  # most files need not load the decoder


def _notes_by_channel(track: list[Event], quarter_pulses: int) -> dict[int, list[list[int]]]:
    """Return the sounding pitch, velocity, onset and end of each note. One never released lasts a quarter."""
    keys, presses, bends = Keys(overlap=0), [], Bends()
    bent: dict[Press, int] = {}
    for pulse, message in track:
        if message[0] >= KEY_PRESSURE:
            bends.hear(pulse, message)
            continue
        status, pitch, velocity = message
        if status >= NOTE_ON and velocity:
            presses.append(Press(status & 15, pitch, velocity, pulse))
            keys.strike(presses[-1])
        elif (ended := keys.release(status & 15, pitch, pulse, PLAIN_RELEASE)) and bends.in_use:
            bent[ended] = bends.sounding_pitch(ended, pulse)
    channels: dict[int, list[list[int]]] = defaultdict(list)
    for press in presses:
        end = press.onset + quarter_pulses if press.end is None else press.end
        channels[press.channel].append(
            [bent.get(press, press.pitch), press.velocity, int(press.onset), int(end)]
        )
    return channels
