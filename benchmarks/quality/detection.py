"""How well styles are detected in dev tunes: `python -m benchmarks.quality.detection [PRESET...]`.

Given preset files, it measures only those beside the bundled styles. Each file's name must begin with that
of its style in the corpus, as in `waltz-25.yaml`. This is how models of earlier releases are measured.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle.detect.belief import Belief
from livestyle.detect.detector import Detector, detect_style
from livestyle.files.config.presets import load_candidates, load_general, load_preset
from livestyle.files.song.reading import find_scores, read_melodies
from livestyle.files.song.song import Reading
from livestyle.models.choices import Choices
from livestyle.models.preset import Preset
from livestyle.models.style import StyleModel
from livestyle.music.key import SCALES
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.music.quantise import quantise_line
from livestyle.training.automata import learn_automata

TEN = ("classical", "lied", "chorale", "gregorian", "pop", "jazz", "reel", "jig", "hornpipe", "japanese")
NEW = ("chinese", "scarlatti", "waltz", "jpop")
EXCERPTS = 300
TUNES_JOINED = 20  # of each style, some more than once
BARS_HEARD = 32  # of each


@cache
def tunes(split: str, style: str) -> list[Melody]:
    paths = find_scores([corpus_folder(split, style)])
    return [melody for path in paths for melody in read_melodies(path, Reading(pickup=0))]


def part(melody: Melody, notes: slice) -> Melody:
    return Melody(melody.pitches[notes], melody.onset_ticks[notes], melody.length_ticks[notes], melody.meter)


@cache
def excerpts(style: str, notes: int) -> list[Melody]:
    return cut_excerpts(tunes("dev", style), style, notes, EXCERPTS)


def cut_excerpts(melodies: list[Melody], style: str, notes: int, count: int) -> list[Melody]:
    """Return excerpts from random bar lines of the tunes with two or four beats a bar, written in 4/4."""
    starts = [
        (melody, first)
        for melody in melodies
        if str(melody.meter)
        in (["6/8"] if style == "jig" else ["3/4"] if style == "waltz" else ["4/4", "2/4", "2/2"])
        for first in np.unique(melody.onset_ticks // 48, return_index=True)[1]
        if first + notes <= len(melody)
    ]
    chosen = [starts[i] for i in np.random.default_rng(0).permutation(len(starts))[:count]]
    found = [part(melody, slice(first, first + notes)) for melody, first in chosen]
    return found if style == "waltz" else [replace(melody, meter=Meter()) for melody in found]


def played(melody: Melody, generator: np.random.Generator) -> Melody:
    """Return the melody played at 120 bpm with 20 ms of timing error and uneven lengths, then quantised."""
    onsets = np.sort(melody.onset_ticks + generator.normal(0, 0.48, len(melody)))
    ticks = quantise_line(load_general().rhythm_prior, melody.meter, 1 / 24, onsets)
    lengths = np.rint(melody.length_ticks * generator.uniform(0.7, 1.1, len(melody))).astype(np.int64)
    main = np.diff(ticks, append=ticks[-1] + 1) > 0
    return Melody(melody.pitches[main], ticks[main], lengths[main], melody.meter)


def best(belief: Belief) -> str:
    return max(belief.scores, key=belief.scores.__getitem__)


def calibration(title: str, answers: list[tuple[Belief, str]]) -> None:
    given = np.array([max(belief.scores.values()) for belief, _ in answers])
    right = np.array([best(belief) == style for belief, style in answers])
    bands = [
        (given > low) & (given <= high) for low, high in pairwise([0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 1])
    ]
    print(
        f"{title}, given -> right:",
        ", ".join(f"{given[b].mean():.0%} -> {right[b].mean():.0%}" for b in bands),
    )
    for verdict in ("sure", "not sure", "none of these"):
        said = np.array([belief.verdict == verdict for belief, _ in answers])
        named = np.array([belief.label == style for belief, style in answers])
        print(f"  {verdict}: {said.mean():.1%}, label right in {named[said].sum() / max(said.sum(), 1):.1%}")


def accuracy(candidates: list[Preset]) -> None:
    general, generator, answers = load_general(), np.random.default_rng(0), []

    def as_played(melody: Melody) -> str:
        return best(detect_style(played(melody, generator), candidates, general))

    for notes in (8, 16, 32, 64):
        heard = {s: [detect_style(melody, candidates, general) for melody in excerpts(s, notes)] for s in TEN}
        whole = np.mean([np.mean([best(belief) == style for belief in heard[style]]) for style in TEN])
        uneven = np.mean([np.mean([as_played(m) == style for m in excerpts(style, notes)]) for style in TEN])
        print(f"{notes:3} notes: {whole:.1%}; played {uneven:.1%}")
        answers += [(belief, style) for style in TEN for belief in heard[style]]
    calibration("excerpts", answers)


def joined(candidates: list[Preset]) -> None:
    generator, detector = np.random.default_rng(0), Detector(candidates, load_general())
    order = generator.permutation([preset.name for preset in candidates] * TUNES_JOINED).tolist()
    number, delays, changes, bar_count, answers = 0, [], np.zeros(2), 0, []
    for before, style in pairwise([None, *order]):
        melody = tunes("dev", style)[generator.integers(len(tunes("dev", style)))]
        bars, beliefs = melody.bars()[:BARS_HEARD], [detector.belief]
        beliefs += [detector.hear(bar._replace(number=number + bar.number)) for bar in bars]
        number += len(bars)
        labels = [belief.label for belief in beliefs]
        if before not in (None, style):
            delays.append(labels.index(style, 1) if style in labels[1:] else np.inf)
        # The first change is the one from the tune before.
        for i, shown in enumerate([labels, [b.label if b.verdict == "sure" else None for b in beliefs]]):
            shown = shown[next((n for n, x in enumerate(shown) if x not in (shown[0], None)), 0) :]
            changes[i] += sum(a != b for a, b in pairwise(shown))
        bar_count += len(bars)
        answers += [(belief, style) for belief in beliefs[1:]]
    print(
        f"{len(candidates)} styles joined: followed in {np.median(delays):g} bars at the median, "
        f"{np.mean(np.array(delays) <= 3):.0%} within 3; "
        f"in 16 bars the label changes {16 * changes[0] / bar_count:.2f} "
        f'times, or {16 * changes[1] / bar_count:.2f} if "not sure" counts as a label'
    )
    calibration("live", answers)


def random_notes() -> Iterator[tuple[str, list[Melody]]]:
    generator = np.random.default_rng(0)
    white = [key for key in range(60, 85) if key % 12 in SCALES["major"]]
    keyboards = {"three octaves": range(48, 85), "one octave": range(60, 73), "white keys": white}
    rhythms = {"eighths": [6], "quarters": [12], "mixed": [3, 6, 6, 12, 24], "any gap": range(1, 25)}
    for keys_name, keys in keyboards.items():
        for rhythm_name, choices in rhythms.items():
            rows = [(generator.choice(keys, 32), generator.choice(choices, 32)) for _ in range(100)]
            yield f"{keys_name}, {rhythm_name}", [Melody(p, g.cumsum() - g, g, Meter()) for p, g in rows]


def none_of_these(candidates: list[Preset]) -> None:
    general = load_general()
    for name, melodies in random_notes():
        whole = np.mean([detect_style(m, candidates, general).verdict == "none of these" for m in melodies])
        live = [[*map(Detector(candidates, general).hear, m.bars())][-1] for m in melodies]
        refused = np.mean([belief.verdict == "none of these" for belief in live])
        print(f"32 random notes, {name}: {whole:.0%}; live {refused:.0%}")
    dances = [preset for preset in candidates if preset.name in ("jig", "reel")]
    others = [m for style in ("chorale", "pop", "jazz", "lied") for m in excerpts(style, 32)]
    refused = np.mean([detect_style(m, dances, general).label is None for m in others])
    print(f"chorale, pop, jazz and lied among jig and reel: {refused:.0%}")


def beside(candidates: list[Preset], new: Preset, style: str) -> None:
    """Print how often `new` is named in excerpts of its style, and in those of the ten other styles."""
    general, field = load_general(), [*(preset for preset in candidates if preset.name != style), new]
    others = [melody for other in TEN if other != style for melody in excerpts(other, 32)[:100]]
    own, taken = (
        np.mean([best(detect_style(melody, field, general)) == new.name for melody in melodies])
        for melodies in (excerpts(style, 32), others)
    )
    print(f"{new.name}: named in {own:.0%} of its own, {taken:.1%} of others")


def new_styles(candidates: list[Preset]) -> None:
    """Learn each style alone, as a user's would be, and set it beside the bundled styles."""
    for style in NEW:
        for count in (5, 25, None):
            pool = tunes("train", style)
            melodies = [pool[i] for i in np.random.default_rng(0).permutation(len(pool))[:count]]
            model = StyleModel.from_parts(automata=learn_automata(melodies, load_general().background))
            beside(candidates, Preset(f"{style} from {len(melodies)} tunes", Choices(), model), style)


def main(preset_files: list[str]) -> None:
    ten, bundled = load_candidates(TEN), load_candidates([*TEN, "blues", "ragtime"])
    for preset in map(load_preset, preset_files):
        beside(bundled, preset, preset.name.partition("-")[0])
    if preset_files:
        return
    accuracy(ten)
    joined(ten)
    joined(bundled)
    none_of_these(bundled)
    new_styles(bundled)


if __name__ == "__main__":
    main(sys.argv[1:])
