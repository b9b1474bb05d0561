"""The backend for ALSA, macOS and Windows, on python-rtmidi.

RtMidi schedules nothing, so output waits here until it is due. Input is polled, not taken through
mido's ports: those use a callback, which needs the GIL on the driver's thread and loses the
driver's timestamps.
"""

import heapq
import itertools
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import mido

from livestyle.engine.midi import SYSEX
from livestyle.engine.setup import DEFAULT_NAME
from livestyle.errors import LivestyleError
from livestyle.live.jack_watch import SYSEX_END, JackWatch
from livestyle.live.ports import (
    DIRECTIONS,
    Arrival,
    Direction,
    NoMidiSystem,
    Port,
    Ports,
    ServerGone,
)
from livestyle.music.timeline import MS_NS, SECOND_NS

_DEFAULT_API = {"darwin": "core", "win32": "winmm"}.get(sys.platform, "alsa")
_REMEDIES = {
    "alsa": "ALSA has no sequencer (/dev/snd/seq): run `sudo modprobe snd-seq` and join the audio group",
    "jack": "RtMidi finds no JACK server (with PipeWire, use --backend jack through pw-jack)",
}

_QUEUE_MESSAGES = 16_384
_POLL_NS, _HURRIED_POLL_NS = 5 * MS_NS, MS_NS
_BURST_MESSAGES = 32  # a millisecond; ALSA empties a receiver's queue when it holds more than 200
_LINGER_SECONDS = 0.1  # closing a port discards what the driver has not yet delivered


def _import_rtmidi() -> Any:
    try:
        import rtmidi
    except ModuleNotFoundError:
        raise NoMidiSystem(
            "python-rtmidi is not installed: run `pip install python-rtmidi`, "
            "which on Python 3.13 and later needs a C++ compiler (and on Linux, ALSA's headers)"
        ) from None
    except ImportError as error:
        raise NoMidiSystem(
            f"python-rtmidi cannot be loaded ({error}); on Linux, install libasound2"
        ) from None
    return rtmidi


class _Input:
    """Works out each message's time from the gaps that the driver reports, kept between two polls."""

    def __init__(self, port: Any) -> None:
        port.ignore_types(sysex=False, timing=False, active_sense=False)  # ignoring one spoils the next gap
        self.port = port
        self._time_ns: int | None = None

    def poll(self, since_ns: int) -> list[Arrival]:
        arrivals: list[Arrival] = []
        while found := self.port.get_message():
            now_ns = time.perf_counter_ns()
            guess_ns = now_ns if self._time_ns is None else self._time_ns + round(found[1] * SECOND_NS)
            self._time_ns = min(max(guess_ns, since_ns), now_ns)
            if found[0][0] == SYSEX:  # one that was never ended comes with the next messages joined to it
                parts = (bytes(message.bin()) for message in mido.parse_all(found[0]))
                arrivals += [(self._time_ns, data) for data in parts if data != SYSEX_END]
            else:
                arrivals.append((self._time_ns, bytes(found[0])))
        return arrivals


class RtMidiPorts(Ports):
    lookahead_ns = 5 * MS_NS

    def __init__(self, api: str | None, name: str = DEFAULT_NAME) -> None:
        self._client_name, self._watch_name = name, f"{name}-watch"
        self._link_name = f"{name}-link"  # an RtMidi object has one port, so each connection takes another
        self._rtmidi = rtmidi = _import_rtmidi()
        # Left to choose, RtMidi would pass over an ALSA that has no ports yet.
        self._api = api = api or _DEFAULT_API
        self._apis = {rtmidi.get_api_name(number): number for number in rtmidi.get_compiled_api()}
        if api not in self._apis:
            raise LivestyleError(
                f"python-rtmidi has no API {api!r} here; choose from {', '.join(self._apis)}"
            )
        self.backend = f"rtmidi ({api})"
        self._watch: JackWatch | None = None
        self._objects: list[Any] = []
        self._links: dict[Direction, dict[str, Any]] = {"input": {}, "output": {}}
        self._inputs: dict[Any, _Input] = {}
        self._outputs: list[Any] = []
        self._ours: set[str] = set()
        self._planned: list[tuple[int, int, bytes]] = []  # a heap
        self._order = itertools.count()
        self._arrivals: list[Arrival] = []
        self._now_ns = self._polled_ns = self._next_burst_ns = time.perf_counter_ns()
        self._is_woken = self._has_named_input = False
        try:
            self._main = {direction: self._create(direction, self._client_name) for direction in DIRECTIONS}
            if api != "winmm":  # Windows has no virtual ports
                self.input_name = self._open_virtual("input", "output", "in")
                self.output_name = self._open_virtual("output", "input", "out")
        except rtmidi.RtMidiError as error:
            self._delete()
            raise NoMidiSystem(_REMEDIES.get(api, f"cannot open MIDI ports: {error}")) from None
        if api == "jack" and self.input_name:
            self._watch = JackWatch(self._watch_name, self.input_name)

    def _create(self, direction: Direction, client_name: str) -> Any:
        if direction == "input":
            port = self._rtmidi.MidiIn(self._apis[self._api], client_name, _QUEUE_MESSAGES)
            self._inputs[port] = _Input(port)
        else:
            port = self._rtmidi.MidiOut(self._apis[self._api], client_name)
        self._objects.append(port)
        return port

    def _open_virtual(self, direction: Direction, opposite: Direction, name: str) -> str:
        """Returns the port's name as other programs see it. JACK, for one, renames a second client."""
        if self._api == "core":  # macOS shows no client's name
            name = f"{self._client_name}:{name}"
        before = Counter(self._addresses(opposite))
        self._main[direction].open_virtual_port(name)
        if direction == "output":
            self._outputs.append(self._main[direction])
        new = Counter(self._addresses(opposite)) - before
        address = next((address for address in new if address.startswith(self._client_name)), name)
        self._ours.add(address)
        return self._name(address)

    def _addresses(self, direction: Direction) -> list[str]:
        names = None
        while names is None:
            with suppress(self._rtmidi.InvalidPortError):  # one was unplugged while they were listed
                # RtMidi gives UTF-8 everywhere, but by default it is read as Latin-1 or Mac Roman.
                names = [name or "" for name in self._main[direction].get_ports(encoding="utf-8")]
        if self._api != "winmm":
            return names
        # RtMidi adds each one's place in the list, which shifts when another is unplugged.
        return [re.sub(r" \d+$", "", name) for name in names]

    def _name(self, address: str) -> str:
        return re.sub(r" \d+:\d+$", "", address) if self._api == "alsa" else address

    def _device(self, address: str) -> str:
        """ALSA ends an address with the numbers of the device and the port. macOS and Windows do not tell."""
        if self._api == "alsa":
            return address.rpartition(" ")[2].partition(":")[0]
        return address.rpartition(":")[0] if self._api == "jack" else ""

    def _server_gone(self) -> bool:
        return self._watch is not None and self._watch.server_gone

    def _poll(self) -> None:
        since_ns, self._polled_ns = self._polled_ns, time.perf_counter_ns()
        if self._watch:
            self._watch.end_sysex(self._polled_ns)
        for source in self._inputs.values():
            self._arrivals += source.poll(since_ns)

    def receive(self) -> tuple[int, list[Arrival]]:
        if self._server_gone():
            raise ServerGone
        self._poll()
        arrivals = sorted(self._arrivals, key=lambda arrival: arrival[0])
        arrivals = [(max(time_ns, self._now_ns), data) for time_ns, data in arrivals]
        self._arrivals = []
        self._now_ns = max(self._polled_ns, arrivals[-1][0]) if arrivals else self._polled_ns
        return self._now_ns, arrivals

    def send(self, time_ns: int, data: bytes) -> None:
        heapq.heappush(self._planned, (time_ns, next(self._order), data))

    def _play_due(self, now_ns: int) -> None:
        if now_ns < self._next_burst_ns:
            return
        for _ in range(_BURST_MESSAGES):
            if not self._planned or self._planned[0][0] > now_ns or self._server_gone():
                return
            data = heapq.heappop(self._planned)[2]
            for port in self._outputs:
                with suppress(self._rtmidi.RtMidiError, ValueError):  # one lost device must not stop the rest
                    port.send_message(data)
        self._next_burst_ns = time.perf_counter_ns() + MS_NS

    def wait(self, until_ns: int) -> None:
        while True:
            self._play_due(time.perf_counter_ns())
            self._poll()
            if self._arrivals or self._is_woken or self._polled_ns >= until_ns:
                self._is_woken = False
                return
            next_ns = min(until_ns, self._polled_ns + (_HURRIED_POLL_NS if self.hurry else _POLL_NS))
            if self._planned:
                next_ns = min(next_ns, max(self._planned[0][0], self._next_burst_ns))
            # On Windows, sleep is exact to under a millisecond, but a lock's timeout only to 16.
            time.sleep(max(next_ns - time.perf_counter_ns(), 0) / SECOND_NS)

    def wake(self) -> None:
        self._is_woken = True

    def others(self, direction: Direction) -> list[Port]:
        helpers = self._link_name, self._watch_name
        return [
            Port(address, self._name(address), self._device(address))
            for address in self._addresses(direction)
            if address and address not in self._ours and not address.startswith(helpers)
        ]

    def connected(self, direction: Direction) -> set[str]:
        if self._links[direction]:  # RtMidi says nothing when a device is unplugged
            for address in self._links[direction].keys() - set(self._addresses(direction)):
                self.disconnect(direction, address)
        return set(self._links[direction])

    def heard(self) -> set[str]:
        if self._watch:
            return self._watch.players() | self.connected("input")
        # RtMidi cannot tell who plays into a virtual port, so unless inputs were named it may be anyone.
        if self._has_named_input:
            return self.connected("input")
        return {port.address for port in self.others("input")}

    def rewired(self) -> bool:
        return self._watch is not None and self._watch.rewired()

    def connect(self, direction: Direction, address: str) -> bool:
        port = None
        try:
            port = self._create(direction, self._link_name)
            port.open_port(self._addresses(direction).index(address), direction)
        except (self._rtmidi.RtMidiError, ValueError):  # gone again, or on Windows in another program's hands
            if port is not None:
                self._discard(port)
            return False
        self._links[direction][address] = port
        if direction == "output":
            self._outputs.append(port)
        else:
            self._has_named_input = True
            if self._watch:
                self._watch.guard(
                    name for name in self._addresses("output") if name.startswith(self._link_name)
                )
        return True

    def disconnect(self, direction: Direction, address: str) -> None:
        if address in self._links[direction]:
            self._discard(self._links[direction].pop(address))

    def _discard(self, port: Any) -> None:
        self._inputs.pop(port, None)
        self._outputs = [other for other in self._outputs if other is not port]
        self._objects.remove(port)
        with suppress(self._rtmidi.RtMidiError):
            port.close_port()
        port.delete()  # garbage collection alone would leave its client behind

    def _delete(self) -> None:
        for port in self._objects[:]:
            self._discard(port)

    def close(self) -> None:
        played = bool(self._planned)
        while self._planned and not self._server_gone():
            self._play_due(time.perf_counter_ns())
            time.sleep(MS_NS / SECOND_NS)
        if played:
            time.sleep(_LINGER_SECONDS)
        if not self._server_gone():
            self._delete()
        if self._watch:
            self._watch.close()
