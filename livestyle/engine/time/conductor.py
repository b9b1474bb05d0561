"""Whose time it is: the tempo, and where the bar lines fall.

The timeline never stops and never jumps. A transport that does either only moves the bar lines
along it, by a `Cue`, so that whatever is waiting to be heard plays out undisturbed.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from typing import Literal, NamedTuple

from livestyle.engine import midi
from livestyle.engine.events import Notice
from livestyle.engine.setup import Setup
from livestyle.engine.time.clocks import MidiClock, Transport
from livestyle.engine.time.follow import Follower
from livestyle.music.meter import Meter
from livestyle.music.quantise import RhythmPrior
from livestyle.music.timeline import BarLines, TempoMap, Timeline, bpm_at, quarter_ns_at

_JUMP_QUARTERS = 0.2  # a clock further than this from where it should be has jumped
_WAVER_BPM = 0.8
_EXACT_QUARTERS = 0.001  # JACK's ticks are rounded to about half of this


class Cue(NamedTuple):
    """A bar's line, number and meter."""

    line: float
    number: int
    meter: Meter
    cut: float = math.inf  # where it ends, if that is before its time

    @property
    def end(self) -> float:
        return min(self.line + self.meter.bar_quarters, self.cut)


class Conductor:
    def __init__(
        self, setup: Setup, prior: RhythmPrior, start_ns: int, tell: Callable[[Notice], None]
    ) -> None:
        self._prior = prior
        self.setup = setup
        self._timeline = Timeline(start_ns, 0.0, quarter_ns_at(setup.bpm, setup.meter))
        self._tell = tell
        self._midi = MidiClock(self._timeline.quarter_ns)
        self._follower: Follower | None = None
        self._jack_has_bars = False
        self._shown_bpm = setup.bpm
        self._song: Cue | None = None  # the outside clock's bar, while it runs
        self.leader: Literal["midi", "jack"] | None = None
        self.state: Literal["free", "running", "stopped", "lost"] = "free"

    @property
    def timeline(self) -> Timeline | TempoMap:
        return self._timeline

    @property
    def source(self) -> Literal["internal", "follow", "midi", "jack"]:
        return self.leader or ("internal" if self.setup.clock == "auto" else self.setup.clock)

    @property
    def meter(self) -> Meter:
        return self._song.meter if self._song else self.setup.meter

    @property
    def keeps_time(self) -> bool:
        """Whether the player can hear where the bar lines are, so that they must go on through silence."""
        return self.state == "running" or (self.state != "stopped" and (self.setup.click or self.sends_clock))

    @property
    def sends_clock(self) -> bool:
        return self.setup.send_clock and self.source in ("internal", "follow")

    @property
    def timeout_ns(self) -> int | None:
        return self._midi.timeout_ns if self.leader == "midi" and self.state == "running" else None

    def shown_bpm(self, meter: Meter) -> float:
        """The tempo for a display, which holds still while an estimate only wavers."""
        bpm = bpm_at(self._timeline.quarter_ns, meter)
        if self.leader != "midi" and self._follower is None:
            self._shown_bpm = round(bpm, 1)
        elif abs(bpm - self._shown_bpm) > _WAVER_BPM:
            self._shown_bpm = float(round(bpm))
        return self._shown_bpm

    def configure(self, setup: Setup) -> None:
        if setup.clock != self.setup.clock:
            self.leader, self.state, self._song, self._follower = None, "free", None, None
        self.setup = setup

    def set_tempo(self, time_ns: int, meter: Meter) -> None:
        """Take the tempo from the setup, unless an outside clock gives it."""
        if not (self.state == "running" and (self.leader == "midi" or self._jack_has_bars)):
            self._timeline = self._timeline.with_tempo(time_ns, quarter_ns_at(self.setup.bpm, meter))
            self._follower = None

    def first_bar(self, quarters: float, number: int) -> Cue:
        """The bar for a note, or a click, that comes with no bars running."""
        if self.state != "running":
            self.state, self._follower = "free", None
            if self._timeline.time_ns(quarters) > (self._midi.timeout_ns or -math.inf):
                self.leader = None
        return Cue(quarters, number, self.meter)

    def next_bar(self, line: float, number: int, last_meter: Meter) -> Cue:
        meter = self.meter
        if meter != last_meter:
            self._follower = None
            if meter.beat_quarters != last_meter.beat_quarters and self.state == "free":
                bpm = bpm_at(self._timeline.quarter_ns, last_meter)  # the felt beat stays
                self._timeline = Timeline(self._timeline.time_ns(line), line, quarter_ns_at(bpm, meter))
        return Cue(line, number, meter)

    def onset(self, time_ns: int, line: float, meter: Meter) -> None:
        """Follow the player: a key has gone down in or near the bar that starts at `line`."""
        self._follower = self._follower or Follower(self._prior, self._timeline, line, meter)
        self._timeline = self._follower.onset(time_ns)

    def midi_clock(self, time_ns: int, data: bytes) -> Cue | None:
        # Clock that arrives while we send our own is most likely our own.
        if self.setup.clock not in ("auto", "midi") or self.sends_clock:
            return None
        outranked = self.leader == "jack" and self.state == "running" and self._jack_has_bars
        if data[0] != midi.PULSE:
            self._midi.command(data)
            if self.leader == "midi" and data[0] == midi.STOP and self.state != "free":
                self.state, self._song = "stopped", None
            return None
        song_quarters = self._midi.pulse(time_ns)
        if song_quarters is not None and not outranked:
            if self.state == "lost":
                self._tell(Notice("the MIDI clock is back", "info"))
            return self._sync(
                "midi", self._midi.time_ns, 1, song_quarters, self.setup.meter, self._midi.quarter_ns
            )
        if self.state != "running" and self._midi.steady:
            if self.leader is None and self.setup.clock == "auto":  # some keyboards send one unasked
                self._tell(Notice("taking the tempo of a MIDI clock; --clock internal ignores it", "info"))
            self.leader = "midi"
            self._timeline = self._timeline.with_tempo(time_ns, self._midi.quarter_ns)
        return None

    def lose_clock(self) -> None:
        self.state, self._song = "lost", None
        bpm = bpm_at(self._timeline.quarter_ns, self.meter)
        self._tell(Notice(f"the MIDI clock went silent without a Stop, so playing on at {bpm:.0f} bpm"))

    def transport(self, time_ns: int, where: Transport) -> Cue | None:
        if self.setup.clock not in ("auto", "jack"):
            return None
        if not where.rolling:
            if self.leader == "jack" and self.state == "running":
                self.state, self._song = "stopped", None
            return None
        if where.bar is not None and where.meter and where.quarter_ns and 1e7 < where.quarter_ns < 1e11:
            self._jack_has_bars = True
            return self._sync("jack", time_ns, where.bar, where.bar_quarters, where.meter, where.quarter_ns)
        self._jack_has_bars = False
        if self.leader == "midi" and self.state == "running":
            return None
        quarter_ns = quarter_ns_at(self.setup.bpm, self.setup.meter)
        return self._sync("jack", time_ns, 1, where.seconds * 1e9 / quarter_ns, self.setup.meter, quarter_ns)

    def _sync(
        self,
        leader: Literal["midi", "jack"],
        time_ns: int,
        number: int,
        past: float,
        meter: Meter,
        quarter_ns: float,
    ) -> Cue | None:
        """At `time_ns` the song is `past` quarters into bar `number`. Gives a cue if that is news."""
        bars, past = divmod(past, meter.bar_quarters)
        number += int(bars)
        song, now = self._song, self._timeline.quarters(time_ns)
        line = song.line + (number - song.number) * song.meter.bar_quarters if song else math.inf
        jumped = abs(line + past - now) > _JUMP_QUARTERS
        if jumped:
            line = now - past
        if (
            leader == "midi"
            or abs(line + past - now) > _EXACT_QUARTERS
            or quarter_ns != self._timeline.quarter_ns
        ):
            self._timeline = Timeline(time_ns, line + past, quarter_ns)
        self._song, self.leader, self.state = Cue(line, number, meter), leader, "running"
        return self._song if jumped or (song and song.meter != meter) else None


class FileConductor(Conductor):
    """Bar lines that are known beforehand."""

    def __init__(
        self, setup: Setup, prior: RhythmPrior, lines: BarLines, tell: Callable[[Notice], None]
    ) -> None:
        super().__init__(setup, prior, 0, tell)
        self._lines = lines
        self._changes = [quarters for quarters, _ in lines.meters[1:]]

    @property
    def timeline(self) -> Timeline | TempoMap:
        return self._lines.tempo

    def first_bar(self, quarters: float, number: int) -> Cue:
        index = bisect_right(self._changes, quarters + 1e-6)
        change, meter = self._lines.meters[index]
        line = change + (quarters + 1e-6 - change) // meter.bar_quarters * meter.bar_quarters
        cut = self._changes[index] if index < len(self._changes) else math.inf
        return Cue(line, number, meter, cut)

    def next_bar(self, line: float, number: int, last_meter: Meter) -> Cue:
        return self.first_bar(line, number)
