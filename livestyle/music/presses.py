"""Played notes, and the pairing of each note-off with its note-on. Times are in any one unit."""

from dataclasses import dataclass

PLAIN_RELEASE = (0x80, 0)


@dataclass(slots=True, eq=False)
class Press:
    """One key, from going down to coming up. Only `Keys` writes its end."""

    channel: int  # from 0. In a file each track has sixteen of its own, so this can be higher than 15
    pitch: int
    velocity: int
    onset: float
    end: float | None = None  # None while the key is down
    release: tuple[int, int] = PLAIN_RELEASE  # the status and velocity of the message that ended it


class Keys:
    """The keys that are down.

    A key that is struck again while it is down ends its first note, and then owes two releases. In a legato
    repeat the first comes within `overlap` of the new note, and is taken for the old note's. Otherwise it
    ends the new note, since a second may never come. If the second does come, it moves that end.
    """

    def __init__(self, overlap: float) -> None:
        self._overlap = overlap
        self.down: dict[tuple[int, int], Press] = {}  # by channel and pitch
        self._restruck: dict[tuple[int, int], tuple[Press, int]] = {}  # with the releases that are owed
        self._doubtful: dict[Press, float] = {}  # down, although a release came at this time

    def strike(self, press: Press) -> Press | None:
        """Put a key down. Returns the note that this ends, if the key was down already."""
        key = press.channel, press.pitch
        old = self.down.get(key)
        self.down[key] = press
        if old is None:
            self._restruck.pop(key, None)
            return None
        old.end = press.onset
        self._doubtful.pop(old, None)
        self._restruck[key] = press, self._restruck.get(key, (old, 1))[1] + 1
        return old

    def release(self, channel: int, pitch: int, time: float, how: tuple[int, int]) -> Press | None:
        """Hear a note-off. Returns the note whose end it sets or moves."""
        key = channel, pitch
        press, owed = self._restruck.pop(key) if key in self._restruck else (self.down.get(key), 1)
        if press is None:
            return None
        if owed > 1:
            self._restruck[key] = press, owed - 1
            if press.end is None and time - press.onset < self._overlap and press not in self._doubtful:
                self._doubtful[press] = time
                return None
        self._end(press, time, how)
        return press

    def lift(self, press: Press, time: float) -> None:
        """End a note that is down, whatever releases are owed."""
        self._restruck.pop((press.channel, press.pitch), None)
        self._end(press, time, PLAIN_RELEASE)

    def doubtful(self, before: float) -> list[Press]:
        """Return the notes that have waited since `before` for their second release."""
        return [press for press, time in self._doubtful.items() if time <= before]

    def _end(self, press: Press, time: float, how: tuple[int, int]) -> None:
        self.down.pop((press.channel, press.pitch), None)
        self._doubtful.pop(press, None)
        press.end, press.release = time, how
