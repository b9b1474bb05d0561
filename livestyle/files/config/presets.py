"""Listing, loading and saving presets. NumPy is imported only when a model is read or written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

import yaml

from livestyle.errors import LivestyleError
from livestyle.files.atomic import write_whole
from livestyle.files.config.library import (
    SUFFIXES,
    Library,
    bundled_folder,
    name_key,
    presets_in,
    style_name,
    user_folder,
)
from livestyle.files.config.recipe import CREDITS, FORMAT, read_recipe
from livestyle.files.config.settings import quoted, real
from livestyle.models.choices import Choices, PaperWeights

if TYPE_CHECKING:
    from livestyle.models.arrays import Arrays
    from livestyle.models.preset import Preset
    from livestyle.models.style import General, StyleModel

# Presets that extend one style share its model, for as long as the file stays the same.
_models: WeakValueDictionary[tuple[Path, int, int, int], StyleModel] = WeakValueDictionary()

_NAME = re.compile(r'[^./\\:*?"<>|,\s][^/\\:*?"<>|,]{0,59}(?<![.\s])')
_HINTS = """
# Choices to try, here or in a preset that extends this one:
# amount: 1          # 0 to 2; so are pitch, rhythm and density, each on its own
# mode: minor        # whatever mode is played
# scale: 1 2 3 5 6   # or a name, like major pentatonic
# sub-style: 1       # one of those that `livestyle inspect` shows
"""


class PresetInfo(NamedTuple):
    name: str
    number: int
    description: str
    source: str
    licence: str
    path: Path
    bundled: bool
    detect: bool  # a candidate for detection by default
    problem: str | None  # why it cannot be used; it keeps its number, so that the others keep theirs


def list_presets() -> list[PresetInfo]:
    """Return the bundled presets in alphabetical order, then the user's."""
    library = Library()
    found = []
    for number, (key, path) in enumerate(library.installed.items()):
        try:
            resolved = library.resolve(path)
            credits, detect, problem = resolved.credits, resolved.detect, None
        except LivestyleError as error:
            credits, detect, problem = {}, False, str(error)
        description, source, licence = (credits.get(name, "") for name in CREDITS)
        bundled = path == library.bundled.get(key)
        found.append(
            PresetInfo(style_name(path), number, description, source, licence, path, bundled, detect, problem)
        )
    return found


def load_preset(style: str | Path) -> Preset:
    """Return a preset by name or path. Its model's parts are built, and checked, when first used."""
    library = Library()
    return _load(library, library.find(style))


def load_general() -> General:
    from livestyle.files.config.archive import load_arrays
    from livestyle.models.style import General

    path = bundled_folder() / "models" / "general.npz"
    return General(load_arrays(path), origin=str(path))


def load_candidates(
    among: Iterable[str | Path] | None = None, on_error: Callable[[LivestyleError], object] | None = None
) -> list[Preset]:
    """Return the styles that detection chooses from: those in `among`, or all that were trained.

    A broken style is an error if it was asked for. Otherwise it is left out and `on_error` is told.
    """
    library = Library()
    if among is not None:
        paths = {real(path): path for path in map(library.find, among)}
        chosen: dict[str, Path] = {}
        for path in paths.values():
            if (other := chosen.setdefault(style_name(path), path)) != path:
                raise LivestyleError(f"{other} and {path} have the same name; rename one to tell them apart")
        return [_load(library, path) for path in chosen.values()]
    found = []
    for key, path in library.installed.items():
        try:
            if library.resolve(path).detect:
                preset = _load(library, path)
                if path != library.bundled.get(key):
                    preset.model.prepare()  # damage must show now, while the rest can still go on without it
                found.append(preset)
        except LivestyleError as error:
            if on_error:
                on_error(error)
    return found


def preset_files(style: str | Path) -> set[Path]:
    """Return the files to watch for a change in this style. A broken one gives those read so far."""
    library = Library()
    with suppress(LivestyleError):
        library.resolve(library.find(style))
    return library.files_read


def _load(library: Library, path: Path) -> Preset:
    from livestyle.models.preset import Preset
    from livestyle.models.style import StyleModel

    resolved = library.resolve(path)
    parts = [(_load_model(file), weight) for file, weight in resolved.models.items()]
    model = parts[0][0] if len(parts) == 1 else StyleModel.blend(parts)
    choices = Choices(**resolved.choices, weights=PaperWeights(**resolved.weights))
    if (
        resolved.substyle
        and choices.substyle is not None
        and choices.substyle >= len(model.mixture.components)
    ):
        raise resolved.substyle.error(
            f"the style has only {len(model.mixture.components)}; `livestyle inspect` shows them"
        )
    return Preset(style_name(path), choices, model)


def _load_model(path: Path) -> StyleModel:
    from livestyle.files.config.archive import load_arrays
    from livestyle.models.style import StyleModel

    status = path.stat()
    key = path, status.st_ino, status.st_mtime_ns, status.st_size
    model = _models.get(key)
    if model is None:
        arrays = load_arrays(path)
        if "habits.swing_ticks" in arrays:  # only format 1 has it
            from livestyle.training.migration import FirstFormatModel

            model = _models[key] = FirstFormatModel(arrays, load_general(), origin=str(path))
        else:
            model = _models[key] = StyleModel(arrays, origin=str(path))
    return model


def preset_path(name: str, folder: Path | None = None, *, replace: bool = False) -> Path:
    """Return where `save_preset` would write. Call it before training, to refuse a bad name early."""
    if not _NAME.fullmatch(name) or not name.isprintable() or name.lower().endswith(SUFFIXES):
        raise LivestyleError(
            f"{quoted(name)} cannot name a style; use up to 60 letters, digits, spaces and hyphens"
        )
    taken = presets_in(folder or user_folder()).get(name_key(name))
    if taken and not replace:
        raise LivestyleError(f"{taken} already exists; choose another name, or pass --replace")
    if folder is None and not replace and name_key(name) in presets_in(bundled_folder()):
        raise LivestyleError(f"{name} is a bundled style; choose another name, or pass --replace to hide it")
    return taken or (folder or user_folder()) / f"{name}.yaml"


def save_preset(
    name: str,
    arrays: Arrays,
    folder: Path | None = None,
    *,
    description: str = "",
    source: str = "",
    licence: str = "",
    replace: bool = False,
) -> Path:
    """Write FOLDER/NAME.yaml and FOLDER/models/NAME.npz, and return the YAML file's path.

    FOLDER is by default the user's preset folder. Two files cannot be replaced at one instant, so a model
    that the YAML file names is never written to. The new model is written under a spare name, the YAML file
    is pointed at that, and only then is the usual name written. A crash therefore leaves either the old
    preset or the new one.
    """
    from livestyle.files.config.archive import archive_bytes

    path = preset_path(name, folder, replace=replace)
    credits = {
        key: text for key, text in zip(CREDITS, (description, source, licence), strict=True) if text.strip()
    }
    content = archive_bytes(arrays)
    stages, spare = _model_paths(path, replace)
    try:
        for stage in stages:
            settings = {"format": FORMAT, **credits, "model": f"models/{stage.name}"}
            text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=100) + _HINTS
            write_whole(stage, content, durable=True)
            write_whole(path, text.encode(), durable=True)
    finally:
        with suppress(OSError, LivestyleError):
            for file in spare - {_model_of(path) if path.exists() else None}:
                file.unlink(missing_ok=True)
    return path


def _model_paths(preset: Path, replace: bool) -> tuple[list[Path], set[Path]]:
    """Return the paths to write the model to, in order, and the spare files to delete afterwards.

    The caller must keep a spare file if the preset ends up naming it.
    """
    used = {}
    for path in presets_in(preset.parent).values():
        with suppress(LivestyleError):
            used[path] = _model_of(path)
    own = used.pop(preset, None)
    folder = real(preset.parent / "models")
    names = (f"{preset.stem}.npz" if n == 1 else f"{preset.stem}.{n}.npz" for n in count(1))
    # A copied or renamed preset keeps its model, so a file that another one names is not ours to replace.
    free = (folder / name for name in names if real(folder / name) not in used.values())
    model = next(file for file in free if replace or not file.exists())
    stages = [next(file for file in free if not file.exists()), model] if model.exists() else [model]
    spare = {stage for stage in stages if not stage.exists()}
    numbered = rf"{re.escape(str(folder / preset.stem))}\.\d+\.npz"
    if own and own not in used.values() and re.fullmatch(numbered, str(own)):
        spare.add(own)  # left by a save that was cut short
    return stages, spare


def _model_of(preset: Path) -> Path | None:
    model = read_recipe(preset).model
    return real(model.file()) if model else None
