"""Beat files: where the beats and bar lines of a performance lie, in seconds."""

import math
import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import MAX_BARS, as_text, check_limit, read_limited
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS, BarLines, TempoMap

_MAX_SECONDS = 1e6
_DOWNBEAT_WORDS = ("true", "yes", "db", "downbeat")


class Beats(NamedTuple):
    times_ns: list[int]
    downbeats: list[int]  # indices of the beats that start a bar


def read_beats(path: Path) -> Beats:
    """A line a beat: its time, then 1 for a downbeat. Other beats may have 0, or their number in the bar."""
    try:
        lines = as_text(read_limited(path)).splitlines()
        check_limit(len(lines), 4 * MAX_BARS, "lines")
        return _parse(lines)
    except LivestyleError as error:
        raise LivestyleError(f"{path}: {error}") from error


def _parse(lines: list[str]) -> Beats:
    beats = Beats([], [])
    for number, line in enumerate(lines, 1):
        # A spreadsheet that parts its cells with semicolons writes decimal commas.
        cells = re.findall(r'[^\s,;"]+', (line.replace(",", ".") if ";" in line else line).split("#")[0])
        if not cells or (not beats.times_ns and cells[0][0].isalpha()):
            continue
        try:
            seconds = float(cells[0])
        except ValueError:
            seconds = math.nan
        if not abs(seconds) < _MAX_SECONDS:
            raise LivestyleError(f"line {number}: {cells[0][:20]!r} is not a time; write seconds,is_downbeat")
        time_ns = round(seconds * SECOND_NS)
        if beats.times_ns and time_ns - beats.times_ns[-1] < SECOND_NS / 100:
            raise LivestyleError(f"line {number}: each beat must come at least 0.01 s after the one before")
        if any(cell.lower() in ("1", "1.0", *_DOWNBEAT_WORDS) for cell in cells[1:][-1:]):
            beats.downbeats.append(len(beats.times_ns))
        beats.times_ns.append(time_ns)
    if len(beats.times_ns) < 2:
        raise LivestyleError("has fewer than two beats; write a line of seconds,is_downbeat for each")
    return beats


def beat_lines(beats: Beats, meter: Meter) -> BarLines:
    """Bar lines at the downbeats. `meter` says what a beat is worth, if the bars are of its length."""
    downbeats = beats.downbeats or [0]
    counts = [after - before for before, after in pairwise(downbeats)]
    felt = meter.bar_quarters / meter.beat_quarters
    usual = max(sorted(set(counts)), key=counts.count) if counts else round(felt) or 1
    beat_quarters = meter.bar_quarters / usual if usual in (felt, meter.numerator) else 1.0
    if meter.bar_ticks == 12 and usual == 1:  # 3/8, felt in one
        beat_quarters = meter.bar_quarters

    def meter_of(count: int) -> Meter:
        quarters = count * beat_quarters
        if quarters == meter.bar_quarters:
            return meter
        denominator = next(d for d in (4, 8, 16, 32) if d >= meter.denominator or quarters * d % 4 == 0)
        denominator = 8 if beat_quarters == 1.5 else denominator
        return Meter(round(quarters * denominator / 4), denominator)

    meters = [(0.0, meter_of(usual))]
    for beat, count in zip(downbeats, [*counts, usual], strict=True):
        # A very long bar is one whose downbeats were not marked.
        bar = meter_of(count if count <= 2 * usual else usual)
        quarters = (beat - downbeats[0]) * beat_quarters
        if bar != meters[-1][1] or (quarters - meters[-1][0]) % bar.bar_quarters:
            meters.append((quarters, bar))
    knots = [(time_ns, (beat - downbeats[0]) * beat_quarters) for beat, time_ns in enumerate(beats.times_ns)]
    return BarLines(TempoMap.from_beats(knots), list(dict(meters).items()))
