"""The tempos and bar lines that a score states, and whether its notes keep to them."""

import math
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import DEFAULT_QUARTER_SECONDS, TEMPO, TIME_SIGNATURE, Score
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS, TempoMap

_FEWEST_TO_JUDGE = 32  # notes


def tempo_map(score: Score) -> TempoMap:
    tempos = {0: DEFAULT_QUARTER_SECONDS * SECOND_NS}
    tempos |= {
        pulse: 1000.0 * int.from_bytes(data[:3]) for pulse, data in score.events(TEMPO) if any(data[:2])
    }
    return TempoMap.from_tempos([(pulse / score.quarter_pulses, ns) for pulse, ns in tempos.items()])


def written_meters(score: Score) -> list[tuple[float, Meter]]:
    """Each change of meter, with the quarters of its bar line. A signature starts a bar, wherever it is."""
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


def is_sequenced(quarters: NDArray[np.float64]) -> bool:
    """Whether most of these onsets were put on a grid, not played."""
    return bool(np.mean(abs(quarters * 24 - np.rint(quarters * 24)) < 0.02) > 0.7)


def keeps_time(quarters: NDArray[np.float64]) -> bool:
    """False only if these onsets plainly gather at no division of the beat, as in a take with no click."""
    if len(quarters) < _FEWEST_TO_JUDGE or is_sequenced(quarters):
        return True
    if gathering(quarters) + 0.7 / math.sqrt(len(quarters)) > 0.21:
        return True
    # Fast runs gather only faintly, but beyond chance, and at one division from start to end.
    nearness = _nearness(quarters)
    throughout = np.all([part.mean(axis=1) > 0 for part in np.array_split(nearness, 4, axis=1)], axis=0)
    return bool((throughout & (nearness.mean(axis=1) * math.sqrt(2 * len(quarters)) > 3)).any())


def gathering(quarters: NDArray[np.float64]) -> float:
    """1 if the onsets all lie on one division of the beat, and about 0 if they lie anywhere."""
    return float(_nearness(quarters).mean(axis=1).max())


def _nearness(quarters: NDArray[np.float64]) -> NDArray[np.float64]:
    """[division of the beat, onset]: from 1 on the division to -1 halfway between."""
    return np.cos(2 * np.pi * np.array([2 / 3, 1, 2, 3, 4, 6])[:, None] * quarters)
