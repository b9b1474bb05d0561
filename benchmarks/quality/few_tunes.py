"""How pentatonic dev reels become in a style trained on five Chinese folk songs, for several such fives.

python -m benchmarks.quality.few_tunes
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle.files.song.reading import find_scores, read_melodies
from livestyle.music.key import SCALES

DRAWS = 10


def livestyle(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "livestyle", *map(str, words)], check=True, capture_output=True)


def pentatonic_share(folder: Path) -> float:
    """The mean over tunes of the share of notes in the pentatonic scale that suits the tune best."""
    shares = []
    for file in find_scores([folder]):
        pitches = np.concatenate([melody.pitches for melody in read_melodies(file)])
        shares.append(
            max(np.isin((pitches - key) % 12, SCALES["major pentatonic"]).mean() for key in range(12))
        )
    return float(np.mean(shares))


def main() -> None:
    reels, songs = corpus_folder("dev", "reel"), find_scores([corpus_folder("train", "chinese")])
    print(f"as written  {pentatonic_share(reels):.1%}")
    for draw in range(DRAWS):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            livestyle("train", *random.Random(draw).sample(songs, 5), "--name", "five", "-o", folder)
            livestyle("convert", reels, "--to", folder / "five.yaml", "-o", folder / "out", "--force")
            print(f"draw {draw}      {pentatonic_share(folder / 'out'):.1%}", flush=True)


if __name__ == "__main__":
    main()
