"""Remembers how each bar was restyled, so that a repeat or a sequence is answered in kind."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from livestyle.restyle.line import Played, Step

ANY, SILENT = -1, 128  # at a tick, in place of the pitch to favour
_REMEMBERED_BARS = 128

_Shape = tuple[tuple[int, ...], tuple[int, ...]]


class Echoes:
    def __init__(self) -> None:
        # By shape: the pitches played, and each restyled note's tick and pitch.
        self._bars: dict[_Shape, dict[tuple[int, ...], list[tuple[int, int]]]] = {}
        self._rhythms: list[tuple[tuple[int, ...], tuple[int, ...]]] = []  # played and restyled, lately

    def remember(self, played: Sequence[Played], steps: Sequence[Step], origin_tick: int) -> None:
        rhythms = (tuple(note.tick - origin_tick for note in line) for line in (played, steps))
        self._rhythms = [*self._rhythms[-11:], (next(rhythms), next(rhythms))]
        if len(played) < 2:
            return
        shape = _shape(played, origin_tick)
        versions = self._bars[shape] = self._bars.pop(shape, {})
        versions.setdefault(tuple(n.pitch for n in played), [(s.tick - origin_tick, s.pitch) for s in steps])
        for table in (self._bars, versions):
            if len(table) > _REMEMBERED_BARS:
                del table[next(iter(table))]  # type: ignore[arg-type]

    def stale_rhythm(self, sameness: float) -> tuple[int, ...] | None:
        """A rhythm that one more bar would make commoner than both the style and the player have it."""
        if not self._rhythms:
            return None
        played, restyled = (Counter(rhythms).most_common(1)[0] for rhythms in zip(*self._rhythms, strict=True))
        return restyled[0] if restyled[1] > max(played[1] - 1, sameness * (len(self._rhythms) + 1), 1) else None

    def recall(self, played: Sequence[Played], origin_tick: int, bar_ticks: int) -> NDArray[np.int32]:
        """For each tick of the bar, what a bar of the same shape became."""
        versions = self._bars.get(_shape(played, origin_tick))
        if not versions:
            return np.full(bar_ticks, ANY, np.int32)
        pitches = tuple(note.pitch for note in played)
        model = pitches if pitches in versions else next(reversed(versions))
        echoes = np.full(bar_ticks, SILENT, np.int32)
        for tick, pitch in versions[model]:
            if tick < bar_ticks:
                under = max(0, sum(note.tick - origin_tick <= tick for note in played) - 1)
                echoes[tick] = min(max(pitch + pitches[under] - model[under], 0), 127)
        return echoes


def _shape(played: Sequence[Played], origin_tick: int) -> _Shape:
    """The rhythm and the moves, with major and minor seconds, or thirds, alike."""
    moves = (after.pitch - before.pitch for before, after in pairwise(played))
    return (
        tuple(note.tick - origin_tick for note in played),
        tuple((abs(move) + 1) // 2 * (1 if move > 0 else -1) for move in moves),
    )
