"""New melodies from the automaton that also classifies them.

The Sdfa knows neither key nor bar nor register, and on its own drifts out of all three. So each of
its choices is weighed by where it lands.
"""

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.models.automata import Setting
from livestyle.models.choices import Choices
from livestyle.models.coding import FIRST_GAP, FIRST_INTERVAL, GAP_TICKS, INTERVALS, START
from livestyle.models.preset import Preset
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody

LOWEST, HIGHEST = 55, 84  # G3 to C6: a violin, a small keyboard and most wind instruments have them
MAX_BARS = 10_000
_HOME = 64  # the tonic is this pitch or one of the eleven above
_SPREAD_SEMITONES = 7.0  # how far the line strays before it is drawn back,
_CLOSING_SPREAD_SEMITONES = 3.0  # and in the bar that leads to the last note
_USUAL_SHARE = 0.05  # a degree with this share of the style's notes is in the key
_UNSEEN = 1e-3  # the weight of the smoothing, which is only a way out of dead ends
_RELATIVE_MINOR = 9


def generate(preset: Preset, bars: int = 16, seed: int = 0, meter: Meter | None = None) -> Melody:
    """Return a new melody that starts on the tonic, and ends on it at the last bar's downbeat."""
    if not 2 <= bars <= MAX_BARS:
        raise LivestyleError(f"cannot make up {bars} bars; ask for 2 to {MAX_BARS:,}")
    sdfa, setting = preset.model.automata.sdfa, preset.model.automata.setting
    meter, generator = meter or setting.meter, np.random.default_rng(seed)
    odds = sdfa.counts + _UNSEEN * np.exp(sdfa.log_probabilities)
    places = np.concatenate([meter.places(number) for number in range(4)])
    gap_fit = _gap_fit(setting)
    tonic, degree_fit = _key(setting, preset.choices)
    last_tick = (bars - 1) * meter.bar_ticks

    def draw(weights: NDArray[np.float64]) -> int:
        cumulative = weights.cumsum()
        return int(cumulative.searchsorted(generator.random() * cumulative[-1], side="right"))

    pitches, onsets, state = [tonic], [0], sdfa.destinations[0, START]
    while True:
        gap = draw(odds[state, FIRST_GAP:] * gap_fit[places[onsets[-1] % len(places)]])
        state = sdfa.destinations[state, FIRST_GAP + gap]
        onsets.append(min(onsets[-1] + int(GAP_TICKS[gap]), last_tick))
        if onsets[-1] == last_tick:
            break
        reached = pitches[-1] + INTERVALS
        if last_tick - onsets[-1] <= meter.bar_ticks:
            distance = (reached - tonic) / _CLOSING_SPREAD_SEMITONES
        else:
            distance = (reached - (LOWEST + HIGHEST) / 2) / _SPREAD_SEMITONES
        fit = (
            degree_fit[reached % 12] * np.exp(-(distance**2) / 2) * (reached >= LOWEST) * (reached <= HIGHEST)
        )
        interval = draw(odds[state, FIRST_INTERVAL:FIRST_GAP] * fit)
        state = sdfa.destinations[state, FIRST_INTERVAL + interval]
        pitches.append(int(reached[interval]))
    lengths = np.diff(onsets, append=last_tick + meter.bar_ticks)
    return Melody(np.array([*pitches, tonic]), np.array(onsets), lengths, meter, f"{preset.name} {seed}")


def _gap_fit(setting: Setting) -> NDArray[np.float64]:
    """Return [place, gap]: how much likelier each gap is after a note at that place than overall."""
    counts = setting.placed_gaps.astype(np.float64)
    overall = (counts.sum(axis=0) + 1e-6) / (counts.sum() + 1e-6 * len(GAP_TICKS))
    return (counts / overall + 1) / (counts.sum(axis=1, keepdims=True) + 1)


def _key(setting: Setting, choices: Choices) -> tuple[int, NDArray[np.float64]]:
    """Return the tonic's pitch and a weight for each pitch class, in the key with no sharps or flats."""
    final = {None: setting.final_degree, "major": 0, "minor": _RELATIVE_MINOR}[choices.mode]
    fit = np.minimum(setting.degrees.astype(np.float64) / _USUAL_SHARE, 1) ** 1.5
    if choices.scale:
        fit = np.isin((np.arange(12) - final) % 12, choices.scale).astype(np.float64)
    return _HOME + (final - _HOME) % 12, fit
