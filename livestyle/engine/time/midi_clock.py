"""MIDI clock: 24 pulses to a quarter note, with Start, Stop, Continue and song positions."""

from livestyle.engine import midi
from livestyle.engine.setup import MAX_BPM, MIN_BPM, Setup
from livestyle.engine.time.clocks import Position, Reading, Stopped, Tempo
from livestyle.music.timeline import MS_NS, SECOND_NS

_PULSE_RANGE_NS = (
    60 * SECOND_NS / (1.5 * MAX_BPM * midi.QUARTER_PULSES),
    60 * SECOND_NS / (MIN_BPM * midi.QUARTER_PULSES),
)
_MEMORY_PULSES = 72
_CHANGE_PULSES = 3  # this many in a row, all well off on one side, are a new tempo and not jitter
_SILENCE_NS = 300 * MS_NS


class MidiClock:
    """Finds the position by counting pulses, and the tempo by fitting a line through their times.

    The fit is the recursive form of least squares over the last `_fitted` pulses.
    """

    def __init__(self, quarter_ns: float) -> None:
        self._running = False
        self._song_pulses = 0  # the position of the next pulse
        self._fitted_ns = 0  # the time of the last pulse, with its jitter taken out
        self._heard_ns: int | None = None
        self._pulse_ns = quarter_ns / midi.QUARTER_PULSES
        self._fitted = 0
        self._jitter_ns = self._error_ns = 0.0
        self._strays = 0
        self._counting = False  # whether the last pulse came since the song started or was moved

    @property
    def timeout_ns(self) -> int | None:
        return None if self._heard_ns is None else self._heard_ns + _SILENCE_NS + round(2 * self._pulse_ns)

    @property
    def _steady(self) -> bool:
        return self._fitted >= midi.QUARTER_PULSES // 2

    def read(self, time_ns: int, report: bytes, setup: Setup) -> Reading | None:
        if report[0] != midi.PULSE:
            self._command(report)
            return Stopped() if report[0] == midi.STOP else None
        song_quarters = self._pulse(time_ns)
        quarter_ns = self._pulse_ns * midi.QUARTER_PULSES
        if song_quarters is None:
            return Tempo(quarter_ns) if self._steady else None
        return Position(self._fitted_ns, 1, song_quarters, setup.meter, quarter_ns, "pulses")

    def _command(self, data: bytes) -> None:
        """Obey Start, Continue, Stop or a song position."""
        self._counting = False
        if data[0] == midi.SONG_POSITION:
            self._song_pulses = (data[1] | data[2] << 7) * midi.QUARTER_PULSES // 4
            return
        self._running = data[0] != midi.STOP
        if data[0] == midi.START:
            self._song_pulses = 0

    def _pulse(self, time_ns: int) -> float | None:
        """Count a pulse. Returns its place in the song in quarters, or None while the song is stopped."""
        error_ns = time_ns - self._fitted_ns - self._pulse_ns
        timeout_ns = self.timeout_ns
        silent = timeout_ns is None or time_ns >= timeout_ns
        if silent and self._counting:  # the sender played on while its pulses were lost
            self._song_pulses += round(error_ns / self._pulse_ns)
        # A pause is no tempo, and nor is the step in phase with which a sender starts.
        if silent or (not self._counting and self._running and abs(error_ns) > self._pulse_ns / 3):
            self._fitted_ns, self._fitted = time_ns, 1
        elif not self._running and self._steady and error_ns > 2 * self._pulse_ns:
            self._fitted_ns = time_ns
        else:
            self._fit(error_ns)
        self._heard_ns, self._counting = time_ns, self._running
        if not self._running:
            return None
        self._song_pulses += 1
        return (self._song_pulses - 1) / midi.QUARTER_PULSES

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
        self._fitted_ns += round(self._pulse_ns + error_ns * (4 * n - 2) / (n * (n + 1)))
        low, high = _PULSE_RANGE_NS
        self._pulse_ns = min(max(self._pulse_ns + error_ns * 6 / (n * (n + 1)), low), high)
