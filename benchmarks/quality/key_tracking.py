"""How often the key tracker, with the general model, names the key that a dev tune's source states.

python -m benchmarks.quality.key_tracking
"""

import csv

import numpy as np

from benchmarks.corpus import corpus_folder
from livestyle.files.config.presets import load_general
from livestyle.files.song.reading import read_melodies
from livestyle.models.steps import Onset
from livestyle.models.torus import Mixture
from livestyle.music.key import Key
from livestyle.music.notes import Melody
from livestyle.restyle.key_tracker import KeyTracker, signature_of

STYLES = ("reel", "jig", "hornpipe", "waltz", "pop", "scarlatti", "jazz", "blues")
BARS = 32


def keys_heard(melody: Melody, mixture: Mixture) -> list[Key]:
    """After each of its first bars that has notes."""
    onsets = list(map(Onset, melody.pitches.tolist(), melody.places().tolist(), melody.onset_ticks.tolist()))
    bars, tracker, keys = melody.bar_numbers(), KeyTracker(mixture), []
    for bar in np.unique(bars)[:BARS]:
        tracker.hear([onsets[note] for note in np.flatnonzero(bars == bar)])
        keys.append(tracker.hearing().key)
    return keys


def main() -> None:
    corpus, mixture = corpus_folder("dev", "").parent, load_general().mixture
    with (corpus / "index.csv").open(encoding="utf-8", newline="") as index:
        rows = [
            row
            for row in csv.DictReader(index)
            if row["split"] == "dev" and row["mode"] in ("major", "minor")
        ]
    print(f"{'':10} tunes  key after 4 bars  key, all bars  signature, all bars")
    for style in STYLES:
        shares = []
        for row in (row for row in rows if row["style"] == style):
            stated = Key.parse(f"{row['tonic']} {row['mode']}")
            keys = keys_heard(read_melodies(corpus / row["file"])[0], mixture)
            signatures = [signature_of(key) == signature_of(stated) for key in keys]
            shares.append([keys[:4][-1] == stated, keys.count(stated) / len(keys), np.mean(signatures)])
        early, always, signature = np.mean(shares, axis=0)
        print(f"{style:10} {len(shares):5} {early:17.0%} {always:14.0%} {signature:20.0%}")


if __name__ == "__main__":
    main()
