"""Following a player who has no click.

Nobody knows which tick a note was meant for, so a few readings of the playing are kept side by side.
Each has put its last note on some tick, and holds a Kalman filter of that tick's time and of the
tempo. A new note branches every reading over the nearby ticks, weighed by how well it is timed and
by how likely the quantiser's prior finds that rhythm. The best reading sets the timeline.
"""

import numpy as np

from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.quantise import PREVIOUS_GAPS, RhythmPrior, gap_class
from livestyle.music.timeline import SECOND_NS, Timeline

# Manners of playing: steady, loose and rubato. Each has a note's timing error in seconds, how far the
# tempo and the pulse itself wander in a beat as parts of a beat, and the share of notes on no tick.
_MANNERS = np.array(
    [
        (0.020, 0.005, 0.004, 0.005),
        (0.035, 0.006, 0.015, 0.08),
        (0.025, 0.035, 0.050, 0.03),
    ]
)
_FIRST_MANNERS = np.array([0.94, 0.04, 0.02])
_MANNER_CHANGE = 0.002  # a note
_FEEL_CHANGE = 0.01
_FIRST_TEMPO_ERROR = 0.03
_TEMPO_RANGE = 1.5  # either way from the starting tempo; beyond it the beat is half or double
_STRAYS_A_SECOND = 2.0
_CHORD_SECONDS = 0.045
_READINGS = 24
_NEARBY_TICKS = np.arange(-4, 5)


class Follower:
    def __init__(self, prior: RhythmPrior, timeline: Timeline, line: float, meter: Meter) -> None:
        """Starts from a timeline, and from a bar line on it that is taken to be right."""
        self._steps, self._line, self._meter, self._timeline = prior.steps, line, meter, timeline
        self._line_ns = timeline.time_ns(line)
        self._first_tick_seconds = tick_seconds = timeline.quarter_ns / meter.quarter_ticks / SECOND_NS
        self._first_feels = prior.shares[int(meter.quarter_ticks != BEAT_TICKS)]
        self._last_seconds = -np.inf
        # One entry a reading. The state is the time of its tick and the length of a tick, then their
        # variance, covariance and variance.
        count = len(_MANNERS)
        self._manner = np.arange(count)
        # As if there had been a note a beat before the line, with the doubt about the tempo traced back.
        back, variance = -BEAT_TICKS, (_FIRST_TEMPO_ERROR * tick_seconds) ** 2
        self._tick, self._gap = np.full(count, back), np.full(count, BEAT_TICKS)
        at_variance = _MANNERS[0, 0] ** 2 + back**2 * variance
        state = (back * tick_seconds, tick_seconds, at_variance, back * variance, variance)
        self._state = np.tile(state, (count, 1))
        self._feels = _FIRST_MANNERS[:, None] * self._first_feels  # the reading's weight, by feel

    def onset(self, time_ns: int) -> Timeline:
        seconds = (time_ns - self._line_ns) / SECOND_NS
        if seconds - self._last_seconds >= _CHORD_SECONDS:
            self._last_seconds = seconds
            self._branch(seconds)
            at, tick_seconds = self._state[0, :2].tolist()
            quarter_ticks = self._meter.quarter_ticks
            self._timeline = Timeline(
                self._line_ns + round(at * SECOND_NS),
                self._line + int(self._tick[0]) / quarter_ticks,
                tick_seconds * quarter_ticks * SECOND_NS,
            )
        return self._timeline

    def _branch(self, seconds: float) -> None:
        """Arrays are [reading, gap, manner], with axes of length 1 for what they do not depend on."""
        at, period, at_variance, covariance, period_variance = self._state.T[:, :, None, None]
        error, tempo_wander, pulse_wander, stray_share = _MANNERS.T
        nearest = np.rint((seconds - at[:, 0]) / period[:, 0]).astype(np.int64)
        gaps = np.maximum(nearest + _NEARBY_TICKS, 0)
        gaps[:, 0] = 0  # a note on no tick leaves its reading as it was
        gap = gaps[:, :, None]

        beats = gap / BEAT_TICKS
        wander = (tempo_wander * period) ** 2 * beats
        at_variance = at_variance + gap * (2 * covariance + gap * (period_variance + wander / 3))
        at_variance = at_variance + (pulse_wander * period * BEAT_TICKS) ** 2 * beats
        covariance = covariance + gap * (period_variance + wander / 2)
        miss, spread = seconds - at - gap * period, at_variance + error**2
        timing = np.where(gap > 0, np.exp(-0.5 * miss**2 / spread) / np.sqrt(2 * np.pi * spread), 0)
        timing[:, 0] = stray_share * _STRAYS_A_SECOND

        weights = self._feels.sum(axis=1, keepdims=True)
        feels = ((1 - _FEEL_CHANGE) * self._feels + _FEEL_CHANGE * weights * self._first_feels)[:, None]
        place = (np.fmod(self._tick, self._meter.bar_ticks) % BEAT_TICKS)[:, None]
        rhythm = self._steps[place, np.minimum(self._gap, PREVIOUS_GAPS - 1)[:, None], gap_class(gaps)]
        rhythm[:, 0] = 1
        feels = feels * rhythm
        change = np.where(self._manner[:, None, None] == np.arange(len(_MANNERS)), 1, _MANNER_CHANGE)
        scores = feels.sum(axis=2, keepdims=True) * timing * change

        # Of branches that agree on the tick and the manner, the best stands for all.
        ticks = self._tick[:, None] + gaps
        order = np.argsort(-scores, axis=None)[: 4 * _READINGS]
        reading, step, manner = np.unravel_index(order, scores.shape)
        _, firsts = np.unique(ticks[reading, step] * len(_MANNERS) + manner, return_index=True)
        best = np.sort(firsts)[:_READINGS]
        best = best[scores.flat[order[best]] > 1e-12 * scores.flat[order[0]]]
        reading, step, manner = chosen = reading[best], step[best], manner[best]

        steps, timed = gaps[reading, step], step > 0
        miss, at_variance, covariance = miss[reading, step, 0], at_variance[chosen], covariance[chosen]
        at_gain, period_gain = timed * at_variance / spread[chosen], timed * covariance / spread[chosen]
        at, period, _, _, period_variance = self._state[reading].T
        fastest, slowest = self._first_tick_seconds / _TEMPO_RANGE, self._first_tick_seconds * _TEMPO_RANGE
        state = (
            at + steps * period + at_gain * miss,
            np.clip(period + period_gain * miss, fastest, slowest),
            at_variance * (1 - at_gain),
            covariance * (1 - at_gain),
            period_variance + wander[chosen] - period_gain * covariance,
        )
        self._state = np.array(state).T
        feels = feels[reading, step]
        self._feels = feels * (scores[chosen] / scores.flat[order[0]] / feels.sum(axis=1))[:, None]
        self._tick, self._manner = ticks[reading, step], manner
        self._gap = np.where(timed, steps, self._gap[reading])
