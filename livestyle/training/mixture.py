"""Melodies in, TSTMMixM out: how many components, their tonics, and how well they predict."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from livestyle.errors import LivestyleError
from livestyle.models.blend import blend_tori
from livestyle.models.torus import MAX_COMPONENTS, Mixture, Torus
from livestyle.music.notes import Melody
from livestyle.training import em
from livestyle.training.corpus import Corpus, Indices
from livestyle.training.stages import TORUS_ITERATIONS, Stages
from livestyle.training.tonic import find_tonics

HELD_OUT_SHARE = 0.2
MIN_TUNES_TO_HOLD_OUT = 4
MAX_AUTOMATIC = 3  # scales, and as many rhythms: the paper's largest setting
MIN_GAIN_BITS = 0.015  # a held-out note, for one more scale or rhythm
MIN_COMPONENT_NOTES = 400
MIN_WEIGHT = 0.03  # a lighter component is a tune or two, and no sub-style
BASE_NOTES = 300.0  # what a base style is worth in each component


class Shape(NamedTuple):
    """The paper's N_PM and N_RM. The mixture has a component for each pair."""

    scales: int
    rhythms: int


class LearnedMixture(NamedTuple):
    mixture: Mixture
    shape: Shape
    held_out_tunes: int
    held_out_bits: float  # a note; NaN where there were too few tunes to hold any out
    partial: Mixture  # as it was before it saw the held-out tunes


class _Trial(NamedTuple):
    shape: Shape
    fit: em.Fit
    prior: em.Prior
    bits: float


def learn_mixture(
    melodies: Sequence[Melody],
    metrical: bool,
    *,
    components: int | tuple[int, int] | None = None,
    base: Mixture | None = None,
    seed: int = 0,
    progress: Callable[[float], object] = lambda share: None,
) -> LearnedMixture:
    """Return a style's mixture. Its shape is chosen with some tunes held out, and it then learns them all.

    `progress` is called with the share of the work that is done.
    """
    shapes = None if components is None else _shapes(components)
    corpus = Corpus.of(melodies, metrical)
    order, held = shuffled(len(melodies), seed)
    stages = Stages(corpus, order[held:], seed)
    judged = em.Sample(corpus, order[:held]) if held else stages.sample
    fits, tried = len(shapes) + 1 if shapes else 2 * MAX_AUTOMATIC, count()

    def attempt(shape: Shape) -> _Trial:
        progress(next(tried) / fits)
        fit, prior = stages.fit(*shape)
        return _Trial(shape, fit, prior, -judged.log_likelihood(fit.parameters) / judged.notes / math.log(2))

    if shapes:
        best = min(map(attempt, shapes), key=lambda trial: trial.bits)
    else:
        best = _grow(attempt, stages.sample.notes // MIN_COMPONENT_NOTES if held else 1)

    def finish(fit: em.Fit) -> Mixture:
        tonics = find_tonics(melodies, corpus, fit.parameters)
        mixture = _mixture(corpus, fit, tonics, metrical, 0 if shapes else MIN_WEIGHT)
        if base is None:
            return mixture
        leaning = [lean_on(base.components[base.nearest(own)], own) for own in mixture.components]
        return Mixture(leaning, mixture.switches)

    progress(1 - 1 / fits)
    partial = finish(best.fit)
    bits = bits_a_note(partial, corpus, order[:held]) if held else math.nan
    whole = em.fit(em.Sample(corpus, order), best.fit.parameters, best.prior, TORUS_ITERATIONS)
    return LearnedMixture(finish(whole), best.shape, held, bits, partial)


def shuffled(tunes: int, seed: int) -> tuple[Indices, int]:
    """Return the tunes' numbers in a random order, and how many of the first are held out of training."""
    held = round(HELD_OUT_SHARE * tunes) if tunes >= MIN_TUNES_TO_HOLD_OUT else 0
    return np.random.default_rng(seed).permutation(tunes), held


def bits_a_note(mixture: Mixture, corpus: Corpus, tunes: Indices) -> float:
    """Return the tunes' cross-entropy in pitch class and onset, allowing for every component and key."""
    emissions = np.exp(mixture.step_log_likelihoods(corpus.symbol_steps), dtype=np.float64).transpose(0, 2, 1)
    weights = mixture.initial.reshape(-1, 12).sum(axis=1)
    sample = em.Sample(corpus, tunes)
    return (
        -sample.log_likelihood(em.Parameters(emissions, mixture.switches, weights))
        / sample.notes
        / math.log(2)
    )


def _shapes(components: int | tuple[int, int]) -> list[Shape]:
    if isinstance(components, int):
        shapes = [Shape(n, components // n) for n in range(1, MAX_COMPONENTS + 1) if components % n == 0]
    else:
        shapes = [Shape(*components)]
    if not all(min(shape) >= 1 and math.prod(shape) <= MAX_COMPONENTS for shape in shapes):
        raise LivestyleError(f"a style can have from 1 to {MAX_COMPONENTS} components")
    return shapes


def _grow(attempt: Callable[[Shape], _Trial], most: int) -> _Trial:
    """Return the best trial, adding scales and then rhythms while each improves the held-out tunes enough."""
    best = attempt(Shape(1, 1))
    for axis in Shape._fields:
        for shape in _larger(best.shape, axis, most):
            trial = attempt(shape)
            if best.bits - trial.bits >= MIN_GAIN_BITS * (sum(shape) - sum(best.shape)):
                best = trial
    return best


def _larger(shape: Shape, axis: str, most: int) -> Iterator[Shape]:
    shapes = (shape._replace(**{axis: n}) for n in range(2, MAX_AUTOMATIC + 1))
    return (larger for larger in shapes if math.prod(larger) <= most)


def _mixture(corpus: Corpus, fit: em.Fit, tonics: list[int], metrical: bool, min_weight: float) -> Mixture:
    """Return the fit as a mixture whose components have their tonics at 0, heaviest first."""
    counts = fit.statistics.counts
    bars = counts.weights + counts.switches.sum(axis=(0, 2)) + 1e-6
    kept = [
        int(index) for index in np.argsort(-bars, kind="stable") if bars[index] >= min_weight * bars.sum()
    ]
    components = [
        Torus(
            corpus.counts(counts.emissions[:, :, i]).transposed(-tonics[i]),
            metrical,
            bars[i] / bars[kept].sum(),
        )
        for i in kept
    ]
    switches = [[np.roll(fit.parameters.switches[a, b], tonics[b] - tonics[a]) for b in kept] for a in kept]
    return Mixture(components, np.array(switches))


def lean_on(base: Torus, own: Torus) -> Torus:
    """Return `own` with the counts of a base style added, to fill in what a few tunes leave open."""
    return blend_tori([(own, own.counts.notes), (base, BASE_NOTES)])
