"""From a written piece, and the route through it, to the tracks of a score."""

from operator import itemgetter

from livestyle.engine.midi import DRUM_CHANNEL, PROGRAM
from livestyle.files.formats import midi
from livestyle.files.formats.measures import QUARTER_PULSES
from livestyle.files.formats.route import Route, Row
from livestyle.files.formats.staves import Staff

_PITCHED_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]


def piece_score(route: Route) -> midi.Score:
    """Return a track for each staff, then one for the chord symbols.

    The first also has the meters and tempos.
    """
    piece = route.piece
    staves = [staff for staff in piece.staves if staff.notes]
    played = [route.notes(staff) for staff in staves]
    tracks = [
        _track(route, staff, rows, number)
        for number, (staff, rows) in enumerate(zip(staves, played, strict=True))
    ]
    tracks[0] = sorted(route.meters + route.settings(piece.tempos) + tracks[0], key=itemgetter(0))
    melody = next((rows for staff, rows in zip(staves, played, strict=True) if staff.chords), played[0])
    if chords := route.block_chords(piece.staves, melody):
        tracks.append(_track(route, Staff(midi.CHORD_TRACK), chords, len(tracks)))
    return midi.Score(tracks, QUARTER_PULSES, piece.name, notated=True, remarks=tuple(piece.remarks))


def _track(route: Route, staff: Staff, rows: list[Row], number: int) -> list[midi.Event]:
    channel = DRUM_CHANNEL if staff.drums else _PITCHED_CHANNELS[number % len(_PITCHED_CHANNELS)]
    track = [(0, midi.name_message(staff.name))] if staff.name else []
    if staff.program is not None:
        track.append((0, bytes([PROGRAM | channel, staff.program % 128])))
    notes = [
        (pitch, loudness, route.placed(onset), route.placed(end - 1) + 1)
        for pitch, loudness, onset, end in rows
    ]
    track += route.settings(staff.keys) + route.words(staff) + midi.note_events(notes, channel)
    return sorted(track, key=itemgetter(0))
