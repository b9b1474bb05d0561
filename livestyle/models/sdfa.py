"""Stochastic deterministic finite automata, smoothed so that every string can be parsed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from livestyle.kernels.automata import walk
from livestyle.models.arrays import Arrays, checked

END = 0  # in every alphabet; a state's probability of it is the paper's final-state probability
CUT = -1  # closes a string that would have gone on
MAX_STATES = 1000
_NOVELTY = 3.0  # the count given to unseen symbols, for each different symbol that a state has seen

Symbols = NDArray[np.intc]


def joined(strings: Iterable[ArrayLike]) -> Symbols:
    """Return the strings, each of which is closed by END or CUT, end to end in one array."""
    return np.concatenate([np.empty(0, np.intc), *strings]).astype(np.intc)


class Sdfa:
    """An automaton, as counts and destinations by state and symbol. State 0 is the start.

    `types` sorts the symbols into alphabets. In a typed automaton each state emits from one alone.
    A destination of -1 stands for an edge that was never learned, and is filled in by `_completed`.
    """

    def __init__(
        self, counts: NDArray[Any], destinations: NDArray[Any], types: NDArray[np.intc], typed: bool
    ) -> None:
        self.counts = counts.astype(np.float32)
        self.types, self.typed = types, typed
        self.destinations = _completed(self.counts, destinations, types)
        self.log_probabilities = np.log(_smoothed(self.counts, types, typed), dtype=np.float32, order="C")

    @property
    def state_count(self) -> int:
        return len(self.counts)

    @property
    def edge_count(self) -> int:
        return int(np.count_nonzero(self.counts))

    def log_likelihood(self, symbols: Symbols) -> float:
        """Return the log probability of strings that follow one another, each closed by END or CUT."""
        return float(self.log_probabilities.ravel()[self._edges(symbols)].sum(dtype=np.float64))

    def perplexity(self, symbols: Symbols) -> float:
        """Return the inverse of the geometric mean of the symbols' probabilities."""
        return float(np.exp(-self.log_likelihood(symbols) / np.count_nonzero(symbols != CUT)))

    def count(self, symbols: Symbols) -> NDArray[np.int64]:
        """Return how often the strings take each edge, by state and symbol."""
        return np.bincount(self._edges(symbols), minlength=self.counts.size).reshape(self.counts.shape)

    def with_counts(self, counts: NDArray[Any]) -> "Sdfa":
        """Return this automaton with new counts. A state whose new counts are all 0 keeps its old ones."""
        counts = np.where(counts.any(axis=1, keepdims=True), counts, self.counts)
        return Sdfa(counts, self.destinations, self.types, self.typed)

    def sample(self, count: int, length: int, generator: np.random.Generator) -> Symbols:
        """Return `count` random walks along the seen edges, a row each. After END a walk starts again."""
        cumulative = (self.counts + 1e-6 * np.exp(self.log_probabilities)).cumsum(axis=1, dtype=np.float64)
        states, walks = np.zeros(count, np.int16), np.empty((count, length), np.intc)
        for step, draws in enumerate(generator.random((length, count))):
            rows = cumulative[states]
            walks[:, step] = (rows < (draws * rows[:, -1])[:, None]).sum(axis=1)
            states = self.destinations[states, walks[:, step]]
        return walks

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"counts": self.counts, "destinations": self.destinations, "typed": np.array(self.typed)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, types: NDArray[np.intc]) -> "Sdfa":
        states = np.shape(arrays.get("counts", ()))[:1] or (1,)
        shape = (min(max(states[0], 1), MAX_STATES), len(types))
        return cls(
            checked(arrays, "counts", np.float32, shape, 0, 2**31),
            checked(arrays, "destinations", np.int16, shape, 0, shape[0] - 1),
            types,
            bool(checked(arrays, "typed", np.uint8, (), 0, 1)),
        )

    def _edges(self, symbols: Symbols) -> NDArray[np.intc]:
        return (walk(self.destinations, symbols) * len(self.types) + symbols)[symbols != CUT]


def _completed(
    counts: NDArray[Any], destinations: NDArray[Any], types: NDArray[np.intc]
) -> NDArray[np.int16]:
    """Return the destinations with every missing edge filled in, so that any string can be read.

    A missing edge leads where the busiest edge after the same two symbols does. If there is none, it
    follows the busiest edge with the same symbol, and failing that the busiest of the same type.
    """
    complete = destinations.astype(np.int16)
    if (destinations < 0).any():
        states, symbols = np.nonzero(destinations >= 0)
        order = np.argsort(counts[states, symbols], kind="stable")
        states, symbols = states[order], symbols[order]
        targets = destinations[states, symbols]
        # Each assignment leaves the busiest edge's value, since that edge comes last.
        entered_by, by_type = np.zeros(len(counts), np.intp), np.zeros(types.max() + 1, np.int16)
        entered_by[targets], by_type[types[symbols]] = symbols, targets
        by_symbol = by_type[types]
        by_symbol[symbols] = targets
        by_pair = np.tile(by_symbol, (len(types), 1))
        by_pair[entered_by[states], symbols] = targets
        complete = np.where(destinations < 0, by_pair[entered_by], complete)
    complete[:, END] = 0
    return complete


def _smoothed(counts: NDArray[np.float32], types: NDArray[np.intc], typed: bool) -> NDArray[np.float32]:
    """Return each state's probabilities, mixed by Witten-Bell with each symbol's share of its alphabet."""
    members = (types[:, None] == np.arange(types.max() + 1)).astype(np.float32)
    overall = counts.sum(axis=0) + 0.5
    overall /= (overall @ members)[types]
    shares = counts @ members + (1e-9 if typed else 0.5)
    fallback = (shares / shares.sum(axis=1, keepdims=True))[:, types] * overall
    novelty = _NOVELTY * np.count_nonzero(counts, axis=1, keepdims=True).clip(1).astype(np.float32)
    return (counts + novelty * fallback) / (counts.sum(axis=1, keepdims=True) + novelty)
