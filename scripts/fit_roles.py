"""Fit the network that tells the melody from the other presses. Needs the `fit` extra.

    python scripts/fit_roles.py SONGS MELODIES

Each folder holds an index.csv, and only its training files that are fit to ship are used. A song's
first track is its melody.
"""

import csv
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import click
import numpy as np
import torch
from retrain import SHIPPABLE
from role_takes import ONSET, ROLE, Notes, Piece, play
from torch import Tensor, nn

from livestyle.engine.input.roles import Role
from livestyle.files.formats.midi import DEFAULT_QUARTER_SECONDS, TEMPO, parse_midi
from livestyle.files.song.barlines import written_meters
from livestyle.files.song.instruments import Instrument, find_instruments
from livestyle.kernels.roles import SIZES, describe

WEIGHTS = Path(str(files("livestyle.engine.input") / "roles.npy"))
TAKE_PRESSES, BATCH_TAKES = 128, 96
SONG_SHARES = {"pop": 0.25, "lied": 0.33, "jazz": 0.05, "blues": 0.02, "chorale": 0.03}
MELODY_SHARE = 0.32  # split evenly among the melodies' styles
# What losing a melody note costs, where any other mistake costs 1. A player whose first notes come
# back unchanged thinks that nothing works.
MELODY_COST, OPENING_COST, BARE_LINE_COST = 1.3, 4.0, 6.0
OPENING_SECONDS = 1.5


class Network(nn.Module):
    """The same network as ext/roles_network.pxi."""

    def __init__(self) -> None:
        super().__init__()
        self.memory = nn.GRU(SIZES["onset"], SIZES["memory"], batch_first=True)
        self.wide = nn.Linear(SIZES["onset"] + SIZES["hindsight"] + 2 * SIZES["memory"], SIZES["wide"])
        self.narrow = nn.Linear(SIZES["wide"], SIZES["narrow"])
        self.scores = nn.Linear(SIZES["narrow"], len(Role))

    def forward(self, cues: Tensor, last: Tensor) -> Tensor:
        memory, _ = self.memory(cues[..., : SIZES["onset"]])
        later = memory.gather(1, last[..., None].expand_as(memory))
        return self.scores(self.narrow(self.wide(torch.cat([cues, memory, later], -1)).relu()).relu())

    def layers(self) -> list[tuple[Tensor, Tensor]]:
        """Each matrix and its biases, in the order of the kernel's `Weights`."""
        gru = self.memory
        layers = [(gru.weight_ih_l0, gru.bias_ih_l0), (gru.weight_hh_l0, gru.bias_hh_l0)]
        return layers + [(layer.weight, layer.bias) for layer in (self.wide, self.narrow, self.scores)]

    def save(self) -> None:
        rows = [torch.vstack([matrix.T, biases]).ravel() for matrix, biases in self.layers()]
        np.save(WEIGHTS, torch.cat(rows).detach().numpy())

    def load(self) -> None:
        sizes = [matrix.numel() + len(biases) for matrix, biases in self.layers()]
        for (matrix, biases), flat in zip(
            self.layers(), torch.from_numpy(np.load(WEIGHTS)).split(sizes), strict=True
        ):
            rows = flat.view(-1, len(biases))
            matrix.data[:], biases.data[:] = rows[:-1].T, rows[-1]


def read_piece(path: Path) -> Piece:
    score = parse_midi(path.read_bytes())

    def notes(instruments: list[Instrument], role: Role) -> Notes:
        rows = [
            (onset / score.quarter_pulses, end / score.quarter_pulses, pitch, 0, 0, role)
            for instrument in instruments
            for pitch, _, onset, end in instrument.rows()
        ]
        return np.array(sorted(rows), float).reshape(-1, 6)

    instruments, tempos = find_instruments(score), score.events(TEMPO)
    return Piece(
        notes(instruments[:1], Role.MELODY),
        notes(instruments[1:], Role.ACCOMPANIMENT),
        int.from_bytes(tempos[0][1]) / 1e6 if tempos else DEFAULT_QUARTER_SECONDS,
        written_meters(score)[0][1].bar_quarters,
    )


def read_styles(folder: Path) -> dict[str, list[Piece]]:
    styles = defaultdict(list)
    with (folder / "index.csv").open(encoding="utf-8", newline="") as index:
        for row in csv.DictReader(index):
            if row["split"] == "train" and row["licence"] in SHIPPABLE:
                styles[row["style"]].append(read_piece(folder / row["file"]))
    return styles


def make_lessons(groups: list[list[Piece]], shares: list[float], takes: int, seed: int) -> list[Tensor]:
    """For each take and press: its cues, its last press of hindsight, its role and the cost of a mistake."""
    rng = np.random.default_rng(seed)
    cues = np.zeros((takes, TAKE_PRESSES, SIZES["onset"] + SIZES["hindsight"]), np.float16)
    last, roles = np.zeros((2, takes, TAKE_PRESSES), np.int64)
    costs = np.zeros((takes, TAKE_PRESSES), np.float32)
    for take, group in enumerate(rng.choice(len(groups), takes, p=np.divide(shares, sum(shares)))):
        notes, quarter_seconds = play(groups[group][rng.integers(len(groups[group]))], rng)
        notes = notes[:TAKE_PRESSES]
        count = len(notes)
        # No hindsight, about a beat of it, about a bar, or as much as a file gives.
        hindsight = rng.choice([0, 0.6, 2.2, 7], count, p=[0.15, 0.2, 0.55, 0.1]) * rng.uniform(
            0.3, 1.3, count
        )
        rows = np.column_stack([notes[:, :ROLE], notes[:, ONSET] + hindsight])
        described, views = np.zeros((count, cues.shape[2]), np.float32), np.zeros((count, 2), np.int32)
        describe(rows, quarter_seconds, described, views)
        cues[take, :count], last[take, :count], roles[take, :count] = described, views[:, 0], notes[:, ROLE]
        bare = np.isin(notes[:, ROLE], (Role.MELODY, Role.NEITHER)).all()
        opening = notes[:, ONSET] < notes[0, ONSET] + OPENING_SECONDS
        losing = BARE_LINE_COST if bare else np.where(opening, OPENING_COST, MELODY_COST)
        cost = np.where(notes[:, ROLE] == Role.MELODY, losing, 1.0)
        # The network is not asked about a press that is in no doubt. Mistakes with no hindsight are
        # often beyond help, and would crowd out the rest.
        costs[take, :count] = cost * (views[:, 1] > 0) * np.where(hindsight > 0, 1, 0.5)
    return [torch.from_numpy(array) for array in (cues, last, roles, costs)]


def fit(network: Network, lessons: list[Tensor], epochs: int, rate: float) -> None:
    batches = len(lessons[0]) // BATCH_TAKES
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=epochs * batches, pct_start=0.1
    )
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.randperm(batches * BATCH_TAKES).view(batches, -1):
            cues, last, roles, costs = (lesson[batch] for lesson in lessons)
            scores = network(cues.float(), last).flatten(0, 1)
            loss = (
                nn.functional.cross_entropy(scores, roles.ravel(), reduction="none") * costs.ravel()
            ).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimiser.step()
            schedule.step()
            total += loss.item()
        click.echo(f"pass {epoch + 1}: loss {total / batches:.4f}")


def fit_and_save(
    songs: dict[str, list[Piece]], melodies: dict[str, list[Piece]], takes: int, epochs: int, resume: int
) -> None:
    torch.set_num_threads(1)
    groups = [songs[style] for style in SONG_SHARES] + list(melodies.values())
    shares = [*SONG_SHARES.values(), *[MELODY_SHARE / len(melodies)] * len(melodies)]
    torch.manual_seed(resume)
    network = Network()
    if resume:
        network.load()
    fit(network, make_lessons(groups, shares, takes, seed=resume), epochs, rate=0.005 if resume else 0.012)
    network.save()


@click.command(help=__doc__)
@click.argument("songs", type=click.Path(exists=True, path_type=Path))
@click.argument("melodies", type=click.Path(exists=True, path_type=Path))
@click.option("--takes", default=60000, show_default=True)
@click.option("--epochs", default=7, show_default=True)
@click.option("--resume", default=0, metavar="SEED", help="Go on from the bundled weights, with new takes.")
def main(songs: Path, melodies: Path, takes: int, epochs: int, resume: int) -> None:
    fit_and_save(read_styles(songs), read_styles(melodies), takes, epochs, resume)


if __name__ == "__main__":
    main()
