"""Remembers how bars were restyled: a repeat is answered in kind, and nothing else repeats for ever."""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import pairwise

from livestyle.restyle.line import GridNote, Step

ANY, SILENT = -1, 128  # at a tick, in place of the pitch to favour
_REMEMBERED_BARS = 256
_RHYTHM_BARS = 12

_Ticks = tuple[int, ...]
_Shape = tuple[_Ticks, tuple[int, ...]]
_Answer = tuple[tuple[int, ...], list[tuple[int, int]]]  # the pitches played; each restyled tick and pitch


class Repeats:
    def __init__(self) -> None:
        # Each bar is filed under its exact pitches and under its shape; the least recent comes first.
        self._answers: dict[_Shape, _Answer] = {}
        self._played_rhythms: deque[_Ticks] = deque(maxlen=_RHYTHM_BARS)
        self._restyled_rhythms: deque[_Ticks] = deque(maxlen=_RHYTHM_BARS)

    def remember(self, played: Sequence[GridNote], steps: Sequence[Step], origin_tick: int) -> None:
        if not played:
            return
        exact, shape = _keys(played, origin_tick)
        self._played_rhythms.append(exact[0])
        self._restyled_rhythms.append(tuple([step.tick - origin_tick for step in steps]))
        if len(played) > 1:
            answer = exact[1], [(step.tick - origin_tick, step.pitch) for step in steps]
            for key in (exact, shape):
                self._answers[key] = self._answers.pop(key, answer)
            while len(self._answers) > 2 * _REMEMBERED_BARS:
                del self._answers[next(iter(self._answers))]

    def recall(self, played: Sequence[GridNote], origin_tick: int, bar_ticks: int) -> list[int] | None:
        """For each tick of the bar, what the same bar became, or else one of the same shape."""
        exact, shape = _keys(played, origin_tick)
        answer = self._answers.get(exact) or self._answers.get(shape)
        if answer is None:
            return None
        ticks, pitches = exact
        echoes = [SILENT] * bar_ticks
        under = 0
        for tick, pitch in answer[1]:
            while under + 1 < len(ticks) and ticks[under + 1] <= tick:
                under += 1
            if tick < bar_ticks:
                echoes[tick] = min(max(pitch + pitches[under] - answer[0][under], 0), 127)
        return echoes

    def stale_rhythm(self, sameness: float) -> _Ticks | None:
        """A rhythm that one more bar would make commoner than both the style and the player have it."""
        if not self._restyled_rhythms:
            return None
        rhythm, count = Counter(self._restyled_rhythms).most_common(1)[0]
        if count <= max(1, sameness * (len(self._restyled_rhythms) + 1)):
            return None
        return rhythm if count >= max(Counter(self._played_rhythms).values()) else None


def _keys(played: Sequence[GridNote], origin_tick: int) -> tuple[_Shape, _Shape]:
    """The rhythm with the pitches, and with the moves alone: major and minor seconds, or thirds, alike."""
    ticks = tuple([note.tick - origin_tick for note in played])
    pitches = tuple([note.pitch for note in played])
    moves = tuple([(b - a + (b > a)) // 2 for a, b in pairwise(pitches)])
    return (ticks, pitches), (ticks, moves)
