"""The parts of the MIDI protocol that the engine speaks. Channels count from 0 here."""

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL, PROGRAM, PRESSURE, BEND, SYSEX = range(0x80, 0x100, 0x10)
SONG_POSITION, END_OF_SYSEX, PULSE, START, CONTINUE, STOP = 0xF2, 0xF7, 0xF8, 0xFA, 0xFB, 0xFC
QUARTER_PULSES = 24
DRUM_CHANNEL = 9
PEDALS = (64, 66, 67, 69)
SUSTAIN = 64
CONTROLLERS = (CONTROL, PRESSURE, BEND)  # the kinds of message that set a value which then stays
EXPRESSION = (1, 2, 11, 74)  # modulation, breath, expression and MPE's timbre, which shape single notes
SILENCES = (120, 123)  # all sound off, and all notes off
ENDS_NOTES = (*SILENCES, 124, 125, 126, 127)  # with Omni, Mono and Poly, which end notes too
# Bank select, data entry, and the parameter numbers: each means something only after or before another.
_IN_SEQUENCE = (0, 32, 6, 38, 96, 97, 98, 99, 100, 101)

_LENGTHS = {
    **dict.fromkeys(range(NOTE_OFF, SYSEX), 3),
    **dict.fromkeys(range(PROGRAM, BEND), 2),
    **dict.fromkeys((PULSE, START, CONTINUE, STOP), 1),
    SONG_POSITION: 3,
}


def understood(data: bytes) -> bool:
    """Return whether this is one whole message of a kind that the engine follows or passes on."""
    if data and _LENGTHS.get(data[0]) == len(data):
        return data[1:].isascii()
    return data[:1] == b"\xf0" and data[-1] == END_OF_SYSEX and data[1:-1].isascii()


def address(data: bytes) -> int:
    """Return what a message sets. A later one with the same address replaces its value."""
    return data[0] << 8 | data[1] if KEY_PRESSURE <= data[0] < PROGRAM else data[0] << 8


def note_on(channel: int, pitch: int, velocity: int) -> bytes:
    return bytes((NOTE_ON | channel & 0x0F, pitch, velocity))


def note_off(channel: int, pitch: int, how: tuple[int, int] = (NOTE_OFF, 0)) -> bytes:
    """`how` is the status and the velocity, since a note-on with no velocity is a release too."""
    return bytes((how[0] | channel & 0x0F, pitch, how[1]))


def is_expression(data: bytes) -> bool:
    """Return whether a message shapes the note that is sounding."""
    kind = data[0] & 0xF0
    return kind in (BEND, PRESSURE, KEY_PRESSURE) or (kind == CONTROL and data[1] in EXPRESSION)


def is_in_sequence(data: bytes) -> bool:
    """Return whether a message is a step of a sequence, which a later one of its kind does not replace."""
    return data[0] & 0xF0 in (PROGRAM, SYSEX) or (data[0] & 0xF0 == CONTROL and data[1] in _IN_SEQUENCE)


def at_rest(data: bytes) -> bytes | None:
    """Return the message that lifts this pedal or centres this bend. None for anything else."""
    if data[0] & 0xF0 == BEND:
        return bytes((data[0], 0, 64))
    if data[0] & 0xF0 == CONTROL and data[1] in PEDALS:
        return bytes((data[0], data[1], 0))
    return None
