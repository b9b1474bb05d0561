"""A melody in its two forms: a bar as it was played, and a whole tune on the grid."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.music.meter import Meter


class Note(NamedTuple):
    """One note of a bar's melody, played or restyled. Times count from that bar's line."""

    pitch: int
    velocity: int
    onset_ticks: float  # a little below 0 for a rushed downbeat
    end_ticks: float | None  # None while the key is down
    source: int  # the played note that this is, or that gives this note its channel and release


class Bar(NamedTuple):
    """The top line of one bar, in order of onset, with the quantiser's reading of it."""

    number: int  # from 0; silent bars count
    meter: Meter
    tick_seconds: float
    notes: tuple[Note, ...]
    # Each note's tick in range(meter.bar_ticks), never falling. Of notes that share a tick, the
    # last is the main one and the others are its grace notes.
    grid_ticks: tuple[int, ...]

    def main_notes(self) -> list[int]:
        """Return the indices of the notes that are not grace notes. The models see only these."""
        ticks = self.grid_ticks
        return [i for i in range(len(ticks)) if i + 1 == len(ticks) or ticks[i + 1] > ticks[i]]


@dataclass(frozen=True, eq=False)
class Melody:
    """One line on the grid, in one meter. Tick 0 is a downbeat, and onsets strictly increase."""

    pitches: NDArray[np.int64]
    onset_ticks: NDArray[np.int64]
    length_ticks: NDArray[np.int64]
    meter: Meter
    name: str = ""
    metrical: bool = True  # False where the bar lines mean nothing, so that rhythm must not be learned
    velocities: NDArray[np.int64] | None = None  # as played, if they are known

    def __len__(self) -> int:
        return len(self.pitches)

    def bar_numbers(self) -> NDArray[np.int64]:
        return self.onset_ticks // self.meter.bar_ticks

    def places(self) -> NDArray[np.int64]:
        """Return each note's place in the models' bar of 48 ticks; see `Meter.places`."""
        table = np.concatenate([self.meter.places(bar_number) for bar_number in range(4)])
        return table[self.onset_ticks % len(table)]

    def bars(self, tick_seconds: float = 1 / 24, velocity: int = 80) -> list[Bar]:
        """Return the tune's bars as if it were played exactly, silent bars included."""
        bar_ticks = self.meter.bar_ticks
        found: list[list[Note]] = [[] for _ in range(int(self.bar_numbers().max(initial=-1)) + 1)]
        rows = zip(self.pitches.tolist(), self.onset_ticks.tolist(), self.length_ticks.tolist(), strict=True)
        for source, (pitch, onset_ticks, length_ticks) in enumerate(rows):
            number, tick = divmod(onset_ticks, bar_ticks)
            found[number].append(Note(pitch, velocity, tick, tick + length_ticks, source))
        return [
            Bar(number, self.meter, tick_seconds, tuple(notes), tuple(int(n.onset_ticks) for n in notes))
            for number, notes in enumerate(found)
        ]
