"""Turns the reports of JACK's transport into positions that the engine can follow.

Programs disagree about which note `beats_per_minute` counts. Most count the meter's own note, so an
eighth in 6/8. Ardour counts the note of its tempo mark, whatever the meter. So the stated tempo is
scaled to match how fast the position really advances.
"""

import math
from typing import NamedTuple

from livestyle.engine.time.clocks import Transport
from livestyle.errors import LivestyleError
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS

_HAS_BARS, _HAS_BAR_OFFSET = 0x10, 0x40
# How many of the meter's notes the tempo's note may hold: plain, dotted, or in a triplet.
_LIKELY_SCALES = [2.0**power * dot for dot in (1, 1.5, 2 / 3) for power in (0, 1, -1, 2, -2, 3, -3)]
_ROUNDING_TICKS = 1.5  # the most by which the distance between two positions is wrong
_ENOUGH_TICKS = 1000  # a measurement this long is exact enough, and the next one begins
_SLACK = 1.005  # some programs round the tempo that they state


class JackPosition(NamedTuple):
    """Whether the transport rolls, and the fields of `jack_position_t`."""

    rolling: bool
    frame: int
    valid: int
    bar: int
    beat: int
    tick: int
    beats_per_bar: float
    beat_type: float
    ticks_per_beat: float
    beats_per_minute: float
    bbt_offset: int

    @property
    def meter(self) -> Meter | None:
        """None if no program counts bars, or if it counts a meter like 4/3 that cannot be played."""
        if not (self.valid & _HAS_BARS and self.ticks_per_beat > 0 and 0 < self.beats_per_minute < math.inf):
            return None
        try:
            return Meter(round(self.beats_per_bar), round(self.beat_type))
        except (LivestyleError, ValueError, OverflowError):
            return None

    @property
    def beats(self) -> float:
        """From the start of the song, as if the meter had never changed."""
        return (self.bar - 1) * self.beats_per_bar + self.beat - 1 + self.tick / self.ticks_per_beat

    @property
    def beats_frame(self) -> int:
        """The frame at which `beats` was true."""
        return self.frame - (self.bbt_offset if self.valid & _HAS_BAR_OFFSET else 0)


class TransportReader:
    def __init__(self) -> None:
        self._scales: dict[float, float] = {}  # true tempo over stated tempo, for each `beat_type`
        self._last: JackPosition | None = None
        self._origin_frame = 0  # the frame of our own clock at which the song would have begun
        # The beats that have passed in this measurement, and the least and most that the tempo promised.
        self._passed = self._least = self._most = 0.0

    def read(self, frame: int, position: JackPosition, rate: int) -> Transport:
        """`frame` is when the position was reported, on a clock that does not stop or jump."""
        last, self._last = self._last, None
        origin_frame, self._origin_frame = self._origin_frame, frame - position.frame
        if (meter := position.meter) is None:
            return Transport(position.rolling, position.frame / rate)
        if position.rolling:
            self._last = position
        rolled_on = position.rolling and origin_frame == self._origin_frame
        if last and rolled_on and last.meter == meter and last.beats <= position.beats:
            self._measure(last, position, rate)
        else:
            self._passed = self._least = self._most = 0.0
        beats_a_second = position.beats_per_minute * self._scales.get(position.beat_type, 1) / 60
        beats = position.beats + (position.frame - position.beats_frame) / rate * beats_a_second
        bar, fraction = divmod(beats / position.beats_per_bar, 1)
        quarter_ns = SECOND_NS / beats_a_second * position.beat_type / 4
        seconds, quarters = position.frame / rate, fraction * meter.bar_quarters
        return Transport(position.rolling, seconds, int(bar) + 1, quarters, meter, quarter_ns)

    def _measure(self, last: JackPosition, position: JackPosition, rate: int) -> None:
        minutes = (position.beats_frame - last.beats_frame) / rate / 60
        slower, faster = sorted((last.beats_per_minute, position.beats_per_minute))
        self._passed += position.beats - last.beats
        self._least += slower * minutes
        self._most += faster * minutes
        rounding = _ROUNDING_TICKS / position.ticks_per_beat
        if self._passed > rounding and self._least > 0:
            low = (self._passed - rounding) / self._most / _SLACK
            high = (self._passed + rounding) / self._least * _SLACK
            scales = (self._scales.get(position.beat_type, 1), *_LIKELY_SCALES)
            if (scale := next((scale for scale in scales if low <= scale <= high), None)) is not None:
                self._scales[position.beat_type] = scale
                if self._passed * position.ticks_per_beat < _ENOUGH_TICKS:
                    return
        else:
            return  # too little has passed to tell
        # A pace that fits no note is a jump within the song, such as a sequencer's next pattern.
        self._passed = self._least = self._most = 0.0
