"""All of a style's automata, and the background that the detector compares them with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.models import context_models
from livestyle.models.arrays import Arrays, checked, prefixed, section
from livestyle.models.coding import FIRST_GAP, FIRST_INTERVAL, GAP_TICKS, INTERVALS, TYPES
from livestyle.models.costs import Costs, to_costs, to_probabilities
from livestyle.models.feature_sdfa import ALPHABETS, Alphabet, FeatureSdfa
from livestyle.models.sdfa import CUT, Sdfa, Symbols
from livestyle.music.meter import CYCLE_TICKS, Meter

# The feature that each term of the detector's evidence is about: one term for each context model, and
# then one for each feature of each alphabet.
TERM_FEATURES = (*context_models.PREDICTED, *(name for alphabet in ALPHABETS for name in alphabet))
_FIGURE_STEPS = 3


class Figure(NamedTuple):
    """A run of four notes, given as the three steps between them."""

    intervals: tuple[int, ...]
    gap_ticks: tuple[int, ...]
    share: float  # the share of all notes that begin this figure


class Setting(NamedTuple):
    """The meter and scale that `generate` needs beside the Sdfa. Degrees count from the major tonic."""

    meter: Meter
    placed_gaps: NDArray[np.float32]  # how often each gap follows a note at each place
    degrees: NDArray[np.float32]  # each one's share of the notes
    final_degree: int


@dataclass(frozen=True, eq=False)
class StyleAutomata:
    sdfa: Sdfa  # the paper's automaton, over gaps and intervals
    alpha: float  # the α with which its states were merged, in nats
    held_out_bits: float  # its bits a note on held-out tunes; NaN if there were too few to hold any out
    context_costs: Costs  # the context models' tables, end to end
    feature_sdfas: tuple[FeatureSdfa, ...]  # one for each of ALPHABETS; none in a blend or from format 1
    allowance_nats: float  # added to each note's evidence, to make up for having learned from few tunes
    setting: Setting

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        meter, placed_gaps, degrees, final_degree = self.setting
        arrays = prefixed("sdfa", self.sdfa.to_arrays())
        for sdfa in self.feature_sdfas:
            arrays |= prefixed(_stored_name(sdfa.alphabet), sdfa.to_arrays())
        return arrays | {
            "alpha": np.array(self.alpha),
            "held_out_bits": np.array(np.nan_to_num(self.held_out_bits)),
            "context_costs": self.context_costs,
            "allowance_nats": np.array(self.allowance_nats),
            "meter": np.array([meter.numerator, meter.denominator]),
            "placed_gaps": placed_gaps,
            "degrees": degrees,
            "final_degree": np.array(final_degree),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "StyleAutomata":
        if "costs" in arrays:  # format 1, whose tunes are gone, so that no more automata can be learned
            context_costs, feature_sdfas, allowance_nats = context_models.from_format_1(arrays), [], 0.0
        else:
            context_costs = checked(arrays, "context_costs", np.uint8, (context_models.CELL_COUNT,), 0, 255)
            feature_sdfas = [FeatureSdfa.from_arrays(section(_stored_name(a), arrays), a) for a in ALPHABETS]
            allowance_nats = float(checked(arrays, "allowance_nats", np.float64, (), 0, 1))
        return cls(
            Sdfa.from_arrays(section("sdfa", arrays), TYPES),
            float(checked(arrays, "alpha", np.float64, (), 0, 1e6)),
            float(checked(arrays, "held_out_bits", np.float64, (), 0, 1e6)) or np.nan,
            context_costs,
            tuple(feature_sdfas),
            allowance_nats,
            Setting(
                Meter(*checked(arrays, "meter", np.int64, (2,), 1, 256).tolist()),
                checked(arrays, "placed_gaps", np.float32, (CYCLE_TICKS, len(GAP_TICKS)), 0, 2**31),
                checked(arrays, "degrees", np.float32, (12,), 1e-9, 1),
                int(checked(arrays, "final_degree", np.int64, (), 0, 11)),
            ),
        )

    @staticmethod
    def blend(parts: Sequence[tuple["StyleAutomata", float]]) -> "StyleAutomata":
        """Return a weighted mixture of styles, which the detector hears by its context models alone.

        The heaviest part gives the setting and the Sdfa's states, which are counted on samples of all.
        """
        total = sum(weight for _, weight in parts)
        shares = [(part, weight / total) for part, weight in parts]
        heaviest = max(parts, key=lambda part: part[1])[0]
        counts = np.sum([share * heaviest.sdfa.count(part.sample()) for part, share in shares], axis=0)
        mixed = np.sum([share * to_probabilities(part.context_costs) for part, share in shares], axis=0)
        return replace(
            heaviest,
            sdfa=heaviest.sdfa.with_counts(counts),
            held_out_bits=np.nan,
            context_costs=to_costs(mixed),
            feature_sdfas=(),
            allowance_nats=0.0,
        )

    def sample(self) -> Symbols:
        """Return about 10,000 notes drawn from the paper's Sdfa as short strings, the same every time."""
        walks = self.sdfa.sample(400, 49, np.random.default_rng(0))
        return np.column_stack([walks, np.full(len(walks), CUT, np.intc)]).ravel()

    def commonest_figures(self, count: int) -> list[Figure]:
        """Return the figures that the paper's Sdfa plays most often, the commonest first."""
        runs = np.lib.stride_tricks.sliding_window_view(self.sample(), 2 * _FIGURE_STEPS)
        runs = runs[(runs[:, 0] >= FIRST_GAP) & (runs >= FIRST_INTERVAL).all(axis=1)]
        runs = runs[(TYPES[runs] == [1, 0] * _FIGURE_STEPS).all(axis=1)]
        intervals, gaps = INTERVALS[runs[:, 1::2] - FIRST_INTERVAL], GAP_TICKS[runs[:, 0::2] - FIRST_GAP]
        found = Counter(zip(map(tuple, intervals.tolist()), map(tuple, gaps.tolist()), strict=True))
        return [Figure(*figure, times / len(runs)) for figure, times in found.most_common(count)]


def _stored_name(alphabet: Alphabet) -> str:
    return "-".join(alphabet).replace(" ", "_")


@dataclass(frozen=True, eq=False)
class Background:
    """What "none of these" sounds like, and how far each automaton's evidence can be trusted."""

    music: StyleAutomata  # all styles pooled; small styles back off to it
    noise: StyleAutomata  # random notes
    weights: NDArray[np.float64]  # of each term of the evidence
    context_weights: NDArray[np.float64]  # of the context models when they are heard alone
    # One tune's notes are not independent: n of them are worth n / (1 + n / saturation_notes).
    saturation_notes: float

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return (
            prefixed("music", self.music.to_arrays())
            | prefixed("noise", self.noise.to_arrays())
            | {"weights": self.weights, "context_weights": self.context_weights}
            | {"saturation_notes": np.array(self.saturation_notes)}
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Background":
        return cls(
            StyleAutomata.from_arrays(section("music", arrays)),
            StyleAutomata.from_arrays(section("noise", arrays)),
            checked(arrays, "weights", np.float64, (len(TERM_FEATURES),), -10, 10),
            checked(arrays, "context_weights", np.float64, (len(context_models.CONTEXT_MODELS),), -10, 10),
            float(checked(arrays, "saturation_notes", np.float64, (), 1, 1e6)),
        )
