"""Puts played notes on the grid, judging by which rhythms are likely and how this player has played."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import sub
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from livestyle.errors import LivestyleError
from livestyle.kernels.quantise import MAX_NOTES, PRIOR_SHAPE, read_bar
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.notes import Bar, Note
from livestyle.music.touch import TOUCHES

_, PREVIOUS_GAPS, GAPS, FEELS = PRIOR_SHAPE
GRACE_PROBABILITY = 0.01  # of a gap of no ticks, which scores do not show

_TOUCHES = np.array([(touch.error_seconds, touch.carry, touch.strays) for touch in TOUCHES])
_TOUCH_SHARES = np.array([touch.share for touch in TOUCHES])
_EXACT_TICKS = 0.01  # nearer than this to a tick, a note was put there by a machine
_CHANGE = 0.03  # the chance in each bar of another feel or touch
_LAG_NOTES = (6, 32)  # the weight, in notes, of the estimate of the player's lag: at first and at most
_MAX_LAG_TICKS = 2.0
_EARLY_TICKS = 1.5  # in a whole line, a note this near the next bar line belongs to it
_WARM_UP_BARS = 16


def gap_class(gap_ticks: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each gap cut to at most two beats. Whole beats are cut, to keep where in a beat it ends."""
    return np.minimum(gap_ticks, BEAT_TICKS + 1 + (gap_ticks - 1) % BEAT_TICKS)


def whole_beats(bar_ticks: int) -> int:
    """Return a bar's length rounded up to whole beats, so that the bar after one of 7/8 starts on a beat."""
    return math.ceil(bar_ticks / BEAT_TICKS) * BEAT_TICKS


@dataclass(frozen=True, eq=False)
class RhythmPrior:
    """How likely each gap is, in each of a few feels: straight, in triplets, swung and so on."""

    steps: NDArray[np.float64]  # P(gap | place in the beat, previous gap, feel), shaped as PRIOR_SHAPE
    shares: NDArray[np.float64]  # P(feel), in simple time and in compound time

    @staticmethod
    @cache
    def untrained() -> "RhythmPrior":
        """Return a prior with one feel for each common way to divide a beat. Training starts from it."""
        divisions = [(0,), (0, 6), (0, 3, 6, 9), (0, 4, 8), (0, 8), (0, 9), (0, 2, 4, 6, 8, 10), range(12)]
        weights = np.full((BEAT_TICKS, FEELS), 0.002)
        weights[[3, 4, 6, 8, 9]] = 0.02
        for feel, division in enumerate(divisions):
            weights[list(division), feel] = 1
        weights[0] = 3
        gaps = np.arange(GAPS)
        steps = weights[(np.arange(BEAT_TICKS)[:, None] + gaps) % BEAT_TICKS] * np.exp(-gaps / 8)[:, None]
        shares = np.array([[2, 4, 3, 1, 1, 1, 0.2, 0.5], [2, 0.3, 0.2, 6, 3, 0.1, 2, 0.2]])
        return RhythmPrior.from_weights(np.repeat(steps[:, None], PREVIOUS_GAPS, axis=1), shares)

    @classmethod
    def from_weights(cls, steps: NDArray[Any], shares: NDArray[Any]) -> "RhythmPrior":
        steps = np.array(steps, dtype=np.float64, order="C")
        steps *= (1 - GRACE_PROBABILITY) / steps[:, :, 1:].sum(axis=2, keepdims=True)
        steps[:, :, 0] = GRACE_PROBABILITY
        return cls(steps, shares / shares.sum(axis=1, keepdims=True, dtype=np.float64))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"steps": self.steps.astype(np.float32), "shares": self.shares.astype(np.float32)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "RhythmPrior":
        for name, shape in (("steps", PRIOR_SHAPE), ("shares", (2, FEELS))):
            table = arrays.get(name, np.empty(0))
            if table.shape != shape or table.dtype.kind != "f" or not ((table > 0) & (table <= 1)).all():
                raise LivestyleError(f"the rhythm prior's table {name!r} is missing or damaged")
        return cls.from_weights(arrays["steps"], arrays["shares"])


class _Memory(NamedTuple):
    """What the quantiser has learned about the player from the bars so far."""

    belief: NDArray[np.float64] | None = None  # by touch and feel
    exact: bool = True
    lag_seconds: float = 0.0
    lag_notes: int = _LAG_NOTES[0]
    # The last note: its bar, its tick counted back from that bar's end, the gap before it, its error.
    number: int | None = None
    tick: int = -BEAT_TICKS
    gap: int = BEAT_TICKS
    error_ticks: float = 0.0


class Quantiser:
    """Quantises one player's bars in order, and learns that player's feel and timing as it goes."""

    def __init__(self, prior: RhythmPrior) -> None:
        self._prior = prior
        self._starts = prior.shares[:, None] * _TOUCH_SHARES[:, None]
        self._memory = _Memory()

    def copy(self) -> "Quantiser":
        """Return a quantiser that has learned as much as this one, and learns apart from it."""
        other = Quantiser.__new__(Quantiser)
        other._prior, other._starts, other._memory = self._prior, self._starts, self._memory
        return other

    def bar(self, number: int, meter: Meter, tick_seconds: float, notes: Sequence[Note]) -> Bar:
        """Read a finished bar, whose notes are in order of onset, and learn from it."""
        ticks = self._learn(number, meter, tick_seconds, [note.onset_ticks for note in notes])
        return Bar(number, meter, tick_seconds, tuple(notes), ticks)

    def _read(
        self, number: int, meter: Meter, tick_seconds: float, onsets: list[float]
    ) -> tuple[tuple[int, ...], _Memory | None]:
        """Return each onset's tick, and a copy of the memory whose belief has taken this bar in.

        The copy's last note is still that of the bar before. It is None if the bar teaches nothing.
        """
        memory, bar_ticks = self._memory, meter.bar_ticks
        if not 0 < len(onsets) <= MAX_NOTES:  # a glissando or a flood has no rhythm to find
            return tuple(min(max(round(onset), 0), bar_ticks - 1) for onset in onsets), None
        if memory.number != number - 1:
            memory = memory._replace(tick=memory.tick % BEAT_TICKS - 2 * BEAT_TICKS, error_ticks=0.0)

        nearest = tuple(map(round, onsets))
        hits = len([error for error in map(sub, onsets, nearest) if -_EXACT_TICKS < error < _EXACT_TICKS])
        if memory.exact and hits == len(onsets) and min(nearest) >= 0 and max(nearest) < bar_ticks:
            return nearest, memory  # a sequencer has put every note on its tick

        start = self._starts[int(meter.quarter_ticks != BEAT_TICKS)]
        belief = start.copy() if memory.belief is None else (1 - _CHANGE) * memory.belief + _CHANGE * start
        # A player may hit a tick or two by chance, but not three. A sequencer's 32nds may miss half.
        exact = 2 * hits >= len(onsets) if hits > 2 else memory.exact and 2 * hits > len(onsets)
        touches = _TOUCHES / (tick_seconds, 1, 1)
        lag_ticks = min(max(memory.lag_seconds / tick_seconds, -_MAX_LAG_TICKS), _MAX_LAG_TICKS)
        if exact:
            belief[1:], lag_ticks, touches[0, 0] = 0, 0.0, _EXACT_TICKS
        ticks = read_bar(
            self._prior.steps,
            touches,
            belief,
            [onset - lag_ticks for onset in onsets],
            bar_ticks,
            memory.tick,
            memory.gap,
            memory.error_ticks,
        )
        return ticks, memory._replace(belief=belief, exact=exact, lag_seconds=lag_ticks * tick_seconds)

    def _learn(self, number: int, meter: Meter, tick_seconds: float, onsets: list[float]) -> tuple[int, ...]:
        """Return each onset's tick, and remember the player's lag and last note for the next bar."""
        ticks, memory = self._read(number, meter, tick_seconds, onsets)
        if memory is None:
            return ticks
        before, last = [memory.tick, *dict.fromkeys(ticks)][-2:]
        # Only notes on the beat show the lag: late swing, taken for dotted notes, would hide it.
        lags = {
            tick: onset - tick for onset, tick in zip(onsets, ticks, strict=True) if not tick % BEAT_TICKS
        }
        lag_notes = memory.lag_notes + len(lags)
        lag_seconds = (memory.lag_seconds * memory.lag_notes + sum(lags.values()) * tick_seconds) / lag_notes
        self._memory = _Memory(
            memory.belief,
            memory.exact,
            lag_seconds,
            min(lag_notes, _LAG_NOTES[1]),
            number,
            last - whole_beats(meter.bar_ticks),
            last - before,
            onsets[-1] - last - lag_seconds / tick_seconds,
        )
        return ticks


def quantise_line(
    prior: RhythmPrior, meter: Meter, tick_seconds: ArrayLike, onset_ticks: ArrayLike
) -> NDArray[np.int64]:
    """Return the tick of each onset of a whole line. The onsets are in order and count from a bar line.

    `tick_seconds` is one number, or one for each note. Of notes that come back with the same tick, the last
    is the main one and the others are its grace notes.
    """
    onsets = np.asarray(onset_ticks, dtype=np.float64)
    ticks = np.rint(onsets).clip(0).astype(np.int64)
    if (abs(onsets - ticks) < _EXACT_TICKS).all():
        return ticks
    # Notes that a sequencer wrote just before the line stay there.
    written = np.mean(abs(onsets - ticks) < _EXACT_TICKS) > 0.5
    numbers = ((onsets + (0.5 if written else _EARLY_TICKS)) // meter.bar_ticks).clip(0).astype(np.int64)
    within = (onsets - numbers * meter.bar_ticks).tolist()
    seconds = np.broadcast_to(tick_seconds, onsets.shape)
    starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    bars = list(zip(starts, [*starts[1:], len(onsets)], strict=True))
    quantiser = Quantiser(prior)
    # The opening bars are read backwards first, so that the player's timing is known when bar 1 is read.
    for start, end in bars[_WARM_UP_BARS:0:-1] + bars:
        ticks[start:end] = quantiser._learn(
            int(numbers[start]), meter, float(seconds[start]), within[start:end]
        )
    return ticks + numbers * meter.bar_ticks
