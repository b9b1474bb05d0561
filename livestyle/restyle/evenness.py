"""Spreads the changes evenly over a tune.

At fixed prices, a passage that already suits the style comes back untouched, and the next one is changed
past recognition. So an edit is cheap while the line has lately stayed with the player, and dear while it
has been away.
"""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.models.rates import REACH_TICKS
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.line import PAUSE_TICKS, GridNote, Step, count_before

MEMORY_BEATS = 32
USUAL_LOSS = 0.21  # at these two shares, prices are the tariff's own
USUAL_STRAY = 0.17
STEEPNESS = 3.0
CHEAPEST = 0.1
_DEAREST = 3.0
_PRIOR_BEATS = 4.0  # a tune starts as if it had this many usual beats behind it
_USUAL_VARIANCE = 6.0  # of a tune's pitches, in semitones squared


class Recent(NamedTuple):
    """Sums over the last stretch of a tune, each fading with time. Every one is weighted in beats."""

    beats: float = 0.0
    pitches: float = 0.0
    squares: float = 0.0
    lost: float = 0.0  # played notes that nothing stands for
    strayed: float = 0.0  # squared semitones between the two lines

    def variance(self, coming: Sequence[int]) -> float:
        """Of the played pitches, with those that are coming. A wide tune has room for wide figures."""
        beats = self.beats + len(coming) / 2
        total = self.pitches + sum(coming) / 2
        squares = self.squares + sum([pitch * pitch for pitch in coming]) / 2
        return (squares - total * total / beats + 2 * _USUAL_VARIANCE) / (beats + 2)

    def factors(self, variance: float, amount: float) -> tuple[float, float]:
        """On the price of losing or altering a played note, and on the price of straying from it."""
        return self._factor(self.lost / (USUAL_LOSS * amount)), self._factor(
            self.strayed / (USUAL_STRAY * amount * variance)
        )

    def _factor(self, usual_beats: float) -> float:
        return min(
            max(((usual_beats + _PRIOR_BEATS) / (self.beats + _PRIOR_BEATS)) ** STEEPNESS, CHEAPEST), _DEAREST
        )

    def after(
        self, played: Sequence[GridNote], pitches: Sequence[int], next_tick: int, line: Sequence[Step]
    ) -> "Recent":
        """With these played notes, whose fate is settled. `next_tick` is the onset that follows them."""
        beats, total, squares, lost, strayed = self
        for note, pitch, end in zip(
            played, pitches, [*[later.tick for later in played[1:]], next_tick], strict=True
        ):
            end = min(end, note.tick + PAUSE_TICKS)
            length = (end - note.tick) / BEAT_TICKS
            near = line[
                count_before(line, note.tick - REACH_TICKS) : count_before(line, note.tick + REACH_TICKS + 1)
            ]
            index, away, tick = max(0, count_before(line, note.tick + 1) - 1), 0, note.tick
            while index < len(line) and tick < end:
                until = min(line[index + 1].tick, end) if index + 1 < len(line) else end
                away += (until - tick) * (line[index].pitch - pitch) ** 2
                index, tick = index + 1, until
            fade = 1 - length / MEMORY_BEATS
            beats = fade * beats + length
            total = fade * total + length * pitch
            squares = fade * squares + length * pitch * pitch
            lost = fade * lost + length * (not any(abs(step.pitch - pitch) <= 1 for step in near))
            strayed = fade * strayed + away / BEAT_TICKS
        return Recent(beats, total, squares, lost, strayed)
