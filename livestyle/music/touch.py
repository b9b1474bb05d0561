"""How far from their ticks people play. The quantiser and the beat tracker share this one model."""

from typing import NamedTuple


class Touch(NamedTuple):
    """One way of playing. Its timing errors follow Student's t with 7 degrees of freedom."""

    error_seconds: float  # the scale of that distribution
    carry: float  # the share of an error that the next note keeps
    strays: float  # the density, for each tick, of notes that land anywhere
    share: float  # of all playing


SEQUENCED = Touch(0.001, 0.0, 0.1, 0.03)
SHIFTED = Touch(0.004, 0.9, 0.02, 0.01)
TIGHT = Touch(0.009, 0.0, 0.002, 0.1)
USUAL = Touch(0.018, 0.0, 0.0, 0.55)
LOOSE = Touch(0.030, 0.0, 0.0, 0.15)
SWAYING = Touch(0.016, 0.7, 0.0, 0.08)
RUBATO = Touch(0.040, 0.6, 0.0, 0.08)
TOUCHES = (SEQUENCED, SHIFTED, TIGHT, USUAL, LOOSE, SWAYING, RUBATO)
