"""The engine: stamped MIDI in, stamped MIDI and events out. It reads no clock and opens no port.

`recorder` files the input in bars, whose lines come from the `conductor`. The `cycle` closes each bar
and has the `arranger` restyle it into the `player`'s queue, where it waits in musical time until the
`schedule` hands it over. The `panel` holds the controls, and the `journal` collects what is told.
"""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter

from livestyle.engine import midi
from livestyle.engine.arranger import Arranger
from livestyle.engine.controls.controls import Bank, Controls
from livestyle.engine.cycle import BarCycle
from livestyle.engine.events import Event, Learned, Message, Notice, TakeBar
from livestyle.engine.input.feedback_guard import FeedbackGuard
from livestyle.engine.input.recorder import Recorder
from livestyle.engine.output.journal import Journal
from livestyle.engine.output.queue import OutputQueue
from livestyle.engine.schedule import FileSchedule, Schedule
from livestyle.engine.setup import Command, Setup
from livestyle.engine.status import read_status
from livestyle.engine.time.clocks import Transport
from livestyle.engine.time.conductor import Conductor, Cue, FileConductor
from livestyle.errors import LivestyleError
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.timeline import MS_NS, BarLines

_TIME = attrgetter("time_ns")
_ECHO = Notice(
    "livestyle's output is coming back to its input, so those notes are ignored; "
    "turn off MIDI thru or monitoring on the track that sends to livestyle"
)


class Engine:
    """Call it with times in order, from one thread, and call `advance` again by each `deadline`.

    With `lines` it converts a file: those are the bars, every message is music, and the output is
    stamped with the delay taken out. Without `report` the only events are notices.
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
        lines: BarLines | None = None,
    ) -> None:
        self._general, self._source, self._lead_ns = general, source, lead_ns
        self._live, self._echo = lines is None, FeedbackGuard()
        self._journal = journal = Journal(
            report=report, record=record, echo=self._echo if self._live else None
        )
        self._player = player = OutputQueue(journal.sent if report or record or self._live else None)
        self._panel = panel = Controls(setup, bank)
        tell, prior = journal.tell, general.rhythm_prior
        self._conductor = (
            FileConductor(setup, prior, lines, tell) if lines else Conductor(setup, prior, start_ns, tell)
        )
        self._arranger = arranger = Arranger(setup, general, source, player, tell)
        # In a file no bar need be heard on a line, so one delay serves all and none overlaps the next.
        file_delay = max(meter.bar_quarters for _, meter in lines.meters) if lines else None
        self._cycle = BarCycle(panel, self._conductor, arranger, player, journal, file_delay)
        self._cycle.listen_for(candidates, general)
        self._recorder = Recorder(panel, self._cycle, arranger, player, journal)
        schedule = FileSchedule if lines else Schedule
        self._schedule = schedule(start_ns, self._conductor, self._cycle, player, journal, self._report)
        self._quarters = -math.inf  # of the latest input
        if self._live:
            arranger.prepare(self._cycle.target(panel.preset))
        self._settle(setup, setup.count_in_bars)

    @property
    def setup(self) -> Setup:
        """The setup as the controls have left it."""
        return self._panel.setup

    @property
    def lead_ns(self) -> int:
        """How long before its time output is handed over."""
        return self._lead_ns

    @lead_ns.setter
    def lead_ns(self, lead_ns: int) -> None:
        self._lead_ns = lead_ns
        self._settle(self._panel.setup)

    def receive(self, time_ns: int, data: bytes) -> None:
        """One whole message. One that is stamped a little before the last `advance` keeps its time."""
        self._schedule.run(time_ns)
        if not midi.understood(data):
            return
        if data[0] > midi.SYSEX:
            if self._live:
                self._follow(time_ns, lambda: self._conductor.midi_clock(time_ns, data))
        elif not self._live or not (self._is_echo(time_ns, data) or self._is_control(time_ns, data)):
            self._play(time_ns, data)
            self._schedule.plan()

    def control(self, time_ns: int, command: Command) -> None:
        self._schedule.run(time_ns)
        panel, before, preset = self._panel, self._panel.setup, self._panel.preset
        try:
            panel.apply(time_ns, command, self._arranger.key)
        except LivestyleError as error:
            self._journal.tell(Notice(str(error)))
        if command.action == "panic":
            self._panic(time_ns)
        elif panel.preset is not preset:
            self._arranger.prepare(self._cycle.target(panel.preset))
        self._settle(before)

    def transport(self, time_ns: int, where: Transport) -> None:
        self._schedule.run(time_ns)
        self._follow(time_ns, lambda: self._conductor.transport(time_ns, where))

    def input_lost(self, time_ns: int) -> None:
        self._schedule.run(time_ns)
        self._recorder.let_go(time_ns, self._quarters_at(time_ns))
        self._schedule.plan()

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
        before = self._panel.setup
        try:
            self._panel.configure(setup, bank)
        except LivestyleError as error:
            self._journal.tell(Notice(str(error)))
            return
        self._source = source
        if candidates is not None:
            self._cycle.listen_for(candidates, self._general)
        self._settle(before)
        self._arranger.prepare(self._cycle.target(self._panel.preset))

    def advance(self, now_ns: int) -> list[Message]:
        """All output that is due by `now_ns + lead_ns`.

        Delayed output is stamped in order. Thru and instant answers carry the time of their cause, so
        with a lead they can be earlier than what was handed over before, though never for the same note.
        """
        self._schedule.run(now_ns)
        out, self._player.out = self._player.out, []
        if len(out) > 1:
            out.sort(key=_TIME)
        return self._echo.marked(out)

    def deadline(self) -> int | None:
        """When `advance` next has something to do. None means not before more input."""
        return self._schedule.now_ns if self._player.out else self._schedule.due_ns

    def panic(self, now_ns: int) -> list[Message]:
        self.control(now_ns, Command("panic"))
        return self.advance(now_ns)

    def finish(self, now_ns: int, *, cut: bool = False) -> list[Message]:
        """End the input, and give all the output that is left.

        With `cut` that is only the releases, at once. The take gets its last bars either way.
        """
        cycle, journal = self._cycle, self._journal
        self._schedule.run(now_ns)
        let_go = self._recorder.let_go if self._live else self._recorder.lift_all
        let_go(now_ns, self._quarters_at(now_ns))
        cycle.ending = True
        cycle.metronome.clear()
        cycle.metronome.stop_clock(now_ns)
        heard = self.advance(now_ns) + self._player.silencing(now_ns) if cut else None
        journal.report &= not cut
        self._schedule.run_out()
        if journal.take:
            journal.take.finish()
        rest = self.advance(self._schedule.now_ns)
        if self._live:
            rest += self._player.silencing(max(self._schedule.now_ns, self._schedule.stamp_ns))
        return rest if heard is None else sorted(heard, key=_TIME)

    def events(self) -> list[Event]:
        events, self._journal.events = self._journal.events, []
        return events

    def take(self) -> list[TakeBar]:
        if (take := self._journal.take) is None:
            return []
        bars, take.ready = take.ready, []
        return bars

    def _is_echo(self, time_ns: int, data: bytes) -> bool:
        known = self._echo.echoing
        if not self._echo.is_echo(time_ns, data):
            return False
        if not known:  # the releases of the notes that came round will now be ignored
            self._journal.tell(_ECHO)
            self._recorder.lift_all(time_ns, self._quarters_at(time_ns))
            self._schedule.plan()
        return True

    def _is_control(self, time_ns: int, data: bytes) -> bool:
        bindings = self._panel.bindings
        learned = bindings.learn(data) if bindings.learning else None
        binding = bindings.find(data)
        if binding is None:
            return False
        self._recorder.disown(time_ns, self._quarters_at(time_ns), data)
        self._schedule.plan()
        command = bindings.command(time_ns, binding, data)
        if learned:  # the press that teaches a switch does not work it
            self._journal.events.append(Learned(learned))
            self._report()
        elif command:
            self.control(time_ns, command)
        return True

    def _play(self, time_ns: int, data: bytes) -> None:
        kind, cycle, recorder = data[0] & 0xF0, self._cycle, self._recorder
        if kind == midi.NOTE_ON and data[2]:
            if cycle.bar and self._panel.setup.clock == "follow":
                self._conductor.onset(time_ns, cycle.bar.start, cycle.bar.meter)
                self._schedule.plan()
                self._schedule.run(time_ns)  # the note may show that the bar is over
            waiting, quarters = cycle.bar is None, self._quarters_at(time_ns)
            recorder.press(time_ns, quarters, data, cycle.bar or cycle.begin(quarters))
            if waiting:
                self._report()
        elif kind <= midi.NOTE_ON:
            recorder.lift(time_ns, self._quarters_at(time_ns), data)
        else:
            ends_notes = kind == midi.CONTROL and data[1] in midi.ENDS_NOTES
            if ends_notes:
                recorder.lift_all(time_ns, self._quarters_at(time_ns), data[0] & 0x0F)
            if not self._live or not ends_notes:  # a bar later it would cut the restyled notes
                recorder.pass_on(time_ns, self._quarters_at(time_ns), data)

    def _quarters_at(self, time_ns: int) -> float:
        """Input keeps its order even when the timeline is corrected backwards."""
        self._quarters = max(self._quarters, self._conductor.timeline.quarters(time_ns))
        return self._quarters

    def _follow(self, time_ns: int, hear: Callable[[], Cue | None]) -> None:
        conductor = self._conductor
        state, leader = conductor.state, conductor.leader
        if cue := hear():
            self._cycle.jump(self._quarters_at(time_ns), cue)
        if conductor.state == "stopped" != state:
            self._cycle.metronome.clear()
            self._recorder.lift_pedals(time_ns, self._quarters_at(time_ns))  # not every sequencer does
            if self._panel.setup.on_stop == "cut":
                self._panic(time_ns)
        if cue or (state, leader) != (conductor.state, conductor.leader) or self._cycle.bar is None:
            self._report()
        self._schedule.plan()

    def _panic(self, time_ns: int) -> None:
        quarters = self._quarters_at(time_ns)
        self._recorder.let_go(time_ns, quarters)
        self._cycle.panic()
        self._player.panic(self._schedule.now_ns, quarters)

    def _settle(self, before: Setup, count_in_bars: int = 0) -> None:
        """Bring every part into line with the panel."""
        setup, cycle, conductor = self._panel.setup, self._cycle, self._conductor
        self._schedule.trim_ns = round(setup.latency_ms * MS_NS)
        cycle.ahead_ns = self._lead_ns + self._schedule.trim_ns
        self._arranger.configure(setup, self._source)
        conductor.configure(setup)
        if setup.bpm != before.bpm or (setup.meter != before.meter and cycle.bar is None):
            conductor.set_tempo(self._schedule.now_ns, cycle.bar.meter if cycle.bar else setup.meter)
        if not conductor.sends_clock:
            cycle.metronome.stop_clock(self._schedule.now_ns)
        if cycle.quiet:
            cycle.preset = self._panel.preset
            if cycle.bar:
                cycle.bar.mode = setup.mode
        if cycle.bar is None and not cycle.ending and (count_in_bars or conductor.keeps_time):
            cycle.begin(
                conductor.timeline.quarters(self._schedule.now_ns + max(cycle.ahead_ns, 0)), count_in_bars
            )
        self._report()
        self._schedule.plan()

    def _report(self) -> None:
        if self._journal.report:
            self._journal.show(read_status(self._panel, self._cycle, self._conductor, self._arranger.key))
