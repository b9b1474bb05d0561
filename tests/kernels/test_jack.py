"""The process callback, called by hand with a pretend libjack, for what a real server rarely does."""

import ctypes
import random
import threading
from ctypes import CFUNCTYPE, POINTER, c_int, c_size_t, c_uint32, c_void_p

from livestyle.kernels import jack

PERIOD = 64


class Event(ctypes.Structure):
    _fields_ = (("time", c_uint32), ("size", c_size_t), ("data", c_void_p))


class Server:
    def __init__(self, frame=1000, room=1 << 15):
        self.frame, self.room = frame, room
        self.incoming, self.outgoing = [], []
        self.functions = {
            "jack_port_get_buffer": CFUNCTYPE(c_void_p, c_void_p, c_uint32)(lambda port, _: port),
            "jack_midi_get_event_count": CFUNCTYPE(c_uint32, c_void_p)(lambda _: len(self.incoming)),
            "jack_midi_event_get": CFUNCTYPE(c_int, POINTER(Event), c_void_p, c_uint32)(self.get),
            "jack_midi_clear_buffer": CFUNCTYPE(None, c_void_p)(lambda _: self.outgoing.clear()),
            "jack_midi_event_reserve": CFUNCTYPE(c_void_p, c_void_p, c_uint32, c_size_t)(self.reserve),
            "jack_last_frame_time": CFUNCTYPE(c_uint32, c_void_p)(lambda _: self.frame % 2**32),
            "jack_transport_query": CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda *_: 0),
            "jack_port_get_latency_range": None,
            "jack_port_set_latency_range": None,
        }
        self.rings = jack.Rings(lambda name: ctypes.cast(self.functions[name], c_void_p).value or 0, 1, 2, 3)

    def get(self, event, _, index):
        offset, data = self.incoming[index]
        event[0] = Event(offset, len(data), ctypes.addressof(data))
        return 0

    def reserve(self, _, offset, size):
        if size + sum(len(data) for _, data in self.outgoing) > self.room:
            return None
        self.outgoing.append((offset, ctypes.create_string_buffer(size)))
        return ctypes.addressof(self.outgoing[-1][1])

    def cycle(self, incoming=()):
        self.incoming = [(offset, ctypes.create_string_buffer(data, len(data))) for offset, data in incoming]
        CFUNCTYPE(c_int, c_uint32, c_void_p)(jack.PROCESS_CALLBACK)(PERIOD, self.rings.address)
        self.frame += PERIOD
        return [(offset, data.raw) for offset, data in self.outgoing]

    def read(self):
        return self.rings.read(self.rings.heard_frame)


def test_frames_run_on_when_the_32_bit_clock_wraps():
    server = Server(frame=2**32 - PERIOD - 10)
    for _ in range(3):
        server.cycle([(20, b"\xf8")])
    assert server.read() == [(20 + cycle * PERIOD, b"\xf8") for cycle in range(3)]
    assert [server.rings.own_frame(frame) for frame in (2**32 - 10, 100)] == [PERIOD, PERIOD + 110]


def test_an_xrun_counts_but_a_new_driver_does_not():
    server = Server()
    for jump in (0, 2 * PERIOD, -5000, 10**8):
        server.frame += jump
        server.cycle([(0, b"\xf8")])
    assert [frame // PERIOD for frame, _ in server.read()] == [0, 3, 4, 5]


def test_output_is_sorted_by_frame_then_by_writing_through_many_turns_of_the_rings():
    server, generator = Server(), random.Random(1)
    written, played = [], []
    for cycle in range(1500):
        data = generator.randbytes(generator.randint(1, 700))
        for _ in range(generator.randrange(4) if cycle < 1490 else 0):
            written.append((cycle * PERIOD + 16 * generator.randrange(20), generator.randbytes(len(data))))
            assert server.rings.write(*written[-1])
        played += [(cycle * PERIOD + offset, message) for offset, message in server.cycle([(3, data)])]
        assert server.read() == [(cycle * PERIOD + 3, data)]
    assert played == sorted(written, key=lambda message: message[0])
    assert server.rings.drained and not server.rings.late


def test_a_full_port_delays_messages_and_drops_only_one_that_can_never_fit():
    server = Server(room=6)
    for data in (b"too long", b"abc", b"def", b"ghi"):
        server.rings.write(5, data)
    assert [server.cycle(), server.cycle()] == [[(5, b"abc"), (5, b"def")], [(0, b"ghi")]]
    assert server.rings.late == 1


def test_full_rings_say_so_and_recover():
    server = Server()
    server.cycle([(0, bytes(30_000))] * 10)
    assert (len(server.read()), server.rings.lost) == (8, 2)
    assert [server.rings.write(0, bytes(30_000)) for _ in range(9)] == [True] * 8 + [False]
    server.cycle([(0, b"\xf8")])
    server.cycle()
    assert len(server.read()) == 1 and server.rings.write(0, bytes(30_000))


def test_no_wake_is_missed():
    rings, turn = Server().rings, threading.Semaphore(0)
    waker = threading.Thread(
        target=lambda: [(turn.acquire(), rings.wake()) for _ in range(2000)], daemon=True
    )
    waker.start()
    for _ in range(2000):
        turn.release()
        rings.wait(1, 1000)  # a missed wake runs into the test's timeout
    waker.join()
    assert rings.heard_frame == 0
