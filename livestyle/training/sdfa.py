"""Learns the second paper's automaton from melodies, with α chosen on tunes that are held out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.mdi import merge_states
from livestyle.models.coding import START, TYPES
from livestyle.models.sdfa import CUT, MAX_STATES, Sdfa, Symbols, joined

_ALPHAS = tuple(24 / 2 ** (step / 2) for step in range(11))  # in nats, from the smallest automaton up
_DEFAULT_ALPHA = 3.0
_PATIENCE = 2  # how many values of α may do no better before the search stops
_HORIZON = 3  # symbols; deeper in a fold, strings are unique and their loss is only noise
_MIN_COUNT = 20
_PHRASE_STEPS = 5
_ENOUGH_PHRASES = 30_000


class Learned(NamedTuple):
    sdfa: Sdfa
    alpha: float
    held_out_bits: float  # for each note of the held-out tunes


def mdi(symbols: Symbols, types: NDArray[np.intc], alpha: float, *, typed: bool = True) -> Sdfa:
    """Return the automaton that MDI learns from the strings, whatever their alphabet."""
    merged = merge_states(symbols, types * typed, alpha, _HORIZON, _MIN_COUNT, MAX_STATES)
    return Sdfa(*merged, types, typed)


def learn_sdfa(tunes: Sequence[Symbols], *, typed: bool = True, seed: int = 0) -> Learned:
    """Return the automaton of `tunes`, which are whole melodies as `coding.encode` gives them."""
    alpha, bits = _DEFAULT_ALPHA, math.nan
    if len(tunes) > 1:
        order = np.random.default_rng(seed).permutation(len(tunes))
        split = math.ceil(len(tunes) / 5)
        alpha, bits = _choose_alpha(
            [tunes[i] for i in order[split:]], [tunes[i] for i in order[:split]], typed
        )
    return Learned(_fit(phrases(tunes), joined(tunes), alpha, typed), alpha, bits)


def phrases(tunes: Sequence[Symbols]) -> Symbols:
    """Return the tunes cut into short strings that each begin with START. With few notes, they overlap.

    A prefix tree of whole tunes has only one string for each tune, so its first merges, which decide
    all the later ones, would be made on almost no evidence.
    """
    hop = min(math.ceil(sum(map(len, tunes)) / 2 / _ENOUGH_PHRASES), _PHRASE_STEPS)
    found = []
    for tune in tunes:
        body = tune[1:-2]
        rows = np.lib.stride_tricks.sliding_window_view(body, min(2 * _PHRASE_STEPS, len(body)))[:: 2 * hop]
        found.append(np.column_stack([np.full(len(rows), START), rows, np.full(len(rows), CUT)]).ravel())
    return joined(found)


def _fit(short: Symbols, whole: Symbols, alpha: float, typed: bool) -> Sdfa:
    """Return an automaton whose states are learned from the phrases and its counts from the whole tunes."""
    sdfa = mdi(short, TYPES, alpha, typed=typed)
    return sdfa.with_counts(sdfa.count(whole))


def _choose_alpha(tunes: Sequence[Symbols], held_out: Sequence[Symbols], typed: bool) -> tuple[float, float]:
    """Return the α that predicts the held-out tunes best, and the bits a note that they then take."""
    short, whole, test = phrases(tunes), joined(tunes), joined(held_out)
    best_alpha, best, misses = _DEFAULT_ALPHA, -math.inf, 0
    for alpha in _ALPHAS:
        score = _fit(short, whole, alpha, typed).log_likelihood(test)
        misses = 0 if score > best else misses + (score < best)
        if score > best:
            best_alpha, best = alpha, score
        # Few notes give small automata at every high α, among which there is little to choose.
        if misses >= _PATIENCE and alpha <= 2 * _DEFAULT_ALPHA:
            break
    return best_alpha, -best / math.log(2) / ((len(test) - len(held_out)) / 2)
