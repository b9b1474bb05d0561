"""The kernel against MDI written out with dictionaries, where a trial works on a copy."""

import copy
import math

import numpy as np
import pytest

from livestyle.kernels.mdi import merge_states

UNTYPED = np.zeros(3, np.intc)


def prefix_tree(strings):
    """{state: {symbol: [count, state]}}, in the order in which they were first met."""
    edges = {(): {}}
    for string in strings:
        for i, symbol in enumerate(string):
            edges[string[:i]].setdefault(symbol, [0, string[: i + 1]])[0] += 1
            edges.setdefault(string[: i + 1], {})
    return edges


def total(edges, state):
    return sum(count for count, _ in edges[state].values())


def log_likelihood(edges):
    return sum(c * math.log(c / total(edges, state)) for state in edges for c, _ in edges[state].values())


def merged(edges, parent, symbol, red):
    edges = copy.deepcopy(edges)

    def fold(kept, folded):
        for label, (count, child) in edges.pop(folded).items():
            if label in edges[kept]:
                edges[kept][label][0] += count
                if label:
                    fold(edges[kept][label][1], child)
            else:
                edges[kept][label] = [count, child]

    blue, edges[parent][symbol][1] = edges[parent][symbol][1], red
    fold(red, blue)
    return edges


def mdi(strings, alpha):
    edges, reds = prefix_tree(strings), [()]

    def weight(red, symbol):
        target = edges[red][symbol][1]
        return 0 if target in reds else total(edges, target)

    while busiest := max(weight(red, symbol) for red in reds for symbol in edges[red]):
        for red in list(reds):
            for i in range(len(UNTYPED)):
                symbol = [*edges[red], None, None][i]
                if symbol and weight(red, symbol) >= busiest - busiest // 4:
                    trials = [merged(edges, red, symbol, other) for other in reds]
                    losses = [
                        (log_likelihood(edges) - log_likelihood(t)) / (len(edges) - len(t)) for t in trials
                    ]
                    if min(losses) < alpha:
                        edges = trials[np.argmin(losses)]
                    else:
                        reds.append(edges[red][symbol][1])
    return [[edges[red].get(symbol, [0])[0] for symbol in range(3)] for red in reds]


def sample(seed):
    random = np.random.default_rng(seed)
    return [(*random.choice([1, 2], random.integers(1, 6), p=[0.75, 0.25]).tolist(), 0) for _ in range(40)]


@pytest.mark.parametrize("alpha", [1.3, 1.6, 3.0])
@pytest.mark.parametrize("seed", [0, 1, 3, 4])
def test_merges_agree_with_the_plain_algorithm(seed, alpha):
    strings = sample(seed)
    expected = mdi(strings, alpha)
    counts, _ = merge_states(np.concatenate(strings).astype(np.intc), UNTYPED, alpha, 99, 1, 99)
    assert len(expected) <= 6  # beyond which the kernel tries only the likeliest
    assert counts.tolist() == expected


def test_with_nothing_merged_it_is_the_prefix_tree():
    counts, destinations = merge_states(np.array([1, 2, 0, 1, 1, 0, 1, 2, 0], np.intc), UNTYPED, -1, 9, 1, 99)
    assert counts.tolist() == [[0, 3, 0], [0, 1, 2], [2, 0, 0], [1, 0, 0]]
    assert destinations.tolist() == [[-1, 1, -1], [-1, 3, 2], [-1, -1, -1], [-1, -1, -1]]


@pytest.mark.parametrize("max_states", [1, 2, 5])
def test_the_limit_on_states_loses_no_count(max_states):
    symbols = np.concatenate(sample(0)).astype(np.intc)
    counts, _ = merge_states(symbols, UNTYPED, -1, 3, 1, max_states)
    assert len(counts) == max_states
    assert counts.sum(axis=0).tolist() == np.bincount(symbols).tolist()


@pytest.mark.parametrize("symbols", [[], [-1], [1, 3, 0]])
def test_no_symbols_or_strange_ones_are_refused(symbols):
    with pytest.raises(ValueError, match="symbol"):
        merge_states(np.array(symbols, np.intc), UNTYPED, 1, 3, 1, 9)
