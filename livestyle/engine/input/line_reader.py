"""Finds one part's melody among its presses, and puts it on the grid."""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.engine.input.bars import InputBar, Line
from livestyle.engine.input.bends import Bends
from livestyle.engine.input.roles import SETTLED, Hands, Role, assign_roles
from livestyle.music.notes import Bar, Note
from livestyle.music.presses import Press
from livestyle.music.quantise import Quantiser, RhythmPrior

MAX_MELODY_NOTES = 128  # in a bar; more is a glissando or a flood, and could not be restyled in time
_MAX_UNSETTLED = 512
# Times reach the models rounded to this part of a tick, which is coarser than an audio frame and
# divides a MIDI file's ticks, so that a tune gives the same notes live and from a file.
_TICK_STEPS = 240


def ticks_into(bar: InputBar, quarters: float) -> float:
    """Return how many ticks after a bar's line a time is."""
    return round((quarters - bar.start) * bar.meter.quarter_ticks * _TICK_STEPS) / _TICK_STEPS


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
        if self._bare_channels and Role.ACCOMPANIMENT in roles:
            roles = [
                Role.MELODY if role == Role.ACCOMPANIMENT and press.channel in self._bare_channels else role
                for press, role in zip(presses, roles, strict=True)
            ]
        self._roles.update(zip(presses, roles, strict=True))
        for index, original in originals.items():
            if found := self._last_settled if original == SETTLED else presses[original]:
                self._originals[presses[index]] = found
        for press, role in zip(presses[:count], roles, strict=False):
            if role == Role.MELODY:
                self._last_settled = press
        del presses[:count]

    def read(self, bars: Sequence[InputBar], quarter_seconds: Sequence[float], now: float) -> list[Sorted]:
        """Return the melody of each bar that is not settled yet."""
        found, quantiser, roles, changed = [], self._quantiser, self._roles, False
        number = self._number
        for bar, seconds in zip(bars, quarter_seconds, strict=True):
            if not bar.presses:
                line = Line((), Bar(number, bar.meter, seconds / bar.meter.quarter_ticks, (), ()))
                self._read[bar] = line, quantiser
                number += bool(number)
                found.append(Sorted(line, [], False))
                continue
            taken = [(press, roles[press]) for press in bar.presses if press in roles]
            melody = tuple([press for press, role in taken if role == Role.MELODY])
            flooded = len(melody) > MAX_MELODY_NOTES or not self._overflow.isdisjoint(bar.presses)
            if flooded:
                melody, taken = (), [(press, Role.NEITHER) for press, _ in taken]
            copies = [
                (p, self._originals[p]) for p, role in taken if role == Role.COPY and p in self._originals
            ]
            last = self._read.get(bar)
            changed = changed or last is None or last[0].presses != melody or last[0].grid.meter != bar.meter
            pitches = [self._bends.sounding_pitch(press, now) for press in melody]
            if last and not changed and self._bends.in_use:
                changed = pitches != [note.pitch for note in last[0].grid.notes]
            if last and not changed:
                grid, quantiser = last[0].grid, last[1]
            else:
                quantiser = quantiser.copy()
                grid = _quantised(quantiser, number, bar, seconds, melody, pitches)
            line = Line(melody, grid, tuple(copies))
            self._read[bar] = line, quantiser
            number += bool(number or melody)
            found.append(Sorted(line, [press for press, role in taken if role == Role.NEITHER], flooded))
        return found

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
