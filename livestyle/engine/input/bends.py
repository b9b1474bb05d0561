"""How far the pitch wheel moves each channel's notes, now and over the last few bars."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from livestyle.engine import midi
from livestyle.music.presses import Press

_CENTRE = 8192
_DEFAULT_SEMITONES, _MPE_MEMBER_SEMITONES = 2.0, 48.0  # the ranges that the MIDI and MPE standards start with
_DATA_COARSE, _DATA_FINE, _NRPN_FINE, _NRPN_COARSE, _RPN_FINE, _RPN_COARSE = 6, 38, 98, 99, 100, 101
_RESET_CONTROLLERS = 121
_RANGE_RPN, _ZONE_RPN, _NO_RPN = (0, 0), (0, 6), (127, 127)
_LOWER_MANAGER, _UPPER_MANAGER = 0, 15
_MOST_CHANGES = 2048  # remembered for each channel


class Bends:
    """Follows bends, their ranges and MPE zones. Times are in quarters, or a file's pulses.

    Each track of a file has its own wheels, on channels numbered as a press's are. All share the set-up.
    """

    def __init__(self) -> None:
        self._wheels: dict[int, float] = {}  # from -1 to 1
        self._ranges = [_DEFAULT_SEMITONES] * 16
        self._selected = [_NO_RPN] * 16
        self._managers: dict[int, int] = {}  # for each member of an MPE zone, the channel that bends it too
        # Only the nearest whole semitone is kept, so vibrato and an unused wheel leave nothing here.
        self._changes: dict[int, list[tuple[float, int]]] = {}

    @property
    def in_use(self) -> bool:
        return bool(self._changes)

    def is_in_zone(self, channel: int) -> bool:
        return channel in self._managers

    def hear(self, quarters: float, data: bytes, track: int = 0) -> None:
        """Take in any message that is not a note."""
        kind, channel = data[0] & 0xF0, data[0] & 0x0F
        if kind == midi.BEND:
            self._wheels[16 * track + channel] = ((data[2] << 7 | data[1]) - _CENTRE) / _CENTRE
            for each in (channel, *self._members(channel)):
                self._record(quarters, 16 * track + each)
        elif kind == midi.CONTROL and data[1] == _RESET_CONTROLLERS:
            self._selected[channel] = _NO_RPN
            self.hear(quarters, bytes((midi.BEND | channel, 0, _CENTRE >> 7)), track)
        elif kind == midi.CONTROL and self._set_up(channel, data[1], data[2]):
            for each in {*self._wheels, *self._changes}:
                self._record(quarters, each)

    def sounding_pitches(self, presses: Iterable[Press], now: float) -> list[int]:
        if not self._changes:
            return [press.pitch for press in presses]
        return [self.sounding_pitch(press, now) for press in presses]

    def sounding_pitch(self, press: Press, now: float) -> int:
        """Return the pitch that a press has sounded for most of its length so far."""
        end = now if press.end is None else min(press.end, now)
        return min(
            max(press.pitch + self.semitones(press.channel, press.onset, max(end, press.onset)), 0), 127
        )

    def semitones(self, channel: int, start: float, end: float) -> int:
        """Return the bend, in whole semitones, that holds for most of the time from `start` to `end`.

        So a scoop into a note or a fall off it does not count, and a bend that is held does.
        """
        changes = self._changes.get(channel)
        if not changes:
            return 0
        first = bisect_right(changes, start, key=itemgetter(0))
        bend = changes[first - 1][1] if first else 0
        held: dict[int, float] = defaultdict(float)
        for quarters, following in changes[first : bisect_right(changes, end, key=itemgetter(0))]:
            held[bend] += quarters - start
            start, bend = quarters, following
        held[bend] += end - start
        return max(held, key=held.__getitem__)

    def _set_up(self, channel: int, control: int, value: int) -> bool:
        """Follow one control change, and return whether it may have moved a pitch."""
        selected = self._selected[channel]
        if control == _RPN_COARSE:
            self._selected[channel] = value, selected[1]
        elif control == _RPN_FINE:
            self._selected[channel] = selected[0], value
        elif control in (_NRPN_COARSE, _NRPN_FINE):
            self._selected[channel] = _NO_RPN
        elif control in (_DATA_COARSE, _DATA_FINE) and selected == _RANGE_RPN:
            semitones = (
                value if control == _DATA_COARSE else int(self._ranges[channel]) + min(value, 99) / 100
            )
            # The members of a zone share one range.
            for each in self._members(self._managers[channel]) if channel in self._managers else [channel]:
                self._ranges[each] = semitones
            return True
        elif (
            control == _DATA_COARSE and selected == _ZONE_RPN and channel in (_LOWER_MANAGER, _UPPER_MANAGER)
        ):
            self._make_zone(channel, min(value, 15))
            return True
        return False

    def _make_zone(self, manager: int, size: int) -> None:
        for channel in (manager, *self._members(manager)):
            self._managers.pop(channel, None)
            self._ranges[channel] = _DEFAULT_SEMITONES
        for distance in range(1, size + 1):
            member = abs(manager - distance)
            self._managers[member], self._ranges[member] = manager, _MPE_MEMBER_SEMITONES

    def _members(self, manager: int) -> list[int]:
        return [member for member, its_manager in self._managers.items() if its_manager == manager]

    def _record(self, quarters: float, channel: int) -> None:
        own = channel % 16
        bend = self._wheels.get(channel, 0) * self._ranges[own]
        if (manager := self._managers.get(own)) is not None:
            bend += self._wheels.get(channel - own + manager, 0) * self._ranges[manager]
        changes = self._changes.get(channel, [])
        if round(bend) != (changes[-1][1] if changes else 0):
            self._changes[channel] = changes
            changes.append((max(quarters, changes[-1][0]) if changes else quarters, round(bend)))
            if len(changes) > _MOST_CHANGES:
                del changes[: _MOST_CHANGES // 2]
