import math
from itertools import combinations, product

import numpy as np
import pytest

from livestyle.kernels.viterbi import decode_bar
from livestyle.music.meter import Meter


@pytest.fixture(scope="module")
def torus():
    rng = np.random.default_rng(0)
    return [-rng.uniform(0.1, 9, shape).astype(np.float32) for shape in ((576, 576), 576, (48, 48), (48, 48))]


def path_score(torus, places, pitch_scores, source_ticks, weight, state, last_tick, path):
    log_transition, log_initial, _, log_waits = torus
    total = 0.0
    for note, (tick, degree) in enumerate(path):
        gap = tick - last_tick
        if state < 0 or gap > 48:
            total += log_initial[12 * places[tick] + degree]
        else:
            total += log_transition[state, 12 * ((state // 12 + gap) % 48) + degree]
        total += pitch_scores[note, degree] - weight * (tick - source_ticks[note]) ** 2
        state, last_tick = 12 * places[tick] + degree, tick
    return total + log_waits[places[last_tick], min(len(places) - last_tick, 48) - 1]


@pytest.mark.parametrize("seed", range(8))
def test_finds_the_best_of_all_paths(torus, seed):
    rng = np.random.default_rng(seed)
    notes, ticks = (3, 5) if seed % 2 else (2, 9)
    places = rng.integers(0, 48, ticks).astype(np.int32)
    pitch_scores = -rng.uniform(0, 4, (notes, 12)).astype(np.float32)
    source_ticks = np.sort(rng.choice(ticks, notes, replace=False)).astype(np.int32)
    start = (int(rng.integers(576)) if seed > 1 else -1), -int(rng.integers(1, 50))
    arguments = places, pitch_scores, source_ticks, 0.2, *start

    score, path = decode_bar(*torus, *arguments, math.inf)

    every_path = (
        list(zip(onsets, degrees, strict=True))
        for onsets in combinations(range(ticks), notes)
        for degrees in product(range(12), repeat=notes)
    )
    assert score == pytest.approx(max(path_score(torus, *arguments, each) for each in every_path), abs=1e-3)
    assert score == pytest.approx(path_score(torus, *arguments, path), abs=1e-3)


def test_a_bar_longer_than_the_circle_is_scored_as_its_path(torus):
    places = np.array(Meter(7, 4).places(0), np.int32)
    arguments = places, np.zeros((3, 12), np.float32), np.array([0, 50, 80], np.int32), 0.01, 500, -3
    score, path = decode_bar(*torus, *arguments, math.inf)
    assert score == pytest.approx(path_score(torus, *arguments, path), abs=1e-3)


def test_a_full_bar_keeps_every_note_in_order(torus):
    places = ticks = np.arange(48, dtype=np.int32)
    _, path = decode_bar(*torus, places, np.zeros((48, 12), np.float32), ticks, 0.04, -1, -1, 5.0)
    assert [tick for tick, _ in path] == list(range(48))


@pytest.mark.parametrize(
    ("places", "ticks", "state"),
    [([0, 48], [0], 0), ([0, 1], [2], 0), ([0, 1], [1, 1], 0), ([0, 1], [0], 576)],
)
def test_refuses_what_would_read_out_of_bounds(torus, places, ticks, state):
    scores = np.zeros((len(ticks), 12), np.float32)
    with pytest.raises(ValueError, match=r"circle|increase|start"):
        decode_bar(*torus, np.array(places, np.int32), scores, np.array(ticks, np.int32), 0.1, state, -1, 9.0)
