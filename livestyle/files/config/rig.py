"""Rig files: the options of `livestyle run` written down, with a style bank and bindings."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from livestyle.engine.setup import (
    DEFAULT_BINDINGS,
    Binding,
    Setup,
    Value,
    check_name,
)
from livestyle.files.atomic import write_whole
from livestyle.files.config.bindings import (
    Trigger,
    binding_line,
    describe,
    read_bindings,
    read_channel,
    read_pitch,
    read_setting,
    trigger,
)
from livestyle.files.config.library import Library, is_path, name_key, style_name
from livestyle.files.config.settings import Node, is_file, quoted, read_settings, read_with_format, suggestion
from livestyle.music.key import Key
from livestyle.music.meter import Meter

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
    known = [*_SETTINGS, "bank", "style", "from", "bindings", "default-bindings"]
    top, file_format = read_with_format(path, FORMAT)
    given = top.fields(known, tempo="bpm", metre="meter", input="in", output="out")
    values = {field: read(given[name]) for name, (field, read) in _SETTINGS.items() if name in given}

    library = Library()
    bank = _bank(library, given["bank"]) if "bank" in given else {}
    first = _style(library, given["style"], bank) if "style" in given else None
    source = _style(library, given["from"], bank) if "from" in given else None
    names = [style_name(style) for style in (bank or library.installed).values()]
    if first:
        names.append(style_name(first))

    own = read_bindings(given["bindings"], lambda node: _in_bank(node, names)) if "bindings" in given else {}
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
        bank=tuple(_reference(library, style) for style in bank.values()),
        style=_reference(library, first) if first else None,
        source=_reference(library, source) if source else None,
        # The first that matches acts, so one for a single program or channel goes before one for any.
        bindings=tuple(sorted(bindings.values(), key=lambda b: (b.number is None, b.channel is None))),
    )
    return Rig(setup, notices)


def learned_path(rig: Path) -> Path:
    """The file that MIDI learn writes. It is separate so that the user's comments are never at risk."""
    return rig.with_name(f"{rig.stem}.learned.yaml")


def rig_files(rig: Path) -> set[Path]:
    """The files to watch, beside those of its presets."""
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
    return {key: binding for key, (binding, _) in read_bindings(node, _name_or_number).items()}


def _style(library: Library, node: Node, bank: dict[str, Path]) -> Path:
    """A style's file. A path is relative to the rig, and a name is looked for in the bank first."""
    if is_path(node.text()):
        path = node.file()
        return node.parsed(lambda _: library.find(path)).absolute()
    return bank.get(name_key(node.text())) or node.parsed(library.find)


def _reference(library: Library, style: Path) -> str:
    """How a `Setup` refers to this style: by name if it is installed, and otherwise by its path."""
    return style_name(style) if library.installed.get(name_key(style.stem)) == style else str(style)


def _bank(library: Library, node: Node) -> dict[str, Path]:
    bank: dict[str, Path] = {}
    for item in _listed(node):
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


def _listed(node: Node) -> list[Node]:
    """A list, with or without its brackets."""
    if not isinstance(node.value, str) or (is_path(node.value) and is_file(node.file())):
        return node.items()
    return [replace(node, value=part) for part in node.text().split(",")]


def _in_channels(node: Node) -> tuple[int, ...]:
    if node.says("any", "all"):
        return ()
    channels: set[int] = set()
    for item in _listed(node):
        low, _, high = item.text().partition("-")
        ends = [
            replace(item, value=end).integer(1, 16)
            for end in ((low, high) if low and high else (item.text(),))
        ]
        channels.update(range(min(ends), max(ends) + 1))
    return tuple(sorted(channels))


def _ports(node: Node) -> tuple[str, ...]:
    return tuple(item.text() for item in node.items())


def _or_auto(read: Callable[[Node], Any]) -> Callable[[Node], Any]:
    return lambda node: None if node.says("auto") else read(node)


def _checked(field: str) -> tuple[str, Callable[[Node], Any]]:
    return field, lambda node: read_setting(node, field)


# Each setting, the field of `Setup` that it fills, and its reader.
_SETTINGS: dict[str, tuple[str, Callable[[Node], Any]]] = {
    "name": ("name", lambda node: node.parsed(check_name)),
    "backend": _checked("backend"),
    "api": ("api", _or_auto(lambda node: node.text().lower())),
    "in": ("inputs", _ports),
    "out": ("outputs", _ports),
    "amount": _checked("amount"),
    "method": ("method", _or_auto(lambda node: read_setting(node, "method"))),
    "seed": ("seed", _or_auto(lambda node: read_setting(node, "seed"))),
    "key": ("key", _or_auto(lambda node: node.parsed(Key.parse))),
    "clock": _checked("clock"),
    "bpm": _checked("bpm"),
    "meter": ("meter", lambda node: node.parsed(Meter.parse)),
    "click": ("click", Node.flag),
    "click-channel": _checked("click_channel"),
    "count-in": (
        "count_in_bars",
        lambda node: 0 if node.says("off", "no") else read_setting(node, "count_in_bars"),
    ),
    "send-clock": ("send_clock", Node.flag),
    "latency-ms": _checked("latency_ms"),
    "on-stop": _checked("on_stop"),
    "mode": _checked("mode"),
    "trade-bars": _checked("trade_bars"),
    "hold-bars": _checked("hold_bars"),
    "thru": ("thru", Node.flag),
    "in-channels": ("in_channels", _in_channels),
    "out-channel": ("out_channel", read_channel),
    "split": ("split", lambda node: 0 if node.says("off", "no", "none") else read_pitch(node)),
    "accompaniment": _checked("accompaniment"),
}
