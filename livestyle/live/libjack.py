"""A JACK client. The library is loaded when it is needed, so that building takes no JACK."""

import ctypes
import mmap
import re
import sys
import threading
from contextlib import suppress
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_ulong, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from livestyle.kernels import jack as kernel
from livestyle.live.ports import DIRECTIONS, Direction, NoMidiSystem, Port

_MIDI_TYPE = b"8 bit raw midi"
_NO_START_SERVER = 0x01
_IS_INPUT, _IS_OUTPUT = 0x1, 0x2
_PLAYBACK = 1
_GRAPH_BYTES = 2**22  # the server's other shared segments are far smaller

# By plain name first, so that pw-jack can put PipeWire's library in its place.
_LIBRARIES = {
    "darwin": ["libjack.0.dylib", "/usr/local/lib/libjack.0.dylib", "/opt/homebrew/lib/libjack.0.dylib"],
    "win32": ["libjack64.dll" if sys.maxsize > 2**32 else "libjack.dll"],
}.get(sys.platform, ["libjack.so.0"])

_SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, then the fixed arguments
    "jack_activate": (c_int, c_void_p),
    "jack_client_close": (c_int, c_void_p),
    "jack_client_open": (c_void_p, c_char_p, c_int, c_void_p),
    "jack_connect": (c_int, c_void_p, c_char_p, c_char_p),
    "jack_disconnect": (c_int, c_void_p, c_char_p, c_char_p),
    "jack_frame_time": (c_uint32, c_void_p),
    "jack_free": (None, c_void_p),
    "jack_get_ports": (POINTER(c_char_p), c_void_p, c_char_p, c_char_p, c_ulong),
    "jack_get_sample_rate": (c_uint32, c_void_p),
    "jack_on_shutdown": (None, c_void_p, c_void_p, c_void_p),
    "jack_port_by_name": (c_void_p, c_void_p, c_char_p),
    "jack_port_get_aliases": (c_int, c_void_p, POINTER(c_char_p)),
    "jack_port_get_all_connections": (POINTER(c_char_p), c_void_p, c_void_p),
    "jack_port_get_latency_range": (None, c_void_p, c_int, POINTER(c_uint32)),
    "jack_port_name": (c_char_p, c_void_p),
    "jack_port_name_size": (c_int,),
    "jack_port_register": (c_void_p, c_void_p, c_char_p, c_char_p, c_ulong, c_ulong),
    "jack_recompute_total_latencies": (c_int, c_void_p),
    "jack_set_freewheel_callback": (c_int, c_void_p, c_void_p, c_void_p),
    "jack_set_latency_callback": (c_int, c_void_p, c_void_p, c_void_p),
    "jack_set_port_connect_callback": (c_int, c_void_p, c_void_p, c_void_p),
    "jack_set_process_callback": (c_int, c_void_p, c_void_p, c_void_p),
}


@cache
def _library() -> ctypes.CDLL:
    for name in _LIBRARIES:
        try:
            # JACK's installer for Windows puts it in the Windows folder, which only the old search covers.
            library = ctypes.CDLL(name, winmode=0)
        except OSError:
            continue
        for function, (result, *arguments) in _SIGNATURES.items():
            getattr(library, function).restype = result
            getattr(library, function).argtypes = arguments
        return library
    raise NoMidiSystem("JACK is not installed")


def _shed_server_memory() -> None:
    """Give back memory. libjack pins the buffers of all 2,048 possible ports, which is 100 MB.

    A client touches only a few pages. The server keeps them all in memory, so those come straight back.
    """
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        with suppress(OSError):
            maps = Path("/proc/self/maps").read_bytes()
            for first, last in re.findall(rb"^(\w+)-(\w+) rw-s .* /dev/shm/jack-", maps, re.MULTILINE):
                if (size := int(last, 16) - int(first, 16)) > _GRAPH_BYTES:
                    libc.munlock(c_void_p(int(first, 16)), c_size_t(size))
                    libc.madvise(c_void_p(int(first, 16)), c_size_t(size), mmap.MADV_DONTNEED)


def _decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def _encoded(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


class Client:
    def __init__(self, name: str, port_names: dict[Direction, str]) -> None:
        self._jack = jack = _library()
        self._client = jack.jack_client_open(name.encode(), _NO_START_SERVER, None)
        if not self._client:
            raise NoMidiSystem("no JACK server is running (with PipeWire, start livestyle through pw-jack)")
        _shed_server_memory()
        self._ports = dict.fromkeys(DIRECTIONS, 0)
        for direction, port_name in port_names.items():
            flags = _IS_INPUT if direction == "input" else _IS_OUTPUT
            self._ports[direction] = jack.jack_port_register(
                self._client, port_name.encode(), _MIDI_TYPE, flags, 0
            )
            if not self._ports[direction]:
                self._give_up("the JACK server has no room for more ports; raise its --port-max")
        self.rings = kernel.Rings(self._address_of, self._client, *self._ports.values())
        jack.jack_set_process_callback(self._client, kernel.PROCESS_CALLBACK, self.rings.address)
        jack.jack_on_shutdown(self._client, kernel.SHUTDOWN_CALLBACK, self.rings.address)
        jack.jack_set_port_connect_callback(self._client, kernel.CONNECT_CALLBACK, self.rings.address)
        if "input" in port_names:  # only a client that listens has reason to hold an export back
            jack.jack_set_freewheel_callback(self._client, kernel.FREEWHEEL_CALLBACK, self.rings.address)
            jack.jack_set_latency_callback(self._client, kernel.LATENCY_CALLBACK, self.rings.address)
        self._announcing = threading.Lock()
        if jack.jack_activate(self._client):
            self._give_up("the JACK server would not start our client; restart the server")

    def _address_of(self, function: str) -> int:
        return ctypes.cast(getattr(self._jack, function), c_void_p).value or 0

    def _give_up(self, reason: str) -> None:
        self._jack.jack_client_close(self._client)
        raise NoMidiSystem(reason)

    def _taken(self, names: Any) -> list[bytes]:
        """Copy and free one of JACK's lists."""
        found: list[bytes] = []
        if names:
            while name := names[len(found)]:
                found.append(name)
            self._jack.jack_free(names)
        return found

    @property
    def sample_rate(self) -> int:
        return self._jack.jack_get_sample_rate(self._client)

    def audible_frame(self) -> int:
        """The frame that is leaving the sound card at this instant, counted as the rings count."""
        latency = (c_uint32 * 2)()
        self._jack.jack_port_get_latency_range(self._ports["output"], _PLAYBACK, latency)
        return self.rings.own_frame(self._jack.jack_frame_time(self._client)) - latency[0]

    def set_latency(self, frames: int) -> None:
        """The server asks every program in turn about the change, so another thread waits for that."""
        if frames != self.rings.latency_frames:
            self.rings.latency_frames = frames
            threading.Thread(target=self._announce_latency, name="latency", daemon=True).start()

    def _announce_latency(self) -> None:
        with self._announcing:
            if not self.rings.server_gone:
                self._jack.jack_recompute_total_latencies(self._client)

    def port_name(self, direction: Direction) -> str:
        return _decoded(self._jack.jack_port_name(self._ports[direction]))

    def midi_ports(self, direction: Direction) -> list[Port]:
        flags = _IS_OUTPUT if direction == "input" else _IS_INPUT
        names = self._taken(self._jack.jack_get_ports(self._client, None, _MIDI_TYPE, flags))
        return [self._describe(name) for name in names]

    def _describe(self, name: bytes) -> Port:
        """JACK calls hardware system:midi_capture_1, and keeps the device's name in an alias."""
        address, aliases = _decoded(name), self._aliases(name)
        # What follows the last colon or slash names one port of the device.
        device = re.sub(r"/[^/]*$", "", aliases[0]) if address.startswith("system") and aliases else ""
        shown = f"{address} ({', '.join(aliases)})" if aliases else address
        return Port(address, shown, device or address.rpartition(":")[0])

    def _aliases(self, name: bytes) -> list[str]:
        port = self._jack.jack_port_by_name(self._client, name)
        buffers = [ctypes.create_string_buffer(self._jack.jack_port_name_size()) for _ in range(2)]
        pointers = (c_char_p * 2)(*(ctypes.cast(buffer, c_char_p) for buffer in buffers))
        if port and self._jack.jack_port_get_aliases(port, pointers) > 0:
            return [_decoded(buffer.value) for buffer in buffers if buffer.value]
        return []

    def connections(self, direction: Direction) -> set[str]:
        return self._connections(self._ports[direction])

    def connections_of(self, address: str) -> set[str]:
        """Of another client's port."""
        return self._connections(self._jack.jack_port_by_name(self._client, _encoded(address)))

    def _connections(self, port: int | None) -> set[str]:
        names = port and self._jack.jack_port_get_all_connections(self._client, port)
        return set(map(_decoded, self._taken(names)))

    def patch(self, direction: Direction, address: str, *, connect: bool) -> bool:
        ends = _encoded(address), _encoded(self.port_name(direction))
        call = self._jack.jack_connect if connect else self._jack.jack_disconnect
        return call(self._client, *(ends if direction == "input" else ends[::-1])) == 0

    def close(self) -> None:
        self.rings.stop_pacing()
        if not self.rings.server_gone:  # closing talks to the server
            self._announcing.acquire()  # and never released, since the client is about to be freed
            self._jack.jack_client_close(self._client)
