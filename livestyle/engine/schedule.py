"""What falls due when, in clock time.

Three things do: a decision about a bar, a beat or message that is to be handed over ahead of its
time, and the timeout of an outside clock. They are always done in order of time, so the output
depends on the input alone and not on how often anyone asks.
"""

import math
from collections.abc import Callable

from livestyle.engine.cycle import BarCycle
from livestyle.engine.events import Beat
from livestyle.engine.output.journal import Journal
from livestyle.engine.output.queue import OutputQueue
from livestyle.engine.time.conductor import Conductor


class Schedule:
    def __init__(
        self,
        start_ns: int,
        conductor: Conductor,
        cycle: BarCycle,
        player: OutputQueue,
        journal: Journal,
        report: Callable[[], None],
    ) -> None:
        self._conductor, self._cycle, self._player = conductor, cycle, player
        self._journal, self._report = journal, report
        self.now_ns = self.stamp_ns = start_ns  # the latest time seen, and the latest stamp given
        self.trim_ns = 0
        self.due_ns: int | None = None
        self._due: Callable[[], None] = self._decide
        self._output_ns = start_ns  # when the next beat or message is to be heard

    def run(self, until_ns: int) -> None:
        while self.due_ns is not None and self.due_ns <= until_ns:
            if self.due_ns > self.now_ns:
                self.now_ns = self.due_ns
            self._due()
            self.plan()
        if until_ns > self.now_ns:
            self.now_ns = until_ns

    def run_out(self) -> None:
        self.plan()
        while self.due_ns is not None:
            self.run(self.due_ns)

    def plan(self) -> None:
        """Call after any change. At equal times a decision goes first, then a beat, then a message."""
        cycle, time_ns = self._cycle, self._conductor.timeline.time_ns
        output, self._due, due_ns = cycle.metronome.next_quarters, self._beat, None
        if (message := self._player.next_quarters) < output:
            output, self._due = message, self._send
        if output < math.inf:
            self._output_ns = time_ns(output)
            due_ns = self._output_ns - cycle.ahead_ns
        if (decision := cycle.next_quarters) < math.inf:
            decision_ns = time_ns(decision)
            if due_ns is None or decision_ns <= due_ns:
                due_ns, self._due = decision_ns, self._decide
        timeout_ns = self._conductor.timeout_ns
        if timeout_ns is not None and not cycle.ending and (due_ns is None or timeout_ns < due_ns):
            due_ns, self._due = timeout_ns, self._lose_clock
        self.due_ns = due_ns

    def _stamp(self) -> int:
        return max(self._output_ns - self.trim_ns, self.stamp_ns, self.now_ns)

    def _send(self) -> None:
        player = self._player
        stamp_ns, count = self._stamp(), len(player.out)
        player.send_next(stamp_ns)
        if len(player.out) > count:
            self.stamp_ns = stamp_ns

    def _decide(self) -> None:
        bar = self._cycle.bar
        self._cycle.step()
        if self._cycle.bar is not bar:
            self._report()

    def _beat(self) -> None:
        metronome, conductor = self._cycle.metronome, self._conductor
        if tick := metronome.step():
            wanted = conductor.setup.click or (tick.bar < 1 and conductor.state == "free")
            click = wanted and metronome.click(tick, conductor.setup.click_channel - 1)
            if self._journal.report:
                self._journal.events.append(Beat(self._stamp(), *tick, click))
                if conductor.source != "internal":
                    self._report()

    def _lose_clock(self) -> None:
        self._conductor.lose_clock()
        self._report()


class FileSchedule(Schedule):
    """Nobody waits for a file's output, so it is stamped with the delay taken out, and sent in batches."""

    _decision = math.inf

    def plan(self) -> None:
        if (decision := self._cycle.next_quarters) != self._decision:
            self._decision = decision
            self.due_ns = None if decision == math.inf else self._conductor.timeline.time_ns(decision)

    def run_out(self) -> None:
        super().run_out()
        self._send_batch()

    def _decide(self) -> None:
        self._send_batch()
        self._cycle.step()

    def _send_batch(self) -> None:
        while self._player.next_quarters < self._decision:
            self._send()

    def _stamp(self) -> int:
        quarters = self._player.next_quarters - self._cycle.delay()
        return max(self._conductor.timeline.time_ns(quarters), self.stamp_ns)
