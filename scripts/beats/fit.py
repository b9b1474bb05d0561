"""Fit the two networks that find the beats of files. Needs the `fit` extra, and ten minutes each.

    python scripts/beats/fit.py DATA played
    python scripts/beats/fit.py DATA grid

DATA holds melodies/ and songs/, each with an index.csv. Only the `train` split of the folders that
examples.py names is learned from. The weights are written to livestyle/beats/.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from examples import (
    GRID_SHARES,
    PLAYED_SHARES,
    Piece,
    excerpt,
    performed,
    read_pieces,
    renotated,
    rescored,
    tapped,
    with_beat_dropped,
    with_touch,
)
from fitting import Batch, fit, options
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from livestyle.beats import network
from livestyle.beats.signs import BAR_BEATS, LIVE_SIGNS, Count, Playing, grid_signs, played_signs
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.quantise import gap_class

BATCH, UNKNOWN, NO_PULSE = 24, -100, -1
Example = tuple[np.ndarray, np.ndarray]  # signs and labels, with a row for each onset


class Network(nn.Module):
    """The trainable form of `livestyle.beats.network.Network`."""

    def __init__(self, signs: int, width: int, outputs: int, dropout: float, live: bool) -> None:
        super().__init__()
        self.past = nn.Linear(LIVE_SIGNS if live else signs, width)
        self.whole = nn.Linear(signs, width)
        self.first, self.back, self.last = (nn.LSTM(width, width, batch_first=True) for _ in range(3))
        # The first layer of `played` is also taught to answer alone, from what has been heard so far.
        self.live = nn.Linear(width, outputs) if live else None
        self.out, self.drop = nn.Linear(width, outputs), dropout

    def forward(self, signs: Tensor, counts: Tensor) -> list[Tensor]:
        def thinned(values: Tensor) -> Tensor:
            kept = torch.rand(len(values), 1, values.shape[2]) >= self.drop
            return values * (kept / (1 - self.drop)) if self.training else values

        steps = torch.arange(signs.shape[1])
        backwards = torch.arange(len(signs))[:, None], (counts[:, None] - 1 - steps) % len(steps)
        heard = thinned(self.past(signs[..., : self.past.in_features]).relu())
        heard = so_far = heard + self.first(heard)[0]
        heard = heard + thinned(self.whole(signs).relu())
        heard = heard + self.back(heard[backwards])[0][backwards]
        heard = heard + self.last(heard)[0]
        return [self.out(thinned(heard)), *([self.live(so_far)] if self.live else [])]


def opening(piece: Piece, random: Generator, onsets: int, from_start: float) -> Piece:
    """About `onsets` onsets, from the start of the piece or from a bar line in it."""
    times = np.unique(np.rint(piece.notes[:, 0] * 4)) / 4
    first = 0 if random.random() < from_start else random.integers(max(len(times) - onsets // 2, 1))
    end = times[first + onsets] if first + onsets < len(times) else np.inf
    return excerpt(piece, times[first] // piece.bar_beats * piece.bar_beats, end)


def played_example(piece: Piece, random: Generator, onsets: int) -> Example:
    # Running eighths at a great speed are as well written as sixteenths, which the scores are short of.
    if piece.style in ("reel", "hornpipe") or (piece.style == "chorale" and random.random() < 0.3):
        piece = renotated(piece, 0.5, 2) if piece.bar_beats == 4 and random.random() < 0.8 else piece
        piece = piece._replace(beat_seconds=min(piece.beat_seconds * 1.15, 0.9))
    if piece.style in ("classical", "lied") and random.random() < 0.12:
        piece = piece._replace(beat_seconds=1.6 * piece.beat_seconds)
    if piece.bar_beats == 2 and not piece.compound and piece.style == "classical" and random.random() < 0.25:
        piece = piece._replace(bar_beats=4)
    piece = with_touch(rescored(opening(piece, random, onsets + 8, 0.25), random), random)
    first, last = piece.notes[[0, -1], 0].astype(int)
    dropped = random.integers(first + 1, last) if random.random() < 0.12 else np.inf
    piece = with_beat_dropped(piece, dropped) if dropped < last else piece
    playing, note_beats, beat_times = performed(piece, random)
    if not piece.notes[:, 4].any() and random.random() < 0.08:
        playing = tapped(playing, random)
    count = Count(piece.bar_beats, piece.compound) if random.random() < 0.45 else None
    told_seconds = np.median(np.diff(beat_times)) * np.exp(random.normal(0, random.choice([0.05, 0.05, 0.2])))
    is_told = random.random() < (0.55 if count else 0.1)
    firsts, signs = played_signs(playing, count, told_seconds if is_told else None)
    ticks = np.rint(note_beats[firsts] * BEAT_TICKS).astype(np.int64)
    written_ticks = ticks + BEAT_TICKS * (ticks >= dropped * BEAT_TICKS)
    periods = np.diff(beat_times)[ticks // BEAT_TICKS]
    labels = (
        network.BAR_STARTS[piece.bar_beats] + written_ticks % (piece.bar_beats * BEAT_TICKS),
        np.append(UNKNOWN, gap_class(np.diff(ticks).clip(0))),
        abs(np.log(periods[:, None] / network.BEAT_SECONDS)).argmin(axis=1),
        np.full(len(ticks), piece.compound),
    )
    return signs, np.column_stack(labels)


def grid_example(piece: Piece, random: Generator, onsets: int) -> Example:
    if piece.bar_beats == 2 and not piece.compound and random.random() < 0.25:
        piece = renotated(piece, 2, 4)
    elif piece.style in ("reel", "hornpipe") and random.random() < 0.15:
        piece = renotated(piece, 0.5, 2)
    piece = opening(piece, random, onsets + 48, 0.5)
    if random.random() < 0.3:  # a clip of a few bars
        start = piece.notes[0, 0] // piece.bar_beats * piece.bar_beats
        piece = excerpt(piece, start, start + piece.bar_beats * random.choice([4, 8, 8, 16]))
    if piece.notes[:, 4].any() or random.random() < 0.3:
        piece = rescored(piece, random, left_hand=False)
    if random.random() < 0.35 or (piece.style == "pop" and piece.notes[:, 4].any()):
        piece = with_touch(piece, random)
    notes = piece.notes[:, :4].copy()
    if random.random() < 0.25:
        notes[:, :2] += random.normal(0, random.uniform(0.01, 0.045), (len(notes), 1))
    elif random.random() < 0.3:  # notation programs shorten every note a little
        notes[:, 1] -= (notes[:, 1] - notes[:, 0]) * random.uniform(0, 0.2)
    playing = Playing(notes[np.argsort(notes[:, 0], kind="stable")], piece.pedals)
    compound = piece.compound and random.random() < 0.9  # or written in triplets
    ticks, signs = grid_signs(playing, compound, piece.bar_beats if random.random() < 0.65 else None)
    places = network.BAR_STARTS[piece.bar_beats] + ticks % (piece.bar_beats * BEAT_TICKS)
    return signs, np.where(piece.style == "gregorian", NO_PULSE, places)[:, None]


def batches(
    data: Path,
    shares: dict[str, float],
    example: Callable[..., Example],
    split: str,
    seed: int,
    onsets: int = 128,
) -> Iterator[Batch]:
    random = np.random.default_rng(seed)
    folders = {folder: found for folder in shares if (found := read_pieces(data, folder, split))}
    odds = np.array([shares[folder] for folder in folders])
    sizes = {name: np.sqrt([len(piece.notes) for piece in pieces]) for name, pieces in folders.items()}
    while True:
        examples: list[Example] = []
        while len(examples) < BATCH:
            name = random.choice(list(folders), p=odds / odds.sum())
            piece = folders[name][random.choice(len(sizes[name]), p=sizes[name] / sizes[name].sum())]
            try:
                examples.append(example(piece, random, onsets))
            except (IndexError, ValueError):  # the excerpt came out empty
                continue
        signs = np.zeros((BATCH, onsets, examples[0][0].shape[1]), dtype=np.float32)
        labels = np.full((BATCH, onsets, examples[0][1].shape[1]), UNKNOWN)
        counts = [min(len(rows), onsets) for rows, _ in examples]
        for n, (count, (rows, answers)) in enumerate(zip(counts, examples, strict=True)):
            signs[n, :count], labels[n, :count] = rows[:count], answers[:count]
        yield torch.from_numpy(signs), torch.tensor(counts), torch.from_numpy(labels)


def played_losses(model: nn.Module, batch: Batch) -> Tensor:
    """The place in the bar, the gap, the tempo and compound time: of the last layer, then of the first."""
    signs, counts, labels = batch
    outputs, answers = model(signs, counts), labels.flatten(0, 1).T
    heads = (output.flatten(0, 1).split(network.PLAYED_OUTPUTS, dim=1) for output in outputs)
    return torch.stack([cross_entropy(*pair) for parts in heads for pair in zip(parts, answers, strict=True)])


def grid_losses(model: nn.Module, batch: Batch) -> Tensor:
    """Each onset's place, and the choice between all shifts of the bar lines. Chant favours no place."""
    signs, counts, labels = batch
    logs, places = model(signs, counts)[0].log_softmax(dim=2), labels[..., 0]
    barred = places >= 0
    starts = torch.tensor([network.BAR_STARTS[beats] for beats in BAR_BEATS])
    kinds = torch.bucketize(places[:, :1].clamp(0), starts, right=True)[..., None] - 1
    start, length = starts[kinds], torch.tensor(BAR_BEATS)[kinds] * BEAT_TICKS
    shifts = torch.arange(4 * BEAT_TICKS)
    shifted = logs.gather(2, start + (places[..., None] - start + shifts) % length)
    fits = (shifted * barred[..., None]).sum(dim=1) / barred.sum(dim=1, keepdim=True).clamp(1)
    fits = (network.FIT_WEIGHT * fits).masked_fill(shifts >= length[:, 0], -1e4)
    each = -shifted[..., 0][barred].sum() - logs[places == NO_PULSE][:, starts[-1] :: 6].mean(dim=1).sum()
    return torch.stack(
        [each / (places != UNKNOWN).sum(), -0.5 * fits.log_softmax(dim=1)[barred[:, 0], 0].mean()]
    )


if __name__ == "__main__":
    parser = options(__doc__, steps=3000)
    parser.add_argument("network", choices=["played", "grid"])
    arguments = parser.parse_args()
    if arguments.network == "played":
        model = partial(Network, width=96, outputs=sum(network.PLAYED_OUTPUTS), dropout=0.03, live=True)
        source, losses = partial(batches, arguments.data, PLAYED_SHARES, played_example), played_losses
    else:
        model = partial(Network, width=64, outputs=network.BAR_PLACES, dropout=0.1, live=False)
        source, losses = partial(batches, arguments.data, GRID_SHARES, grid_example), grid_losses
    fit(arguments.network, arguments, model, source, losses, weight_decay=0.05)
