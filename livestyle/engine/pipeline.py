"""The way from played notes to queued ones, in musical time.

The `BarCycle` files each press in a bar. The `Listener` reads the bars: melody, rhythm and harmony.
The `Playlist` has them answered into the output queue. This module carries values from each to the next.
"""

import math
from collections.abc import Sequence
from functools import partial

from livestyle.engine import midi
from livestyle.engine.controls.controls import Controls
from livestyle.engine.events import Beat, Notice
from livestyle.engine.input.bars import InputBar
from livestyle.engine.input.bends import Bends
from livestyle.engine.input.keyboard import Keyboard
from livestyle.engine.input.listener import Listener
from livestyle.engine.input.pedals import Sustain
from livestyle.engine.input.routes import Routes
from livestyle.engine.output.channels import GestureChannels
from livestyle.engine.output.journal import Journal
from livestyle.engine.output.queue import OutputQueue
from livestyle.engine.output.reporter import Reporter
from livestyle.engine.playback.playback import SAME_QUARTERS, Stage
from livestyle.engine.playback.playlist import Playlist, Way
from livestyle.engine.playback.view import Assignment, Orders
from livestyle.engine.time.conductor import Conductor, Cue
from livestyle.engine.time.cycle import BarCycle
from livestyle.engine.time.metronome import Metronome
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.key import Key
from livestyle.music.presses import Press
from livestyle.music.timeline import MS_NS
from livestyle.restyle.repeats import Repeats
from livestyle.restyle.restyler import Restyler


class Pipeline:
    def __init__(
        self,
        controls: Controls,
        conductor: Conductor,
        queue: OutputQueue,
        journal: Journal,
        reporter: Reporter,
        general: General,
        *,
        in_place: bool,
    ) -> None:
        self._controls, self._conductor, self._queue = controls, conductor, queue
        self._journal, self._reporter, self._general, self._in_place = journal, reporter, general, in_place
        self._keyboard, self._metronome = Keyboard(queue, journal), Metronome(queue)
        self._cycle = BarCycle(conductor, self._keyboard.controllers)
        stage = Stage(queue, journal.tell, self._cycle.quarter_seconds, in_place)
        self._playlist = Playlist(stage, self._restylers)
        self._source: Preset | None = None
        self._restyler = partial(Restyler, general)
        self._sustain, self._locked_key = Sustain(), controls.setup.key
        self._bends, self._channels = Bends(), GestureChannels()
        self._last_key: Key | None = None  # it stays on show through a silence
        self._listener, self._repeats = self._fresh_memory()
        self._presets = controls.presets  # those that are being heard
        self._bank = controls.bank
        self._routes = Routes(())
        self._orders = _orders_of(controls, self._presets, self._routes)
        self.lead_ns = 0  # how long before its time output is handed over
        self.ahead_ns = 0  # the same for delayed output, which also makes up for a slow synthesiser
        self.now = -math.inf  # the time of the latest input
        self.ending = False  # the input is over, and what is left is playing out

    @property
    def bar(self) -> InputBar | None:
        return self._cycle.bar

    @property
    def key(self) -> Key | None:
        return self._controls.setup.key or self._last_key

    @property
    def position(self) -> float:
        """The output for all the input before this is final."""
        return self._playlist.position

    @property
    def next_quarters(self) -> float:
        """When `step` is due."""
        bar, span = self._cycle.bar, self._playlist.next_quarters
        return span if bar is None or span < bar.end - bar.margin else bar.end - bar.margin

    @property
    def next_beat_quarters(self) -> float:
        return self._metronome.next_quarters

    def is_in_zone(self, channel: int) -> bool:
        """Return whether the instrument has announced an MPE zone with this channel in it."""
        return self._bends.is_in_zone(channel)

    def configure(
        self, now_ns: int, lead_ns: int, routes: Routes, source: Preset | None, count_in_bars: int = 0
    ) -> None:
        """Follow the controls. What shapes the answer waits for the next bar line, unless all is quiet."""
        setup, cycle, conductor = self._controls.setup, self._cycle, self._conductor
        self.lead_ns, self.ahead_ns = lead_ns, lead_ns + round(setup.latency_ms * MS_NS)
        if (source, setup.key) != (self._source, self._locked_key):
            for repeats in self._repeats:
                repeats.clear()
        if self._controls.bank != self._bank:
            self._bank = self._controls.bank
            for repeats in self._repeats:
                repeats.keep_only(set(self._bank))
        self._routes, self._source, self._locked_key = routes, source, setup.key
        self._orders = _orders_of(self._controls, self._presets, routes)
        if not conductor.sends_clock:
            self._metronome.stop_clock(now_ns)
        if cycle.quiet:
            self._take_up_styles()
            if cycle.bar:
                self._pass_on_bar(cycle.bar, conductor.timeline.quarters(now_ns))
        if cycle.bar is None and not self.ending and (count_in_bars or conductor.keeps_time):
            quarters = conductor.timeline.quarters(now_ns + max(self.ahead_ns, 0))
            self._opened(cycle.begin(quarters, count_in_bars, self.ahead_ns), quarters)
        self.report()

    def prepare(self) -> None:
        """Do now what would otherwise delay the first span in the styles that are chosen."""
        try:
            for target in self._controls.targets():
                self._restyler(self._source).prepare(target)
        except Exception as error:
            self._journal.tell(Notice.of_fault("restyling", error, "notes pass unchanged"))

    def strike(self, time_ns: int, channel: int, pitch: int, velocity: int) -> None:
        """Hear a key go down. If no bars are running, it is a downbeat."""
        now, waiting = self._now_at(time_ns), self._cycle.bar is None
        if waiting:
            self._opened(self._cycle.begin(now, 0, self.ahead_ns), now)
        press = Press(channel, pitch, velocity, now)
        if ended := self._keyboard.strike(time_ns, press):
            self._playlist.lift(ended)
        self._cycle.file_press(press, self._playlist.is_answering)
        part = self._routes.part_of(channel, pitch)
        self._listener.add(press, part, drum=channel in self._routes.drums, bare=channel in self._routes.bare)
        silent = channel in self._routes.chords_only
        self._playlist.press(press, silent=silent)
        at_once = self._playlist.at_once
        if at_once and self._playlist.next_quarters <= now:
            self.step(time_ns)
        if self._is_thru and not silent:
            self._queue.send_prompt(time_ns, now)  # first, to see whether the answer is this very note
            if not (at_once and self._queue.is_sounding(press)):
                self._keyboard.send_thru(time_ns, press)
        if waiting:
            self.report()

    def release(self, time_ns: int, channel: int, data: bytes) -> None:
        now = self._now_at(time_ns)
        if press := self._keyboard.release(time_ns, now, channel, data):
            self._playlist.lift(press)

    def gesture(self, time_ns: int, data: bytes, track: int = 0) -> None:
        """Hear any message but a note."""
        now = self._now_at(time_ns)
        delay = self._playlist.delay(self._controls.delay, self._conductor.meter)
        silent = data[0] < midi.SYSEX and data[0] & 0x0F in self._routes.chords_only
        thru = self._is_thru and delay > 0 and not silent  # with no delay it is played back at once anyway
        gesture = self._keyboard.gesture(time_ns, now, data, track, thru=thru)
        self._bends.hear(now, data, track)
        if data[0] & 0xF0 == midi.CONTROL and data[1] == midi.SUSTAIN:
            self._sustain.hear(data[0] & 0x0F, now, data[2] >= 64)
        for copy in self._channels.copies(gesture, self._orders, self._routes, thru=thru):
            if copy.data[0] & 0xF0 in midi.CONTROLLERS:
                self._keyboard.remember(copy.data)
                self._cycle.file_gesture(copy)
            self._playlist.gesture(copy, delay)

    def lift(self, time_ns: int, channel: int | None = None, pitch: int | None = None) -> None:
        """Lift the keys of one channel or one pitch, or all of them."""
        now = self._now_at(time_ns)
        for press in self._keyboard.lift(time_ns, now, channel, pitch):
            self._playlist.lift(press)

    def lift_pedals(self, time_ns: int, address: int | None = None) -> None:
        """Lift the pedals and centre the bends, or just one of them."""
        for data in self._keyboard.resting_messages(address):
            self.gesture(time_ns, data)

    def jump(self, time_ns: int, cue: Cue) -> None:
        """Move the bar lines to where an outside clock says they are."""
        now, old, listener = self._now_at(time_ns), self._cycle.bar, self._listener
        bar = self._cycle.jump(now, cue, self.ahead_ns, busy=self._busy())
        self._metronome.clear()
        self._opened(bar, now, cue.pass_quarters)
        # A bar that was left as soon as it had opened was never played, so it is not reported.
        if old and old is not bar and (old.presses or now > old.start + 2 * bar.margin):
            self._listen(now)
            self._closed(old, listener)

    def downbeat(self, time_ns: int) -> None:
        """Put a bar line here, unless the bars are running. A song may begin with a rest or a pickup."""
        now, bar = self._now_at(time_ns), self._cycle.bar
        if bar is None:
            self._opened(self._cycle.begin(now, 0, self.ahead_ns), now)
        elif self._conductor.state == "stopped":
            self.jump(time_ns, Cue(now, bar.number, self._conductor.meter))
        self.report()

    def transport_stopped(self, time_ns: int) -> None:
        self._metronome.clear()
        self._playlist.input_stopped()
        self.lift_pedals(time_ns)  # not every sequencer does

    def lose_clock(self) -> None:
        self._conductor.lose_clock()
        self.report()

    def panic(self, time_ns: int) -> None:
        self._playlist.panic(self._now_at(time_ns))
        self._queue.panic(time_ns, self.now)

    def end(self, now_ns: int) -> None:
        """Stop the bars as soon as all that was played has been answered."""
        self.ending = True
        self._playlist.input_stopped()
        self._metronome.clear()
        self._metronome.stop_clock(now_ns)

    def step(self, time_ns: int) -> None:
        """Close the bar if it is over, and answer the spans that are due."""
        now, bar, listener = self.next_quarters, self._cycle.bar, self._listener
        closing = bar if bar and bar.close <= now + SAME_QUARTERS else None
        if closing:
            self._turn_bar(time_ns, closing)
        self._listen(now)
        self._playlist.step(now, self._orders)
        if closing:
            self._closed(closing, listener)
            self.report()

    def beat(self, stamp_ns: int) -> None:
        """Send the metronome's next click or pulse."""
        setup, conductor = self._controls.setup, self._conductor
        if tick := self._metronome.step():
            wanted = setup.click or (tick.bar < 1 and conductor.state == "free")
            click = wanted and not self._in_place and self._metronome.click(tick, setup.click_channel - 1)
            if self._journal.report:
                self._journal.add(Beat(stamp_ns, *tick, click))
                if conductor.source != "internal":
                    self.report()

    def report(self) -> None:
        if self._journal.report:
            self._reporter.status(self._cycle.bar, self._presets, self._playlist, self.key)

    def _now_at(self, time_ns: int) -> float:
        """Return an input's time in quarters. It never goes back, even if the timeline is corrected."""
        if (quarters := self._conductor.timeline.quarters(time_ns)) > self.now:
            self.now = quarters
        return self.now

    @property
    def _is_thru(self) -> bool:
        """In place, what is played would sound together with its own answer, so there is no thru."""
        return self._controls.setup.thru and not self._in_place

    def _busy(self) -> bool:
        return bool(self._keyboard.keys_down) or self._playlist.busy

    def _fresh_memory(self) -> tuple[Listener, list[Repeats]]:
        """Return a listener that has heard nothing, and for each part an empty memory of its answers."""
        prior, parts = self._general.rhythm_prior, len(self._controls.parts)
        listener = Listener(prior, parts, self._sustain, self._bends, self._cycle.quarter_seconds)
        return listener, [Repeats() for _ in range(parts)]

    def _start_afresh(self, now: float) -> None:
        """Forget the music so far. The old listener settles its bars for the playback that still has them."""
        self._listener.listen(now, math.inf, self._controls.setup.key)
        self._listener, self._repeats = self._fresh_memory()

    def _restylers(self) -> Sequence[Restyler]:
        return [self._restyler(self._source, repeats) for repeats in self._repeats]

    def _take_up_styles(self) -> None:
        """Let the styles that have been chosen be heard. A choice otherwise waits for a bar line."""
        if (presets := self._controls.presets) != self._presets:
            self._presets, self._orders = presets, _orders_of(self._controls, presets, self._routes)

    def _listen(self, now: float) -> None:
        """Bring the readings up to date. Settle what is about to be answered, or is half a bar old."""
        bar = self._cycle.bar
        settle_until = self._playlist.due_quarters(now)
        if bar:
            settle_until = max(settle_until, now - bar.meter.bar_quarters / 2)
        for flooded in self._listener.listen(now, settle_until, self._controls.setup.key):
            self._journal.tell(
                Notice(f"bar {flooded.number} has too many notes to restyle, so it passes unchanged")
            )
        if self._listener.latest and self._listener.latest.tonality:
            self._last_key = self._listener.latest.tonality.key

    def _turn_bar(self, time_ns: int, bar: InputBar) -> None:
        """Close a bar and open the next, with the changes that were waiting for the bar line."""
        controls, playlist = self._controls, self._playlist
        self._journal.new_bar()
        for press in self._keyboard.lift_doubtful(time_ns, max(bar.close, self.now)):
            playlist.lift(press)
        self._take_up_styles()
        if controls.hold and not self.ending:
            playlist.hold(controls.setup.hold_bars, self._routes.chords_only)
        else:
            playlist.release_hold(self._keyboard.controllers)
        following = self._cycle.turn(self.ahead_ns, busy=self._busy(), ending=self.ending)
        if self._cycle.quiet and (self._listener.has_heard_notes or not following):
            self._start_afresh(bar.end)
        if following:
            self._opened(following, bar.end)
        else:
            playlist.close()

    def _pass_on_bar(self, bar: InputBar, now: float, pass_quarters: float | None = None) -> None:
        """Give the open bar to the listener and the playlist, with the settings as they are now."""
        controls = self._controls
        if self._listener.parts != len(controls.parts):
            self._start_afresh(bar.start)
        self._listener.open(bar)
        way = Way(controls.delay, controls.setup.mode == "trade", self._listener, self._source)
        running = self._conductor.state == "running"
        self._playlist.open(bar, way, now, running=running, pass_quarters=pass_quarters)

    def _opened(self, bar: InputBar, since: float, pass_quarters: float | None = None) -> None:
        """Pass on a bar that has just opened, and plan its clicks from the time `since`."""
        self._pass_on_bar(bar, since, pass_quarters)
        conductor = self._conductor
        audible = not self._in_place and (
            self._controls.setup.click or conductor.sends_clock or bar.number < 1
        )
        if (audible or self._journal.report) and not self.ending and conductor.state != "stopped":
            self._metronome.add(bar, since, pulses=audible and conductor.sends_clock)

    def _closed(self, bar: InputBar, listener: Listener) -> None:
        """Report and record a bar, unless it is silence before the first note or after the last."""
        journal = self._journal
        if self._cycle.started and (bar.presses or not (self.ending or self._conductor.state == "stopped")):
            seconds = self._cycle.quarter_seconds(bar)
            if journal.report:
                reading = None if self._cycle.quiet else listener.reading(bar)
                targets = [part.target for part in self._orders.parts]
                self._reporter.bar(bar, reading, targets, self.key, seconds)
            if journal.take:
                journal.take.add_bar(bar, seconds)
        if journal.take and not self.ending:
            journal.take.hand_over(min(self._playlist.position, self._queue.answered_quarters))


def _orders_of(controls: Controls, presets: Sequence[Preset], routes: Routes) -> Orders:
    """Return what the controls ask for. `presets` are the styles that were chosen at the last bar line."""
    doubles = controls.setup.accompaniment != "drop"
    parts = [
        Assignment(target, None if part.out_channel is None else part.out_channel - 1, doubles)
        for target, part in zip(controls.targets(presets), controls.parts, strict=True)
    ]
    return Orders(tuple(parts), controls.setup.accompaniment, routes.chords_only)
