"""JACK's process callback, and the two rings between it and Python.

The callback never takes the GIL, allocates or waits, so no Python thread can make it late. Input
goes into one ring stamped with its frame. Output is written into the other ahead of time, and the
callback places each message on its frame. Each ring has one writer and one reader.

Nothing here links to libjack or includes its headers: the caller loads the library and passes in
the addresses of the few functions that the callback needs.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

include "jack_ring.pxi"
include "jack_types.pxi"


cdef extern from "pythread.h" nogil:
    ctypedef void *PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock)
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long microseconds, int interruptible)
    void PyThread_release_lock(PyThread_type_lock)


cdef enum:
    MAX_MESSAGE_BYTES = 1 << 15  # no JACK port holds more
    MAX_DUE = 4096  # messages written in one cycle; the rest go in the next
    MAX_SKIP_FRAMES = 1 << 18  # a longer step of the frame clock is a change of driver, not an xrun
    REPORT_FRAMES = 4096  # between reports of a rolling transport
    NAP_MICROSECONDS = 50
    MAX_NAPS = 100000

cdef struct Due:
    Header header
    int64_t place

cdef struct Transport:
    bint rolling
    Position position

cdef struct State:
    void *client
    void *input_port
    void *output_port
    GetBuffer get_buffer
    GetCount event_count
    GetEvent get_event
    ClearBuffer clear_buffer
    ReserveEvent reserve_event
    GetCount last_frame_time
    QueryTransport query_transport
    PortLatency get_latency
    PortLatency set_latency
    PyThread_type_lock bell  # held, except for the moment in which it wakes Python
    PyThread_type_lock pillow  # always held: waiting for it is a portable sleep
    # Shared between the threads.
    int64_t heard_frame  # all input before this frame is in the ring
    int64_t period
    int64_t wake_frame
    int64_t asleep
    int64_t poked
    int64_t freewheeling
    int64_t server_gone
    int64_t rewired
    int64_t lost
    int64_t late
    int64_t latency_frames
    int64_t frame_shift  # JACK's frame clock less ours
    Ring incoming
    Ring outgoing
    # The callback's own.
    int64_t frame
    uint32_t jack_frame
    int64_t reported_frame
    bint report_again
    Transport transport
    Due due[MAX_DUE]


cdef bint has_work(State *state) noexcept nogil:
    return (
        shared_load(&state.incoming.written) != shared_load(&state.incoming.read)
        or shared_load(&state.heard_frame) >= shared_load(&state.wake_frame)
        or shared_load(&state.poked) != 0
    )


cdef void ring_bell(State *state) noexcept nogil:
    if shared_swap(&state.asleep, 0):
        PyThread_release_lock(state.bell)


cdef void read_transport(State *state) noexcept nogil:
    """Report a start, stop, jump, or change of tempo or meter at once, and steady rolling now and then.

    The cycle after a change is reported too, because two positions show the true tempo.
    """
    cdef Transport now
    cdef Position *before = &state.transport.position
    memset(&now, 0, sizeof(Transport))
    cdef int motion = state.query_transport(state.client, &now.position)
    if motion != STOPPED and motion != ROLLING:
        return  # it passes through "starting" at every jump, which is no stop
    now.rolling = motion == ROLLING
    cdef int64_t elapsed = state.frame - state.reported_frame
    cdef bint changed = (
        now.rolling != state.transport.rolling
        or now.rolling and now.position.frame != <uint32_t>(before.frame + elapsed)
        or now.position.valid != before.valid
        or now.position.valid & HAS_BARS and (
            now.position.beats_per_minute != before.beats_per_minute
            or now.position.beats_per_bar != before.beats_per_bar
            or now.position.beat_type != before.beat_type
        )
    )
    if not changed and not (now.rolling and (state.report_again or elapsed >= REPORT_FRAMES)):
        return
    if push(&state.incoming, TRANSPORT, state.frame, &now, sizeof(Transport)):
        state.transport = now
        state.reported_frame = state.frame
        state.report_again = changed


cdef void read_input(State *state, uint32_t frames) noexcept nogil:
    cdef void *buffer = state.get_buffer(state.input_port, frames)
    cdef Event event
    cdef uint32_t index
    if buffer == NULL:
        return
    for index in range(state.event_count(buffer)):
        if state.get_event(&event, buffer, index) == 0 and event.size:
            if not push(&state.incoming, MIDI, state.frame + event.time, event.data, event.size):
                shared_swap(&state.lost, state.lost + 1)


cdef int find_due(State *state, int64_t end_frame) noexcept nogil:
    """Fill `due` in order of frame, then of writing. An instant answer overtakes what was planned ahead."""
    cdef Ring *ring = &state.outgoing
    cdef int64_t place = ring.read, written = shared_load(&ring.written)
    cdef Header header
    cdef int count = 0, slot
    cdef bint leading = True
    while place < written and count < MAX_DUE:
        copy_out(ring, place, &header, sizeof(Header))
        if header.kind != SENT:
            leading = False
            if header.frame < end_frame:
                slot = count
                while slot and state.due[slot - 1].header.frame > header.frame:
                    state.due[slot] = state.due[slot - 1]
                    slot -= 1
                state.due[slot] = Due(header, place)
                count += 1
        place += sizeof(Header) + header.size
        if leading:
            shared_swap(&ring.read, place)
    return count


cdef void write_output(State *state, uint32_t frames) noexcept nogil:
    cdef void *buffer = state.get_buffer(state.output_port, frames)
    cdef Due *due
    cdef uint8_t *target
    cdef int index
    if buffer == NULL:
        return
    state.clear_buffer(buffer)
    for index in range(find_due(state, state.frame + frames)):
        due = &state.due[index]
        target = state.reserve_event(buffer, <uint32_t>max(due.header.frame - state.frame, 0), due.header.size)
        if target != NULL:
            copy_out(&state.outgoing, due.place + sizeof(Header), target, due.header.size)
        elif index:
            break  # the port is full; only a message too big for an empty port is dropped
        if due.header.frame < state.frame:
            shared_swap(&state.late, state.late + 1)
        due.header.kind = SENT
        copy_in(&state.outgoing, due.place, &due.header, sizeof(Header))


cdef int on_process(uint32_t frames, void *argument) noexcept nogil:
    cdef State *state = <State *>argument
    cdef int naps = 0
    # While a DAW exports, JACK runs as fast as its clients allow and waiting is permitted.
    while shared_load(&state.freewheeling) and not shared_load(&state.asleep) and naps < MAX_NAPS:
        PyThread_acquire_lock_timed(state.pillow, NAP_MICROSECONDS, 0)
        naps += 1

    # JACK's 32-bit frame clock wraps within a day; ours counts from the first cycle.
    cdef uint32_t jack_frame = state.last_frame_time(state.client), step = jack_frame - state.jack_frame
    state.frame += step if state.period and step <= MAX_SKIP_FRAMES else state.period
    state.jack_frame = jack_frame
    shared_swap(&state.frame_shift, jack_frame - state.frame)
    shared_swap(&state.period, frames)

    if state.input_port != NULL:
        read_transport(state)
        read_input(state, frames)
    if state.output_port != NULL:
        write_output(state, frames)
    shared_swap(&state.heard_frame, state.frame + frames)
    if has_work(state):
        ring_bell(state)
    return 0


cdef void on_freewheel(int starting, void *argument) noexcept nogil:
    shared_swap(&(<State *>argument).freewheeling, starting)


cdef void on_shutdown(void *argument) noexcept nogil:
    cdef State *state = <State *>argument
    shared_swap(&state.server_gone, 1)
    shared_swap(&state.poked, 1)
    ring_bell(state)


cdef void on_connect(uint32_t source, uint32_t destination, int connected, void *argument) noexcept nogil:
    cdef State *state = <State *>argument
    shared_swap(&state.rewired, 1)
    shared_swap(&state.poked, 1)
    ring_bell(state)


cdef void on_latency(int mode, void *argument) noexcept nogil:
    """Pass the latency on from one port to the other, adding our own. Capture latency flows downstream."""
    cdef State *state = <State *>argument
    cdef uint32_t own = <uint32_t>shared_load(&state.latency_frames)
    cdef Latency latency
    state.get_latency(state.input_port if mode == CAPTURE else state.output_port, mode, &latency)
    latency.least += own
    latency.most += own
    state.set_latency(state.output_port if mode == CAPTURE else state.input_port, mode, &latency)


LATENCY_CALLBACK = <uintptr_t>&on_latency
CONNECT_CALLBACK = <uintptr_t>&on_connect
PROCESS_CALLBACK = <uintptr_t>&on_process
FREEWHEEL_CALLBACK = <uintptr_t>&on_freewheel
SHUTDOWN_CALLBACK = <uintptr_t>&on_shutdown


cdef class Rings:
    cdef State state

    def __cinit__(self, address_of, uintptr_t client, uintptr_t input_port, uintptr_t output_port):
        cdef State *state = &self.state
        state.bell, state.pillow = PyThread_allocate_lock(), PyThread_allocate_lock()
        if state.bell == NULL or state.pillow == NULL:
            raise MemoryError
        PyThread_acquire_lock_timed(state.bell, 0, 0)
        PyThread_acquire_lock_timed(state.pillow, 0, 0)
        state.client = <void *>client
        state.input_port = <void *>input_port
        state.output_port = <void *>output_port
        state.get_buffer = <GetBuffer><uintptr_t>address_of("jack_port_get_buffer")
        state.event_count = <GetCount><uintptr_t>address_of("jack_midi_get_event_count")
        state.get_event = <GetEvent><uintptr_t>address_of("jack_midi_event_get")
        state.clear_buffer = <ClearBuffer><uintptr_t>address_of("jack_midi_clear_buffer")
        state.reserve_event = <ReserveEvent><uintptr_t>address_of("jack_midi_event_reserve")
        state.last_frame_time = <GetCount><uintptr_t>address_of("jack_last_frame_time")
        state.query_transport = <QueryTransport><uintptr_t>address_of("jack_transport_query")
        state.get_latency = <PortLatency><uintptr_t>address_of("jack_port_get_latency_range")
        state.set_latency = <PortLatency><uintptr_t>address_of("jack_port_set_latency_range")

    def __dealloc__(self):
        if self.state.bell != NULL:
            PyThread_free_lock(self.state.bell)
        if self.state.pillow != NULL:
            PyThread_free_lock(self.state.pillow)

    @property
    def address(self):
        return <uintptr_t>&self.state

    @property
    def heard_frame(self):
        return shared_load(&self.state.heard_frame)

    @property
    def period(self):
        return shared_load(&self.state.period)

    @property
    def server_gone(self):
        return shared_load(&self.state.server_gone) != 0

    @property
    def lost(self):
        return shared_load(&self.state.lost)

    @property
    def late(self):
        return shared_load(&self.state.late)

    @property
    def drained(self):
        return shared_load(&self.state.outgoing.read) == self.state.outgoing.written

    @property
    def latency_frames(self):
        return shared_load(&self.state.latency_frames)

    @latency_frames.setter
    def latency_frames(self, int64_t frames):
        shared_swap(&self.state.latency_frames, frames)

    def own_frame(self, uint32_t jack_frame):
        cdef int64_t near = shared_load(&self.state.heard_frame)
        return near + <int32_t>(jack_frame - <uint32_t>(near + shared_load(&self.state.frame_shift)))

    def take_rewired(self):
        return shared_swap(&self.state.rewired, 0) != 0

    def read(self, int64_t end_frame):
        cdef Ring *ring = &self.state.incoming
        cdef int64_t place = ring.read, written = shared_load(&ring.written)
        cdef Header header
        cdef Transport transport
        cdef Position *position = &transport.position
        arrivals = []
        while place < written:
            copy_out(ring, place, &header, sizeof(Header))
            if header.frame >= end_frame:
                break
            place += sizeof(Header)
            if header.kind == MIDI:
                value = PyBytes_FromStringAndSize(NULL, header.size)
                copy_out(ring, place, PyBytes_AS_STRING(value), header.size)
            else:
                copy_out(ring, place, &transport, sizeof(Transport))
                value = (
                    transport.rolling, position.frame, position.valid, position.bar, position.beat, position.tick,
                    position.beats_per_bar, position.beat_type, position.ticks_per_beat,
                    position.beats_per_minute, position.bbt_offset, position.bar_start_tick,
                )
            arrivals.append((header.frame, value))
            place += header.size
        shared_swap(&ring.read, place)
        return arrivals

    def write(self, int64_t frame, bytes data not None):
        cdef Py_ssize_t size = len(data)
        if not 0 < size <= MAX_MESSAGE_BYTES:
            return True
        return push(&self.state.outgoing, MIDI, frame, PyBytes_AS_STRING(data), size)

    def wait(self, int64_t frame, double timeout_seconds):
        cdef State *state = &self.state
        cdef bint woken
        shared_swap(&state.wake_frame, frame)
        with nogil:
            if not has_work(state):
                shared_swap(&state.asleep, 1)
                # Look again, for work that came before the flag was up.
                woken = not has_work(state) and PyThread_acquire_lock_timed(
                    state.bell, <long long>(timeout_seconds * 1e6), 1
                ) == 1
                if not woken and not shared_swap(&state.asleep, 0):
                    PyThread_acquire_lock_timed(state.bell, -1, 0)  # it is being rung at this moment
            shared_swap(&state.poked, 0)

    def wake(self):
        shared_swap(&self.state.poked, 1)
        ring_bell(&self.state)

    def stop_pacing(self):
        shared_swap(&self.state.freewheeling, 0)
