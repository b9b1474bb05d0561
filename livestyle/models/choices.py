"""What a preset's YAML file can choose about restyling. Light to import: no NumPy."""

from dataclasses import dataclass, field
from typing import Literal

Method = Literal["m1", "m2", "m3", "elastic"]
MAX_AMOUNT = 2.0
MAX_SEED = 2**32 - 1


@dataclass(frozen=True, slots=True)
class PaperWeights:
    """The edit model's weights and scales (section 3.1 of the style conversion paper)."""

    function: float = 0.4  # α1
    pitch: float = 0.8  # α2
    onset: float = 0.8  # α3
    sigma_semitones: float = 0.7
    sigma_ticks: float = 3.0


@dataclass(frozen=True, slots=True)
class Choices:
    method: Method = "elastic"
    amount: float = 1.0  # 0 to 2; the player's amount multiplies it
    pitch: float = 1.0  # 0 to 2, like the next two: how far the amount reaches pitches,
    rhythm: float = 1.0  # onsets,
    density: float = 1.0  # and the number of notes
    mode: Literal["major", "minor"] | None = None  # None keeps the player's
    scale: tuple[int, ...] | None = None  # the only pitches allowed, in semitones above the tonic
    substyle: int | None = None  # one component of the mixture, from 0; None picks by the player's mode
    tonic_shift: int = 0  # semitones by which training misplaced the tonic
    seed: int = 0
    weights: PaperWeights = field(default_factory=PaperWeights)
    # How the style is played. None leaves each as it was learned.
    swing: float | None = None  # where the off-beat falls, as a share of the beat
    accents: tuple[tuple[float, ...], ...] | None = None  # for each beat in turn, the change in each division
    articulation: float | None = None  # the share of the time to the next note for which a note sounds
