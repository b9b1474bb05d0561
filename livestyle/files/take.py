"""A take: what was played and what came back, on the same bars, saved as it grows."""

import tempfile
from collections.abc import Iterable, Sequence
from itertools import count, groupby
from pathlib import Path
from typing import Self

from livestyle.engine.events import TakeBar
from livestyle.engine.midi import SYSEX
from livestyle.engine.output.sounding import Sounding
from livestyle.engine.setup import PartSetup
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


def _track_names(parts: Sequence[PartSetup]) -> dict[int, str]:
    """Return the track for each channel, from 0, that a part plays on. Parts on one channel share a track."""
    names: dict[int, list[str]] = {}
    for number, part in enumerate(parts, 1):
        for channel in [part.out_channel] if part.out_channel else part.in_channels:
            names.setdefault(channel - 1, []).append(part.name or f"part {number}")
    return {channel: f"Restyled {', '.join(sharing)}" for channel, sharing in names.items()}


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
        """Return the track so far, with held notes released, as this may be the last that is ever saved."""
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
        self._tracks = {name: _Track(name) for name in ("livestyle", "Played", "Restyled")}
        self._track_names: dict[int, str] = {}  # for each channel of the output
        self._marks = b"", b""  # the meter and tempo in force
        self._end_pulse = 0
        self._unsaved = self._failing = False
        self._write(self.path)

    def add(self, bars: Iterable[TakeBar], parts: Sequence[PartSetup] = ()) -> None:
        """Record these bars. Each of `parts` gets a track for all that goes out on its channels."""
        conductor, played = self._tracks["livestyle"], self._tracks["Played"]
        if parts and not self._track_names and not self._tracks["Restyled"].sounding.had_notes:
            self._track_names = _track_names(parts)  # only once, so that no note is split between tracks
            self._tracks |= {name: _Track(name) for name in self._track_names.values()}
        for bar in bars:
            marks = meter_message(bar.meter), tempo_message(bar.quarter_seconds)
            start = _pulse(bar.start_quarters)
            conductor.add((start, mark) for mark in marks if mark not in self._marks)
            played.add((_pulse(quarters), message) for quarters, message in bar.played)
            for name, events in groupby(bar.restyled, lambda event: self._track_name(event[1])):
                self._tracks[name].add((_pulse(quarters), message) for quarters, message in events)
            self._unsaved = True
            self._marks, self._end_pulse = marks, start + _pulse(bar.meter.bar_quarters)

    def _track_name(self, message: bytes) -> str:
        return self._track_names.get(message[0] & 0x0F, "Restyled") if message[0] < SYSEX else "Restyled"

    def _write(self, path: Path) -> None:
        tracks = [track.ended(self._end_pulse) for track in self._tracks.values()]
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
        return any(track.sounding.had_notes for track in self._tracks.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Save the take, in a temporary folder if its own fails. Remove it if nothing was played."""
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
