"""Whether a player's bar lines are where they have been counted, judged as they play.

A few bars of a bare melody often fit other bar lines better than their own, so no one sign is enough.
Three are added up: what the `grid` network hears in the last bars, what it hears in the whole opening,
and where the same notes fell when they were played before.
"""

from typing import NamedTuple

import numpy as np

from livestyle.beats.bars import shift_odds
from livestyle.beats.signs import Count, Floats, Ints, Playing
from livestyle.music.meter import BEAT_TICKS

_FEWEST_ONSETS, _FEWEST_CHORDS, _OPENING_ONSETS = 6, 9, 96
_CHECKED_BEATS = {2: 12, 3: 12, 4: 16}  # by the beats in a bar
_CHECKED_COMPOUND_BEATS = 8  # of 6/8, whose beats hold more notes
_EARLY_BEATS = 0.1  # a note so little before a bar line is on it
_ACCOMPANIED_ODDS = 7.0  # the log odds at which chords move the bar lines with no other sign
# For a melody each sign is weighted, and their sum must outweigh the doubt of that kind of move.
_RECENT_WEIGHT, _EARLIER_WEIGHT, _OPENING_WEIGHT = 0.25, 0.17, 0.12
_REPEAT_WEIGHT = 11.0
_FAVOURED_ODDS = 2.0  # the network's log odds for a shift, below which repeats do not speak for it
_UNDO_SHARE = 0.1  # of the usual doubt, for taking back the last move
_BEAT_DOUBT, _HALF_BAR_DOUBT, _OFF_BEAT_DOUBT = 3.2, 6.0, 7.0
_OPENING_BARS = 8  # the opening has its full weight once it is this long


class Counted(NamedTuple):
    """What has been played so far, and where each onset was placed."""

    playing: Playing  # timed in seconds
    firsts: Ints  # the index of each onset's first note
    beats: Floats  # of each onset since some bar line, rising

    @property
    def seconds(self) -> Floats:
        return self.playing.notes[self.firsts, 0]

    def first_from(self, beats: float) -> int:
        """The index of the first onset at this place or later."""
        return int(np.searchsorted(self.beats, beats - _EARLY_BEATS))

    def in_beats(self, first: int) -> Playing:
        """The playing from this onset on, timed in beats."""
        playing = self.playing._replace(notes=self.playing.notes[self.firsts[first] :])
        return playing.retimed(self.seconds[first:], self.beats[first:])


class Recount:
    """Checks the count of one stretch of playing, about once a bar."""

    def __init__(self, count: Count) -> None:
        self._count = count
        self._beats = _CHECKED_COMPOUND_BEATS if count == Count(2, True) else _CHECKED_BEATS[count.bar_beats]
        self._ticks = ticks = np.arange(count.bar_beats * BEAT_TICKS)
        self._doubts = np.where(ticks % BEAT_TICKS, _OFF_BEAT_DOUBT, _BEAT_DOUBT)
        if count.bar_beats == 4:
            self._doubts[2 * BEAT_TICKS] = _HALF_BAR_DOUBT
        self._doubts[0] = 0
        self._on_sixteenths = ticks % (BEAT_TICKS // (3 if count.compound else 4)) == 0
        self._earlier_odds: Floats | None = None
        self._undo_ticks = 0  # the shift that would take back the last move
        self._moved_seconds = -np.inf  # what came before this was counted from other bar lines

    def shift_ticks(self, counted: Counted, *, from_start: bool) -> int | None:
        """By how much the bar lines should move later, or None if there are too few notes to say.

        `from_start` says that `counted` begins with the player's first note, which may be a pickup.
        """
        first = counted.first_from(counted.beats[-1] - self._beats)
        onsets = len(counted.beats) - first
        accompanied = len(counted.playing.notes) - counted.firsts[first] > 1.2 * onsets
        if onsets < (_FEWEST_CHORDS if accompanied else _FEWEST_ONSETS):
            return None
        odds = self._recent_odds(counted)
        if accompanied:
            leads = odds - _ACCOMPANIED_ODDS * (self._ticks > 0)
        else:
            earlier = odds if self._earlier_odds is None else self._earlier_odds
            doubts = self._doubts * np.where(self._ticks == self._undo_ticks, _UNDO_SHARE, 1)
            leads = _RECENT_WEIGHT * odds + _EARLIER_WEIGHT * earlier - doubts
            repeats = self._repeats(counted)
            # A theme may come back on another beat, and in 2/4 often does, so repeats need the network too.
            favoured = (odds + earlier)[::BEAT_TICKS] / 2 > _FAVOURED_ODDS
            favoured &= self._count != Count(2, False)
            leads[::BEAT_TICKS] += _REPEAT_WEIGHT * np.where(favoured, repeats, repeats.clip(max=0))
            if from_start and self._moved_seconds == -np.inf and len(counted.beats) <= _OPENING_ONSETS:
                leads += _OPENING_WEIGHT * self._pickup_odds(counted)
        shift = int(np.where(self._on_sixteenths, leads, -np.inf).argmax())
        self._earlier_odds = np.roll(odds, -shift) - odds[shift]
        if shift:
            self._moved_seconds = counted.seconds[first]
            self._undo_ticks = 0 if shift == self._undo_ticks else len(odds) - shift
        return shift

    def _recent_odds(self, counted: Counted) -> Floats:
        """The log odds of each shift in the last few bars.

        The network expects what it hears to begin at a bar line. So the bars are cut once at each beat,
        and the mean favours none of them.
        """
        start, last_first = np.ceil(counted.beats[-1] - self._beats), len(counted.beats) - 4
        cuts = [min(counted.first_from(start + beat), last_first) for beat in range(self._count.bar_beats)]
        odds = {cut: shift_odds(counted.in_beats(cut), self._count, goes_on=True).lines for cut in set(cuts)}
        return np.mean([odds[cut] for cut in cuts], axis=0)

    def _pickup_odds(self, counted: Counted) -> Floats:
        """The log odds that the whole opening gives for each pickup of up to a beat, where they favour it."""
        odds = shift_odds(counted.in_beats(0), self._count, goes_on=True).lines
        bars = (counted.beats[-1] - counted.beats[0]) / self._count.bar_beats
        return odds.clip(0) * (self._ticks <= BEAT_TICKS) * min(bars / _OPENING_BARS, 1)

    def _repeats(self, counted: Counted) -> Floats:
        """The share of the last three bars that is a repeat, with each shift by whole beats less with none.

        A note repeats one that had its pitch, its length and its place in the bar.
        """
        bar_beats = self._count.bar_beats
        ticks = np.rint(counted.beats * BEAT_TICKS).astype(np.int64)
        tops, gaps = np.maximum.reduceat(counted.playing.notes[:, 2], counted.firsts), np.diff(ticks)
        first = counted.first_from(counted.beats[-1] - max(3 * bar_beats, 8))
        new = np.arange(first, len(gaps))[:, None]
        old = np.arange(np.searchsorted(counted.seconds, self._moved_seconds), first)
        lags, off_beat = np.divmod(ticks[new] - ticks[old], BEAT_TICKS)
        lags = lags[(off_beat == 0) & (tops[new] == tops[old]) & (gaps[new] == gaps[old])]
        repeats = np.bincount(lags, minlength=(lags.max(initial=0) // bar_beats + 1) * bar_beats)
        shares = repeats.reshape(-1, bar_beats).max(axis=0) / (len(new) + 3)  # a few notes prove little
        return shares - shares[0]
