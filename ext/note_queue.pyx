# cython: boundscheck=True
"""The notes of the output queue: those that wait, and those that sound.

Everything waits in musical time, so it follows the tempo and can be changed or dropped until it is
sent. Changing a note's end leaves its old entry in the heap, to be skipped when it comes up.
"""

from cpython.long cimport PyLong_FromDouble
from libc.math cimport INFINITY, rint

from heapq import heappop, heappush

cimport cython

cdef enum:
    NOTE_OFF = 0x80
    NOTE_ON = 0x90

# Places that differ only by rounding must sort as equal, so that releases go before attacks.
cdef double SORT_STEPS = 2880 * 4096
cdef double LATE_NOTE_QUARTERS = 0.125  # how long a note still sounds if it is sent after it should have ended
cdef tuple PLAIN_RELEASE = (NOTE_OFF, 0)


@cython.final
cdef class OutputNote:
    cdef readonly int channel, pitch, velocity
    cdef readonly double start
    cdef readonly object end, delay, press, part
    cdef readonly bint changed
    cdef readonly tuple release
    cdef readonly str state
    cdef double late  # how long after its start it was sent

    def __init__(self, channel, pitch, velocity, start, end=None, delay=None, press=None, part=None, changed=False):
        self.channel, self.pitch, self.velocity, self.start, self.end = channel, pitch, velocity, start, end
        self.delay, self.press, self.part, self.changed = delay, press, part, changed
        self.release, self.state = PLAIN_RELEASE, "waiting"

    cdef bytes message(self, int status, int velocity):
        cdef unsigned char[3] data = [status | self.channel & 0x0F, self.pitch, velocity]
        return data[:3]


cdef class NoteQueue:
    cdef readonly object _witness
    cdef readonly list _delayed, _prompt
    cdef readonly dict _sent, _sounding, _stamps_ns
    cdef object message_class
    cdef long long order

    def __init__(self, witness, message_class):
        self._witness, self.message_class = witness, message_class
        self._delayed, self._prompt, self._sent, self._sounding, self._stamps_ns = [], [], {}, {}, {}

    @property
    def next_quarters(self):
        return self._delayed[0][3] if self._delayed else INFINITY, self._prompt[0][3] if self._prompt else INFINITY

    def play(self, OutputNote note not None):
        self._push(note.start, note, True)

    def end(self, OutputNote note not None, quarters, tuple release=PLAIN_RELEASE):
        if quarters is not None and quarters < note.start:
            quarters = note.start
        if quarters is not None and note.late:
            quarters = max(quarters, min(quarters, note.start + LATE_NOTE_QUARTERS) + note.late)
        note.release = release
        if quarters != note.end:
            note.end = quarters
            if note.state == "sounding" and quarters is not None:
                self._push(quarters, note, False)

    def cancel(self, OutputNote note not None):
        if note.state == "waiting":
            note.state = "done"
        self.end(note, note.start)

    def send_next(self, time_ns, *, bint prompt, double late=0.0):
        _, attack, _, quarters, item = heappop(self._prompt if prompt else self._delayed)
        if not isinstance(item, OutputNote):
            self.pass_on(time_ns, quarters, item)
            return True
        cdef OutputNote note = item
        if attack and note.state == "waiting":
            if late:
                note.late = late
                self.end(note, note.end, note.release)
            self.strike(time_ns, note)
            return True
        if not attack and note.end == quarters and note.state == "sounding":
            self.release(time_ns, quarters, note, note.release)
            return True
        return False

    def strike(self, time_ns, OutputNote note not None):
        key = note.channel, note.pitch
        cdef list sharing = self._sounding.setdefault(key, [])
        if sharing:
            self._send(time_ns, key, note.channel >> 4, note.message(NOTE_OFF, 0))
        sharing.append(note)
        note.state = "sounding"
        data = note.message(NOTE_ON, note.velocity)
        time_ns = self._send(time_ns, key, note.channel >> 4, data)
        if self._witness is not None:
            self._witness(time_ns, note.start, data, note)
        if note.end is not None:
            self._push(note.end, note, False)

    def release(self, time_ns, double quarters, OutputNote note not None, how):
        if note.state != "sounding":
            return
        note.state = "done"
        key = note.channel, note.pitch
        cdef list sharing = self._sounding[key]
        sharing.remove(note)
        data = note.message(how[0], how[1])
        if not sharing:
            del self._sounding[key]
            time_ns = self._send(time_ns, key, note.channel >> 4, data)
        if self._witness is not None:
            self._witness(time_ns, max(quarters, note.start), data, note)

    cpdef _push(self, double quarters, item, bint attack):
        self.order += 1
        entry = PyLong_FromDouble(rint(quarters * SORT_STEPS)), attack, self.order, quarters, item
        heappush(self._prompt if item.delay == 0 else self._delayed, entry)

    cpdef _send(self, time_ns, about, track, bytes data):
        # An answer given at once must not overtake what was handed over ahead of time for the same note.
        time_ns = self._stamps_ns[about] = max(time_ns, self._stamps_ns.get(about, time_ns))
        self._sent.setdefault(track, []).append(tuple.__new__(self.message_class, (time_ns, data)))
        return time_ns
