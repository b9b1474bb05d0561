"""Moves a line's expression in time with its notes: bends, pressure and breath."""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from operator import itemgetter

from livestyle.music.presses import Press

_KEPT_PRESSES = 48


@dataclass(slots=True)
class _Cover:
    """The time that all the notes made from one press take up."""

    press: Press
    start: float
    end: float | None


class Alignment:
    """Stretches what was played during each press over the notes that it became. Times are in quarters."""

    def __init__(self) -> None:
        self._covers: deque[_Cover] = deque(maxlen=_KEPT_PRESSES)

    @property
    def last_press(self) -> Press | None:
        return self._covers[-1].press if self._covers else None

    def copy(self) -> "Alignment":
        other = Alignment()
        other._covers = self._covers.copy()
        return other

    def add(self, press: Press, start: float, end: float | None) -> None:
        covers = self._covers
        if covers and covers[-1].press is press:
            start = covers.pop().start
        covers.append(_Cover(press, start, end))

    def end_last(self, end: float | None) -> None:
        self._covers[-1].end = end

    def moved(self, times: list[float]) -> list[float]:
        """Return where each of these times of the input falls in the restyled line."""
        return _along(self._knots(), times)

    def played(self, times: list[float]) -> list[float]:
        """Return the time of the input that falls at each of these times of the restyled line."""
        return _along([(heard, played) for played, heard in self._knots()], times)

    def _knots(self) -> list[tuple[float, float]]:
        """Return pairs of a played time and a restyled one, rising in both."""
        knots: list[tuple[float, float]] = []
        for index, cover in enumerate(self._covers):
            press, start, end = cover.press, cover.start, cover.end
            later = self._covers[index + 1] if index + 1 < len(self._covers) else None
            if not knots or (press.onset > knots[-1][0] and start >= knots[-1][1]):
                knots.append((press.onset, start))
            if press.end is None or end is None or press.end <= knots[-1][0] or end < knots[-1][1]:
                continue
            # More notes may yet come from the last press, so what was played in it is not hurried.
            if (press.end < later.press.onset and end <= later.start) if later else end > press.end:
                knots.append((press.end, end))
        return knots


def _along(knots: list[tuple[float, float]], times: list[float]) -> list[float]:
    """Return the new time for each old one, on straight lines between pairs of an old time and a new one."""
    found = []
    for time in times:
        index = bisect_right(knots, time, key=itemgetter(0))
        if index == 0:
            found.append(min(time, knots[0][1]) if knots else time)
        elif index == len(knots):
            found.append(max(time, knots[-1][1]))
        else:
            (old, new), (next_old, next_new) = knots[index - 1 : index + 1]
            found.append(new + (time - old) * (next_new - new) / (next_old - old))
    return found
