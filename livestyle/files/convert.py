"""Restyles a song by playing it through the engine, and writes the answer back into its tracks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter

from livestyle.engine.input.routes import Route, Routes
from livestyle.engine.midi import SYSEX
from livestyle.engine.offline import restyle_tracks
from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import MAX_QUARTER_PULSES, Score
from livestyle.files.song.copies import find_copies
from livestyle.files.song.instruments import Instrument
from livestyle.files.song.song import Song
from livestyle.files.song.words import with_words_moved
from livestyle.models.preset import Preset
from livestyle.models.style import General

_FEWEST_QUARTER_PULSES = 96


def convert_song(
    tune: Song,
    preset: Preset | None,
    general: General,
    setup: Setup,
    *,
    others: Sequence[tuple[Instrument, Preset]] = (),
    source: Preset | None = None,
    tell: Callable[[str], object] = lambda remark: None,
) -> Score:
    """Return the song with its melody restyled into `preset`, and each of the `others` into its own style."""
    score = tune.score
    if setup.amount == 0 and setup.accompaniment != "drop":  # the engine would tidy overlapping notes
        return score
    parts = list(others)
    if preset and not any(_channels(other) == _channels(tune.part) for other, _ in others):
        parts.insert(0, (tune.part, preset))
    routes = _routes(tune, [instrument for instrument, _ in parts], setup.split)
    time_ns, quarters, pulses = tune.clock.time_ns, tune.clock.quarters, score.quarter_pulses
    played = [
        [(time_ns(pulse / pulses), data) for pulse, data in track if data[0] < SYSEX]
        for track in score.tracks
    ]
    restyled, notices = restyle_tracks(
        played, tune.lines, routes, setup, [style for _, style in parts], general, source=source
    )
    for notice in notices:
        if notice.level == "error":  # on stage the notes pass unchanged; a file must not seem to be restyled
            raise LivestyleError(notice.cause or notice.text)
        tell(notice.text)

    scale = _finer(tune)
    quarter_pulses, tracks = score.quarter_pulses * scale, []
    for number, (track, messages) in enumerate(zip(score.tracks, restyled, strict=True)):
        channels = set(range(16))
        if setup.accompaniment == "keep":  # what is no part's stays as it was, to the byte
            channels = {c for c in channels if routes.part_of(_wide(number, c)) is not None}
        kept = [
            (pulse * scale, data) for pulse, data in track if data[0] >= SYSEX or data[0] & 15 not in channels
        ]
        new = [
            (round(quarters(at_ns) * quarter_pulses) if at_ns > 0 else 0, data)
            for at_ns, data in messages
            if data[0] & 15 in channels
        ]
        tracks.append(sorted(kept + new, key=itemgetter(0)))
    return with_words_moved(replace(score, tracks=tracks, quarter_pulses=quarter_pulses), tune.line, scale)


def _wide(track: int, channel: int) -> int:
    """Return the engine's number for a channel of a track. The engine counts tracks from 1."""
    return 16 * (track + 1) + channel


def _channels(instrument: Instrument) -> frozenset[int]:
    return frozenset(_wide(instrument.track, channel) for channel in instrument.channels)


def _routes(tune: Song, instruments: Sequence[Instrument], split: int) -> Routes:
    """Return a route for each part. It takes the instruments that copy it too, unless they are parts."""
    taken = frozenset[int]().union(*map(_channels, instruments))
    parts: list[Route] = []
    for instrument in instruments:
        copies = (
            frozenset().union(*map(_channels, find_copies(tune.score, tune.instruments, instrument))) - taken
        )
        parts.append(Route(_channels(instrument) | copies, 0 if parts else split))
        taken |= copies
    drums = frozenset[int]().union(*[_channels(each) for each in tune.instruments if each.percussion]) - taken
    bare = [_channels(each) for each in instruments if each.is_bare()]
    return Routes(parts, drums, bare=frozenset().union(*bare))


def _finer(tune: Song) -> int:
    """Return by how much to multiply the file's pulses, so that every tick of the grid falls on one."""
    pulses = tune.score.quarter_pulses
    fine = math.lcm(pulses, *{meter.quarter_ticks for _, meter in tune.lines.meters})
    fine *= math.ceil(_FEWEST_QUARTER_PULSES / fine)
    return fine // pulses if fine <= MAX_QUARTER_PULSES else 1
