"""What a torus cannot see: leaps, figures of several notes, and how often a style does each thing."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.kernels.figures import CONTOUR_SHAPE, FIGURE_COUNT, RHYTHM_SHAPE
from livestyle.models.arrays import Arrays, checked
from livestyle.music.meter import CYCLE_TICKS, Meter
from livestyle.music.notes import Melody

Table = NDArray[np.float32]

PROBE_TICKS = 8 * CYCLE_TICKS
_MAX_NATS = 100


@dataclass(frozen=True, eq=False)
class Habits:
    log_rhythm: Table  # [place, class of the gap before, gap]
    log_contour: Table  # [interval two back, interval before, interval]
    places: Table  # (48,) the share of notes at each place
    shares: Table  # of each figure within its family; ext/figures.pxd has the layout
    weights: Table  # what each figure must be paid for the decoder to use it as often as the style does
    notes_per_beat: Table  # (2,) in the style's sparser and denser passages, pauses aside
    sameness: Table  # () the share of eight bars of four beats that have the commonest rhythm
    swing_ticks: Table  # () how late an even off-beat is played
    note_bonus: Table  # () what any note must be paid, likewise

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        halved = {"log_rhythm", "log_contour", "weights"}  # three digits are plenty, and pack far smaller
        return {
            name: t.astype(np.float16 if name in halved else np.float32) for name, t in vars(self).items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Habits":
        return cls(
            log_rhythm=checked(arrays, "log_rhythm", np.float32, RHYTHM_SHAPE, -_MAX_NATS, 0),
            log_contour=checked(arrays, "log_contour", np.float32, CONTOUR_SHAPE, -_MAX_NATS, 0),
            places=checked(arrays, "places", np.float32, (CYCLE_TICKS,), 0, 1),
            shares=checked(arrays, "shares", np.float32, (FIGURE_COUNT,), 0, 1),
            weights=checked(arrays, "weights", np.float32, (FIGURE_COUNT,), -_MAX_NATS, _MAX_NATS),
            notes_per_beat=checked(arrays, "notes_per_beat", np.float32, (2,), 0.01, 12),
            sameness=checked(arrays, "sameness", np.float32, (), 0, 1),
            swing_ticks=checked(arrays, "swing_ticks", np.float32, (), 0, 3),
            note_bonus=checked(arrays, "note_bonus", np.float32, (), -_MAX_NATS, _MAX_NATS),
        )

    @classmethod
    def blend(cls, parts: Sequence[tuple["Habits", float]]) -> "Habits":
        """Shares must sum to 1. Probabilities are mixed, so that either style's figures stay possible."""

        def mix(name: str) -> Table:
            if name.startswith("log_"):
                mixed = sum(share * np.exp(getattr(habits, name)) for habits, share in parts)
                return np.minimum(np.log(mixed), 0)
            return np.asarray(sum(share * getattr(habits, name) for habits, share in parts), np.float32)

        return cls(**{field.name: mix(field.name) for field in fields(cls)})


@dataclass(frozen=True, eq=False)
class Probes:
    """Made-up melodies of eight bars in many styles. Training restyles them to calibrate a new style."""

    melodies: tuple[Melody, ...]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        rows = [
            np.column_stack(
                [np.full(len(melody), number), melody.onset_ticks, melody.length_ticks, melody.pitches]
            )
            for number, melody in enumerate(self.melodies)
        ]
        return {"notes": np.concatenate(rows).T.astype(np.int16)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Probes":
        numbers, onsets, lengths, pitches = checked(arrays, "notes", np.int64, (4, None), 0, 2**15)
        if not len(numbers) or pitches.max() > 127 or onsets.max() >= PROBE_TICKS:
            raise LivestyleError("the model's probes are missing or out of range")
        if (np.diff(numbers * PROBE_TICKS + onsets) <= 0).any():
            raise LivestyleError("the model's probes are out of order")
        parts = np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers)) + 1)
        return cls(tuple(Melody(pitches[part], onsets[part], lengths[part], Meter()) for part in parts))
