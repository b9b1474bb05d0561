"""What `inspect` has to say about a style. The terminal and the page show the same findings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from livestyle.detect.detector import nearest_styles
from livestyle.models.backoff import Floats
from livestyle.models.choices import Choices
from livestyle.models.describe import DEGREE_NAMES, rhythm_words, scale_words
from livestyle.models.edit import fit_edits
from livestyle.models.preset import Preset
from livestyle.models.style import MAJOR, General
from livestyle.models.torus import Torus
from livestyle.music.meter import BEAT_TICKS
from livestyle.ui.text import printable

FIGURES = 8
NEAREST = 6


class Substyle(NamedTuple):
    number: int  # from 1, as a preset's `sub-style` counts
    torus: Torus
    scale: str
    rhythm: str
    edits: Floats  # [its own degree, the other style's]


class Figure(NamedTuple):
    intervals: tuple[int, ...]
    gap_ticks: tuple[int, ...]
    share: float

    def steps(self) -> str:
        return " ".join(f"{interval:+}".replace("-", "−") if interval else "0" for interval in self.intervals)

    def beats(self) -> str:
        return " ".join(map(_beats, self.gap_ticks))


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
    figures: list[Figure]
    nearest: list[tuple[str, float]]  # names and bits a note

    def lines(self) -> list[str]:
        description = self.credits.get("description")
        lines = [f"{self.name}: {description}" if description else self.name]
        lines += [f"  {label}: {text}" for label, text in self.facts()]
        lines += ["", "Sub-styles"]
        lines += [f"{s.number:3}  {s.torus.weight:4.0%}  {s.scale}; {s.rhythm}" for s in self.substyles]
        lines += ["", f"Automaton: {self.automaton}", "Commonest figures (semitones | beats)"]
        width = max((len(figure.steps()) for figure in self.figures), default=0)
        lines += [f"  {f.share:6.1%}  {f.steps():{width}} | {f.beats()}" for f in self.figures]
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
    """Edits are from `against`: by default the nearest other style, or the general model if there is none."""
    model = preset.model
    others = {other.name: other for other in candidates if other.model is not model}
    nearest = nearest_styles(preset, list(others.values()))[:NEAREST] if others else []
    against = against or (others[nearest[0][0]] if nearest else None)
    edits = fit_edits(against.model.mixture, model.mixture) if against else model.edits
    automata = model.automata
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
        figures=[Figure(*figure) for figure in automata.commonest_figures(FIGURES)],
        nearest=nearest,
    )


def _choices(choices: Choices) -> str:
    """Those that differ from the defaults, in the words of a preset's file."""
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
