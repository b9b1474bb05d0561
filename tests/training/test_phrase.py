"""The phrase model's gradient, and what the phrase model, the weights and the edit rates learn."""

import numpy as np
import pytest
from support import folk

from livestyle.files.config.presets import load_general
from livestyle.models.phrase import symbols
from livestyle.training.experts import USUAL, learn_experts
from livestyle.training.network import BIASES, Pass, padded, random_weights
from livestyle.training.phrase import learn_network
from livestyle.training.rates import learn_rates, stripped

GENERAL = load_general()


def test_the_gradient_is_the_slope_of_the_surprise():
    random = np.random.default_rng(0)
    weights = random_weights(random)
    batch = padded([symbols(folk.tune(seed, bars=2 + seed), True) for seed in range(3)])
    dropout = random.uniform(0.5, 1.5, (3, len(weights["recurrent"]))).astype(np.float32)
    for name, slope in Pass(weights, batch, dropout).gradient().items():
        slope = slope.sum(axis=0) if name in BIASES else slope
        step = 0.01 * slope / np.linalg.norm(slope)
        up, down = (Pass(weights | {name: weights[name] + move}, batch, dropout) for move in (step, -step))
        assert (up.nats().sum() - down.nats().sum()) / up.real.sum() == pytest.approx(
            2 * (slope * step).sum(), rel=0.02
        )


def test_a_few_tunes_teach_the_network_their_style():
    heard = [symbols(tune, True) for tune in folk.tunes(8, figures=folk.SYNCOPATED)]
    learned = learn_network(heard[:4], heard[4:5], GENERAL.phrase, 0)
    before, after = (Pass(vars(each), padded(heard[5:])).nats().sum() for each in (GENERAL.phrase, learned))
    assert after < 0.95 * before


def test_an_expert_that_knows_the_tunes_gets_more_weight_than_one_that_does_not():
    tunes = folk.tunes(10, "major pentatonic", folk.TRIPLETS, first_seed=50)
    right, wrong = (
        learn_experts(tunes, GENERAL.phrase, folk.mixture(torus))
        for torus in (folk.torus("major pentatonic", folk.TRIPLETS), folk.torus("major", folk.SYNCOPATED))
    )
    assert right.gap[1] > wrong.gap[1] + 0.3
    assert right.interval[1] > wrong.interval[1]
    assert learn_experts([], GENERAL.phrase, GENERAL.mixture) is USUAL


def test_a_plain_version_takes_the_nearest_notes():
    tune = folk.tune(0, figures=((4, 4, 4),), bars=2)
    onsets, partners = stripped(tune, np.array([0, 9, 11, 12, 24, 48, 60]))
    assert (onsets.tolist(), partners.tolist()) == ([0, 9, 11, 12, 24, 48], [0, 2, -1, 3, 6, 12])


def test_a_busy_style_adds_notes_off_the_beat_and_a_slow_one_merges_them():
    busy, slow = (
        learn_rates(folk.tunes(4, figures=figures), GENERAL.mixture, True)
        for figures in (((4, 4, 4),), ((12,),))
    )
    assert busy.keep[4].max() < 0.5 < busy.keep[0].min()
    assert slow.merge[6, 6] > 0.8 > 0.5 > busy.merge[6, 6]
    assert busy.shift[8, 6 + 2] > 5 * busy.shift[8, 6 + 4]  # an even off-beat becomes the third of a triplet
