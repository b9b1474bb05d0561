"""Loads the fitted tables into the kernel, and numbers chords and keys as the kernel does."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.harmony import Chain, Listener
from livestyle.music.chords import QUALITIES, Chord

TABLES_PATH = Path(__file__).with_name("tables.npz")  # written by scripts/fit_harmony
EARS = ("accompanied", "bare")  # each has a model of keys and a model of chords
MODES = ("major", "minor", "blues")
CHORDS = tuple(Chord(root, quality) for quality in QUALITIES for root in range(12))
NUMBERED_CHORDS = (*CHORDS, None)  # the kernel's -1, for no chord, picks the last


def in_all_keys(moves: NDArray[np.float32]) -> NDArray[np.float32]:
    """Spread a table of [kind, next kind, semitones up] over the states, which are 12 * kind + root."""
    kind, root = np.divmod(np.arange(12 * len(moves)), 12)
    return moves[kind[:, None], kind, (root - root[:, None]) % 12]


@cache
def listener() -> Listener:
    with np.load(TABLES_PATH) as tables:
        chains = [
            Chain(
                tables[f"{chain}_by_class"],
                tables[f"{chain}_by_context"],
                tables[f"{chain}_output"],
                tables[f"{chain}_change"],
                in_all_keys(tables[f"{chain}_moves"]),
            )
            for chain in (f"{ear}_{kind}" for ear in EARS for kind in ("key", "chord"))
        ]
    triads = [CHORDS.index(chord.triad) // 12 for chord in CHORDS[::12]]
    return Listener(chains, triads, [chord.pitch_class_bits for chord in CHORDS])
