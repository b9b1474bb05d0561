"""How a style moves: how it divides the beat, how busy it is and how it is played."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.models.arrays import Arrays, checked
from livestyle.models.phrase import Table
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS

EVEN_TICK = BEAT_TICKS // 2
TRIPLET_TICK = 2 * BEAT_TICKS // 3
DOTTED_TICK = 3 * BEAT_TICKS // 4

Kind = Literal["straight", "swung", "triplets"]
KINDS: tuple[Kind, ...] = ("straight", "swung", "triplets")


class Feel(NamedTuple):
    """`swung` plays pairs of notes long and short. `triplets` runs in threes, as a jig does."""

    kind: Kind = "straight"
    off_beat_ticks: float = EVEN_TICK  # where the second of two even notes falls, in a beat of twelve ticks


@dataclass(frozen=True, eq=False)
class Manner:
    kind: Kind
    notes_per_beat: Table  # (3,) in a sparse, a usual and a dense passage, pauses aside
    articulation: float  # the usual share of the time to the next note for which a note sounds
    accents: Table  # [place]: how much louder than its neighbours a note there is, as a share

    @property
    def feel(self) -> Feel:
        return Feel(self.kind, EVEN_TICK if self.kind == "straight" else TRIPLET_TICK)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "kind": np.array(KINDS.index(self.kind), np.int32),
            "notes_per_beat": self.notes_per_beat,
            "articulation": np.array(self.articulation, np.float32),
            "accents": self.accents,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Manner":
        return cls(
            KINDS[int(checked(arrays, "kind", np.int64, (), 0, len(KINDS) - 1))],
            checked(arrays, "notes_per_beat", np.float32, (3,), 0.25, BEAT_TICKS),
            float(checked(arrays, "articulation", np.float32, (), 0.1, 1)),
            checked(arrays, "accents", np.float32, (CYCLE_TICKS,), -1, 1),
        )
