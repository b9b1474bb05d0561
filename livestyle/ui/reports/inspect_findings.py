"""What `inspect` has to say about a style. The terminal and the page show the same findings."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from livestyle.detect.detector import nearest_styles
from livestyle.models.automata import StyleAutomata
from livestyle.models.backoff import Floats
from livestyle.models.choices import Choices
from livestyle.models.describe import DEGREE_NAMES, rhythm_words, scale_words
from livestyle.models.edit import fit_edits
from livestyle.models.preset import Preset
from livestyle.models.style import MAJOR, General
from livestyle.models.torus import Torus
from livestyle.music.meter import BEAT_TICKS
from livestyle.ui.text import printable

FIGURES = 4  # rhythms, and as many turns
NEAREST = 6

_Shares = defaultdict[tuple[int, ...], float]


class Substyle(NamedTuple):
    number: int  # from 1, as a preset's `sub-style` counts
    torus: Torus
    scale: str
    rhythm: str
    edits: Floats  # [its own degree, the other style's]


class Figure(NamedTuple):
    """A rhythm, whose intervals are all 0, or a turn of the melody, whose notes are evenly spaced."""

    intervals: tuple[int, ...]
    gap_ticks: tuple[int, ...]
    words: str
    share: float  # of the style's notes, which begin it
    usual_share: float  # the same in all styles together


@dataclass(frozen=True)
class Findings:
    name: str
    credits: dict[str, str]
    choices: str
    notes: int | None  # None for a blend, which was not trained
    substyles: list[Substyle]
    other_name: str
    other: Torus  # the commonest sub-style of the style that `edits` come from
    automaton: str
    rhythms: list[Figure]
    turns: list[Figure]
    nearest: list[tuple[str, float]]  # names and bits a note

    def lines(self) -> list[str]:
        description = self.credits.get("description")
        lines = [f"{self.name}: {description}" if description else self.name]
        lines += [f"  {label}: {text}" for label, text in self.facts()]
        lines += ["", "Sub-styles"]
        lines += [f"{s.number:3}  {s.torus.weight:4.0%}  {s.scale}; {s.rhythm}" for s in self.substyles]
        lines += [
            "",
            f"Automaton: {self.automaton}",
            "Commonest figures, with their share here and in all styles",
        ]
        for unit, figures in (("beats", self.rhythms), ("semitones", self.turns)):
            lines += [f"  {f.share:6.1%} {f.usual_share:6.1%}  {f.words} {unit}" for f in figures]
        if self.nearest:
            lines += ["", "Nearest styles (bits a note apart)"]
            lines += [f"  {bits:6.2f}  {name}" for name, bits in self.nearest]
        return [printable(line) for line in lines]

    def facts(self) -> list[tuple[str, str]]:
        facts = {
            "Source": self.credits.get("source"),
            "Licence": self.credits.get("licence"),
            "Learned from": f"{self.notes:,} notes" if self.notes else None,
            "Choices": self.choices,
        }
        return [(label, text) for label, text in facts.items() if text]


def study(
    preset: Preset,
    credits: dict[str, str],
    candidates: Sequence[Preset],
    general: General,
    against: Preset | None = None,
) -> Findings:
    """Return what a style has learned.

    Its edits are shown from `against`: by default the nearest other style, or else the general model.
    """
    model = preset.model
    others = {other.name: other for other in candidates if other.model is not model}
    nearest = nearest_styles(preset, list(others.values()))[:NEAREST] if others else []
    against = against or (others[nearest[0][0]] if nearest else None)
    edits = fit_edits(against.model.mixture, model.mixture) if against else model.edits
    automata = model.automata
    (rhythms, turns), (usual_rhythms, usual_turns) = _shares(automata), _shares(general.background.music)
    return Findings(
        name=preset.name,
        credits=credits,
        choices=_choices(preset.choices),
        notes=round(sum(torus.counts.notes for torus in model.mixture.components)) if model.origin else None,
        substyles=[
            Substyle(i + 1, torus, scale_words(torus), rhythm_words(torus), edits.between(0, i).heat_map())
            for i, torus in enumerate(model.mixture.components)
        ],
        other_name=against.name if against else "the general model",
        other=against.model.mixture.components[0] if against else general.mixture.components[MAJOR],
        automaton=f"{automata.sdfa.state_count:,} states and {automata.sdfa.edge_count:,} edges",
        rhythms=[
            Figure((0,) * len(gaps), gaps, " ".join(map(_beats, gaps)), share, usual_rhythms[gaps])
            for gaps, share in _commonest(rhythms)
        ],
        turns=[
            Figure(steps, (BEAT_TICKS // 2,) * len(steps), _semitones(steps), share, usual_turns[steps])
            for steps, share in _commonest(turns)
        ],
        nearest=nearest,
    )


def _shares(automata: StyleAutomata) -> tuple[_Shares, _Shares]:
    """Return the share of each rhythm of four notes, and of each turn of three.

    They are counted apart because a varied style hardly ever repeats both at once.
    """
    rhythms, turns = _Shares(float), _Shares(float)
    for intervals, gap_ticks, share in automata.commonest_figures(sys.maxsize):
        rhythms[gap_ticks] += share
        turns[intervals[:2]] += share
    return rhythms, turns


def _commonest(shares: _Shares) -> list[tuple[tuple[int, ...], float]]:
    return sorted(shares.items(), key=lambda item: -item[1])[:FIGURES]


def _semitones(intervals: Sequence[int]) -> str:
    return " ".join(f"{interval:+}".replace("-", "−") if interval else "0" for interval in intervals)


def _choices(choices: Choices) -> str:
    """Return the choices that differ from the defaults, in the words of a preset's file."""
    defaults = asdict(Choices())
    words = []
    for name, value in asdict(choices).items():
        if value == defaults[name]:
            continue
        if name == "scale":
            words.append(f"scale {' '.join(DEGREE_NAMES[degree] for degree in value)}")
        elif name == "substyle":
            words.append(f"sub-style {value + 1}")
        elif name == "tonic_shift":
            words.append(f"tonic {DEGREE_NAMES[value]}")
        else:
            words.append("its own weights" if name == "weights" else f"{name} {value}")
    return ", ".join(words)


def _beats(ticks: int) -> str:
    whole, part = divmod(ticks, BEAT_TICKS)
    fraction = {0: "", 2: "⅙", 3: "¼", 4: "⅓", 6: "½", 8: "⅔", 9: "¾", 10: "⅚"}.get(part)
    return f"{ticks}/{BEAT_TICKS}" if fraction is None else f"{whole or ''}{fraction}"
