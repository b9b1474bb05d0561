"""The elastic method over a stream: what it has learned of the tune, and of its own answers so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.restyle import elastic
from livestyle.restyle.key_tracker import Hearing, signature_of
from livestyle.restyle.line import GridNote, Step, count_before
from livestyle.restyle.prices import prices
from livestyle.restyle.repeats import ANY, Repeats
from livestyle.restyle.span import Span
from livestyle.restyle.steering import PLAYED_GAINS, RESTYLED_GAINS, Tally
from livestyle.restyle.target import Target
from livestyle.restyle.transfer import Source, recolour

_RANGE_NOTES = 48  # the tune's range is judged on this many
_USUAL_VARIANCE = 8.0  # of a tune's pitches, in semitones squared; it counts for a few notes


class TuneHabits:
    """The habits of the tune being played, whatever it is restyled into."""

    def __init__(self) -> None:
        self.figures = Tally()
        self.bars = 0  # that had notes
        self._pitches: list[int] = []

    def hear(self, played: Sequence[GridNote], new_notes: int, hearing: Hearing) -> None:
        self.bars += 1
        self.figures.add(played, new_notes, signature_of(hearing.key))
        self._pitches = [*self._pitches, *[note.pitch for note in played[-new_notes:]]][-_RANGE_NOTES:]

    @property
    def variance(self) -> float:
        pitches = self._pitches
        spread = sum([pitch * pitch for pitch in pitches]) - sum(pitches) ** 2 / max(len(pitches), 1)
        return (spread + 4 * _USUAL_VARIANCE) / (len(pitches) + 4)


class _BarPlan(NamedTuple):
    """What holds for every span of one bar."""

    line_tick: int
    heard: Sequence[GridNote]
    aim: elastic.Aim
    seed: int
    recalled: list[int]
    stale: list[bool]


class Variation:
    """The elastic search for one target."""

    def __init__(self, target: Target, source: Source) -> None:
        self._target, self._source = target, source
        self._tune, self._figures, self._repeats = TuneHabits(), Tally(), Repeats()
        self._bar: _BarPlan | None = None

    def decode(self, span: Span, line: Sequence[Step]) -> list[Step]:
        if self._bar is None or self._bar.line_tick != span.bar_lines[0]:
            self._bar = self._plan_bar(span)
        bar, start_tick = self._bar, span.start_tick
        aim, offset = bar.aim, start_tick - bar.line_tick
        played = span.played[max(0, count_before(span.played, start_tick - BEAT_TICKS // 2) - 1) :]
        if aim.transfer.scale:
            strict = self._target.preset.choices.scale is not None
            pitches = recolour([note.pitch for note in played], aim.hearing.key, aim.transfer.scale, strict)
            played = [note._replace(pitch=pitch) for note, pitch in zip(played, pitches, strict=True)]
        echoes = np.full(len(span.places), ANY, np.int32)
        recalled = bar.recalled[offset : offset + len(echoes)]
        echoes[: len(recalled)] = recalled
        so_far = [step.tick - bar.line_tick for step in line[count_before(line, bar.line_tick) :]]
        in_rut = so_far == [tick for tick, onset in enumerate(bar.stale[:offset]) if onset]
        stale = bar.stale[offset : offset + len(echoes)] if in_rut else []
        window = elastic.Window(start_tick, np.array(span.places, np.int32), played, line, echoes, stale)
        return elastic.decode(window, aim, bar.seed + 1299709 * offset)

    def commit(self, span: Span, line: Sequence[Step], steps: Sequence[Step]) -> None:
        if self._bar and span.due_tick >= span.bar_lines[1]:
            line = [*line, *steps]
            in_bar = line[count_before(line, self._bar.line_tick) :]
            self._figures.add(line, len(in_bar), self._bar.aim.signature)
            self._repeats.remember(self._bar.heard, in_bar, self._bar.line_tick)

    def _plan_bar(self, span: Span) -> _BarPlan:
        habits, licence, tune = self._target.preset.model.habits, self._target.licence, self._tune
        line_tick, end_tick = span.bar_lines[:2]
        played = span.played[: count_before(span.played, end_tick)]
        heard = played[count_before(played, line_tick) :]
        if heard:
            tune.hear(played, len(heard), span.hearing)
        lack = PLAYED_GAINS * tune.figures.lack(habits.shares)
        lack += RESTYLED_GAINS * self._figures.lack(habits.shares)
        aim = elastic.Aim(
            span.hearing,
            self._source.transfer(span.hearing.component, self._target),
            habits,
            np.add(habits.weights, licence.amount * lack, dtype=np.float32),
            prices(licence, tune.variance, float(habits.note_bonus)),
            elastic.wanted_gap_ticks(habits, tune.figures.notes_per_beat),
            span.tick_seconds,
        )
        bar_ticks = end_tick - line_tick
        recalled = self._repeats.recall(heard, line_tick, bar_ticks)
        sameness = float(habits.sameness) ** (bar_ticks / CYCLE_TICKS)
        stale = None if recalled else self._repeats.stale_rhythm(sameness)
        # Counted in played bars, so that silence before the tune does not change it.
        seed = 7919 * self._target.chosen_seed + 104729 * tune.bars
        stale_ticks = [tick in stale for tick in range(bar_ticks)] if stale else []
        return _BarPlan(line_tick, heard, aim, seed, recalled or [], stale_ticks)
