"""How often the harmony tracker names, from a bare dev melody, the key that its source states.

python -m benchmarks.quality.key_tracking
"""

import numpy as np

from benchmarks.corpus import corpus_folder
from benchmarks.quality.harmony import followed
from benchmarks.songs import Song, read_songs
from livestyle.music.key import Key

STYLES = ("reel", "jig", "hornpipe", "waltz", "pop", "scarlatti", "jazz", "blues")
BARS = 32


def keys_heard(song: Song) -> list[Key]:
    """Return the key at the end of each of its first bars that has notes, with nothing later in view."""
    bar_ticks = song.meter.bar_ticks
    bars = sorted({sound.onset_ticks // bar_ticks for sound in song.sounds})[:BARS]
    song = song._replace(
        sounds=[sound for sound in song.sounds if sound.onset_ticks // bar_ticks <= bars[-1]]
    )
    tonalities = {beat.start_tick // bar_ticks: harmony.tonality for beat, harmony in followed(song, 0)}
    return [tonalities[bar].key for bar in bars if tonalities[bar]]


def main() -> None:
    corpus = corpus_folder("dev", "").parent
    print(f"{'':10} tunes  key after 4 bars  key, all bars  signature, all bars")
    for style in STYLES:
        shares = []
        for song in (song for song in read_songs(corpus, "dev", style) if song.key):
            keys = keys_heard(song)
            signatures = [key.signature == song.key.signature for key in keys]
            shares.append([keys[:4][-1] == song.key, keys.count(song.key) / len(keys), np.mean(signatures)])
        early, always, signature = np.mean(shares, axis=0)
        print(f"{style:10} {len(shares):5} {early:17.0%} {always:14.0%} {signature:20.0%}")


if __name__ == "__main__":
    main()
