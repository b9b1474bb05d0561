"""Noticing that our output is coming back to our input.

A player may well repeat a bar, so unchanged notes prove nothing. It is an echo when every note that
is sent returns, each after the same short time, and several of them are notes that nobody played.
"""

from collections import deque
from typing import NamedTuple

from livestyle.engine import midi
from livestyle.music.timeline import MS_NS

_LONGEST_NS = 200 * MS_NS  # of a trip through a sequencer's buffers
_EARLY_NS = 6 * MS_NS  # ports can stamp a message a period before it was due
_STEADY_NS = 15 * MS_NS
_FEEDBACK_NS = 30 * MS_NS  # no hand strikes a key again this soon, so thru that does has come round
_RUN_NOTES, _TELLING_NOTES = 6, 3
_MISSED_NOTES = 4  # in a row, and the loop has been mended
_MAX_WAITING = 64


class _Sent(NamedTuple):
    time_ns: int
    gist: bytes
    changed: bool
    at_once: bool


def _gist(data: bytes) -> bytes:
    """What is left of a message after a track has moved it to its own channel."""
    kind = data[0] & 0xF0
    if kind == midi.NOTE_OFF or (kind == midi.NOTE_ON and not data[2]):
        return bytes((midi.NOTE_OFF, data[1]))
    return bytes((kind,)) + data[1:]


class FeedbackGuard:
    def __init__(self) -> None:
        self.echoing = False
        self._waiting: deque[_Sent] = deque(maxlen=_MAX_WAITING)
        self._trip_ns = 0
        self._run = self._telling = self._missed = 0

    def sent(self, time_ns: int, data: bytes, *, changed: bool, at_once: bool) -> None:
        if self.echoing or (data[0] & 0xF0 == midi.NOTE_ON and data[2]):
            self._waiting.append(_Sent(time_ns, _gist(data), changed, at_once))

    def is_echo(self, time_ns: int, data: bytes) -> bool:
        waiting = self._waiting
        while waiting and waiting[0].time_ns < time_ns - _LONGEST_NS:
            if waiting.popleft().gist[0] == midi.NOTE_ON:
                self._run = self._telling = 0
                self._missed += 1
                self.echoing &= self._missed < _MISSED_NOTES
        if not waiting or (data[0] & 0xF0 != midi.NOTE_ON and not self.echoing):
            return False
        gist = _gist(data)
        for sent in waiting:
            if sent.gist == gist and sent.time_ns <= time_ns + _EARLY_NS:
                break
        else:
            return False
        waiting.remove(sent)
        if gist[0] == midi.NOTE_ON:
            trip_ns = time_ns - sent.time_ns
            if abs(trip_ns - self._trip_ns) > _STEADY_NS:
                self._run = self._telling = 0
            self._trip_ns, self._missed = trip_ns, 0
            self._run += 1
            self._telling += sent.changed or (sent.at_once and 0 < trip_ns < _FEEDBACK_NS)
            self.echoing |= self._run >= _RUN_NOTES and self._telling >= _TELLING_NOTES
        return self.echoing
