"""A take: what was played and what came back, on the same bars, saved as it grows."""

import tempfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Self

from livestyle.engine.events import TakeBar
from livestyle.engine.output.sounding import Sounding
from livestyle.errors import LivestyleError
from livestyle.files.atomic import write_whole
from livestyle.files.formats.midi import (
    Event,
    events_bytes,
    file_bytes,
    meter_message,
    name_message,
    tempo_message,
)

QUARTER_PULSES = 960


def _pulse(quarters: float) -> int:
    return round(quarters * QUARTER_PULSES)


def _claim(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    free, numbers = path, count(2)
    while True:
        try:
            free.touch(exist_ok=False)
            return free
        except FileExistsError:
            free = path.with_stem(f"{path.stem}-{next(numbers)}")


class _Track:
    """Encoded as it comes, so that saving after each bar stays cheap for hours."""

    def __init__(self, name: str) -> None:
        self._data = bytearray()
        self._pulse = 0
        self.sounding = Sounding()
        self.add([(0, name_message(name))])

    def add(self, events: Iterable[Event]) -> None:
        events = [(max(pulse, self._pulse), message) for pulse, message in events]
        data, self._pulse = events_bytes(events, self._pulse)
        self._data += data
        for _, message in events:
            self.sounding.hear(message)

    def ended(self, pulse: int) -> bytes:
        """The track so far, with held notes released, as this may be the last that is ever saved."""
        pulse = max(pulse, self._pulse + 1)
        ends = [(pulse, message) for message in self.sounding.releases()]
        return bytes(self._data) + events_bytes(ends, self._pulse)[0]


class TakeFile:
    def __init__(self, path: Path) -> None:
        """Claims `path`, or if that exists the first free one of NAME-2, NAME-3 and so on."""
        try:
            self.path = _claim(path / "take.mid" if path.is_dir() else path)
        except OSError as error:
            raise LivestyleError(
                f"cannot record to {path} ({error.filename}: {error.strerror}); choose another folder"
            ) from None
        self._tracks = _Track("livestyle"), _Track("Played"), _Track("Restyled")
        self._marks = b"", b""  # the meter and tempo in force
        self._end_pulse = 0
        self._unsaved = self._failing = False
        self._write(self.path)

    def add(self, bars: Iterable[TakeBar]) -> None:
        conductor, played, restyled = self._tracks
        for bar in bars:
            marks = meter_message(bar.meter), tempo_message(bar.quarter_seconds)
            start = _pulse(bar.start_quarters)
            conductor.add((start, mark) for mark in marks if mark not in self._marks)
            played.add((_pulse(quarters), message) for quarters, message in bar.played)
            restyled.add((_pulse(quarters), message) for quarters, message in bar.restyled)
            self._unsaved = True
            self._marks, self._end_pulse = marks, start + _pulse(bar.meter.bar_quarters)

    def _write(self, path: Path) -> None:
        tracks = [track.ended(self._end_pulse) for track in self._tracks]
        write_whole(path, file_bytes(tracks, QUARTER_PULSES), durable=True)
        self._unsaved = False

    def save(self) -> str | None:
        """Returns what went wrong, when it first does. The take stays in memory for the next try."""
        was_failing, self._failing = self._failing, False
        try:
            self._write(self.path)
        except OSError as error:
            self._failing = True
            if not was_failing:
                return (
                    f"cannot save {self.path}: {error.strerror}; the take is kept, and tried again each bar"
                )
        return None

    @property
    def has_notes(self) -> bool:
        return any(track.sounding.had_notes for track in self._tracks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A take in which nothing was played is removed. One that cannot be saved goes to another disk."""
        if not self.has_notes:
            self.path.unlink(missing_ok=True)
        elif self._unsaved:
            try:
                self._write(self.path)
            except OSError as error:
                spare = Path(tempfile.mkdtemp(prefix="livestyle-"), self.path.name)
                self._write(spare)
                raise LivestyleError(
                    f"cannot save {self.path}: {error.strerror}; the take is in {spare}"
                ) from None
