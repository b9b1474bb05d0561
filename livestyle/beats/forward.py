"""Following a player as they play: from their presses to the one place that the engine should go by."""

import math
from collections.abc import Hashable
from typing import NamedTuple, TypeVar

import numpy as np

from livestyle.beats import timing
from livestyle.beats.belief import Belief, Believer, Onset
from livestyle.beats.reader import hear
from livestyle.beats.signs import TOGETHER_SECONDS, Count, Floats, Ints, Playing, Signs
from livestyle.music.meter import BEAT_TICKS

_Distances = TypeVar("_Distances", float, Floats)

_STEADFAST_ODDS = 12.0  # by which another place must lead for the bar lines to move
_NUDGE_TICKS, _AGREE_TICKS = 4, 2.0  # a place so near the expected one is no move; readings so near agree
_AGREE_TEMPO = 0.2  # in natural logarithms
_SWING_LAG_SECONDS = 0.012  # a jazz soloist plays a little behind the beat
_LASTING_SWAY = 0.5  # the share of a passing change of tempo that is expected to last until the next note

# A note that comes early moves the clock on at once, but a bar line that has passed cannot be taken back.
# So the last beat of a bar waits for a player whose tempo sways, or who has lingered there before.
_PATIENCE = 0.8  # as a share of the sway
_LINGER_KEPT, _LINGER_GAIN = 0.8, 1.5  # the share of the mean kept at each bar, and how far it is acted on
_CHANCE_LINGER_SECONDS = 0.01  # a mean as small as this comes from timing errors alone
_LINGER_BEATS = (0.1, 1.2)  # from an onset to the bar line, for it to be lingered on
_MOST_LINGER = 0.3  # as a share of the beat

_KEPT_ONSETS = 384  # among which repeats are looked for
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


class _State(NamedTuple):
    belief: Belief | None = None
    place: Place | None = None
    linger_seconds: float = 0.0  # by how much the last few downbeats came later than expected


def nearest_way(distance: _Distances, circle: float) -> _Distances:
    """A distance round a circle, such as a bar, by the shorter way."""
    return (distance + circle / 2) % circle - circle / 2


class ForwardTracker:
    """Hears one stream of notes, in a meter that is known."""

    def __init__(self, count: Count | None, beat_seconds: float, tempo_is_told: bool) -> None:
        """`count` is None for a meter that the network does not know. A tempo not told is only a guess."""
        self._believer = Believer(count, beat_seconds, tempo_is_told)
        self._bar_beats = self._believer.bar_beats
        self._ticks = ticks = np.arange(float(self._bar_beats * BEAT_TICKS))
        self._nearness = np.exp(-0.5 * (nearest_way(ticks[:, None] - ticks, len(ticks)) / 1.2) ** 2)
        self._notes, self._pedals = np.empty((0, 4)), np.empty((0, 2))
        self._firsts: list[int] = []  # the index of each onset's first note
        self._chances: list[Floats] = []  # for each onset, of each tick of the bar
        self._down: dict[Hashable, int] = {}  # the index of each held key's note
        self._firm_seconds = -math.inf
        # More notes may join the last onset, which is then heard again from the state before it.
        self._state = self._before = _State()

    def press(self, seconds: float, key: Hashable, pitch: int, velocity: int) -> Place | None:
        """Hears a note begin. Returns where the player is, unless the note says nothing new."""
        self.release(seconds, key)
        if not self._firsts or seconds - self._notes[self._firsts[-1], 0] > TOGETHER_SECONDS:
            self._begin_onset()
        elif len(self._notes) - self._firsts[-1] == _CHORD_NOTES:
            return None
        self._down[key] = len(self._notes)
        note = self._notes[-1:, 0].max(initial=seconds), math.inf, pitch, velocity
        self._notes = np.vstack([self._notes, note])
        heard = hear(Playing(self._notes, self._pedals), self._believer.count, last_only=True)
        return self._hear(float(self._notes[self._firsts[-1] :, 0].mean()), heard.signs[0], heard.sources[0])

    def _hear(self, seconds: float, signs: Signs, sources: Ints) -> Place:
        """Changes the state for the last onset, which `reader.hear` has described."""
        repeated = np.array([self._chances[source] for source in sources])
        onset = Onset(seconds, signs, len(self._firsts) == 1, repeated)
        belief, last, linger_seconds = self._before
        belief = self._believer.after(belief, onset, is_firm=seconds < self._firm_seconds)
        place, self._chances[-1] = self._consensus(belief, last)
        if last and (late_seconds := self._late_seconds(last, place)) is not None:
            linger_seconds += (1 - _LINGER_KEPT) * (late_seconds - linger_seconds)
        self._state = _State(belief, place, linger_seconds)
        return self._to_go_by(belief, place)

    def release(self, seconds: float, key: Hashable) -> None:
        if key in self._down:
            self._notes[self._down.pop(key), 1] = seconds

    def pedal(self, seconds: float, is_down: bool) -> None:
        was_down = len(self._pedals) and self._pedals[-1, 1] == math.inf
        if is_down and not was_down:
            self._pedals = np.vstack([self._pedals[-_PEDAL_PRESSES:], (seconds, math.inf)])
        elif was_down and not is_down:
            self._pedals[-1, 1] = seconds

    def pin(self, place: Place, *, is_correction: bool = False) -> None:
        """Takes this place for certain. After a correction the bar lines are not moved back for a while."""
        if is_correction:
            self._firm_seconds = place.seconds + _FIRM_BARS * self._bar_beats * place.beat_seconds
            self._chances = [0 * chances for chances in self._chances]  # repeats must not bring them back
        self._before, self._state = (
            state._replace(belief=self._believer.pinned(state.belief, *place), place=place)
            for state in (self._before, self._state)
        )

    def _begin_onset(self) -> None:
        if len(self._firsts) == _KEPT_ONSETS:
            dropped = self._firsts[1]
            self._notes, self._chances = self._notes[dropped:], self._chances[1:]
            self._firsts = [first - dropped for first in self._firsts[1:]]
            self._down = {key: note - dropped for key, note in self._down.items() if note >= dropped}
        self._firsts.append(len(self._notes))
        self._chances.append(0 * self._ticks)
        self._before = self._state

    def _consensus(self, belief: Belief, last: Place | None) -> tuple[Place, Floats]:
        """The mean of the readings near the likeliest place, and the chance of each tick of the bar."""
        readings, bar_ticks = belief.readings, len(self._ticks)
        times, tempos, sways, _ = readings["state"].T
        tick_seconds = np.maximum(tempos + _LASTING_SWAY * sways, tempos / 2)
        ticks = (readings["tick"] + (belief.seconds - times) / tick_seconds)[:, None] + self._ticks[
            ::BEAT_TICKS
        ]
        weights = readings["chance"][:, None] * readings["shares"][:, : self._bar_beats]
        chances = np.bincount(np.rint(ticks).astype(np.int64).ravel() % bar_ticks, weights.ravel(), bar_ticks)

        expected, leader = 0.0, 0  # the engine has already taken the first note for a downbeat
        if last:
            expected = last.beats_at(belief.seconds) * BEAT_TICKS
            is_no_move = abs(nearest_way(self._ticks - expected, bar_ticks)) <= _NUDGE_TICKS
            leader = int((self._nearness @ chances * np.where(is_no_move, _STEADFAST_ODDS, 1)).argmax())
        distances = nearest_way(ticks - leader, bar_ticks)
        weights = weights * np.where(abs(distances) < _AGREE_TICKS, 1, 1e-12)
        leading_seconds = tick_seconds[weights.sum(axis=1).argmax()]
        weights *= abs(np.log(tick_seconds / leading_seconds))[:, None] < _AGREE_TEMPO
        weights /= weights.sum()
        tick = expected + nearest_way(leader + float((weights * distances).sum()) - expected, bar_ticks)
        beat_seconds = BEAT_TICKS * float(weights.sum(axis=1) @ tick_seconds)
        return Place(belief.seconds, tick / BEAT_TICKS, beat_seconds), np.asarray(chances, dtype=np.float64)

    def _beats_to_line(self, place: Place) -> float | None:
        """How far off the next bar line is, if it is near enough for the player to linger before it."""
        beats = -place.beats % self._bar_beats
        return beats if self._bar_beats > 1 and _LINGER_BEATS[0] < beats < _LINGER_BEATS[1] else None

    def _late_seconds(self, last: Place, place: Place) -> float | None:
        """How late an onset is, if it is a downbeat that came about when it was expected."""
        beats = self._beats_to_line(last)
        if beats is None or abs(place.beats - last.beats - beats) > 0.15:
            return None
        late_seconds = place.seconds - last.seconds - beats * last.beat_seconds
        return late_seconds if abs(late_seconds) < 0.3 * last.beat_seconds else None

    def _to_go_by(self, belief: Belief, place: Place) -> Place:
        """The place, a little ahead of a jazz soloist, and with a slower beat if a bar line may be late."""
        swing, slower = belief.swing, 0.0
        if beats := self._beats_to_line(place):
            sway = float(belief.readings["chance"] @ timing.SWAYS[belief.readings["manner"]])
            wait_seconds = (
                _LINGER_GAIN * max(self._state.linger_seconds - _CHANCE_LINGER_SECONDS, 0) * (1 - swing)
            )
            wait_seconds += _PATIENCE * sway * place.beat_seconds * math.sqrt(beats)
            slower = min(wait_seconds / beats, _MOST_LINGER * place.beat_seconds)
        return Place(place.seconds - _SWING_LAG_SECONDS * swing, place.beats, place.beat_seconds + slower)
