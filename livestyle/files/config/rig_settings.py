"""How each plain setting of a rig file, and of each of its parts, is read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from livestyle.engine.setup import (
    MAX_PARTS,
    PartSetup,
    check_name,
)
from livestyle.engine.time.delay import Delay
from livestyle.files.config.bindings import (
    read_channel,
    read_pitch,
    read_setting,
)
from livestyle.files.config.library import is_path
from livestyle.files.config.settings import Node, is_file
from livestyle.music.key import Key
from livestyle.music.meter import Meter

Fields = dict[str, Node]
Settings = dict[str, tuple[str, Callable[[Node], Any]]]


def read_values(given: Fields, settings: Settings) -> dict[str, Any]:
    """Return the settings that are given, by the names of the fields that they fill."""
    return {field: read(given[name]) for name, (field, read) in settings.items() if name in given}


def read_parts(given: Fields) -> list[Fields]:
    """Return the settings of each part.

    Every part must be able to get some notes, and have a name of its own.
    """
    if "parts" not in given:
        return []
    for name in ("in-channels", "out-channel", "split"):
        if name in given:
            raise given[name].error("each part has its own; move this line under `parts`")
    items = given["parts"].items()
    if not 0 < len(items) <= MAX_PARTS or not all(isinstance(item.value, dict) for item in items):
        raise given["parts"].error(
            f"list 1 to {MAX_PARTS} parts, each like `- {{in-channels: 1, style: jig}}`"
        )
    parts, lines = [], dict[object, int]()
    for item in items:
        known = [*PART_SETTINGS, "style", "bindings"]
        parts.append(item.fields(known, channel="in-channels", channels="in-channels", controls="bindings"))
        part = PartSetup(**read_values(parts[-1], PART_SETTINGS))
        if part.name and part.name.casefold() in lines:
            raise item.error(f"the part on line {lines[part.name.casefold()]} has the same name; rename one")
        lines[part.name.casefold()] = item.line
        for channel in part.in_channels or [None]:
            if (channel, part.split) in lines:
                raise item.error(
                    f"the part on line {lines[channel, part.split]} already takes these notes; "
                    "give each its own `in-channels`, or another `split`"
                )
            lines[channel, part.split] = item.line
    return parts


def listed(node: Node) -> list[Node]:
    """Return a list, with or without its brackets."""
    if not isinstance(node.value, str) or (is_path(node.value) and is_file(node.file())):
        return node.items()
    return [replace(node, value=part) for part in node.text().split(",")]


def _in_channels(node: Node) -> tuple[int, ...]:
    if node.says("any", "all"):
        return ()
    channels: set[int] = set()
    for item in listed(node):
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
SETTINGS: Settings = {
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
    "delay": ("delay", lambda node: node.parsed(Delay.parse)),
    "trade-bars": _checked("trade_bars"),
    "hold-bars": _checked("hold_bars"),
    "thru": ("thru", Node.flag),
    "in-channels": ("in_channels", _in_channels),
    "out-channel": ("out_channel", read_channel),
    "split": ("split", lambda node: 0 if node.says("auto", "off", "no", "none") else read_pitch(node)),
    "accompaniment": _checked("accompaniment"),
    "chord-channel": (
        "chord_channel",
        lambda node: None if node.says("off", "no", "none") else read_setting(node, "chord_channel"),
    ),
}
PART_SETTINGS: Settings = {
    "name": ("name", lambda node: node.text()[:40]),
    **{name: SETTINGS[name] for name in ("in-channels", "out-channel", "split", "amount", "method", "seed")},
}
