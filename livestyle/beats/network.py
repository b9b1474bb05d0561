"""The two small recurrent networks that judge where in its bar each onset of a file lies.

`played` reads onsets that are timed in seconds, and also judges the gaps between them and the tempo.
`grid` reads onsets whose beats are known. scripts/beats/fit.py fits both.
"""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from livestyle.beats.signs import Signs
from livestyle.kernels.lstm import run_lstm
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.quantise import GAPS

# The places are the ticks of a bar of two beats, then those of three, then those of four.
BAR_STARTS, BAR_PLACES = {2: 0, 3: 24, 4: 60}, 108
BEAT_SECONDS = 0.17 * 2 ** (np.arange(25) / 6)  # the tempos that are told apart, from 353 to 22 bpm
PLAYED_OUTPUTS = [BAR_PLACES, GAPS, len(BEAT_SECONDS), 2]
FIT_WEIGHT = 2.5  # turns the mean log probability of a piece's places into log odds for its bar lines


class Judgement(NamedTuple):
    """Log probabilities, with a row for each onset."""

    places: Signs
    gaps: Signs  # by the `gap_class` of the ticks since the onset before
    tempos: Signs  # by BEAT_SECONDS
    compound: Signs  # of simple time, and of compound time


class Network:
    def __init__(self, arrays: dict[str, Signs]) -> None:
        self._arrays = arrays

    def whole(self, signs: Signs) -> Signs:
        """The outputs for every onset of a piece, each in the light of all the others."""
        heard = np.maximum(self._linear("past", signs[:, : len(self._arrays["past.weights"])]), 0)
        heard += self._recurrent("first", heard)
        heard += np.maximum(self._linear("whole", signs), 0)
        heard += self._recurrent("back", heard[::-1].copy())[::-1]
        heard += self._recurrent("last", heard)
        return self._linear("out", heard)

    def _linear(self, layer: str, inputs: Signs) -> Signs:
        return inputs @ self._arrays[f"{layer}.weights"] + self._arrays[f"{layer}.bias"]

    def _recurrent(self, layer: str, inputs: Signs) -> Signs:
        weights = self._arrays[f"{layer}.memory"]
        return run_lstm(self._linear(layer, inputs), weights, np.zeros((2, len(weights)), dtype=np.float32))


def load_network(name: Literal["played", "grid"]) -> Network:
    return Network(load_arrays(name))


@cache
def load_arrays(name: Literal["played", "grid", "reader"]) -> dict[str, Signs]:
    with np.load(Path(__file__).with_name(f"{name}.npz")) as arrays:
        return {key: values.astype(np.float32) for key, values in arrays.items()}


def judgement(outputs: Signs) -> Judgement:
    """Splits the outputs of the `played` network."""
    return Judgement(*map(log_shares, np.split(outputs, np.cumsum(PLAYED_OUTPUTS[:-1]), axis=1)))


def log_shares(outputs: Signs) -> Signs:
    """Each row as log probabilities."""
    outputs = outputs - outputs.max(axis=1, keepdims=True)
    return outputs - np.log(np.exp(outputs).sum(axis=1, keepdims=True))


def within_beat(places: Signs) -> Signs:
    """From log probabilities of places in the bar to those of the ticks of a beat."""
    return np.log(np.exp(places).reshape(len(places), -1, BEAT_TICKS).sum(axis=1) + 1e-9)
