"""Following a player as they play: the tracker run forwards, with nothing known of what is to come.

The search follows the beat from onset to onset, and counts the beats. Once a bar that count is checked
by `recount.py`, which finds a pickup or a slipped beat.
"""

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.beats.network import BAR_STARTS, BEAT_SECONDS, judgement, load_network, within_beat
from livestyle.beats.recount import Counted, Recount
from livestyle.beats.search import NO_READINGS, Manner, Weights
from livestyle.beats.signs import TOGETHER_SECONDS, Count, Playing, Signs, played_signs
from livestyle.music import touch
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.quantise import PREVIOUS_GAPS, RhythmPrior, gap_class

# With no hindsight the network is less sure, so it counts for less than in a file, and the quantiser's
# rhythm prior is heard too. A player is taken to be steady until shown otherwise.
WEIGHTS = Weights(place=0.2, gap=0.3, tempo=0.05, change_cost=14, restart_cost=22, stray_cost=2)
MANNERS = (
    Manner(touch.USUAL, 0.007, 0.003, 0.94, strays=0.005),
    Manner(touch.LOOSE, 0.009, 0.011, 0.04, strays=0.08),
    Manner(touch.SWAYING, 0.045, 0.04, 0.02, strays=0.03),
)
_WIDTH, _MARGIN = 64, 22.0
_FEEL_CHANGE = 0.03  # the chance at each onset of another feel
_BEAT_START = 12.0  # the log odds that the first note is on a beat, against each other tick
_STEADFAST = 2.0  # the log odds by which a reading must lead to take the beat elsewhere
_TOLD_DOUBT, _GUESS_DOUBT = 0.05, 0.3  # of the first tempo, in natural logarithms
_TOLD_PULL = 0.5  # of a tempo that was told, on each onset, at twice or half that tempo
_GUESS_WEIGHT = 4.0  # without one, the network's judgement of the tempo counts this many times more
_GUESS_BONUS, _GUESS_NEAR = 0.5, 0.15  # but a tempo this near the guess gains this much on each onset

# A player who lingers before one bar line is expected to linger before the next.
_LINGER_KEPT, _LINGER_GAIN = 0.8, 1.5  # the share of the mean kept at each bar, and how far it is acted on
_CHANCE_LINGER_SECONDS = 0.01  # a mean as small as this comes from timing errors alone
_LINGER_BEATS = (0.1, 1.2)  # from an onset to the bar line, for it to be lingered on
_MOST_LINGER = 0.25  # as a share of the beat

_KEPT_ONSETS, _DESCRIBED_ONSETS = 256, 64
_FIRM_BARS = 16  # for which the bar lines stay as the user has corrected them
_CHORD_NOTES = 12  # more notes than this in one chord say nothing new
_PEDAL_PRESSES = 32


class Place(NamedTuple):
    """Where the player is."""

    seconds: float
    beats: float  # since some bar line, at that time
    beat_seconds: float

    def beats_at(self, seconds: float) -> float:
        return self.beats + (seconds - self.seconds) / self.beat_seconds


class _Belief(NamedTuple):
    place: Place | None
    readings: NDArray[np.void]
    feels: Signs  # the probability of each of the rhythm prior's feels
    memory: Signs  # the network's
    linger_seconds: float = 0.0  # by how much the last few downbeats came later than expected


@dataclass
class _Onset:
    notes: list[list[float]]  # as the rows of `Playing.notes`
    beats: float = 0.0  # where it was placed


def nearest_way(distance: float, circle: float) -> float:
    """A distance round a circle, such as a bar, by the shorter way."""
    return (distance + circle / 2) % circle - circle / 2


class ForwardTracker:
    """Hears one stream of notes, in a meter that is known."""

    def __init__(
        self, prior: RhythmPrior, count: Count | None, beat_seconds: float, tempo_is_told: bool
    ) -> None:
        """`count` is None for a meter that the networks do not know. A tempo not told is only a guess."""
        self._count, self._beat_seconds, self._tempo_is_told = count, beat_seconds, tempo_is_told
        self._network, self._search = load_network("played"), WEIGHTS.search(MANNERS, _WIDTH, _MARGIN)
        self._steps = prior.steps.astype(np.float32)
        self._first_feels = prior.shares[int(bool(count and count.compound))].astype(np.float32)
        self._onsets: deque[_Onset] = deque(maxlen=_KEPT_ONSETS)
        self._down: dict[Hashable, list[float]] = {}
        self._pedals: deque[list[float]] = deque(maxlen=_PEDAL_PRESSES)
        self._pinned_seconds = self._firm_seconds = self._checked_seconds = self._start_seconds = -math.inf
        self._recount = Recount(count) if count else None
        # More notes may join the last onset, which is then heard again from the belief before it.
        blank = _Belief(None, NO_READINGS, self._first_feels, self._network.blank_memory())
        self._belief = self._before = blank

    def press(self, seconds: float, key: Hashable, pitch: int, velocity: int) -> Place | None:
        """Hears a note begin. Returns where the player is, unless the note says nothing new."""
        self.release(seconds, key)
        if not self._onsets or seconds - self._onsets[-1].notes[0][0] > TOGETHER_SECONDS:
            self._start_seconds = self._start_seconds if self._onsets else seconds
            self._check_count(seconds)
            self._onsets.append(_Onset([]))
            self._before = self._belief
        chord = self._onsets[-1].notes
        if len(chord) == _CHORD_NOTES:
            return None
        chord.append([max(seconds, chord[-1][0]) if chord else seconds, math.inf, pitch, velocity])
        self._down[key] = chord[-1]
        self._belief = self._advanced(self._before, sum(note[0] for note in chord) / len(chord))
        assert self._belief.place
        self._onsets[-1].beats = self._belief.place.beats
        return self._lingering(self._belief.place)

    def release(self, seconds: float, key: Hashable) -> None:
        if note := self._down.pop(key, None):
            note[1] = seconds

    def pedal(self, seconds: float, is_down: bool) -> None:
        was_down = bool(self._pedals) and self._pedals[-1][1] == math.inf
        if is_down and not was_down:
            self._pedals.append([seconds, math.inf])
        elif was_down and not is_down:
            self._pedals[-1][1] = seconds

    def pin(self, place: Place, *, is_correction: bool = False) -> None:
        """Takes this place for certain. After a correction the bar lines are not moved back for a while."""
        if is_correction and self._count:
            self._firm_seconds = place.seconds + _FIRM_BARS * self._count.bar_beats * place.beat_seconds
        # As if there had been a note on the beat before, so that one at this very time is the next.
        tick_seconds, ticks_back = place.beat_seconds / BEAT_TICKS, (place.beats % 1 + 1) * BEAT_TICKS
        readings = np.zeros(len(MANNERS), dtype=NO_READINGS.dtype)
        readings["manner"], readings["score"] = range(len(MANNERS)), [math.log(m.share) for m in MANNERS]
        readings["tick"], readings["gap"] = BEAT_TICKS * (place.beats // 1 - 1), BEAT_TICKS
        readings["seconds"], readings["tick_seconds"] = (
            place.seconds - ticks_back * tick_seconds,
            tick_seconds,
        )
        readings["tempo_variance"] = variance = (_TOLD_DOUBT * tick_seconds) ** 2
        readings["covariance"] = -ticks_back * variance
        readings["variance"] = ticks_back**2 * variance + touch.USUAL.error_seconds**2
        self._before = self._before._replace(place=place, readings=readings)
        self._belief = self._belief._replace(place=place, readings=readings)
        self._pinned_seconds = place.seconds
        self._recount = Recount(self._count) if self._count else None

    def _playing(self, onsets: list[_Onset]) -> Playing:
        notes = np.array([note for onset in onsets for note in onset.notes])
        return Playing(notes, np.array(self._pedals).reshape(-1, 2))

    def _advanced(self, belief: _Belief, seconds: float) -> _Belief:
        """The belief after the last onset, which is at this time."""
        last, before, feels, memory, linger_seconds = belief
        told_seconds = self._beat_seconds if self._tempo_is_told else None
        playing = self._playing(list(self._onsets)[-_DESCRIBED_ONSETS:])
        _, signs = played_signs(playing, self._count, told_seconds, last_only=True)
        outputs, memory = self._network.live(signs, memory)
        judged = judgement(outputs)
        places = judged.places
        if self._count:
            start = BAR_STARTS[self._count.bar_beats]
            places = places[:, start : start + self._count.bar_beats * BEAT_TICKS]
        ticks, gaps, tempos = (rows[0] for rows in WEIGHTS.scores(judged, within_beat(places)))

        off_tempo = np.log(BEAT_SECONDS / self._beat_seconds).astype(np.float32) ** 2
        if last is None:
            ticks[0] += _BEAT_START
            tempos -= off_tempo / (2 * (_TOLD_DOUBT if self._tempo_is_told else _GUESS_DOUBT) ** 2)
        elif self._tempo_is_told:
            tempos -= off_tempo * (_TOLD_PULL / math.log(2) ** 2)
        else:
            tempos = _GUESS_WEIGHT * tempos + _GUESS_BONUS * (off_tempo < _GUESS_NEAR**2).astype(np.float32)
        if last and last.seconds == self._pinned_seconds:
            gaps[:] = 0  # the gap from a pin is not the one that the network heard
        readings = self._search.advance(before, seconds, ticks, gaps, tempos, np.log(self._steps @ feels))
        if last:
            feels = self._feels_after(feels, before[int(readings[0]["parent"])], readings[0])
        place = _consensus(readings, seconds, last)
        if last and (late_seconds := self._late_seconds(last, place)) is not None:
            linger_seconds += (1 - _LINGER_KEPT) * (late_seconds - linger_seconds)
        return _Belief(place, readings, feels, memory, linger_seconds)

    def _beats_to_line(self, place: Place) -> float | None:
        """How far off the next bar line is, if it is near enough for the player to linger before it."""
        beats = -place.beats % self._count.bar_beats if self._count else math.inf
        return beats if _LINGER_BEATS[0] < beats < _LINGER_BEATS[1] else None

    def _late_seconds(self, last: Place, place: Place) -> float | None:
        """How late an onset is, if it is a downbeat that came about when it was expected."""
        beats = self._beats_to_line(last)
        if beats is None or abs(place.beats - last.beats - beats) > 0.15:
            return None
        late_seconds = place.seconds - last.seconds - beats * last.beat_seconds
        return late_seconds if abs(late_seconds) < 0.3 * last.beat_seconds else None

    def _lingering(self, place: Place) -> Place:
        """The place with a slower beat, if the player is about to reach a bar line and tends to be late."""
        beats = self._beats_to_line(place)
        if beats is None:
            return place
        wait_seconds = _LINGER_GAIN * max(self._belief.linger_seconds - _CHANCE_LINGER_SECONDS, 0)
        slower = min(wait_seconds / beats, _MOST_LINGER * place.beat_seconds)
        return place._replace(beat_seconds=place.beat_seconds + slower)

    def _feels_after(self, feels: Signs, parent: np.void, reading: np.void) -> Signs:
        place, gap = int(parent["tick"]) % BEAT_TICKS, np.array(reading["tick"] - parent["tick"], np.int64)
        feels = feels * self._steps[place, min(int(parent["gap"]), PREVIOUS_GAPS - 1), gap_class(gap)]
        return (1 - _FEEL_CHANGE) * feels / feels.sum() + _FEEL_CHANGE * self._first_feels

    def _check_count(self, seconds: float) -> None:
        """Moves the bar lines if the last few bars plainly fit others. It looks about once a bar."""
        count, place = self._count, self._belief.place
        if not (count and place and self._recount) or seconds < self._firm_seconds:
            return
        if seconds < self._checked_seconds + (max(count.bar_beats, 3) - 0.2) * place.beat_seconds:
            return
        onsets = [onset for onset in self._onsets if onset.notes[0][0] > self._pinned_seconds]
        if not onsets:
            return
        notes, pedals = self._playing(onsets)
        notes[:, 1] = notes[:, 1].clip(max=seconds)
        counted = Counted(
            Playing(notes, pedals.clip(max=seconds)),
            np.cumsum([0, *(len(onset.notes) for onset in onsets[:-1])]),
            np.maximum.accumulate([onset.beats for onset in onsets]) + 1e-4 * np.arange(len(onsets)),
        )
        shift_ticks = self._recount.shift_ticks(counted, from_start=notes[0, 0] == self._start_seconds)
        if shift_ticks is not None:
            self._checked_seconds = seconds
        if shift_ticks:
            for onset in self._onsets:
                onset.beats -= shift_ticks / BEAT_TICKS
            readings = self._belief.readings.copy()
            readings["tick"] -= shift_ticks
            moved = place._replace(beats=place.beats - shift_ticks / BEAT_TICKS)
            self._belief = self._belief._replace(place=moved, readings=readings)


def _consensus(readings: NDArray[np.void], seconds: float, last: Place | None) -> Place:
    """The mean of the leading reading and those that nearly agree with it."""
    beat_seconds = readings["tick_seconds"] * BEAT_TICKS
    beats = readings["tick"] / BEAT_TICKS + (seconds - readings["seconds"]) / beat_seconds
    as_expected = abs(beats - (last.beats_at(seconds) if last else 0)) < 0.2
    leader = (readings["score"] + _STEADFAST * as_expected).argmax()
    agree = (abs(beats - beats[leader]) < 0.15) & (abs(beat_seconds / beat_seconds[leader] - 1) < 0.25)
    weights = np.exp(readings["score"]) * agree
    weights /= weights.sum()
    return Place(seconds, float(weights @ beats), float(weights @ beat_seconds))
