import itertools
import math

import numpy as np
import pytest

from livestyle.kernels.quantise import PRIOR_SHAPE, read_bar

LAST_TICK, LAST_GAP, LAST_ERROR = -4, 6, 0.3


def gap_class(gap):
    return gap if gap <= 24 else 13 + (gap - 1) % 12


def paths(prior, touch, onsets):
    """Each way to give the notes ticks, with its steps' probabilities, timing density and weight."""
    sigma, carry, stray = touch
    reach = min(3.5, 0.5 + sigma * (3 + 2 * carry))
    for ticks in itertools.product(*([t for t in range(48) if abs(t - onset) <= reach] for onset in onsets)):
        if list(ticks) != sorted(ticks):
            continue
        line, steps = [LAST_TICK - LAST_GAP, LAST_TICK, *ticks], []
        for before, tick, after in zip(line, line[1:], line[2:], strict=False):
            steps.append(prior[tick % 12, min(tick - before, 13), gap_class(after - tick)])
        # In weighing the feels, the two steps that touch the last bar favour none.
        weighed = [steps[0].mean(), prior[ticks[0] % 12, 0, gap_class(ticks[1] - ticks[0])], *steps[2:]]
        errors = np.array([LAST_ERROR, *np.subtract(onsets, ticks)])
        z = (errors[1:] - carry * errors[:-1]) / sigma
        yield ticks, np.array(steps), np.prod(0.385 / sigma / (1 + z**2 / 7) ** 4 + stray), math.prod(weighed)


@pytest.mark.parametrize("seed", range(6))
def test_belief_and_ticks_agree_with_brute_force(seed):
    random = np.random.default_rng(seed)
    prior = random.random(PRIOR_SHAPE) ** 3
    touches = np.array([(0.2, 0.0, 0.05), (0.5, 0.6, 0.0)])
    onsets = np.sort(random.uniform(0, [4, 47][seed % 2], 4)).tolist()
    belief = random.random((2, PRIOR_SHAPE[3]))
    ways = [list(paths(prior, touch, onsets)) for touch in touches]
    expected = belief * [sum(weighed * timing for _, _, timing, weighed in way) for way in ways]
    touch = expected.sum(axis=1).argmax()
    best = max(ways[touch], key=lambda way: (way[1] @ expected[touch]).prod() * way[2])

    ticks = read_bar(prior, touches, belief, onsets, 48, LAST_TICK, LAST_GAP, LAST_ERROR)
    assert np.allclose(belief, expected / expected.sum())
    assert ticks == best[0]


def test_tables_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match="wrong size"):
        read_bar(
            np.ones((12, 14, 24, 8)),
            np.ones((1, 3)),
            np.ones((1, 8)),
            [0],
            48,
            -1,
            1,
            0,
        )
