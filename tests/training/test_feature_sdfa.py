import numpy as np
import pytest

from livestyle.kernels.automata import walk
from livestyle.kernels.note_features import FEATURES
from livestyle.models.costs import to_probabilities
from livestyle.models.note_features import FEATURE_NUMBERS
from livestyle.models.sdfa import CUT
from livestyle.training.feature_sdfa import Stretches, learn_feature_sdfa

ALPHABET = ("contour",)


def learned(*tunes, pool=None, base=None):
    """Each tune is a string of contours, with values from 1 to 5."""
    notes = np.zeros((sum(map(len, tunes)), 3, len(FEATURES)), np.uint8)
    notes[:, 0, FEATURE_NUMBERS["contour"]] = np.concatenate(tunes)
    numbers = np.arange(len(tunes)).repeat([len(tune) for tune in tunes])
    ages = np.concatenate([np.arange(len(tune)) for tune in tunes])
    return learn_feature_sdfa(ALPHABET, Stretches(notes, numbers, ages), pool, base)


def chances_after(sdfa, symbols, table="costs"):
    state = walk(sdfa.destinations, np.array([*symbols, CUT], np.intc))[-1]
    return to_probabilities(getattr(sdfa, table)[state])


@pytest.fixture(scope="module")
def even():
    return learned(*np.random.default_rng(0).integers(1, 6, (200, 48)))


def test_mdi_learns_states_that_remember_more_than_the_last_symbol(even):
    sdfa = learned(*[[1, 1, 2, 1, 1, 3] * 8] * 30, pool=even)
    assert chances_after(sdfa, [1, 1, 2, 1, 1])[3] > 0.9
    assert chances_after(sdfa, [1, 1, 3, 1, 1])[2] > 0.9


def test_mdi_merges_states_that_predict_alike_but_each_remembers_its_last_symbol(even):
    assert len(even.destinations) < 50  # the prefix tree has 156 busy states
    assert (
        len({walk(even.destinations, np.array([1, 2, last, CUT], np.intc))[-1] for last in range(1, 6)}) == 5
    )


def test_the_pool_is_counted_in_the_styles_own_states(even):
    pool = learned(*[[1, 2, 3] * 16] * 30)
    sdfa = learned(*[[1, 2, 4] * 16] * 30, pool=pool)
    assert chances_after(sdfa, [1, 2])[4] > 0.9
    assert chances_after(sdfa, [1, 2], "pooled_costs")[3] > 0.9


def test_a_base_fills_in_what_the_tunes_leave_open_and_the_pool_stays_the_measure(even):
    sdfa = learned([1, 2] * 10, pool=even, base=learned(*[[4, 5] * 24] * 30, pool=even))
    assert chances_after(sdfa, [4])[5] > 0.4
    assert chances_after(sdfa, [4], "pooled_costs")[5] == pytest.approx(0.2, abs=0.05)


def test_what_many_tunes_do_once_counts_for_more_than_what_one_tune_repeats(even):
    chances = chances_after(learned([1, 2] * 20, *[[1, 3]] * 20, pool=even), [5, 1])
    assert chances[3] > 1.2 * chances[2]


def test_no_slip_rules_a_style_out(even):
    assert chances_after(learned(*[[1, 2] * 24] * 100, pool=even), [1, 2, 1])[5] > 0.003
