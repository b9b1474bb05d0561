"""Finds presets, and works out their settings by following `extends` and `blend`. Imports no NumPy."""

import os
import unicodedata
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from livestyle.errors import LivestyleError
from livestyle.files.config.recipe import CREDITS, read_recipe
from livestyle.files.config.settings import Node, beside, is_file, quoted, real, suggestion

SUFFIXES = (".yaml", ".yml")
MAX_CHAIN = 32
MAX_BLENDED = 8


def bundled_folder() -> Path:
    """Return the bundled presets' folder: inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parents[2]
    return package / "presets" if (package / "presets").is_dir() else package.parent / "presets"


def user_folder() -> Path:
    if folder := os.environ.get("LIVESTYLE_PRESETS"):
        return Path(folder).expanduser()
    from platformdirs import user_data_path

    return user_data_path("livestyle", appauthor=False) / "presets"


def name_key(name: str) -> str:
    """Return the form in which names are compared, so that letter case and accent encoding do not matter."""
    return unicodedata.normalize("NFKC", name.strip().casefold())


def is_path(style: str) -> bool:
    return style.lower().endswith(SUFFIXES) or "/" in style or "\\" in style


def style_name(path: Path) -> str:
    return unicodedata.normalize("NFC", path.stem)


def presets_in(folder: Path) -> dict[str, Path]:
    """Return a folder's presets by `name_key`, in alphabetical order. Hidden files are left out."""
    paths = [p for p in folder.glob("*") if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]
    found: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: (name_key(path.stem), path.name)):
        found.setdefault(name_key(path.stem), path)
    return found


@dataclass(frozen=True, slots=True)
class Resolved:
    """A preset with all that it inherits."""

    credits: dict[str, str]
    models: dict[Path, float]  # model files, with weights that sum to one
    detect: bool
    choices: dict[str, Any]
    weights: dict[str, float]
    substyle: Node | None


class Library:
    """The preset folders as they are now. It reads each file once, so make a new one to see changes."""

    def __init__(self) -> None:
        self.files_read: set[Path] = set()
        self._presets_in = cache(presets_in)
        self._resolved: dict[Path, Resolved] = {}

    @cached_property
    def bundled(self) -> dict[str, Path]:
        return self._presets_in(bundled_folder())

    @cached_property
    def installed(self) -> dict[str, Path]:
        """All presets, in the order of their numbers. A user's one replaces a bundled one of its name."""
        return self.bundled | self._presets_in(user_folder())

    def find(self, style: str | Path, named_in: Path | None = None) -> Path:
        """Return the YAML file of a style that is given by name or path.

        If another file named the style, give that as `named_in`, and its folder is searched first.
        """
        text = str(style)
        if isinstance(style, Path) or is_path(text):
            path = style if isinstance(style, Path) else beside(named_in or Path(), text)
            self.files_read.add(path)
            if not is_file(path):
                raise LivestyleError(f"there is no preset file {path}")
            return path
        places = [self.installed, self.bundled]
        if named_in:
            places.insert(0, self._presets_in(named_in.parent))
        for place in places:
            # Passing over the file itself lets a user's jig.yaml say `extends: jig`.
            if (found := place.get(name_key(text))) and not (named_in and _same(found, named_in)):
                return found
        if named_in and name_key(text) == name_key(named_in.stem):
            raise LivestyleError(f"{quoted(text)} is this file itself; name another style")
        known = [style_name(path) for place in places for path in place.values()]
        raise LivestyleError(
            f"there is no style called {quoted(text)}; "
            + suggestion(text, known, "`livestyle styles` lists them all")
        )

    def resolve(self, path: Path, chain: tuple[Path, ...] = ()) -> Resolved:
        """Return a preset with all that it inherits. `chain` lists the presets that led here."""
        self.files_read.add(path)
        if (key := real(path)) not in self._resolved:
            self._resolved[key] = self._resolve(path, (*chain, path))
        return self._resolved[key]

    def _resolve(self, path: Path, chain: tuple[Path, ...]) -> Resolved:
        recipe = read_recipe(path)
        if recipe.model:
            model = recipe.model.file()
            self.files_read.add(model)
            if not is_file(model):
                raise recipe.model.error(f"there is no file {model}; copy it along with the preset")
            base = Resolved({}, {real(model): 1.0}, True, {}, {}, None)
        else:
            parts = [(self._parent(style, chain), weight) for style, weight in recipe.parents]
            base = parts[0][0] if len(parts) == 1 else _blended(parts)
            if len(base.models) > MAX_BLENDED:
                raise recipe.parents[0][0].error(f"more than the limit of {MAX_BLENDED} trained styles")
        return replace(
            base,
            credits=base.credits | recipe.credits,
            detect=recipe.detect,
            choices=base.choices | recipe.choices,
            weights=base.weights | recipe.weights,
            substyle=recipe.substyle or base.substyle,
        )

    def _parent(self, style: Node, chain: tuple[Path, ...]) -> Resolved:
        path = style.parsed(lambda text: self.find(text, style.path))
        if any(_same(path, earlier) for earlier in chain):
            circle = " → ".join(style_name(link) for link in (*chain, path))
            raise style.error(f"these presets build on each other in a circle: {circle}")
        if len(chain) >= MAX_CHAIN:
            raise style.error(f"more than the limit of {MAX_CHAIN} presets build on each other")
        return self.resolve(path, chain)


def _same(one: Path, other: Path) -> bool:
    return is_file(one) and one.samefile(other)


def _blended(parts: list[tuple[Resolved, float]]) -> Resolved:
    """Return the weighted blend of presets. Where their choices differ, the first heaviest one wins."""
    models: dict[Path, float] = {}
    for part, weight in parts:
        for model, share in part.models.items():
            models[model] = models.get(model, 0.0) + weight * share
    ranked = [part for part, _ in sorted(parts, key=lambda pair: -pair[1])]
    choices = {name: value for part in reversed(ranked) for name, value in part.choices.items()}
    for of_one_model in ("substyle", "tonic_shift"):
        choices.pop(of_one_model, None)
    weights = {name: value for part in reversed(ranked) for name, value in part.weights.items()}
    credits = {
        name: "; ".join(dict.fromkeys(part.credits[name] for part in ranked if part.credits.get(name)))[:2000]
        for name in CREDITS
    }
    return Resolved(credits, models, False, choices, weights, None)
