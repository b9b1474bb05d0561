from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Language:
    """A style's experts. models/language.py builds the arrays."""

    def __init__(self, arrays: dict[str, Any], weights: dict[str, Any], metrical: bool) -> None: ...

class Memory:
    """What the experts remember of one line."""

    belief: list[float]  # about the sub-style

    def __init__(self, language: Language, notes_per_beat: float = 2) -> None:
        """The line starts as if it had been moving at this pace."""
    def lay(self, tonic: int, rivals: int) -> None:
        """Put the TSTMMixM on this tonic. `rivals` has a bit for each sub-style that competes."""
    def copy(self) -> Memory: ...
    def hear(self, tick: int, pitch: int, place: int) -> None: ...
    def log_chances(self, tick: int, pitch: int, place: int) -> tuple[float, float, float]:
        """The scores of the best gap from this next note on, of its gap, and of its interval.

        With no emphasis the last two are log probabilities.
        """
    def opinions(
        self, tick: int, place: int, gaps: NDArray[np.float32], intervals: NDArray[np.float32]
    ) -> tuple[int, int, int]:
        """Fill two rows each with the phrase model's and the TSTMMixM's scores for a next note.

        Returns the short-term model's kind of match, or -1, and the gap and interval that it expects.
        """

class Tariff:
    """Every price but the language's. restyle/tariff.py builds them."""

    def __init__(self, prices: dict[str, Any]) -> None: ...

def search(
    memory: Memory,
    tariff: Tariff,
    setting: tuple[int, int, int, int, int, int, int, float, float, float, float],
    sources: list[tuple[int, int, int, int, int, bool, bool, bool, bool]],
    functions: NDArray[np.float32],
    places: Sequence[int],
    harmonies: Sequence[int],
    rubs: Sequence[bool],
    pedal: Sequence[bool],
    last: tuple[int, bool, bool],
    limits: tuple[int, int, float, int],
) -> tuple[float, list[tuple[int, int, int, bool]]]:
    """The best line's score, and each note's tick, pitch, match (an index, or -1) and whether it is foreign.

    Ticks count from the window's start. ext/search_types.pxi explains the fields.

    setting    start tick in the stream, seed, tonic, home bits, allowed bits, shortest ticks, closed
               tick, the factors on losing a note and on its own harmony, the price of straying, and
               the certainty of the key
    sources    each played note's tick, pitch, place, gap and last tick to fill, and whether it ends a
               phrase, must be matched, is already merged into a committed note, and follows a rest
    functions  [played note, degree]: the function model's scores
    harmonies  for each tick, the chord's twelve bits above the twelve of the sounding pitch classes
    last       how many played notes are used, and whether the last committed note is foreign, and as played
    limits     new paths kept at a tick, how many of them may have one pitch, the beam in nats, and the
               tick from which half as many are kept
    """

def relation_to(pitch: int, chord: int, sounding: int) -> int:
    """A pitch's index in `models.consonance.RELATIONS`, given two sets of pitch classes as bits."""
