"""The way in: pairs attacks with releases, files notes in the open bar, and delays everything else."""

from livestyle.engine import midi
from livestyle.engine.arranger import Arranger
from livestyle.engine.controls.controls import Controls
from livestyle.engine.cycle import BarCycle
from livestyle.engine.input.bars import MAX_BAR_MESSAGES, InputBar, Press
from livestyle.engine.input.hands import is_melody_at_once
from livestyle.engine.output.journal import Journal
from livestyle.engine.output.queue import OutputNote, OutputQueue, Passing

_OVERLAP = 0.1  # quarters; a restruck note that seems this short was ended by the release of the last
_SET_UP_QUARTERS = 0.05  # an MPE instrument sets a channel's expression within this long before its note


class Recorder:
    def __init__(
        self, panel: Controls, cycle: BarCycle, arranger: Arranger, player: OutputQueue, journal: Journal
    ) -> None:
        self._panel, self._cycle, self._arranger = panel, cycle, arranger
        self._player, self._journal = player, journal
        self._held: dict[int, Press] = {}  # by address
        self._thru: dict[int, OutputNote] = {}
        self._restruck: dict[int, Press] = {}  # struck while the key was down, so a second release may come
        self._last_channel: int | None = None

    def _in_melody_channel(self, channel: int) -> bool:
        channels = self._panel.setup.in_channels
        return channel + 1 in channels if channels else channel != midi.DRUM_CHANNEL

    def _could_be_melody(self, channel: int, pitch: int) -> bool:
        return pitch >= self._panel.setup.split and self._in_melody_channel(channel)

    def press(self, time_ns: int, quarters: float, data: bytes, bar: InputBar) -> None:
        channel, pitch, velocity = data[0] & 0x0F, data[1], data[2]
        cycle, address = self._cycle, midi.note_address(channel, pitch)
        note = Press(channel, pitch, velocity, quarters, self._could_be_melody(channel, pitch))
        if channel != self._last_channel:
            self._last_channel, note.expression = channel, _expression(bar, note)
        last = self._restruck.get(address)
        if address in self._held or (last and last.end is not None and last.end - last.onset < _OVERLAP):
            self.lift(time_ns, quarters, midi.note_off(channel, pitch))
            self._restruck[address] = note
        elif last:
            del self._restruck[address]
        self._journal.played(time_ns, quarters, data)
        full = len(bar.notes) >= MAX_BAR_MESSAGES
        bar.flooded |= full
        if bar.mode == "instant":
            melody = is_melody_at_once(note, self._held.values())
            self._arranger.answer(time_ns, note, bar, cycle.target(cycle.preset), melody=melody)
            note.passed = True
        elif (full or quarters < bar.start - bar.rush) and cycle.playlist.takes_input:
            # One too many, or the tail of a bar that had to close very early. It keeps its place in time.
            self._arranger.pass_note(note, cycle.delay(), cycle.delay(), melody=note.eligible)
            note.passed, note.eligible = True, False
        if not full:
            bar.notes.append(note)
        if self._panel.setup.thru and not (
            bar.mode == "instant" and any(v.pitch == pitch for v in note.voices)
        ):
            self._thru[address] = voice = OutputNote(channel, pitch, velocity, quarters)
            self._player.strike(time_ns, voice)
        self._held[address] = note
        cycle.keys_down = len(self._held)

    def lift(self, time_ns: int, quarters: float, data: bytes) -> None:
        address = midi.note_address(data[0] & 0x0F, data[1])
        if note := self._held.pop(address, None):
            self._cycle.keys_down = len(self._held)
            self._journal.played(time_ns, quarters, data)
        elif note := self._restruck.pop(address, None):
            # Legato repeats overlap, so the release that ended this note was really the last one's.
            take = self._journal.take
            if take and take.played.retract(
                bytes((note.release[0] | note.channel, note.pitch, note.release[1]))
            ):
                take.played.add(quarters, data)
        else:
            return
        note.end, note.release = quarters, (data[0] & 0xF0, data[2])
        for voice in note.voices:
            if voice.shift is not None:
                voice.release = note.release
                if voice.shift:
                    self._player.end(voice, quarters + voice.shift)
                else:
                    self._player.release(time_ns, quarters, voice)
        if thru := self._thru.pop(address, None):
            thru.release = note.release
            self._player.release(time_ns, quarters, thru)

    def lift_all(self, time_ns: int, quarters: float, channel: int | None = None) -> None:
        for note in [note for note in self._held.values() if channel in (None, note.channel)]:
            self.lift(time_ns, quarters, midi.note_off(note.channel, note.pitch))
        self._restruck.clear()

    def let_go(self, time_ns: int, quarters: float) -> None:
        """As if the player had left the instrument."""
        self.lift_all(time_ns, quarters)
        self.lift_pedals(time_ns, quarters)

    def lift_pedals(self, time_ns: int, quarters: float) -> None:
        """And centre the bends."""
        for data in list(self._cycle.controllers.values()):
            self._bring_to_rest(time_ns, quarters, data)

    def disown(self, time_ns: int, quarters: float, data: bytes) -> None:
        """This key or pedal works a control, but may have been down when it was bound."""
        if data[0] < midi.KEY_PRESSURE:
            self.lift(time_ns, quarters, midi.note_off(data[0] & 0x0F, data[1]))
        elif last := self._cycle.controllers.get(midi.address(data)):
            self._bring_to_rest(time_ns, quarters, last)

    def _bring_to_rest(self, time_ns: int, quarters: float, data: bytes) -> None:
        if (rest := midi.at_rest(data)) and rest != data:
            self.pass_on(time_ns, quarters, rest)

    def pass_on(self, time_ns: int, quarters: float, data: bytes) -> None:
        """Any message but a note."""
        cycle, setup, channel = self._cycle, self._panel.setup, data[0] & 0x0F
        self._journal.played(time_ns, quarters, data)
        delay, bar, kind = cycle.delay(), cycle.bar, data[0] & 0xF0
        if setup.thru and delay:
            self._player.pass_on(time_ns, quarters, Passing(data, None))
        note = self._held.get(midi.note_address(channel, data[1])) if kind == midi.KEY_PRESSURE else None
        copies = [data]
        if (
            setup.out_channel not in (None, channel + 1)
            and kind != midi.SYSEX
            and self._in_melody_channel(channel)
        ):
            moved = bytes((kind | (setup.out_channel or 1) - 1,)) + data[1:]
            copies = [data] if note else [moved] if setup.accompaniment == "drop" else [moved, data]
        if kind in (midi.CONTROL, midi.PRESSURE, midi.BEND):
            for copy in (*copies, data):
                cycle.controllers[midi.address(copy)] = copy
            if bar and len(bar.controllers) < MAX_BAR_MESSAGES:
                bar.controllers += [(quarters, copy) for copy in copies]
        for copy in copies:
            passing = Passing(copy, delay, note.voices if note else None)
            if delay or self._player.is_queued(copy, quarters):
                self._player.put_in_order(quarters + delay, passing)
            else:
                self._player.pass_on(time_ns, quarters, passing)


def _expression(bar: InputBar, note: Press) -> tuple[bytes, ...]:
    latest: dict[int, bytes] = {}
    for quarters, data in reversed(bar.controllers):
        if quarters < note.onset - _SET_UP_QUARTERS:
            break
        if midi.is_expression(data, note.channel):
            latest.setdefault(midi.address(data), data)
    return tuple(latest.values())
