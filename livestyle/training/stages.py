"""The paper's way to start EM: learn pitch and rhythm separately, and begin from their products."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from livestyle.models.backoff import BROAD_GAPS, BROAD_INTERVALS, Floats, normalised
from livestyle.models.steps import PLACES, RESTART
from livestyle.training import em
from livestyle.training.corpus import Corpus, Indices

RESTARTS = 8
RESTART_BARS = 4000  # restarts are compared on a sample of about this size
RESTART_ITERATIONS = 20
SEED_NOTES = 60  # a start's component is one tune, worth this many notes
SCALE_TUNES = 500
SCALE_ITERATIONS = 8
MEMBER_SHARE = 0.08  # of the notes, for a pitch class to belong fully to the scale
STAGE_ITERATIONS = 25
STAGE_PRIOR_NOTES = 6.0
TORUS_ITERATIONS = 10
TORUS_PRIOR_NOTES = 100.0


def fit_single(corpus: Corpus, tunes: Indices, seed: int) -> em.Parameters:
    """Return one fitted chain: a PcMM in twelve keys for a corpus of pitch, or a MetMM for one of rhythm."""
    prior = _broad_prior(corpus)
    emissions = prior.emissions
    if corpus.keys > 1:
        scale = _common_scale(corpus, tunes, np.random.default_rng(seed))
        emissions = scale[(corpus.symbol_steps[:, 3, None] - np.arange(12)) % 12, None]
    return em.fit(em.Sample(corpus, tunes), em.sticky_start(emissions), prior, STAGE_ITERATIONS).parameters


def fit_several(
    corpus: Corpus, tunes: Indices, single: em.Parameters, components: int, seed: int
) -> em.Parameters:
    """Return a fitted mixture of such chains, from the best of several random starts.

    In a start, each component is one tune, in the key that `single` finds for it.
    """
    random = np.random.default_rng([seed, components, corpus.keys])
    prior = _broad_prior(corpus)
    shuffled = random.permutation(tunes)
    sample = em.Sample(
        corpus, shuffled[: np.searchsorted(corpus.tune_bars[shuffled].cumsum(), RESTART_BARS) + 1]
    )

    def from_tunes(seeds: Indices) -> em.Fit:
        counts = [em.Sample(corpus, tune).expect(single).counts.emissions for tune in seeds[:, None]]
        start = em.sticky_start(
            np.concatenate([SEED_NOTES * table / table.sum() for table in counts], axis=2)
        )
        emissions = em.maximise(sample, start, em.Prior(single.emissions, STAGE_PRIOR_NOTES))[0].emissions
        return em.fit(sample, start._replace(emissions=emissions), prior, RESTART_ITERATIONS)

    starts = [np.resize(random.permutation(tunes), components) for _ in range(RESTARTS)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        best = max(pool.map(from_tunes, starts), key=lambda fit: fit.objective)
    return em.fit(em.Sample(corpus, tunes), best.parameters, prior, STAGE_ITERATIONS).parameters


def _broad_prior(corpus: Corpus) -> em.Prior:
    _, _, gaps, intervals = corpus.symbol_steps.T
    if corpus.keys == 1:
        chances = np.where(gaps == RESTART, 1 / PLACES, BROAD_GAPS[gaps - 1])
    else:
        chances = np.where(gaps == RESTART, 1 / 12, BROAD_INTERVALS[intervals])
    return em.Prior(np.repeat(chances, corpus.keys).reshape(-1, corpus.keys, 1), STAGE_PRIOR_NOTES)


def _common_scale(corpus: Corpus, tunes: Indices, random: np.random.Generator) -> Floats:
    """Return a weight for each pitch class in use, once the tunes are transposed to agree.

    Keys must line up before transitions are learned. From a random start, a PcMM gains likelihood by
    keeping a second scale on the notes that the first leaves unused, and then describes neither scale.
    """
    edges = corpus.bar_edges[corpus.tune_edges]
    histograms = []
    for tune in random.permutation(tunes)[:SCALE_TUNES]:
        classes = corpus.steps[edges[tune] : edges[tune + 1], 3][:SEED_NOTES]  # before it modulates
        histograms.append(np.bincount((classes - classes[0]) % 12, minlength=12))
    turned = np.array(histograms)[:, (np.arange(12)[:, None] + np.arange(12)) % 12]  # [tune, key, degree]

    def membership(counts: Floats) -> Floats:
        """Which notes are used matters here, and not which of them a tune happens to dwell on."""
        return normalised(np.minimum(normalised(counts + 0.5), MEMBER_SHARE))

    def align(counts: Floats) -> Floats:
        for _ in range(SCALE_ITERATIONS):
            keys = (turned @ np.log(membership(counts))).argmax(axis=1)
            counts = turned[np.arange(len(turned)), keys].sum(axis=0)
        return counts

    return membership(
        max(map(align, turned[:RESTARTS, 0]), key=lambda counts: counts @ np.log(membership(counts)))
    )


class Stages:
    """Fits any shape of TSTMMixM to some tunes of a corpus, learning each first stage only once."""

    def __init__(self, corpus: Corpus, tunes: Indices, seed: int) -> None:
        self.sample = em.Sample(corpus, tunes)
        self._tunes, self._seed = tunes, seed
        self._pitch, self._rhythm = corpus.pitch_only(), corpus.rhythm_only()
        self._fitted = {(part, 1): fit_single(part, tunes, seed) for part in (self._pitch, self._rhythm)}

    def fit(self, pitch_components: int, rhythm_components: int) -> tuple[em.Fit, em.Prior]:
        start = self.start(pitch_components, rhythm_components)
        prior = em.Prior(start.emissions, TORUS_PRIOR_NOTES)
        return em.fit(self.sample, start, prior, TORUS_ITERATIONS), prior

    def start(self, pitch_components: int, rhythm_components: int) -> em.Parameters:
        """Return starting parameters with a component for every pair of a PcMM and a MetMM."""
        pitch = self._stage(self._pitch, pitch_components)
        rhythm = self._stage(self._rhythm, rhythm_components)
        emissions = pitch.emissions[..., None] * rhythm.emissions[..., None, :]
        return em.Parameters(
            emissions.reshape(len(emissions), 12, -1),
            np.kron(pitch.switches, rhythm.switches).astype(np.float64),
            np.outer(pitch.weights, rhythm.weights).ravel(),
        )

    def _stage(self, part: Corpus, components: int) -> em.Parameters:
        """Return the mixture of `part`, fitted once, with emissions for the symbols of the whole corpus."""
        if (part, components) not in self._fitted:
            single = self._fitted[part, 1]
            self._fitted[part, components] = fit_several(part, self._tunes, single, components, self._seed)
        fitted, corpus = self._fitted[part, components], self.sample.corpus
        narrow = np.empty(len(corpus.symbol_steps), np.int64)
        narrow[corpus.symbols] = part.symbols
        return fitted._replace(emissions=fitted.emissions[narrow])
