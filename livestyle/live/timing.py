"""The timing loop: it passes messages between the ports and the engine, and sleeps in between."""

import heapq
import itertools
import time
from collections import deque
from collections.abc import Iterable

from livestyle.engine.events import Message, Notice, Status
from livestyle.engine.output.sounding import Sounding
from livestyle.engine.setup import Command
from livestyle.engine.time.clocks import Transport
from livestyle.live.ipc import Hearers, Lend, Outlet, Perform, Play, Recorded, Replan, Report, Stock
from livestyle.live.latency import Latency
from livestyle.live.link import POLL_NS, LinkClock
from livestyle.live.ports import Arrival, Ports
from livestyle.live.preset_store import PresetStore
from livestyle.live.wiring import Wiring
from livestyle.music.timeline import MS_NS, SECOND_NS

_TEND_NS = 400 * MS_NS
_COMPLAIN_NS = 30 * SECOND_NS
_PAST_NS, _FUTURE_NS = 150 * MS_NS, 60 * SECOND_NS  # how far from now a front end may stamp a message


class TimingLoop:
    def __init__(
        self, ports: Ports, wiring: Wiring, store: PresetStore, pipe: Outlet, *, record: bool
    ) -> None:
        self._ports, self._wiring, self._store, self._pipe = ports, wiring, store, pipe
        self._notices = wiring.notices
        self._now_ns = self._tend_ns = self._complain_ns = self._last_sent_ns = ports.receive()[0]
        self._engine = store.engine(start_ns=self._now_ns, lead_ns=ports.lookahead_ns, record=record)
        self._orders: deque[object] = deque()
        self._stopping = False
        self._played: list[tuple[int, int, bytes | Perform]] = []  # a heap of what the page stamped ahead
        self._order = itertools.count()
        self._sounding = Sounding()
        self._hearers: set[str] = set()
        self._lost = self._late = 0
        self._must_let_go = False
        self._rewire_ns: int | None = None
        self._latency = Latency()
        self._status: Status | None = None
        self._link: LinkClock | None = None
        self._choose_clock()

    def order(self, order: object) -> None:
        """Queue an order from the main process. Any thread may call this."""
        self._orders.append(order)
        self._ports.wake()

    def stop(self) -> None:
        """Safe in any thread or a signal handler. No wait is long, so the loop need not be woken."""
        self._stopping = True

    def run(self) -> None:
        try:
            while not self._stopping:
                self._step()
        finally:
            self._finish()

    def _step(self) -> None:
        engine, ports = self._engine, self._ports
        self._now_ns, arrivals = ports.receive()
        offset_ns = self._now_ns - time.perf_counter_ns()
        if engine.lead_ns != ports.lookahead_ns:
            engine.lead_ns = ports.lookahead_ns
        self._hear(arrivals)
        while self._orders:
            self._obey(self._orders.popleft())
        if self._link and (where := self._link.read(self._now_ns, engine.setup)):
            engine.transport(self._now_ns, where)
        self._send(engine.advance(self._now_ns))
        if ports.rewired():  # the change takes effect with the next cycle
            self._tend_ns = min(self._tend_ns, self._now_ns + ports.lookahead_ns // 2)
        if self._now_ns >= self._tend_ns:
            self._tend()
            self._send(engine.advance(self._now_ns))
        self._report(offset_ns)
        deadline_ns = engine.deadline()
        until_ns = self._tend_ns if deadline_ns is None else min(deadline_ns, self._tend_ns)
        if self._link:
            until_ns = min(until_ns, self._now_ns + POLL_NS)
        if not self._stopping:
            ports.wait(min(until_ns, self._played[0][0]) if self._played else until_ns)

    def _choose_clock(self) -> None:
        """Join or leave the Link session, as the setup asks."""
        setup = self._engine.setup
        if setup.clock == "link" and not self._link:
            self._link = LinkClock(setup, self._ports.audible_ns, self._notices.append)
        elif setup.clock != "link" and self._link:
            self._link.close()
            self._link = None

    def _hear(self, arrivals: list[Arrival]) -> None:
        due: list[tuple[int, bytes | Command | Transport | Perform]] = [*arrivals]
        while self._played and self._played[0][0] <= self._now_ns:
            time_ns, _, data = heapq.heappop(self._played)
            due.append((time_ns, data))
        for time_ns, arrival in sorted(due, key=lambda arrival: arrival[0]):
            if isinstance(arrival, bytes):
                self._engine.receive(time_ns, arrival)
            elif isinstance(arrival, Perform):
                self._engine.perform(time_ns, arrival.data)
            elif isinstance(arrival, Command):
                self._engine.control(time_ns, arrival)
            else:
                self._engine.transport(time_ns, arrival)
                self._latency.hear(arrival)

    def _obey(self, order: object) -> None:
        now_ns = self._now_ns
        match order:
            case Command():
                self._engine.control(now_ns, order)
            case Play(data, at_ns):
                time_ns = now_ns if at_ns is None else min(max(at_ns, now_ns - _PAST_NS), now_ns + _FUTURE_NS)
                heapq.heappush(self._played, (time_ns, next(self._order), data))
                self._hear([])
            case Perform(_, at_ns):
                heapq.heappush(self._played, (max(at_ns, now_ns - _PAST_NS), next(self._order), order))
            case Lend(cast):
                self._played = sorted(entry for entry in self._played if isinstance(entry[2], bytes))
                self._engine.lend(now_ns, cast)
            case Stock():
                self._store.stock(order)
            case Replan(plan, new_models):
                # A synthesiser must have its releases before it is cut off.
                if self._wiring.unwanted(plan.setup):
                    self._send(self._engine.panic(now_ns))
                self._store.replan(plan, self._engine, now_ns, new_models=new_models)
                self._choose_clock()
                self._rewire_ns = now_ns + 2 * self._ports.lookahead_ns
            case _:
                self.stop()

    def _send(self, messages: Iterable[Message]) -> None:
        for time_ns, data in messages:
            self._ports.send(time_ns, data)
            self._last_sent_ns = max(time_ns, self._last_sent_ns)
            self._sounding.hear(data)

    def _tend(self) -> None:
        """Look after the connections, and report messages that were lost or late."""
        self._tend_ns = self._now_ns + _TEND_NS
        if self._rewire_ns is not None and self._now_ns >= self._rewire_ns:
            self._rewire_ns = None
            self._wiring.want(self._store.plan.setup)
        if self._status:
            self._ports.report_delay(self._latency.delay_ns(self._engine.setup, self._status))
        lost, late = self._ports.losses()
        if self._must_let_go:
            self._engine.input_lost(self._now_ns)
        # If a source has gone or input was lost, some releases will never come. End those notes on
        # the next visit and not now, because a last note-on may still be on its way.
        self._must_let_go = self._wiring.tend() or lost > self._lost
        if self._must_let_go:
            self._tend_ns = self._now_ns + self._ports.lookahead_ns
        if lost > self._lost:
            self._notices.append(Notice(f"{lost - self._lost} messages came in too fast and were lost"))
            self._lost = lost
        if late > self._late and self._now_ns >= self._complain_ns:
            self._notices.append(
                Notice(f"{late - self._late} messages went out late; the machine is too busy")
            )
            self._late, self._complain_ns = late, self._now_ns + _COMPLAIN_NS
        if (hearers := self._ports.connected("output")) != self._hearers:
            self._hearers = hearers
            self._pipe.send(Hearers(hearers))

    def _report(self, offset_ns: int) -> None:
        if events := [*self._engine.events(), *self._notices]:
            self._notices.clear()
            self._pipe.offer(Report(events, offset_ns))
            for event in events:
                if isinstance(event, Status):
                    self._status = event
                    self._ports.hurry = event.thru or event.mode == "instant"
        if bars := self._engine.take():
            self._pipe.send(Recorded(bars))

    def _finish(self) -> None:
        try:
            self._send(self._engine.finish(self._now_ns, cut=True))
            self._report(self._now_ns - time.perf_counter_ns())
        finally:  # a fault in the engine may be why we are stopping, so do not rely on it
            for data in self._sounding.releases():
                self._ports.send(self._last_sent_ns, data)
            if self._link:
                self._link.close()
