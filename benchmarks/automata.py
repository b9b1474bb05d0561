"""MDI beside AALpy's Alergia on the same strings, and the cost of scoring every bundled style."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from aalpy.learning_algs import run_Alergia

from benchmarks.quality.detection import tunes
from benchmarks.timing import Comparison, median_seconds
from livestyle.detect.detector import Detector
from livestyle.files.config.presets import load_candidates, load_general
from livestyle.models.coding import START, SYMBOL_COUNT, TYPES, encode
from livestyle.models.sdfa import CUT, Sdfa, Symbols, joined
from livestyle.training.sdfa import mdi

SYMBOLS = 67_000
STRING_STEPS = 16
EPSILONS = (0.005, 0.05, 0.5)  # Alergia's own α, of which 0.05 is its default
ALPHAS = (2, 3, 4, 6, 8, 12)


def strings(split: str, styles: tuple[str, ...], symbols: int) -> Symbols:
    """Rows of START, then a gap and an interval for each of 16 notes."""
    bodies = [encode(melody)[1:-2] for style in styles for melody in tunes(split, style)]
    width = 2 * STRING_STEPS
    rows = np.concatenate([body[: len(body) // width * width].reshape(-1, width) for body in bodies])
    rows = rows[np.random.default_rng(0).permutation(len(rows))[: symbols // (width + 1)]]
    return np.insert(rows, 0, START, axis=1)


def closed(rows: Symbols) -> Symbols:
    return joined(np.append(row, CUT) for row in rows)


def alergia(data: list[list[int]], epsilon: float = 0.05) -> object:
    return run_Alergia(data, automaton_type="mc", eps=epsilon)


def as_sdfa(chain, symbols: Symbols) -> Sdfa:
    """Alergia's states under our smoothing, without which its perplexity would be infinite."""
    states = [chain.initial_state, *(state for state in chain.states if state is not chain.initial_state)]
    numbers = {id(state): number for number, state in enumerate(states, 1)}
    counts, destinations = (
        np.zeros((len(states) + 1, SYMBOL_COUNT)),
        np.full((len(states) + 1, SYMBOL_COUNT), -1),
    )
    counts[0, START], destinations[0, START] = 1, 1
    for number, state in enumerate(states, 1):
        for target, probability in state.transitions:
            counts[number, target.output], destinations[number, target.output] = (
                probability,
                numbers[id(target)],
            )
    rough = Sdfa(counts, destinations, TYPES, True)
    return Sdfa(rough.count(symbols), destinations, TYPES, True)


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare() -> Iterator[Comparison]:
    rows = strings("train", ("reel",), SYMBOLS)
    data, symbols = rows.tolist(), closed(rows)
    # Each takes its α from half of the dev strings, and is measured on the other half.
    tuning, test = map(closed, np.array_split(strings("dev", ("reel",), SYMBOLS), 2))
    alpha = min(ALPHAS, key=lambda alpha: mdi(symbols, TYPES, alpha).perplexity(tuning))
    theirs = min(
        (as_sdfa(alergia(data, eps), symbols) for eps in EPSILONS), key=lambda a: a.perplexity(tuning)
    )
    learn = partial(mdi, symbols, TYPES, alpha)
    yield Comparison(
        f"learn an automaton from {rows.size:,} symbols",
        median_seconds(learn),
        "AALpy's Alergia",
        median_seconds(partial(alergia, data), 3),
    )
    yield Comparison(
        "its held-out perplexity", learn().perplexity(test), "AALpy's Alergia", theirs.perplexity(test), ""
    )

    mixed = ("reel", "jig", "hornpipe", "gregorian", "classical", "pop")
    small, large = (partial(mdi, closed(strings("train", mixed, n * SYMBOLS)), TYPES, alpha) for n in (1, 10))
    peer = "ten times the cost of a tenth"
    yield Comparison("MDI on 670,000 symbols", median_seconds(large, 3), peer, 10 * median_seconds(small))
    yield Comparison("its memory", peak_megabytes(large), peer, 10 * peak_megabytes(small), "MB")

    candidates, general = load_candidates(), load_general()
    bars = [
        bar
        for style in ("chorale", "jig", "jazz", "pop")
        for tune in tunes("dev", style)[:8]
        for bar in tune.bars()
    ]
    bars = [bar._replace(number=number) for number, bar in enumerate(bars)]
    detector, notes = Detector(candidates, general), sum(len(bar.notes) for bar in bars)
    seconds = median_seconds(lambda: [*map(detector.hear, bars)])
    yield Comparison(
        f"score a note live under {len(candidates)} styles", seconds / notes, "the budget", 50e-6
    )
