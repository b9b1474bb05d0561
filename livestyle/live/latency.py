"""What to tell JACK as our latency.

A DAW that makes up for latency sends its notes that much earlier, and moves back what it records.
That is right only while all of the output is late by one fixed time. And since the transport does
not move with the notes, the time must be whole bars, or they would be heard on the wrong beats.
"""

from livestyle.engine.events import Status
from livestyle.engine.setup import Setup
from livestyle.engine.time.clocks import Transport
from livestyle.engine.time.delay import Delay
from livestyle.music.timeline import quarter_ns_at


class Latency:
    def __init__(self) -> None:
        self._transport = Transport(False, 0)
        self._bars_vary = False  # for good, since a DAW stumbles when latency changes as it plays

    def hear(self, where: Transport) -> None:
        before, self._transport = self._transport, where
        if before.rolling and where.rolling and _bar_ns(before) and _bar_ns(where):
            self._bars_vary |= _bar_ns(before) != _bar_ns(where)

    def delay_ns(self, setup: Setup, status: Status) -> int | None:
        """The delay of everything that leaves the port, or None if no single figure is right."""
        delay = Delay.parse(status.delay)
        if not delay.number:
            return 0
        undelayed = setup.thru or setup.click or setup.send_clock
        if undelayed or status.mode == "trade" or delay.unit != "bar":
            return None
        if status.clock not in ("internal", "jack"):  # the tempo is an estimate, or anyone may change it
            return None
        if setup.clock == "internal" or self._transport.meter is None:
            return round(delay.quarters(setup.meter) * quarter_ns_at(setup.bpm, setup.meter))
        bar_ns = _bar_ns(self._transport)
        return None if self._bars_vary or bar_ns is None else delay.number * bar_ns


def _bar_ns(where: Transport) -> int | None:
    return round(where.meter.bar_quarters * where.quarter_ns) if where.meter and where.quarter_ns else None
