"""Finds one part's melody among its presses, and puts it on the grid."""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.engine.input.bars import InputBar, Line
from livestyle.engine.input.bends import Bends
from livestyle.engine.input.roles import SETTLED, Hands, Role, assign_roles
from livestyle.kernels.ticks import ticks_into
from livestyle.music.notes import Bar, Note
from livestyle.music.presses import Press
from livestyle.music.quantise import Quantiser, RhythmPrior

MAX_MELODY_NOTES = 128  # in a bar; more is a glissando or a flood, and could not be restyled in time
_MAX_UNSETTLED = 512
_MELODY, _ACCOMPANIMENT = Role.MELODY, Role.ACCOMPANIMENT  # looking up a member is slow in Python 3.11


class Sorted(NamedTuple):
    """The presses of one bar that a part has taken. The rest are accompaniment."""

    line: Line
    untouched: list[Press]
    flooded: bool


class LineReader:
    def __init__(self, prior: RhythmPrior, bends: Bends) -> None:
        self._bends = bends
        self._hands = Hands()
        self._bare_channels: set[int] = set()
        self._unsettled: list[Press] = []
        self._roles: dict[Press, Role] = {}
        self._originals: dict[Press, Press] = {}  # of each copy
        self._last_settled: Press | None = None  # of the melody
        self._overflow: set[Press] = set()
        self._quantiser = Quantiser(prior)  # as it was before the first bar that is not settled
        self._read: dict[InputBar, tuple[Line, Quantiser]] = {}  # each such bar, and the quantiser after it
        self._number = 0  # of the first such bar, counted from the first note

    def add(self, press: Press, *, bare: bool) -> None:
        """Hear a press. `bare` says that its channel is known to have no accompaniment."""
        if bare:
            self._bare_channels.add(press.channel)
        if len(self._unsettled) < _MAX_UNSETTLED:
            self._unsettled.append(press)
        else:
            self._overflow.add(press)
            self._roles[press] = Role.NEITHER

    def sort(self, now: float, quarter_seconds: float, settle_until: float) -> None:
        """Give each press its role, for good if it began before `settle_until`."""
        if not (presses := self._unsettled):
            return
        count = len([press for press in presses if press.onset < settle_until])
        roles, originals, self._hands = assign_roles(presses, self._hands, now, quarter_seconds, count)
        if self._bare_channels and _ACCOMPANIMENT in roles:
            roles = [
                _MELODY if role == _ACCOMPANIMENT and press.channel in self._bare_channels else role
                for press, role in zip(presses, roles, strict=True)
            ]
        self._roles.update(zip(presses, roles, strict=True))
        for index, original in originals.items():
            if found := self._last_settled if original == SETTLED else presses[original]:
                self._originals[presses[index]] = found
        for press, role in zip(presses[:count], roles, strict=False):
            if role == _MELODY:
                self._last_settled = press
        del presses[:count]

    def read(self, bars: Sequence[InputBar], quarter_seconds: Sequence[float], now: float) -> list[Sorted]:
        """Return the melody of each bar that is not settled yet."""
        found, quantiser, changed, number = [], self._quantiser, False, self._number
        for bar, seconds in zip(bars, quarter_seconds, strict=True):
            if not bar.presses:
                line = Line((), Bar(number, bar.meter, seconds / bar.meter.quarter_ticks, (), ()))
                self._read[bar] = line, quantiser
                number += bool(number)
                found.append(Sorted(line, [], False))
                continue
            melody, copies, untouched, flooded = self._by_role(bar)
            pitches = self._bends.sounding_pitches(melody, now)
            last = self._read.get(bar)
            # A bar is quantised again only if it or one before it has changed.
            changed = changed or last is None or not self._is_same(last[0], bar, melody, pitches)
            if last and not changed:
                grid, quantiser = last[0].grid, last[1]
            else:
                quantiser = quantiser.copy()
                grid = _quantised(quantiser, number, bar, seconds, melody, pitches)
            line = Line(melody, grid, copies)
            self._read[bar] = line, quantiser
            number += bool(number or melody)
            found.append(Sorted(line, untouched, flooded))
        return found

    def _by_role(
        self, bar: InputBar
    ) -> tuple[tuple[Press, ...], tuple[tuple[Press, Press], ...], list[Press], bool]:
        """Return a bar's melody, its copies, the presses that pass untouched, and whether it is flooded."""
        roles, originals = self._roles, self._originals
        by_role: tuple[list[Press], ...] = [], [], [], []
        for press in bar.presses:
            by_role[roles.get(press, _ACCOMPANIMENT)].append(press)
        melody, copies, _, untouched = by_role
        if len(melody) > MAX_MELODY_NOTES or (self._overflow and not self._overflow.isdisjoint(bar.presses)):
            return (), (), [press for press in bar.presses if press in roles], True
        pairs = tuple([(copy, originals[copy]) for copy in copies if copy in originals]) if copies else ()
        return tuple(melody), pairs, untouched, False

    def _is_same(self, line: Line, bar: InputBar, melody: tuple[Press, ...], pitches: list[int]) -> bool:
        """Return whether a bar's melody is still the one that `line` was read from."""
        if line.presses != melody or line.grid.meter != bar.meter:
            return False
        return not self._bends.in_use or pitches == [note.pitch for note in line.grid.notes]

    def settle(self, bar: InputBar) -> None:
        """Forget the oldest bar, whose reading can no longer change."""
        line, self._quantiser = self._read.pop(bar)
        self._number += bool(self._number or line.presses)
        for press in bar.presses:
            self._roles.pop(press, None)
            self._originals.pop(press, None)
        self._overflow.difference_update(bar.presses)


def _quantised(
    quantiser: Quantiser,
    number: int,
    bar: InputBar,
    quarter_seconds: float,
    melody: Sequence[Press],
    pitches: Sequence[int],
) -> Bar:
    notes = [
        Note(
            pitch,
            p.velocity,
            ticks_into(bar, p.onset),
            None if p.end is None else ticks_into(bar, p.end),
            0,
        )
        for p, pitch in zip(melody, pitches, strict=True)
    ]
    return quantiser.bar(number, bar.meter, quarter_seconds / bar.meter.quarter_ticks, notes)
