"""The beats of the running bars: as events, as clicks, and as MIDI clock."""

import math
from collections import deque
from typing import NamedTuple

from livestyle.engine import midi
from livestyle.engine.input.bars import InputBar
from livestyle.engine.output.queue import OutputNote, OutputQueue, Passing

_DOWNBEAT, _OTHER_BEAT = (76, 112), (77, 84)  # General MIDI's wood blocks, and their velocities
_CLICK_QUARTERS = 0.1
_SAME_QUARTERS = 0.03


class Tick(NamedTuple):
    quarters: float
    bar: int
    beat: int  # from 1; 0 is a pulse of the clock
    beats: int


class Metronome:
    def __init__(self, player: OutputQueue) -> None:
        self._player = player
        self._ticks: deque[Tick] = deque()
        self._last_beat = Tick(-math.inf, 0, 0, 0)
        self._last_click = -math.inf
        self._clock_started = False

    @property
    def next_quarters(self) -> float:
        return self._ticks[0].quarters if self._ticks else math.inf

    def add(self, bar: InputBar, since: float, *, pulses: bool) -> None:
        meter = bar.meter
        beat = meter.beat_quarters if meter.bar_quarters % meter.beat_quarters == 0 else 4 / meter.denominator
        beats = round(meter.bar_quarters / beat)
        ticks = [Tick(bar.start + n * beat, bar.number, n + 1, beats) for n in range(beats)]
        if pulses:
            steps = range(round(meter.bar_quarters * midi.QUARTER_PULSES))
            ticks = sorted(
                ticks + [Tick(bar.start + n / midi.QUARTER_PULSES, bar.number, 0, 0) for n in steps]
            )
        self._ticks.extend(tick for tick in ticks if tick.quarters >= since - _SAME_QUARTERS)

    def clear(self) -> None:
        self._ticks.clear()

    def step(self) -> Tick | None:
        """Send the next pulse, or give the next beat."""
        tick = self._ticks.popleft()
        if tick.beat:
            # A jump is known only after the beat that it lands on has been handed over.
            last, self._last_beat = self._last_beat, tick
            return None if tick[1:] == last[1:] and tick.quarters < last.quarters + _SAME_QUARTERS else tick
        if tick.bar > 0 and not self._clock_started:  # the pulses of a count-in only give the tempo
            self._clock_started = True
            self._player.put(tick.quarters, Passing(bytes((midi.START,)), None))
        self._player.put(tick.quarters, Passing(bytes((midi.PULSE,)), None))
        return None

    def click(self, tick: Tick, channel: int) -> bool:
        if tick.quarters < self._last_click + _CLICK_QUARTERS:
            return False
        self._last_click = tick.quarters
        pitch, velocity = _DOWNBEAT if tick.beat == 1 else _OTHER_BEAT
        self._player.play(
            OutputNote(channel, pitch, velocity, tick.quarters, tick.quarters + _CLICK_QUARTERS, changed=True)
        )
        return True

    def stop_clock(self, time_ns: int) -> None:
        if self._clock_started:
            self._clock_started = False
            self._player.pass_on(time_ns, 0.0, Passing(bytes((midi.STOP,)), None))
