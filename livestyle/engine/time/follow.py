"""Following a player who has no click: the beat tracker's findings as changes to the engine's timeline."""

from typing import NamedTuple

from livestyle.beats.forward import ForwardTracker, Place, nearest_way
from livestyle.beats.network import load_arrays
from livestyle.beats.signs import Count, drum_pitch
from livestyle.engine.midi import DRUM_CHANNEL
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS, Timeline

_NUDGE_BEATS = 0.4  # the timeline takes up an error as large as this, and a larger one moves the bar lines


class StruckKey(NamedTuple):
    channel: int
    pitch: int


class Correction(NamedTuple):
    timeline: Timeline  # from now on
    line: float | None  # of the bar that the player is in, if the bar lines have to move


class Follower:
    """Follows one stretch of playing in one meter. In its methods `line` is any present bar line."""

    def __init__(self, meter: Meter, start_ns: int, quarter_ns: float, *, tempo_is_told: bool) -> None:
        count = Count.of(meter)
        bar_beats = count.bar_beats if count else meter.numerator
        self._meter, self._beat_quarters = meter, meter.bar_quarters / bar_beats
        self._start_ns = self.last_press_ns = start_ns
        self._tracker = ForwardTracker(count, self._beat_seconds(quarter_ns), tempo_is_told)

    @staticmethod
    def prepare() -> None:
        """Does now what would otherwise delay the first note."""
        load_arrays("reader")

    def press(
        self, time_ns: int, key: StruckKey, velocity: int, timeline: Timeline, line: float
    ) -> Correction | None:
        self.last_press_ns = time_ns
        pitch = drum_pitch(key.pitch) if key.channel == DRUM_CHANNEL else key.pitch
        place = self._tracker.press(self._seconds(time_ns), key, pitch, velocity)
        return self._correction(time_ns, place, timeline, line) if place else None

    def release(self, time_ns: int, key: StruckKey) -> None:
        self._tracker.release(self._seconds(time_ns), key)

    def pedal(self, time_ns: int, is_down: bool) -> None:
        self._tracker.pedal(self._seconds(time_ns), is_down)

    def trust(self, time_ns: int, timeline: Timeline, line: float) -> None:
        """Takes the timeline and its bar lines to be the player's, as they are after a count-in."""
        self._tracker.pin(self._place(time_ns, timeline.quarters(time_ns) - line, timeline))

    def tap(self, time_ns: int, beats: int, timeline: Timeline, line: float) -> Correction:
        """Takes this moment to be so many beats after a bar line."""
        place = self._place(time_ns, beats * self._meter.beat_quarters, timeline)
        correction = self._correction(time_ns, place, timeline, line)
        self._tracker.pin(place, is_correction=correction.line is not None)
        return correction

    def _correction(self, time_ns: int, place: Place, timeline: Timeline, line: float) -> Correction:
        now, bar_quarters = timeline.quarters(time_ns), self._meter.bar_quarters
        past = place.beats_at(self._seconds(time_ns)) * self._beat_quarters % bar_quarters
        error, quarter_ns = (
            nearest_way(line + past - now, bar_quarters),
            place.beat_seconds * SECOND_NS / self._beat_quarters,
        )
        if abs(error) <= _NUDGE_BEATS * self._beat_quarters:
            return Correction(Timeline(time_ns, now + error, quarter_ns), None)
        # A downbeat that was played a hair late still belongs on its bar line.
        past = 0.0 if 0 < past < 0.1 * self._beat_quarters else past
        return Correction(Timeline(time_ns, now, quarter_ns), now - past)

    def _place(self, time_ns: int, quarters: float, timeline: Timeline) -> Place:
        beats = quarters % self._meter.bar_quarters / self._beat_quarters
        return Place(self._seconds(time_ns), beats, self._beat_seconds(timeline.quarter_ns))

    def _seconds(self, time_ns: int) -> float:
        return (time_ns - self._start_ns) / SECOND_NS

    def _beat_seconds(self, quarter_ns: float) -> float:
        return quarter_ns * self._beat_quarters / SECOND_NS
