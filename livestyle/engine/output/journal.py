"""Everything that the engine tells: events for displays, the take, and what the echo guard needs."""

from typing import Literal

from livestyle.engine import midi
from livestyle.engine.events import Event, NoteEvent, Notice, PedalEvent, Status
from livestyle.engine.input.feedback_guard import FeedbackGuard
from livestyle.engine.output.queue import OutputNote, Passing
from livestyle.engine.output.take import Take


class Journal:
    def __init__(self, *, report: bool, record: bool, echo: FeedbackGuard | None) -> None:
        self.report = report
        self._events: list[Event] = []
        self.take = Take() if record else None
        self.wants_notes = report or record  # otherwise `played` need not be called
        self._echo = echo
        self._told: set[Notice] = set()
        self._status: Status | None = None
        self._pedals: set[tuple[str, int]] = set()  # the track and channel of each that is down

    def tell(self, notice: Notice) -> None:
        """Give a notice, but the same one only once a bar."""
        if notice not in self._told:
            self._told.add(notice)
            self._events.append(notice)

    def add(self, event: Event) -> None:
        self._events.append(event)

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def fall_silent(self) -> None:
        """Give no more events but notices."""
        self.report = False

    def show(self, status: Status) -> None:
        if status != self._status:
            self._status = status
            self._events.append(status)

    def new_bar(self) -> None:
        self._told.clear()

    def played(self, time_ns: int, quarters: float, data: bytes) -> None:
        if self.take:
            self.take.played.add(quarters, data)
        if self.report and data[0] < midi.KEY_PRESSURE:
            self._events.append(NoteEvent("played", time_ns, quarters, 0.0, *_note(data)))
        elif self.report:
            self._pedal("played", time_ns, quarters, 0.0, data)

    def lengthen(self, quarters: float, release: bytes) -> None:
        """Move the end of the last played note of this key, because its true release has only now come."""
        if self.take and self.take.played.retract(release):
            self.take.played.add(quarters, release)

    def sent(self, time_ns: int, quarters: float, data: bytes, origin: OutputNote | Passing) -> None:
        if self._echo and data[0] < midi.SYSEX:
            changed = isinstance(origin, OutputNote) and origin.changed
            self._echo.sent(time_ns, data, changed=changed, at_once=not origin.delay)
        if origin.delay is None:
            return
        if self.take:
            self.take.restyled.add(quarters - origin.delay, data)
        if self.report and data[0] < midi.KEY_PRESSURE:
            part = origin.part if isinstance(origin, OutputNote) else None
            self._events.append(NoteEvent("restyled", time_ns, quarters, origin.delay, *_note(data), part))
        elif self.report:
            self._pedal("restyled", time_ns, quarters, origin.delay, data)

    def _pedal(
        self, track: Literal["played", "restyled"], time_ns: int, quarters: float, delay: float, data: bytes
    ) -> None:
        """Report a message if it takes the sustain pedal past half way."""
        if data[0] & 0xF0 == midi.CONTROL and data[1] == midi.SUSTAIN:
            channel, down = (data[0] & 0x0F) + 1, data[2] >= 64
            if down != ((track, channel) in self._pedals):
                self._pedals ^= {(track, channel)}
                self._events.append(PedalEvent(track, time_ns, quarters, delay, channel, down))


def _note(data: bytes) -> tuple[int, int, int]:
    return (data[0] & 0x0F) + 1, data[1], data[2] if data[0] >= midi.NOTE_ON else 0
