"""What is believed of a live player's place and tempo, and how each onset changes that.

A belief is many readings of the playing, each with its chance. The filter in ext/beat_filter.pyx weighs
them by their timing, and the network in reader.py by the music that they make of the notes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.beats import timing
from livestyle.beats.reader import MOST_SLIPS, VOTE_POWER, Memories, Reader
from livestyle.beats.signs import Count, Floats, Signs
from livestyle.kernels.beat_filter import Filter
from livestyle.music.meter import BEAT_TICKS

_FIRST_TICKS, _FIRST_COMPOUND_TICKS = (0, 3, 4, 6, 8, 9), (0, 4, 6, 8, 10)  # where a first note may lie
_DOWNBEAT_ODDS = 2.0  # a player starts on a downbeat more often than a score does

# Tempos are compared in natural logarithms.
_TOLD_DOUBT, _GUESS_DOUBT = 0.03, 0.3
_GUESSES = np.linspace(-0.72, 0.72, 13)  # the first tempos that are tried, round the guess
_GUESS_ODDS = 3.0  # for the guess itself, since the player may have meant it
_TOLD_PULL, _GUESS_PULL = 3.0, 0.3  # the log odds lost in a second, by the squared distance from that tempo
_SWING_PULL = 2.0  # and by a free manner in a jazz solo

# What the network's judgements count for, with a steady beat and with a free one. It has learned from
# scores whose gaps are nearly all right, so it is too sure of free playing, where many are misread.
_PLACE_WEIGHTS, _SLIP_WEIGHTS = np.array([1.0, 0.5]), np.array([2.0, 0.5])
_REPEAT_WEIGHT = 2.0
# The chance of each tick of a beat, for a note of which nothing is known.
_PLAIN_TICKS = np.array([50, 1, 1, 4, 4, 1, 20, 1, 6, 6, 1, 1], dtype=np.float32) / 96


class Belief(NamedTuple):
    seconds: float  # of the last onset
    readings: NDArray[np.void]  # likeliest first
    memories: Memories

    @property
    def swing(self) -> float:
        """The chance that this is a jazz solo."""
        return float(self.readings["chance"] @ self.memories.swing[self.readings["memory"]])


class Onset(NamedTuple):
    seconds: float
    signs: Signs
    is_first: bool
    repeated: Floats  # for each onset that it may repeat, the chance that it was on each tick of the bar


class Believer:
    """Makes and changes the beliefs about one stretch of playing."""

    def __init__(self, count: Count | None, beat_seconds: float, tempo_is_told: bool) -> None:
        """With no `count`, each beat is taken for a bar. A tempo that is not told is only a guess."""
        self.count, self.bar_beats = count or Count(4, False), count.bar_beats if count else 1
        self._beat_seconds, self._tempo_is_told = beat_seconds, tempo_is_told
        self._reader, self._filter = Reader(self.count), Filter(timing.MANNERS, timing.RULES, self.bar_beats)
        self._beat_ticks, beats = BEAT_TICKS * np.arange(self.bar_beats), np.arange(self.bar_beats)
        self._later, self._earlier = (beats + 1) % self.bar_beats, beats - 1

    def pinned(self, belief: Belief | None, seconds: float, beats: float, beat_seconds: float) -> Belief:
        """The belief that the player is surely so many beats after a bar line at this time."""
        # As if there had been a note on the beat before, so that one at this very time is the next.
        readings = timing.readings_at(seconds, [0], [beat_seconds], _TOLD_DOUBT, beats_ago=beats % 1 + 1)
        readings["shares"][:, int(beats // 1 - 1) % self.bar_beats] = 1
        memories = belief.memories.rows(belief.readings["memory"][:1]) if belief else self._reader.blank
        gaps = np.resize(_PLAIN_TICKS, memories.gaps.shape[2])
        return Belief(seconds, readings, memories._replace(gaps=np.tile(gaps, (1, BEAT_TICKS, 1))))

    def after(self, belief: Belief | None, onset: Onset, *, is_firm: bool) -> Belief:
        """The belief after one more onset. If the count `is_firm`, the music does not move the bar lines."""
        if belief:
            memories, passed = belief.memories, min(onset.seconds - belief.seconds, 1)
            readings = self._filter.advance(belief.readings, onset.seconds, memories.gaps, self._beat_seconds)
        else:
            memories, passed, readings = self._reader.blank, 0, self._first_readings(onset.seconds)
        gaps, beat_seconds = readings["gap"], BEAT_TICKS * readings["state"][:, timing.TEMPO]
        gaps = np.minimum(gaps, 0) if onset.is_first else gaps
        memories, rows = self._reader.read(memories, readings["memory"], onset.signs, gaps, beat_seconds)

        readings["memory"], is_free = rows, timing.IS_FREE[readings["manner"]]
        readings["chance"] /= readings["chance"].sum()
        pull = _TOLD_PULL if self._tempo_is_told else _GUESS_PULL
        costs = pull * np.log(beat_seconds / self._beat_seconds) ** 2
        costs += _SWING_PULL * Belief(onset.seconds, readings, memories).swing * is_free
        shares = readings["shares"][:, : self.bar_beats]
        if self.bar_beats > 1 and not is_firm:
            shares = np.where(gaps[:, None] < 0, shares, self._weighed(shares, readings, memories, onset))
        totals = shares.sum(axis=1)
        chances = readings["chance"] * totals * np.exp(-passed * costs)
        readings["shares"][:, : self.bar_beats] = shares / totals[:, None]
        readings["chance"] = chances / chances.sum()
        return Belief(onset.seconds, readings[np.argsort(-chances)], memories)

    def _weighed(
        self, shares: Floats, readings: NDArray[np.void], memories: Memories, onset: Onset
    ) -> Floats:
        """Each reading's shares of the bar, allowing for a slipped beat and times the network's odds."""
        rows, places = readings["memory"], readings["tick"][:, None] + self._beat_ticks
        free = readings["chance"] @ timing.IS_FREE[readings["manner"]]
        place_weight, slip_weight = _PLACE_WEIGHTS @ (1 - free, free), _SLIP_WEIGHTS @ (1 - free, free)
        added, dropped = np.minimum(slip_weight * memories.slips[rows], MOST_SLIPS).T[..., None]
        slipped = added * shares[:, self._later] + dropped * shares[:, self._earlier]
        votes = (memories.trust[rows].T[..., None] * (onset.repeated**VOTE_POWER)[:, places]).sum(axis=0)
        log_odds = place_weight * memories.places[rows[:, None], places] + _REPEAT_WEIGHT * votes
        return ((1 - added - dropped) * shares + slipped) * np.exp(log_odds)

    def _first_readings(self, seconds: float) -> NDArray[np.void]:
        """Readings of a first note, which may be a pickup."""
        offsets, doubt = (np.zeros(1), _TOLD_DOUBT) if self._tempo_is_told else (_GUESSES, 2 * _TOLD_DOUBT)
        ticks = _FIRST_COMPOUND_TICKS if self.count.compound else _FIRST_TICKS
        tempos = self._beat_seconds * np.exp(offsets)
        readings = timing.readings_at(seconds, ticks if self.bar_beats > 1 else [0], tempos, doubt)
        offsets = np.log(BEAT_TICKS * readings["state"][:, timing.TEMPO] / self._beat_seconds)
        readings["chance"] *= np.exp(-0.5 * (offsets / _GUESS_DOUBT) ** 2)
        readings["chance"][abs(offsets) < doubt] *= _GUESS_ODDS
        readings["shares"] = 1
        readings["shares"][readings["tick"] == 0, 0] = _DOWNBEAT_ODDS
        return readings
