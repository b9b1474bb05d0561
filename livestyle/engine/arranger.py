"""From closed bars to voices: the only part of the engine that calls the models.

A bar is restyled when it closes, and revised once, just before its second half is due and with
half of the next bar heard. Whatever goes wrong in a model, the bar is played as it came.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from livestyle.engine.events import Notice
from livestyle.engine.input.bars import InputBar, Press
from livestyle.engine.input.hands import Hands, top_line
from livestyle.engine.output.queue import OutputNote, OutputQueue
from livestyle.engine.setup import Setup
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.key import Key
from livestyle.music.notes import Bar, Note
from livestyle.music.quantise import Quantiser
from livestyle.restyle.restyler import Restyler
from livestyle.restyle.target import Target

MAX_MELODY_NOTES = 128  # a bar; more is a glissando or a flood, and could not be restyled in time
# Times reach the models rounded to this part of a tick, which is coarser than an audio frame and
# divides a MIDI file's ticks, so that a tune gives the same notes live and from a file.
_TICK_STEPS = 240
_SHORTEST_QUARTERS = 1 / 48
_SAME_QUARTERS = 1e-6
_MOVED_QUARTERS = 0.15  # more than quantising would
_BAR_IDS = 1024  # a note's id is its bar's number times this, plus its index there


@dataclass(slots=True)
class _Rendering:
    """A restyled bar that waits for its revision."""

    bar: InputBar
    reading: Bar
    line: float  # where it is heard
    delay: float
    notes: Sequence[Note] = ()
    voices: Sequence[OutputNote | None] = ()

    @property
    def from_tick(self) -> int:
        return (self.bar.meter.bar_ticks + 1) // 2

    def quarters(self, ticks: float) -> float:
        return self.line + ticks / self.bar.meter.quarter_ticks


class Arranger:
    def __init__(
        self,
        setup: Setup,
        general: General,
        source: Preset | None,
        player: OutputQueue,
        tell: Callable[[Notice], None],
    ) -> None:
        self.setup = setup
        self.revise_quarters = math.inf  # when `revise` is due
        self._general, self._source, self._player, self._tell = general, source, player, tell
        self._quantiser = Quantiser(general.rhythm_prior)
        self._restyler = Restyler(general, key=setup.key, source=source)
        self._hands = Hands()
        self._bars_read = self._bars_heard = 0
        self._restart_due = False
        self._rendering: _Rendering | None = None
        self._sources: dict[int, tuple[Press, float]] = {}  # by id, each with how much later it is heard

    @property
    def key(self) -> Key | None:
        return self._restyler.key

    def configure(self, setup: Setup, source: Preset | None) -> None:
        if source is not self._source:
            self._restyler = Restyler(self._general, key=setup.key, source=source)
            self.forget()
        elif setup.key != self.setup.key:
            self._restyler.lock_key(setup.key)
        self.setup, self._source = setup, source

    def prepare(self, target: Target) -> None:
        try:
            self._restyler.prepare(target)
        except Exception as error:
            self._failed(error)

    def forget(self) -> None:
        """Give up the revision that is due."""
        self._rendering, self.revise_quarters = None, math.inf

    def jump(self) -> None:
        """The next bar does not follow from the last."""
        self._restart_due = True

    def rest(self) -> None:
        """After a long silence, begin again as at the start of a tune."""
        self.jump()
        self._bars_read = self._bars_heard = 0
        self._hands = Hands()
        self._sources.clear()

    def read(self, bar: InputBar, quarter_seconds: float) -> None:
        """Find the melody of a bar that has closed, and its rhythm."""
        bar.melody, self._hands = top_line(bar.notes, self._hands, bar.close, quarter_seconds)
        bar.flooded |= len(bar.melody) > MAX_MELODY_NOTES
        if bar.flooded:
            self._tell(Notice(f"bar {bar.number} has too many notes to restyle, so it passes unchanged"))
        number, self._bars_read = self._bars_read, self._bars_read + 1
        notes = [] if bar.flooded else _notes(bar, bar.melody, self._bars_heard)
        try:
            bar.reading = self._quantiser.bar(
                number, bar.meter, quarter_seconds / bar.meter.quarter_ticks, notes
            )
        except Exception as error:
            self._failed(error)

    def play(self, bar: InputBar, line: float, delay: float, target: Target, early: float) -> None:
        """Schedule a bar to be heard from `line`, and to be revised `early` before its middle."""
        shift = line - bar.start
        number, self._bars_heard = self._bars_heard, self._bars_heard + 1
        long_ago = line - 3 * bar.meter.bar_quarters
        self._sources = {
            source: (note, late)
            for source, (note, late) in self._sources.items()
            if note.end is None or note.end + late > long_ago
        }
        restyled = False
        if bar.reading:
            reading = self._refreshed(bar, bar.reading, number, shift)
            try:
                restyled = self._restyle(_Rendering(bar, reading, line, delay), target, early)
            except Exception as error:
                self._failed(error)
        melody = set(bar.melody)
        for index, note in enumerate(bar.notes):
            if not note.passed and not (restyled and index in melody):
                self.pass_note(note, shift, delay, melody=index in melody)

    def _refreshed(self, bar: InputBar, reading: Bar, number: int, shift: float) -> Bar:
        """The reading under this number, with the ends that are known by now."""
        melody = [] if bar.flooded else bar.melody
        self._sources.update({number * _BAR_IDS + index: (bar.notes[index], shift) for index in melody})
        return Bar(number, bar.meter, reading.tick_seconds, _notes(bar, melody, number), reading.grid_ticks)

    def _restyle(self, rendering: _Rendering, target: Target, early: float) -> bool:
        if self._restart_due:
            self._restart_due = False
            self._restyler.restart()
        notes = self._restyler.restyle(rendering.reading, target)
        if not target.licence.changes_anything or rendering.bar.flooded:
            return False
        rendering.notes, rendering.voices = notes, self._start(rendering, notes)
        self._rendering, self.revise_quarters = rendering, rendering.quarters(rendering.from_tick) - early
        return True

    def revise(self, upcoming: InputBar | None, now: float) -> None:
        rendering = self._rendering
        self.forget()
        if rendering is None:
            return
        bar, reading, from_tick = rendering.bar, rendering.reading, rendering.from_tick
        try:
            reading = self._refreshed(bar, reading, reading.number, rendering.line - bar.start)
            ahead = self._ahead(rendering, None if self._restart_due else upcoming, now)
            notes = self._restyler.revise(reading, ahead, from_tick)
            self._start(rendering, [note for note in notes if note.onset_ticks >= from_tick])
        except Exception as error:
            self._failed(error)
            return
        kept = (note for note in notes if note.onset_ticks < from_tick)
        middle = rendering.quarters(from_tick)
        for old, voice in zip(rendering.notes, rendering.voices, strict=True):
            new = next(kept, old) if old.onset_ticks < from_tick else None
            if voice and new is None:
                self._player.cancel(voice)
            # How much of the first half has been sent depends on the driver, so none of it changes.
            elif voice and new and new != old and (old.end_ticks is None or old.end_ticks >= from_tick):
                self._set_end(voice, rendering, new, middle)

    def _ahead(self, rendering: _Rendering, upcoming: InputBar | None, now: float) -> Bar:
        reading, bar = rendering.reading, rendering.bar
        number = reading.number + 1
        if upcoming is None or upcoming.flooded:
            return Bar(number, reading.meter, reading.tick_seconds, (), ())
        shift = rendering.line + bar.end - bar.start - upcoming.start
        if upcoming.reading:
            return self._refreshed(upcoming, upcoming.reading, number, shift)
        quarter_seconds = reading.tick_seconds * bar.meter.quarter_ticks
        melody = top_line(upcoming.notes, self._hands, now, quarter_seconds)[0][:MAX_MELODY_NOTES]
        self._sources.update({number * _BAR_IDS + index: (upcoming.notes[index], shift) for index in melody})
        tick_seconds = quarter_seconds / upcoming.meter.quarter_ticks
        notes = _notes(upcoming, melody, number)
        return self._quantiser.peek(self._bars_read, upcoming.meter, tick_seconds, notes)._replace(
            number=number
        )

    def _start(self, rendering: _Rendering, notes: Sequence[Note]) -> list[OutputNote | None]:
        """Schedule restyled notes: all of them or, if one makes no sense, none."""
        bar = rendering.bar
        cut = rendering.line + bar.end - bar.start
        voices: list[OutputNote | None] = []
        for index, note in enumerate(notes):
            played, shift = self._sources[note.source]
            if not (0 <= note.pitch < 128 and math.isfinite(note.onset_ticks + (note.end_ticks or 0))):
                raise ValueError(f"cannot play {note}")
            start = rendering.quarters(note.onset_ticks)
            if start >= cut:  # the bar was cut short: keep what was played before the cut, and add nothing
                start = played.onset + shift
                if not rendering.line - bar.margin <= start < cut or (
                    index and notes[index - 1].source == note.source
                ):
                    voices.append(None)
                    continue
                if note.onset_ticks >= rendering.from_tick:  # so it must not be sent before its revision
                    start = max(start, rendering.quarters(rendering.from_tick))
            velocity = min(max(note.velocity, 1), 127)
            voice = OutputNote(self._channel(played), note.pitch, velocity, start, None, rendering.delay)
            voice.in_line = True
            voice.changed = note.pitch != played.pitch or abs(start - played.onset - shift) > _MOVED_QUARTERS
            if (
                played.expression
                and voice.channel == played.channel
                and start < played.onset + shift - _SAME_QUARTERS
            ):
                voice.expression = played.expression
            voices.append(voice)
        for note, started in zip(notes, voices, strict=True):
            if started:
                self._set_end(started, rendering, note, started.start)
                _adopt(self._sources[note.source][0], started)
                self._player.play(started)
        return voices

    def _set_end(self, voice: OutputNote, rendering: _Rendering, note: Note, earliest: float) -> None:
        if note.end_ticks is None:
            played, voice.shift = self._sources[note.source]
            end = None if played.end is None else played.end + voice.shift
        else:
            end, voice.shift = rendering.quarters(note.end_ticks), None
        self._player.end(voice, None if end is None else max(end, earliest, voice.start + _SHORTEST_QUARTERS))

    def pass_early_notes(self, bar: InputBar, until: float, target: Target, quarter_seconds: float) -> None:
        """Notes rushed so far that they are due before their bar closes wait only if they are to change."""
        melody = top_line(bar.notes, self._hands, bar.close, quarter_seconds)[0]
        delay = bar.meter.bar_quarters
        for index, note in enumerate(bar.notes):
            if (
                note.onset < until
                and not note.passed
                and not (target.licence.changes_anything and index in melody)
            ):
                self.pass_note(note, delay, delay, melody=index in melody)
                note.passed = True
                note.eligible &= index in melody

    def pass_note(self, note: Press, shift: float, delay: float, *, melody: bool) -> None:
        """Put a note on the delay line as it is."""
        if voice := self._plain_voice(note, shift, delay, melody):
            self._player.play(voice)

    def answer(self, time_ns: int, note: Press, bar: InputBar, target: Target, *, melody: bool) -> None:
        """Play a note at once, restyled in pitch alone."""
        voice = self._plain_voice(note, 0.0, 0.0, melody)
        if voice and melody and target.licence.changes_anything and not bar.flooded:
            tick = round((note.onset - bar.start) * bar.meter.quarter_ticks)
            try:
                pitch = self._restyler.instant(note.pitch, tick, bar.meter, self._bars_heard, target)
                if 0 <= pitch < 128:
                    voice.pitch, voice.changed = pitch, pitch != note.pitch
            except Exception as error:
                self._failed(error)
        if voice:
            self._player.strike(time_ns, voice)

    def _plain_voice(self, note: Press, shift: float, delay: float, melody: bool) -> OutputNote | None:
        if not melody and self.setup.accompaniment == "drop":
            return None
        channel = self._channel(note) if melody else note.channel
        end = None if note.end is None else max(note.end, note.onset) + shift
        voice = OutputNote(
            channel, note.pitch, note.velocity, note.onset + shift, end, delay, shift, note.release
        )
        _adopt(note, voice)
        return voice

    def _channel(self, note: Press) -> int:
        return self.setup.out_channel - 1 if self.setup.out_channel else note.channel

    def _failed(self, error: Exception) -> None:
        self._tell(
            Notice(f"restyling failed, so notes pass unchanged ({type(error).__name__}: {error})", "error")
        )


def _adopt(note: Press, voice: OutputNote) -> None:
    if note.voices and note.voices[0].state == "done":  # a looped note would collect voices for ever
        del note.voices[0]
    note.voices.append(voice)


def _notes(bar: InputBar, melody: Sequence[int], number: int) -> tuple[Note, ...]:
    steps, start = bar.meter.quarter_ticks * _TICK_STEPS, bar.start
    notes = []
    for index in melody:
        note = bar.notes[index]
        onset = round((note.onset - start) * steps) / _TICK_STEPS
        end = None if note.end is None else round((note.end - start) * steps) / _TICK_STEPS
        notes.append(Note(note.pitch, note.velocity, onset, end, number * _BAR_IDS + index))
    return tuple(notes)
