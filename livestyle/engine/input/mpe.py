"""Notices an MPE zone that reaches channel 10, whose notes are then not drums."""

from collections import deque

from livestyle.engine import midi

_ZONE_PARAMETER = 6  # the registered parameter by which an instrument announces its zone
# The member channels that a lower zone, and an upper one, needs to reach channel 10.
_MEMBERS_NEEDED = {0: 9, 15: 6}
_WAYS_IN = ([6, 7, 8, 9], [12, 11, 10, 9])


class MpeZone:
    def __init__(self) -> None:
        self.has_drum_channel = False
        self._parameters: dict[tuple[int, int], int] = {}  # by channel and controller
        self._channels: deque[int] = deque(maxlen=4)  # of the latest notes

    def hear(self, data: bytes) -> bool:
        """Return whether this message changes `has_drum_channel`."""
        before, kind, channel = self.has_drum_channel, data[0] & 0xF0, data[0] & 0x0F
        if kind == midi.NOTE_ON and data[2]:
            # Many instruments announce nothing, but give each new note the next channel.
            self._channels.append(channel)
            self.has_drum_channel |= channel == midi.DRUM_CHANNEL and list(self._channels) in _WAYS_IN
        elif kind == midi.CONTROL and channel in _MEMBERS_NEEDED:
            if data[1] in midi.RPN:
                self._parameters[channel, data[1]] = data[2]
            elif data[1] == midi.DATA_ENTRY:
                chosen = [self._parameters.get((channel, number)) for number in midi.RPN]
                if chosen == [0, _ZONE_PARAMETER]:
                    self.has_drum_channel = data[2] >= _MEMBERS_NEEDED[channel]
        return self.has_drum_channel != before
