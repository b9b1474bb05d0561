"""Plays a built-in tune into the daemon, round and round, on the daemon's own beat."""

import asyncio
from collections.abc import Callable, Iterable
from itertools import count
from operator import itemgetter

from livestyle.engine.events import Beat, Status
from livestyle.engine.midi import NOTE_ON
from livestyle.engine.setup import Command
from livestyle.live.remote import Remote
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.notes import Melody
from livestyle.music.timeline import MS_NS, SECOND_NS, Timeline, quarter_ns_at
from livestyle.music.tunes import BackingNote, Tune

CHORD_CHANNEL = 1  # from 0; the melody is on the first
_AHEAD_NS = 200 * MS_NS  # notes are handed over this early, so that a busy moment cannot delay them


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


class Jukebox:
    """`on_cue(message, time_ns)` hears of each note as early as the daemon does."""

    def __init__(self, remote: Remote, on_cue: Callable[[bytes, int], None]) -> None:
        self._remote, self._on_cue = remote, on_cue
        self.status: Status | None = None
        self.beat: Beat | None = None

    async def play(self, tune: Tune) -> None:
        """Start on the next bar line, and go on until cancelled."""
        meter = tune.melody.meter
        self._remote.control(Command("meter", str(meter)))
        start_ns = await self._next_downbeat_ns()
        tune_quarters = (int(tune.melody.bar_numbers()[-1]) + 1) * meter.bar_quarters
        timeline = Timeline(start_ns, 0, self._quarter_ns(meter))
        messages, due_ns = performance(tune.melody, tune.accompaniment()), start_ns
        down: set[bytes] = set()  # the status byte and the pitch of each sounding note
        try:
            for round_number in count():
                for quarters, message in messages:
                    quarters += round_number * tune_quarters
                    await asyncio.sleep(
                        (timeline.time_ns(quarters) - _AHEAD_NS - self._remote.now_ns()) / SECOND_NS
                    )
                    timeline = self._in_step(timeline, meter)
                    due_ns = max(due_ns, timeline.time_ns(quarters))
                    (down.add if message[2] else down.discard)(message[:2])
                    self._send(message, due_ns)
        finally:
            for note in sorted(down):
                self._send(note + b"\0", due_ns + 50 * MS_NS)

    def _send(self, message: bytes, time_ns: int) -> None:
        self._remote.play(message, time_ns)
        self._on_cue(message, time_ns)

    def _quarter_ns(self, meter: Meter) -> float:
        return quarter_ns_at(self.status.bpm if self.status else 120, meter)

    def _in_step(self, timeline: Timeline, meter: Meter) -> Timeline:
        """Put the tune's nearest like beat on the daemon's latest, which a tap or a DAW may have moved."""
        beat = self.beat
        if not beat or beat.time_ns <= timeline.origin_ns:
            return timeline
        same_meter = beat.beats * meter.beat_quarters == meter.bar_quarters
        period = meter.bar_quarters if same_meter else meter.beat_quarters
        phase = (beat.beat - 1) * meter.beat_quarters
        quarters = phase + round((timeline.quarters(beat.time_ns) - phase) / period) * period
        return Timeline(beat.time_ns, quarters, self._quarter_ns(meter))

    async def _next_downbeat_ns(self) -> int:
        """Wait for the last beat of a bar, by when any change of tempo has been made."""
        past = self.beat
        while self.status and self.status.state != "waiting":
            if self.beat and self.beat is not past and self.beat.beat == self.beat.beats:
                return self.beat.time_ns + round(60 * SECOND_NS / self.status.bpm)
            await asyncio.sleep(0.01)
        return self._remote.now_ns() + _AHEAD_NS
