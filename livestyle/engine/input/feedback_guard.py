"""Notices when our output is coming back to our input, so that the loop can be broken.

In a loop, every note that is sent returns after the same short time. That alone proves nothing,
because a player or a sequencer may repeat a bar just as its answer sounds. The proof is the return
of notes that nobody played. Restyled notes are such notes. When notes go out unchanged, as in
bypass, a few are marked by making their velocity one higher or lower, which nobody can hear.
"""

from collections import deque
from typing import NamedTuple

from livestyle.engine import midi
from livestyle.engine.events import Message
from livestyle.music.timeline import MS_NS

_LONGEST_NS = 200 * MS_NS  # of a trip through a sequencer's buffers
_EARLY_NS = 6 * MS_NS  # ports can stamp a message a period before it was due
_STEADY_NS = 15 * MS_NS  # how much the trip may vary from one note to the next
_EXACT_NS = MS_NS // 10  # no loop is this quick, so a note this close is a sequencer repeating its bar
_FEEDBACK_NS = 30 * MS_NS  # no hand strikes a key again this soon, so such a note is our thru returning
_SUSPECT_NOTES = 4  # when this many in a row have returned, the next few are marked
_RUN_NOTES, _TELLING_NOTES = 6, 3  # a loop is this many in a row, of which this many were never played
_MISSED_NOTES = 4  # when this many in a row do not return, the loop has been mended
_MAX_WAITING = 64


class _Sent(NamedTuple):
    time_ns: int
    gist: bytes
    changed: bool
    at_once: bool
    marked_gist: bytes | None = None


def _gist(data: bytes) -> bytes:
    """Return the message without its channel and release velocity, which a DAW's track may change."""
    kind = data[0] & 0xF0
    if kind == midi.NOTE_OFF or (kind == midi.NOTE_ON and not data[2]):
        return bytes((midi.NOTE_OFF, data[1]))
    return bytes((kind,)) + data[1:]


class FeedbackGuard:
    def __init__(self) -> None:
        self.echoing = False
        self._waiting: deque[_Sent] = deque(maxlen=_MAX_WAITING)
        self._trip_ns = 0
        self._missed = 0
        self._marks: dict[Message, Message] = {}
        self._start_run()

    def _start_run(self) -> None:
        """Forget the notes that have returned in a row."""
        self._run = self._telling = 0
        self._inexact = 0
        self._marks_left = _TELLING_NOTES  # once in a run, or a repeated bar would be marked for ever

    def sent(self, time_ns: int, data: bytes, *, changed: bool, at_once: bool) -> None:
        """Note a message that is going out. `changed` says that nobody played this note."""
        is_attack = data[0] & 0xF0 == midi.NOTE_ON and data[2] > 0
        if not (is_attack or self.echoing):
            return
        marked_gist = None
        if self._inexact >= _SUSPECT_NOTES and self._marks_left and not (changed or self.echoing):
            self._marks_left -= 1
            step = 1 if data[2] == 1 or (self._marks_left % 2 and data[2] < 127) else -1
            marked = bytes((data[0], data[1], data[2] + step))
            self._marks[Message(time_ns, data)], marked_gist = Message(time_ns, marked), _gist(marked)
        self._waiting.append(_Sent(time_ns, _gist(data), changed, at_once, marked_gist))

    def marked(self, messages: list[Message]) -> list[Message]:
        """Return these messages, which `sent` has been told of, with any marks put on their velocities."""
        if not self._marks:
            return messages
        marks, self._marks = self._marks, {}
        return [marks.pop(message, message) for message in messages]

    def is_echo(self, time_ns: int, data: bytes) -> bool:
        """Return whether this message is our own output returning, and so should be ignored."""
        waiting = self._waiting
        while waiting and waiting[0].time_ns < time_ns - _LONGEST_NS:
            if waiting.popleft().gist[0] == midi.NOTE_ON:
                self._start_run()
                self._missed += 1
                self.echoing &= self._missed < _MISSED_NOTES
        if not waiting or (data[0] & 0xF0 != midi.NOTE_ON and not self.echoing):
            return False
        gist = _gist(data)
        for sent in waiting:
            if gist in (sent.gist, sent.marked_gist) and sent.time_ns <= time_ns + _EARLY_NS:
                break
        else:
            return False
        waiting.remove(sent)
        if gist[0] == midi.NOTE_ON:
            trip_ns = time_ns - sent.time_ns
            if abs(trip_ns - self._trip_ns) > _STEADY_NS:
                self._start_run()
            self._trip_ns, self._missed = trip_ns, 0
            self._run += 1
            self._inexact += abs(trip_ns) > _EXACT_NS
            too_quick = sent.at_once and 0 < trip_ns < _FEEDBACK_NS
            self._telling += sent.changed or gist == sent.marked_gist or too_quick
            self.echoing |= self._run >= _RUN_NOTES and self._telling >= _TELLING_NOTES
        return self.echoing
