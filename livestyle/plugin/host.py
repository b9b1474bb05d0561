"""The plugin's host as the helper sees it: records turned into values on a clock of nanoseconds, and back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from livestyle.engine import midi
from livestyle.engine.events import Message
from livestyle.music.timeline import SECOND_NS
from livestyle.plugin.parameters import MAX_LATENCY_SECONDS
from livestyle.plugin.records import OF_OUTPUT, ROLLING, Kind, Record
from livestyle.plugin.song import Report
from livestyle.plugin.values import Values

_NAP_MS = 100


class Rings(Protocol):
    def frame(self) -> int: ...
    def read(self, frame: int) -> list[Record]: ...
    def write(self, records: Sequence[Record]) -> None: ...
    def wait(self, milliseconds: int) -> None: ...


class Afresh(Exception):
    """The plugin has dropped all that was on its way. Call `Host.begin`."""


class Told(NamedTuple):
    time_ns: int
    what: bytes | Report | Values


class Host:
    def __init__(self, rings: Rings, styles: Sequence[str]) -> None:
        self._rings, self._styles = rings, styles
        self._unread: list[Record] = []
        self._out: list[Record] = []
        self._rate, self._latency_frames, self._now_frame = 48_000, 0, 0
        self._status: int | None = None
        self.values = Values.initial(styles)  # the latest
        self.begin_ns = self.block_ns = 0
        self.offline = False  # the host waits for every answer
        # Ardour's positions and automation are those of the output, so they come a latency after their notes.
        self.tells_of_output = False

    @property
    def latency_ns(self) -> int:
        return self._time_ns(self._latency_frames)

    @property
    def now_ns(self) -> int:
        """Everything before this has been received."""
        return self._time_ns(self._now_frame)

    def present_ns(self) -> int:
        """Returns how far the host has got by now. It is safe from any thread."""
        return self._time_ns(self._rings.frame())

    def begin(self) -> None:
        """Wait for the plugin to start afresh, and take its first settings."""
        while not (starts := [i for i, record in enumerate(self._unread) if _is_start(record)]):
            self.wait()
            self._fetch()
        start, *self._unread = self._unread[starts[-1] :]
        self._rate, self._latency_frames = round(start.values[0]), round(start.values[1])
        self.begin_ns = self._time_ns(start.frame)
        self._out, self._status = [Record(start.frame, Kind.BEGIN, start.word)], None
        first = [
            record.kind in (Kind.PACE, Kind.PARAMETER) and record.frame == start.frame
            for record in self._unread
        ]
        for record, is_first in zip(self._unread, first, strict=True):
            if is_first:
                self._understand(record)
        self._unread = [record for record, is_first in zip(self._unread, first, strict=True) if not is_first]

    def receive(self) -> list[Told]:
        self._fetch()
        if any(map(_is_start, self._unread)):
            raise Afresh
        records, self._unread = self._unread, []
        return [
            Told(self._time_ns(record.frame), what)
            for record in records
            if (what := self._understand(record))
        ]

    def send(self, messages: Iterable[Message]) -> None:
        """Queue messages, to be heard one latency after their times."""
        self._out += [
            Record(self._frame(time_ns) + self._latency_frames, Kind.MIDI, int.from_bytes(data, "little"))
            for time_ns, data in messages
            if data[0] < midi.SYSEX
        ]

    def open(self, time_ns: int) -> None:
        """Take over the output from a time on the host's clock."""
        self._out.append(Record(self._frame(time_ns), Kind.OPEN))

    def cut(self, time_ns: int) -> None:
        """Take back what was sent to be heard at that time and later."""
        self._out.append(Record(self._frame(time_ns), Kind.CUT))

    def is_heard_from(self, message: Message, time_ns: int) -> bool:
        """Whether a message is to be heard at or after a time on the host's clock, to the frame."""
        return self._frame(message.time_ns) + self._latency_frames >= self._frame(time_ns)

    def show(self, status: int) -> None:
        if status != self._status:
            self._status = status
            self._out.append(Record(0, Kind.STATUS, status))

    def answer(self, covered_ns: int, wake_ns: int) -> None:
        """Hand over what is queued, with the promise that nothing more is to be heard before `covered_ns`."""
        covered = Record(self._frame(covered_ns), Kind.COVERED, 0, (self._now_frame, self._frame(wake_ns)))
        records, self._out = [*self._out, covered], []
        self._rings.write(records)

    def wait(self) -> None:
        self._rings.wait(_NAP_MS)

    def _fetch(self) -> None:
        self._now_frame = self._rings.frame()
        self._unread += self._rings.read(self._now_frame)

    def _understand(self, record: Record) -> bytes | Report | Values | None:
        match record.kind:
            case Kind.MIDI:
                data = record.word.to_bytes(4, "little")
                return next(
                    (data[:size] for size in (3, 2) if data[0] < midi.SYSEX and midi.understood(data[:size])),
                    None,
                )
            case Kind.POSITION:
                self.tells_of_output = bool(record.word & OF_OUTPUT)
                return Report(bool(record.word & ROLLING), *record.values)
            case Kind.PARAMETER:
                self.values = self.values.changed(record.word, record.values[0], self._styles)
                return self.values
            case Kind.PACE if 0 < record.values[0] < 1e7:
                self.offline, self.block_ns = bool(record.word), self._time_ns(round(record.values[0]))
        return None

    def _time_ns(self, frame: int) -> int:
        return (frame * SECOND_NS + self._rate // 2) // self._rate

    def _frame(self, time_ns: int) -> int:
        return (time_ns * self._rate + SECOND_NS // 2) // SECOND_NS


def _is_start(record: Record) -> bool:
    if record.kind != Kind.BEGIN:
        return False
    rate, latency_frames = record.values[:2]
    return 1000 <= rate <= 1e7 and 0 <= latency_frames <= (MAX_LATENCY_SECONDS + 1) * rate
