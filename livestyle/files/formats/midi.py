"""Standard MIDI files, as tracks of raw messages.

Tracks are only cut into messages here, and no message is decoded. So whatever a file holds can be
written back as it was, a nonsense key signature or text in any encoding included. mido and symusic
decode everything, and each refuses or misreads files that players accept.

A file's own unit of time is called a pulse, to keep it apart from the ticks of the models' grid.
"""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING

from livestyle.engine.midi import NOTE_OFF, NOTE_ON
from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import MAX_EVENTS, check_limit
from livestyle.kernels.midi_track import join_track, split_track
from livestyle.music.meter import Meter

if TYPE_CHECKING:  # recording a take must not load NumPy
    from livestyle.music.notes import Melody
    from livestyle.music.tunes import Tune

# A pulse, counted from the start, and a message as on the wire. A meta event is FF, its type, its data.
Event = tuple[int, bytes]

ESCAPE, META = 0xF7, 0xFF
TEXT, TRACK_NAME, LYRIC, PORT = b"\xff\x01", b"\xff\x03", b"\xff\x05", b"\xff\x21"
END_OF_TRACK, TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = b"\xff\x2f", b"\xff\x51", b"\xff\x58", b"\xff\x59"
CHORD_TRACK = "chords"  # the name of the track that plays a written score's chord symbols
DEFAULT_QUARTER_SECONDS = 0.5
MAX_QUARTER_PULSES = 0x7FFF

_KNOWN_CHUNK = re.compile(b"MTrk|MThd\0\0\0\6")


@dataclass(frozen=True)
class Score:
    """One piece, whatever format it came from."""

    tracks: list[list[Event]]
    quarter_pulses: int = 480
    name: str = ""
    notated: bool = False  # its bar lines were written out, so there is nothing to infer
    remarks: tuple[str, ...] = field(default=(), compare=False)  # what its reader left out or doubted

    def events(self, kind: bytes) -> list[Event]:
        """Return one kind of meta event from all tracks, in order, each with its data alone."""
        return [(pulse, message[2:]) for pulse, message in self._meta_events.get(kind, ())]

    @cached_property
    def _meta_events(self) -> dict[bytes, list[Event]]:
        by_kind: dict[bytes, list[Event]] = {}
        for event in sorted(
            (e for track in self.tracks for e in track if e[1][0] == META), key=itemgetter(0)
        ):
            by_kind.setdefault(event[1][:2], []).append(event)
        return by_kind

    def with_only(self, message: bytes) -> "Score":
        """Return a copy that has this meta event at the start, in place of all others of its kind."""
        tracks = [[event for event in track if event[1][:2] != message[:2]] for track in self.tracks]
        return replace(self, tracks=[[(0, message), *first] for first in tracks[:1]] + tracks[1:])


def tempo_message(quarter_seconds: float) -> bytes:
    return TEMPO + min(max(round(quarter_seconds * 1e6), 1), 0xFFFFFF).to_bytes(3)


def meter_message(meter: Meter) -> bytes:
    clocks_a_click = round(24 * meter.beat_quarters)
    return TIME_SIGNATURE + bytes(
        [min(meter.numerator, 255), meter.denominator.bit_length() - 1, clocks_a_click, 8]
    )


def key_message(sharps: int, minor: bool, semitones: int = 0) -> bytes:
    """Return a key signature, with flats as negative sharps, after transposing it by `semitones`."""
    if semitones % 12:
        sharps = (sharps + 7 * semitones + 5) % 12 - 5
    return KEY_SIGNATURE + struct.pack("b?", min(max(sharps, -7), 7), minor)


def name_message(name: str) -> bytes:
    return TRACK_NAME + name.encode(errors="replace")


def note_events(notes: Iterable[Sequence[int]], channel: int = 0) -> list[Event]:
    """Return events for rows of pitch, velocity, onset and end in pulses. A release precedes an attack."""
    events = []
    for pitch, velocity, onset, end in notes:
        events.append((onset, bytes([NOTE_ON | channel, pitch, velocity])))
        events.append((max(end, onset + 1), bytes([NOTE_OFF | channel, pitch, 0])))
    return sorted(events)


def melody_score(melody: "Melody", bpm: float = 120, velocity: int = 80) -> Score:
    meter, quarter_pulses = melody.meter, 480
    tick_pulses = quarter_pulses * meter.bar_quarters / meter.bar_ticks
    rows = zip(
        melody.pitches.tolist(), melody.onset_ticks.tolist(), melody.length_ticks.tolist(), strict=True
    )
    notes = [
        (p, velocity, round(t * tick_pulses), round((t + length) * tick_pulses)) for p, t, length in rows
    ]
    head = [name_message(melody.name), meter_message(meter), tempo_message(60 / bpm / meter.beat_quarters)]
    return Score([[(0, message) for message in head] + note_events(notes)], quarter_pulses, melody.name, True)


def tune_score(tune: "Tune") -> Score:
    """Return a built-in tune, with its chords on a second track and channel."""
    score = melody_score(tune.melody, tune.bpm)
    tick_pulses = score.quarter_pulses // tune.melody.meter.quarter_ticks
    notes = [
        (*note[:2], note.onset_ticks * tick_pulses, note.end_ticks * tick_pulses)
        for note in tune.accompaniment()
    ]
    return replace(score, tracks=[*score.tracks, [(0, name_message("Chords")), *note_events(notes, 1)]])


def midi_bytes(score: Score) -> bytes:
    tracks, rests = [], []
    for track in score.tracks:
        data, last_pulse = events_bytes(track)
        ends = [pulse for pulse, message in track if message == END_OF_TRACK]
        tracks.append(data)
        rests.append(max([last_pulse, *ends]) - last_pulse)
    return file_bytes(tracks, score.quarter_pulses, rests)


def events_bytes(events: Iterable[Event], after_pulse: int = 0) -> tuple[bytes, int]:
    """Return these events as part of a track, and the pulse of the last. Real-time messages are left out."""
    kept = [event for event in events if event[1] != END_OF_TRACK]
    return _joined(sorted(kept, key=itemgetter(0)), after_pulse)


def _joined(events: list[Event], after_pulse: int) -> tuple[bytes, int]:
    try:
        return join_track(events, after_pulse)
    except OverflowError:
        raise LivestyleError("has a silence too long for a MIDI file") from None


def file_bytes(tracks: Sequence[bytes], quarter_pulses: int, rest_pulses: Sequence[int] = ()) -> bytes:
    """Return a file of type 0 for one track, else type 1.

    `rest_pulses` is the silence that closes each track.
    """
    chunks = [struct.pack(">4sIHHH", b"MThd", 6, len(tracks) > 1, len(tracks), quarter_pulses)]
    for data, rest in zip(tracks, rest_pulses or [0] * len(tracks), strict=True):
        end, _ = _joined([(rest, END_OF_TRACK)], 0)
        chunks += [struct.pack(">4sI", b"MTrk", len(data) + len(end)), data, end]
    return b"".join(chunks)


def parse_midi(data: bytes, name: str = "") -> Score:
    start = data.find(b"MThd", 0, 4096)  # RIFF and MacBinary wrappers come first
    if start < 0:
        raise LivestyleError("is not a MIDI file: it has no MThd header")
    if len(data) < start + 14:
        raise LivestyleError("is cut short, inside its header")
    kind, track_count, division = struct.unpack_from(">HHH", data, start + 8)
    tracks, count, remarks = [], 0, list[str]()
    for chunk in _track_chunks(data, start, remarks):
        try:
            tracks.append(_track_events(chunk, MAX_EVENTS - count, remarks))
        except IndexError:
            raise LivestyleError(f"is cut short or damaged, in track {len(tracks) + 1}") from None
        count += len(tracks[-1])
        check_limit(count, MAX_EVENTS, "events")
        check_limit(len(tracks), 0xFFFF, "tracks")
    if track_count and not tracks:
        raise LivestyleError("is cut short, before its first track")
    if len(tracks) < track_count:
        remarks.append(
            f"it may be cut short: its header counts {track_count} tracks, and it has {len(tracks)}"
        )
    if kind == 2:
        tracks = [_end_to_end(tracks)]
    score = Score(tracks, division, name, remarks=tuple(dict.fromkeys(remarks)))
    if division > MAX_QUARTER_PULSES:
        score = _from_time_code(score)
    if not score.quarter_pulses:
        raise LivestyleError("is damaged: its header gives a quarter note no length")
    return score


def _track_chunks(data: bytes, at: int, remarks: list[str]) -> Iterator[bytes]:
    """Yield the bytes of each track. Sizes are often wrong, and there may be stray bytes between chunks."""
    at += 14
    while at <= len(data) - 8:
        kind, size = struct.unpack_from(">4sI", data, at)
        end = at + 8 + size
        if kind == b"MThd":
            remarks.append("a second MIDI file is joined to its end, and is left out")
            return
        if kind == b"MTrk":
            end = _track_end(data, at + 8, end)
            yield data[at + 8 : end]
            at = end
        elif (found := _KNOWN_CHUNK.match(data, end) or _KNOWN_CHUNK.search(data, at + 1)) is None:
            return
        else:  # past this chunk if its size leads to a track, and else to the next track there is
            at = found.start()


def _track_end(data: bytes, start: int, stated_end: int) -> int:
    closing = END_OF_TRACK + b"\0"
    if (last := data.find(closing + b"MTrk", start, stated_end + 4)) >= 0:
        return last + 3  # a size that is too great would swallow the next track
    if stated_end > len(data) and END_OF_TRACK not in data[-3:]:
        raise LivestyleError(f"is cut short: {stated_end - len(data):,} bytes of a track are missing")
    if data.find(closing, start, stated_end) < 0:  # a size that is too small would lose the last notes
        following = _KNOWN_CHUNK.search(data, stated_end)
        last = data.find(closing, max(stated_end - 2, start), following.start() if following else len(data))
        return last + 3 if last >= 0 else stated_end
    return stated_end


def _track_events(data: bytes, room: int, remarks: list[str]) -> list[Event]:
    """Return a track's events in order of time, but hardly more than `room`."""
    events, rest = split_track(data, room)
    if len(rest.strip(b"\0\x1a")) > 4:
        remarks.append("a track goes on after its end, and the rest is left out, as players do")
    return sorted(events, key=itemgetter(0))


def _end_to_end(patterns: list[list[Event]]) -> list[Event]:
    """Return one track in which those of a type 2 file are played in turn."""
    joined: list[Event] = []
    for pattern in patterns:
        start = joined[-1][0] if joined else 0
        joined += [(start + pulse, message) for pulse, message in pattern]
    return joined


def _from_time_code(score: Score) -> Score:
    """Return a score that counts SMPTE frames, recounted in quarters of its first tempo. No event moves."""
    negated_frames, frame_pulses = divmod(score.quarter_pulses, 256)
    second_pulses = (30 / 1.001 if negated_frames == 256 - 29 else 256 - negated_frames) * frame_pulses
    tempos = score.events(TEMPO)
    quarter_seconds = int.from_bytes(tempos[0][1][:3]) / 1e6 if tempos else DEFAULT_QUARTER_SECONDS
    quarter_pulses = min(round(second_pulses * quarter_seconds), MAX_QUARTER_PULSES)
    tempo = tempo_message(quarter_pulses / (second_pulses or 1))
    return replace(score, quarter_pulses=quarter_pulses).with_only(tempo)
