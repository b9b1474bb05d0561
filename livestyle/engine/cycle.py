"""The round of bars: opening, closing, cutting short, and falling silent.

A bar closes a little before its line, so that a rushed downbeat joins the next one and the restyled
bar can still start on the line. Each bar is heard its own written length later, so always from a
bar line. After a change to a longer meter that leaves a rest, and after a change to a shorter one
the tail of the last long bar sounds under the first short one.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from livestyle.engine.arranger import Arranger
from livestyle.engine.controls.controls import Controls
from livestyle.engine.events import BarClosed, Notice
from livestyle.engine.input.bars import InputBar
from livestyle.engine.midi import address
from livestyle.engine.modes import Playlist
from livestyle.engine.output.journal import Journal
from livestyle.engine.output.queue import OutputQueue, Passing
from livestyle.engine.time.conductor import Conductor, Cue
from livestyle.engine.time.metronome import Metronome
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.timeline import MS_NS, SECOND_NS, bpm_at
from livestyle.restyle.target import Target

if TYPE_CHECKING:
    from livestyle.detect.detector import Detector

SILENT_BARS = 4  # and the next note starts afresh
_RUSH_TICKS = 1.4  # just under a 32nd, so that a written one stays in its bar
_RUSH_SECONDS = 0.04  # at least, unless that would take in a 16th:
_MOST_RUSH_TICKS = 1.9
_DECODE_NS = 4 * MS_NS
_SAME_LINE_QUARTERS = 0.03


class BarCycle:
    def __init__(
        self,
        panel: Controls,
        conductor: Conductor,
        arranger: Arranger,
        player: OutputQueue,
        journal: Journal,
        fixed_delay: float | None,
    ) -> None:
        self._panel, self._conductor, self._arranger = panel, conductor, arranger
        self._player, self._journal, self._fixed_delay = player, journal, fixed_delay
        self.metronome = Metronome(player)
        self.playlist = Playlist()
        self.bar: InputBar | None = None  # the open one; None while the next note will be a downbeat
        self.preset = panel.preset  # since the last bar line
        self.ahead_ns = 0  # how long before its time output is handed over
        self.keys_down = 0
        self.controllers: dict[int, bytes] = {}  # the player's last value of each
        self.ending = False
        self._detector: Detector | None = None
        self._number = 1  # of the next bar
        self._silent_bars = SILENT_BARS
        self._started = False
        self._early_until = -math.inf  # notes before this are due before the open bar closes

    def listen_for(self, candidates: Sequence[Preset], general: General) -> None:
        self._detector = None
        if candidates:
            from livestyle.detect.detector import Detector  # so that converting a file need not load it

            self._detector = Detector(candidates, general)

    @property
    def quiet(self) -> bool:
        """Nothing is being played or heard, so a switch need not wait for a bar line."""
        return self._silent_bars >= SILENT_BARS and not (self.bar and self.bar.notes)

    def target(self, preset: Preset) -> Target:
        setup = self._panel.setup
        return Target(preset, 0.0 if self._panel.bypass else setup.amount, setup.method, setup.seed)

    def delay(self) -> float:
        """How much later what is played now will be heard."""
        if self._fixed_delay:
            return self._fixed_delay
        setup, bar = self._panel.setup, self.bar
        mode, meter = (bar.mode, bar.meter) if bar else (setup.mode, self._conductor.meter)
        return meter.bar_quarters * {"bar": 1, "instant": 0, "trade": setup.trade_bars}[mode]

    def quarter_seconds(self, start: float, end: float) -> float:
        timeline = self._conductor.timeline
        return (timeline.time_ns(end) - timeline.time_ns(start)) / (end - start) / SECOND_NS

    @property
    def next_quarters(self) -> float:
        """When `step` is due."""
        if (bar := self.bar) is None:
            return math.inf
        due = bar.end - bar.margin
        if bar.notes and bar.notes[0].onset < self._early_until:
            due -= self._early_until - bar.notes[0].onset
        return due if due < self._arranger.revise_quarters else self._arranger.revise_quarters

    def step(self) -> None:
        bar, now = self.bar, self.next_quarters
        assert bar
        if now == self._arranger.revise_quarters:
            self._arranger.revise(self.playlist.upcoming(bar), now)
        elif now < bar.close:
            target, seconds = self.target(self._panel.preset), self.quarter_seconds(bar.start, bar.end)
            if self.playlist.takes_input and bar.mode == "bar":
                self._arranger.pass_early_notes(bar, self._early_until, target, seconds)
            self._early_until = -math.inf
        else:
            self._close(bar, cut=False)
            self._number = bar.number + 1
            if self._goes_on():
                self._open(self._conductor.next_bar(bar.end, self._number, bar.meter), bar.end)

    def begin(self, quarters: float, count_in_bars: int = 0) -> InputBar:
        """Start the bars, for a first note or for the click."""
        cue = self._conductor.first_bar(quarters, self._number - count_in_bars)
        if quarters >= cue.end - self._margins(cue)[1]:  # a file that starts with a rushed downbeat
            cue = self._conductor.next_bar(cue.end, cue.number, cue.meter)
        return self._open(cue, quarters)

    def jump(self, quarters: float, cue: Cue) -> None:
        """Move the bar lines to where an outside clock says they are."""
        old, rush, margin = self.bar, *self._margins(cue)
        if quarters >= cue.end - margin:
            cue = Cue(cue.end, cue.number + 1, cue.meter)
        notes, controllers = [], []
        if old and abs(old.start - cue.line) < _SAME_LINE_QUARTERS:
            notes, controllers = old.notes, old.controllers
        elif old:
            since = max(quarters, cue.line) - rush
            while old.notes and old.notes[-1].onset >= since:
                notes.insert(0, old.notes.pop())
            if old.notes or quarters > old.start + 2 * margin:
                old.end, old.margin = quarters, rush
                self._close(old, cut=True)
            else:
                self._arranger.revise(None, quarters)
            self._arranger.jump()
        self.metronome.clear()
        bar = self._open(cue, quarters)
        bar.notes, bar.controllers = notes, controllers

    def panic(self) -> None:
        self.playlist = Playlist()
        self._arranger.forget()
        self._arranger.jump()
        for note in self.bar.notes if self.bar else ():
            note.passed, note.eligible = True, False

    def _margins(self, cue: Cue) -> tuple[float, float]:
        meter = cue.meter
        seconds = self.quarter_seconds(cue.line, cue.line + meter.bar_quarters)
        ticks = min(max(_RUSH_TICKS, _RUSH_SECONDS / seconds * meter.quarter_ticks), _MOST_RUSH_TICKS)
        most = 0.45 * (cue.end - cue.line)
        rush = min(ticks / meter.quarter_ticks, most)
        return rush, min(max(rush, (self.ahead_ns + _DECODE_NS) / SECOND_NS / seconds), most)

    def _open(self, cue: Cue, since: float) -> InputBar:
        mode = "trade" if self.playlist.listening else self._panel.setup.mode
        self.bar = bar = InputBar(cue.number, cue.meter, cue.line, cue.end, *self._margins(cue), mode)
        self._early_until = -math.inf
        if self.ahead_ns > 0:
            ahead = self.ahead_ns / SECOND_NS / self.quarter_seconds(bar.start, bar.end)
            self._early_until = bar.start - bar.margin + ahead
        conductor = self._conductor
        audible = self._journal.report or self._panel.setup.click or conductor.sends_clock or bar.number < 1
        if audible and not self.ending and conductor.state != "stopped":
            self.metronome.add(bar, since, pulses=conductor.sends_clock)
        return bar

    def _goes_on(self) -> bool:
        conductor = self._conductor
        patience = 1 if self.ending or conductor.state == "stopped" else SILENT_BARS
        counted_in = not self._started and self._number <= SILENT_BARS and conductor.state == "free"
        wanted = not self.ending and (conductor.keeps_time or counted_in)
        if wanted or self._silent_bars < patience:
            return True
        self._arranger.revise(None, math.inf)
        self._rest()
        self.bar = None
        if not self._started:
            self._number = 1
        return False

    def _rest(self) -> None:
        self._silent_bars = SILENT_BARS
        self._arranger.rest()
        self.playlist = Playlist()

    def _close(self, bar: InputBar, *, cut: bool) -> None:
        arranger, journal, playlist = self._arranger, self._journal, self.playlist
        journal.new_bar()
        arranger.revise(playlist.upcoming(bar), bar.close)
        self._started |= bool(bar.notes)
        self.preset = self._panel.preset
        target = self.target(self.preset)
        seconds = self.quarter_seconds(bar.start, bar.start + bar.meter.bar_quarters)
        if not self.quiet:
            arranger.read(bar, seconds)
            self._play_next(bar, target, cut)
            self._silent_bars = 0 if bar.notes or self.keys_down or playlist.busy else self._silent_bars + 1
            if self._silent_bars == SILENT_BARS:
                arranger.revise(None, bar.close)
                self._rest()
        if self._started and (bar.notes or not (self.ending or self._conductor.state == "stopped")):
            if journal.report:
                self._report(bar, target, seconds)
            if journal.take:
                journal.take.add_bar(bar, seconds, self.delay())
        if journal.take and not self.ending:
            journal.take.hand_over(bar.close)

    def _play_next(self, bar: InputBar, target: Target, cut: bool) -> None:
        playlist, length = self.playlist, bar.meter.bar_quarters
        loop, listening = playlist.loop, playlist.listening
        hold = self._panel.hold and not self.ending
        heard = playlist.after(bar, self._panel.setup, hold=hold, cut=cut, last=self.ending)
        line = bar.start + (self._fixed_delay or length)
        if loop and not hold:  # the loop may have left a pedal down
            for at in {address(data) for looped in loop for _, data in looped.controllers}:
                self._player.put_in_order(line, Passing(self.controllers[at], length))
        if heard is None:
            return
        if playlist.listening and not listening:
            self._arranger.jump()
        if heard.mode == "instant":  # it has been heard already, but the key is still to be tracked
            target = Target(target.preset, 0.0)
        delay = length if heard.looped else line - heard.start
        early = bar.margin + (line - bar.end if self._fixed_delay else 0.0)
        self._arranger.play(heard, line, delay, target, early)
        for quarters, data in heard.controllers if heard.looped else ():
            self._player.put(quarters - heard.start + line, Passing(data, delay))

    def _report(self, bar: InputBar, target: Target, quarter_seconds: float) -> None:
        belief = None
        if self._detector and bar.reading:
            try:
                belief = self._detector.hear(bar.reading)
            except Exception as error:
                self._journal.tell(Notice(f"detection failed ({type(error).__name__}: {error})", "error"))
        key = self._arranger.key
        self._journal.events.append(
            BarClosed(
                bar=bar.number,
                style=target.preset.name,
                key=str(key) if key else None,
                heard=dict(belief.scores) if belief else {},
                label=belief.label if belief else None,
                verdict=belief.verdict if belief else None,
                amount=target.amount,
                meter=str(bar.meter),
                bpm=round(bpm_at(quarter_seconds * SECOND_NS, bar.meter), 1),
                quarters=bar.start,
                length_quarters=bar.end - bar.start,
            )
        )
