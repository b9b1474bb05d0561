"""EM for a mixture of Markov chains whose component and key may change at each bar line.

The same code learns mixtures of PcMMs, of MetMMs and of TMMs: only the corpus differs. Every table has
a Dirichlet prior that stays fixed during a fit, so EM never lowers the log posterior.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.models.backoff import Floats, normalised, tally
from livestyle.training.corpus import Corpus, Indices

# Imagined bars that keep their key and component, for each real bar. Without them both change
# every few bars, which predicts the next note better but finds no modes.
STICKINESS = 30.0
SWITCH_BARS = 0.05  # imagined bars for each kind of change
TOLERANCE_NATS = 2e-4  # a note: EM stops when an iteration gains less

# Work is cut up by the size of the data alone, so that results do not depend on the number of cores.
_SHARD_BARS = 6000
_MAX_SHARDS = 4


class Parameters(NamedTuple):
    emissions: Floats  # [symbol, turn, component]
    switches: Floats  # [from component, to component, rise of the key]
    weights: Floats  # [component] of a tune's first bar


class Statistics(NamedTuple):
    log_likelihood: float
    counts: Parameters  # expected


class Prior(NamedTuple):
    emissions: Floats  # probabilities [symbol, turn, component]; symbols outside the corpus have the rest
    notes: float  # what they are worth in each context


class Fit(NamedTuple):
    parameters: Parameters
    statistics: Statistics  # under those parameters
    objective: float


class Sample:
    """Some tunes of a corpus, ready for the E step."""

    def __init__(self, corpus: Corpus, tunes: Indices, note_weights: Floats | None = None) -> None:
        self.corpus = corpus
        self.bars = int(corpus.tune_bars[tunes].sum())
        self.notes = int(corpus.tune_notes[tunes].sum())
        count = min(_MAX_SHARDS, 2 * (self.bars // _SHARD_BARS), len(tunes)) or 1
        longest_first = tunes[np.argsort(-corpus.tune_bars[tunes], kind="stable")]
        weights = np.ones(len(corpus.steps)) if note_weights is None else note_weights
        selections = (corpus.select(longest_first[shard::count]) for shard in range(count))
        self._shards = [(chains, weights[notes].astype(np.float32)) for chains, notes in selections]

    def log_likelihood(self, parameters: Parameters) -> float:
        tables = _kernel_tables(parameters)
        return sum(chains.expect(*tables)[0] for chains, _ in self._shards)

    def expect(self, parameters: Parameters) -> Statistics:
        tables = _kernel_tables(parameters)
        if len(self._shards) == 1:
            chains, weights = self._shards[0]
            log_likelihood, firsts, moves, emitted = chains.expect(*tables, weights)
        else:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                results = list(pool.map(lambda shard: shard[0].expect(*tables, shard[1]), self._shards))
            log_likelihood, firsts, moves, emitted = (
                sum(part[1:], part[0]) for part in zip(*results, strict=True)
            )
        _, keys, components = parameters.emissions.shape
        key = np.arange(keys)[:, None]
        switches = moves.reshape(keys, components, keys, components)[key, :, (key + key.T) % keys].sum(axis=0)
        counts = Parameters(
            emitted.reshape(parameters.emissions.shape),
            switches.transpose(1, 2, 0),
            firsts.reshape(keys, components).sum(axis=0),
        )
        return Statistics(log_likelihood, counts)


def _kernel_tables(
    parameters: Parameters,
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Return the initial, transition and emission tables as the kernel reads them.

    It numbers a state components * key + component, so that transposing shifts all states alike.
    """
    symbols, keys, components = parameters.emissions.shape
    rises = (np.arange(keys) - np.arange(keys)[:, None]) % keys
    transition = parameters.switches[:, :, rises].transpose(2, 0, 3, 1).reshape(keys * components, -1)
    return (
        np.tile(parameters.weights / keys, keys).astype(np.float32),
        np.ascontiguousarray(transition, np.float32),
        np.ascontiguousarray(parameters.emissions.reshape(symbols, -1), np.float32),
    )


def switch_prior(bars: int, components: int, keys: int) -> Floats:
    prior = np.full((components, components, keys), SWITCH_BARS)
    prior[np.arange(components), np.arange(components), 0] += STICKINESS * bars / components
    return prior


def maximise(sample: Sample, counts: Parameters, prior: Prior) -> tuple[Parameters, float]:
    """Do the M step. Return the new parameters, and their log prior up to a constant."""
    _, keys, components = counts.emissions.shape
    contexts = sample.corpus.contexts[:, :, None] * components + np.arange(components)
    totals = tally(contexts, counts.emissions) + prior.notes
    imagined = np.broadcast_to(prior.notes * prior.emissions, contexts.shape)
    emissions = counts.emissions + imagined
    # Summed over all possible symbols: those outside the corpus change only through their context's total.
    log_prior = np.vdot(imagined, np.log(emissions)) - prior.notes * np.log(totals).sum()
    emissions /= totals[contexts]

    imagined = switch_prior(sample.bars, components, keys)
    switches = normalised((counts.switches + imagined).reshape(components, -1)).reshape(imagined.shape)
    weights = normalised(counts.weights + 1)
    log_prior += np.vdot(imagined, np.log(switches)) + np.log(weights).sum()
    return Parameters(emissions, switches, weights), float(log_prior)


def iterate(sample: Sample, start: Parameters, prior: Prior) -> Iterator[Fit]:
    statistics = sample.expect(start)
    while True:
        parameters, log_prior = maximise(sample, statistics.counts, prior)
        statistics = sample.expect(parameters)
        yield Fit(parameters, statistics, statistics.log_likelihood + log_prior)


def fit(sample: Sample, start: Parameters, prior: Prior, iterations: int) -> Fit:
    """Return the fit after `iterations` steps of EM, or sooner if a step gains too little."""
    fits = iterate(sample, start, prior)
    best = next(fits)
    for _ in range(iterations - 1):
        last, best = best, next(fits)
        if best.objective - last.objective < TOLERANCE_NATS * sample.notes:
            break
    return best


def sticky_start(emissions: Floats) -> Parameters:
    """Return starting parameters with these emissions, in which key and component seldom change."""
    _, keys, components = emissions.shape
    switches = np.full((components, components, keys), 1 / (STICKINESS * 10 * components * keys))
    switches[np.arange(components), np.arange(components), 0] += 1 - switches[0].sum()
    return Parameters(emissions, switches, np.full(components, 1 / components))
