"""The built-in tunes as whole songs, and as a player would play them."""

import numpy as np

from livestyle.music.meter import BEAT_TICKS


def song_rows(tune, passes=1, *, backing=True):
    """Rows of onset and end in beats, pitch, velocity and track, in order of onset."""
    melody = tune.melody
    ends = melody.onset_ticks + melody.length_ticks
    rows = [(*row, 85, 0) for row in zip(melody.onset_ticks, ends, melody.pitches, strict=True)]
    if backing:
        rows += [(n.onset_ticks, n.end_ticks, n.pitch, n.velocity, 1) for n in tune.accompaniment()]
    ticks = -(-ends.max() // melody.meter.bar_ticks) * melody.meter.bar_ticks
    table = np.concatenate([np.array(rows) + np.array([1, 1, 0, 0, 0]) * n * ticks for n in range(passes)])
    return table[np.argsort(table[:, 0], kind="stable")] / (BEAT_TICKS, BEAT_TICKS, 1, 1, 1)


def swaying(beat_seconds, sway=0.1):
    """A function from beats to seconds, whose tempo swings by this share over about six bars."""
    return lambda beats: 1.3 + beat_seconds * (beats + 4 * sway * np.sin(np.asarray(beats) / 4))


def performed(rows, seconds, error_seconds=0.012, seed=0):
    """The rows timed in seconds, with an uneven touch."""
    random, rows = np.random.default_rng(seed), rows.copy()
    rows[:, :2] = seconds(rows[:, :2]) + random.normal(0, error_seconds, (len(rows), 1)) - (0, 0.03)
    rows[:, 3] += random.integers(-8, 9, len(rows))
    return rows[np.argsort(rows[:, 0], kind="stable")]


def share_near(wanted, found, seconds=0.07):
    """The share of the wanted times that have a found one near them."""
    return (abs(np.asarray(wanted)[:, None] - found).min(axis=1) <= seconds).mean()
