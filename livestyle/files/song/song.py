"""A score with its melody and its true bar lines found."""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from livestyle.beats.steady import gathering, is_sequenced
from livestyle.files.formats import midi
from livestyle.files.formats.limits import MAX_BARS, check_limit
from livestyle.files.song.barlines import tempo_map, written_meters
from livestyle.files.song.beats import Beats, bar_meters, beat_lines, beats_of, read_beats, usual_meter
from livestyle.files.song.instruments import Instrument, find_instruments
from livestyle.files.song.melody_choice import choose_instrument, melody_candidates
from livestyle.files.song.placing import Placed, keeps_own_time, place_bar_lines
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.music.quantise import RhythmPrior, quantise_line
from livestyle.music.timeline import SECOND_NS, BarLines, TempoMap, Timeline, quarter_ns_at

_RUSHED_QUARTERS = 1 / 8  # a note this near a bar line may be its downbeat
_KEPT_TIMING = "; its timing is kept, and `livestyle beats` writes them out to correct, or for a DAW"
_MEANINGLESS = "its bar lines mean nothing, so its rhythm cannot be read; {} places them"


@dataclass(frozen=True)
class Reading:
    """What the user knows about a file. Whatever is None is read from the file, or inferred."""

    melody: str | None = None  # a track's number or part of its name, or a channel such as ch3
    meter: Meter | None = None
    bpm: float | None = None
    beats: Path | None = None  # a beat file; `read_tunes` also takes a folder of them
    pickup: float | None = None  # beats from the first note to the first bar line; 0 keeps the file's


AS_WRITTEN = Reading()


@dataclass(frozen=True, eq=False)
class Song:
    score: midi.Score
    instruments: list[Instrument]
    part: Instrument  # which holds the melody
    line: Instrument  # the top of that part
    clock: TempoMap  # the file's own, which says when each pulse sounds
    lines: BarLines  # with the same tempo map, unless the true beats lie elsewhere
    metrical: bool = True
    remarks: tuple[str, ...] = ()  # what was chosen or inferred, for the user
    number: int = 0  # from 1, if its file has many tunes
    placing: str = ""  # the remark about its bar lines, if there is one, without advice

    @property
    def label(self) -> str:
        return tune_label(self.number, self.score.name)

    def time_ns(self, pulse: int) -> int:
        return self.clock.time_ns(pulse / self.score.quarter_pulses)

    def quarters(self, pulses: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the places of these pulses in the quarter notes of `lines`, which may not be the file's."""
        if self.lines.tempo is self.clock:
            return pulses / self.score.quarter_pulses
        return np.array([self.lines.tempo.quarters(self.time_ns(pulse)) for pulse in pulses.tolist()])

    def beats(self) -> Beats:
        """Return the beats and bar lines under the whole of the music."""
        instruments = self.instruments
        pulses = [min(each.onsets[0] for each in instruments), max(each.ends.max() for each in instruments)]
        first, last = self.quarters(np.array(pulses)).tolist()
        first = 0.0 if self.lines.tempo is self.clock else first  # the file's own tempo holds from its start
        meter = usual_meter(self.lines, last)
        check_limit((last - first) / meter.bar_quarters, MAX_BARS, "bars")
        beats = beats_of(_reaching_back(self.lines, first), first, last)
        # The meter is stated only if reading the beats back would not give it.
        read_back = bar_meters(beats.downbeats or [0], written_meters(self.score)[0][1])[1][0][1]
        return beats if read_back == meter else beats._replace(meter=meter)

    def melodies(self) -> list[Melody]:
        """Return the melody on the grid, cut at each change of meter."""
        onsets, ends = self.quarters(self.line.onsets), self.quarters(self.line.ends)
        played = self.metrical and not is_sequenced(onsets - self.lines.meters[0][0])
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
    """Return the score with its melody chosen and its bar lines placed, as far as `reading` leaves those
    open.
    """
    parts = find_instruments(score)
    part = choose_instrument(score, parts, reading.melody)
    line = part.top_line(score)
    remarks = [f"the melody is taken from {part}"] if len(melody_candidates(score, parts)) > 1 else []
    if len(line) < 0.95 * len(part):
        remarks.append("the melody was told apart from other notes on its track")

    # --bpm is a new tempo for a file that keeps to its own beat, and else the tempo that it was played at.
    is_played_bpm = bool(reading.bpm) and not score.notated and not _is_in_time(score, parts, part, reading)
    score = _restated(score, reading.meter, None if is_played_bpm or reading.beats else reading.bpm)
    own = BarLines(tempo_map(score), written_meters(score))
    lines, placing, metrical, is_new = _placed(score, parts, part, own, reading, is_played_bpm)
    if placing:
        remarks.append(placing + _KEPT_TIMING * is_new)

    tune = Song(score, parts, part, line, own.tempo, lines, metrical, tuple(remarks), placing=placing)
    first_quarters, last_quarters = tune.quarters(np.array([part.onsets[0], part.ends.max()]))
    may_rush = not is_sequenced(tune.quarters(part.onsets[:64]) - lines.meters[0][0])
    lines = _reaching_back(lines, first_quarters + _RUSHED_QUARTERS * may_rush)
    edges = [*(min(quarters, last_quarters) for quarters, _ in lines.meters), last_quarters]
    bars = np.diff(edges) / [meter.bar_quarters for _, meter in lines.meters]
    check_limit(bars.sum(), MAX_BARS, "bars")
    return replace(tune, lines=lines)


def _placed(
    score: midi.Score,
    parts: list[Instrument],
    melody: Instrument,
    own: BarLines,
    reading: Reading,
    is_played_bpm: bool,
) -> Placed:
    """Return the bar lines that the user's options give, or else the tracker."""
    meter = own.meters[0][1]
    start_quarters = min(int(each.onsets[0]) for each in parts) / score.quarter_pulses
    start_ns = own.tempo.time_ns(start_quarters)
    if reading.beats:
        beats = read_beats(reading.beats)
        return Placed(beat_lines(beats, reading.meter or beats.meter or meter))
    if reading.bpm and is_played_bpm:  # as when playing live with no click, the first note is a downbeat
        steady = TempoMap([Timeline(start_ns, 0.0, quarter_ns_at(reading.bpm, meter))])
        return Placed(_after_pickup(BarLines(steady, [(0.0, meter)]), 0.0, reading.pickup or 0.0))
    if score.notated and not score.events(midi.TIME_SIGNATURE):
        return Placed(own, _MEANINGLESS.format("--meter"), False)
    if not score.notated and reading.pickup is None:
        return place_bar_lines(score, parts, melody, own, reading.meter is not None)
    if score.notated or keeps_own_time(score, parts, melody):
        return Placed(_after_pickup(own, start_quarters, reading.pickup) if reading.pickup else own)
    if not reading.pickup:
        return Placed(own, _MEANINGLESS.format("leaving out --pickup 0"), False)
    # The user says where the first bar line is, and the tracker where the beats are.
    found = place_bar_lines(score, parts, melody, own, reading.meter is not None)
    first_quarters = round(4 * found.lines.tempo.quarters(start_ns)) / 4
    if found.lines.tempo is own.tempo:
        first_quarters = start_quarters
    lines = found.lines._replace(meters=[(0.0, usual_meter(found.lines, found.lines.meters[-1][0] + 4))])
    return found._replace(lines=_after_pickup(lines, first_quarters, reading.pickup))


def _is_in_time(score: midi.Score, parts: list[Instrument], melody: Instrument, reading: Reading) -> bool:
    """Return whether the music follows the file's own beat, and no worse than it follows the user's tempo."""
    quarters = melody.onsets / score.quarter_pulses
    if reading.bpm and not is_sequenced(quarters):
        clock, meter = tempo_map(score), reading.meter or written_meters(score)[0][1]
        times_ns = np.array([clock.time_ns(at) for at in quarters.tolist()], dtype=np.float64)
        given_quarters = (times_ns - times_ns[0]) / quarter_ns_at(reading.bpm, meter)
        if gathering(given_quarters) > gathering(quarters) + 0.1:
            return False
    return keeps_own_time(score, parts, melody)


def _restated(score: midi.Score, meter: Meter | None, bpm: float | None) -> midi.Score:
    """Return the score with the user's meter and tempo in place of its own."""
    meters = [written for _, written in written_meters(score)] if meter or bpm else []
    if meter and (set(meters) != {meter} or not score.events(midi.TIME_SIGNATURE)):
        score = replace(score.with_only(midi.meter_message(meter)), notated=False)
    if bpm:
        score = score.with_only(midi.tempo_message(quarter_ns_at(bpm, meter or meters[0]) / SECOND_NS))
    return score


def _after_pickup(lines: BarLines, start_quarters: float, beats: float) -> BarLines:
    """Return the lines with the first one this many beats after the start of the music."""
    (_, meter), *later = lines.meters
    # Typed as 0.333, a third of a beat is still meant.
    line_quarters = start_quarters + round(beats * 48) / 48 * meter.beat_quarters
    return lines._replace(meters=[(line_quarters, meter), *(m for m in later if m[0] > line_quarters)])


def _reaching_back(lines: BarLines, first_quarters: float) -> BarLines:
    """Return the lines with as many bars added at the start as the first note needs."""
    (line_quarters, meter), *later = lines.meters
    bars = max(math.ceil((line_quarters - first_quarters) / meter.bar_quarters), 0)
    return lines._replace(meters=[(line_quarters - bars * meter.bar_quarters, meter), *later])
