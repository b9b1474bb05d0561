"""Notices an MPE zone that reaches channel 10, whose notes are then not drums."""

from collections import deque

from livestyle.engine import midi

_WAYS_IN = ([6, 7, 8, 9], [12, 11, 10, 9])  # the channels that lead there, in a lower zone and an upper one


class UnannouncedZone:
    """Many instruments do not announce their zone, but give each new note the next channel."""

    def __init__(self) -> None:
        self.has_drum_channel = False
        self._channels: deque[int] = deque(maxlen=4)  # of the latest notes

    def hear(self, channel: int) -> None:
        self._channels.append(channel)
        self.has_drum_channel |= channel == midi.DRUM_CHANNEL and list(self._channels) in _WAYS_IN
