"""Beat files: where the beats and bar lines of a performance lie, in seconds."""

import math
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from livestyle.beats.signs import Count
from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import MAX_BARS, as_text, check_limit, read_limited
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS, BarLines, TempoMap

BEATS_SUFFIX = ".beats.csv"
_MAX_SECONDS = 1e6
_DOWNBEAT_WORDS = ("true", "yes", "db", "downbeat")


class Beats(NamedTuple):
    times_ns: list[int]
    downbeats: list[int]  # indices of the beats that start a bar
    meter: Meter | None = None  # given only where the music's own file does not say it


def beat_file_for(music: Path, given: Path | None) -> Path | None:
    """Return the beat file that the user gave for this music. In a folder it is NAME.beats.csv.

    Of several with that name, it is the one whose folders are named most like the music's.
    """
    if given is None or not given.is_dir():
        return given
    named = music.with_suffix(BEATS_SUFFIX)
    places = (
        given.joinpath(*named.parts[n:]) for n in range(len(Path(named.anchor).parts), len(named.parts))
    )
    if found := next((place for place in places if place.is_file()), None):
        return found
    raise LivestyleError(f"has no {named.name} in {given}; `livestyle beats` writes one")


def read_beats(path: Path) -> Beats:
    """Reads a line for each beat: its time, then 1 for a downbeat, and else 0 or its number in the bar."""
    try:
        lines = as_text(read_limited(path)).splitlines()
        check_limit(len(lines), 4 * MAX_BARS, "lines")
        return _parse(lines)
    except LivestyleError as error:
        raise LivestyleError(f"{path}: {error}") from error


def _parse(lines: list[str]) -> Beats:
    beats = Beats([], [])
    for number, line in enumerate(lines, 1):
        if stated := re.match(r'"?#\s*meter\s+(\d+/\d+)', line):
            beats = beats._replace(meter=Meter.parse(stated[1]))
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


def beats_text(beats: Beats) -> str:
    """Return a beat file that `read_beats` reads."""
    downbeats = set(beats.downbeats)
    rows = [f"{time_ns / SECOND_NS:.6f},{int(n in downbeats)}" for n, time_ns in enumerate(beats.times_ns)]
    return "\n".join(["seconds,is_downbeat", *rows, *([f"# meter {beats.meter}"] if beats.meter else []), ""])


def beat_lines(beats: Beats, meter: Meter) -> BarLines:
    """Bar lines at the downbeats, with a tempo map that passes through every beat."""
    downbeats = beats.downbeats or [0]
    beat_quarters, meters = bar_meters(downbeats, meter)
    knots = [(time_ns, (beat - downbeats[0]) * beat_quarters) for beat, time_ns in enumerate(beats.times_ns)]
    return BarLines(TempoMap.from_beats(knots), meters)


def bar_meters(downbeats: list[int], meter: Meter) -> tuple[float, list[tuple[float, Meter]]]:
    """Return the quarter notes in a beat, and each change of meter in quarters from the first downbeat.

    `meter` says what a beat is worth if most bars have its number of beats. Else a beat is a quarter note.
    """
    counts = [after - before for before, after in pairwise(downbeats)]
    felt, counted = meter.bar_quarters / meter.beat_quarters, Count.of(meter)
    usual = max(sorted(set(counts)), key=counts.count) if counts else round(felt) or 1
    fits = usual in (felt, meter.numerator, counted and counted.bar_beats)
    beat_quarters = meter.bar_quarters / usual if fits else 1.0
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
    return beat_quarters, list(dict(meters).items())


def beats_of(lines: BarLines, first_quarters: float, last_quarters: float) -> Beats:
    """Return the beats of these bar lines that cover the time from `first_quarters` to the last."""
    beats = Beats([], [])
    ends = [*(quarters for quarters, _ in lines.meters[1:]), math.inf]
    usual = usual_meter(lines, last_quarters)
    step = next(q for q in (usual.beat_quarters, 0.5, 0.25, 0.125) if usual.bar_quarters % q == 0)
    for (line, meter), end in zip(lines.meters, ends, strict=True):
        while line < end - 1e-6:
            for number in range(math.ceil(min(meter.bar_quarters, end - line) / step - 1e-6)):
                quarters = line + number * step
                if quarters > first_quarters - step + 1e-6:
                    beats.downbeats.extend([len(beats.times_ns)] * (number == 0))
                    beats.times_ns.append(lines.tempo.time_ns(quarters))
                if quarters >= last_quarters and len(beats.times_ns) > 1:
                    return beats
            line += meter.bar_quarters
    return beats


def usual_meter(lines: BarLines, last_quarters: float) -> Meter:
    """Return the meter that holds for longest."""
    lengths: dict[Meter, float] = defaultdict(float)
    for (start, meter), (end, _) in pairwise([*lines.meters, (last_quarters, Meter())]):
        lengths[meter] += end - start
    return max(lengths, key=lengths.__getitem__)
