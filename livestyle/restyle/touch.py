"""How a style is played: its swing, its accents and the length of its notes, at one amount."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from livestyle.models.manner import EVEN_TICK, Feel
from livestyle.models.preset import Preset
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.restyle.target import Target

_NO_ACCENTS = (1.0,) * CYCLE_TICKS


def feel_of(preset: Preset) -> Feel:
    """How the preset divides the beat: as its style was learned, unless it sets a `swing`."""
    learned, swing = preset.model.manner.feel, preset.choices.swing
    if swing is None or learned.kind == "triplets":
        return learned
    return Feel("straight" if swing * BEAT_TICKS == EVEN_TICK else "swung", swing * BEAT_TICKS)


class Touch(NamedTuple):
    """The default changes nothing. The paper's methods keep it."""

    written_tick: float = EVEN_TICK  # where the search puts a beat's off-beat,
    played_tick: float = EVEN_TICK  # and where it sounds
    accents: tuple[float, ...] = _NO_ACCENTS  # a factor on the velocity at each place
    articulation: float = 1.0  # the longest share of a short gap for which a note sounds

    @staticmethod
    @lru_cache(maxsize=16)
    def of(target: Target) -> "Touch":
        if target.chosen_method != "elastic":
            return Touch()
        manner, choices, licence = target.preset.model.manner, target.preset.choices, target.licence
        written = manner.feel.off_beat_ticks
        played = written + min(licence.rhythm, 1) * (feel_of(target.preset).off_beat_ticks - written)
        accents = manner.accents if choices.accents is None else _by_place(choices.accents)
        articulation = manner.articulation if choices.articulation is None else choices.articulation
        factors = (1 + licence.amount * accents).clip(0.3, None)
        return Touch(
            written, played, tuple(factors.tolist()), 1 - min(licence.amount, 1) * (1 - articulation)
        )

    @property
    def squeeze(self) -> float:
        """The most that swing shortens a gap, as a factor."""
        return min(
            self.played_tick / self.written_tick,
            (BEAT_TICKS - self.played_tick) / (BEAT_TICKS - self.written_tick),
        )

    def lag_ticks(self, place: int) -> float:
        """How late swing plays a note at this place. Each side of the off-beat is stretched evenly."""
        within = place % BEAT_TICKS
        share = min(within / self.written_tick, (BEAT_TICKS - within) / (BEAT_TICKS - self.written_tick))
        return share * (self.played_tick - self.written_tick)


def _by_place(beats: tuple[tuple[float, ...], ...]) -> np.ndarray:
    """Each beat's values divide it evenly, and the beats take turns through the bar."""
    places = [divmod(place, BEAT_TICKS) for place in range(CYCLE_TICKS)]
    rows = [(beats[beat % len(beats)], within) for beat, within in places]
    return np.array([row[within * len(row) // BEAT_TICKS] for row, within in rows])
