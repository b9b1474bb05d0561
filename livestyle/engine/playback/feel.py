"""Gives the accompaniment the melody's lilt, by stretching time within each beat.

Every note, drum and pedal of a beat goes through the same stretch, which keeps their order, so what was
together stays together. Places in a beat are in ticks, twelve to the beat. Other times are in quarters.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from livestyle.engine.playback.view import View
from livestyle.music.meter import BEAT_TICKS

# Subdivisions in which each place stays where it is. Sixes are for compound time.
_IN_TWOS, _IN_THREES, _IN_SIXES = (
    tuple((place, place) for place in range(0, BEAT_TICKS + 1, ticks)) for ticks in (3, 4, 2)
)
_NEAR_TICKS = 1.0  # a note this near a place moves with it, and keeps the player's timing around it
_EXACT_TICKS = 0.25
_FADE = 0.9  # of the evidence for the song's own subdivision, at each off-beat note
_RUB_TICKS = 2  # as far apart as a triplet and the eighth note beside it

_Knots = tuple[tuple[float, float], ...]


class _Beat(NamedTuple):
    start: float
    tick: int
    quarter_ticks: int
    places: tuple[tuple[int, float], ...]  # each place of its subdivision, and where that goes
    knots: _Knots  # empty if nothing moves

    def moved(self, quarters: float) -> float:
        place = (quarters - self.start) * self.quarter_ticks
        if not (self.knots and 0 < place < BEAT_TICKS):
            return quarters
        index = bisect_right(self.knots, (place, 0))
        (before, early), (after, late) = self.knots[index - 1 : index + 1]
        return (
            self.start + (early + (place - before) * (late - early) / (after - before)) / self.quarter_ticks
        )

    def heard_place(self, quarters: float) -> float:
        """Return where in the beat a note is heard: on a place of the subdivision, if it is near to one."""
        place = (quarters - self.start) * self.quarter_ticks
        distances = [abs(source - place) for source, _ in self.places]
        if (least := min(distances)) <= 1.5 * _NEAR_TICKS:
            return self.places[distances.index(least)][1]
        return (self.moved(quarters) - self.start) * self.quarter_ticks


class Feel:
    def __init__(self) -> None:
        self._beats: list[_Beat] = []
        self._starts: list[float] = []  # of those beats
        self._fixed = 0  # how many of them have begun to sound
        self._threes = 0.0  # the evidence that the song divides its beats in three, against two
        self.moves = False  # whether any beat in sight is stretched

    def plan(self, view: View, onsets: Sequence[float], off_beat_ticks: float) -> None:
        """Choose the stretch of each beat in sight. `off_beat_ticks` is where an even off-beat is to fall."""
        beats = self._beats[max(self._fixed - 2, 0) : self._fixed]
        self._fixed = len(beats)
        for bar, _, line_tick, end_tick in view.bars:
            quarter_ticks = bar.meter.quarter_ticks
            for tick in range(line_tick, min(end_tick, view.heard_tick), BEAT_TICKS):
                start = bar.start + (tick - line_tick) / quarter_ticks
                if tick + BEAT_TICKS <= view.start_tick or (beats and start <= beats[-1].start + 1e-6):
                    continue
                inside = onsets[
                    bisect_right(onsets, start) : bisect_right(onsets, start + BEAT_TICKS / quarter_ticks)
                ]
                places = [(onset - start) * quarter_ticks for onset in inside]
                places = [place for place in places if 2 < place < BEAT_TICKS - 2]
                whole = tick + BEAT_TICKS <= end_tick
                moves = self._moves(places, quarter_ticks, off_beat_ticks if whole else BEAT_TICKS / 2)
                beats.append(_Beat(start, tick, quarter_ticks, moves, _knots(moves)))
                if start < view.due_quarters - 1e-6:
                    self._fixed = len(beats)
        self._beats, self._starts = beats, [beat.start for beat in beats]
        self.moves = any(beat.knots for beat in beats)

    def hear(self, onset: float) -> None:
        """Learn the song's subdivision from a note that is played."""
        if beat := self._beat(onset):
            place = (onset - beat.start) * beat.quarter_ticks
            if 2 < place < BEAT_TICKS - 2:
                self._threes = _FADE * self._threes + _leaning(place)

    def moved(self, quarters: float) -> float:
        """Return where a time of the input falls in the new feel."""
        beat = self._beat(quarters) if self.moves else None
        return beat.moved(quarters) if beat else quarters

    def rubs(self, onsets: Sequence[float]) -> set[int]:
        """Return the ticks at which a note would just miss one of these."""
        struck = set()
        for onset in onsets:
            if beat := self._beat(onset):
                struck.add(beat.tick + round(beat.heard_place(onset)))
        return {tick + step for tick in struck for step in range(-_RUB_TICKS, _RUB_TICKS + 1)} - struck

    def off_beats(self) -> list[float]:
        """Return the middle of each beat in sight that is stretched."""
        return [beat.start + BEAT_TICKS / 2 / beat.quarter_ticks for beat in self._beats if beat.knots]

    def _beat(self, quarters: float) -> _Beat | None:
        index = bisect_right(self._starts, quarters)
        return self._beats[index - 1] if index else None

    def _moves(
        self, places: list[float], quarter_ticks: int, off_beat: float
    ) -> tuple[tuple[int, float], ...]:
        """Return each place of a beat's subdivision with the place that it goes to."""
        if quarter_ticks != BEAT_TICKS:
            return _IN_SIXES
        has_half = any(abs(place - BEAT_TICKS / 2) < _NEAR_TICKS for place in places)
        exact = [_leaning(place) for place in places if abs(place - round(place)) < _EXACT_TICKS]
        if (
            not has_half
            and self._threes + 10 * sum(exact) * (len(exact) == len(places)) + sum(map(_leaning, places)) > 1
        ):
            return _IN_THREES  # it lilts already
        if off_beat == BEAT_TICKS / 2:
            return _IN_TWOS
        if not has_half and any(place > 7 for place in places):  # a dotted pair takes the same lilt
            share = min((off_beat - BEAT_TICKS / 2) / 2, 1)
            return (0, 0), (3, off_beat / 2), (9, 9 + share * (off_beat - 9)), (12, 12)
        return (0, 0), (3, off_beat / 2), (6, off_beat), (9, (off_beat + BEAT_TICKS) / 2), (12, 12)


def _leaning(place: float) -> float:
    """Return how much more a note's place in the beat suggests thirds than halves, from -1 to 1."""
    twos, threes = abs(math.remainder(place, 3)), abs(math.remainder(place, 4))
    return min(max(twos - threes, -1), 1)


@lru_cache(maxsize=256)
def _knots(moves: tuple[tuple[int, float], ...]) -> _Knots:
    """Return the corners of a stretch that takes each place where it is to go, with the notes around it."""
    if all(source == target for source, target in moves):
        return ()
    knots: list[tuple[float, float]] = [(0, 0), (_NEAR_TICKS, _NEAR_TICKS)]
    for source, target in moves[1:-1]:
        reach = min(0.7 * _NEAR_TICKS, (BEAT_TICKS - _NEAR_TICKS - target) / 2)
        knots += [
            (source - _NEAR_TICKS, max(target - reach, knots[-1][1])),
            (source + _NEAR_TICKS, target + reach),
        ]
    return (*knots, (BEAT_TICKS - _NEAR_TICKS, BEAT_TICKS - _NEAR_TICKS), (BEAT_TICKS, BEAT_TICKS))
