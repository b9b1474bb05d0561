"""What the terminal readout remembers of the events so far."""

from collections import deque
from dataclasses import dataclass, replace
from math import inf

from livestyle.engine.events import BarClosed, Beat, Event, Learned, NoteEvent, Notice, Status
from livestyle.live.remote import Ready
from livestyle.ui.terminal.lines import plain_line


@dataclass(slots=True)
class Span:
    """A note as it is drawn. A restyled one has its delay subtracted, to lie under the played notes."""

    pitch: int
    start_quarters: float
    end_quarters: float = inf
    delay_quarters: float = 0


class Track:
    def __init__(self) -> None:
        self.spans: deque[Span] = deque(maxlen=256)
        self._sounding: dict[tuple[int, int], Span] = {}

    def add(self, note: NoteEvent) -> None:
        if span := self._sounding.pop((note.channel, note.pitch), None):
            span.end_quarters = note.quarters - span.delay_quarters
        if note.velocity:
            span = Span(note.pitch, note.quarters - note.delay_quarters, inf, note.delay_quarters)
            self._sounding[note.channel, note.pitch] = span
            self.spans.append(span)


class Scene:
    def __init__(self) -> None:
        self.ready: Ready | None = None
        self.status: Status | None = None
        self.beat: Beat | None = None
        self.downbeats: deque[Beat] = deque(maxlen=16)
        self.bars: deque[BarClosed] = deque(maxlen=16)
        self.tracks = {"played": Track(), "restyled": Track()}
        self.notice: Notice | None = None
        self.part: int | None = None  # the one that the keys work; None is all of them

    @property
    def shown(self) -> Status | None:
        """The status, with the style and settings of the chosen part in place of the first part's."""
        status, number = self.status, self.part
        if status is None or number is None or number >= len(status.parts):
            return status
        part = status.parts[number]
        own = ("style", "pending", "amount", "bypass", "variation")
        return replace(status, **{name: getattr(part, name) for name in own})

    def choose_next_part(self) -> None:
        count = len(self.status.parts) if self.status else 0
        following = 0 if self.part is None else self.part + 1
        self.part = following if following < count > 1 else None

    def update(self, event: Event | Ready) -> None:
        match event:
            case NoteEvent():
                if self.status and self.status.mode == "trade":  # the bar it came from is out of sight
                    event = replace(event, delay_quarters=0)
                self.tracks[event.track].add(event)
            case Beat():
                self.beat = event
                if event.beat == 1:
                    self.downbeats.append(event)
            case BarClosed():
                self.bars.append(event)
            case Status():
                self.status = event
                if (self.part or 0) >= len(event.parts):  # a reload has taken it away
                    self.part = None
            case Ready():
                self.ready = event
            case Notice():
                self.notice = event
            case Learned():
                self.notice = Notice(plain_line(event) or "", "info")
