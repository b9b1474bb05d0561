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
from livestyle.music.timeline import MS_NS

_RUSHED_QUARTERS = 0.25  # the most by which a span's first note can sound before the span
_LATE_NS = 10 * MS_NS  # a note that is sent later than this is lengthened

_Job = tuple[int, Callable[[], None]]


class Schedule:
    """The schedule of a live engine, which hands output over shortly before it is to be heard."""

    def __init__(self, start_ns: int, conductor: Conductor, pipeline: Pipeline, queue: OutputQueue) -> None:
        self._conductor, self._pipeline, self._queue = conductor, pipeline, queue
        self.now_ns = start_ns  # the latest time that has been seen
        self.stamp_ns = start_ns  # the latest stamp that delayed output has been given

    @property
    def due_ns(self) -> int | None:
        """When `run` next has something to do."""
        job = self._next_job()
        return job[0] if job else None

    def run(self, until_ns: int) -> None:
        """Do all that is due by `until_ns`."""
        while (job := self._next_job()) and job[0] <= until_ns:
            due_ns, do = job
            if due_ns > self.now_ns:
                self.now_ns = due_ns
            do()
        if until_ns > self.now_ns:
            self.now_ns = until_ns

    def run_out(self) -> None:
        """Do all that is left, once the input has ended."""
        while (due_ns := self.due_ns) is not None:
            self.run(due_ns)

    def panic(self) -> None:
        """Release everything now."""
        self._pipeline.panic(self.now_ns)

    def hand_over(self) -> None:
        """Send what is final. Here `run` has done that already."""

    def answer(self, time_ns: int) -> None:
        """Send what an input calls for at once. That keeps the input's time, even if it came late."""
        self._queue.send_prompt(time_ns, self._pipeline.now)

    def _next_job(self) -> _Job | None:
        """Return the earliest job with its time. Of those at equal times, it is the first below."""
        pipeline, time_ns = self._pipeline, self._conductor.timeline.time_ns
        delayed, prompt = self._queue.next_quarters
        decision, beat = pipeline.next_quarters, pipeline.next_beat_quarters
        # This runs several times for every message, so it converts as few times as it can.
        job: _Job | None = (time_ns(decision), self._decide) if decision < math.inf else None
        if (output := beat if beat <= delayed else delayed) < math.inf:
            due_ns = time_ns(output) - pipeline.ahead_ns
            if job is None or due_ns < job[0]:
                job = due_ns, self._beat if beat <= delayed else self._send
        if prompt < math.inf:
            due_ns = time_ns(prompt) - pipeline.lead_ns
            if job is None or due_ns < job[0]:
                job = due_ns, self._send_prompt
        timeout_ns = self._conductor.timeout_ns
        if timeout_ns is not None and not pipeline.ending and (job is None or timeout_ns < job[0]):
            job = timeout_ns, pipeline.lose_clock
        return job

    def _decide(self) -> None:
        self._pipeline.step(self.now_ns)

    def _wanted_ns(self, quarters: float) -> int:
        """Return when delayed output should leave: before its place by the synthesiser's latency."""
        return self._conductor.timeline.time_ns(quarters) - self._pipeline.ahead_ns + self._pipeline.lead_ns

    def _beat(self) -> None:
        wanted_ns = self._wanted_ns(self._pipeline.next_beat_quarters)
        self._pipeline.beat(max(wanted_ns, self.stamp_ns, self.now_ns))

    def _send(self) -> None:
        wanted_ns = self._wanted_ns(self._queue.next_quarters[0])
        stamp_ns = max(wanted_ns, self.stamp_ns, self.now_ns)
        if self._queue.send_next(stamp_ns, prompt=False, late=self._late_quarters(wanted_ns, stamp_ns)):
            self.stamp_ns = stamp_ns

    def _send_prompt(self) -> None:
        stamp_ns = max(self._conductor.timeline.time_ns(self._queue.next_quarters[1]), self.now_ns)
        self._queue.send_next(stamp_ns, prompt=True)

    def _late_quarters(self, wanted_ns: int, stamp_ns: int) -> float:
        if stamp_ns - wanted_ns < _LATE_NS:
            return 0.0
        quarters = self._conductor.timeline.quarters
        return quarters(stamp_ns) - quarters(wanted_ns)


class InPlaceSchedule(Schedule):
    """Stamps the output with the delay taken out, and hands it over as soon as it is final.

    Everything is queued with no shift, so it all waits in the queue's prompt heap.
    """

    @property
    def due_ns(self) -> int | None:
        due = self._pipeline.next_quarters
        if self._pipeline.position == math.inf:  # no span is open, so what is queued waits only for its time
            due = min(due, self._queue.next_quarters[1])
        # One more, because times are rounded to a nanosecond and the place must have been reached.
        return None if due == math.inf else self._conductor.timeline.time_ns(due) + 1

    def run(self, until_ns: int) -> None:
        pipeline, time_ns = self._pipeline, self._conductor.timeline.time_ns
        while (decision := pipeline.next_quarters) < math.inf and (due_ns := time_ns(decision)) <= until_ns:
            self.now_ns = max(self.now_ns, due_ns)
            pipeline.step(self.now_ns)
        if until_ns > self.now_ns:
            self.now_ns = until_ns

    def answer(self, time_ns: int) -> None:
        """Nothing is sent before it is final."""

    def panic(self) -> None:
        super().panic()
        self.stamp_ns = max(self.stamp_ns, self.now_ns)  # a note that is moved earlier must not precede it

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

    def _send_until(self, limit: float) -> None:
        queue, time_ns = self._queue, self._conductor.timeline.time_ns
        while (quarters := queue.next_quarters[1]) <= limit and quarters < math.inf:
            if (stamp_ns := time_ns(quarters)) > self.stamp_ns:
                self.stamp_ns = stamp_ns
            queue.send_next(self.stamp_ns, prompt=True)
