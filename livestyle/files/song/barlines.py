"""The tempos and bar lines that a score states."""

import math
from contextlib import suppress

from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import DEFAULT_QUARTER_SECONDS, TEMPO, TIME_SIGNATURE, Score
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS, TempoMap


def tempo_map(score: Score) -> TempoMap:
    """Return when each quarter note of the score sounds. A tempo too fast to be meant is ignored."""
    tempos = {0: DEFAULT_QUARTER_SECONDS * SECOND_NS}
    tempos |= {
        pulse: 1000.0 * int.from_bytes(data[:3]) for pulse, data in score.events(TEMPO) if any(data[:2])
    }
    return TempoMap.from_tempos([(pulse / score.quarter_pulses, ns) for pulse, ns in tempos.items()])


def written_meters(score: Score) -> list[tuple[float, Meter]]:
    """Return each change of meter as (the quarters of its bar line, the meter).

    A time signature starts a new bar even in the middle of one. A short first bar is taken for a pickup,
    so the first line may lie before 0.
    """
    stated = {0: Meter()}
    for pulse, data in score.events(TIME_SIGNATURE):
        with suppress(LivestyleError, IndexError):  # players ignore a nonsense signature too
            stated[pulse] = Meter(data[0], 2 ** data[1])
    if score.notated:
        return [(pulse / score.quarter_pulses, meter) for pulse, meter in stated.items()]
    meters: list[tuple[float, Meter]] = []
    for pulse, meter in stated.items():
        quarters = pulse / score.quarter_pulses
        in_first_bar = len(meters) == 1 and meters[0][0] == 0 and quarters <= meters[0][1].bar_quarters
        if in_first_bar and quarters < meter.bar_quarters:  # a short first bar is a pickup
            meters = [(quarters - meter.bar_quarters, meter)]
        # Notation programs write a bar that a repeat sign splits as two short ones.
        for short in (1, 2):
            if len(meters) > short and meters[-short - 1][1] == meter:
                is_whole = math.isclose(quarters - meters[-short][0], meter.bar_quarters)
                if is_whole and all(part.bar_quarters < meter.bar_quarters for _, part in meters[-short:]):
                    del meters[-short:]
        if not (meters and meters[-1][1] == meter and _on_bar_line(quarters, *meters[-1])):
            meters.append((quarters, meter))
    return meters


def _on_bar_line(quarters: float, line_quarters: float, meter: Meter) -> bool:
    return abs(math.remainder(quarters - line_quarters, meter.bar_quarters)) < 1e-6
