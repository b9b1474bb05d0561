"""Tunes that another tune of the collection already contains, in any key."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.music.notes import Melody

RUN_NOTES = 8
# Stock phrases belong to many tunes at once. So nearly all of a duplicate must be known, and much
# of it from one tune.
KNOWN_SHARE = 0.85
ONE_TUNE_SHARE = 0.5
MIN_EXCERPT_RUNS = 8  # fewer, as of a plain scale, may lie in a longer tune by chance


def find_duplicates(melodies: Sequence[Melody]) -> dict[int, int]:
    """Return a map from each duplicate's index to that of the longer or earlier melody that it repeats."""
    order = sorted(
        (i for i, m in enumerate(melodies) if len(m) >= RUN_NOTES), key=lambda i: -len(melodies[i])
    )
    if not order:
        return {}
    runs = [_distinct_runs(melodies[index]) for index in order]
    sizes = [len(own) for own in runs]
    _, firsts, inverse = np.unique(np.concatenate(runs), return_index=True, return_inverse=True)
    first_owners = np.repeat(order, sizes)[firsts][inverse]
    originals: dict[int, int] = {}
    for index, owners in zip(order, np.split(first_owners, np.cumsum(sizes)[:-1]), strict=True):
        known = owners[owners != index]
        if len(known) >= KNOWN_SHARE * len(owners):
            others, shared = np.unique(known, return_counts=True)
            original = int(others[shared.argmax()])
            is_telling = len(owners) >= MIN_EXCERPT_RUNS or len(melodies[original]) == len(melodies[index])
            if is_telling and shared.max() >= ONE_TUNE_SHARE * len(owners):
                originals[index] = originals.get(original, original)
    return dict(sorted(originals.items()))


def _distinct_runs(melody: Melody) -> NDArray[np.uint64]:
    """Return a hash of the intervals and gaps of each different run of notes."""
    steps = (np.diff(melody.onset_ticks) * 256 + np.diff(melody.pitches) + 128).astype(np.uint64)
    powers = np.cumprod(np.full(RUN_NOTES - 1, 0x9E3779B97F4A7C15, np.uint64))
    return np.unique(np.lib.stride_tricks.sliding_window_view(steps, RUN_NOTES - 1) @ powers)
