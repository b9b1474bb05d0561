"""From written music to a score in which every note has its true place in its bar.

Repeats are not played out. So a pickup, or a short first ending, is filled up with rest.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from livestyle.engine.midi import DRUM_CHANNEL, PROGRAM
from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.formats.limits import MAX_BARS, check_limit
from livestyle.music.meter import MAX_BAR_QUARTERS, Meter

QUARTER_PULSES = 960
_PITCHED_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]
_SLACK_PULSES = 8  # what odd tuplets lose in rounding


class Measure(NamedTuple):
    """What stands between two bar lines, which may be less than a bar, or more."""

    quarters: float
    meter: Meter | None  # None in free time
    opens: bool = False  # follows a repeat sign or a double bar
    ending: bool = False  # starts a first or second ending


@dataclass
class Staff:
    """Times are in quarter notes from the start, as written."""

    name: str = ""
    drums: bool = False
    program: int | None = None
    notes: list[tuple[int, float, float]] = field(default_factory=list)  # pitch, onset and end
    marks: list[tuple[float, bytes]] = field(default_factory=list)  # meta events
    _by_end: dict[tuple[int, int], int] = field(default_factory=dict)  # notes' indices, by pitch and end

    def add_note(self, pitch: int, onset: float, end: float, *, tied: bool) -> None:
        """`tied` joins it to a note of that pitch that ends here."""
        if not 0 <= pitch <= 127:
            raise LivestyleError("has a note outside MIDI's range")
        index = self._by_end.pop((pitch, round(onset * QUARTER_PULSES)), None) if tied else None
        if index is not None:
            self.notes[index] = (pitch, self.notes[index][1], end)
        elif end > onset:
            index = len(self.notes)
            self.notes.append((pitch, onset, end))
        else:
            return
        self._by_end[pitch, round(end * QUARTER_PULSES)] = index


def stated_meter(numerator: int, denominator: int) -> Meter | None:
    """Free time in place of a meter that cannot be played, such as 2/64, so that the rest is still read."""
    try:
        return Meter(numerator, denominator)
    except LivestyleError:
        return None


def written_score(name: str, staves: list[Staff], measures: list[Measure]) -> midi.Score:
    """A track for each staff. The first also has the meters and the tempos."""
    if not any(staff.notes for staff in staves):
        raise LivestyleError("has no notes")
    check_limit(sum(measure.quarters for measure in measures) / 4, MAX_BARS, "bars")
    written = [round(q * QUARTER_PULSES) for q in accumulate((m.quarters for m in measures), initial=0.0)]
    placed, meters = _lay_out(measures)

    def pulse(quarters: float, *, is_end: bool = False) -> int:
        at = round(quarters * QUARTER_PULSES)
        measure = max(bisect_right(written, at - is_end) - 1, 0)
        return max(at - written[measure] + placed[measure], 0)

    tracks = []
    for number, staff in enumerate(staves):
        channel = DRUM_CHANNEL if staff.drums else _PITCHED_CHANNELS[number % len(_PITCHED_CHANNELS)]
        track = [(0, midi.name_message(staff.name))] if staff.name else []
        if staff.program is not None:
            track.append((0, bytes([PROGRAM | channel, staff.program % 128])))
        track += [(pulse(at) if at or mark[:2] == midi.LYRIC else 0, mark) for at, mark in staff.marks]
        notes = [(pitch, 80, pulse(onset), pulse(end, is_end=True)) for pitch, onset, end in staff.notes]
        tracks.append(sorted(track + midi.note_events(notes, channel), key=lambda event: event[0]))
    tracks[0] = sorted(meters + tracks[0], key=lambda event: event[0])
    return midi.Score(tracks, QUARTER_PULSES, name, notated=True)


def _lay_out(measures: list[Measure]) -> tuple[list[int], list[midi.Event]]:
    """The pulse at which each measure starts, then that at which the last ends; and the time signatures."""
    starts: list[int] = []
    signatures: list[midi.Event] = []
    end = line = 0  # of the last measure, and the bar line at or after that
    current = None
    for number, (quarters, meter, opens, ending) in enumerate(measures):
        length, start = round(quarters * QUARTER_PULSES), line
        if meter is None:
            line += length
        else:
            meter = _stretched(meter, length)
            bar = round(meter.bar_quarters * QUARTER_PULSES)
            if meter != current:
                signatures.append((line, midi.meter_message(meter)))
            leads_in = (opens or number == 0) and not ending and number + 1 < len(measures)
            spare = line - end - length if meter == current else -math.inf
            if (abs(spare) <= _SLACK_PULSES and not ending) or (spare > 0 and leads_in):
                start = line - length  # completes the bar before
            else:
                line += bar * max(math.ceil((length - _SLACK_PULSES) / bar), 1)
                if leads_in and length < bar and not _is_completed(measures, number):
                    start = line - length
        starts.append(start)
        end, current = start + length, meter
    return [*starts, end], signatures


def _is_completed(measures: list[Measure], number: int) -> bool:
    """Whether the next measure is the rest of this one's bar."""
    (quarters, meter, _, _), following = measures[number : number + 2]
    return meter is not None and math.isclose(quarters + following.quarters, meter.bar_quarters)


def _stretched(meter: Meter, pulses: int) -> Meter:
    """A measure that is too long gets a meter of its own, unless it only lacks a bar line."""
    bars = pulses / QUARTER_PULSES / meter.bar_quarters
    if bars < 1.01 or abs(bars - round(bars)) < 0.01 or pulses > MAX_BAR_QUARTERS * QUARTER_PULSES:
        return meter
    sixteenths = math.ceil((pulses - _SLACK_PULSES) * 4 / QUARTER_PULSES)
    common = math.gcd(sixteenths, 4)
    return Meter(sixteenths // common, 16 // common)
