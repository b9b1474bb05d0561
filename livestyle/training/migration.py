"""Opens a model of format 1, which has a TSTMMixM but none of the later models.

It holds no tunes to learn them from, so they are learned from tunes that its own TSTMMixM makes up.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from livestyle.models.arrays import Arrays, checked
from livestyle.models.consonance import Consonance
from livestyle.models.language import Experts
from livestyle.models.manner import Manner
from livestyle.models.phrase import Network, symbols
from livestyle.models.rates import Rates
from livestyle.models.style import General, StyleModel
from livestyle.models.torus import Mixture, Torus
from livestyle.music.meter import CYCLE_TICKS, Meter
from livestyle.music.notes import Melody
from livestyle.training.experts import learn_experts
from livestyle.training.manner import as_played, learn_manner
from livestyle.training.phrase import nearest_network
from livestyle.training.rates import learn_rates

_TUNES, _TUNE_NOTES = 24, 64
_MIDDLE_PITCH = 67


class FirstFormatModel(StyleModel):
    def __init__(self, arrays: Arrays, general: General, origin: str = "") -> None:
        super().__init__(arrays, origin)
        self._general = general

    @cached_property
    def _written(self) -> list[Melody]:
        return _made_up(self.mixture)

    @cached_property
    def _played(self) -> list[Melody]:
        return [as_played(melody, self.manner.kind) for melody in self._written]

    @cached_property
    def manner(self) -> Manner:
        swings = self._build("habits", lambda arrays: checked(arrays, "swing_ticks", np.float32, (), 0, 3))
        manner = learn_manner(self._written, self.mixture.metrical)
        if manner.kind == "triplets":
            return manner
        return replace(manner, kind="swung" if swings else "straight")

    @cached_property
    def phrase(self) -> Network:
        heard = [symbols(melody, self.mixture.metrical) for melody in self._played]
        return nearest_network(heard, self._general.phrase, self._general.leanings.biases)

    @cached_property
    def experts(self) -> Experts:
        return learn_experts(self._played, self.phrase, self.mixture)

    @cached_property
    def rates(self) -> Rates:
        return learn_rates(self._played, self._general.mixture, self.mixture.metrical)

    @cached_property
    def consonance(self) -> Consonance:
        return self._general.consonance


def _made_up(mixture: Mixture) -> list[Melody]:
    random = np.random.default_rng(0)
    shares = np.array([torus.weight for torus in mixture.components])
    counts = np.ceil(_TUNES * shares / shares.sum()).astype(int)
    return [
        tune
        for torus, count in zip(mixture.components, counts, strict=True)
        for tune in _walks(torus, count, random)
    ]


def _walks(torus: Torus, count: int, random: np.random.Generator) -> list[Melody]:
    """A torus knows no octaves, so each note takes the nearest, with a pull to the middle of the keyboard."""
    sums = np.exp(torus.log_transition()).cumsum(axis=1)
    tunes = []
    for _ in range(count):
        state, ticks, pitches = 0, [0], [_MIDDLE_PITCH - _MIDDLE_PITCH % 12]
        for chance in random.random(_TUNE_NOTES).tolist():
            state = int(sums[state].searchsorted(chance * sums[state, -1]))
            place, degree = divmod(state, 12)
            near = round(pitches[-1] + (_MIDDLE_PITCH - pitches[-1]) / 5)
            ticks.append(ticks[-1] + 1 + (place - ticks[-1] - 1) % CYCLE_TICKS)
            pitches.append(near + (degree - near + 6) % 12 - 6)
        lengths = np.diff(ticks, append=ticks[-1] + CYCLE_TICKS)
        tunes.append(Melody(np.array(pitches), np.array(ticks), lengths, Meter()))
    return tunes
