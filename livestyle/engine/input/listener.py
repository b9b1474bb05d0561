"""Makes sense of the input: which notes are each part's melody, their rhythm, and the chords and the key.

It follows the same rule as the restyler. The latest bars are read again as more is heard, and what is
old enough, or is about to be played back, is settled.
"""

import math
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from livestyle.engine.input.bars import InputBar, Line, Reading
from livestyle.engine.input.bends import Bends
from livestyle.engine.input.harmony_reader import HarmonyReader, Voiced
from livestyle.engine.input.line_reader import LineReader, Sorted
from livestyle.engine.input.pedals import Sustain
from livestyle.harmony.forecast import forecast
from livestyle.harmony.tracker import Harmony
from livestyle.music.chords import Chord
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.presses import Press
from livestyle.music.quantise import RhythmPrior

_SAME_QUARTERS = 1e-6


class Listener:
    """Hears one run of bars, from a first note to a long silence."""

    def __init__(
        self,
        prior: RhythmPrior,
        parts: int,
        sustain: Sustain,
        bends: Bends,
        quarter_seconds: Callable[[InputBar], float],
    ) -> None:
        self._readers = [LineReader(prior, bends) for _ in range(parts)]
        self._harmony, self._quarter_seconds = HarmonyReader(sustain, bends), quarter_seconds
        self._bars: list[InputBar] = []  # those that are not settled
        self._readings: WeakKeyDictionary[InputBar, Reading] = WeakKeyDictionary()
        self._drums: set[int] = set()  # channels
        self._begun = 0  # how many beats of the open bar have been heard
        self.sustain, self.bends = sustain, bends
        self.latest: Harmony | None = None
        self.has_heard_notes = False

    @property
    def parts(self) -> int:
        return len(self._readers)

    def open(self, bar: InputBar) -> None:
        if not self._bars or self._bars[-1] is not bar:
            self._bars.append(bar)

    def add(self, press: Press, part: int | None, *, drum: bool, bare: bool = False) -> None:
        """Hear a press that is in one of the open bars."""
        self.has_heard_notes = True
        if part is not None and part < len(self._readers):
            self._readers[part].add(press, bare=bare)
        elif drum:
            self._drums.add(press.channel)

    def is_drum(self, press: Press) -> bool:
        return press.channel in self._drums

    def reading(self, bar: InputBar) -> Reading:
        """Return what was made of a bar when `listen` was last called."""
        return self._readings[bar]

    def chord_at(self, quarters: float) -> Chord | None:
        """Return the chord that is expected at a time in the beat that is being played, or a later one."""
        if not (self._bars and self.latest and self.latest.backing.pitch_class_bits):
            return None
        bar, meter, begun = self._bars[-1], self._bars[-1].meter, self._begun
        beats_ahead = math.floor((quarters - bar.start) * meter.quarter_ticks / BEAT_TICKS + 1e-6) + 1 - begun
        if beats_ahead <= 0:
            return self.latest.backing.chord
        bar_beats = math.ceil(meter.bar_ticks / BEAT_TICKS)
        return forecast(self._harmony.state, beats_ahead, bar_beats, self._harmony.unsettled)[-1]

    def listen(self, now: float, settle_until: float, locked: Key | None) -> list[InputBar]:
        """Bring the readings up to date. Returns the bars that have too many notes to restyle."""
        if not (bars := self._bars):
            return []
        seconds = [self._quarter_seconds(bar) for bar in bars]
        for reader in self._readers:
            # A press right on that time is not settled, however its own time was rounded.
            reader.sort(now, seconds[-1], settle_until - _SAME_QUARTERS)
        by_bar = zip(*[reader.read(bars, seconds, now) for reader in self._readers], strict=True)
        shared, voiced, flooded = [], [], []
        for bar, parts in zip(bars, by_bar, strict=True):
            lines, accompaniment, untouched = _share_out(bar, parts)
            shared.append((lines, accompaniment, untouched))
            voiced.append(self._voiced(bar, lines, accompaniment))
            flooded += [bar for part in parts if part.flooded]
        harmonies = self._harmony.read(voiced, now, settle_until, locked)
        for bar, presses, beats in zip(bars, shared, harmonies, strict=True):
            self.latest = beats[-1] if beats else self.latest
            self._readings[bar] = Reading(*presses, beats or (() if self.latest is None else (self.latest,)))
        self._begun = len(harmonies[-1])
        # The open bar stays, and so does one that a late note could still join.
        while len(bars) > 1 and bars[0].end <= min(settle_until, now) + _SAME_QUARTERS:
            self._harmony.settle(voiced.pop(0), len(harmonies.pop(0)))
            for reader in self._readers:
                reader.settle(bars[0])
            del bars[0]
        return flooded

    def _voiced(self, bar: InputBar, lines: Sequence[Line], accompaniment: Sequence[Press]) -> Voiced:
        melody: list[Press] = []
        for line in lines:
            melody += line.presses
        if self._drums:
            accompaniment = [press for press in accompaniment if press.channel not in self._drums]
        return Voiced(bar, melody, accompaniment)


def _share_out(
    bar: InputBar, parts: Sequence[Sorted]
) -> tuple[tuple[Line, ...], tuple[Press, ...], tuple[Press, ...]]:
    """Return a bar's lines, its accompaniment, which is what no part has taken, and its untouched presses."""
    lines = tuple([part.line for part in parts])
    if len(lines[0].presses) == len(bar.presses):
        return lines, (), ()
    untouched = tuple([press for part in parts for press in part.untouched])
    taken = {*untouched, *[press for line in lines for press in line.presses]}
    taken.update([copy for line in lines for copy, _ in line.copies])
    return lines, tuple([press for press in bar.presses if press not in taken]), untouched
