"""Rig files: the options of `livestyle run` written down, with a style bank and bindings."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from livestyle.engine.setup import (
    DEFAULT_BINDINGS,
    Binding,
    PartSetup,
    Setup,
    Value,
)
from livestyle.files.atomic import write_whole
from livestyle.files.config.bindings import (
    Trigger,
    binding_line,
    describe,
    read_bindings,
    trigger,
)
from livestyle.files.config.library import Library, is_path, name_key, style_name
from livestyle.files.config.rig_settings import PART_SETTINGS, SETTINGS, listed, read_parts, read_values
from livestyle.files.config.settings import Node, is_file, quoted, read_settings, read_with_format, suggestion

FORMAT = 2  # format 1 reads the same, but was written when other controls were bound by default
MAX_BANK = 128  # as many as one MIDI value can tell apart
_MOVED_DEFAULTS = (
    "was written when Program Change and CC 110 to 119 were bound by default; now CC 85 to 90 are. "
    "The changelog has the old bindings to paste in. Write `format: 2` to stop this notice"
)


class Rig(NamedTuple):
    setup: Setup  # its styles are installed presets' names, or absolute paths
    notices: list[str]


def load_rig(path: Path) -> Rig:
    """Read a rig file and its learned bindings. A mistake raises an error that names its line."""
    known = [*SETTINGS, "bank", "style", "from", "parts", "bindings", "default-bindings"]
    top, file_format = read_with_format(path, FORMAT)
    given = top.fields(known, tempo="bpm", metre="meter", input="in", output="out")
    values = read_values(given, SETTINGS)
    chord_channel = values.pop("chord_channel", None)

    library = Library()
    bank = _bank(library, given["bank"]) if "bank" in given else {}
    first = _style(library, given["style"], bank) if "style" in given else None
    source = _style(library, given["from"], bank) if "from" in given else None
    names = [style_name(style) for style in (bank or library.installed).values()]
    parts = read_parts(given)
    part_styles = [_style(library, part["style"], bank) if "style" in part else None for part in parts]
    names += [style_name(style) for style in (first, *part_styles) if style]

    lists = [
        (each["bindings"], number)
        for number, each in [(None, given), *enumerate(parts)]
        if "bindings" in each
    ]
    own = read_bindings(lists, lambda node: _in_bank(node, names))
    learned = _learned(path)
    remedy = f"delete it from {learned_path(path).name} to use this line"
    notices = [
        str(node.error(f"{describe(binding)} was learned anew; {remedy}"))
        for key, (binding, node) in own.items()
        if learned.get(key, binding) != binding
    ]
    defaults = "default-bindings" not in given or given["default-bindings"].flag()
    if file_format == 1 and defaults:
        notices.append(f"{path.name} {_MOVED_DEFAULTS}")
    bindings = {trigger(binding): binding for binding in DEFAULT_BINDINGS if defaults}
    bindings |= {key: binding for key, (binding, _) in own.items()} | learned
    setup = Setup(
        **values,
        parts=tuple(
            PartSetup(**read_values(part, PART_SETTINGS), style=_reference(library, style) if style else None)
            for part, style in zip(parts, part_styles, strict=True)
        ),
        bank=tuple(_reference(library, style) for style in bank.values()),
        style=_reference(library, first) if first else None,
        source=_reference(library, source) if source else None,
        # The first that matches acts, so one for a single program or channel goes before one for any.
        bindings=tuple(sorted(bindings.values(), key=lambda b: (b.number is None, b.channel is None))),
    )
    if "chord-channel" in given:  # last, so that a clash with a part's channels names its line
        setup = given["chord-channel"].parsed(lambda _: replace(setup, chord_channel=chord_channel))
    return Rig(setup, notices)


def learned_path(rig: Path) -> Path:
    """Return the file that MIDI learn writes.

    It is separate so that the user's comments are never at risk.
    """
    return rig.with_name(f"{rig.stem}.learned.yaml")


def rig_files(rig: Path) -> set[Path]:
    """Return the files to watch, beside those of its presets."""
    return {rig, learned_path(rig)}


def keep_binding(rig: Path, binding: Binding) -> Path:
    """Add to the rig's learned bindings, in place of any on the same control."""
    bindings = _learned(rig) | {trigger(binding): binding}
    lines = [
        "# Found by MIDI learn. These win over the rig file's own: move them there, or delete them.",
        f"format: {FORMAT}",
        "bindings:",
        *(f"  {binding_line(binding)}" for binding in bindings.values()),
    ]
    write_whole(learned_path(rig), "".join(f"{line}\n" for line in lines).encode(), durable=True)
    return learned_path(rig)


def _learned(rig: Path) -> dict[Trigger, Binding]:
    if not is_file(learned_path(rig)):
        return {}
    node = read_settings(learned_path(rig), FORMAT).fields(["bindings"]).get("bindings")
    if node is None or node.says(""):  # its lines have all been moved or deleted
        return {}
    return {key: binding for key, (binding, _) in read_bindings([(node, None)], _name_or_number).items()}


def _style(library: Library, node: Node, bank: dict[str, Path]) -> Path:
    """Return a style's file. A path is relative to the rig, and a name is looked for in the bank first."""
    if is_path(node.text()):
        path = node.file()
        return node.parsed(lambda _: library.find(path)).absolute()
    return bank.get(name_key(node.text())) or node.parsed(library.find)


def _reference(library: Library, style: Path) -> str:
    """Return how a `Setup` refers to this style: by name if it is installed, and otherwise by its path."""
    return style_name(style) if library.installed.get(name_key(style.stem)) == style else str(style)


def _bank(library: Library, node: Node) -> dict[str, Path]:
    bank: dict[str, Path] = {}
    for item in listed(node):
        style = _style(library, item, {})
        if name_key(style.stem) in bank:
            raise item.error(f"there are two styles called {quoted(style_name(style))}; keep one")
        bank[name_key(style.stem)] = style
    if not 0 < len(bank) <= MAX_BANK:
        raise node.error(f"list 1 to {MAX_BANK} styles, or leave the setting out to have them all")
    return bank


def _name_or_number(node: Node) -> Value:
    return node.integer(0, MAX_BANK - 1) if node.text().isdecimal() else node.text()


def _in_bank(node: Node, names: list[str]) -> Value:
    for name in names:
        if name_key(name) == name_key(node.text()):
            return name
    value = _name_or_number(node)
    if isinstance(value, str):
        raise node.error(f"{quoted(value)} is not in the bank; {suggestion(value, names)}")
    return value
