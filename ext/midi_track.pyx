# cython: boundscheck=True
"""Cuts the bytes of a MIDI file's track into messages, and joins messages into such bytes.

Every index is checked, so reading past the end of a damaged track raises IndexError.
"""

cdef enum:
    SYSEX = 0xF0
    ESCAPE = 0xF7
    META = 0xFF
    MAX_NUMBER = 0x0FFFFFFF

cdef bytes END_OF_TRACK = b"\xff\x2f"


cdef int data_bytes(int status) noexcept:
    if status >= SYSEX:
        return 2 if status == 0xF2 else status in (0xF1, 0xF3)
    return 1 if 0xC0 <= status < 0xE0 else 2


cdef (long long, Py_ssize_t) read_number(bytes data, Py_ssize_t start):
    """Return a variable-length number, and where it ends.

    The standard allows four bytes. Ableton Live writes five, as a negative 32-bit number, for a note
    that starts before its clip.
    """
    cdef unsigned int number = 0
    cdef unsigned char byte
    cdef Py_ssize_t at
    for at in range(start, start + 5):
        byte = data[at]
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            return <int>number, at + 1
    raise IndexError


def split_track(bytes data not None, Py_ssize_t room):
    cdef list events = []
    cdef Py_ssize_t at = 0, i
    cdef long long pulse = 0, delta, size
    cdef unsigned char status, running = 0
    cdef unsigned char message[3]
    while at < len(data) and len(events) <= room:
        delta, at = read_number(data, at)
        pulse, status = max(pulse + delta, 0), data[at]
        if status >= 0x80:
            at += 1
        elif running:
            status = running
        else:
            raise IndexError
        size = data_bytes(status)
        if status < SYSEX:
            running = message[0] = status
            for i in range(size):
                message[1 + i] = min(<unsigned char>data[at + i], 127)
            events.append((pulse, message[: 1 + size]))
        elif status in (META, SYSEX, ESCAPE):
            head = data[at - 1 : at + (status == META)]
            if head == END_OF_TRACK:
                events.append((pulse, head))
                return events, data[at + 2 :]
            size, at = read_number(data, at + (status == META))
            if not 0 <= size <= len(data) - at:
                raise IndexError
            events.append((pulse, head + data[at : at + size]))
        at += size
    if at > len(data):
        raise IndexError
    return events, b""


cdef write_number(list data, number):
    if number > MAX_NUMBER:
        raise OverflowError
    cdef int value = number, shift
    for shift in range(21, 0, -7):
        if value >> shift:
            data.append(value >> shift & 0x7F | 0x80)
    data.append(value & 0x7F)


def join_track(events, after_pulse):
    cdef list data = []  # Cython 3.3 can leave a macro of bytearray.append undefined
    cdef bytes message
    cdef unsigned char status
    cdef Py_ssize_t head
    for pulse, message in events:
        status = message[0]
        head = 2 if status == META else 1
        if status >= SYSEX and (status not in (SYSEX, ESCAPE, META) or len(message) < head):
            continue
        write_number(data, max(pulse - after_pulse, 0))
        after_pulse = max(pulse, after_pulse)
        if status < SYSEX:
            data += message
        else:
            data += message[:head]
            write_number(data, len(message) - head)
            data += message[head:]
    return bytes(data), after_pulse
