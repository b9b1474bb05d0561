"""The phrase model's arithmetic over many melodies at once, and its gradient, in plain NumPy.

Arrays of notes are [note, melody, ...]. `symbols` has the three numbers of `models.phrase.symbols`
last, and a melody that is shorter than the others is padded with -1.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.models.phrase import GAPS, INTERVALS, MAX_WEIGHT, SHAPES, UNITS, Table

Symbols = NDArray[np.int64]
Weights = dict[str, Table]  # by the names of `Network`'s fields; a bias may have a row for each melody

BIASES = ("gate_bias", "readout_bias", "interval_bias")
_GATES, _CANDIDATE = slice(0, 2 * UNITS), slice(2 * UNITS, None)


def padded(melodies: Sequence[Symbols]) -> Symbols:
    batch = np.full((max(map(len, melodies)), len(melodies), 3), -1)
    for column, melody in enumerate(melodies):
        batch[: len(melody), column] = melody
    return batch


def random_weights(random: np.random.Generator) -> Weights:
    scales = {"heard": 0.3, "landing": 0.3, "recurrent": 0.08, "readout": 0.08, "interval": 0.1}
    return {
        name: random.normal(0, scales.get(name, 0), shape).astype(np.float32)
        for name, shape in SHAPES.items()
    }


class Pass:
    """One run of the network over a batch. It predicts each note but the first from those before it."""

    def __init__(self, weights: Weights, symbols: Symbols, dropout: Table | None = None) -> None:
        """`dropout` is [melody, unit], and multiplies the state on its way to the predictions."""
        self._weights, self._dropout = weights, np.float32(1) if dropout is None else dropout
        self.real = symbols[1:, :, 0] >= 0
        symbols = np.maximum(symbols, 0)
        self._next = symbols[1:]
        self._heard_rows = symbols[:-1] + np.array([0, INTERVALS, INTERVALS + GAPS])
        self._landing_rows = symbols[1:, :, 1:] + np.array([0, GAPS])
        self._recur(_row_sums(weights["heard"], self._heard_rows) + weights["gate_bias"])
        self._shown = self._states[1:] * self._dropout
        out = _times(self._shown, weights["readout"]) + weights["readout_bias"]
        self._landed = np.maximum(out[..., GAPS:] + _row_sums(weights["landing"], self._landing_rows), 0)
        self._gaps = _softmax(out[..., :GAPS])
        self._intervals = _softmax(_times(self._landed, weights["interval"]) + weights["interval_bias"])

    def _recur(self, gates: Table) -> None:
        """Turns each note's input to the gates into the gates' values, in place."""
        recurrent = self._weights["recurrent"]
        self._gates = gates
        self._states = np.zeros((len(gates) + 1, gates.shape[1], UNITS), np.float32)
        self._recalled = np.empty_like(self._states[1:])
        for note, state in enumerate(self._states[:-1]):
            fed = state @ recurrent
            both = 0.5 + 0.5 * np.tanh(0.5 * (gates[note, :, _GATES] + fed[:, _GATES]))
            candidate = np.tanh(gates[note, :, _CANDIDATE] + both[:, :UNITS] * fed[:, _CANDIDATE])
            gates[note, :, _GATES], gates[note, :, _CANDIDATE] = both, candidate
            self._recalled[note] = fed[:, _CANDIDATE]
            self._states[note + 1] = candidate + both[:, UNITS:] * (state - candidate)

    def chances(self) -> tuple[Table, Table]:
        """Of each predicted note's gap, and of its interval."""
        gap = np.take_along_axis(self._gaps, self._next[..., 1:2], -1)
        interval = np.take_along_axis(self._intervals, self._next[..., :1], -1)
        return gap[..., 0], interval[..., 0]

    def nats(self) -> Table:
        """The surprise of each predicted note, and 0 for padding."""
        gap, interval = self.chances()
        return -np.log(gap * interval + 1e-30) * self.real

    def gradient(self) -> Weights:
        """Of the mean surprise a note. Each bias has a row for each melody."""
        weights, share = self._weights, (self.real / max(self.real.sum(), 1)).astype(np.float32)[..., None]
        d_intervals = (self._intervals - _marked(self._next[..., :1], INTERVALS)) * share
        d_landed = _times(d_intervals, weights["interval"].T) * (self._landed > 0)
        d_out = np.concatenate([(self._gaps - _marked(self._next[..., 1:2], GAPS)) * share, d_landed], -1)
        d_gates, d_fed = self._recur_back(_times(d_out, weights["readout"].T) * self._dropout)
        return {
            "heard": _outer(_marked(self._heard_rows, len(weights["heard"])), d_gates),
            "recurrent": _outer(self._states[:-1], d_fed),
            "gate_bias": d_gates.sum(axis=0),
            "readout": _outer(self._shown, d_out),
            "readout_bias": d_out.sum(axis=0),
            "landing": _outer(_marked(self._landing_rows, len(weights["landing"])), d_landed),
            "interval": _outer(self._landed, d_intervals),
            "interval_bias": d_intervals.sum(axis=0),
        }

    def _recur_back(self, d_states: Table) -> tuple[Table, Table]:
        """The gradient at the gates' input from the note, and at their input from the state."""
        back = np.ascontiguousarray(self._weights["recurrent"].T)
        d_gates, d_fed = np.empty_like(self._gates), np.empty_like(self._gates)
        carried = np.zeros_like(d_states[0])
        for note in reversed(range(len(d_states))):
            reset, update, candidate = (self._gates[note, :, i * UNITS : (i + 1) * UNITS] for i in range(3))
            d_state = d_states[note] + carried
            d_new = d_state * (1 - update)
            d_candidate = d_new * (1 - candidate * candidate)
            d_fed[note, :, _CANDIDATE] = d_recalled = d_candidate * reset
            d_fed[note, :, :UNITS] = d_recalled * self._recalled[note] * (1 - reset)
            d_fed[note, :, UNITS : 2 * UNITS] = d_new * update * (self._states[note] - candidate)
            d_gates[note, :, _GATES], d_gates[note, :, _CANDIDATE] = d_fed[note, :, _GATES], d_candidate
            carried = d_state * update + d_fed[note] @ back
        return d_gates, d_fed


class Adam:
    """Kingma and Ba's optimiser. It changes the weights that it is given."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._steps = weights, 0
        self._means = {name: np.zeros_like(table) for name, table in weights.items()}
        self._squares = {name: np.zeros_like(table) for name, table in weights.items()}

    def step(self, gradient: Weights, rate: float, decay: float = 0.0) -> None:
        self._steps += 1
        size = rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for name, table in self._weights.items():
            mean, square = self._means[name], self._squares[name]
            mean += 0.1 * (gradient[name] - mean)
            square += 0.01 * (gradient[name] ** 2 - square)
            table -= size * mean / (np.sqrt(square) + 1e-6) + rate * decay * table
            table.clip(-MAX_WEIGHT / 2, MAX_WEIGHT / 2, out=table)


def _times(rows: Table, matrix: Table) -> Table:
    """One large product, which is far quicker than one for each note."""
    return (rows.reshape(-1, rows.shape[-1]) @ matrix).reshape(*rows.shape[:-1], -1)


def _outer(left: Table, right: Table) -> Table:
    return left.reshape(-1, left.shape[-1]).T @ right.reshape(-1, right.shape[-1])


def _row_sums(table: Table, rows: Symbols) -> Table:
    total = table[rows[..., 0]]
    for column in range(1, rows.shape[-1]):
        total += table[rows[..., column]]
    return total


def _marked(columns: Symbols, size: int) -> Table:
    marks = np.zeros((*columns.shape[:-1], size), np.float32)
    np.put_along_axis(marks, columns, 1, -1)
    return marks


def _softmax(scores: NDArray[Any]) -> Table:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
