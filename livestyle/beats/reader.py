"""The network that reads a rhythm as it is played, and says how likely each way of counting it is.

It is given the gaps in ticks, as one reading of the playing has them, but never the place in the bar.
So one pass judges every place: it says what gap should come next from each tick of a beat, and how much
the onset just heard speaks for each tick of the bar. scripts/beats/fit_reader.py fits it.
"""

from typing import NamedTuple

import numpy as np

from livestyle.beats.network import BAR_STARTS, load_arrays
from livestyle.beats.signs import BAR_BEATS, TOGETHER_SECONDS, Count, Floats, Ints, Playing, Signs
from livestyle.kernels.lstm import step_lstm
from livestyle.kernels.onsets import PAST_SIGNS, describe, figures, group
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.quantise import GAPS, gap_class

MOST_SLIPS, SLIP_OFFSET = 0.3, 5.0  # an output of 0 is a chance of 1 in 500 that a beat has slipped
VOTE_POWER = 4  # of the belief in an earlier onset's place, so that only a sure one speaks for its repeat

_GAP_SIGNS = 24  # the first of `describe`'s signs give the gap in seconds, which is for the search to judge
_WIDEST_STEP = 12
_OFFSETS = np.array([SLIP_OFFSET, SLIP_OFFSET, 0], dtype=np.float32)
_GAP_OUTPUTS = BEAT_TICKS * GAPS


class Heard(NamedTuple):
    """What is the same for every reading, with a row for each onset."""

    firsts: Ints  # the index of the onset's first note
    signs: Signs
    sources: Ints  # two earlier onsets that it may repeat


def hear(playing: Playing, count: Count, *, last_only: bool = False) -> Heard:
    """Describes every onset, or only the last, by nothing that comes after it."""
    firsts = group(playing.notes[:, 0], TOGETHER_SECONDS)
    first = len(firsts) - 1 if last_only else 0
    tops = np.maximum.reduceat(playing.notes[:, 2], firsts)
    figure_signs, sources = figures(playing.notes[firsts, 0], tops, first)
    steps = np.diff(tops, prepend=tops[0])[first:, None].clip(-_WIDEST_STEP, _WIDEST_STEP)
    columns = [
        describe(playing.notes, firsts, playing.pedals, last_only)[:, _GAP_SIGNS:PAST_SIGNS],
        figure_signs,
        steps == np.arange(-_WIDEST_STEP, _WIDEST_STEP + 1),
        np.arange(first, len(firsts))[:, None] == 0,
        np.tile([count.compound, *(count.bar_beats == beats for beats in BAR_BEATS)], (len(steps), 1)),
    ]
    return Heard(firsts[first:], np.concatenate(columns, axis=1, dtype=np.float32), sources)


def reading_signs(gaps: Ints, beat_seconds: Floats) -> Signs:
    """What differs between readings: the ticks since the onset before, and the tempo."""
    signs = np.zeros((len(gaps), GAPS + 9), dtype=np.float32)
    rows = np.arange(len(gaps))
    signs[rows, gap_class(gaps)] = 1
    signs[rows, GAPS + np.minimum(gaps // BEAT_TICKS, 6)] = 1
    signs[:, -2], signs[:, -1] = np.log2(gaps.clip(1, 96) / 6) / 2, np.log2(beat_seconds / 0.6)
    return signs


class Memories(NamedTuple):
    """What the network has made of the playing so far, with a row for each way of counting it."""

    cells: Signs  # the recurrent layer's output, and then its cells
    gaps: Signs  # the chance of each class of gap to the next onset, from each tick of a beat
    places: Signs  # the log odds that the last onset adds to each tick of the bar
    trust: Signs  # the log odds that it adds to the place of each onset that it repeats
    slips: Signs  # the chances that a beat was added just before it, and that one was dropped
    swing: Signs  # the chance that this is a jazz solo

    def rows(self, rows: Ints) -> "Memories":
        return Memories(*(values[rows] for values in self))


class Reader:
    def __init__(self, count: Count) -> None:
        arrays, self._bar_ticks = load_arrays("reader"), count.bar_beats * BEAT_TICKS
        start = _GAP_OUTPUTS + BAR_STARTS[count.bar_beats]
        wanted = np.r_[:_GAP_OUTPUTS, start : start + self._bar_ticks, -5:0]
        self._heard = arrays["heard.weights"], arrays["heard.bias"]
        self._gates = np.vstack([arrays["first.weights"], arrays["first.memory"]]), arrays["first.bias"]
        self._out = arrays["out.weights"][:, wanted], arrays["out.bias"][wanted]
        self.blank = self._memories(np.zeros((1, 2, len(arrays["first.memory"])), dtype=np.float32))

    def read(
        self, memories: Memories, rows: Ints, heard: Signs, gaps: Ints, beat_seconds: Floats
    ) -> tuple[Memories, Ints]:
        """The memories after an onset whose signs are `heard`, and each reading's row in them.

        The other arrays give each reading's old row, gap and tempo. Readings with the same row and gap
        share a memory. A gap below 0 passes the onset over, and keeps the old memory.
        """
        _, firsts, new_rows = np.unique(
            gaps * len(memories.cells) + rows, return_index=True, return_inverse=True
        )
        passed, firsts = np.split(firsts, [np.count_nonzero(gaps[firsts] < 0)])
        (weights, bias), cells = self._heard, memories.cells[rows[firsts]]
        inputs = reading_signs(gaps[firsts], beat_seconds[firsts]) @ weights[len(heard) :]
        inputs += heard @ weights[: len(heard)] + bias
        gates = np.hstack([np.maximum(inputs, 0), cells[:, 0]]) @ self._gates[0] + self._gates[1]
        both = zip(memories.rows(rows[passed]), self._memories(step_lstm(gates, cells)), strict=True)
        return Memories(*map(np.concatenate, both)), new_rows

    def _memories(self, cells: Signs) -> Memories:
        outputs = cells[:, 0] @ self._out[0] + self._out[1]
        gaps = np.exp(outputs[:, :_GAP_OUTPUTS]).reshape(-1, BEAT_TICKS, GAPS)
        gaps /= gaps @ np.ones((GAPS, 1), dtype=np.float32)
        trust, chances = np.logaddexp(0, outputs[:, -5:-3]), 1 / (1 + np.exp(_OFFSETS - outputs[:, -3:]))
        return Memories(
            cells, gaps, outputs[:, _GAP_OUTPUTS:-5], trust, MOST_SLIPS * chances[:, :2], chances[:, 2]
        )
