"""When the sustain pedal was down, on each channel. Times are in quarters."""

import math

from livestyle.music.presses import Press

_KEPT_PRESSES = 256  # of a channel's pedal


class Sustain:
    def __init__(self) -> None:
        self._times: dict[int, list[tuple[float, float]]] = {}  # down and up, by MIDI channel

    def hear(self, channel: int, quarters: float, down: bool) -> None:
        times = self._times.setdefault(channel, [])
        was_down = bool(times) and times[-1][1] == math.inf
        if down and not was_down:
            times.append((quarters, math.inf))
            del times[:-_KEPT_PRESSES]
        elif was_down and not down:
            times[-1] = times[-1][0], quarters

    def is_used(self, channel: int) -> bool:
        return channel & 0x0F in self._times

    def down_until(self, channel: int, quarters: float) -> float:
        """Return when the pedal next came up if it was down at this time, and otherwise the time itself."""
        if times := self._times.get(channel & 0x0F):
            for down, up in reversed(times):
                if down <= quarters:
                    return up if up > quarters else quarters
        return quarters

    def sounds_until(self, press: Press) -> float:
        """Return when a note stops sounding. That is infinite while its key or the pedal is down."""
        return math.inf if press.end is None else self.down_until(press.channel, press.end)
