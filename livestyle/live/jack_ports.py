"""The native JACK backend, which serves PipeWire too. Its clock is JACK's count of frames."""

import time
from collections import deque

from livestyle.live.jack_transport import JackPosition, TransportReader
from livestyle.live.libjack import Client
from livestyle.live.ports import Arrival, Direction, Port, Ports, ServerGone
from livestyle.music.timeline import MS_NS, SECOND_NS

_SLACK_NS = 25 * MS_NS  # how long Python may be held up with every note still on its frame
_WAIT_SECONDS = 0.25  # a suspended server runs no cycles, and must not keep us from stopping
_DRAIN_SECONDS = 1.0


class JackPorts(Ports):
    backend = "jack"

    def __init__(self, name: str) -> None:
        self._transport = TransportReader()
        self._client = Client(name, {"input": "in", "output": "out"})
        self._rings = self._client.rings
        self.input_name = self._client.port_name("input")
        self.output_name = self._client.port_name("output")
        self._rate = self._client.sample_rate
        self._origin_frame = self._origin_ns = self._now_frame = self._now_ns = 0
        self._backlog: deque[tuple[int, bytes]] = deque()  # what the ring had no room for
        self._rings.wait(1, _WAIT_SECONDS)  # the first cycle tells the period
        self._follow_settings()

    def _follow_settings(self) -> None:
        """Keep up with the sample rate and the period, which PipeWire changes as programs come and go."""
        if (rate := self._client.sample_rate) and rate != self._rate:
            self._origin_frame, self._origin_ns, self._rate = self._now_frame, self._now_ns, rate
        # One period is being played, and the next may begin at any moment.
        self.lookahead_ns = 2 * self._rings.period * SECOND_NS // self._rate + _SLACK_NS

    def _time_ns(self, frame: int) -> int:
        return self._origin_ns + (frame - self._origin_frame) * SECOND_NS // self._rate

    def _frame(self, time_ns: int) -> int:
        return self._origin_frame + ((time_ns - self._origin_ns) * self._rate + SECOND_NS // 2) // SECOND_NS

    def receive(self) -> tuple[int, list[Arrival]]:
        if self._rings.server_gone:
            raise ServerGone
        self._follow_settings()
        self._now_frame = max(self._rings.heard_frame, self._now_frame)
        arrivals: list[Arrival] = []
        for frame, value in self._rings.read(self._now_frame):
            self._now_ns = max(self._time_ns(frame), self._now_ns)  # an xrun can repeat a cycle's frames
            if isinstance(value, bytes):
                arrivals.append((self._now_ns, value))
            else:
                reports = self._transport.read(frame, JackPosition(*value), self._rate)
                arrivals += [
                    (self._now_ns if at == frame else self._time_ns(at), where) for at, where in reports
                ]
        self._now_ns = self._time_ns(self._now_frame)
        return self._now_ns, arrivals

    def send(self, time_ns: int, data: bytes) -> None:
        # An answer to the cycle that has just passed goes out exactly one period later, with no
        # jitter. Nothing may overtake it, or a release could come before its attack.
        frame = self._frame(time_ns)
        frame = max(frame, min(frame, self._now_frame) + self._rings.period)
        if self._backlog or not self._rings.write(frame, data):
            self._backlog.append((frame, data))

    def wait(self, until_ns: int) -> None:
        while self._backlog and self._rings.write(*self._backlog[0]):
            self._backlog.popleft()
        frame = self._now_frame + 1
        self._rings.wait(frame if self._backlog else max(self._frame(until_ns) + 1, frame), _WAIT_SECONDS)

    def wake(self) -> None:
        self._rings.wake()

    def audible_ns(self) -> int:
        return self._time_ns(self._client.audible_frame())

    def report_delay(self, delay_ns: int | None) -> None:
        frames = 0 if delay_ns is None else max(round(delay_ns * self._rate / SECOND_NS), self._rings.period)
        self._client.set_latency(frames)

    def others(self, direction: Direction) -> list[Port]:
        ours = self.input_name, self.output_name
        return [port for port in self._client.midi_ports(direction) if port.address not in ours]

    def connected(self, direction: Direction) -> set[str]:
        return self._client.connections(direction)

    def rewired(self) -> bool:
        return self._rings.take_rewired()

    def connect(self, direction: Direction, address: str) -> bool:
        return self._client.patch(direction, address, connect=True)

    def disconnect(self, direction: Direction, address: str) -> None:
        self._client.patch(direction, address, connect=False)

    def losses(self) -> tuple[int, int]:
        return self._rings.lost, self._rings.late

    def close(self) -> None:
        give_up = time.monotonic() + _DRAIN_SECONDS
        while (self._backlog or not self._rings.drained) and time.monotonic() < give_up:
            if self._rings.server_gone:
                return
            self.wait(self.receive()[0])
        self._client.close()
