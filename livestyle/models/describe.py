"""What a sub-style has learned, in a musician's words."""

import numpy as np

from livestyle.models.torus import Torus
from livestyle.music.key import SCALES
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS

DEGREE_NAMES = ("1", "b2", "2", "b3", "3", "4", "#4", "5", "b6", "6", "b7", "7")

_PENTATONIC = SCALES["major pentatonic"]
_SCALE_NAMES = {
    **{tuple(sorted((degree - tonic) % 12 for degree in _PENTATONIC)): "pentatonic" for tonic in _PENTATONIC},
    **{degrees: name for name, degrees in SCALES.items()},
}
_CHROMATIC_DEGREES = 10
_STRAY_SHARE = 0.005  # expected of a degree outside the scale

_GAP_NAMES = {
    2: "sextuplets",
    3: "sixteenths",
    4: "triplet eighths",
    6: "eighths",
    8: "triplet quarters",
    9: "dotted eighths",
    12: "quarters",
    18: "dotted quarters",
    24: "halves",
    36: "dotted halves",
    48: "whole notes",
}
_NOTABLE_SHARE = 0.15
_SYNCOPATED_SHARE = 0.05


def scale_name(torus: Torus) -> str:
    """Return the name of the scale that best explains the sub-style's degrees."""
    if len(torus.scale) >= _CHROMATIC_DEGREES:
        return "chromatic minor" if torus.minor else "chromatic major"

    def log_likelihood(degrees: tuple[int, ...]) -> float:
        inside = torus.degrees[list(degrees)].sum()
        return inside * np.log(inside / len(degrees)) + (1 - inside) * np.log(_STRAY_SHARE)

    degrees = torus.scale if torus.scale in _SCALE_NAMES else max(_SCALE_NAMES, key=log_likelihood)
    return _SCALE_NAMES[degrees] if degrees == torus.scale else f"mostly {_SCALE_NAMES[degrees]}"


def scale_words(torus: Torus) -> str:
    """Return the scale's name and degrees, such as `major pentatonic (1 2 3 5 6)`."""
    return f"{scale_name(torus)} ({' '.join(DEGREE_NAMES[degree] for degree in torus.scale)})"


def syncopation(torus: Torus) -> float:
    """Return the share of notes that start off the beat and have no note on the next beat."""
    if not torus.metrical:
        return 0.0
    past_beat = np.arange(CYCLE_TICKS)[:, None] % BEAT_TICKS
    crosses = (past_beat > 0) & (past_beat + np.arange(1, CYCLE_TICKS + 1) > BEAT_TICKS)
    return float(torus.places @ (torus.gap_transition * crosses).sum(axis=1))


def rhythm_words(torus: Torus) -> str:
    """Return a description such as `eighths and sixteenths, syncopated`. Any beat is called a quarter."""
    shares = torus.places @ torus.gap_transition
    named = sorted(_GAP_NAMES, key=lambda gap: -shares[gap - 1])
    names = [_GAP_NAMES[gap] for gap in named[:3] if shares[gap - 1] >= _NOTABLE_SHARE] or ["mixed lengths"]
    lengths = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    if not torus.metrical:
        return f"{lengths}, with no pulse"
    return f"{lengths}, syncopated" if syncopation(torus) >= _SYNCOPATED_SHARE else lengths
