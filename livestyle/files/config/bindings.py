"""Bindings as a rig file writes them: `{cc: 80, action: next, switch: momentary}`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal

import yaml

from livestyle.engine.setup import RANGES, WORDS, Action, Binding, Switch, Value
from livestyle.engine.time.delay import Delay
from livestyle.files.config.settings import Node
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.pitch import parse_pitch

_MESSAGES: tuple[Literal["cc", "note", "program"], ...] = ("cc", "note", "program")
PART_ACTIONS = ("style", "next", "previous", "amount", "variation", "bypass")
_NEED_VALUE = ("meter", "learn")
_VALUES: dict[str, Callable[[Node], Value]] = {
    "amount": lambda node: read_setting(node, "amount"),
    "variation": lambda node: read_setting(node, "seed"),
    "bpm": lambda node: read_setting(node, "bpm"),
    "mode": lambda node: read_setting(node, "mode"),
    "delay": lambda node: str(node.parsed(Delay.parse)),
    "accompaniment": lambda node: read_setting(node, "accompaniment"),
    "meter": lambda node: str(node.parsed(Meter.parse)),
    "key": lambda node: None if node.says("auto") else str(node.parsed(Key.parse)),
    "learn": lambda node: node.word(Action),
    **dict.fromkeys(("bypass", "hold", "lock_key", "click", "thru"), Node.flag),
}

Trigger = tuple[str, int | None, int | None]


def trigger(binding: Binding) -> Trigger:
    """Return the message that sets a binding off. No two bindings may share one."""
    return binding.message, binding.number, binding.channel


def read_setting(node: Node, name: str) -> Any:
    """Return a number or word for the field `name` of a `Setup`. A mistake is reported with its line."""
    if name in WORDS:
        return node.choice({word: word for word in WORDS[name]})
    low, high = RANGES[name]
    return node.integer(low, int(high)) if isinstance(low, int) else node.number(low, high)


def read_pitch(node: Node) -> int:
    return node.parsed(parse_pitch) if node.text()[0].isalpha() else node.integer(0, 127)


def read_channel(node: Node) -> int | None:
    return None if node.says("any", "all", "keep", "same") else node.integer(1, 16)


def read_bindings(
    lists: Iterable[tuple[Node, int | None]], read_style: Callable[[Node], Value]
) -> dict[Trigger, tuple[Binding, Node]]:
    """Return each binding with its line. Each of `lists` comes with the number of its part, if it has one."""
    found: dict[Trigger, tuple[Binding, Node]] = {}
    for item, part in ((item, part) for node, part in lists for item in node.items()):
        binding = replace(_binding(item, read_style), part=part)
        if part is not None and binding.action not in PART_ACTIONS:
            action = binding.action.replace("_", "-")
            raise item.error(f"all the parts share {action}; move this line to the rig's own `bindings`")
        if earlier := found.get(trigger(binding)):
            remedy = "keep one of the two" if earlier[0].part == part else "give each a `channel`"
            raise item.error(f"{describe(binding)} is already bound on line {earlier[1].line}; {remedy}")
        found[trigger(binding)] = binding, item
    return found


def _binding(node: Node, read_style: Callable[[Node], Value]) -> Binding:
    example = "write a binding like `- {cc: 80, action: next}`"
    if not isinstance(node.value, dict):
        raise node.error(example)
    given = node.fields([*_MESSAGES, "channel", "action", "value", "switch"])
    messages = [message for message in _MESSAGES if message in given]
    if len(messages) != 1 or "action" not in given:
        raise node.error(f"needs an action and one of cc, note and program; {example}")
    message, action = messages[0], given["action"].word(Action)
    number: int | None
    if message == "note":
        number = read_pitch(given[message])
    else:
        number = (
            None if message == "program" and given[message].says("any") else given[message].integer(0, 127)
        )

    value = None
    if "value" in given:
        read = read_style if action == "style" else _VALUES.get(action)
        if read is None:
            raise given["value"].error(f"{action} takes no value")
        value = read(given["value"])
    elif action in _NEED_VALUE:
        raise node.error(f"{action} needs a `value`")
    channel = read_channel(given["channel"]) if "channel" in given else None
    switch: Switch = given["switch"].word(Switch) if "switch" in given else "auto"
    return Binding(action, message, number, channel, switch, value)


def describe(binding: Binding) -> str:
    channel = f" on channel {binding.channel}" if binding.channel else ""
    return f"{binding.message} {'any' if binding.number is None else binding.number}{channel}"


def binding_line(binding: Binding) -> str:
    """Return the binding as an item of a rig file's `bindings`."""
    fields = {
        binding.message: "any" if binding.number is None else binding.number,
        "channel": binding.channel,
        "action": binding.action.replace("_", "-"),
        "value": binding.value,
        "switch": None if binding.switch == "auto" else binding.switch,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    text = yaml.safe_dump(given, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10_000)
    return f"- {text.strip()}"
