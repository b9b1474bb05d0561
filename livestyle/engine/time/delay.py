"""How late the answer comes. Light to import: no NumPy."""

import re
from typing import Literal, NamedTuple

from livestyle.errors import LivestyleError
from livestyle.music.meter import Meter

MOST = {"beat": 64, "bar": 32}


class Delay(NamedTuple):
    number: int = 1
    unit: Literal["beat", "bar", "loop"] = "bar"  # a loop is one pass of the transport's

    @classmethod
    def parse(cls, text: str) -> "Delay":
        """Read `0`, `1beat`, `4 bars` or `loop`."""
        words = text.strip().lower()
        if words == "loop":
            return LOOP
        match = re.fullmatch(r"([0-9]{1,4})[ _-]*(?:(beat|bar)s?)?", words)
        if match and not int(match[1]):
            return NONE
        if not match or not match[2] or int(match[1]) > MOST[match[2]]:
            raise LivestyleError(
                f"{text!r} is not a delay; write 0, loop, or a whole number of beats or bars like 1beat or "
                f"4bars (at most {MOST['beat']} beats or {MOST['bar']} bars)"
            )
        return cls(int(match[1]), "beat" if match[2] == "beat" else "bar")

    def __str__(self) -> str:
        if self.unit == "loop":
            return "loop"
        return f"{self.number}{self.unit}{'s' * (self.number > 1)}" if self.number else "0"

    def quarters(self, meter: Meter) -> float:
        """Return the length of a delay that is in beats or bars."""
        return self.number * (meter.beat_quarters if self.unit == "beat" else meter.bar_quarters)


NONE, ONE_BAR, LOOP = Delay(0, "beat"), Delay(1, "bar"), Delay(1, "loop")
# What a knob or a button steps through.
COMMON = (NONE, Delay(1, "beat"), Delay(2, "beat"), ONE_BAR, Delay(2, "bar"), Delay(4, "bar"), LOOP)
