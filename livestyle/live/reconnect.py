"""Ports that outlive the JACK server.

While the server is away the clock runs on, so the engine finishes its bars and the take goes on.
When it is back, the ports are opened again and connected as they were.
"""

import threading
from collections.abc import Callable

from livestyle.engine.events import Notice
from livestyle.engine.output.sounding import Sounding
from livestyle.engine.time.clocks import Transport
from livestyle.errors import LivestyleError
from livestyle.live.ports import DIRECTIONS, Arrival, Direction, Port, Ports, ServerGone
from livestyle.music.timeline import MS_NS, SECOND_NS

_RETRY_SECONDS = 0.5
_RESTORE_NS = 100 * MS_NS  # between looks for the programs that we were connected to
# A new connection takes a cycle to work, and a program that has just started may not be listening yet.
_RELEASE_WAITS_NS = (50 * MS_NS, 2 * SECOND_NS)
_SHUTDOWN_NS = 2 * SECOND_NS  # a server that is stopping may drop connections before it tells us

Connection = tuple[Direction, Port]


class ReconnectingPorts(Ports):
    """Passes every call on to the real ports, or to a bare clock while there are none."""

    def __init__(self, ports: Ports, reopen: Callable[[], Ports], tell: Callable[[Notice], None]) -> None:
        self._ports, self._reopen, self._tell = ports, reopen, tell
        self.backend, self.input_name, self.output_name = ports.backend, ports.input_name, ports.output_name
        self.lookahead_ns = ports.lookahead_ns
        self._now_ns = self._shift_ns = 0  # our clock, and how far it is ahead of the real ports' clock
        self._reopened: Ports | None = None
        self._closed = threading.Event()
        # Ports of a dead server can be neither closed nor freed: their library may still point at them.
        self._dead: list[Ports] = []
        self._earlier_losses = 0, 0
        self._seen: dict[Direction, set[str]] = {direction: set() for direction in DIRECTIONS}
        self._connections: dict[Connection, int | None] = {}  # with when it was broken, if it has been
        self._missing: set[Connection] = set()
        self._restore_ns = 0
        self._sounding = Sounding()
        self._releases: set[bytes] = set()  # of every note and pedal that has been used
        self._owed: set[bytes] = set()
        self._in_use: set[bytes] = set()  # releases that the engine sends itself over the new connection
        self._release_times_ns: list[int] = []

    def receive(self) -> tuple[int, list[Arrival]]:
        try:
            if reopened := self._reopened:
                self._reopened = None
                self._switch_to(reopened)
                self._tell(Notice("the JACK server is back", "info"))
            self._ports.hurry = self.hurry
            now_ns, arrivals = self._ports.receive()
        except ServerGone:
            self._lose_server()
            return self._now_ns, [(self._now_ns, Transport(False, 0))]
        self._now_ns, self.lookahead_ns = now_ns + self._shift_ns, self._ports.lookahead_ns
        if self._release_times_ns and self._now_ns >= self._release_times_ns[0]:
            self._send_owed_releases()
        if self._missing and self._now_ns >= self._restore_ns:
            self._restore()
        if self._shift_ns:
            arrivals = [(time_ns + self._shift_ns, arrival) for time_ns, arrival in arrivals]
        return self._now_ns, arrivals

    def _switch_to(self, ports: Ports) -> None:
        (lost, late), self._ports = self.losses(), ports
        self._earlier_losses = lost, late
        self._shift_ns = self._now_ns - ports.receive()[0]

    def _lose_server(self) -> None:
        self._dead.append(self._ports)
        self._missing |= self._recent_connections().keys()
        self._connections = {}
        self._owed = set(self._releases)  # we cannot know which of the last messages arrived
        self._switch_to(Ports())
        self._tell(Notice("the JACK server has stopped; waiting for it to come back", "error"))
        threading.Thread(target=self._await_server, name="reconnect", daemon=True).start()

    def _await_server(self) -> None:
        """This has a thread of its own, because a server that is starting can be slow to answer."""
        while not self._closed.wait(_RETRY_SECONDS):
            try:
                self._reopened = self._reopen()
            except LivestyleError:
                continue
            return

    def _restore(self) -> None:
        """Connect again to each program as it returns. A synthesiser then gets the releases it missed."""
        self._restore_ns = self._now_ns + _RESTORE_NS
        present = {(direction, port) for direction in DIRECTIONS for port in self._ports.others(direction)}
        for direction, port in self._missing & present:
            if port.address in self.connected(direction) or self.connect(direction, port.address):
                self._missing.remove((direction, port))
                if direction == "output":
                    self._in_use = set(self._sounding.releases())
                    self._release_times_ns = [self._now_ns + wait_ns for wait_ns in _RELEASE_WAITS_NS]

    def _send_owed_releases(self) -> None:
        del self._release_times_ns[0]
        for data in sorted(self._owed - self._in_use):
            self._ports.send(self._now_ns - self._shift_ns, data)

    def _recent_connections(self) -> dict[Connection, int | None]:
        return {
            connection: broken_ns
            for connection, broken_ns in self._connections.items()
            if broken_ns is None or broken_ns > self._now_ns - _SHUTDOWN_NS
        }

    def connected(self, direction: Direction) -> set[str]:
        addresses = self._ports.connected(direction)
        if addresses != self._seen[direction]:
            self._seen[direction], self._connections = addresses, self._recent_connections()
            for (way, port), broken_ns in self._connections.items():
                if way == direction and broken_ns is None:
                    self._connections[way, port] = self._now_ns
            for port in self._ports.others(direction):
                if port.address in addresses:
                    self._connections[direction, port] = None
        return addresses

    def heard(self) -> set[str]:
        self.connected("input")  # to note them
        return self._ports.heard()

    def send(self, time_ns: int, data: bytes) -> None:
        if release := self._sounding.hear(data):
            self._releases.add(release)
            self._in_use.add(release)
        self._ports.send(time_ns - self._shift_ns, data)

    def wait(self, until_ns: int) -> None:
        self._ports.wait(until_ns - self._shift_ns)

    def wake(self) -> None:
        self._ports.wake()

    def audible_ns(self) -> int:
        return self._ports.audible_ns() + self._shift_ns

    def report_delay(self, delay_ns: int | None) -> None:
        self._ports.report_delay(delay_ns)

    def others(self, direction: Direction) -> list[Port]:
        return self._ports.others(direction)

    def rewired(self) -> bool:
        return self._ports.rewired()

    def connect(self, direction: Direction, address: str) -> bool:
        return self._ports.connect(direction, address)

    def disconnect(self, direction: Direction, address: str) -> None:
        self._ports.disconnect(direction, address)

    def losses(self) -> tuple[int, int]:
        (lost, late), (lost_earlier, late_earlier) = self._ports.losses(), self._earlier_losses
        return lost + lost_earlier, late + late_earlier

    def close(self) -> None:
        self._closed.set()
        self._ports.close()
