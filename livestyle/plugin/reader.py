"""Reading a clip from some time on: it is cut into runs, and each is given to an engine of its own.

So every pass of a loop, and every start from the same place, gives the same notes.
"""

import math
import traceback
from collections.abc import Callable

from livestyle.engine.events import Event, Message, Notice
from livestyle.music.timeline import MS_NS, SECOND_NS
from livestyle.plugin.clip import Clip
from livestyle.plugin.parameters import MAX_LATENCY_SECONDS, Condition
from livestyle.plugin.run import Run
from livestyle.plugin.song import HINDSIGHT_NS, Mark
from livestyle.plugin.styles import Styles
from livestyle.plugin.values import Values

_LITTLE_QUARTERS = 0.3  # the engine's answer is final a bar and this much after its input
_SLACK_NS = 200 * MS_NS  # for the helper to wake and work in


def lateness_ns(mark: Mark) -> int:
    return round((mark.meter.bar_quarters + _LITTLE_QUARTERS) * mark.quarter_ns)


def seconds_needed(mark: Mark) -> int:
    """Returns the least Latency that leaves time to restyle a bar of this length."""
    return math.ceil((lateness_ns(mark) + HINDSIGHT_NS + _SLACK_NS) / SECOND_NS)


class Reader:
    def __init__(
        self, clip: Clip, styles: Styles, start_ns: int, latency_ns: int, watched: Callable[[], bool]
    ) -> None:
        self._clip, self._styles, self._latency_ns, self._watched = clip, styles, latency_ns, watched
        self.time_ns = start_ns  # all before this has been read
        self.status: int = Condition.RESTYLING
        self._mark, self._values = clip.song.mark_at(start_ns), clip.values_at(start_ns)
        self._run: Run | None = None
        self._late_until: list[tuple[int, int]] = []  # of each recent tempo: when it ended, and its lateness
        self._out: list[Message] = []
        self._events: list[Event] = []

    @property
    def final_ns(self) -> int:
        """All output before this time has been returned."""
        if self.status != Condition.RESTYLING:
            return self.time_ns
        return self.time_ns - max([lateness_ns(self._mark), *(late_ns for _, late_ns in self._late_until)])

    def read(self, until_ns: int) -> tuple[list[Message], list[Event]]:
        """Returns the output that the clip makes final by that time, and the engines' events."""
        if until_ns > self.time_ns:
            for time_ns, what in [*self._clip.between(self.time_ns, until_ns), (until_ns, None)]:
                try:
                    self._take(time_ns, what)
                except Exception:
                    self._fail(time_ns, what)
            self.time_ns = until_ns
            self._late_until = [pair for pair in self._late_until if sum(pair) > until_ns]
        out, events, self._out, self._events = self._out, self._events, [], []
        return out, events

    def _take(self, time_ns: int, what: Mark | Values | bytes | None) -> None:
        if self._run is None and not (isinstance(what, Mark) and time_ns == self.time_ns):
            self._start(self.time_ns)
        if isinstance(what, Mark):
            self._late_until.append((time_ns, lateness_ns(self._mark)))
            self._mark = what
            if what.fresh or self._must_switch():
                self._end(what.time_ns)
                self._start(time_ns)
            else:
                self._tell_mark(what.time_ns)
            return
        assert self._run
        if isinstance(what, Values):
            before, self._values = self._styles.commands(self._values), what
            if self._must_switch():
                self._end(time_ns)
                self._start(time_ns)
            for command in self._styles.commands(what):
                if command not in before:
                    self._run.hear(time_ns, command)
        elif what:
            self._run.hear(time_ns, what)
        else:
            self._out += self._run.advance(time_ns)
            self._events += self._run.events()

    def _hindrance(self) -> tuple[int, str]:
        """Returns the status, and unless that is RESTYLING, what to tell the user."""
        if problem := self._styles.problem(self._values.style):
            return Condition.NO_STYLE, problem
        seconds = seconds_needed(self._mark)
        if seconds > MAX_LATENCY_SECONDS:
            return Condition.TOO_SLOW, "these bars are too long to restyle in place; set Mode to Live"
        if seconds > round(self._latency_ns / SECOND_NS):
            advice = f"these bars need more time, so notes pass unchanged; raise Latency to {seconds} s"
            return Condition.TOO_SLOW + seconds, advice
        return Condition.RESTYLING, ""

    def _must_switch(self) -> bool:
        return self._run is None or self.status not in (self._hindrance()[0], Condition.FAULT)

    def _start(self, time_ns: int) -> None:
        self.status, advice = self._hindrance()
        self._late_until.clear()
        if advice:
            self._events.append(Notice(advice, "error"))
        self._run = Run(None if advice else self._styles.in_place_engine(time_ns, report=self._watched()))
        for command in self._styles.commands(self._values):
            self._run.hear(time_ns, command)
        self._tell_mark(max(time_ns, min(self._mark.time_ns, time_ns + MS_NS)))

    def _tell_mark(self, time_ns: int) -> None:
        assert self._run
        for word in self._mark.at(time_ns).for_engine():
            self._run.hear(time_ns, word)

    def _end(self, time_ns: int) -> None:
        if self._run:
            self._out += self._run.finish(time_ns)
            self._events += self._run.events()

    def _fail(self, time_ns: int, what: Mark | Values | bytes | None) -> None:
        """An engine has raised. Release its notes, and pass the rest of the run unchanged."""
        self._events.append(
            Notice(f"a fault in livestyle; please report this:\n{traceback.format_exc()}", "error")
        )
        self._out += self._run.abandon(time_ns) if self._run else []
        self._run, self.status = Run(None), Condition.FAULT
        if isinstance(what, bytes):
            self._run.hear(time_ns, what)
