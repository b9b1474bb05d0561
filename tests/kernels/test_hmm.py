from itertools import pairwise, product

import numpy as np
import pytest

from livestyle.kernels.hmm import Chains, ShortChain


def tables(random, states, symbols):
    initial = random.dirichlet(np.ones(states))
    transition = random.dirichlet(np.ones(states), states)
    return initial, transition, random.uniform(0.01, 1, (symbols, states))


def single(arrays):
    return [array.astype(np.float32) for array in arrays]


def chains(symbols, turned, frame_edges, chain_edges, turns):
    observations = np.array(symbols, np.int32), np.array(turned, np.int32)
    return Chains(*observations, np.array(frame_edges, np.int64), np.array(chain_edges, np.int64), turns)


def every_path(symbols, turned, frame_edges, chain_edges, turns, initial, transition, emissions, weights):
    states = len(initial)
    log_likelihood, counts = 0.0, [np.zeros_like(table) for table in (initial, transition, emissions)]
    for first, last in pairwise(chain_edges):
        chances, uses = [], []
        for path in product(range(states), repeat=last - first):
            emitted = [
                (note, (symbols[note], (state - turned[note] * states // turns) % states))
                for frame, state in enumerate(path, first)
                for note in range(frame_edges[frame], frame_edges[frame + 1])
            ]
            moves = np.prod([transition[move] for move in pairwise(path)])
            chances.append(initial[path[0]] * moves * np.prod([emissions[cell] for _, cell in emitted]))
            uses.append((path, emitted))
        log_likelihood += np.log(sum(chances))
        for share, (path, emitted) in zip(np.array(chances) / sum(chances), uses, strict=True):
            counts[0][path[0]] += share
            for move in pairwise(path):
                counts[1][move] += share
            for note, cell in emitted:
                counts[2][cell] += share * weights[note]
    return log_likelihood, *counts


@pytest.mark.parametrize(("states", "turns"), [(1, 1), (3, 1), (4, 4), (6, 3), (9, 3)])
def test_statistics_agree_with_summing_over_every_path(states, turns):
    random = np.random.default_rng(states)
    frame_edges, chain_edges = [0, 2, 2, 10, 11, 14, 15, 18], [0, 3, 4, 7]
    layout = random.integers(4, size=18), random.integers(turns, size=18), frame_edges, chain_edges, turns
    model, weights = tables(random, states, 4), random.uniform(0, 2, 18)
    found = chains(*layout).expect(*single([*model, weights]))
    for ours, oracle in zip(found, every_path(*layout, *model, weights), strict=True):
        np.testing.assert_allclose(ours, oracle, rtol=1e-4, atol=1e-5)
    assert chains(*layout).expect(*single(model))[0] == found[0]


def test_a_long_frame_of_unlikely_observations_does_not_underflow():
    emissions = np.array([[1e-30, 2e-30]])
    log_likelihood, firsts, _, _ = chains([0] * 500, [0] * 500, [0, 500], [0, 1], 1).expect(
        *single([np.array([0.5, 0.5]), np.eye(2), emissions, np.ones(500)])
    )
    assert log_likelihood == pytest.approx(500 * np.log(2e-30) + np.log(0.5))
    assert firsts == pytest.approx([0, 1])


@pytest.mark.parametrize(
    "layout",
    [
        ([-1], [0], [0, 1], [0, 1], 1),
        ([0], [2], [0, 1], [0, 1], 2),
        ([0], [0], [0, 2], [0, 1], 1),
        ([0], [0], [0, 1], [0, 2], 1),
        ([0], [0], [1, 0], [0, 1], 1),
        ([0], [], [0, 1], [0, 1], 1),
        ([2], [0], [0, 1], [0, 1], 1),
        ([0], [0], [0, 1], [0, 1], 3),
    ],
)
def test_indices_that_do_not_fit_the_tables_are_refused(layout):
    with pytest.raises(ValueError):
        chains(*layout).expect(*single(tables(np.random.default_rng(0), 2, 2)))


@pytest.mark.parametrize("symbols", [[], [2], [0, 3, 3, 1, 2]])
def test_posteriors_agree_with_summing_over_every_path(symbols):
    initial, transition, emissions = tables(np.random.default_rng(1), 3, 4)
    oracle = np.zeros((len(symbols), 3))
    for path in product(range(3), repeat=len(symbols)) if symbols else ():
        moves = np.prod([transition[move] for move in pairwise(path)])
        oracle[range(len(path)), path] += initial[path[0]] * moves * emissions[symbols, path].prod()
    found = ShortChain(initial, transition, emissions.T.copy(), np.eye(3)).log_expectations(symbols)
    np.testing.assert_allclose(np.exp(found), oracle / oracle.sum(axis=1, keepdims=True), rtol=1e-6)


@pytest.mark.parametrize("symbol", [-1, 4])
def test_posteriors_refuse_an_unknown_symbol(symbol):
    initial, transition, emissions = tables(np.random.default_rng(1), 3, 4)
    with pytest.raises(ValueError, match="symbol"):
        ShortChain(initial, transition, emissions.T.copy(), np.eye(3)).log_expectations([0, symbol])
