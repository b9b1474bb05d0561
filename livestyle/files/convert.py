"""Restyle the melody of a score through the engine, and keep all else as it was."""

import math
from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter

from livestyle.engine.events import Message, Notice
from livestyle.engine.midi import DRUM_CHANNEL, KEY_PRESSURE
from livestyle.engine.offline import restyle_messages
from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import MAX_QUARTER_PULSES, Event, Score
from livestyle.files.song.song import Song
from livestyle.models.preset import Preset
from livestyle.models.style import General

_FEWEST_QUARTER_PULSES = 96


def convert_song(
    tune: Song,
    preset: Preset,
    general: General,
    setup: Setup,
    *,
    source: Preset | None = None,
    tell: Callable[[str], object] = lambda remark: None,
) -> Score:
    """The tune's score with its melody restyled. `setup` gives the amount, method, key and seed."""
    score, part = tune.score, tune.part
    if setup.amount == 0:  # to the byte: the engine would tidy overlapping and unreleased notes
        return score
    # The engine leaves the drums alone, so a melody that the user found there borrows channel 1.
    swap = DRUM_CHANNEL if part.channels == (DRUM_CHANNEL,) else 0

    def is_melody(message: bytes) -> bool:
        return message[0] < KEY_PRESSURE and message[0] & 15 in part.channels

    played = [
        Message(tune.time_ns(pulse), _swapped(message, swap))
        for pulse, message in score.tracks[part.track]
        if is_melody(message)
    ]
    notices: list[Notice] = []
    restyled = restyle_messages(played, tune.lines, setup, preset, general, source=source, notices=notices)
    for notice in notices:
        if notice.level == "error":  # on stage the notes pass unchanged; a file must not seem to be restyled
            raise LivestyleError(notice.cause or notice.text)
        tell(notice.text)

    scale = _finer(tune)
    quarter_pulses = score.quarter_pulses * scale
    tracks = [[(pulse * scale, message) for pulse, message in track] for track in score.tracks]
    notes: list[Event] = [
        (max(round(tune.clock.quarters(time_ns) * quarter_pulses), 0), _swapped(message, swap))
        for time_ns, message in restyled
    ]
    # At one pulse the notes come last, after the program or bend that they need.
    kept = [event for event in tracks[part.track] if not is_melody(event[1])]
    tracks[part.track] = sorted(kept + notes, key=itemgetter(0))
    return replace(score, tracks=tracks, quarter_pulses=quarter_pulses)


def _swapped(message: bytes, channel: int) -> bytes:
    return bytes([message[0] ^ channel]) + message[1:] if channel else message


def _finer(tune: Song) -> int:
    """By how much to multiply the file's pulses, so that every tick of the grid falls on one."""
    pulses = tune.score.quarter_pulses
    fine = math.lcm(pulses, *{meter.quarter_ticks for _, meter in tune.lines.meters})
    fine *= math.ceil(_FEWEST_QUARTER_PULSES / fine)
    return fine // pulses if fine <= MAX_QUARTER_PULSES else 1
