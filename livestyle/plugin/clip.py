"""What the host has played lately, kept so that it can be restyled again."""

from bisect import bisect_left, bisect_right
from operator import itemgetter

from livestyle.engine.events import Message
from livestyle.music.timeline import MS_NS
from livestyle.plugin.song import Mark, Song
from livestyle.plugin.values import Values

# A host may round a note on a loop's first beat to the frame before the wrap.
_ROUNDING_NS = MS_NS // 20
_TIME = itemgetter(0)

Happening = tuple[int, Mark | Values | bytes]


class Clip:
    """Times are those of the input. The first values also hold for all earlier time."""

    def __init__(self, values: Values) -> None:
        self.song = Song()
        self._values: list[tuple[int, Values]] = [(-(1 << 62), values)]
        self._messages: list[Message] = []

    def play(self, message: Message) -> None:
        self._messages.append(message)

    def set(self, time_ns: int, values: Values) -> bool:
        """Returns whether the values differ from those at that time."""
        if values == self.values_at(time_ns):
            return False
        del self._values[bisect_left(self._values, time_ns, key=_TIME) :]
        self._values.append((time_ns, values))
        return True

    def values_at(self, time_ns: int) -> Values:
        return self._values[max(bisect_right(self._values, time_ns, key=_TIME) - 1, 0)][1]

    def between(self, start_ns: int, end_ns: int) -> list[Happening]:
        """Returns all that happened from `start_ns` until just before `end_ns`, in order."""
        marks = self.song.between(start_ns + _ROUNDING_NS, end_ns + _ROUNDING_NS)
        happenings: list[Happening] = [(mark.time_ns - _ROUNDING_NS, mark) for mark in marks]
        for timed in (self._values, self._messages):
            happenings += timed[
                bisect_left(timed, start_ns, key=_TIME) : bisect_left(timed, end_ns, key=_TIME)
            ]
        return sorted(happenings, key=_TIME)

    def run_start(self, earliest_ns: int, time_ns: int) -> int:
        """Returns the start of the run that `time_ns` is in, but nothing before `earliest_ns`."""
        starts = [
            mark.time_ns - _ROUNDING_NS for mark in self.song.between(earliest_ns, time_ns) if mark.fresh
        ]
        return max([earliest_ns, *starts])

    def forget(self, before_ns: int) -> None:
        self.song.forget(before_ns)
        del self._values[: max(bisect_right(self._values, before_ns, key=_TIME) - 1, 0)]
        del self._messages[: bisect_left(self._messages, before_ns, key=_TIME)]
