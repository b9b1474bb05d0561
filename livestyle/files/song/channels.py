"""Which channels of a track make up one instrument.

As a rule each channel is an instrument. But an MPE keyboard gives each note the next free channel,
and a MIDI guitar gives each string its own.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from livestyle.engine.midi import PROGRAM
from livestyle.files.formats.midi import Event
from livestyle.files.song.percussion import mpe_zones

Notes = dict[int, NDArray[np.int64]]  # by channel: rows of pitch, velocity, onset and end

_GUITAR_PROGRAMS = range(24, 40)  # with the basses
_STRINGS = range(4, 8)
_STRING_SEMITONES = 24  # two octaves of frets


def group_channels(track: list[Event], notes: Notes) -> list[tuple[int, ...]]:
    """Return the channels of each instrument. `notes` has the track's pitched channels."""
    if len(notes) < 2:
        return [(channel,) for channel in notes]
    groups: list[list[int]] = []
    left = sorted(notes)
    for zone in mpe_zones(track):
        groups.append([channel for channel in left if channel in zone])
        left = [channel for channel in left if channel not in zone]
    if len(left) >= 3 and _is_small_zone(notes, left):
        groups, left = [*groups, left], []
    programs = {message[0] & 15: message[1] for _, message in track if message[0] & 0xF0 == PROGRAM}
    alike: dict[int, list[int]] = defaultdict(list)
    for channel in left:
        alike[programs.get(channel, -1)].append(channel)
    for program, channels in alike.items():
        is_guitar = program in _GUITAR_PROGRAMS and _are_strings(notes, channels)
        line = channels if is_guitar else _shared_line(notes, channels)
        groups += [line, *([channel] for channel in channels if channel not in line)]
    return sorted(tuple(group) for group in groups if group)


def _merged(notes: Notes, channels: list[int]) -> tuple[NDArray[np.int64], ...]:
    """Return the pitches and channels of their notes in order, and whether each waits for the one before.

    A note has waited if the one before it is at least half over, which allows for legato.
    """
    rows = np.concatenate([notes[channel] for channel in channels])
    owners = np.repeat(channels, [len(notes[channel]) for channel in channels])
    order = np.lexsort((rows[:, 3], rows[:, 2]))
    pitches, _, onsets, ends = rows[order].T
    return pitches, owners[order], 2 * onsets[1:] >= onsets[:-1] + ends[:-1]


def _is_small_zone(notes: Notes, channels: list[int]) -> bool:
    """Return whether they play one line that changes channel at almost every note."""
    _, owners, waits = _merged(notes, channels)
    return bool(waits.mean() > 0.8 and np.mean(np.diff(owners) != 0) > 0.8)


def _shared_line(notes: Notes, channels: list[int]) -> list[int]:
    """Those of the channels that hand one line back and forth by small steps, or none."""
    while len(channels) > 1:
        pitches, owners, waits = _merged(notes, channels)
        is_alone = np.append(waits, True) & np.append(True, waits)
        shares = {channel: float(is_alone[owners == channel].mean()) for channel in channels}
        worst = min(channels, key=shares.__getitem__)
        if shares[worst] >= 0.6:
            handed = np.diff(owners) != 0
            is_line = handed.mean() >= 0.15 and np.median(abs(np.diff(pitches)[handed])) <= 7
            return channels if is_line else []
        # Another instrument is among them. Leave out the channel without which the rest overlap least.
        rests = [[other for other in channels if other != channel] for channel in channels]
        channels = max(
            rests, key=lambda rest: _merged(notes, rest)[2].sum() / max(_count(notes, rest) - 1, 1)
        )
    return []


def _count(notes: Notes, channels: list[int]) -> int:
    return sum(len(notes[channel]) for channel in channels)


def _are_strings(notes: Notes, channels: list[int]) -> bool:
    """Return whether these could be a guitar's strings: neighbours, each with one note at a time."""
    return (
        len(channels) in _STRINGS
        and channels[-1] - channels[0] in range(_STRINGS.stop - 1)
        and all(np.ptp(notes[channel][:, 0]) <= _STRING_SEMITONES for channel in channels)
        and all(_merged(notes, [channel])[2].all() for channel in channels)
    )
