"""Names the style of a stream, bar by bar, or of a whole tune."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from livestyle.detect.belief import Belief
from livestyle.detect.evidence import discount
from livestyle.detect.field import Field
from livestyle.models.note_features import note_rows
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.notes import Bar, Melody

_SURE = 0.7  # the probability over which the verdict becomes "sure"
_STILL_SURE = 0.5  # and the probability under which it stops being so
_TAKE_OVER = 2.0  # how many times likelier than the label another style must be to replace it
_FIRST_GUESS = 0.4  # the least probability at which a first label is given
_CHANGE = 0.15  # the share of its first odds that each style gets back every bar, in case it begins there
_TRUST_NOTES = 16  # each bar's evidence is discounted as it would be in an excerpt of this length
_MEMORY_NOTES = 50.0  # old evidence fades by a factor of e over this many notes
_SILENT_BARS = 8  # the belief starts afresh after this many
_MAX_BAR_NOTES = 96
_HELD_TICKS = 10**6  # a key still down at the bar line is taken to be held until the next note


def _belief(shares: dict[str | None, float], label: str | None, sure: bool) -> Belief:
    scores = {name: share for name, share in shares.items() if name is not None}
    return Belief(label, "not sure" if not sure else "none of these" if label is None else "sure", scores)


class Detector:
    """The running belief about one stream.

    The probabilities forget old bars, so that they follow a change of style. The label changes only
    when another style is clearly ahead, so that the readout does not flicker.
    """

    belief: Belief  # the latest
    _probabilities: NDArray[np.float64]
    _decided: bool  # whether a label has been given, even that of "none of these"
    _silent_bars: int

    def __init__(self, candidates: Sequence[Preset], general: General) -> None:
        self._background = general.background
        self._field = Field(candidates, self._background)
        self._number = self._line_ticks = 0  # the number and the start of the bar that is expected next
        self._start_afresh()

    def hear(self, bar: Bar) -> Belief:
        """Return the belief after one more bar, silent or not. Pass the played notes, never the restyled."""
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
        trust = discount(_TRUST_NOTES, self._background.saturation_notes)
        self._probabilities = self._field.update(carried, trust * evidence)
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
    """Return the bar's notes as `note_rows` would, given the tick at which the bar starts."""
    places, rows = bar.meter.places(bar.number), []
    for i in bar.main_notes()[:_MAX_BAR_NOTES]:
        note, tick = bar.notes[i], bar.grid_ticks[i]
        length = _HELD_TICKS if note.end_ticks is None else round(note.end_ticks - note.onset_ticks)
        rows.append((note.pitch, line_ticks + tick, length, places[tick]))
    return np.array(rows, np.int64)


def detect_style(
    melodies: Melody | Sequence[Melody], candidates: Sequence[Preset], general: General
) -> Belief:
    """Return the style of a whole tune. Several melodies count as one tune, as when its meter changes."""
    parts = [melodies] if isinstance(melodies, Melody) else melodies
    background = general.background
    field = Field(candidates, background)
    evidence, notes = np.zeros((2, len(field.prior))), sum(map(len, parts))
    for part in parts:
        field.ear.restart()
        evidence += field.hear(note_rows(part), metrical=part.metrical)
    shares = field.shares(field.update(field.prior, discount(notes, background.saturation_notes) * evidence))
    best = max(shares, key=shares.__getitem__) if notes > 1 else None
    return _belief(shares, best, notes > 1 and (best is None or shares[best] > _SURE))


def nearest_styles(preset: Preset, candidates: Sequence[Preset]) -> list[tuple[str, float]]:
    """Return the other styles and their distances from `preset`, nearest first.

    A distance is the extra bits a note that one style's Sdfa needs for strings drawn from the other's.
    """
    own = preset.model.automata
    own_strings, distances = own.sample(), []
    for name, other in ((c.name, c.model.automata) for c in candidates if c.name != preset.name):
        strings = other.sample()
        there = other.sdfa.perplexity(own_strings) / own.sdfa.perplexity(own_strings)
        back = own.sdfa.perplexity(strings) / other.sdfa.perplexity(strings)
        distances.append((name, math.log2(there * back)))  # the mean of the two ways, at two symbols a note
    return sorted(distances, key=lambda distance: distance[1])
