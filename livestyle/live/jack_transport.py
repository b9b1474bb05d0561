"""Turns the reports of JACK's transport into positions that the engine can follow.

Programs disagree about which note `beats_per_minute` counts. Most count the meter's own note, so an
eighth in 6/8. Ardour counts the note of its tempo mark, whatever the meter. So the stated tempo is
scaled to match how fast the position really advances. Ardour 7 also counts its ticks in a way of its
own, which is mended first.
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
_ARDOUR_TICKS = 1920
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
    bar_start_tick: float = 0.0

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


class _ArdourTicks:
    """Ardour 7 counts 1,920 ticks to a quarter note, though it says that they make one beat of the meter.

    So in 6/8 the ticks run only to 960. In 2/2 they run to 1,920 twice, and the beat's number goes
    up a quarter note early. These were measured with Ardour 7.3.
    """

    def __init__(self) -> None:
        self._is_ardour = False
        self._early = False  # whether the beat that is named is still to come
        self._last: JackPosition | None = None

    def mended(self, position: JackPosition, rate: int, *, rolled_on: bool) -> JackPosition:
        """The position as other programs would give it."""
        last, self._last = self._last, position
        if position.ticks_per_beat != _ARDOUR_TICKS or position.meter is None:
            return position
        if position.tick % _ARDOUR_TICKS:
            # Only Ardour 7 moves `bar_start_tick` within a bar, keeping this sum a round number.
            total = position.bar_start_tick + (position.beat - 1) * _ARDOUR_TICKS + position.tick
            self._is_ardour = total % (position.beat_type * _ARDOUR_TICKS) == 0
        if not self._is_ardour:
            return position
        if position.beat_type != 2 or position.tick >= _ARDOUR_TICKS:
            self._early = False
        elif not (rolled_on and last and last.beat_type == 2):
            # A guess from the time since the song began. Within a quarter note the rule below checks it.
            quarters = position.frame / rate * position.beats_per_minute / 60
            self._early = round(quarters - position.tick / _ARDOUR_TICKS) % 2 == 1
        elif position.tick < last.tick < _ARDOUR_TICKS:
            self._early = (position.bar, position.beat) != (last.bar, last.beat)
        return position._replace(
            tick=position.tick - self._early * _ARDOUR_TICKS,
            ticks_per_beat=_ARDOUR_TICKS * 4 / position.beat_type,
        )


class TransportReader:
    def __init__(self) -> None:
        self._ardour = _ArdourTicks()
        self._scales: dict[float, float] = {4: 1}  # true tempo over stated tempo, for each `beat_type`
        self._held: list[tuple[int, JackPosition]] = []
        self._last: JackPosition | None = None
        self._origin_frame = 0  # the frame of our own clock at which the song would have begun
        # The beats that have passed in this measurement, and the least and most that the tempo promised.
        self._passed = self._least = self._most = 0.0

    def read(self, frame: int, position: JackPosition, rate: int) -> list[tuple[int, Transport]]:
        """`frame` is when the position was reported, on a clock that does not stop or jump.

        Returns reports with their frames. The first in a meter like 6/8 or 2/2 is held back until the
        next cycle's has shown its true tempo.
        """
        last, self._last = self._last, None
        origin_frame, self._origin_frame = self._origin_frame, frame - position.frame
        rolled_on = origin_frame == self._origin_frame
        position = self._ardour.mended(position, rate, rolled_on=rolled_on)
        reports, self._held = [*self._held, (frame, position)], []
        if position.rolling and position.meter:
            self._last = position
            if position.beat_type not in self._scales:
                self._scales[position.beat_type] = 1
                self._held = [reports.pop()]
        if (
            rolled_on
            and last
            and self._last
            and last.meter == position.meter
            and last.beats <= position.beats
        ):
            self._measure(last, position, rate)
        else:
            self._passed = self._least = self._most = 0.0
        return [(frame, self._transport(position, rate)) for frame, position in reports]

    def _transport(self, position: JackPosition, rate: int) -> Transport:
        seconds = position.frame / rate
        if (meter := position.meter) is None:
            return Transport(position.rolling, seconds)
        if position.beat_type not in self._scales:  # it has not rolled yet, so its true tempo is unknown
            return Transport(position.rolling, seconds, meter=meter)
        beats_a_second = position.beats_per_minute * self._scales[position.beat_type] / 60
        beats = position.beats + (position.frame - position.beats_frame) / rate * beats_a_second
        bar, fraction = divmod(beats / position.beats_per_bar, 1)
        quarter_ns = SECOND_NS / beats_a_second * position.beat_type / 4
        quarters = fraction * meter.bar_quarters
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
            scales = (self._scales[position.beat_type], *_LIKELY_SCALES)
            if (scale := next((scale for scale in scales if low <= scale <= high), None)) is not None:
                self._scales[position.beat_type] = scale
                if self._passed * position.ticks_per_beat < _ENOUGH_TICKS:
                    return
        else:
            return  # too little has passed to tell
        # A pace that fits no note is a jump within the song, such as a sequencer's next pattern.
        self._passed = self._least = self._most = 0.0
