"""What one preset's YAML file says, before the styles that it builds on are looked up."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from livestyle.files.config.settings import Node, fold, quoted, read_settings, suggestion
from livestyle.models.choices import MAX_AMOUNT, MAX_SEED, Method
from livestyle.music.key import SCALES

FORMAT = 1
CREDITS = ("description", "source", "licence")

_ORIGINS = ("model", "extends", "blend")
_DEGREE = re.compile(r"([b♭#♯]?)([1-7])([b♭#♯]?)", re.IGNORECASE)
_PER_CENT = re.compile(r"[+-]?[0-9]{1,2}(\.[0-9]+)?%?")
_UNSET = ("auto", "keep", "none", "off", "no")  # these undo what an extended preset chose


@dataclass(frozen=True, slots=True)
class Recipe:
    credits: dict[str, str]
    model: Node | None
    parents: list[tuple[Node, float]]  # the one style that it extends, or those it blends with their weights
    detect: bool
    choices: dict[str, Any]  # only those given, by their names in `Choices`,
    weights: dict[str, float]  # and in `PaperWeights`
    substyle: Node | None  # can be checked only against the model


def read_recipe(path: Path) -> Recipe:
    root = read_settings(path, FORMAT)
    given = root.fields([*CREDITS, *_ORIGINS, "detect", *_CHOICES, "weights"], license="licence")
    origins = [node for name, node in given.items() if name in _ORIGINS]
    if not origins:
        raise root.error("a preset needs `extends: STYLE`, `blend:` or `model: FILE`")
    if len(origins) > 1:
        raise origins[1].error(f"cannot stand beside `{origins[0].name}`; keep one of the two")
    parents = [(given["extends"], 1.0)] if "extends" in given else []
    weights = given["weights"].fields(_WEIGHTS) if "weights" in given else {}
    return Recipe(
        credits={name: _credit(given[name]) for name in CREDITS if name in given},
        model=given.get("model"),
        parents=_blend(given["blend"]) if "blend" in given else parents,
        detect=given["detect"].flag() if "detect" in given else "model" in given,
        choices={field: read(given[name]) for name, (field, read) in _CHOICES.items() if name in given},
        weights={_WEIGHTS[name][0]: node.number(*_WEIGHTS[name][1:]) for name, node in weights.items()},
        substyle=given.get("sub-style"),
    )


def _credit(node: Node) -> str:
    return "" if node.says("") else " ".join(node.text().split())


def _blend(node: Node) -> list[tuple[Node, float]]:
    """Return the styles of a `blend`, with weights that sum to 1.

    It may be written as `{jig: 2, reel: 1}`, as a list of such pairs, or as a list of names in equal parts.
    """
    parts = []
    for item in node.items():
        if isinstance(item.value, dict):
            parts += [(Node(n.path, n.line, node.name, n.name), n.number(0, 1e6)) for n in item.entries()]
        else:
            parts.append((item, 1.0))
    total = sum(weight for _, weight in parts)
    if len(parts) < 2 or not total:
        raise node.error("give two or more styles with their weights, like {jig: 2, reel: 1}")
    return [(style, weight / total) for style, weight in parts if weight / total]


def _words(node: Node) -> list[str]:
    for item in node.items():
        if re.match(r"[\s,]*#[1-7]", item.rest_of_line):
            raise item.error(
                "YAML takes ` #` for the start of a comment; write a sharp as in 4#, or use quotes"
            )
    return [word for item in node.items() for word in item.text().replace(",", " ").split()]


def _semitones(degree: str) -> int | None:
    """Return how far a degree such as `b3` or `4#` lies above the tonic, or None if it is no degree."""
    match = _DEGREE.fullmatch(degree)
    if not match or (match[1] and match[3]):
        return None
    sign = match[1] or match[3]
    return (SCALES["major"][int(match[2]) - 1] + (0 if not sign else 1 if sign in "#♯" else -1)) % 12


def _scale(node: Node) -> tuple[int, ...] | None:
    """Return a scale as semitones above the tonic, from its name, its degrees or its semitones."""
    words = _words(node)
    if node.says(*_UNSET):
        return None
    text = " ".join(words)
    for name, scale in SCALES.items():
        if fold(name) == fold(text):
            return scale
    if "0" in words:  # no degree is called 0, so these are semitones
        found = [int(word) if re.fullmatch("[0-9]|1[01]", word) else None for word in words]
    else:
        found = [_semitones(word) for word in words]
    if None in found:
        otherwise = f"write degrees like `1 2 b3 5 b6`, or use {', '.join(SCALES)}"
        raise node.error(f"{quoted(text)} is not a scale; {suggestion(text, SCALES, otherwise)}")
    scale = tuple(sorted({semitones for semitones in found if semitones is not None}))
    if len(scale) < 2:
        raise node.error("a scale needs at least two notes")
    return scale


def _tonic(node: Node) -> int:
    text = " ".join(_words(node))
    semitones = 0 if node.says(*_UNSET) else _semitones(text)
    if semitones is None:
        raise node.error(f"{quoted(text)} is not a degree; give the one that is the true tonic, like 5 or b3")
    return semitones


def _mode(node: Node) -> str | None:
    if node.says(*SCALES) and not node.says("major", "minor"):
        raise node.error(f"use major or minor here; for any other, write `scale: {node.text()}`")
    return None if node.says(*_UNSET) else node.word(Literal["major", "minor", "keep"])


def _accents(node: Node) -> tuple[tuple[float, ...], ...] | None:
    """Return how much louder each division of each beat is, as a fraction, or None for `auto`.

    The file gives per cent, with a bar between beats: `10 -8 -3 | 5 -8 -3`.
    """
    if node.says("auto"):
        return None
    text = "0" if node.says(*_UNSET) else " ".join(_words(node))
    beats = [beat.split() for beat in text.split("|")]
    if len(beats) > 4 or not all(
        0 < len(beat) <= 12 and all(map(_PER_CENT.fullmatch, beat)) for beat in beats
    ):
        raise node.error(
            f"{quoted(text)} is not a pattern of accents; give -99 to 99 per cent for each part of a beat, "
            "with | between up to four beats, like `10 -5 | 5 -5`"
        )
    return tuple(tuple(float(word.rstrip("%")) / 100 for word in beat) for beat in beats)


def _amount(node: Node) -> float:
    return node.number(0, MAX_AMOUNT)


# Each setting, the field of `Choices` that it fills, and its reader.
_CHOICES: dict[str, tuple[str, Callable[[Node], Any]]] = {
    "method": ("method", lambda node: node.word(Method)),
    "amount": ("amount", _amount),
    "pitch": ("pitch", _amount),
    "rhythm": ("rhythm", _amount),
    "density": ("density", _amount),
    "mode": ("mode", _mode),
    "scale": ("scale", _scale),
    "sub-style": ("substyle", lambda node: None if node.says(*_UNSET) else node.integer(1, 1000) - 1),
    "tonic": ("tonic_shift", _tonic),
    "swing": ("swing", lambda node: None if node.says("auto") else node.number(0.5, 0.75)),
    "accents": ("accents", _accents),
    "articulation": ("articulation", lambda node: None if node.says("auto") else node.number(0.2, 1)),
    "seed": ("seed", lambda node: node.integer(0, MAX_SEED)),
}
# Each setting, the field of `PaperWeights` that it fills, and its range.
_WEIGHTS = {
    "function": ("function", 0.0, 100.0),
    "pitch": ("pitch", 0.0, 100.0),
    "onset": ("onset", 0.0, 100.0),
    "sigma-semitones": ("sigma_semitones", 0.001, 100.0),
    "sigma-ticks": ("sigma_ticks", 0.001, 100.0),
}
