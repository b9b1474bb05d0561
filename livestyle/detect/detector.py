"""Names the style of a stream, bar by bar, or of a whole tune."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.detect.belief import Belief
from livestyle.detect.evidence import Ear, discount, softmax
from livestyle.models.automata import Background
from livestyle.models.context_models import RHYTHM_VIEWS, note_rows
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.notes import Bar, Melody

_OTHER_ODDS = (0.1, 0.1)  # of music in some other style, and of random notes, beside 1 for a candidate
_SURE = 0.7
_STILL_SURE = 0.5  # a verdict that has been given stands down to here
_TAKE_OVER = 2.0  # how many times likelier than the label another must be to replace it
_FIRST_GUESS = 0.4  # the least probability at which a first label is given
_CHANGE = 0.15  # the share of its first odds that each style gets back every bar, in case it begins there
_TRUST_NOTES = 16  # each bar counts as it would in an excerpt of this length
_MEMORY_NOTES = 50.0  # over which evidence fades by a factor of e
_SILENT_BARS = 8  # after which it starts afresh
_MAX_BAR_NOTES = 96
_HELD_TICKS = 10**6  # a key still down at the bar line is taken to be held until the next note


class _Field:
    """The candidates, followed by the two ways of being none of them."""

    def __init__(self, candidates: Sequence[Preset], background: Background) -> None:
        self.names = [preset.name for preset in candidates]
        self.ear = Ear(
            [*(preset.model.automata for preset in candidates), background.music, background.noise]
        )
        odds = np.array([1.0] * len(candidates) + list(_OTHER_ODDS))
        self.prior = odds / odds.sum()
        rhythmic = np.append(RHYTHM_VIEWS, False)
        self._weights = np.column_stack([background.weights, background.weights * rhythmic])

    def hear(self, rows: NDArray[np.int64], *, metrical: bool = True) -> NDArray[np.float64]:
        """The weighted evidence for each. Random notes may come in any style's rhythm."""
        evidence, rhythm = (self.ear.hear(rows, metrical=metrical) @ self._weights).T
        evidence[-1] += rhythm.max() - rhythm[-1]
        return evidence

    def shares(self, probabilities: NDArray[np.float64]) -> dict[str | None, float]:
        *styles, music, noise = probabilities.tolist()
        return {**dict(zip(self.names, styles, strict=True)), None: music + noise}


def _belief(shares: dict[str | None, float], label: str | None, sure: bool) -> Belief:
    scores = {name: share for name, share in shares.items() if name is not None}
    return Belief(label, "not sure" if not sure else "none of these" if label is None else "sure", scores)


class Detector:
    """One stream's running belief: a filter over styles that forgets, and a label that is slow to change."""

    belief: Belief  # the latest
    _probabilities: NDArray[np.float64]
    _decided: bool  # whether a label has been given, even that of "none of these"
    _silent_bars: int

    def __init__(self, candidates: Sequence[Preset], general: General) -> None:
        self._background = general.background
        self._field = _Field(candidates, self._background)
        self._number = self._line_ticks = 0  # of the bar that is expected next
        self._start_afresh()

    def hear(self, bar: Bar) -> Belief:
        """Take in a closed bar, silent or not. Only the played notes belong here, never the restyled."""
        skipped = bar.number - self._number
        if not 0 <= skipped < _SILENT_BARS:  # the transport jumped
            self._field.ear.restart()
            skipped = 0
        line_ticks = self._line_ticks + skipped * bar.meter.bar_ticks
        self._number, self._line_ticks = bar.number + 1, line_ticks + bar.meter.bar_ticks
        self._silent_bars = 0 if bar.notes else self._silent_bars + 1
        if self._silent_bars == _SILENT_BARS:
            self._start_afresh()
        if not bar.notes:
            return self.belief

        rows = _rows(bar, line_ticks)
        evidence = self._field.hear(rows)
        prior = self._field.prior
        carried = (self._probabilities / prior + _CHANGE) ** math.exp(-len(rows) / _MEMORY_NOTES) * prior
        self._probabilities = softmax(
            np.log(carried) + discount(_TRUST_NOTES, self._background.saturation_notes) * evidence
        )
        self._decide()
        return self.belief

    def _start_afresh(self) -> None:
        self._field.ear.restart()
        self._probabilities, self._decided, self._silent_bars = self._field.prior, False, 0
        self.belief = _belief(self._field.shares(self._probabilities), None, False)

    def _decide(self) -> None:
        shares = self._field.shares(self._probabilities)
        label, best = self.belief.label, max(shares, key=shares.__getitem__)
        needed = _TAKE_OVER * shares[label] if self._decided else _FIRST_GUESS
        was_sure = self.belief.verdict != "not sure"
        if shares[best] > needed:
            label, was_sure, self._decided = best, False, True
        elif not self._decided:
            label = None
        self.belief = _belief(
            shares, label, self._decided and shares[label] > (_STILL_SURE if was_sure else _SURE)
        )


def _rows(bar: Bar, line_ticks: int) -> NDArray[np.int64]:
    places, rows = bar.meter.places(bar.number), []
    for i in bar.main_notes()[:_MAX_BAR_NOTES]:
        note, tick = bar.notes[i], bar.grid_ticks[i]
        length = _HELD_TICKS if note.end_ticks is None else round(note.end_ticks - note.onset_ticks)
        rows.append((note.pitch, line_ticks + tick, length, places[tick]))
    return np.array(rows, np.int64)


def detect_style(
    melodies: Melody | Sequence[Melody], candidates: Sequence[Preset], general: General
) -> Belief:
    """The style of a whole tune. Several melodies are heard as parts of one, as when its meter changes."""
    parts = [melodies] if isinstance(melodies, Melody) else melodies
    background = general.background
    field = _Field(candidates, background)
    evidence, notes = np.zeros(len(field.prior)), sum(map(len, parts))
    for part in parts:
        field.ear.restart()
        evidence += field.hear(note_rows(part), metrical=part.metrical)
    shares = field.shares(
        softmax(np.log(field.prior) + discount(notes, background.saturation_notes) * evidence)
    )
    best = max(shares, key=shares.__getitem__) if notes > 1 else None
    return _belief(shares, best, notes > 1 and (best is None or shares[best] > _SURE))


def nearest_styles(preset: Preset, candidates: Sequence[Preset]) -> list[tuple[str, float]]:
    """The other styles, nearest first, with the bits a note that each Sdfa loses on the other's strings."""
    own = preset.model.automata
    own_strings, distances = own.sample(), []
    for name, other in ((c.name, c.model.automata) for c in candidates if c.name != preset.name):
        strings = other.sample()
        there = other.sdfa.perplexity(own_strings) / own.sdfa.perplexity(own_strings)
        back = own.sdfa.perplexity(strings) / other.sdfa.perplexity(strings)
        distances.append((name, math.log2(there * back)))  # the mean of the two ways, at two symbols a note
    return sorted(distances, key=lambda distance: distance[1])
