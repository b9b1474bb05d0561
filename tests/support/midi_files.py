"""MIDI files for tests, written by mido or byte by byte, and read back by mido."""

import io
import struct

import mido

from livestyle.files.song.instruments import find_instruments
from livestyle.files.song.reading import read_tunes

SCALE = [60, 62, 64, 65, 67, 69, 71, 72]


def line(pitches, quarters=1.0, start=0.0):
    """Rows of pitch, onset and length in quarters. `quarters` is one length, or one a note."""
    lengths = quarters if isinstance(quarters, list) else [quarters] * len(pitches)
    return [(p, start + sum(lengths[:i]), lengths[i]) for i, p in enumerate(pitches)]


def melody_rows(melody):
    per_quarter = melody.meter.quarter_ticks
    columns = melody.pitches, melody.onset_ticks / per_quarter, melody.length_ticks / per_quarter
    return list(zip(*(column.tolist() for column in columns), strict=True))


def notes(rows, channel=0):
    """Events, as (quarters, message). A fourth column is the velocity."""
    events = []
    for pitch, onset, length, *velocity in rows:
        events.append(
            (onset, mido.Message("note_on", note=pitch, velocity=[*velocity, 80][0], channel=channel))
        )
        events.append((onset + length, mido.Message("note_off", note=pitch, channel=channel)))
    return events


def meta(kind, quarters=0.0, **values):
    return [(quarters, mido.MetaMessage(kind, **values))]


def signature(numerator, denominator, quarters=0.0):
    return meta("time_signature", quarters, numerator=numerator, denominator=denominator)


def midi_file(*tracks, pulses=480, kind=1):
    file = mido.MidiFile(type=kind, ticks_per_beat=pulses)
    for events in tracks:
        track, last = file.add_track(), 0
        for quarters, message in sorted(events, key=lambda e: (round(e[0] * pulses), e[1].type == "note_on")):
            track.append(message.copy(time=round(quarters * pulses) - last))
            last = round(quarters * pulses)
    data = io.BytesIO()
    file.save(file=data)
    return data.getvalue()


def raw_file(*bodies, division=96, declared=None):
    chunks = [struct.pack(">4sI", b"MTrk", len(body)) + body for body in bodies]
    return struct.pack(">4sIHHH", b"MThd", 6, 1, declared or len(bodies), division) + b"".join(chunks)


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read_events(data):
    """For each track, its (quarters, message) without the end of the track."""
    file, tracks = mido.MidiFile(file=io.BytesIO(data)), []
    for track in file.tracks:
        pulse, events = 0, []
        for message in track:
            pulse += message.time
            if message.type != "end_of_track":
                events.append((pulse / file.ticks_per_beat, message.copy(time=0)))
        tracks.append(events)
    return tracks


def read_onsets(data, track=0):
    return [
        (m.note, quarters) for quarters, m in read_events(data)[track] if m.type == "note_on" and m.velocity
    ]


def played(path, track=0):
    """The song in a file as `convert` reads it, and one track's rows of pitch, velocity, onset and end."""
    (song,) = read_tunes(path).tunes
    (instrument,) = (each for each in find_instruments(song.score) if each.track == track)
    quarter = song.score.quarter_pulses
    return song, [(p, velocity, on / quarter, off / quarter) for p, velocity, on, off in instrument.rows()]


def on_grid(melody):
    return list(zip(melody.pitches.tolist(), melody.onset_ticks.tolist(), strict=True))
