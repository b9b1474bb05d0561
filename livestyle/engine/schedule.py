"""What falls due when, in clock time.

Three things do: a decision of the pipeline, a beat or message that is to be handed over ahead of its
time, and the timeout of an outside clock. They are always done in order of time, so the output
depends on the input alone and not on how often anyone asks.
"""

import math
from collections.abc import Callable

from livestyle.engine.output.queue import OutputQueue
from livestyle.engine.pipeline import Pipeline
from livestyle.engine.time.conductor import Conductor

_RUSHED_QUARTERS = 0.25  # the most by which a span's first note can sound before the span


class Schedule:
    def __init__(self, start_ns: int, conductor: Conductor, pipeline: Pipeline, queue: OutputQueue) -> None:
        self._conductor, self._pipeline, self._queue = conductor, pipeline, queue
        self.now_ns = self.stamp_ns = start_ns  # the latest time seen, and the latest stamp given

    @property
    def due_ns(self) -> int | None:
        """When `run` next has something to do."""
        found = self._next()
        return found[0] if found else None

    def run(self, until_ns: int) -> None:
        """Do all that is due by `until_ns`."""
        while (found := self._next()) and found[0] <= until_ns:
            due_ns, job = found
            if due_ns > self.now_ns:
                self.now_ns = due_ns
            job()
        if until_ns > self.now_ns:
            self.now_ns = until_ns

    def run_out(self) -> None:
        while (due_ns := self.due_ns) is not None:
            self.run(due_ns)

    def hand_over(self) -> None:
        """Send what is final. Here `run` has done that already."""

    def answer(self, time_ns: int) -> None:
        """Send what an input calls for at once. That keeps the input's time, even if it came late."""
        self._queue.send_prompt(time_ns, self._pipeline.now)

    def _next(self) -> tuple[int, Callable[[], None]] | None:
        """Return the next job with its time.

        At equal times a decision goes first, then a beat, then a message.
        """
        pipeline, time_ns = self._pipeline, self._conductor.timeline.time_ns
        delayed, prompt = self._queue.next_quarters
        jobs: list[tuple[int, Callable[[], None]]] = []
        if (decision := pipeline.next_quarters) < math.inf:
            jobs.append((time_ns(decision), self._decide))
        if (beat := pipeline.next_beat_quarters) < math.inf:
            jobs.append((time_ns(beat) - pipeline.ahead_ns, self._beat))
        if delayed < math.inf:
            jobs.append((time_ns(delayed) - pipeline.ahead_ns, self._send))
        if prompt < math.inf:
            jobs.append((time_ns(prompt) - pipeline.lead_ns, self._send_prompt))
        if (timeout_ns := self._conductor.timeout_ns) is not None and not pipeline.ending:
            jobs.append((timeout_ns, pipeline.lose_clock))
        found = None
        for job in jobs:
            if found is None or job[0] < found[0]:
                found = job
        return found

    def _decide(self) -> None:
        self._pipeline.step(self.now_ns)

    def _stamp(self, quarters: float) -> int:
        trim_ns = self._pipeline.ahead_ns - self._pipeline.lead_ns
        return max(self._conductor.timeline.time_ns(quarters) - trim_ns, self.stamp_ns, self.now_ns)

    def _beat(self) -> None:
        self._pipeline.beat(self._stamp(self._pipeline.next_beat_quarters))

    def _send(self) -> None:
        stamp_ns = self._stamp(self._queue.next_quarters[0])
        if self._queue.send_next(stamp_ns, prompt=False):
            self.stamp_ns = stamp_ns

    def _send_prompt(self) -> None:
        stamp_ns = max(self._conductor.timeline.time_ns(self._queue.next_quarters[1]), self.now_ns)
        self._queue.send_next(stamp_ns, prompt=True)


class InPlaceSchedule(Schedule):
    """Stamps the output with the delay taken out, and hands it over as soon as it is final."""

    def run(self, until_ns: int) -> None:
        pipeline, timeline = self._pipeline, self._conductor.timeline
        while (decision := pipeline.next_quarters) < math.inf and (
            due_ns := timeline.time_ns(decision)
        ) <= until_ns:
            self.now_ns = max(self.now_ns, due_ns)
            pipeline.step(self.now_ns)
        self.now_ns = max(self.now_ns, until_ns)

    def answer(self, time_ns: int) -> None:
        """Nothing is sent before it is final."""

    def run_out(self) -> None:
        while self._pipeline.next_quarters < math.inf:
            self.run(self._conductor.timeline.time_ns(self._pipeline.next_quarters))
        self._send_until(math.inf)

    def hand_over(self) -> None:
        timeline = self._conductor.timeline
        now = timeline.quarters(self.now_ns)
        while (beat := self._pipeline.next_beat_quarters) <= now:  # for a display
            self._pipeline.beat(timeline.time_ns(beat))
        self._send_until(min(self._pipeline.position - _RUSHED_QUARTERS, now))

    def _next(self) -> tuple[int, Callable[[], None]] | None:
        due = self._pipeline.next_quarters
        if self._pipeline.position == math.inf:
            due = min(due, self._queue.next_quarters[1])
        return None if due == math.inf else (self._conductor.timeline.time_ns(due) + 1, self._decide)

    def _send_until(self, limit: float) -> None:
        queue, time_ns = self._queue, self._conductor.timeline.time_ns
        while (quarters := queue.next_quarters[1]) <= limit and quarters < math.inf:
            self.stamp_ns = max(time_ns(quarters), self.stamp_ns)
            queue.send_next(self.stamp_ns, prompt=True)
