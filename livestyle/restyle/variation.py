"""The elastic method over a stream: what it has learned of the tune, and of its own answers so far."""

from collections.abc import Sequence

import numpy as np

from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Bar
from livestyle.restyle import elastic
from livestyle.restyle.key_tracker import Hearing, signature_of
from livestyle.restyle.line import GridNote, Step, count_before
from livestyle.restyle.prices import prices
from livestyle.restyle.repeats import ANY, Repeats
from livestyle.restyle.steering import PLAYED_GAINS, RESTYLED_GAINS, Tally
from livestyle.restyle.target import Target
from livestyle.restyle.transfer import Transfer, recolour

_RANGE_NOTES = 48  # the tune's range is judged on this many
_USUAL_VARIANCE = 8.0  # of a tune's pitches, in semitones squared; it counts for a few notes


class Listener:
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


class Variation:
    """One run of bars with one target. For each bar: `begin`, `decode` once or more, then `end`."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._figures = Tally()
        self._echoes = Repeats()

    def begin(
        self,
        bar: Bar,
        origin_tick: int,
        heard: Sequence[GridNote],
        listener: Listener,
        hearing: Hearing,
        found: Transfer,
    ) -> None:
        habits, licence, bar_ticks = self.target.preset.model.habits, self.target.licence, bar.meter.bar_ticks
        lack = PLAYED_GAINS * listener.figures.lack(habits.shares) + RESTYLED_GAINS * self._figures.lack(
            habits.shares
        )
        self._aim = elastic.Aim(
            hearing,
            found,
            habits,
            np.add(habits.weights, licence.amount * lack, dtype=np.float32),
            prices(licence, listener.variance, float(habits.note_bonus)),
            elastic.wanted_gap_ticks(habits, listener.figures.notes_per_beat),
            bar.tick_seconds,
        )
        self._origin_tick, self._heard = origin_tick, heard
        # Counted in played bars, so that silence before the tune does not change it.
        self._seed = 7919 * self.target.chosen_seed + 104729 * listener.bars
        recalled = self._echoes.recall(heard, origin_tick, bar_ticks)
        self._recalled = recalled or []
        stale = (
            None
            if recalled
            else self._echoes.stale_rhythm(float(habits.sameness) ** (bar_ticks / CYCLE_TICKS))
        )
        self._stale = [tick in stale for tick in range(bar_ticks)] if stale else []

    def decode(
        self, start_tick: int, places: Sequence[int], played: Sequence[GridNote], line: Sequence[Step]
    ) -> list[Step]:
        """The steps that go on from `line`, one for any of the ticks that `places` covers."""
        aim, offset = self._aim, start_tick - self._origin_tick
        played = played[max(0, count_before(played, start_tick - BEAT_TICKS // 2) - 1) :]
        if aim.transfer.scale:
            strict = self.target.preset.choices.scale is not None
            pitches = recolour([note.pitch for note in played], aim.hearing.key, aim.transfer.scale, strict)
            played = [note._replace(pitch=pitch) for note, pitch in zip(played, pitches, strict=True)]
        echoes = np.full(len(places), ANY, np.int32)
        echoes[: max(0, len(self._recalled) - offset)] = self._recalled[offset:]
        so_far = [step.tick - self._origin_tick for step in line[count_before(line, self._origin_tick) :]]
        in_rut = so_far == [tick for tick, onset in enumerate(self._stale[:offset]) if onset]
        stale = self._stale[offset:] if in_rut else []
        window = elastic.Window(start_tick, np.array(places, np.int32), played, line, echoes, stale)
        return elastic.decode(window, aim, self._seed + 1299709 * offset)

    def end(self, line: Sequence[Step]) -> None:
        steps = line[count_before(line, self._origin_tick) :]
        self._figures.add(line, len(steps), self._aim.signature)
        self._echoes.remember(self._heard, steps, self._origin_tick)
