"""How often the quantiser finds the written tick: `python -m benchmarks.quality.quantiser`."""

import numpy as np

from benchmarks.quality.detection import TEN, tunes
from livestyle.files.config.presets import load_general
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Melody, Note
from livestyle.music.quantise import Quantiser

TUNES = 20  # of each style
NOTES = 200  # of each tune
# The tempo in bpm, then the timing error and a steady lag in seconds.
PLAYERS = ((120, 0, 0), (120, 0.003, 0), (120, 0.02, 0), (120, 0.035, 0), (120, 0.02, 0.03), (180, 0.02, 0))


def read_live(melody: Melody, tick_seconds: float, onsets: list[float]) -> list[int]:
    """Bar by bar, each closed a 32nd before its line, as the engine does."""
    quantiser, bar_ticks = Quantiser(load_general().rhythm_prior), melody.meter.bar_ticks
    bars: dict[int, list[Note]] = {}
    for source, onset in enumerate(onsets):
        number = max(int((onset + 1.5) // bar_ticks), 0)
        bars.setdefault(number, []).append(Note(60, 80, onset - number * bar_ticks, None, source))
    read = [quantiser.bar(number, melody.meter, tick_seconds, notes) for number, notes in bars.items()]
    return [bar.number * bar_ticks + tick for bar in read for tick in bar.grid_ticks]


def main() -> None:
    for bpm, error_seconds, lag_seconds in PLAYERS:
        generator, tick_seconds, shares = np.random.default_rng(0), 60 / bpm / BEAT_TICKS, []
        for style in TEN:
            right = []
            for melody in tunes("dev", style)[:TUNES]:
                written = melody.onset_ticks[:NOTES]
                played = np.sort(
                    written + generator.normal(lag_seconds, error_seconds, len(written)) / tick_seconds
                )
                right.append(
                    [read_live(melody, tick_seconds, played.tolist()) == written, np.rint(played) == written]
                )
            shares.append(np.concatenate(right, axis=1).mean(axis=1))
        (ours, rounded), worst = np.mean(shares, axis=0), np.argmin(shares, axis=0)[0]
        print(
            f"{bpm} bpm, error {error_seconds * 1000:2.0f} ms, lag {lag_seconds * 1000:2.0f} ms: {ours:.1%} "
            f"({TEN[worst]} {shares[worst][0]:.1%}); rounding {rounded:.1%}"
        )


if __name__ == "__main__":
    main()
