"""Where the host's song is at each moment, worked out from its reports.

A host reports once a block, rounds to its own ticks, and leaves out what it does not know. Here that becomes
a short list of exact marks: one for each start, jump, and change of tempo or meter.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from livestyle.engine.setup import MAX_BPM, MIN_BPM, Command
from livestyle.engine.time.clocks import Transport
from livestyle.errors import LivestyleError
from livestyle.music.meter import Meter
from livestyle.music.timeline import MS_NS, SECOND_NS, bpm_at

HINDSIGHT_NS = 200 * MS_NS  # the longest block within which a change is traced back to its place
_TICK_QUARTERS = 0.0011  # hosts round by less than this
_JUMP_SECONDS = 0.02
_SHORTEST_LOOP_QUARTERS = 0.25
_TIME = attrgetter("time_ns")


class Report(NamedTuple):
    """A position as the host gave it. Any number may be NaN, or nonsense."""

    rolling: bool
    seconds: float
    quarters: float
    bar_start_quarters: float
    quarters_per_minute: float
    numerator: float
    denominator: float
    loop_start_quarters: float
    loop_end_quarters: float


class Mark(NamedTuple):
    """The song from `time_ns` on, for as long as nothing changes."""

    time_ns: int
    rolling: bool = False
    fresh: bool = True  # the song has started, stopped or jumped here
    quarter_ns: float = SECOND_NS / 2
    meter: Meter = Meter()
    seconds: float = 0.0
    quarters: float = 0.0
    line_quarters: float = 0.0  # of any bar in this meter
    line_number: int = 1  # of that bar
    loop: tuple[float, float] | None = None

    def at(self, time_ns: int) -> "Mark":
        passed_ns = time_ns - self.time_ns
        return self._replace(
            time_ns=time_ns,
            seconds=self.seconds + passed_ns / SECOND_NS,
            quarters=self.quarters + passed_ns / self.quarter_ns,
        )

    def time_of(self, quarters: float) -> int:
        return self.time_ns + round((quarters - self.quarters) * self.quarter_ns)

    @property
    def bars(self) -> float:
        """The bar's number, plus how much of it has passed."""
        return self.line_number + (self.quarters - self.line_quarters) / self.meter.bar_quarters

    def wrapped(self) -> "Mark | None":
        """Returns the start of the loop's next pass, if the song is heading for the loop's end."""
        if not (self.rolling and self.loop and self.quarters < self.loop[1]):
            return None
        start, end = self.loop
        return self.at(self.time_of(start))._replace(time_ns=self.time_of(end), quarters=start, fresh=True)

    def for_engine(self) -> list[Transport | Command]:
        """Returns what tells an engine of this mark. A stopped host still gives its tempo and meter."""
        if not self.rolling:
            bpm = min(max(bpm_at(self.quarter_ns, self.meter), MIN_BPM), MAX_BPM)
            return [
                Transport(False, 0.0, clock="host"),
                Command("meter", str(self.meter)),
                Command("bpm", bpm),
            ]
        bar = math.floor(self.bars + 1e-9)
        past = max(self.bars - bar, 0.0) * self.meter.bar_quarters
        return [Transport(True, self.seconds, bar, past, self.meter, self.quarter_ns, "host")]


class Song:
    """The first mark also holds for all earlier time. After the last, a loop is expected to wrap."""

    def __init__(self) -> None:
        self._marks: list[Mark] = []

    def hear(self, time_ns: int, report: Report) -> int | None:
        """Take a report. Returns the time from which the song is not as expected, or None if it is."""
        marks = self._marks
        del marks[bisect_right(marks, time_ns, key=_TIME) :]
        last = marks[-1] if marks else Mark(time_ns)
        mark = _read(time_ns, report, last)
        changed_ns = None
        if not _follows(last, mark):
            # A wrap is expected to the nanosecond, and reported to the frame.
            marks += self.between(last.time_ns + 1, time_ns + MS_NS) if marks else []
            last = marks[-1] if marks else last
        elif (wrap := last.wrapped()) and wrap.time_ns <= time_ns:  # the host played on past the loop's end
            changed_ns = wrap.time_ns
            marks[-1] = last = last._replace(loop=None)
        news = _change(last, mark, report) if _follows(last, mark) else _start(last, mark)
        if news and (news.rolling or not marks or last._replace(time_ns=time_ns) != news):
            del marks[bisect_left(marks, news.time_ns - (MS_NS if news.fresh else 0), key=_TIME) :]
            marks.append(news._replace(fresh=True) if last.fresh and last.time_ns >= news.time_ns else news)
            changed_ns = news.time_ns if changed_ns is None else changed_ns
        return changed_ns

    def mark_at(self, time_ns: int) -> Mark:
        """Returns the last mark at or before a time."""
        mark = (
            self._marks[max(bisect_right(self._marks, time_ns, key=_TIME) - 1, 0)] if self._marks else Mark(0)
        )
        return max([mark, *self.between(mark.time_ns + 1, time_ns + 1)], key=_TIME)

    def between(self, start_ns: int, end_ns: int) -> list[Mark]:
        """Returns the marks from `start_ns` up to, but not at, `end_ns`."""
        marks = self._marks
        known = marks[bisect_left(marks, start_ns, key=_TIME) : bisect_left(marks, end_ns, key=_TIME)]
        return [*known, *(wrap for wrap in self._wraps(end_ns) if wrap.time_ns >= start_ns)]

    def forget(self, before_ns: int) -> None:
        del self._marks[: max(bisect_right(self._marks, before_ns, key=_TIME) - 1, 0)]

    def _wraps(self, end_ns: int) -> Iterator[Mark]:
        mark = self._marks[-1] if self._marks else None
        while mark and (mark := mark.wrapped()) and mark.time_ns < end_ns:
            yield mark


def _sane(number: float) -> bool:
    return abs(number) < 1e7


def _read(time_ns: int, report: Report, last: Mark) -> Mark:
    """Returns the report as it stands, with what it lacks made up from the rest."""
    tempo, meter = report.quarters_per_minute, last.meter
    quarter_ns = 60 * SECOND_NS / tempo if 1 <= tempo <= 2000 else last.quarter_ns
    with suppress(LivestyleError, ValueError, OverflowError):
        meter = Meter(round(report.numerator), round(report.denominator))
    if not report.rolling:
        return Mark(time_ns, quarter_ns=quarter_ns, meter=meter)
    seconds, quarters = report.seconds, report.quarters
    if not _sane(seconds):
        seconds = quarters * quarter_ns / SECOND_NS if _sane(quarters) else last.at(time_ns).seconds
    steady = seconds * SECOND_NS / quarter_ns  # exact, if the song has had one tempo so far
    if not _sane(quarters) or abs(quarters - steady) < _TICK_QUARTERS:
        quarters = steady
    line = round(report.bar_start_quarters * 96) / 96 if _sane(report.bar_start_quarters) else 0.0
    start, end = report.loop_start_quarters, report.loop_end_quarters
    loop = (start, end) if _sane(start) and _sane(end) and end - start >= _SHORTEST_LOOP_QUARTERS else None
    loop = loop and _on_grid(*loop, quarter_ns)
    number = 1 + round(line / meter.bar_quarters)
    return Mark(time_ns, True, True, quarter_ns, meter, seconds, quarters, line, number, loop)


def _follows(last: Mark, mark: Mark) -> bool:
    """Whether the song has played on between two marks. In some hosts a new tempo moves the seconds."""
    expected = last.at(mark.time_ns)
    in_seconds = abs(expected.seconds - mark.seconds) < _JUMP_SECONDS
    return (
        last.rolling
        and mark.rolling
        and (in_seconds or abs(expected.quarters - mark.quarters) < _TICK_QUARTERS)
    )


def _on_grid(start: float, end: float, quarter_ns: float) -> tuple[float, float]:
    """Returns the ends of a jump from `end` to `start`, moved back to the beat if both are just after one.

    A jump is seen only at the next block, or after the sound card's latency.
    """
    length, past = round((end - start) * 4) / 4, start % 1
    on_a_16th = abs(past - round(past * 4) / 4) < _TICK_QUARTERS
    if abs(end - start - length) > 3 * _TICK_QUARTERS:
        return start, end
    if on_a_16th:
        start = round(start * 4) / 4
    elif past * quarter_ns < HINDSIGHT_NS / 2:
        start -= past
    return start, start + length


def _start(last: Mark, mark: Mark) -> Mark:
    """Returns the mark for a start or a jump, moved back to where the jump really was."""
    if not (last.rolling and mark.rolling):
        return mark
    start, _ = mark.loop or _on_grid(mark.quarters, last.at(mark.time_ns).quarters, mark.quarter_ns)
    return mark.at(mark.time_of(start)) if 0 <= mark.time_ns - mark.time_of(start) < HINDSIGHT_NS else mark


def _change(last: Mark, mark: Mark, report: Report) -> Mark | None:
    """Returns the mark for what has changed while the song played on, or None if nothing has."""
    expected = last.at(mark.time_ns)
    quarters = mark.quarters if _sane(report.quarters) else expected.quarters
    # LV2 counts bars and not quarters, so a change of meter shifts the count by whole notes' values.
    shift = round((quarters - expected.quarters) * 4) / 4 if mark.meter != last.meter else 0.0
    expected = expected._replace(quarters=expected.quarters + shift, line_quarters=last.line_quarters + shift)
    line = mark.line_quarters
    if not _sane(report.bar_start_quarters):  # a meter changes on a bar line
        line = (
            expected.line_quarters
            + (math.floor(expected.bars + 1e-3) - last.line_number) * last.meter.bar_quarters
        )
    bars = (line - expected.line_quarters) / last.meter.bar_quarters
    same_lines = mark.meter == last.meter and abs(bars - round(bars)) < 1e-6
    in_step = abs(quarters - expected.quarters) < _TICK_QUARTERS
    if same_lines and in_step and (mark.quarter_ns, mark.loop) == (last.quarter_ns, last.loop):
        return None
    mark = mark._replace(
        fresh=False, quarters=quarters, line_quarters=line, line_number=last.line_number + round(bars)
    )
    # Changes are written on the grid. If one on a recent 16th explains the position, that is where it was.
    if same_lines and abs(quarters - expected.quarters) < 1e-7:
        return mark
    place = math.floor((expected.quarters + _TICK_QUARTERS) * 4) / 4
    while (time_ns := expected.time_of(place)) > max(last.time_ns, mark.time_ns - HINDSIGHT_NS):
        traced = mark.at(time_ns)
        if abs(traced.quarters - place) < _TICK_QUARTERS and (same_lines or place <= line):
            return traced._replace(quarters=place)
        place -= 0.25
    return mark
