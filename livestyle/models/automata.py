"""A style's automata, and the background that they are heard against."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.models import context_models
from livestyle.models.arrays import Arrays, checked, prefixed, section
from livestyle.models.coding import FIRST_GAP, FIRST_INTERVAL, GAP_TICKS, INTERVALS, TYPES
from livestyle.models.sdfa import CUT, Sdfa, Symbols
from livestyle.music.meter import CYCLE_TICKS, Meter

_FIGURE_STEPS = 3


class Figure(NamedTuple):
    """Four notes, as the steps between them."""

    intervals: tuple[int, ...]
    gap_ticks: tuple[int, ...]
    share: float  # of the notes, that begin this figure


class Setting(NamedTuple):
    """What generation needs, and intervals and gaps cannot say. Degrees count from the major tonic."""

    meter: Meter
    placed_gaps: NDArray[np.float32]  # how often each gap follows a note at each place
    degrees: NDArray[np.float32]  # each one's share of the notes
    final_degree: int


@dataclass(frozen=True, eq=False)
class StyleAutomata:
    sdfa: Sdfa  # the paper's automaton
    alpha: float  # with which its states were merged, in nats
    held_out_bits: float  # a note, under the Sdfa; NaN if too few tunes were given to hold any out
    costs: NDArray[np.uint8]  # the further automata, a cell each: see context_models.py
    setting: Setting

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        meter, placed_gaps, degrees, final_degree = self.setting
        return prefixed("sdfa", self.sdfa.to_arrays()) | {
            "alpha": np.array(self.alpha),
            "held_out_bits": np.array(np.nan_to_num(self.held_out_bits)),
            "costs": self.costs,
            "meter": np.array([meter.numerator, meter.denominator]),
            "placed_gaps": placed_gaps,
            "degrees": degrees,
            "final_degree": np.array(final_degree),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "StyleAutomata":
        return cls(
            Sdfa.from_arrays(section("sdfa", arrays), TYPES),
            float(checked(arrays, "alpha", np.float64, (), 0, 1e6)),
            float(checked(arrays, "held_out_bits", np.float64, (), 0, 1e6)) or np.nan,
            checked(arrays, "costs", np.uint8, (context_models.CELL_COUNT,), 0, 255),
            Setting(
                Meter(*checked(arrays, "meter", np.int64, (2,), 1, 256).tolist()),
                checked(arrays, "placed_gaps", np.float32, (CYCLE_TICKS, len(GAP_TICKS)), 0, 2**31),
                checked(arrays, "degrees", np.float32, (12,), 1e-9, 1),
                int(checked(arrays, "final_degree", np.int64, (), 0, 11)),
            ),
        )

    @staticmethod
    def blend(parts: Sequence[tuple["StyleAutomata", float]]) -> "StyleAutomata":
        """A weighted mixture. The heaviest gives the setting and the states, counted on samples of all."""
        total = sum(weight for _, weight in parts)
        shares = [(part, weight / total) for part, weight in parts]
        heaviest = max(parts, key=lambda part: part[1])[0]
        counts = np.sum([share * heaviest.sdfa.count(part.sample()) for part, share in shares], axis=0)
        mixed = np.sum(
            [share * context_models.to_probabilities(part.costs) for part, share in shares], axis=0
        )
        return replace(
            heaviest,
            sdfa=heaviest.sdfa.with_counts(counts),
            held_out_bits=np.nan,
            costs=context_models.to_costs(mixed),
        )

    def sample(self) -> Symbols:
        """Strings of about 10,000 notes in all from the Sdfa, the same every time."""
        walks = self.sdfa.sample(400, 49, np.random.default_rng(0))
        return np.column_stack([walks, np.full(len(walks), CUT, np.intc)]).ravel()

    def commonest_figures(self, count: int) -> list[Figure]:
        """Those that the Sdfa plays most."""
        runs = np.lib.stride_tricks.sliding_window_view(self.sample(), 2 * _FIGURE_STEPS)
        runs = runs[(runs[:, 0] >= FIRST_GAP) & (runs >= FIRST_INTERVAL).all(axis=1)]
        runs = runs[(TYPES[runs] == [1, 0] * _FIGURE_STEPS).all(axis=1)]
        intervals, gaps = INTERVALS[runs[:, 1::2] - FIRST_INTERVAL], GAP_TICKS[runs[:, 0::2] - FIRST_GAP]
        found = Counter(zip(map(tuple, intervals.tolist()), map(tuple, gaps.tolist()), strict=True))
        return [Figure(*figure, times / len(runs)) for figure, times in found.most_common(count)]


@dataclass(frozen=True, eq=False)
class Background:
    """What "none of these" sounds like, and how far each automaton's evidence can be trusted."""

    music: StyleAutomata  # all styles pooled; small styles back off to it
    noise: StyleAutomata  # random notes
    weights: NDArray[np.float64]  # of each view's log likelihood, with the Sdfa's last
    # One tune's notes are not independent: n of them are worth n / (1 + n / saturation_notes).
    saturation_notes: float

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return (
            prefixed("music", self.music.to_arrays())
            | prefixed("noise", self.noise.to_arrays())
            | {"weights": self.weights, "saturation_notes": np.array(self.saturation_notes)}
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Background":
        return cls(
            StyleAutomata.from_arrays(section("music", arrays)),
            StyleAutomata.from_arrays(section("noise", arrays)),
            checked(arrays, "weights", np.float64, (len(context_models.VIEWS) + 1,), -10, 10),
            float(checked(arrays, "saturation_notes", np.float64, (), 1, 1e6)),
        )
