"""The parts of the MIDI protocol that the engine speaks. Channels count from 0 here."""

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL, PROGRAM, PRESSURE, BEND, SYSEX = range(0x80, 0x100, 0x10)
SONG_POSITION, END_OF_SYSEX, PULSE, START, CONTINUE, STOP = 0xF2, 0xF7, 0xF8, 0xFA, 0xFB, 0xFC
QUARTER_PULSES = 24
DRUM_CHANNEL = 9
PEDALS = (64, 66, 67, 69)
TIMBRE = 74  # with bend and pressure, the expression of an MPE note
ENDS_NOTES = (120, 123, 124, 125, 126, 127)  # all sound off, all notes off, and the modes that imply it

_LENGTHS = {
    **dict.fromkeys(range(NOTE_OFF, SYSEX), 3),
    **dict.fromkeys(range(PROGRAM, BEND), 2),
    **dict.fromkeys((PULSE, START, CONTINUE, STOP), 1),
    SONG_POSITION: 3,
}


def understood(data: bytes) -> bool:
    """Whether this is one whole message of a kind that the engine follows or passes on."""
    if data[:1] == b"\xf0":
        return data[-1] == END_OF_SYSEX and data[1:-1].isascii()
    return bool(data) and _LENGTHS.get(data[0]) == len(data) and data[1:].isascii()


def address(data: bytes) -> int:
    """What a message sets: a later one with the same address replaces its value."""
    return data[0] << 8 | data[1] if KEY_PRESSURE <= data[0] < PROGRAM else data[0] << 8


def note_address(channel: int, pitch: int) -> int:
    return channel << 7 | pitch


def note_off(channel: int, pitch: int) -> bytes:
    return bytes((NOTE_OFF | channel, pitch, 0))


def is_expression(data: bytes, channel: int) -> bool:
    return data[0] in (BEND | channel, PRESSURE | channel) or (
        data[0] == CONTROL | channel and data[1] == TIMBRE
    )


def at_rest(data: bytes) -> bytes | None:
    """The message that lifts this pedal or centres this bend. None for anything else."""
    if data[0] & 0xF0 == BEND:
        return bytes((data[0], 0, 64))
    if data[0] & 0xF0 == CONTROL and data[1] in PEDALS:
        return bytes((data[0], data[1], 0))
    return None
