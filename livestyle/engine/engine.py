"""The engine: stamped MIDI in, stamped MIDI and events out. It reads no clock and opens no port.

This module sorts the input. Clock messages go to the `Conductor`, bound ones to the `Controls`, and music
to the `Pipeline`, which fills the `OutputQueue`. The `Schedule` runs all of them in order of time.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter

from livestyle.engine import midi
from livestyle.engine.controls.controls import Bank, Controls
from livestyle.engine.events import Event, Learned, Message, Notice, TakeBar
from livestyle.engine.input.feedback_guard import FeedbackGuard
from livestyle.engine.input.mpe import UnannouncedZone
from livestyle.engine.input.routes import Cast, Routes
from livestyle.engine.output.journal import Journal
from livestyle.engine.output.queue import OutputQueue
from livestyle.engine.output.reporter import Reporter
from livestyle.engine.pipeline import Pipeline
from livestyle.engine.schedule import InPlaceSchedule, Schedule
from livestyle.engine.setup import Command, Setup
from livestyle.engine.time.clocks import Transport
from livestyle.engine.time.conductor import Conductor, Cue, FileConductor
from livestyle.engine.time.follow import StruckKey
from livestyle.errors import LivestyleError
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.timeline import BarLines

_TIME = attrgetter("time_ns")
_FEEDBACK = Notice(
    "livestyle's output is coming back to its input, so those notes are ignored; "
    "turn off MIDI thru or monitoring on the track that sends to livestyle"
)


class Engine:
    """Call it with times in order, from one thread, and call `advance` again by each `deadline`.

    With `in_place` the output is stamped with the delay taken out, so in the past. With `lines` it converts a
    file, which is in place too: those are the bars, `routes` says where the parts are, and every message
    is music. Without `report` the only events are notices.
    """

    def __init__(
        self,
        setup: Setup,
        bank: Bank,
        general: General,
        *,
        candidates: Sequence[Preset] = (),
        source: Preset | None = None,
        start_ns: int = 0,
        lead_ns: int = 0,
        report: bool = True,
        record: bool = False,
        in_place: bool = False,
        lines: BarLines | None = None,
        routes: Routes | None = None,
    ) -> None:
        self._general, self._source, self._lead_ns, self._file_routes = general, source, lead_ns, routes
        self._is_file, in_place = lines is not None, in_place or lines is not None
        self._guard, self._mpe = None if in_place else FeedbackGuard(), UnannouncedZone()
        self._cast: Cast | None = None
        self._was_mpe = False  # when the routes were last made
        self._journal = journal = Journal(report=report, record=record, echo=self._guard)
        self._queue = queue = OutputQueue(journal.sent if journal.wants_notes or self._guard else None)
        self._controls = controls = Controls(setup, bank)
        tell = journal.tell
        self._conductor = conductor = (
            FileConductor(setup, lines, tell) if lines else Conductor(setup, start_ns, tell)
        )
        self._reporter = reporter = Reporter(journal, controls, conductor)
        reporter.listen_for(candidates, general)
        self._pipeline = Pipeline(controls, conductor, queue, journal, reporter, general, in_place=in_place)
        self._schedule = (InPlaceSchedule if in_place else Schedule)(
            start_ns, conductor, self._pipeline, queue
        )
        self._apply_controls(setup, setup.count_in_bars)
        if not self._is_file:
            self._pipeline.prepare()

    @property
    def setup(self) -> Setup:
        """The settings that all parts share, as the controls have left them."""
        return self._controls.setup

    @property
    def lead_ns(self) -> int:
        """How long before its time output is handed over."""
        return self._lead_ns

    @lead_ns.setter
    def lead_ns(self, lead_ns: int) -> None:
        self._lead_ns = lead_ns
        self._apply_controls(self._controls.setup)

    def receive(self, time_ns: int, data: bytes, track: int = 0) -> None:
        """Take one whole message. One that is stamped a little before the last `advance` keeps its time.

        Only a file has a `track`, from 1. Its output comes from `track_output`.
        """
        self._schedule.run(time_ns)
        if not midi.understood(data):
            return
        if data[0] > midi.SYSEX:
            if not self._is_file:
                self._follow(time_ns, lambda: self._conductor.midi_clock(time_ns, data))
        elif self._is_file or not (self._is_feedback(time_ns, data) or self._is_control(time_ns, data)):
            self._play(time_ns, data, track)
        self._schedule.answer(time_ns)

    def control(self, time_ns: int, command: Command) -> None:
        self._schedule.run(time_ns)
        controls, before, presets = self._controls, self._controls.setup, self._controls.presets
        try:
            controls.apply(time_ns, command, self._pipeline.key)
        except LivestyleError as error:
            self._journal.tell(Notice(str(error)))
        if command.action == "panic":
            self._panic(time_ns)
        elif controls.presets != presets:
            self._pipeline.prepare()
        self._apply_controls(before)
        if command.action == "tap" and (bar := self._followed_bar()) and controls.last_tap_ns == time_ns:
            self._follow(time_ns, lambda: self._conductor.tap(time_ns, controls.tapped_beats, bar))

    def lend(self, time_ns: int, cast: Cast | None) -> None:
        """Give channels the roles that they have in a song. None ends the song, and all that it sounded."""
        self._schedule.run(time_ns)
        if self._cast:
            self.control(time_ns, Command("panic"))
        self._cast = cast
        self._apply_controls(self._controls.setup)

    def perform(self, time_ns: int, data: bytes | None) -> None:
        """Take a message of that song, or None for one of its bar lines.

        It is only music: never a control, an echo, a sign of an MPE zone, or a beat to follow.
        """
        self._schedule.run(time_ns)
        if data is None:
            self._pipeline.downbeat(time_ns)
        elif data[0] >= midi.KEY_PRESSURE:
            self._pipeline.gesture(time_ns, data)
        elif data[0] >= midi.NOTE_ON and data[2]:
            self._pipeline.strike(time_ns, data[0] & 0x0F, data[1], data[2])
        else:
            self._pipeline.release(time_ns, data[0] & 0x0F, data)
        self._schedule.answer(time_ns)

    def transport(self, time_ns: int, where: Transport) -> None:
        self._schedule.run(time_ns)
        self._follow(time_ns, lambda: self._conductor.transport(time_ns, where))

    def input_lost(self, time_ns: int) -> None:
        self._schedule.run(time_ns)
        self._let_go(time_ns)

    def reconfigure(
        self,
        time_ns: int,
        setup: Setup,
        bank: Bank,
        candidates: Sequence[Preset] | None = None,
        source: Preset | None = None,
    ) -> None:
        """Only what differs from the last setup overrides the controls. No candidates keeps the detector."""
        self._schedule.run(time_ns)
        before = self._controls.setup
        try:
            self._controls.configure(setup, bank)
        except LivestyleError as error:
            self._journal.tell(Notice(str(error)))
            return
        self._source = source
        if candidates is not None:
            self._reporter.listen_for(candidates, self._general)
        self._apply_controls(before)
        self._pipeline.prepare()

    def advance(self, now_ns: int) -> list[Message]:
        """Return all output that is due by `now_ns + lead_ns`.

        Delayed output is stamped in order. Thru and answers with no delay carry the time of their cause, so
        with a lead they can be earlier than what was handed over before, though never for the same note.
        """
        self._schedule.run(now_ns)
        self._schedule.hand_over()
        out = self._queue.take_sent()
        if len(out) > 1:
            out.sort(key=_TIME)
        return self._guard.marked(out) if self._guard else out

    def track_output(self, track: int) -> list[Message]:
        """Return the output for one track of a file, once that has been finished."""
        return self._queue.take_sent(track)

    def deadline(self) -> int | None:
        """Return when `advance` next has something to do. None means not before more input."""
        return self._schedule.now_ns if self._queue.has_sent else self._schedule.due_ns

    def panic(self, now_ns: int) -> list[Message]:
        self.control(now_ns, Command("panic"))
        return self.advance(now_ns)

    def finish(self, now_ns: int, *, cut: bool = False) -> list[Message]:
        """End the input, and return all the output that is left.

        With `cut` that is only the releases, at once. The take gets its last bars either way.
        """
        schedule = self._schedule
        schedule.run(now_ns)
        if self._is_file:
            self._pipeline.lift(now_ns)
        else:
            self._let_go(now_ns)
        self._pipeline.end(now_ns)
        heard = self.advance(now_ns) + self._queue.silencing(now_ns) if cut else None
        if cut:
            self._journal.fall_silent()
        schedule.run_out()
        if self._journal.take:
            self._journal.take.finish()
        rest = self.advance(schedule.now_ns)
        if not self._is_file:
            rest += self._queue.silencing(max(schedule.now_ns, schedule.stamp_ns))
        return rest if heard is None else sorted(heard, key=_TIME)

    def events(self) -> list[Event]:
        return self._journal.take_events()

    def take(self) -> list[TakeBar]:
        return self._journal.take.take_ready() if self._journal.take else []

    def _is_feedback(self, time_ns: int, data: bytes) -> bool:
        known = self._guard and self._guard.echoing
        if not (self._guard and self._guard.is_echo(time_ns, data)):
            return False
        if not known:  # the releases of the notes that came round will now be ignored
            self._journal.tell(_FEEDBACK)
            self._pipeline.lift(time_ns)
        return True

    def _is_control(self, time_ns: int, data: bytes) -> bool:
        bindings = self._controls.bindings
        learned = bindings.learn(data) if bindings.learning else None
        binding = bindings.find(data)
        if binding is None:
            return False
        # The key or pedal may have been down when it was bound.
        if data[0] < midi.KEY_PRESSURE:
            self._pipeline.lift(time_ns, data[0] & 0x0F, data[1])
        else:
            self._pipeline.lift_pedals(time_ns, midi.address(data))
        command = bindings.command(time_ns, binding, data)
        if learned:  # the press that teaches a switch does not work it
            self._journal.add(Learned(learned))
            self._pipeline.report()
        elif command:
            part = self._routes().part_of(data[0] & 0x0F) if binding.part is None else binding.part
            self.control(time_ns, command._replace(part=part))
        return True

    def _play(self, time_ns: int, data: bytes, track: int) -> None:
        kind, channel, pipeline = data[0] & 0xF0, 16 * track + (data[0] & 0x0F), self._pipeline
        if kind == midi.NOTE_ON and data[2]:
            self._mpe.hear(channel)
            if channel == midi.DRUM_CHANNEL and self._is_mpe() != self._was_mpe:
                self._apply_controls(self._controls.setup)
            is_first = pipeline.bar is None
            if not is_first:
                self._follow_press(time_ns, data, is_first=False)
            pipeline.strike(time_ns, channel, data[1], data[2])
            if is_first:
                self._follow_press(time_ns, data, is_first=True)
        elif kind <= midi.NOTE_ON:
            if follower := self._conductor.follower:
                follower.release(time_ns, StruckKey(channel, data[1]))
            pipeline.release(time_ns, channel, data)
        else:
            if kind == midi.CONTROL and data[1] == midi.SUSTAIN and (follower := self._conductor.follower):
                follower.pedal(time_ns, data[2] >= 64)
            if kind == midi.CONTROL and data[1] in midi.ENDS_NOTES:
                pipeline.lift(time_ns, channel)
            # A sequencer silences every channel when it stops, which a bar later would cut the answer.
            if self._is_file or not (kind == midi.CONTROL and data[1] in midi.SILENCES):
                pipeline.gesture(time_ns, data, track)

    def _follow_press(self, time_ns: int, data: bytes, *, is_first: bool) -> None:
        if bar := self._followed_bar():
            key = StruckKey(data[0] & 0x0F, data[1])
            if cue := self._conductor.press(time_ns, key, data[2], bar, is_first=is_first):
                self._pipeline.jump(time_ns, cue)
            self._schedule.run(time_ns)  # the note may show that the bar is over

    def _followed_bar(self) -> Cue | None:
        """Return the open bar, if the clock follows the player."""
        bar = self._pipeline.bar
        return (
            Cue(bar.start, bar.number, bar.meter) if bar and self._controls.setup.clock == "follow" else None
        )

    def _follow(self, time_ns: int, hear: Callable[[], Cue | None]) -> None:
        conductor, pipeline = self._conductor, self._pipeline
        state, leader = conductor.state, conductor.leader
        if cue := hear():
            pipeline.jump(time_ns, cue)
        if conductor.state == "stopped" != state:
            pipeline.transport_stopped(time_ns)
            if self._controls.setup.on_stop == "cut":
                self._panic(time_ns)
        if cue or (state, leader) != (conductor.state, conductor.leader) or pipeline.bar is None:
            pipeline.report()

    def _let_go(self, time_ns: int) -> None:
        """Act as if the player had left the instrument."""
        self._pipeline.lift(time_ns)
        self._pipeline.lift_pedals(time_ns)
        self._schedule.answer(time_ns)

    def _panic(self, time_ns: int) -> None:
        self._let_go(time_ns)
        self._schedule.panic()

    def _routes(self) -> Routes:
        routes = self._file_routes or Routes.of_port(self._controls.setup, mpe=self._is_mpe())
        return routes.lent_to(self._cast) if self._cast else routes

    def _is_mpe(self) -> bool:
        """Return whether channel 10 is in an MPE zone."""
        return self._mpe.has_drum_channel or self._pipeline.is_in_zone(midi.DRUM_CHANNEL)

    def _apply_controls(self, before: Setup, count_in_bars: int = 0) -> None:
        """Bring the conductor and the pipeline into line with the controls."""
        setup, bar, now_ns = self._controls.setup, self._pipeline.bar, self._schedule.now_ns
        self._was_mpe = self._is_mpe()
        self._conductor.configure(setup)
        if setup.bpm != before.bpm or (setup.meter != before.meter and bar is None):
            self._conductor.set_tempo(now_ns, bar.meter if bar else setup.meter)
        self._pipeline.configure(now_ns, self._lead_ns, self._routes(), self._source, count_in_bars)
