from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Table = NDArray[np.float32]
_Beats = Sequence[tuple[float, float, int, int]]
_Sounds = Sequence[tuple[float, float, int, bool]]

class Chain:
    def __init__(
        self, by_class: _Table, by_context: _Table, output: _Table, change: _Table, moves: _Table
    ) -> None: ...

class Listener:
    def __init__(self, chains: list[Chain], triads: list[int], chord_bits: list[int]) -> None: ...
    def hear(
        self, memory: bytes, beats: _Beats, sounds: _Sounds, now_ticks: float, settle: int, locked: int
    ) -> tuple[list[tuple[int, int, int, float, int]], bytes]: ...

def fresh_memory() -> bytes: ...
def features(beats: _Beats, sounds: _Sounds, heard_ticks: Sequence[float]) -> tuple[_Table, _Table]: ...
