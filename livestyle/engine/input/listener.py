"""Makes sense of the input: which notes are each part's melody, their rhythm, and the key.

It follows the same rule as the restyler. The latest bars are read again as more is heard, and what is
old enough, or is about to be played back, is settled.
"""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from livestyle.engine.input.bars import InputBar, Reading
from livestyle.engine.input.line_reader import LineReader
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.key import Key
from livestyle.music.presses import Press
from livestyle.restyle.key_tracker import KeyTracker
from livestyle.restyle.line import played_notes

_SAME_QUARTERS = 1e-6


class Listener:
    """Hears one run of bars, from a first note to a long silence."""

    def __init__(self, general: General, source: Preset | None, parts: int, keys: KeyTracker) -> None:
        self._readers = [LineReader(general.rhythm_prior) for _ in range(parts)]
        self._keys, self._source = keys, source
        self._bars: list[InputBar] = []  # those that are not settled
        self._readings: WeakKeyDictionary[InputBar, Reading] = WeakKeyDictionary()
        self._keyed: InputBar | None = None
        self._origin = 0
        self._hearing = keys.hearing()

    @property
    def parts(self) -> int:
        return len(self._readers)

    @property
    def key(self) -> Key | None:
        return self._hearing.key if self._hearing else None

    def suits(self, source: Preset | None, parts: int) -> bool:
        return source is self._source and parts == self.parts

    def lock_key(self, key: Key | None) -> None:
        self._keys.locked = key
        self._hearing = self._keys.hearing()

    def open(self, bar: InputBar) -> None:
        if not self._bars or self._bars[-1] is not bar:
            self._bars.append(bar)

    def add(self, press: Press, part: int | None) -> None:
        """Hear a press that is in one of the open bars."""
        if part is not None and part < len(self._readers):
            self._readers[part].add(press)

    def reading(self, bar: InputBar) -> Reading:
        """Return what was made of a bar when `listen` was last called."""
        return self._readings[bar]._replace(hearing=self._hearing)

    def listen(
        self, now: float, settle_until: float, quarter_seconds: Callable[[InputBar], float]
    ) -> list[InputBar]:
        """Bring the readings up to date. Returns the bars that have too many notes to restyle."""
        if not (bars := self._bars):
            return []
        seconds = [quarter_seconds(bar) for bar in bars]
        for reader in self._readers:
            reader.sort(now, seconds[-1], settle_until)
        flooded = []
        for bar, *parts in zip(bars, *[reader.read(bars, seconds) for reader in self._readers], strict=True):
            lines = tuple([part.line for part in parts])
            untouched = tuple([press for part in parts for press in part.untouched])
            others: tuple[Press, ...] = ()
            if len(lines[0].presses) < len(bar.presses):
                taken = {*untouched, *[p for line in lines for p in line.presses]}
                taken.update([copy for line in lines for copy, _ in line.copies])
                others = tuple([press for press in bar.presses if press not in taken])
            self._readings[bar] = Reading(lines, others, untouched, None)
            if any(part.flooded for part in parts):
                flooded.append(bar)
        if len(bars) > 1 and bars[-2] is not self._keyed:
            self._keyed, grid = bars[-2], self._readings[bars[-2]].lines[0].grid
            self._keys.hear(played_notes(grid, self._origin, self._origin))
            self._origin += grid.meter.bar_ticks
            self._hearing = self._keys.hearing()
        # The open bar stays, and so does one that a late note could still join.
        while len(bars) > 1 and bars[0].end <= min(settle_until, now) + _SAME_QUARTERS:
            settled = bars.pop(0)
            for reader in self._readers:
                reader.settle(settled)
        return flooded
