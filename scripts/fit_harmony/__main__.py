"""Fits livestyle/harmony/tables.npz. docs/harmony.md describes the data.

python -m scripts.fit_harmony SONGS MELODIES
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor

from livestyle.harmony.tables import EARS, MODES, TABLES_PATH
from livestyle.music.chords import QUALITIES
from scripts.fit_harmony import examples
from scripts.fit_harmony.chains import Chain

EXAMPLES, STEPS, BATCH = 6000, 700, 48
NEAR_MOVES_KEPT = 0.3  # fewer suit the dev melodies a little better, but leave a new tune in the old key
OWN_PLANES = 7  # those of the beat itself, which are empty when nothing sounds


def fit(
    chain: Chain, inputs: Callable[[Tensor], tuple], labels: Tensor, rights: list[np.ndarray], steps: int
) -> None:
    """Make the right answers likely, both as each beat ends and with the whole example in view."""
    optimiser = torch.optim.AdamW(chain.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.025, total_steps=steps, pct_start=0.1)
    tables, losses = [torch.tensor(right, dtype=torch.float32) for right in rights], []
    for step in range(1, steps + 1):
        batch = torch.randint(len(labels), (BATCH,))
        filtered, smoothed = chain(*inputs(batch))
        # The floor keeps a wrong label, such as a song's one key during a modulation, from weighing much.
        loss = sum(
            -share * ((belief * table[labels[batch]]).sum(2) + 1e-3).log().mean()
            for share, belief in ((0.7, filtered), (0.3, smoothed))
            for table in tables
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(chain.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % (steps // 5) == 0:
            print(f"step {step}: loss {np.mean(losses[-50:]):.3f}", flush=True)


def fit_ear(taught: examples.Examples, steps: int) -> tuple[Chain, Chain]:
    """Return the model of keys, and the model of chords, which is shown the first one's beliefs."""
    planes, context, key_labels, chord_labels = map(torch.from_numpy, taught)
    silent = planes[:, :, :OWN_PLANES].amax((2, 3)) == 0

    def key_inputs(batch: Tensor) -> tuple:
        return planes[batch].float(), context[batch], silent[batch]

    keys = Chain(planes.shape[2], context.shape[2], len(MODES), 0.003)
    fit(keys, key_inputs, key_labels, [examples.RIGHT_KEYS, examples.RIGHT_SIGNATURES], steps)
    with torch.no_grad():
        batches = torch.arange(len(planes)).split(256)
        beliefs = torch.cat([keys(*key_inputs(batch))[0].half() for batch in batches]).unflatten(2, (-1, 12))

    def chord_inputs(batch: Tensor) -> tuple:
        both = torch.cat([planes[batch], beliefs[batch]], 2).float()
        return both, context[batch], torch.zeros_like(silent[batch])

    chords = Chain(planes.shape[2] + len(MODES), context.shape[2], len(QUALITIES), 0.3)
    fit(chords, chord_inputs, chord_labels, [examples.RIGHT_CHORDS, examples.RIGHT_TRIADS], steps)
    return keys, chords


def steadied(moves: np.ndarray) -> np.ndarray:
    """Make moves to the nearest keys rarer. A melody often leans towards one of those without going there."""
    signatures = 3 * (np.array(MODES) == "minor")
    rises = (np.arange(12) + signatures[:, None] - signatures[:, None, None]) % 12
    kept = np.where(np.isin(rises, (0, 5, 7)), NEAR_MOVES_KEPT * moves, moves)
    modes = np.arange(len(MODES))
    kept[modes, modes, 0] += 1 - kept.sum(axis=(1, 2))
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("songs", type=Path)
    parser.add_argument("melodies", type=Path)
    parser.add_argument("--only", choices=EARS, help="keep the other pair of models as it is")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    sources = examples.read_sources(arguments.songs, arguments.melodies, Random(0))
    tables = dict(np.load(TABLES_PATH)) if arguments.only else {}
    for ear in [arguments.only] if arguments.only else EARS:
        torch.manual_seed(0)
        keys, chords = fit_ear(examples.make_examples(sources, EXAMPLES, ear == "bare", Random(1)), STEPS)
        tables |= keys.tables(f"{ear}_key") | chords.tables(f"{ear}_chord")
        if ear == "bare":
            tables["bare_key_moves"] = steadied(tables["bare_key_moves"])
    np.savez_compressed(TABLES_PATH, **tables)


if __name__ == "__main__":
    main()
