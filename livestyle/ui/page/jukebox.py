"""Plays a tune or a file into the daemon, round and round, on the daemon's own beat."""

import asyncio
from collections.abc import Callable, Iterable
from itertools import chain, cycle, pairwise
from operator import itemgetter

from livestyle.engine.events import Beat, Status
from livestyle.engine.input.routes import Cast
from livestyle.engine.midi import NOTE_ON
from livestyle.engine.setup import Action, Command, Value
from livestyle.live.remote import Remote
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.notes import Melody
from livestyle.music.timeline import MS_NS, SECOND_NS, Timeline, quarter_ns_at
from livestyle.music.tunes import BackingNote, Tune
from livestyle.ui.page.loop import Loop, packed_bars

CHORD_CHANNEL = 1  # from 0; the melody is on the first
_AHEAD_NS = 200 * MS_NS  # notes are handed over this early, so that a busy moment cannot delay them
_METER_LEAD_QUARTERS = 0.5  # a new meter is asked for this long before its bar line, and the above


def performance(melody: Melody, accompaniment: Iterable[BackingNote] = ()) -> list[tuple[float, bytes]]:
    """Return the melody and its chords as (quarters, message), in order.

    The melody is a little detached, and leans on the strong beats.
    """
    messages = []
    meter = melody.meter
    for pitch, onset, length in zip(melody.pitches, melody.onset_ticks, melody.length_ticks, strict=True):
        velocity = 92 if onset % meter.bar_ticks == 0 else 82 if onset % BEAT_TICKS == 0 else 74
        messages.append((float(onset / meter.quarter_ticks), bytes([NOTE_ON, pitch, velocity])))
        messages.append((float((onset + 0.92 * length) / meter.quarter_ticks), bytes([NOTE_ON, pitch, 0])))
    for pitch, velocity, onset, end in accompaniment:
        messages.append((onset / meter.quarter_ticks, bytes([NOTE_ON | CHORD_CHANNEL, pitch, velocity])))
        messages.append((end / meter.quarter_ticks, bytes([NOTE_ON | CHORD_CHANNEL, pitch, 0])))
    return sorted(messages, key=itemgetter(0))


def tune_loop(tune: Tune) -> Loop:
    bars = packed_bars(performance(tune.melody, tune.accompaniment()), tune.melody.meter)
    return Loop(tune.melody.name, tune.bpm, Cast(frozenset([0]), frozenset([CHORD_CHANNEL]), bare=True), bars)


class Jukebox:
    """Its owner keeps `status` and `beat` up to date.

    `on_cue(message, time_ns)` hears of each message as early as the daemon does, and `on_bar(number,
    time_ns)` of each bar, counted from 0.
    """

    def __init__(
        self, remote: Remote, on_cue: Callable[[bytes, int], None], on_bar: Callable[[int, int], None]
    ) -> None:
        self._remote, self._on_cue, self._on_bar = remote, on_cue, on_bar
        self.status: Status | None = None
        self.beat: Beat | None = None
        self._task: asyncio.Task[None] | None = None
        self._tune: tuple[str, float] | None = None
        self._borrowed: dict[Action, Value] = {}  # the user's own tempo and meter, while a loop has set them

    def start(self, loop: Loop, first_bar: int = 0, part: int = 0) -> None:
        """Play a loop in place of any other, with its melody given to that part."""
        self._remote.lend(loop.cast._replace(part=part))
        if self._task:
            self._task.cancel()
        if (loop.title, loop.bpm) != self._tune:  # a jump within a tune keeps a tempo that the user has set
            self._borrow("bpm", loop.bpm)
        self._tune = loop.title, loop.bpm
        self._task = asyncio.create_task(self.play(loop, first_bar))

    def stop(self) -> None:
        """Silence the loop and its answer at once, and give the user's settings back."""
        if self._task:
            self._task.cancel()
            self._task = self._tune = None
            self._remote.lend(None)
            while self._borrowed:
                self._remote.control(Command(*self._borrowed.popitem()))

    async def play(self, loop: Loop, first_bar: int = 0) -> None:
        """Start on the next bar line, and go on until cancelled."""
        meter = loop.bars[first_bar].meter
        self._borrow("meter", str(meter))
        due_ns = await self._next_downbeat_ns()
        timeline, line = Timeline(due_ns, 0, self._quarter_ns(meter)), 0.0

        async def reach(quarters: float) -> int:
            nonlocal timeline, due_ns
            await asyncio.sleep((timeline.time_ns(quarters) - _AHEAD_NS - self._remote.now_ns()) / SECOND_NS)
            timeline = self._in_step(timeline, line, meter)
            due_ns = max(due_ns, timeline.time_ns(quarters))
            return due_ns

        numbers = chain(range(first_bar, len(loop.bars)), cycle(range(loop.repeat_bar, len(loop.bars))))
        for number, following in pairwise(numbers):
            self._remote.perform(None, await reach(line))
            self._on_bar(number, due_ns)
            steps: list[tuple[float, bytes | Meter]] = [*loop.bars[number].messages()]
            if (next_meter := loop.bars[following].meter) != meter:
                steps.append((max(meter.bar_quarters - _METER_LEAD_QUARTERS, 0), next_meter))
            for quarters, step in sorted(steps, key=itemgetter(0)):
                await reach(line + quarters)
                if isinstance(step, Meter):
                    self._borrow("meter", str(step))
                else:
                    self._remote.perform(step, due_ns)
                    self._on_cue(step, due_ns)
            line += meter.bar_quarters
            if next_meter != meter:
                timeline, meter = Timeline(await reach(line), line, self._quarter_ns(next_meter)), next_meter

    def _borrow(self, action: Action, value: Value) -> None:
        """Set the tempo or the meter, unless a running clock gives it. A MIDI clock gives no meter."""
        status = self.status
        if status:
            is_led = status.state == "running" and status.clock not in ("internal", "follow")
            if is_led and (action == "bpm" or status.clock != "midi"):
                return
            own = status.bpm if action == "bpm" else status.pending_meter or status.meter
            self._borrowed.setdefault(action, own)
        self._remote.control(Command(action, value))

    def _quarter_ns(self, meter: Meter) -> float:
        return quarter_ns_at(self.status.bpm if self.status else 120, meter)

    def _in_step(self, timeline: Timeline, line: float, meter: Meter) -> Timeline:
        """Return the timeline moved onto the daemon's latest beat, which a tap or a DAW may have shifted.

        Where the meters agree, the beat keeps its number in the bar. `line` is any bar line of the loop.
        """
        beat = self.beat
        if not beat or beat.time_ns <= timeline.origin_ns:
            return timeline if line else timeline.with_tempo(timeline.origin_ns, self._quarter_ns(meter))
        same_meter = beat.beats == round(meter.bar_quarters / meter.beat_quarters)
        period = meter.bar_quarters if same_meter else meter.beat_quarters
        phase = line + (beat.beat - 1) * meter.beat_quarters
        quarters = phase + round((timeline.quarters(beat.time_ns) - phase) / period) * period
        return Timeline(beat.time_ns, quarters, self._quarter_ns(meter))

    async def _next_downbeat_ns(self) -> int:
        """Return the time of the next bar line. It waits for a last beat, by when the tempo has changed."""
        past = self.beat
        while self.status and self.status.state not in ("waiting", "stopped"):
            if self.beat and self.beat is not past and self.beat.beat == self.beat.beats:
                meter = Meter.parse(self.status.meter)
                left_quarters = meter.bar_quarters - (self.beat.beats - 1) * meter.beat_quarters
                return self.beat.time_ns + round(left_quarters * self._quarter_ns(meter))
            await asyncio.sleep(0.01)
        return self._remote.now_ns() + _AHEAD_NS
