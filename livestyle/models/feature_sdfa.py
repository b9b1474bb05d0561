"""Sdfas over richer alphabets than the paper's, which give over half of the detector's evidence.

An alphabet is a few features. A melody's string holds those features of each note in turn, just as the
paper's holds a duration and an interval, and MDI learns the states from each style's own strings.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.note_features import FEATURES
from livestyle.models.arrays import Arrays, checked
from livestyle.models.costs import Costs, to_probabilities
from livestyle.models.note_features import UNKNOWN
from livestyle.models.sdfa import CUT, Symbols

Alphabet = tuple[str, ...]

# Chosen one by one from about sixty, by what each added in cross-validation. Stored models depend on this.
ALPHABETS: tuple[Alphabet, ...] = (
    ("gap", "interval"),
    ("interval",),
    ("skip", "strength"),
    ("place", "motion"),
    ("strength", "pace", "contour"),
    ("top", "motion"),
    ("flats", "sharps"),
    ("thirds", "strength"),
    ("place",),
    ("gap", "rest"),
    ("rest", "gap", "strength"),
    ("beat echo", "bar echo"),
    ("bar echo", "contour"),
    ("phrase echo", "strength"),
    ("bar motion", "strength"),
    ("phrase motion", "pace"),
)
MAX_STATES = 4000
STRETCH_NOTES = 48  # tunes are learned in stretches of this length, because listening starts in mid-tune
_SAMPLE_STRETCHES = 1500


def width(alphabet: Alphabet) -> int:
    """Return the number of columns in an automaton's tables: the most values of any feature, and unknown."""
    return 1 + max(FEATURES[name] for name in alphabet)


@dataclass(frozen=True, eq=False)
class FeatureSdfa:
    """Tables by state and symbol, with state 0 as the start. A symbol is the value of a feature.

    Each state reads one of the alphabet's features. The column for UNKNOWN holds the cost of the feature
    being unknown, which is never evidence. The other columns hold each value's cost given that it is known.
    """

    alphabet: Alphabet
    destinations: NDArray[np.int16]
    costs: Costs
    # The costs of all styles pooled, in these same states. A style with many tunes learns more states and
    # so predicts any music better; subtracting these leaves what is particular to the style.
    pooled_costs: Costs

    def to_arrays(self) -> Arrays:
        return {"destinations": self.destinations, "costs": np.stack([self.costs, self.pooled_costs])}

    @classmethod
    def from_arrays(cls, arrays: Arrays, alphabet: Alphabet) -> "FeatureSdfa":
        stored_states = np.shape(arrays.get("destinations", ()))[:1] or (1,)
        shape = (min(max(stored_states[0], 1), MAX_STATES), width(alphabet))
        destinations = checked(arrays, "destinations", np.int16, shape, 0, shape[0] - 1)
        return cls(alphabet, destinations, *checked(arrays, "costs", np.uint8, (2, *shape), 0, 255))

    @cached_property
    def sample(self) -> Symbols:
        """Stretches drawn from the automaton, each closed by CUT, and the same every time.

        Training uses them in place of the tunes that this automaton learned from, which are not kept.
        """
        chances = to_probabilities(self.costs)
        known = chances[:, UNKNOWN + 1 :]
        known *= (1 - chances[:, [UNKNOWN]]) / known.sum(axis=1, keepdims=True)
        # State n's share of the number line runs from n to n + 1, so one search draws for every walk.
        limits = (chances.cumsum(axis=1).clip(0, 1) + np.arange(len(chances))[:, None]).ravel()
        generator, states = np.random.default_rng(0), np.zeros(_SAMPLE_STRETCHES, np.intp)
        strings = np.full((_SAMPLE_STRETCHES, STRETCH_NOTES * len(self.alphabet) + 1), CUT, np.intc)
        for step, name in enumerate(self.alphabet * STRETCH_NOTES):
            drawn = limits.searchsorted(states + generator.random(len(states))) - states * chances.shape[1]
            strings[:, step] = symbols = drawn.clip(0, FEATURES[name])
            states = self.destinations[states, symbols].astype(np.intp)
        return strings.ravel()
