from itertools import islice

import numpy as np
import pytest
from support import folk

from livestyle.training import em
from livestyle.training.corpus import Corpus
from livestyle.training.stages import Stages

MELODIES = folk.tunes(8) + folk.tunes(8, "harmonic minor", folk.TRIPLETS, first_seed=8)
CORPUS = Corpus.of(MELODIES)
ALL = np.arange(len(MELODIES))


def assert_never_falls(sample, start, prior):
    objectives = [fit.objective for fit in islice(em.iterate(sample, start, prior), 30)]
    assert np.diff(objectives).min() > -1e-6 * sample.notes  # the kernel works in single precision
    assert objectives[-1] > objectives[0]


@pytest.mark.parametrize(
    "corpus", [CORPUS.pitch_only(), CORPUS.rhythm_only(), CORPUS], ids=["PcMM", "MetMM", "TMM"]
)
@pytest.mark.parametrize("seed", range(3))
def test_no_iteration_lowers_the_objective_from_a_random_start(corpus, seed):
    shape = len(corpus.symbol_steps), corpus.keys, 3
    start = em.sticky_start(np.random.default_rng(seed).uniform(0.005, 0.01, shape))
    assert_never_falls(em.Sample(corpus, ALL), start, em.Prior(np.full(shape, 1 / 588), 5.0))


def test_no_iteration_lowers_the_objective_from_the_staged_start():
    stages = Stages(CORPUS, ALL, 0)
    start = stages.start(2, 2)
    assert_never_falls(stages.sample, start, em.Prior(start.emissions, 100.0))


def test_the_objective_is_the_log_posterior_over_all_symbols_seen_or_not():
    corpus = Corpus.of([folk.tune(0, bars=3)]).rhythm_only()
    sample, uniform = em.Sample(corpus, np.arange(1)), np.full((len(corpus.symbol_steps), 1, 1), 1 / 48)
    prior = em.Prior(uniform, 4.0)

    def log_prior_gap(scale):
        counts = sample.expect(em.sticky_start(uniform)).counts
        parameters, claimed = em.maximise(sample, counts._replace(emissions=scale * counts.emissions), prior)
        oracle = 0.0
        for context in np.unique(corpus.contexts):
            seen = parameters.emissions[corpus.contexts == context].ravel()
            unseen = np.full(48 - len(seen), (1 - seen.sum()) / (48 - len(seen)))
            oracle += prior.notes / 48 * np.log([*seen, *unseen]).sum()
        return claimed - oracle

    assert log_prior_gap(1) == pytest.approx(log_prior_gap(7))


def test_sharing_the_work_out_changes_nothing(monkeypatch):
    start = Stages(CORPUS, ALL, 0).start(2, 1)
    whole = em.Sample(CORPUS, ALL).expect(start)
    monkeypatch.setattr(em, "_SHARD_BARS", 50)
    shared = em.Sample(CORPUS, ALL).expect(start)
    assert shared.log_likelihood == pytest.approx(whole.log_likelihood)
    for ours, theirs in zip(shared.counts, whole.counts, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)
    assert whole.counts.emissions.sum() == pytest.approx(sum(map(len, MELODIES)), rel=1e-5)


def test_a_modulation_is_counted_as_a_rise_of_that_interval():
    melody = folk.tune(1, bars=32)
    melody.pitches[melody.bar_numbers() >= 16] += 2
    corpus = Corpus.of([*folk.tunes(len(ALL)), melody])
    start = Stages(corpus, ALL, 0).start(1, 1)
    switches = em.Sample(corpus, np.array([len(ALL)])).expect(start).counts.switches[0, 0]
    assert switches[1:].argmax() + 1 == 2
