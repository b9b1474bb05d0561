"""The elastic decoder against every line and every alignment of a few ticks."""

from itertools import combinations, product

import numpy as np
import pytest

from livestyle.kernels.elastic import Decoder
from livestyle.kernels.figures import CONTOUR_SHAPE, FAMILIES, FIGURE_COUNT, RHYTHM_SHAPE, count_figures

TICKS = 4
PITCHES = (60, 62, 64)  # the pitch classes allowed, in the only octave near the source
UNUSED = "crowding noise echo variety foreign shunned unresolved monotony restrike"
UNUSED += " wander disturb mask cadence linger"
PRICES = dict.fromkeys(UNUSED.split(), 0.0) | {
    "torus": 0.5,
    "note": 5.0,
    "keep": 2.0,
    "alter": 0.3,
    "shift": 0.3,
    "lose": 3.0,
    "stray": 0.05,
    "insert": 0.4,
}
SETTING = {
    "tonic": 0,
    "signature": 0,
    "shunned": 0,
    "home": 0b10101,
    "allowed": 0b10101,
    "shortest_ticks": 1,
    "gap_ticks": 3,
    "seed": 0,
}
START = (-2, 62, 46)  # the tick, pitch and place of the last note


def tables(rng):
    shapes = [(576, 576), (576,), RHYTHM_SHAPE, CONTOUR_SHAPE, (48, 49)]
    torus, initial, rhythm, contour, waits = (
        -rng.uniform(0, 3, shape).astype(np.float32) for shape in shapes
    )
    return torus, initial, rhythm, contour, np.zeros_like(waits), np.ones(48, np.uint8)


def style_score(torus, rhythm, contour, weights, line):
    rows = [START, *((tick, pitch, tick) for tick, pitch in line)]
    counts = [np.zeros(shape, np.float32) for shape in (FIGURE_COUNT, RHYTHM_SHAPE, CONTOUR_SHAPE)]
    count_figures(np.array([(*row, row[1] % 12) for row in rows], np.int32), 1, *counts)
    states = [12 * place + pitch % 12 for _, pitch, place in rows]
    tables = sum(float(np.vdot(c, t)) for c, t in zip(counts, (weights, rhythm, contour), strict=True))
    return tables + PRICES["torus"] * torus[states[:-1], states[1:]].sum() + PRICES["note"] * len(line)


def edit_score(sources, line):
    """Of the best alignment: matches keep their order, and every other note is inserted."""

    def reward(note, source):
        if abs(note[1] - source[1]) > 2:
            return -np.inf
        moved, altered = note[0] - source[0], note[1] - source[1]
        return source[5] * (PRICES["keep"] - PRICES["shift"] * moved**2 - PRICES["alter"] * altered**2)

    aligned = max(
        sum(map(reward, notes, matched)) - PRICES["insert"] * (len(line) - count)
        for count in range(len(sources) + 1)
        for notes in combinations(line, count)
        for matched in combinations(sources, count)
    )
    strayed = sum(
        ([p for t, p in [START[:2], *line] if t <= tick][-1] - [s[1] for s in sources if s[0] <= tick][-1])
        ** 2
        for tick in range(TICKS)
    )
    # The window ends too late for a match after it to pay, and too soon for a note to be lost in it.
    return aligned - PRICES["stray"] * strayed


def shortfall(seed, source_ticks, context):
    """How far the decoded line scores below the best of all."""
    rng = np.random.default_rng(seed)
    torus, _, rhythm, contour, *_ = chosen = tables(rng)
    weights = rng.normal(0, 0.3, FIGURE_COUNT).astype(np.float32)
    if not context:
        rhythm[:], contour[:] = rhythm[:, :1], contour[:1, :1]
        for family in ("pace pair", "interval pair", "turn"):
            weights[FAMILIES[family]] = 0
    sources = [(tick, 62, TICKS, 0, 0, float(rng.uniform(0.5, 2))) for tick in source_ticks]
    decoded = Decoder(*chosen, 200, 100.0).decode(
        PRICES, SETTING, weights, sources, np.zeros((len(sources), 12), np.float32),
        np.arange(TICKS, dtype=np.int32), np.full(TICKS, -1, np.int32), [], [(*START, 0, 0)], 0,
    )  # fmt: skip

    def score(line):
        return style_score(torus, rhythm, contour, weights, line) + edit_score(sources, line)

    lines = (
        [step for step in enumerate(pitches) if step[1]] for pitches in product((0, *PITCHES), repeat=TICKS)
    )
    return max(map(score, lines)) - score([step[:2] for step in decoded])


@pytest.mark.parametrize("seed", range(8))
def test_finds_the_best_line_where_only_the_last_note_matters(seed):
    assert shortfall(seed, [0], context=False) == pytest.approx(0, abs=1e-3)


def test_mostly_finds_it_with_longer_figures_and_a_choice_of_matches():
    """A state keeps three paths and a note takes the match that promises most, so the search can err."""
    shortfalls = np.array([shortfall(seed, [0, 1], context=True) for seed in range(20)])
    assert np.median(shortfalls) == pytest.approx(0, abs=1e-3)
    assert shortfalls.mean() < 0.2


def test_each_family_counts_every_step_once():
    counts = np.zeros(FIGURE_COUNT, np.float32)
    count_figures(
        np.array([(0, 60, 0, 0), (6, 90, 6, 6), (200, 10, 8, 10), (201, 10, 9, 10)], np.int32), 0, counts
    )
    assert {counts[family].sum() for family in FAMILIES.values()} == {3}


@pytest.mark.parametrize(
    ("source", "place", "history"),
    [((0, 128, 0, 0, 0, 1), 0, []), ((9, 60, 0, 0, 0, 1), 0, []), ((0, 60, 0, 0, 0, 1), 48, []),
     ((0, 60, 0, 0, 0, 1), 0, [(0, 60, 0, 0, 0)]), ((0, 60, 0, 0, 0, 1), 0, [(-1, 60, 48, 0, 0)])],
)  # fmt: skip
def test_refuses_what_would_read_out_of_bounds(source, place, history):
    decoder = Decoder(*tables(np.random.default_rng(0)), 8, 9.0)
    weights, functions = np.zeros(FIGURE_COUNT, np.float32), np.zeros((1, 12), np.float32)
    ticks = np.array([place], np.int32), np.array([-1], np.int32)
    with pytest.raises(ValueError, match=r"MIDI pitches|off the circle"):
        decoder.decode(PRICES, SETTING, weights, [source], functions, *ticks, [], history, 0)
