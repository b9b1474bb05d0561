"""How well the search's experts predict dev tunes, alone and together, beside a variable-order model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle import Melody, load_style
from livestyle.files.song.reading import read_melodies
from livestyle.files.song.song import Reading
from livestyle.models.phrase import GAPS, INTERVALS, symbols
from livestyle.training.experts import MOST_NOTES, TUNE_NOTES, Opinions, opinions
from livestyle.training.manner import as_played

STYLES = ("classical", "pop", "reel", "jig", "jazz", "chorale")
ORDER = 4
ESCAPE = 3  # notes that a shorter context is worth, for each kind of answer that the longer one has seen


def questions(melody: Melody) -> Iterator[tuple[list[tuple[object, ...]], int, int]]:
    """For each gap and interval: its contexts from shortest to longest, its answer and its choices."""
    intervals, gaps, places = symbols(melody, True).T.tolist()
    for note in range(1, len(melody)):
        starts = range(note, max(-1, note - ORDER - 1), -1)
        by_place = [("gap", places[note - 1], *gaps[start:note]) for start in starts]
        yield [("gap",), ("gap", None, places[note - 1] % 12), *by_place], gaps[note], GAPS
        plain = [("interval", *intervals[start:note]) for start in starts]
        yield [*plain[:2], *[(gaps[note], *context) for context in plain[1:]]], intervals[note], INTERVALS


def variable_order_nats(train: Sequence[Melody], dev: Sequence[Melody]) -> float:
    """Witten-Bell interpolation over the same symbols that the phrase model hears."""
    counts: defaultdict[tuple[object, ...], Counter[int]] = defaultdict(Counter)
    for melody in train:
        for contexts, answer, _ in questions(melody):
            for context in contexts:
                counts[context][answer] += 1
    nats = []
    for melody in dev:
        for contexts, answer, size in list(questions(melody))[: 2 * (TUNE_NOTES - 1)]:
            chance = 1 / size
            for seen in filter(None, map(counts.get, contexts)):
                chance = (seen[answer] + ESCAPE * len(seen) * chance) / (seen.total() + ESCAPE * len(seen))
            nats.append(-math.log(chance))
        if len(nats) >= 2 * MOST_NOTES:
            break
    return 2 * float(np.mean(nats))


def nats_with(asked: Opinions, weights: np.ndarray, used: list[int]) -> float:
    """With only some experts, whose weights are fitted afresh to these very notes."""
    fewer = Opinions(np.ascontiguousarray(asked.scores[..., used]), asked.answers)
    return fewer.nats(fewer.fitted(weights[used]))


def row(style: str) -> list[float]:
    model = load_style(style).model
    train, dev = (
        [
            as_played(melody, model.manner.kind)
            for file in sorted(corpus_folder(split, style).glob("*.mid"))
            for melody in read_melodies(file, Reading(pickup=0))
        ]
        for split in ("train", "dev")
    )
    gaps, intervals = opinions(dev, model.phrase, model.mixture)
    gap, interval = model.experts.gap, model.experts.interval
    subsets = [([0], [0]), ([1], [1, 2]), ([0, 1], [0, 1, 2])]
    parts = [nats_with(gaps, gap, a) + nats_with(intervals, interval, b) for a, b in subsets]
    return [variable_order_nats(train, dev), *parts, gaps.nats(gap) + intervals.nats(interval)]


if __name__ == "__main__":
    print("| Style | Variable order | Phrase model | TSTMMixM | Both | And short-term |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in STYLES:
        print(f"| {name} |", " | ".join(f"{nats / math.log(2):.2f}" for nats in row(name)), "|", flush=True)
