"""A score with its melody and its true bar lines found."""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from livestyle.files.formats import midi
from livestyle.files.formats.limits import MAX_BARS, check_limit
from livestyle.files.song.barlines import gathering, is_sequenced, keeps_time, tempo_map, written_meters
from livestyle.files.song.beats import beat_lines, read_beats
from livestyle.files.song.instruments import Instrument, find_instruments
from livestyle.files.song.melody_choice import choose_instrument, melody_candidates
from livestyle.files.song.pickup import infer_pickup
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.music.quantise import RhythmPrior, quantise_line
from livestyle.music.timeline import SECOND_NS, BarLines, TempoMap, Timeline, quarter_ns_at

_RUSHED_QUARTERS = 1 / 8  # a note this near a bar line may be its downbeat
_RESTYLED_TRACK = "Restyled"  # of a take


@dataclass(frozen=True)
class Reading:
    """What the user knows about a file. Whatever is None is read from the file, or inferred."""

    melody: str | None = None  # a track's number or part of its name, or a channel such as ch3
    meter: Meter | None = None
    bpm: float | None = None
    beats: Path | None = None  # a beat file
    pickup: float | None = None  # beats from the first note to the first bar line; 0 keeps the file's


AS_WRITTEN = Reading()


@dataclass(frozen=True, eq=False)
class Song:
    score: midi.Score
    part: Instrument  # which holds the melody
    line: Instrument  # the top of that part
    clock: TempoMap  # the file's own, which says when each pulse sounds
    lines: BarLines  # with the same tempo map, unless the true beats lie elsewhere
    metrical: bool = True
    remarks: tuple[str, ...] = ()  # what was chosen or inferred, for the user
    number: int = 0  # from 1, if its file has many tunes

    @property
    def label(self) -> str:
        return tune_label(self.number, self.score.name)

    def time_ns(self, pulse: int) -> int:
        return self.clock.time_ns(pulse / self.score.quarter_pulses)

    def quarters(self, pulses: NDArray[np.int64]) -> NDArray[np.float64]:
        """Where these pulses lie, as `lines` counts."""
        if self.lines.tempo is self.clock:
            return pulses / self.score.quarter_pulses
        return np.array([self.lines.tempo.quarters(self.time_ns(pulse)) for pulse in pulses.tolist()])

    def melodies(self) -> list[Melody]:
        """The melody on the grid, cut at each change of meter."""
        onsets, ends = self.quarters(self.line.onsets), self.quarters(self.line.ends)
        played = self.metrical and not is_sequenced(onsets)
        changes = np.array([quarters for quarters, _ in self.lines.meters[1:]])
        cuts = [0, *np.searchsorted(onsets, changes - (_RUSHED_QUARTERS if played else 1e-6)), len(onsets)]
        melodies = []
        for (line_quarters, meter), (first, last) in zip(self.lines.meters, pairwise(cuts), strict=True):
            if first == last:
                continue
            notes, quarter_ticks = np.arange(first, last), meter.bar_ticks / meter.bar_quarters
            exact_ticks = (onsets[notes] - line_quarters) * quarter_ticks
            if played:
                tick_seconds = self._quarter_seconds(onsets[notes]) / quarter_ticks
                ticks = quantise_line(_rhythm_prior(), meter, tick_seconds, exact_ticks)
            else:
                ticks = np.floor(exact_ticks + 0.5).clip(0).astype(np.int64)
            main = np.diff(ticks, append=ticks[-1] + 1) > 0  # the others are grace notes
            notes, ticks = notes[main], ticks[main]
            lengths = np.rint((ends[notes] - onsets[notes]) * quarter_ticks).clip(1).astype(np.int64)
            lengths[:-1] = np.minimum(lengths[:-1], np.diff(ticks))
            pitches, velocities = self.line.pitches[notes], self.line.velocities[notes]
            melodies.append(
                Melody(pitches, ticks, lengths, meter, self.score.name, self.metrical, velocities)
            )
        return melodies

    def _quarter_seconds(self, quarters: NDArray[np.float64]) -> NDArray[np.float64]:
        time_ns = self.lines.tempo.time_ns
        return np.array([time_ns(at + 1) - time_ns(at) for at in quarters.tolist()]) / SECOND_NS


def tune_label(number: int, title: str) -> str:
    return f"tune {number} ({title})" if number else ""


@cache
def _rhythm_prior() -> RhythmPrior:
    from livestyle.files.config.presets import load_general

    return load_general().rhythm_prior


def find_tune(score: midi.Score, reading: Reading = AS_WRITTEN) -> Song:
    parts = find_instruments(score)
    part = choose_instrument(score, parts, reading.melody)
    line = part.top_line(score)
    remarks = [f"the melody is taken from {part}"] if len(melody_candidates(score, parts)) > 1 else []
    if len(line) < 0.95 * len(part):
        remarks.append("the melody is the top note of each chord")

    in_time = score.notated or _is_in_time(score, parts, part, reading)
    score = _restated(score, reading.meter, reading.bpm if in_time and not reading.beats else None)
    clock, meters = tempo_map(score), written_meters(score)
    meter = meters[0][1]
    lines, metrical = BarLines(clock, meters), True
    start_quarters = min(int(each.onsets[0]) for each in parts) / score.quarter_pulses
    if reading.beats:
        lines = beat_lines(read_beats(reading.beats), meter)
    elif reading.bpm and not in_time:  # as when playing live with no click, the first note is a downbeat
        steady = Timeline(clock.time_ns(start_quarters), 0.0, quarter_ns_at(reading.bpm, meter))
        lines = _after_pickup(BarLines(TempoMap([steady]), [(0.0, meter)]), 0.0, reading.pickup or 0.0)
    elif not in_time or (score.notated and not score.events(midi.TIME_SIGNATURE)):
        metrical, remedy = False, "--meter" if in_time else "--beats or --bpm"
        remarks.append(f"its bar lines mean nothing, so its rhythm cannot be read; {remedy} places them")
    elif reading.pickup:
        lines = _after_pickup(lines, start_quarters, reading.pickup)
    elif reading.pickup is None and meters == [(0, meter)] and not score.notated:
        pickup = infer_pickup(line, [p for p in parts if p is not part], score.quarter_pulses, meter)
        if pickup:
            beats = pickup.quarters / meter.beat_quarters
            lines = _after_pickup(lines, 0.0, beats) if pickup.plain else lines
            remarks.append(
                f"the bar lines were moved for a pickup, as by --pickup {beats:.3g}; --pickup 0 leaves them"
                if pickup.plain
                else f"it may start with a pickup; if so, give --pickup {beats:.3g}"
            )

    tune = Song(score, part, line, clock, lines, metrical, tuple(remarks))
    first_quarters, last_quarters = tune.quarters(np.array([part.onsets[0], part.ends.max()]))
    may_rush = not is_sequenced(tune.quarters(part.onsets[:64]))
    lines = _reaching_back(lines, first_quarters + _RUSHED_QUARTERS * may_rush)
    edges = [*(min(quarters, last_quarters) for quarters, _ in lines.meters), last_quarters]
    bars = np.diff(edges) / [meter.bar_quarters for _, meter in lines.meters]
    check_limit(bars.sum(), MAX_BARS, "bars")
    return replace(tune, lines=lines)


def _is_in_time(score: midi.Score, parts: list[Instrument], melody: Instrument, reading: Reading) -> bool:
    """Whether the music follows the file's own beat. One sizeable part that does is enough."""
    quarters = melody.onsets / score.quarter_pulses
    if reading.bpm and not is_sequenced(quarters):
        clock, meter = tempo_map(score), reading.meter or written_meters(score)[0][1]
        times_ns = np.array([clock.time_ns(at) for at in quarters.tolist()], dtype=np.float64)
        if (
            gathering((times_ns - times_ns[0]) / quarter_ns_at(reading.bpm, meter))
            > gathering(quarters) + 0.1
        ):
            return False
    # In a take, what came back is on the grid however freely the melody was played.
    witnesses = [p for p in parts if p is melody or (4 * len(p) >= len(melody) and p.name != _RESTYLED_TRACK)]
    return any(keeps_time(p.onsets / score.quarter_pulses) for p in witnesses)


def _restated(score: midi.Score, meter: Meter | None, bpm: float | None) -> midi.Score:
    """With the user's meter and tempo in place of its own."""
    meters = [written for _, written in written_meters(score)] if meter or bpm else []
    if meter and (set(meters) != {meter} or not score.events(midi.TIME_SIGNATURE)):
        score = replace(score.with_only(midi.meter_message(meter)), notated=False)
    if bpm:
        score = score.with_only(midi.tempo_message(quarter_ns_at(bpm, meter or meters[0]) / SECOND_NS))
    return score


def _after_pickup(lines: BarLines, start_quarters: float, beats: float) -> BarLines:
    (_, meter), *later = lines.meters
    # Typed as 0.333, a third of a beat is still meant.
    line_quarters = start_quarters + round(beats * 48) / 48 * meter.beat_quarters
    return lines._replace(meters=[(line_quarters, meter), *(m for m in later if m[0] > line_quarters)])


def _reaching_back(lines: BarLines, first_quarters: float) -> BarLines:
    """With as many bars before the first line as the first note needs."""
    (line_quarters, meter), *later = lines.meters
    bars = max(math.ceil((line_quarters - first_quarters) / meter.bar_quarters), 0)
    return lines._replace(meters=[(line_quarters - bars * meter.bar_quarters, meter), *later])
