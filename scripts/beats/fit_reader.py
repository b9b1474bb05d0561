"""Fit the network that follows a live player. Needs the `fit` extra, and about 40 minutes on one core.

    python scripts/beats/fit_reader.py DATA

DATA is as for fit.py. The network's scores are added up by a filter over the places in the bar, as they
are live, and it learns from what that filter believes. So it learns to give only evidence that is new.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from examples import (
    READER_SHARES,
    Piece,
    excerpt,
    figured,
    performed,
    read_pieces,
    renotated,
    rescored,
    restressed,
    tapped,
    top_voice,
    varied,
    with_beat_added,
    with_beat_dropped,
    with_touch,
)
from fitting import Batch, fit, options
from numpy.random import Generator
from torch import Tensor, nn

from livestyle.beats import reader
from livestyle.beats.network import BAR_PLACES, BAR_STARTS
from livestyle.beats.signs import Count
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.quantise import GAPS, gap_class

BATCH, ONSETS, SHIFTS = 32, 128, 4 * BEAT_TICKS
INPUTS, WIDTH = 128, 160
LOST_CHANCE = 0.002  # at each onset, of a shift to anywhere


class Network(nn.Module):
    """The trainable form of `livestyle.beats.reader.Reader`."""

    def __init__(self, signs: int) -> None:
        super().__init__()
        self.heard, self.first = nn.Linear(signs, INPUTS), nn.LSTM(INPUTS, WIDTH, batch_first=True)
        self.out = nn.Linear(WIDTH, BEAT_TICKS * GAPS + BAR_PLACES + 5)
        self.drop = nn.Dropout1d(0.12)

    def forward(self, signs: Tensor) -> Tensor:
        return self.out(self.drop(self.first(self.drop(self.heard(signs).relu().mT).mT)[0].mT).mT)


def rewritten(piece: Piece, random: Generator) -> Piece:
    """Perhaps in another meter that suits it as well, since the scores are short of some."""
    chance = random.random()
    if piece.style in ("jazz", "blues"):
        return piece
    if piece.compound:
        return renotated(piece, 3, 3)._replace(compound=False) if chance < 0.1 else piece
    if piece.bar_beats == 4 and chance < (0.35 if piece.style in ("reel", "hornpipe") else 0.15):
        return renotated(piece, 0.5, 2)
    if piece.bar_beats == 2 and chance < 0.35:
        return renotated(piece, 2, 4) if chance < 0.2 else piece._replace(bar_beats=4)
    return piece


def opening(piece: Piece, random: Generator) -> Piece:
    """From where a player might begin: the start, a note on a bar line, or now and then any note."""
    times = np.unique(np.rint(piece.notes[:, 0] * BEAT_TICKS)) / BEAT_TICKS
    chance, starts = random.random(), np.arange(max(len(times) - ONSETS * 3 // 4, 8))
    downbeats = starts[times[starts] % piece.bar_beats == 0]
    first = 0 if chance < 0.3 else random.choice(downbeats if chance < 0.85 and len(downbeats) else starts)
    return excerpt(piece, times[first], times[min(first + ONSETS + 12, len(times) - 1)] + 1)


def example(piece: Piece, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Signs, and labels: the counted tick, the true tick, the bar's beats, swing, what it repeats."""
    if piece.style == "chorale" and piece.notes[:, 4].any() and random.random() < 0.75:
        piece = figured(piece, random)
    piece = opening(rewritten(piece, random), random)
    if piece.notes[:, 4].any() and piece.style in ("lied", "pop") and random.random() < 0.5:
        piece = top_voice(piece._replace(notes=piece.notes[piece.notes[:, 4] > 0]))
    elif piece.notes[:, 4].any() or random.random() < 0.35:
        piece = rescored(piece, random)
    if not piece.notes[:, 4].any() and random.random() < 0.5:
        piece = varied(piece, random)
    if random.random() < 0.65:
        piece = with_touch(piece, random)
        piece = restressed(piece, random) if random.random() < 0.45 else piece
    else:
        piece.notes[:, 1] -= (piece.notes[:, 1] - piece.notes[:, 0]) * random.uniform(
            0, random.choice([0.2, 0.2, 0.7])
        )
    if piece.style not in ("jazz", "blues") and random.random() < 0.5:
        piece = piece._replace(beat_seconds=np.sqrt(piece.beat_seconds * random.uniform(0.35, 1.1)))
    elif random.random() < 0.3:
        piece = piece._replace(beat_seconds=np.sqrt(piece.beat_seconds * random.uniform(0.35, 0.9)))

    first, last = piece.notes[[0, -1], 0].astype(int)
    slip_beat, slip = random.integers(first + 1, last), random.choice([0, -1, 1], p=[0.6, 0.25, 0.15])
    if random.random() < 0.5:  # a count goes wrong most easily at the end of a bar
        slip_beat += piece.bar_beats - 1 - slip_beat % piece.bar_beats
    if slip:
        piece = (with_beat_added if slip > 0 else with_beat_dropped)(piece, slip_beat)
    playing, note_beats, beat_times = performed(piece, random)
    if not piece.notes[:, 4].any() and random.random() < 0.07:
        playing = tapped(playing, random)
    heard = reader.hear(playing, Count(piece.bar_beats, piece.compound))
    ticks = np.maximum.accumulate(np.rint(note_beats[heard.firsts] * BEAT_TICKS).astype(np.int64))
    true_ticks = ticks - slip * BEAT_TICKS * (ticks >= (slip_beat + (slip > 0)) * BEAT_TICKS)
    gaps = np.diff(ticks, prepend=ticks[0])
    for _ in range(random.choice([0, 1, 2, 4], p=[0.7, 0.15, 0.1, 0.05])):  # gaps that are misread
        wrong = random.integers(1, len(gaps))
        gaps[wrong] = max(gaps[wrong] + random.choice([-6, -4, -3, -2, -1, 1, 2, 3, 4, 6]), 0)
    beat_seconds = np.median(np.diff(beat_times)) * np.exp(random.normal(0, 0.04, len(gaps)))
    swings = piece.style in ("jazz", "blues")
    labels = np.broadcast_arrays(gaps.cumsum(), true_ticks, piece.bar_beats, swings, *heard.sources.T)
    return np.hstack([heard.signs, reader.reading_signs(gaps, beat_seconds)]), np.column_stack(labels)


def batches(data: Path, split: str, seed: int) -> Iterator[Batch]:
    """Signs, labels, and which of their rows are not padding."""
    random = np.random.default_rng(seed)
    folders = {folder: found for folder in READER_SHARES if (found := read_pieces(data, folder, split))}
    pieces, odds = [piece for found in folders.values() for piece in found], []
    for folder, found in folders.items():
        sizes = np.array([len(piece.notes) for piece in found]) ** 0.7
        odds += list(READER_SHARES[folder] * sizes / sizes.sum())
    while True:
        examples = []
        for index in random.choice(len(pieces), 2 * BATCH, p=np.array(odds) / sum(odds)):
            try:
                examples.append(example(pieces[index], random))
            except (IndexError, ValueError):  # the excerpt came out empty
                continue
            if len(examples) == BATCH:
                break
        rows = [np.arange(ONSETS).clip(max=len(signs) - 1) for signs, _ in examples]
        signs, labels = (
            np.stack([each[n][kept] for each, kept in zip(examples, rows, strict=True)]) for n in (0, 1)
        )
        yield torch.from_numpy(signs), torch.from_numpy(labels), torch.tensor(np.array(rows) == range(ONSETS))


def losses(model: nn.Module, batch: Batch) -> Tensor:
    """For the next gap, for the filter's belief in the true place, for its scale, and for swing."""
    signs, labels, real = batch
    (counted, true_ticks, bar_beats, swings), sources = labels[..., :4].unbind(2), labels[..., 4:]
    gap_outputs, place_scores, trust, slips, swing = model(signs).split(
        [BEAT_TICKS * GAPS, BAR_PLACES, 2, 2, 1], dim=2
    )
    gap_logs = gap_outputs[:, :-1].unflatten(2, (BEAT_TICKS, GAPS)).log_softmax(dim=3)
    classes = torch.from_numpy(gap_class(counted.diff().numpy())).long()
    gap_logs = gap_logs.gather(3, classes[..., None, None].expand(-1, -1, BEAT_TICKS, 1))[..., 0]
    gap_loss = -gap_logs.gather(2, true_ticks[:, :-1, None] % BEAT_TICKS)[real[:, 1:]].mean()

    # The filter's state is the shift from the counted tick to the true one.
    shifts, length = torch.arange(SHIFTS), bar_beats[:, :1, None] * BEAT_TICKS
    exists, places = shifts < length, (counted[..., None] + shifts) % length
    starts = torch.tensor([BAR_STARTS[beats] for beats in bar_beats[:, 0].tolist()])[:, None, None]
    evidence = place_scores.gather(2, starts + places).clamp(-12, 12).exp() * exists
    from_gaps = nn.functional.pad(gap_logs.gather(2, places[:, :-1] % BEAT_TICKS), (0, 0, 1, 0)).exp() + 1e-9
    neighbours = ((shifts + BEAT_TICKS * torch.tensor([[1], [-1]])) % length).flatten(1)
    slips = reader.MOST_SLIPS * (slips - reader.SLIP_OFFSET).sigmoid()
    stays, lost = 1 - slips.sum(dim=2, keepdim=True), LOST_CHANCE * (exists / length)[:, 0]
    repeated = (places[:, :, None] - counted.gather(1, sources.flatten(1)).view(*sources.shape, 1)) % length[
        ..., None
    ]
    belief, past = exists[:, 0].float(), torch.zeros(len(labels), ONSETS, SHIFTS)
    beliefs, scales, rows = [], [], torch.arange(len(labels))[:, None]
    steps = from_gaps, evidence, nn.functional.softplus(trust)[..., None], slips[..., None], stays
    for n, (gap, heard, trusted, slip, stay) in enumerate(
        zip(*(each.unbind(1) for each in steps), strict=True)
    ):
        votes = past[rows, sources[:, n]].gather(2, repeated[:, n])
        moved = belief * gap
        before = moved.sum(dim=1, keepdim=True)
        slipped = (moved.gather(1, neighbours).unflatten(1, (2, SHIFTS)) * slip).sum(dim=1)
        after = (moved * stay + slipped + lost * before) * heard * (trusted * votes).sum(dim=1).exp()
        total = after.sum(dim=1, keepdim=True)
        beliefs.append(belief := after / total)
        scales.append((total / before)[:, 0])
        past[:, n] = belief.detach() ** reader.VOTE_POWER
    truth = (true_ticks - counted)[..., None] % length
    place_loss = -(torch.stack(beliefs, dim=1).gather(2, truth)[real] + 1e-7).log().mean()
    # Readings with different gaps are compared, so none may gain from evidence for every place at once.
    scale_loss = torch.stack(scales, dim=1)[real].log().square().mean()
    swing_loss = nn.functional.binary_cross_entropy_with_logits(swing[..., 0][real], swings[real].float())
    return torch.stack([gap_loss, place_loss, 0.3 * scale_loss, 0.1 * swing_loss])


if __name__ == "__main__":
    arguments = options(__doc__, steps=9000).parse_args()
    fit("reader", arguments, Network, partial(batches, arguments.data), losses, weight_decay=0.1)
