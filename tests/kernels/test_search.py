"""The compiled search against its objective written out in Python, and against trying every line."""

from dataclasses import replace

import numpy as np
import pytest
from support import folk
from support.search_oracle import TERMS, Oracle, problem

from livestyle.files.config.presets import load_general, load_preset
from livestyle.kernels.search import Memory, Tariff
from livestyle.models.language import Emphasis, Experts, Knowledge, compiled
from livestyle.models.phrase import symbols
from livestyle.models.steps import melody_steps
from livestyle.training.experts import opinions
from livestyle.training.network import Pass, padded

MODEL = load_preset("classical").model
OWN = Knowledge(MODEL.phrase, MODEL.mixture)
SOURCE = Knowledge(load_general().phrase, load_general().mixture)
EMPHASIS = Emphasis(contrast=0.5, avoidance=0.5)
LANGUAGE = compiled(OWN, MODEL.experts, SOURCE, EMPHASIS)
PLACES = sum(torus.weight * torus.places for torus in MODEL.mixture.components)
# The search recalls only committed notes, and the oracle would recall those of the window too.
FORGETFUL = compiled(OWN, MODEL.experts, SOURCE, EMPHASIS._replace(recalled_gap=0, recalled_interval=0))
LONG = [problem(FORGETFUL, seed, 40, 2 + seed % 7, 9) for seed in range(60)]
SHORT = (6, 6), (3, 3, 6), (9, 3)  # the search gives longer gaps a least chance, so that pauses are possible
NARROW = 8, 2, 12.0, 30


def oracle(problem):
    found = Oracle(problem)
    found.log_places = np.log(PLACES / PLACES.max())
    return found


def test_the_score_is_that_of_the_line_and_the_line_is_one_that_is_allowed():
    for each in LONG:
        score, line = each.searched(NARROW)
        judge, notes = oracle(each), [note[:3] for note in line]
        assert score == pytest.approx(judge.score(notes), abs=0.02)
        assert all(note in judge.options(note[0]) for note in notes)
        assert [note[3] for note in line] == [judge.is_foreign(*note[:2]) for note in line]


@pytest.mark.parametrize("term", TERMS)
def test_the_problems_above_exercise_every_term(term):
    def matters(each):
        score, line = each.searched(NARROW)
        return abs(oracle(each.without(term)).score([note[:3] for note in line]) - score) > 0.05

    assert any(map(matters, LONG))


def test_with_no_pruning_it_finds_the_best_of_all_lines():
    """Each note takes its best match at once, so a rare line that needs a worse one first may be missed."""
    shortfalls = []
    for seed in range(30):
        each = problem(FORGETFUL, seed, 3, 3, 1)
        judge = oracle(each)
        shortfalls.append(max(map(judge.score, judge.every_line())) - each.searched()[0])
    assert min(shortfalls) > -0.02
    assert np.mean(np.array(shortfalls) < 0.02) >= 0.8


def chances(language, melody, rivals=1):
    memory, found = Memory(language), []
    memory.lay(0, rivals)
    for note in zip(
        melody.onset_ticks.tolist(), melody.pitches.tolist(), melody.places().tolist(), strict=True
    ):
        found.append(sum(memory.log_chances(*note)[1:]))
        memory.hear(*note)
    return np.array(found[1:]), memory


def alone(gap, interval, mixture=MODEL.mixture):
    weights = (
        np.pad(np.float32(own), (0, len(like) - len(own)))
        for own, like in ((gap, MODEL.experts.gap), (interval, MODEL.experts.interval))
    )
    return compiled(Knowledge(MODEL.phrase, mixture), Experts(*weights), SOURCE, Emphasis())


def test_the_compiled_network_agrees_with_the_one_that_is_trained():
    tune = folk.tune(1, figures=SHORT)
    trained = -Pass(vars(MODEL.phrase), padded([symbols(tune, True)])).nats()[:, 0]
    assert chances(alone([1], [1]), tune)[0] == pytest.approx(trained, abs=0.08)


def test_the_contrast_is_the_two_networks_odds_up_to_a_limit():
    tune = folk.tune(1, figures=SHORT)
    own, source = (Pass(vars(known.phrase), padded([symbols(tune, True)])) for known in (OWN, SOURCE))
    odds = np.log((np.array(own.chances()) + 0.05) / (np.array(source.chances()) + 0.05))[..., 0]
    plain, contrasted = (
        chances(compiled(OWN, MODEL.experts, SOURCE, emphasis), tune)[0]
        for emphasis in (Emphasis(), Emphasis(sharpness=2, contrast=1))
    )
    assert odds.max() > 0.7
    assert contrasted - 2 * plain == pytest.approx(np.minimum(odds, 0.6).sum(axis=0), abs=0.03)


def test_the_compiled_torus_agrees_with_the_papers():
    tune = folk.tune(1)
    gaps, intervals = opinions([tune], MODEL.phrase, folk.mixture(folk.torus()))
    notes = np.arange(len(gaps.answers))
    on_gaps, on_degrees = np.exp(gaps.scores[:, :48, 1]), np.exp(intervals.scores[:, 1:13, 1])
    gap = on_gaps[notes, gaps.answers] / on_gaps.sum(axis=1)
    degree = np.exp(intervals.scores[notes, intervals.answers, 1]) / on_degrees.sum(axis=1)
    expected = folk.mixture(folk.torus()).step_log_likelihoods(melody_steps(tune))[1:, 0, 0]
    assert np.log(gap * degree) == pytest.approx(expected, abs=0.01)


def test_the_fit_of_the_weights_sees_the_same_model_as_the_search():
    tune, mixture, experts = folk.tune(2, figures=SHORT), folk.mixture(folk.torus()), MODEL.experts
    gaps, intervals = opinions([tune], MODEL.phrase, mixture)
    searched = chances(compiled(Knowledge(MODEL.phrase, mixture), experts, SOURCE, Emphasis()), tune)[0]
    assert -searched.mean() == pytest.approx(
        gaps.nats(experts.gap) + intervals.nats(experts.interval), abs=0.01
    )


@pytest.mark.parametrize(("figures", "winner"), [(folk.EVEN, 0), (folk.TRIPLETS, 1)])
def test_sub_styles_compete_for_the_line(figures, winner):
    mixture = folk.mixture(folk.torus(), folk.torus(figures=folk.TRIPLETS))
    language, tune = alone([0, 1], [0, 1], mixture), folk.tune(40, figures=figures, bars=4)
    both, memory = chances(language, tune, 0b11)
    assert memory.belief[winner] > 0.95
    assert both.sum() > chances(language, tune, 1 << 1 - winner)[0].sum() + 10


def test_a_figure_that_has_been_heard_is_expected_again():
    tune = folk.tune(3, bars=3)
    twice = replace(
        tune,
        pitches=np.r_[tune.pitches, tune.pitches + 2],
        onset_ticks=np.r_[tune.onset_ticks, tune.onset_ticks + 144],
    )
    gains = chances(LANGUAGE, twice)[0] - chances(FORGETFUL, twice)[0]
    assert gains[len(tune) + 1 :].mean() > 0.5 + gains[: len(tune)].mean()


@pytest.mark.parametrize(
    "damage",
    [
        {"sources": []},
        {"places": [48] * 40},
        {"tonic": 12},
        {"last": (99, False, False)},
        {"start_tick": 0},
        {"functions": np.zeros((1, 12), np.float32)},
        {"sources": [(40, 60, 0, 1, 0, False, False, False, False)] * 3},
        {"sources": [(tick, 128, 0, 1, 0, False, False, False, False) for tick in range(3)]},
    ],
)
def test_bad_arguments_are_refused(damage):
    with pytest.raises(ValueError, match=r"expected|must|needs|more played"):
        replace(LONG[1], **damage).searched(NARROW)


def test_a_table_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="expected a table"):
        Tariff(LONG[0].prices | {"keep": np.zeros((47, 3))})
