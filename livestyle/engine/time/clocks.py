"""Outside clocks, each read as a place in the song and a tempo."""

from typing import NamedTuple

from livestyle.engine import midi
from livestyle.engine.setup import MAX_BPM, MIN_BPM
from livestyle.music.meter import Meter
from livestyle.music.timeline import MS_NS, SECOND_NS

_PULSE_RANGE_NS = (
    60 * SECOND_NS / (1.5 * MAX_BPM * midi.QUARTER_PULSES),
    60 * SECOND_NS / (MIN_BPM * midi.QUARTER_PULSES),
)
_MEMORY_PULSES = 72
_CHANGE_PULSES = 3  # this many in a row, all well off on one side, are a new tempo and not jitter
_SILENCE_NS = 300 * MS_NS


class Transport(NamedTuple):
    """Where JACK's transport is. Without a timebase master only the first two are known."""

    rolling: bool
    seconds: float
    bar: int | None = None  # from 1
    bar_quarters: float = 0.0  # since that bar's line
    meter: Meter | None = None
    quarter_ns: float | None = None


class MidiClock:
    """Position from counting pulses, tempo from a line fitted through their times.

    The fit is the recursive form of least squares over the last `_fitted` pulses.
    """

    def __init__(self, quarter_ns: float) -> None:
        self.running = False
        self.song_pulses = 0  # of the next pulse
        self.time_ns = 0  # of the last pulse, on the fitted line
        self._heard_ns: int | None = None
        self._pulse_ns = quarter_ns / midi.QUARTER_PULSES
        self._fitted = 0
        self._jitter_ns = self._error_ns = 0.0
        self._strays = 0
        self._counting = False  # the last pulse was a part of this run

    @property
    def quarter_ns(self) -> float:
        return self._pulse_ns * midi.QUARTER_PULSES

    @property
    def steady(self) -> bool:
        return self._fitted >= midi.QUARTER_PULSES // 2

    @property
    def timeout_ns(self) -> int | None:
        """When the clock will count as dead."""
        return None if self._heard_ns is None else self._heard_ns + _SILENCE_NS + round(2 * self._pulse_ns)

    def command(self, data: bytes) -> None:
        """Start, Continue, Stop or a song position."""
        self._counting = False
        if data[0] == midi.SONG_POSITION:
            self.song_pulses = (data[1] | data[2] << 7) * midi.QUARTER_PULSES // 4
            return
        self.running = data[0] != midi.STOP
        if data[0] == midi.START:
            self.song_pulses = 0

    def pulse(self, time_ns: int) -> float | None:
        """The pulse's place in the song in quarters, or None while stopped."""
        error_ns = time_ns - self.time_ns - self._pulse_ns
        timeout_ns = self.timeout_ns
        silent = timeout_ns is None or time_ns >= timeout_ns
        if silent and self._counting:  # the sender played on while its pulses were lost
            self.song_pulses += round(error_ns / self._pulse_ns)
        # A pause is no tempo, and nor is the step in phase with which a sender starts.
        if silent or (not self._counting and self.running and abs(error_ns) > self._pulse_ns / 3):
            self.time_ns, self._fitted = time_ns, 1
        elif not self.running and self.steady and error_ns > 2 * self._pulse_ns:
            self.time_ns = time_ns
        else:
            self._fit(error_ns)
        self._heard_ns, self._counting = time_ns, self.running
        if not self.running:
            return None
        self.song_pulses += 1
        return (self.song_pulses - 1) / midi.QUARTER_PULSES

    def _fit(self, error_ns: float) -> None:
        if abs(error_ns) > 2.5 * self._jitter_ns + MS_NS / 4:
            side = 1 if error_ns > 0 else -1
            self._strays = self._strays + side if self._strays * side > 0 else side
        else:
            self._strays = 0
        if abs(self._strays) >= _CHANGE_PULSES:
            self._fitted, self._strays = min(self._fitted, _CHANGE_PULSES), 0
        n = self._fitted = min(self._fitted + 1, _MEMORY_PULSES)
        if n > 2:
            # From one error to the next, so that lagging behind a ramp is not learned as jitter.
            self._jitter_ns += (0.7 * abs(error_ns - self._error_ns) - self._jitter_ns) / 16
        self._error_ns = error_ns
        self.time_ns += round(self._pulse_ns + error_ns * (4 * n - 2) / (n * (n + 1)))
        low, high = _PULSE_RANGE_NS
        self._pulse_ns = min(max(self._pulse_ns + error_ns * 6 / (n * (n + 1)), low), high)
