"""Songs as rows of notes, and what `convert` makes of them. Times are in quarters."""

from functools import cache
from typing import NamedTuple

from livestyle.engine.setup import Setup
from livestyle.files.config.presets import load_general, load_preset
from livestyle.files.convert import convert_song
from livestyle.files.formats import midi
from livestyle.files.song.instruments import find_instruments
from livestyle.files.song.song import Reading, find_tune
from livestyle.music.meter import Meter

PULSES = 480
style = cache(load_preset)
general = cache(load_general)


class Row(NamedTuple):
    onset: float
    length: float
    pitch: int

    @property
    def end(self):
        return self.onset + self.length


def rows(pitches, lengths=1.0, start=0.0):
    """Notes end to end. A pitch of None is a rest, and a tuple is a chord."""
    found = []
    for pitch, length in zip(
        pitches, lengths if isinstance(lengths, list) else [lengths] * len(pitches), strict=True
    ):
        found += [
            Row(start, length, each) for each in (pitch if isinstance(pitch, tuple) else [pitch]) if each
        ]
        start += length
    return found


def tune_rows(tune):
    melody = tune.melody
    columns = (
        melody.onset_ticks / melody.meter.quarter_ticks,
        melody.length_ticks / melody.meter.quarter_ticks,
    )
    return [
        Row(*row) for row in zip(*(column.tolist() for column in (*columns, melody.pitches)), strict=True)
    ]


def track(notes, channel=0, name="", others=()):
    """`others` are (quarters, bytes), and come before the notes at the same time."""
    events = midi.note_events(
        [(n.pitch, 80, round(n.onset * PULSES), round(n.end * PULSES)) for n in notes], channel
    )
    events = [*((round(at * PULSES), bytes(data)) for at, data in others), *events]
    return [(0, midi.name_message(name)), *sorted(events, key=lambda event: event[0])]


def song(*tracks, meters=((0, "4/4"),), bpm=120, pickup=0):
    """The first track is the melody."""
    head = [(round(at * PULSES), midi.meter_message(Meter.parse(meter))) for at, meter in meters]
    first = sorted([(0, midi.tempo_message(60 / bpm)), *head, *tracks[0]], key=lambda event: event[0])
    return find_tune(midi.Score([first, *tracks[1:]], PULSES, "", True), Reading(melody="1", pickup=pickup))


def converted(tune, name, others=(), **setup):
    preset = style(name) if isinstance(name, str) else name
    return convert_song(tune, preset, general(), Setup(**setup), others=others)


def notes_of(score, number=0):
    pulses = score.quarter_pulses
    found = [each for each in find_instruments(score) if each.track == number]
    return sorted(
        Row(onset / pulses, (end - onset) / pulses, pitch)
        for each in found
        for pitch, _, onset, end in each.rows()
    )


def messages_of(score, number, kind):
    """The (quarters, data) of a track's messages that begin with these bytes."""
    return [
        (at / score.quarter_pulses, data) for at, data in score.tracks[number] if data.startswith(bytes(kind))
    ]
