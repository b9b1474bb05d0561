"""Where measures go in a score, so that every note has its true place in its bar.

A measure that is too short, such as a pickup, completes the bar before it if it can, and is otherwise
filled up with rest.
"""

import math
from typing import NamedTuple

from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.music.meter import MAX_BAR_QUARTERS, Meter

QUARTER_PULSES = 960
_SLACK_PULSES = 8  # what odd tuplets lose in rounding


class Measure(NamedTuple):
    """What stands between two bar lines, which may be less than a bar, or more."""

    quarters: float
    meter: Meter | None  # None in free time
    opens: bool = False  # follows a repeat sign or a double bar
    ending: bool = False  # starts a first or second ending


def stated_meter(numerator: int, denominator: int) -> Meter | None:
    """Return the meter. One that cannot be played, such as 2/64, gives None, which is free time."""
    try:
        return Meter(numerator, denominator)
    except LivestyleError:
        return None


def lay_out(measures: list[Measure]) -> tuple[list[int], list[midi.Event]]:
    """Return the pulse of every measure's start and of the last one's end, and the time signatures."""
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
    """Return whether the next measure is the rest of this one's bar."""
    (quarters, meter, _, _), following = measures[number : number + 2]
    return meter is not None and math.isclose(quarters + following.quarters, meter.bar_quarters)


def _stretched(meter: Meter, pulses: int) -> Meter:
    """Return the meter for a measure of this length.

    A measure that is too long gets a meter of its own, unless it is too long by whole bars.
    """
    bars = pulses / QUARTER_PULSES / meter.bar_quarters
    if bars < 1.01 or abs(bars - round(bars)) < 0.01 or pulses > MAX_BAR_QUARTERS * QUARTER_PULSES:
        return meter
    sixteenths = math.ceil((pulses - _SLACK_PULSES) * 4 / QUARTER_PULSES)
    common = math.gcd(sixteenths, 4)
    return Meter(sixteenths // common, 16 // common)
