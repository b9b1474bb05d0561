"""Restyles one stream, bar by bar.

A bar is decoded when it closes, from the last restyled note. By the time its first half has sounded,
half of the next bar has been heard, so the elastic method decodes the second half again with that
in view. That is what lets a note anticipate the bar line, and a pause be left alone.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from livestyle.models.choices import Method
from livestyle.models.edit import fit_edits
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.models.torus import Mixture
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.notes import Bar, Note
from livestyle.restyle import elastic, paper
from livestyle.restyle.echoes import ANY, Echoes
from livestyle.restyle.keys import Hearing, KeyTracker
from livestyle.restyle.line import Played, Step, notes_per_beat, played_notes
from livestyle.restyle.steering import Tally, steering
from livestyle.restyle.target import Licence, Target
from livestyle.restyle.transfer import Transfer, nearest_rise, recolour, transfer
from livestyle.restyle.voicing import Voicer

__all__ = ["Restyler", "Target"]

_RANGE_NOTES = 48  # the tune's range is judged on this many
_UNHEARD_TICKS = 2  # a bar closes a 32nd early


@lru_cache(maxsize=256)
def _transfer(source: Mixture, paired: bool, component: int, preset: Preset, method: Method) -> Transfer:
    model = preset.model
    if method == "m1":
        return Transfer(model.plain, 0, None, preset.choices.scale)
    edits = _paired_edits(source, model.mixture) if paired else model.edits
    found = transfer(source, component, model.mixture, edits, preset.choices)
    if method == "m2":
        rise = nearest_rise(source.components[component], found.torus, preset.choices.weights.sigma_semitones)
        return found._replace(rise=rise, functions=None)
    return found


_paired_edits = lru_cache(maxsize=64)(fit_edits)


class Restyler:
    def __init__(self, general: General, *, key: Key | None = None, source: Preset | None = None) -> None:
        self._general = general
        self._paired = source is not None
        self._source = source.model.mixture if source else general.mixture
        self._keys = KeyTracker(self._source, key)
        self._hearing = self._keys.hearing()
        self._target: Target | None = None
        self._played_figures, self._restyled_figures = Tally(), Tally()
        self._weights = general.habits.weights
        self._echoes = Echoes()
        self._bar: Bar | None = None
        self._origin_tick = 0  # of self._bar
        self._bars_played = 0
        self._played: list[Played] = []  # the current bar's notes, after a few earlier ones
        self._line: list[Step] = []  # likewise
        self._voiced: list[Note] = []
        self._recent: list[Played] = []
        self._last_instant: Step | None = None

    @property
    def key(self) -> Key | None:
        return self._hearing.key if self._hearing else None

    def lock_key(self, key: Key | None) -> None:
        self._keys.locked = key
        self._hearing = self._keys.hearing()

    def restart(self) -> None:
        """The next bar does not follow from the last. The key is kept."""
        self._played, self._line, self._last_instant = [], [], None

    def prepare(self, target: Target) -> None:
        """Do now what would otherwise delay the first bar in this style."""
        for component in range(len(self._source.components)):
            _transfer(self._source, self._paired, component, target.preset, _method(target))

    def restyle(self, bar: Bar, target: Target) -> list[Note]:
        """Call for every bar as it closes. The second half of the result is provisional: see `revise`."""
        self._begin(bar, target)
        heard = played_notes(bar, self._origin_tick)
        self._played += heard
        if heard:
            self._bars_played += 1
            self._keys.hear([(note.pitch, note.place, note.tick) for note in heard])
            self._hearing = self._keys.hearing()
            self._recent = [*self._recent, *heard][-_RANGE_NOTES:]
            self._played_figures.add(self._played, len(heard), self._hearing.signature)
        licence = _licence(target)
        if not (licence.changes_anything and self._played and self._hearing):
            self._line += [Step(note.pitch, note.place, note.tick, note.tick) for note in heard]
            return list(bar.notes)
        places = bar.meter.places(bar.number)
        if _method(target) == "elastic":
            steps = self._decode_elastic(bar, target, self._hearing, self._origin_tick, places, self._played)
        else:
            steps = self._decode_as_paper(heard, target, self._hearing, self._origin_tick, places, self._line)
        self._line += steps
        self._voiced = Voicer(self._played, _looseness(licence), _swing(target)).voice(steps, (), self._origin_tick)
        return self._voiced

    def revise(self, bar: Bar, ahead: Bar, from_tick: int) -> list[Note]:
        """The last bar again, now that `ahead` is heard up to `from_tick`. Earlier onsets stand."""
        target, hearing, origin = self._target, self._hearing, self._origin_tick
        if not (target and hearing and self._played and _licence(target).changes_anything):
            return list(bar.notes)
        line_tick = origin + bar.meter.bar_ticks
        self._played = [note for note in self._played if note.tick < origin] + played_notes(bar, origin)
        horizon_ticks = min(ahead.meter.bar_ticks, from_tick)
        coming = [note for note in played_notes(ahead, line_tick) if note.tick < line_tick + horizon_ticks]
        voicer = Voicer(self._played + coming, _looseness(_licence(target)), _swing(target))
        following = [Step(note.pitch, note.place, note.tick, note.tick) for note in coming]
        if _method(target) == "elastic":
            start = origin + from_tick
            self._line = [step for step in self._line if min(step.tick, voicer.onset_ticks(step)) < start]
            start = max([start, *(step.tick + 1 for step in self._line[-1:])])
            places = bar.meter.places(bar.number)[start - origin :] + ahead.meter.places(ahead.number)[:horizon_ticks]
            steps = self._decode_elastic(bar, target, hearing, start, places, self._played + coming)
            self._line += [step for step in steps if step.tick < line_tick]
            following = [step for step in steps if step.tick >= line_tick]
        notes = voicer.voice([step for step in self._line if step.tick >= origin], following, origin)
        sent = sum(note.onset_ticks < from_tick for note in self._voiced)
        return [*notes[:sent], *(n._replace(onset_ticks=max(n.onset_ticks, from_tick)) for n in notes[sent:])]

    def instant(self, pitch: int, tick: float, meter: Meter, bar_number: int, target: Target) -> int:
        """Restyle one pitch as it arrives. Its onset is given, and nothing after it is known."""
        hearing, licence = self._hearing, _licence(target)
        if hearing is None or not licence.pitch:
            return pitch
        bar_number, tick = divmod(bar_number * meter.bar_ticks + round(tick), meter.bar_ticks)
        now, place = bar_number * meter.bar_ticks + tick, meter.places(bar_number)[tick]
        last = self._last_instant
        if _method(target) == "elastic":
            found = _transfer(self._source, self._paired, hearing.component, target.preset, "m3")
            if found.scale:
                [pitch] = recolour([pitch], hearing.key, found.scale, _is_strict(target))
        played = Played(pitch, place, now, Note(pitch, 0, now, None, 0))
        history = [last] if last and last.tick < now else []
        [self._last_instant] = steps = self._decode_as_paper([played], target, hearing, now, [place], history)
        return steps[0].pitch

    def _begin(self, bar: Bar, target: Target) -> None:
        """Close the books on the last bar, and forget what can no longer matter."""
        if self._bar is not None:
            origin = self._origin_tick
            steps = [step for step in self._line if step.tick >= origin]
            if self._hearing and self._target and _licence(self._target).changes_anything:
                self._restyled_figures.add(self._line, len(steps), self._hearing.signature)
                self._echoes.remember([note for note in self._played if note.tick >= origin], steps, origin)
            self._origin_tick += self._bar.meter.bar_ticks
            if bar.number != self._bar.number + 1:
                self.restart()
        if target != self._target:
            self._echoes, self._restyled_figures = Echoes(), Tally()
        recent_tick = self._origin_tick - BEAT_TICKS
        self._played = self._played[max(0, sum(note.tick < recent_tick for note in self._played) - 2) :]
        self._line = self._line[-BEAT_TICKS:]
        self._bar, self._target, self._voiced = bar, target, []

    def _decode_as_paper(
        self,
        played: Sequence[Played],
        target: Target,
        hearing: Hearing,
        origin_tick: int,
        places: Sequence[int],
        line: Sequence[Step],
    ) -> list[Step]:
        if not played:
            return []
        choices, licence, method = target.preset.choices, _licence(target), _method(target)
        found = _transfer(self._source, self._paired, hearing.component, target.preset, method)
        if method == "m1":  # its table is of pitch classes as written, whatever the key
            found = found._replace(rise=-hearing.key.tonic % 12)
        scores = paper.pitch_scores([note.pitch for note in played], hearing, found, choices.weights, licence)
        if choices.scale:
            paper.keep_to_scale(scores, found, choices.scale)
        last = line[-1] if line and origin_tick - line[-1].tick < 9999 else None
        weight = paper.onset_weight(choices.weights, licence)
        return paper.decode(played, scores, last, origin_tick, places, hearing.key.tonic, found, weight)[1]

    def _decode_elastic(
        self, bar: Bar, target: Target, hearing: Hearing, start_tick: int, places: Sequence[int], played: list[Played]
    ) -> list[Step]:
        preset, licence, origin = target.preset, _licence(target), self._origin_tick
        habits = preset.model.habits
        if start_tick == origin:
            self._weights = habits.weights + licence.amount * steering(habits, self._played_figures, self._restyled_figures)
        found = _transfer(self._source, self._paired, hearing.component, preset, "elastic")
        in_bar = [note for note in self._played if note.tick >= origin]
        echoes = np.full(len(places), ANY, np.int32)
        recalled = self._echoes.recall(in_bar, origin, bar.meter.bar_ticks)[start_tick - origin :]
        echoes[: len(recalled)] = recalled
        stale, rut_ticks = [], 0
        rhythm = self._echoes.stale_rhythm(float(habits.sameness) ** (bar.meter.bar_ticks / 48))
        so_far = tuple(step.tick - origin for step in self._line if step.tick >= origin)
        if rhythm and echoes[0] == ANY and so_far == tuple(t for t in rhythm if t < start_tick - origin):
            stale, rut_ticks = [t + origin - start_tick for t in rhythm], len(recalled)
        played = played[max(0, sum(note.tick < start_tick - BEAT_TICKS // 2 for note in played) - 1) :]
        if found.scale:
            pitches = recolour([note.pitch for note in played], hearing.key, found.scale, _is_strict(target))
            played = [note._replace(pitch=pitch) for note, pitch in zip(played, pitches, strict=True)]
        window = elastic.Window(
            start_tick, np.array(places, np.int32), played, self._line, echoes, stale, rut_ticks, _variance(self._recent), notes_per_beat(self._recent), bar.tick_seconds
        )
        seed = preset.choices.seed if target.seed is None else target.seed
        salt = 7919 * seed + 104729 * self._bars_played + 1299709 * (start_tick - origin)
        return elastic.decode(window, hearing, found, habits, elastic.Taste(self._weights, float(habits.note_bonus)), licence, salt)


def _method(target: Target) -> Method:
    return target.method or target.preset.choices.method


def _licence(target: Target) -> Licence:
    return Licence.of(target.preset.choices, target.amount)


def _looseness(licence: Licence) -> float:
    return max(0.0, 1 - licence.rhythm)


def _swing(target: Target) -> float:
    if _method(target) != "elastic":
        return 0.0
    return float(target.preset.model.habits.swing_ticks) * min(1.0, _licence(target).rhythm)


def _is_strict(target: Target) -> bool:
    return target.preset.choices.scale is not None


def _variance(played: Sequence[Played]) -> float:
    """Of the pitches, drawn towards a typical tune's while they are few."""
    pitches = [note.pitch for note in played]
    mean = sum(pitches) / len(pitches)
    return (sum((pitch - mean) ** 2 for pitch in pitches) + 4 * 8) / (len(pitches) + 4)
