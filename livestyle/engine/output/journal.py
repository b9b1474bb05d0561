"""Everything that the engine tells: events for displays, the take, and what the echo guard needs."""

from livestyle.engine import midi
from livestyle.engine.events import Event, NoteEvent, Notice, Status
from livestyle.engine.input.feedback_guard import FeedbackGuard
from livestyle.engine.output.queue import OutputNote, Passing
from livestyle.engine.output.take import Take


class Journal:
    def __init__(self, *, report: bool, record: bool, echo: FeedbackGuard | None) -> None:
        self.report = report
        self.events: list[Event] = []
        self.take = Take() if record else None
        self._echo = echo
        self._told: set[Notice] = set()
        self._status: Status | None = None

    def tell(self, notice: Notice) -> None:
        """Give a notice, but the same one only once a bar."""
        if notice not in self._told:
            self._told.add(notice)
            self.events.append(notice)

    def show(self, status: Status) -> None:
        if status != self._status:
            self._status = status
            self.events.append(status)

    def new_bar(self) -> None:
        self._told.clear()

    def played(self, time_ns: int, quarters: float, data: bytes) -> None:
        if self.take:
            self.take.played.add(quarters, data)
        if self.report and data[0] < midi.KEY_PRESSURE:
            self.events.append(NoteEvent("played", time_ns, quarters, 0.0, *_note(data)))

    def sent(self, time_ns: int, quarters: float, data: bytes, origin: OutputNote | Passing) -> None:
        if self._echo and data[0] < midi.SYSEX:
            changed = isinstance(origin, OutputNote) and origin.changed
            self._echo.sent(time_ns, data, changed=changed, at_once=not origin.delay)
        if origin.delay is None:
            return
        if self.take:
            self.take.restyled.add(quarters - origin.delay, data)
        if self.report and data[0] < midi.KEY_PRESSURE:
            self.events.append(NoteEvent("restyled", time_ns, quarters, origin.delay, *_note(data)))


def _note(data: bytes) -> tuple[int, int, int]:
    return (data[0] & 0x0F) + 1, data[1], data[2] if data[0] >= midi.NOTE_ON else 0
