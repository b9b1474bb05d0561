from collections.abc import Iterable

def split_track(data: bytes, room: int) -> tuple[list[tuple[int, bytes]], bytes]:
    """Return a track's (pulse, message) pairs in the file's order, and any bytes after its end.

    It stops as soon as it has more than `room` events. Raises IndexError if the track is damaged.
    """

def join_track(events: Iterable[tuple[int, bytes]], after_pulse: int) -> tuple[bytes, int]:
    """Return these events as part of a track, and the pulse of the last. Real-time messages are left out.

    Raises OverflowError if a silence is too long for a MIDI file.
    """
