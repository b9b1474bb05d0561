"""The plugin's parameters. The native code and the LV2 description are both generated from this list.

Projects refer to a parameter by its place and symbol and store its range, so only add to the end.
"""

from enum import IntEnum
from typing import NamedTuple

from livestyle.music.key import Key

MAX_STYLES = 128
MAX_LATENCY_SECONDS = 20
DEFAULT_STYLE = "jig"
KEYS = (None, *(Key(tonic, minor) for minor in (False, True) for tonic in range(12)))
ACCOMPANIMENTS = ("follow", "keep", "drop")
DELAY_UNITS = ("beats", "bars", "loop")


class Condition(IntEnum):
    """What the Status parameter shows. Each value after the last asks for a second more of latency."""

    RESTYLING = 0
    STARTING = 1
    BEHIND = 2
    NO_HELPER = 3
    OUTDATED = 4
    UNREADABLE = 5
    NO_STYLE = 6
    FAULT = 7
    TOO_SLOW = 8


_CONDITIONS = (
    "Restyling",
    "Starting",
    "Too busy: notes pass unchanged",
    "No helper: run livestyle plugin install",
    "Outdated: run livestyle plugin install",
    "Settings unreadable: update livestyle",
    "This style is missing: notes pass unchanged",
    "Restyling failed: see the log",
    "Bars too long: use Live mode",
    *(f"Raise Latency to {seconds} s" for seconds in range(1, MAX_LATENCY_SECONDS + 1)),
)


class Parameter(NamedTuple):
    symbol: str
    name: str
    high: float
    initial: float = 0
    low: float = 0
    labels: tuple[str, ...] = ()
    whole: bool = True
    automatable: bool = True
    stored: bool = True


def _choice(symbol: str, name: str, labels: tuple[str, ...], initial: int = 0) -> Parameter:
    return Parameter(symbol, name, len(labels) - 1, initial, labels=labels)


SWITCH = ("Off", "On")
PARAMETERS = (
    Parameter("style", "Style", MAX_STYLES - 1),  # the installer gives number 0 to the default style
    Parameter("amount", "Amount", 2, 1, whole=False),
    Parameter("variation", "Variation", 99),
    _choice("bypass", "Bypass", SWITCH),
    _choice("accompaniment", "Accompaniment", tuple(word.title() for word in ACCOMPANIMENTS)),
    _choice("key", "Key", tuple(str(key or "Auto") for key in KEYS)),
    _choice("mode", "Mode", ("In place", "Live"))._replace(automatable=False),
    Parameter("latency", "Latency", MAX_LATENCY_SECONDS, 6, low=1, automatable=False),
    Parameter("delay", "Delay", 32, 1),
    _choice("delay_unit", "Delay unit", tuple(word.title() for word in DELAY_UNITS), 1),
    _choice("page", "Page", SWITCH)._replace(automatable=False, stored=False),
    _choice("status", "Status", _CONDITIONS, Condition.STARTING)._replace(automatable=False, stored=False),
)
