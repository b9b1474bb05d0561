"""The elastic method for one part: describes each span to the compiled search, and remembers the line."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

import numpy as np

from livestyle.harmony.recolour import recolour, recolour_pitch
from livestyle.kernels.evenness import Evenness
from livestyle.kernels.search import Memory, search
from livestyle.models.language import as_bits
from livestyle.models.phrase import Table
from livestyle.models.rates import REACH_TICKS
from livestyle.music.chords import Backing
from livestyle.music.key import SCALES, Key
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle import tariff
from livestyle.restyle.endings import has_ended
from livestyle.restyle.line import LONG_AGO_TICKS, PAUSE_TICKS, REST_TICKS, GridNote, Step, count_before
from livestyle.restyle.span import Span
from livestyle.restyle.target import Target, reluctance
from livestyle.restyle.touch import Touch
from livestyle.restyle.transfer import Source, Transfer

SHORTEST_GAP_SECONDS = 0.09
WIDTH = 6  # new paths kept at a tick
SURVIVORS = 2  # of them with one pitch
BEAM_NATS = 12.0
GLANCE_TICKS = 2  # so long after the notes that are due, the search narrows, since the rest is decoded again
LONGEST_FILL_TICKS = 3 * BEAT_TICKS  # of a long note; the rest of it is held
HELD_VARIANCE = 8.0  # with no delay, a long held key has no curve to follow, so its figures may roam

_PlayedRow = tuple[int, int, int, int, int, bool, bool, bool, bool]


class ElasticSearch:
    def __init__(self, target: Target, source: Source) -> None:
        self._target, self._source, self._licence = target, source, target.licence
        model = target.preset.model
        self._tariff = tariff.tariff(model, self._licence)
        self._is_strict = target.preset.choices.scale is not None
        self._squeeze = Touch.of(target).squeeze
        self._memory = self._blank = Memory(source.language(target), float(model.manner.notes_per_beat[1]))
        self._last: Step | None = None  # the last step that the memory has heard
        self._origin_tick: int | None = (
            None  # noise counts from here, so silence before a tune changes nothing
        )
        self._evenness = Evenness()
        self._settled_tick = -1  # the last played note that `_evenness` has heard

    def decode(self, span: Span, line: Sequence[Step]) -> list[Step]:
        start, stop = span.start_tick, span.start_tick + len(span.places)
        first = max(0, count_before(span.played, start - REACH_TICKS) - 1)
        played = span.played[first : count_before(span.played, stop)]
        if not played:
            return []
        found = self._source.transfer(span.hearing.component, self._target)
        pitches = self._pitches(played, span, found)
        spent = next((step.match for step in reversed(line) if step.match is not None), None)
        _, steps = search(
            self._memory_after(line, span, found),
            self._tariff,
            self._setting(span, found, pitches),
            _played_rows(played, pitches, line, span),
            _function_scores(played, span, found),
            span.places,
            self._harmonies(span, found),
            span.rubs,
            span.pedal,
            (
                0 if spent is None else count_before(played, spent + 1),
                bool(line and line[-1].tension),
                bool(line and line[-1].match == line[-1].tick),
            ),
            (WIDTH, SURVIVORS, BEAM_NATS, span.due_tick - start + GLANCE_TICKS),
        )
        return [
            Step(pitch, span.places[tick], start + tick, played[match].tick if match >= 0 else None, foreign)
            for tick, pitch, match, foreign in steps
        ]

    def commit(self, span: Span, line: Sequence[Step], steps: Sequence[Step]) -> None:
        found = self._source.transfer(span.hearing.component, self._target)
        self._memory, self._last = self._memory_after(line, span, found), line[-1] if line else None
        for step in steps:
            if self._last is None or step.tick > self._last.tick:
                self._memory.hear(step.tick, step.pitch, step.place)
                self._last = step
        if self._origin_tick is None and span.played:
            self._origin_tick = span.bar_lines[0]
        # A played note is settled once it is out of reach and the next one has begun.
        first = count_before(span.played, self._settled_tick + 1)
        stop = min(
            count_before(span.played, span.due_tick - REACH_TICKS),
            count_before(span.played, span.due_tick + 1) - 1,
        )
        if first < stop:
            played = span.played[first:stop]
            pitches = self._pitches(played, span, found)
            restyled = [*line, *steps]
            for note, pitch, later in zip(played, pitches, span.played[first + 1 : stop + 1], strict=True):
                self._evenness.hear(note.tick, pitch, later.tick, restyled)
            self._settled_tick = played[-1].tick

    def _pitches(self, played: Sequence[GridNote], span: Span, found: Transfer) -> list[int]:
        """The played pitches, in the mode or scale that the preset asks for."""
        pitches = [note.pitch for note in played]
        if not found.scale or not span.backing:
            return pitches
        backings = [
            span.backing[min(max(0, note.tick - span.start_tick), len(span.backing) - 1)] for note in played
        ]
        return recolour(pitches, span.hearing.key, found.scale, self._is_strict, backings)

    def _harmonies(self, span: Span, found: Transfer) -> list[int]:
        change = found.scale and (span.hearing.key, found.scale, self._is_strict)
        bits: list[int] = []
        for backing, ticks in groupby(span.backing):
            bits += [_harmony_bits(backing, change or None)] * len(list(ticks))
        return bits

    def _setting(
        self, span: Span, found: Transfer, pitches: Sequence[int]
    ) -> tuple[int, int, int, int, int, int, int, float, float, float, float]:
        key, amount = span.hearing.key, self._licence.amount
        shortest_ticks = min(int(SHORTEST_GAP_SECONDS / (span.tick_seconds * self._squeeze)) + 1, BEAT_TICKS)
        if found.scale:
            home = as_bits([(key.tonic + degree) % 12 for degree in found.scale])
            allowed = home if self._is_strict else home | 1 << (key.tonic - 1) % 12  # the leading note
        else:
            home = as_bits(span.hearing.home)
            allowed = home | _chromatic_bits(key.signature)
        origin_tick = span.bar_lines[0] if self._origin_tick is None else self._origin_tick
        variance = self._evenness.variance(pitches)
        losing, straying = self._evenness.factors(variance, max(amount, 0.01))
        held = span.played[max(0, count_before(span.played, span.start_tick + 1) - 1)]
        if span.due_tick <= span.start_tick + 1 and span.start_tick >= held.tick + PAUSE_TICKS:
            variance, straying = HELD_VARIANCE, 0.5
        return (
            span.start_tick,
            (self._target.chosen_seed * 0x632BE5AB - origin_tick * 0x9E3779B1) & 0xFFFFFFFF,
            key.tonic,
            home,
            allowed,
            shortest_ticks,
            _closed_tick(span, shortest_ticks) - span.start_tick,
            max(losing, 1 - self._licence.pitch),
            # The player's clash is the player's own, unless a change of mode has made it.
            tariff.BALANCE.recoloured_harmony if found.scale else 0.0,
            straying * tariff.BALANCE.stray * min(reluctance(amount), tariff.FIRMEST) / (variance + 2),
            span.hearing.certainty,
        )

    def _memory_after(self, line: Sequence[Step], span: Span, found: Transfer) -> Memory:
        """A copy of the memory, laid on the present key. It is rebuilt if the line is another."""
        follows = self._last == (line[-1] if line else None)
        memory = self._memory.copy() if follows else self._blank.copy()
        memory.lay((span.hearing.key.tonic + found.rise) % 12, found.rivals)
        if not follows:
            for tick, step in {step.tick: step for step in sorted(line, key=lambda step: step.tick)}.items():
                memory.hear(tick, step.pitch, step.place)
        return memory


def _closed_tick(span: Span, shortest_ticks: int) -> int:
    """The first tick at which no note may start. A last bar leaves room for whatever may follow it."""
    bar_end = span.bar_lines[1]
    if span.due_tick == bar_end and has_ended(span, bar_end):
        return max(bar_end - shortest_ticks, span.played[-1].tick) + 1
    return span.start_tick + len(span.places)


@cache
def _chromatic_bits(signature: int) -> int:
    """Only these may be foreign notes. A note of the key that the player has altered would be a wrong one."""
    return as_bits([(signature + degree) % 12 for degree in range(12) if degree not in SCALES["major"]])


@lru_cache(maxsize=4096)
def _harmony_bits(backing: Backing, change: tuple[Key, tuple[int, ...], bool] | None) -> int:
    """The chord's twelve bits above the sounding ones, after any change of mode or scale."""
    chord = backing.chord.pitch_classes if backing.chord else ()
    sounding = [pitch_class for pitch_class in range(12) if backing.pitch_class_bits >> pitch_class & 1]
    chord_bits, sounding_bits = (
        as_bits(
            frozenset(
                recolour_pitch(60 + each, *change, backing.chord) % 12 if change else each for each in part
            )
        )
        for part in (chord, sounding)
    )
    return chord_bits << 12 | sounding_bits


def _played_rows(
    played: Sequence[GridNote], pitches: Sequence[int], line: Sequence[Step], span: Span
) -> list[_PlayedRow]:
    """For each played note: how much of its time may be ornamented, and whether it may be merged away."""
    start = span.start_tick
    rows, after_rest = [], not line
    next_ticks = [*[later.tick for later in played[1:]], start + len(span.places)]
    for note, pitch, next_tick in zip(played, pitches, next_ticks, strict=True):
        gap_ticks, rests = next_tick - note.tick, next_tick - note.sounds_until >= REST_TICKS
        ends_phrase = gap_ticks >= PAUSE_TICKS
        if span.due_tick <= start + 1 and note is played[-1] and not rests:
            # With no delay, a held key gives a figure, then a beat's breath, then figures until it is let go.
            ends_phrase = start < note.tick + PAUSE_TICKS
            gap_ticks = PAUSE_TICKS if ends_phrase else gap_ticks
        fill_ticks = (
            min((gap_ticks // BEAT_TICKS - 1) * BEAT_TICKS, LONGEST_FILL_TICKS) if ends_phrase else gap_ticks
        )
        if rests:
            fill_ticks = min(fill_ticks, max(3, int((note.sounds_until - note.tick) / 2 + 0.75)))
        is_long = note.sounds_until - note.tick > REACH_TICKS + 1
        essential = (ends_phrase and is_long) or (after_rest and (rests or gap_ticks >= BEAT_TICKS))
        covered = note.tick < start + REACH_TICKS and any(
            step.pitch == pitch and abs(step.tick - note.tick) <= REACH_TICKS for step in line[-3:]
        )
        tick = max(note.tick - start, -LONG_AGO_TICKS)
        end = note.tick - start + gap_ticks
        fill_until = max(note.tick - start + fill_ticks, tick)
        rows.append(
            (
                tick,
                pitch,
                note.place,
                max(end - tick, 1),
                fill_until,
                ends_phrase,
                essential,
                covered,
                after_rest,
            )
        )
        after_rest = rests
    return rows


def _function_scores(played: Sequence[GridNote], span: Span, found: Transfer) -> Table:
    """Return the paper's refined edit model's liking for each degree in place of each played note."""
    if found.functions is None or found.scale is not None:
        return np.zeros((len(played), 12), np.float32)
    tonic = span.hearing.key.tonic
    return found.functions.log_ratios([(note.pitch - tonic) % 12 for note in played])
