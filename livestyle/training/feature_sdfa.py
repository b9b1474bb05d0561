"""Learns an Sdfa over an alphabet of features: its states by MDI, and then its probabilities."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.automata import walk
from livestyle.kernels.mdi import merge_states
from livestyle.kernels.note_features import FEATURES
from livestyle.models.costs import Costs, to_costs
from livestyle.models.feature_sdfa import Alphabet, FeatureSdfa, width
from livestyle.models.note_features import FEATURE_NUMBERS, UNKNOWN, Descriptions
from livestyle.models.sdfa import CUT, Symbols
from livestyle.training import smoothing

# One α serves every style and alphabet: in cross-validation, detection is as good at 3 as at 1.5,
# with under half the states.
_ALPHA = 3.0
_HORIZON = 3
_MIN_COUNT = 25
_MAX_MERGED_STATES = 2000
_PHRASE_NOTES = 4  # the length of the strings in MDI's prefix tree
_ENOUGH_PHRASES = 40_000


class Stretches(NamedTuple):
    """Tunes cut into stretches, each described as if nothing had been heard before it."""

    notes: Descriptions
    tunes: NDArray[np.intp]  # the number of each note's tune
    ages: NDArray[np.intp]  # how many notes of its stretch come before each note

    def select(self, chosen: NDArray[np.bool_]) -> "Stretches":
        return Stretches(self.notes[chosen], self.tunes[chosen], self.ages[chosen])


class _States(NamedTuple):
    destinations: NDArray[np.int16]
    turns: NDArray[np.intp]  # which of the alphabet's features each state reads
    entries: NDArray[np.intp]  # equal for states that are entered by the same symbol

    def edges(self, symbols: Symbols) -> NDArray[np.intc]:
        """Return the edge that reads each symbol, as a flat index. A CUT starts the automaton again."""
        return (walk(self.destinations, symbols) * self.destinations.shape[1] + symbols)[symbols != CUT]

    def levels(self, counts: NDArray[Any]) -> list[NDArray[Any]]:
        """Return the edges' counts by state and symbol: pooled by feature, pooled by entry, and alone."""
        columns, levels = self.destinations.shape[1], []
        for groups in (self.turns, self.entries):
            cells = groups[:, None] * columns + np.arange(columns)
            levels.append(np.bincount(cells.ravel(), counts)[cells])
        return [*levels, counts.reshape(-1, columns)]


def learn_feature_sdfa(
    alphabet: Alphabet, stretches: Stretches, pool: FeatureSdfa | None, base: FeatureSdfa | None = None
) -> FeatureSdfa:
    """Return a style's automaton. It leans on `base`, or else on `pool`, where the tunes say little.

    With no `pool`, the stretches are themselves the pool of all styles.
    """
    strings = stretches.notes[:, 0, [FEATURE_NUMBERS[name] for name in alphabet]]
    starts = np.flatnonzero(stretches.ages == 0)
    states = _learn_states(alphabet, strings, stretches.ages)
    sizes = np.array([FEATURES[name] for name in alphabet])
    possible = np.arange(width(alphabet)) <= sizes[states.turns, None]
    flat = [np.where(possible, 1, 1e-12)] * 3

    def as_heard_in_these_states(other: FeatureSdfa) -> list[NDArray[Any]]:
        edges = states.edges(other.sample)
        return smoothing.interpolate(states.levels(np.bincount(edges, minlength=possible.size)), flat)

    pooled = as_heard_in_these_states(pool) if pool else flat
    prior = as_heard_in_these_states(base) if base else pooled
    edges = states.edges(np.insert(strings.astype(np.intc).ravel(), starts * len(alphabet), CUT))
    counts = smoothing.count(edges, stretches.tunes.repeat(len(alphabet)), possible.size)
    own = smoothing.interpolate(states.levels(counts), prior)[-1]
    if not pool:
        return FeatureSdfa(alphabet, states.destinations, _costs(own), _costs(own))
    own = smoothing.with_strays(own, prior[-1])
    return FeatureSdfa(alphabet, states.destinations, _costs(own), _costs(pooled[-1]))


def _costs(probabilities: NDArray[Any]) -> Costs:
    """Return costs in which the known values of a feature share a probability of 1 among themselves."""
    known = smoothing.normalised(probabilities[:, UNKNOWN + 1 :])
    return to_costs(np.column_stack([probabilities[:, UNKNOWN], known]))


def _learn_states(alphabet: Alphabet, strings: NDArray[np.uint8], ages: NDArray[np.intp]) -> _States:
    """Run MDI on short phrases, and give each edge that it leaves out somewhere to lead.

    Such an edge leads where the busiest edge after the same two symbols does. Failing that, it leads to
    a spare state that remembers only the last symbol. There is a spare state for every symbol.
    """
    columns, turn_count = width(alphabet), len(alphabet)
    counts, merged = _merge(strings, ages, columns)
    # For MDI, symbol `turn * columns + value` stands for that value of that feature.
    spare_count = turn_count * columns
    sources, symbols = np.nonzero(merged > 0)
    order = np.argsort(counts[sources, symbols], kind="stable")
    sources, symbols = sources[order], symbols[order]
    targets = merged[sources, symbols]
    entries = np.append(np.full(len(merged), spare_count), np.arange(spare_count))
    entries[targets] = symbols
    by_pair = np.tile(len(merged) + np.arange(spare_count), (spare_count + 1, 1))
    by_pair[entries[sources], symbols] = targets  # the busiest edge comes last, so its value stays
    destinations = by_pair[entries]
    destinations[sources, symbols] = targets
    turns = np.where(entries < spare_count, (entries // columns + 1) % turn_count, 0)
    own_columns = destinations.reshape(-1, turn_count, columns)[np.arange(len(turns)), turns]
    return _States(own_columns.astype(np.int16), turns, entries)


def _merge(
    strings: NDArray[np.uint8], ages: NDArray[np.intp], columns: int
) -> tuple[NDArray[np.intc], NDArray[np.intc]]:
    """Return MDI's counts and destinations, with a block of `columns` symbols for each feature."""
    turn_count = strings.shape[1]
    last_notes = np.flatnonzero(ages >= _PHRASE_NOTES - 1)
    if not len(last_notes):
        nothing = np.zeros((1, turn_count * columns), np.intc)
        return nothing, nothing
    last_notes = last_notes[:: math.ceil(len(last_notes) / _ENOUGH_PHRASES)]
    symbols = strings + (1 + columns * np.arange(turn_count))  # the kernel keeps 0 for a string's end
    phrases = symbols[last_notes[:, None] + np.arange(1 - _PHRASE_NOTES, 1)].reshape(len(last_notes), -1)
    closed = np.column_stack([phrases, np.full(len(phrases), CUT)]).astype(np.intc).ravel()
    types = np.append(0, np.arange(turn_count).repeat(columns)).astype(np.intc)
    counts, destinations = merge_states(closed, types, _ALPHA, _HORIZON, _MIN_COUNT, _MAX_MERGED_STATES, True)
    return counts[:, 1:], destinations[:, 1:]
