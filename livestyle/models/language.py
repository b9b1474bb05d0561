"""A style's language model: its phrase model, its TSTMMixM and the short-term model, with their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.search import Language
from livestyle.models.arrays import Arrays, checked
from livestyle.models.backoff import Floats, normalised
from livestyle.models.counts import CELL_SHAPE
from livestyle.models.phrase import GAPS, INTERVALS, WIDEST_SEMITONES, Network, Table
from livestyle.models.steps import NOWHERE, PLACES
from livestyle.models.torus import Mixture
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS

RECALLS = 8  # kinds of match that the short-term model tells apart
MAX_WEIGHT = 20.0
_PAUSE_SHARE = 0.005  # of the TSTMMixM's own chance of a long gap, which the other experts cannot take away
_PAUSE_CHANCE = 1e-5  # likewise, shared among the places where the style has notes
# A style avoids a degree if it has less than this share of the source's chance of it, plus a little.
_AVOIDED_SHARE, _RARE_DEGREE = 0.75, 0.015
_READOUT_PADDING = 0, 3  # the search multiplies four rows at a time
_WHOLE_STEPS = 8191  # the largest weight, once the network's matrices are rounded to whole numbers


@dataclass(frozen=True, eq=False)
class Experts:
    """How much each expert's opinion counts. Training fits these to held-out notes."""

    gap: Table  # the phrase model, the TSTMMixM, and then a bonus for each kind of recalled gap
    # The phrase model, the TSTMMixM, and the TSTMMixM with its key forgotten, which takes back what both
    # know about intervals. Then bonuses for each kind of recalled interval: of its size, and exactly.
    interval: Table

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Experts":
        return cls(
            checked(arrays, "gap", np.float32, (2 + RECALLS,), -MAX_WEIGHT, MAX_WEIGHT),
            checked(arrays, "interval", np.float32, (3 + 2 * RECALLS,), -MAX_WEIGHT, MAX_WEIGHT),
        )


class Emphasis(NamedTuple):
    """Factors on the fitted weights. The default leaves the model as it was fitted."""

    sharpness: float = 1.0  # on the experts' joint log probability
    phrase: float = 1.0
    torus: float = 1.0
    recalled_gap: float = 1.0
    recalled_interval: float = 1.0
    # These two favour what sets the style apart from the played one.
    contrast: float = 0.0  # on the phrase model's odds against the source's
    avoidance: float = 0.0  # on the TSTMMixM's, for the degrees that the style avoids


class Knowledge(NamedTuple):
    """The two models that know a style, as the short-term model does not."""

    phrase: Network
    mixture: Mixture


def compiled(own: Knowledge, experts: Experts, source: Knowledge, emphasis: Emphasis) -> Language:
    """Return the three experts in the form that the search reads."""
    gap, interval, torus = experts.gap, experts.interval, emphasis.torus
    weights = {
        "sharpness": emphasis.sharpness,
        "contrast": emphasis.phrase * emphasis.contrast,
        "avoidance": torus * emphasis.avoidance,
        "gap_phrase": emphasis.phrase * gap[0],
        "gap_torus": torus * gap[1],
        "gap_recall": (emphasis.recalled_gap * gap[2:]).tolist(),
        "interval_phrase": emphasis.phrase * interval[0],
        "interval_torus": torus * interval[1],
        "interval_keyless": torus * interval[2],
        "size_recall": (emphasis.recalled_interval * interval[3 : 3 + RECALLS]).tolist(),
        "interval_recall": (emphasis.recalled_interval * interval[3 + RECALLS :]).tolist(),
    }
    networks = {"phrase": _network_arrays(own.phrase), "source": _network_arrays(source.phrase)}
    arrays = networks | _torus_arrays(own.mixture) | {"log_avoided": _log_avoided(source.mixture)}
    return Language(arrays, weights, own.mixture.metrical)


def log_keyless(mixture: Mixture) -> Table:
    """For each interval, the log chance that the TSTMMixM gives its pitch class, averaged over degrees."""
    pairs = np.sum(
        [torus.weight * torus.degrees[:, None] * torus.pitch_transition for torus in mixture.components], 0
    )
    left = np.arange(12)[:, None]
    chances = pairs[left, (left + np.arange(INTERVALS) - WIDEST_SEMITONES) % 12].sum(axis=0) / pairs.sum()
    chances[[0, -1]] = 1 / 12
    return np.log(chances).astype(np.float32)


def surprise_nats(mixture: Mixture) -> float:
    """Return how hard the style's next gap and pitch class are to guess, on average."""

    def entropy(shares: Floats, rows: Floats) -> float:
        return -float(shares @ (rows * np.log(rows)).sum(axis=1))

    return sum(
        torus.weight
        * (entropy(torus.places, torus.gap_transition) + entropy(torus.degrees, torus.pitch_transition))
        for torus in mixture.components
    )


def onset_shares(mixture: Mixture) -> Floats:
    """Return the share of the style's notes that start at each place."""
    return np.sum([torus.weight * torus.places for torus in mixture.components], axis=0)


def rivals(mixture: Mixture, leader: int) -> int:
    """A bit for each sub-style of the leader's mode that divides the beat as most of the style does."""
    tori = mixture.components
    in_threes = [
        bool(torus.places[4::BEAT_TICKS].sum() > torus.places[6::BEAT_TICKS].sum()) for torus in tori
    ]
    usually = np.average(in_threes, weights=[torus.weight for torus in tori]) > 0.5
    of_mode = [index for index, torus in enumerate(tori) if torus.minor == tori[leader].minor]
    return as_bits([index for index in of_mode if in_threes[index] == usually] or of_mode)


def as_bits(numbers: Sequence[int] | frozenset[int]) -> int:
    return sum([1 << number for number in numbers])


def _log_avoided(source: Mixture) -> Table:
    """[degree, interval]: the log chance under which a style counts as avoiding that step."""
    shares = [torus.weight for torus in source.components]
    pitch = np.average([torus.pitch_transition for torus in source.components], 0, shares)
    left = np.arange(12)[:, None]
    degrees = pitch[left, (left + np.arange(INTERVALS) - WIDEST_SEMITONES) % 12]
    degrees[:, [0, -1]] = 1 / 12
    return np.log(_AVOIDED_SHARE * degrees + _RARE_DEGREE).astype(np.float32)


def _pauses(places: Floats, rhythm: Floats) -> Table:
    """[place, gap - 1]: a least chance for each long gap. The player may rest where the style never does."""
    gaps = np.arange(1, GAPS + 1)
    landings = places[(np.arange(PLACES)[:, None] + gaps) % CYCLE_TICKS] * (gaps >= BEAT_TICKS)
    landings[NOWHERE] = (gaps >= BEAT_TICKS) * (gaps % 6 == 0)
    landings[:, -1] = landings.sum(axis=1) / 3
    own = np.hstack([rhythm, rhythm[:, -1:]]) * (gaps >= BEAT_TICKS)
    return (_PAUSE_SHARE * own + _PAUSE_CHANCE * normalised(landings) + 1e-8).astype(np.float32)


def _network_arrays(network: Network) -> dict[str, Any]:
    heard = network.heard.copy()
    heard[:INTERVALS] += network.gate_bias
    arrays: dict[str, Any] = {
        "heard": heard,
        "readout_bias": np.pad(network.readout_bias, _READOUT_PADDING),
        "landing": network.landing,
        "interval": np.hstack([network.interval, np.zeros_like(network.interval[:, :1])]),  # whole vectors
        "interval_bias": np.append(network.interval_bias, np.float32(0)),
    }
    readout = np.pad(network.readout, ((0, 0), _READOUT_PADDING))
    for name, matrix in (("recurrent", network.recurrent), ("readout", readout)):
        unit = max(float(abs(matrix).max()), 1e-6) / _WHOLE_STEPS
        arrays |= {name: np.rint(matrix.T / unit).astype(np.int16), f"{name}_unit": unit}
    return arrays


def _torus_arrays(mixture: Mixture) -> dict[str, Any]:
    """Each torus as P(gap | place, degree) and P(next degree | place, degree, gap).

    Where no sub-style has counts, the second is the PcMM's row for the degree, and those are rows 0 to 11.
    """
    tori, shape = mixture.components, (PLACES, 12, CYCLE_TICKS)
    cells = [np.unravel_index(torus.counts.cells, CELL_SHAPE) for torus in tori]
    contexts = [np.ravel_multi_index((place, degree, gap), shape) for place, gap, _, degree in cells]
    seen = np.flatnonzero(np.bincount(np.concatenate(contexts)))
    rows = np.broadcast_to(np.arange(12, dtype=np.int32)[:, None], shape).copy()
    rows.ravel()[seen] = 12 + np.arange(len(seen))
    gaps = np.empty((PLACES, 12, len(tori), CYCLE_TICKS), np.float32)
    degrees = np.empty((12 + len(seen), len(tori), 12), np.float32)
    for index, (torus, context, (_, _, interval, degree)) in enumerate(
        zip(tori, contexts, cells, strict=True)
    ):
        unseen = torus.smoothed.backoff[..., None] * torus.smoothed.rhythm[:, None]
        joint = unseen.ravel()[seen, None] * torus.pitch_transition[seen // CYCLE_TICKS % 12]
        joint[rows.ravel()[context] - 12, (degree + interval) % 12] = torus.smoothed.seen
        unseen.ravel()[seen] = totals = joint.sum(axis=1)
        gaps[:, :, index] = unseen
        degrees[:12, index], degrees[12:, index] = torus.pitch_transition, joint / totals[:, None]
    places = onset_shares(mixture)
    return {
        "prior": np.array([torus.weight for torus in tori]),
        "torus_gaps": gaps,
        "torus_rows": rows,
        "torus_degrees": degrees,
        "switches": normalised(mixture.switches[:, :, 0]).astype(np.float32),
        "log_keyless": log_keyless(mixture),
        "pauses": _pauses(places, np.sum([torus.weight * torus.smoothed.rhythm for torus in tori], axis=0)),
        "log_places": np.append(np.log(places / places.max()), 0).astype(np.float32),
    }
