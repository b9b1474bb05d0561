"""The function part of the refined edit model (section 2.3 of the style conversion paper).

One hidden Markov model stands for two styles at once: its states are the functions of notes, such as
tonic or leading note, and it has one table of emissions for each style. Degrees count from each
style's own tonic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.hmm import ShortChain
from livestyle.models.arrays import Arrays, checked
from livestyle.models.backoff import Floats, normalised
from livestyle.models.torus import Mixture

FUNCTIONS = 7
ITERATIONS = 60
START_SIGMA_SEMITONES = 0.8
ANCHOR = 0.05  # the share of each table that stays where it started, so that no probability is zero


class FunctionModel:
    """The functions shared by one sub-style of the source and one of the target."""

    def __init__(self, pairs: Floats, source_emissions: Floats, target_emissions: Floats) -> None:
        self.stationary = normalised(pairs.sum(axis=1))
        self.transition = normalised(pairs)  # [from, to]
        self.source_emissions = normalised(source_emissions)  # [function, degree]
        self.target_emissions = normalised(target_emissions)
        ratios = self.target_emissions / (self.stationary @ self.target_emissions)
        self._chain = ShortChain(self.stationary, self.transition, self.source_emissions, ratios)

    def log_ratios(self, degrees: Sequence[int]) -> NDArray[np.float32]:
        """Return how well each target degree would stand in for each of a source bar's notes.

        The result is (notes, 12), and holds log Σ_z γ(z) P(q̃|z) / P(q̃) for each target degree q̃. The
        paper's equation 8 does not factor over notes, so the functions z are inferred from the source.
        """
        return self._chain.log_expectations(degrees)

    def heat_map(self) -> Floats:
        """Return P(q|q̃) as [target degree q̃, source degree q], as in the paper's Figure 4."""
        return normalised((self.target_emissions.T * self.stationary) @ self.source_emissions)


@dataclass(frozen=True, eq=False)
class Edits:
    """A function model for each pair of sub-styles. Every table starts [source, target]."""

    pairs: Floats  # [..., function, next function], summing to 1
    source_emissions: Floats  # [..., function, degree]
    target_emissions: Floats

    def between(self, source: int, target: int) -> FunctionModel:
        pair = source, target
        return FunctionModel(self.pairs[pair], self.source_emissions[pair], self.target_emissions[pair])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: table.astype(np.float32) for name, table in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, sources: int, targets: int) -> "Edits":
        def table(name: str, columns: int) -> Floats:
            return checked(arrays, name, np.float64, (sources, targets, FUNCTIONS, columns), 1e-30, 1)

        return cls(table("pairs", FUNCTIONS), table("source_emissions", 12), table("target_emissions", 12))


def fit_edits(source: Mixture, target: Mixture) -> Edits:
    """Return a function model for each pair of sub-styles, fitted by EM to their successive degrees.

    Shared transitions alone do not pair one style's tonic with the other's. So both styles' functions start
    out the same, each centred on one of the source's seven commonest degrees.
    """
    shape = (len(source.components), len(target.components), 12, 12)
    # [source or target, source component, target component, degree, next degree]
    wanted = np.stack(
        [np.broadcast_to(_bigrams(source)[:, None], shape), np.broadcast_to(_bigrams(target), shape)]
    )
    centres = np.sort([np.argsort(-torus.degrees)[:FUNCTIONS] for torus in source.components])
    semitones = (centres[:, None, :, None] - np.arange(12) + 6) % 12 - 6
    bumps = np.exp(-0.5 * (semitones / START_SIGMA_SEMITONES) ** 2) + 1e-3
    anchor = ANCHOR * bumps / bumps.sum(axis=-2, keepdims=True) * wanted.sum(axis=-1)[..., None, :]

    emissions = np.broadcast_to(normalised(bumps), anchor.shape)
    pairs = np.full((*shape[:2], FUNCTIONS, FUNCTIONS), FUNCTIONS**-2.0)
    for _ in range(ITERATIONS):
        onward = pairs @ emissions
        misfit = wanted / (_flip(emissions) @ onward)
        reached = emissions @ misfit
        uses = emissions * (onward @ _flip(misfit) + _flip(pairs) @ reached) / 2
        pairs = (pairs * (reached @ _flip(emissions))).mean(axis=0) + 1e-5
        pairs /= pairs.sum(axis=(-2, -1), keepdims=True)
        emissions = normalised(uses + anchor)
    return Edits(pairs, emissions[0], emissions[1])


def _bigrams(mixture: Mixture) -> Floats:
    return np.stack([torus.degrees[:, None] * torus.pitch_transition for torus in mixture.components])


def _flip(matrices: Floats) -> Floats:
    return matrices.swapaxes(-2, -1)
