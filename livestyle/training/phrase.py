"""Learns phrase models: the general one from many styles, and each style's own from that."""

from collections.abc import Iterator, Sequence

import numpy as np

from livestyle.models.phrase import UNITS, Network, Table
from livestyle.training.network import BIASES, Adam, Pass, Symbols, Weights, padded, random_weights

PASSAGE_NOTES = 64
BATCH_PASSAGES = 32
GENERAL_STEPS = 7000
GENERAL_RATE = 6e-3
UNLABELLED_SHARE = 0.15  # of the general model's passages, so that it also works with no style's biases
STYLE_PASSES = 20  # over a style's notes, at most
STYLE_STEPS = 25, 500  # the fewest and the most
STYLE_RATE = 3e-3
FINISHING_SHARE = 0.2
CHECKS = 6  # on the held-out melodies, in the course of learning a style
DROPOUT = 0.1
DECAY = 0.03
_SAMPLE_PASSAGES = 96


class _Passages:
    """Draws stretches of melodies, so that every note is about as likely as any other."""

    def __init__(self, melodies: Sequence[Symbols], random: np.random.Generator) -> None:
        self._melodies, self._random = melodies, random
        self._ends = np.cumsum([len(melody) for melody in melodies])
        self.notes = int(self._ends[-1])

    def draw(self, count: int) -> list[Symbols]:
        passages = []
        for index in self._ends.searchsorted(self._random.integers(self.notes, size=count), "right"):
            melody = self._melodies[index]
            latest = max(0, len(melody) - PASSAGE_NOTES)
            start = min(
                max(int(self._random.integers(-8, latest + 9)), 0), latest
            )  # or the ends would be rare
            passages.append(melody[start : start + PASSAGE_NOTES])
        return passages


def learn_general_network(
    styles: Sequence[Sequence[Symbols]], seed: int = 0, steps: int = GENERAL_STEPS
) -> tuple[Network, Table]:
    """One network for all styles, and for each style a row of what it adds to the network's biases."""
    random = np.random.default_rng(seed)
    sources = [_Passages(melodies, random) for melodies in styles]
    shares = np.sqrt([source.notes for source in sources])
    weights = random_weights(random)
    weights["leanings"] = np.zeros((len(styles), sum(len(weights[name]) for name in BIASES)), np.float32)
    adam = Adam(weights)
    for step in range(steps):
        chosen = random.choice(len(styles), BATCH_PASSAGES, p=shares / shares.sum())
        labels = np.eye(len(styles), dtype=np.float32)[chosen] * (
            random.random((len(chosen), 1)) > UNLABELLED_SHARE
        )
        batch = padded([sources[style].draw(1)[0] for style in chosen])
        gradient = Pass(_leaning(weights, labels @ weights["leanings"]), batch).gradient()
        gradient["leanings"] = labels.T @ np.hstack([gradient[name] for name in BIASES])
        adam.step(_summed(gradient), GENERAL_RATE * _schedule(step, steps), DECAY)
    leanings = weights.pop("leanings")
    return Network(**weights), leanings


def nearest_network(melodies: Sequence[Symbols], general: Network, leanings: Table) -> Network:
    """The general network, leaning to whichever bundled style, or to none, predicts these melodies best."""
    sample = padded(_Passages(melodies, np.random.default_rng(0)).draw(BATCH_PASSAGES))
    options = [vars(general), *(_leaning(vars(general), row) for row in leanings)]
    return Network(**min(options, key=lambda weights: float(Pass(weights, sample).nats().sum())))


def learn_network(
    melodies: Sequence[Symbols], held_out: Sequence[Symbols], start: Network, seed: int
) -> Network:
    """Go on training `start` on one style, and keep the weights that predict the held-out melodies best."""
    random = np.random.default_rng(seed)
    judged = padded(_Passages(held_out, random).draw(_SAMPLE_PASSAGES)) if held_out else None
    stages = _stages(_Passages(melodies, random), start, random, 1.0)
    if judged is None:
        return list(stages)[-1]
    return min(stages, key=lambda network: float(Pass(dict(vars(network)), judged).nats().sum()))


def finished_network(
    melodies: Sequence[Symbols], held_out: Sequence[Symbols], start: Network, seed: int
) -> Network:
    """A little more training, in which the held-out melodies catch up with the rest."""
    random = np.random.default_rng([seed, 1])
    if not held_out:
        return start
    return list(
        _stages(_Passages([*melodies, *held_out, *held_out], random), start, random, FINISHING_SHARE)
    )[-1]


def _stages(
    source: _Passages, start: Network, random: np.random.Generator, share: float
) -> Iterator[Network]:
    """The network at even intervals of its training. `share` cuts both the steps and their size."""
    steps = int(share * np.clip(STYLE_PASSES * source.notes / (PASSAGE_NOTES * BATCH_PASSAGES), *STYLE_STEPS))
    weights = {name: table.copy() for name, table in vars(start).items()}
    adam = Adam(weights)
    # A few tunes are soon learned by heart, so the fewer the notes, the smaller the steps.
    rate = share * STYLE_RATE * min(1.0, source.notes / 20_000) ** 0.4
    for step in range(steps):
        kept = (random.random((BATCH_PASSAGES, UNITS)) > DROPOUT) / (1 - DROPOUT)
        gradient = Pass(weights, padded(source.draw(BATCH_PASSAGES)), kept.astype(np.float32)).gradient()
        adam.step(_summed(gradient), rate * _schedule(step, steps))
        if (steps - 1 - step) % max(1, steps // CHECKS) == 0:
            yield Network(**{name: table.copy() for name, table in weights.items()})


def _leaning(weights: Weights, added: Table) -> Weights:
    parts = np.split(added, np.cumsum([len(weights[name]) for name in BIASES[:-1]]), axis=-1)
    return weights | {name: weights[name] + part for name, part in zip(BIASES, parts, strict=True)}


def _summed(gradient: Weights) -> Weights:
    return gradient | {name: gradient[name].sum(axis=0) for name in BIASES}


def _schedule(step: int, steps: int) -> float:
    """The share of the full learning rate: a short rise, and then a steady fall to nothing."""
    return min((step + 1) / (0.03 * steps + 1), 1 - step / steps)
