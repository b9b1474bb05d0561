"""How restyled dev excerpts sound to a classifier of whole excerpts, and the paper's findings on M1 to M3."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from benchmarks.corpus import corpus_folder
from livestyle import Melody, Preset, load_style, read_melodies, restyle_melody, train_style
from livestyle.music.key import SCALES

STYLES = ("classical", "pop", "chinese", "reel", "jig", "jazz", "chorale")
EXCERPT_TICKS = 32 * 12
AMOUNTS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2)
EXCERPTS_A_STYLE = 15

Ints = NDArray[np.int64]


def entropy(values: Iterable[Hashable]) -> float:
    shares = np.array(list(Counter(values).values()), float)
    shares /= shares.sum()
    return float(-shares @ np.log(shares))


def describe(pitches: Ints, onsets: Ints) -> list[float]:
    """Range, variety and leaps, and not which figures occur: that is what the decoder counts."""
    moves, gaps = np.diff(pitches), np.diff(onsets)
    sizes = abs(moves)
    bars = [(tuple(onsets[onsets // 48 == n] % 48), tuple(pitches[onsets // 48 == n])) for n in range(8)]
    beats = {tuple(onsets[onsets // 12 == n] % 12) for n in range(32)}
    figures = [len({tuple(moves[i : i + n]) for i in range(len(moves) - n + 1)}) / len(moves) for n in (2, 3)]
    return [
        *(len(pitches), np.ptp(pitches), pitches.std(), len(set(pitches)), len(set(pitches % 12))),
        *(entropy(pitches % 12), entropy(moves), entropy(gaps), len(set(gaps)), gaps.max(), *figures),
        *(len(set(bars)), len({rhythm for rhythm, _ in bars}), len(beats), np.std([len(r) for r, _ in bars])),
        *(
            sizes.mean(),
            *(np.mean(sizes > least) for least in (0, 1, 2, 4, 7)),
            np.mean(moves[1:] * moves[:-1] < 0),
        ),
        *(np.mean(onsets % 12 == 0), np.mean(gaps[1:] != gaps[:-1])),
        np.mean((onsets[:-1] % 12 > 0) & (onsets[:-1] % 12 + gaps > 12)),
    ]


def excerpts(split: str, style: str, most: int) -> list[Melody]:
    found = []
    for tune in read_melodies(corpus_folder(split, style)):
        if tune.meter.bar_ticks in (24, 48) and (tune.meter.quarter_ticks == 8) == (style == "jig"):
            for start in range(0, max(1, tune.onset_ticks[-1] - EXCERPT_TICKS + 48), EXCERPT_TICKS):
                inside = (tune.onset_ticks >= start) & (tune.onset_ticks < start + EXCERPT_TICKS)
                pitches, onsets, lengths = (
                    tune.pitches[inside],
                    tune.onset_ticks[inside],
                    tune.length_ticks[inside],
                )
                if len(pitches) >= 16:
                    found.append(
                        replace(tune, pitches=pitches, onset_ticks=onsets - start, length_ticks=lengths)
                    )
    return [found[index] for index in np.random.default_rng(0).permutation(len(found))[:most]]


def classifier() -> RandomForestClassifier:
    rows = [
        (describe(e.pitches, e.onset_ticks), style)
        for style in STYLES
        for e in excerpts("train", style, 1000)
    ]
    forest = RandomForestClassifier(200, min_samples_leaf=3, class_weight="balanced", random_state=0)
    return forest.fit(*zip(*rows, strict=True))


def same_pitch_share(source: Melody, result: Melody) -> float:
    """Of the excerpt's time, with each note lasting until the next."""
    ticks = np.arange(source.onset_ticks[0], EXCERPT_TICKS)
    curves = [
        m.pitches[(np.searchsorted(m.onset_ticks, ticks, "right") - 1).clip(0)] for m in (source, result)
    ]
    return float(np.mean(curves[0] == curves[1]))


def amounts(presets: dict[str, Preset]) -> None:
    forest, sources = classifier(), {style: excerpts("dev", style, EXCERPTS_A_STYLE) for style in STYLES}
    real = [forest.predict([describe(e.pitches, e.onset_ticks) for e in sources[s]]) == s for s in STYLES]
    print(f"Real dev excerpts named rightly: {np.concatenate(real).mean():.0%}\n")
    print("| Amount | Heard as the target | Time on the played pitch |\n|--:|--:|--:|")
    pairs = [
        (source, target)
        for target in STYLES
        for style in STYLES
        if style != target
        for source in sources[style]
    ]
    for amount in AMOUNTS:
        results = [restyle_melody(source, presets[target], amount=amount) for source, target in pairs]
        heard = forest.predict([describe(result.pitches, result.onset_ticks) for result in results])
        same = [same_pitch_share(source, result) for (source, _), result in zip(pairs, results, strict=True)]
        print(f"| {amount} | {np.mean(heard == [target for _, target in pairs]):.0%} | {np.mean(same):.0%} |")


def major_to_minor() -> None:
    """Dance tunes that keep to the major scale of their last note, into classical minor."""
    tunes = [
        tune
        for style in ("reel", "hornpipe", "jig")
        for tune in read_melodies(corpus_folder("dev", style))
        if np.isin((tune.pitches - tune.pitches[-1]) % 12, SCALES["major"]).all()
    ]
    minor, scale = load_style("classical-minor"), (*SCALES["minor"], 11)
    print(f"\n{len(tunes)} tunes\n\n| Method | Ends on the tonic | Notes in one minor key |\n|---|--:|--:|")
    for method in ("m1", "m2", "m3", "elastic"):
        closes, holds = [], []
        for tune in tunes:
            pitches = restyle_melody(tune, minor, method=method).pitches
            shares = [np.isin((pitches - tonic) % 12, scale).mean() for tonic in range(12)]
            closes.append(shares[pitches[-1] % 12] == max(shares))
            holds.append(max(shares))
        print(f"| {method} | {np.mean(closes):.0%} | {np.mean(holds):.1%} |")


if __name__ == "__main__":
    major_to_minor()
    chinese = train_style(read_melodies(corpus_folder("train", "chinese")), "chinese")
    amounts({style: chinese if style == "chinese" else load_style(style) for style in STYLES})
