"""Restyles one stream, bar by bar.

A bar is decoded when it closes, from the last restyled note. By the time its first half has sounded,
half of the next bar has been heard, so the elastic method decodes the second half again with that
in view. That is what lets a note anticipate the bar line, and a pause be left alone.
"""

from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.notes import Bar, Note
from livestyle.restyle import paper
from livestyle.restyle.articulation import Articulator, reconciled
from livestyle.restyle.key_tracker import Hearing, KeyTracker
from livestyle.restyle.line import GridNote, Step, count_before, honouring, played_notes
from livestyle.restyle.target import Target
from livestyle.restyle.transfer import Transfer, recolour, transfer_for
from livestyle.restyle.variation import Listener, Variation

__all__ = ["Restyler", "Target"]


class Restyler:
    def __init__(self, general: General, *, key: Key | None = None, source: Preset | None = None) -> None:
        self._source = source.model.mixture if source else general.mixture
        self._paired = source is not None
        self._keys = KeyTracker(self._source, key)
        self._hearing = self._keys.hearing()
        self._listener = Listener()
        self._variation: Variation | None = None
        self._bar: Bar | None = None
        self._origin_tick = 0  # of that bar
        self._target: Target | None = None  # of that bar, if it was restyled
        self._played: list[GridNote] = []  # that bar's notes, after a few earlier ones
        self._line: list[Step] = []  # likewise
        self._voiced: list[Note] = []
        self._promised: Step | None = None  # what that bar's last note makes way for
        self._last_instant: Step | None = None

    @property
    def key(self) -> Key | None:
        return self._hearing.key if self._hearing else None

    def lock_key(self, key: Key | None) -> None:
        self._keys.locked = key
        self._hearing = self._keys.hearing()

    def restart(self) -> None:
        """The next bar does not follow from the last. The key is kept."""
        self._played, self._line, self._target, self._last_instant = [], [], None, None
        self._promised = None

    def prepare(self, target: Target) -> None:
        """Do now what would otherwise delay the first bar in this style."""
        for component in range(len(self._source.components)):
            transfer_for(self._source, self._paired, component, target.preset, target.chosen_method)

    def restyle(self, bar: Bar, target: Target) -> list[Note]:
        """Call for every bar as it closes. The second half of the result is provisional: see `revise`."""
        self._move_to(bar)
        promised, self._promised = self._promised, None
        origin, places = self._origin_tick, bar.meter.places(bar.number)
        heard = played_notes(bar, origin, origin + len(places))
        self._played += heard
        if heard:
            self._keys.hear(heard)
            self._hearing = self._keys.hearing()
        hearing = self._hearing
        if heard and hearing:
            self._listener.hear(self._played, len(heard), hearing)
        if not (hearing and self._played and target.licence.changes_anything):
            self._line += [note.unchanged() for note in heard]
            return list(bar.notes)
        found = self._transfer(hearing, target)
        if target.chosen_method == "elastic":
            if self._variation is None or self._variation.target != target:
                self._variation = Variation(target)
            self._variation.begin(bar, origin, heard, self._listener, hearing, found)
            steps = self._variation.decode(origin, places, self._played, self._line)
            steps = honouring(promised, steps, heard)
        else:
            self._variation = None
            steps = paper.decode(heard, self._line, origin, places, hearing, found, target)[1]
        self._line += steps
        self._target = target
        self._voiced = Articulator(self._played, target).voice(steps, (), range(origin, origin + len(places)))
        return self._voiced

    def revise(self, bar: Bar, ahead: Bar, from_tick: int) -> list[Note]:
        """The last bar again, now that `ahead` is heard up to `from_tick`. Earlier onsets stand."""
        if self._target is None:
            return list(bar.notes)
        origin = self._origin_tick
        line_tick = origin + bar.meter.bar_ticks
        heard_tick = line_tick + min(ahead.meter.bar_ticks, from_tick)
        self._played[count_before(self._played, origin) :] = played_notes(bar, origin, heard_tick)
        coming = [note for note in played_notes(ahead, line_tick, heard_tick) if note.tick < heard_tick]
        played = self._played + coming
        voicer = Articulator(played, self._target)
        following = [note.unchanged() for note in coming]
        if self._variation:
            start = origin + from_tick
            line = self._line[: count_before(self._line, start)]
            for step in self._line[len(line) :]:
                if voicer.first_sound_ticks(step) < origin + from_tick:  # already sent
                    line, start = self._line[: count_before(self._line, step.tick + 1)], step.tick + 1
            places = bar.meter.places(bar.number) + ahead.meter.places(ahead.number)
            steps = self._variation.decode(start, places[start - origin : heard_tick - origin], played, line)
            sent = [note for note in self._voiced if note.onset_ticks < from_tick]
            if sent and (sent[-1].end_ticks or from_tick) < from_tick:  # too late to lengthen it
                steps = honouring(next(iter(self._line[len(line) :]), None), steps, played)
            in_bar = count_before(steps, line_tick)
            self._line, following = line + steps[:in_bar], steps[in_bar:]
            self._promised = next((step for step in following if step.match is not None), None)
        notes = voicer.voice(
            self._line[count_before(self._line, origin) :], following, range(origin, line_tick)
        )
        return reconciled(self._voiced, notes, from_tick, heard_tick - origin)

    def instant(self, pitch: int, tick: float, meter: Meter, bar_number: int, target: Target) -> int:
        """Restyle one pitch as it arrives. Its onset is given, and nothing after it is known."""
        hearing = self._hearing
        if hearing is None or not target.licence.changes_anything:
            return pitch
        found = self._transfer(hearing, target)
        if found.scale and target.chosen_method == "elastic":
            return recolour([pitch], hearing.key, found.scale, target.preset.choices.scale is not None)[0]
        if not target.licence.pitch:
            return pitch
        now = bar_number * meter.bar_ticks + round(tick)
        place = meter.places(now // meter.bar_ticks)[now % meter.bar_ticks]
        played = GridNote(pitch, place, now, now, Note(pitch, 0, now, None, 0))
        line = [self._last_instant] if self._last_instant and self._last_instant.tick < now else []
        [step] = paper.decode([played], line, now, [place], hearing, found, target)[1]
        self._last_instant = step
        return step.pitch

    def _transfer(self, hearing: Hearing, target: Target) -> Transfer:
        return transfer_for(
            self._source, self._paired, hearing.component, target.preset, target.chosen_method
        )

    def _move_to(self, bar: Bar) -> None:
        """Close the books on the last bar, and forget what can no longer matter."""
        if self._target and self._variation:
            self._variation.end(self._line)
        if self._bar is not None:
            self._origin_tick += self._bar.meter.bar_ticks
            if bar.number != self._bar.number + 1:
                self.restart()
        self._played = self._played[max(0, count_before(self._played, self._origin_tick - BEAT_TICKS) - 2) :]
        self._line = self._line[-BEAT_TICKS:]
        self._bar, self._target = bar, None
