from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIZES: dict[str, int]  # of the two sets of cues, and of the network's layers

def assign(
    weights: NDArray[np.float32],
    presses: Sequence[Any],
    state: tuple[Any, ...],
    now: float,
    quarter_seconds: float,
    settle: int,
) -> tuple[bytes, dict[int, int], tuple[Any, ...]]:
    """The work of `livestyle.engine.input.roles.assign_roles`, in plain values."""

def describe(
    rows: NDArray[np.float64], quarter_seconds: float, cues: NDArray[np.float32], views: NDArray[np.int32]
) -> None:
    """Write what the network would be told about each press, for fitting it.

    A row is onset, end, pitch, velocity, channel and the moment of the decision, with times in seconds.
    A view is the index of the last press of hindsight, and the doubts: 1 for two hands, 2 for a stray note.
    """
