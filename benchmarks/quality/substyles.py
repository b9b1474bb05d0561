"""What default training finds in a style, and what each of the paper's models costs on its dev tunes.

python -m benchmarks.quality.substyles [STYLE...]
"""

import math
import sys

import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle.files.song.reading import find_scores, read_melodies
from livestyle.models.describe import rhythm_words, scale_words, syncopation
from livestyle.models.steps import RESTART
from livestyle.models.style import General
from livestyle.models.torus import Mixture
from livestyle.music.key import SCALES
from livestyle.music.notes import Melody
from livestyle.training.corpus import Corpus
from livestyle.training.mixture import bits_a_note
from livestyle.training.style import Lessons, usable

STYLES = ("classical", "pop", "chinese", "japanese", "jpop", "scarlatti")


def read(split: str, style: str) -> list[Melody]:
    return [melody for file in find_scores([corpus_folder(split, style)]) for melody in read_melodies(file)]


def report(style: str) -> None:
    melodies = usable(read("train", style))[0]
    lessons = Lessons(melodies, General({}))
    mixture, plain = lessons.mixture, lessons.plain
    single = Lessons(melodies, General({}), components=1).mixture
    dev = Corpus.of(read("dev", style), lessons.pulse)
    tunes = np.arange(len(dev.tune_bars))

    as_written = Mixture([plain], np.ones((1, 1, 12))).step_log_likelihoods(dev.steps)[:, 0, 0]
    places, left, gaps, reached = dev.steps.T
    apart = np.log(plain.pitch_transition[left, reached] * plain.gap_transition[places % 48, gaps - 1])
    bits = {
        "PcMM × MetMM": -np.where(gaps == RESTART, as_written, apart).mean() / math.log(2),
        "TMM": -as_written.mean() / math.log(2),
        "TSTMM": bits_a_note(single, dev, tunes),
        "TSTMMixM": bits_a_note(mixture, dev, tunes),
    }
    print(f"{style}: {len(melodies)} melodies, {lessons.learned.shape}")
    print("  dev bits a note:", ", ".join(f"{model} {value:.2f}" for model, value in bits.items()))
    print(f"  syncopated notes: {syncopation(plain):.1%}")
    for torus in mixture.components:
        print(f"  {torus.weight:4.0%}  {scale_words(torus)}; {rhythm_words(torus)}")
    pentatonic = (np.arange(12)[:, None] + SCALES["major pentatonic"]) % 12
    share = sum(torus.weight * torus.degrees[pentatonic].sum(axis=1).max() for torus in mixture.components)
    print(f"  in each sub-style's best pentatonic scale: {share:.0%}")


if __name__ == "__main__":
    for name in sys.argv[1:] or STYLES:
        report(name)
