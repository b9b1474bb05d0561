"""Restyles one line, span by span.

Each span is decoded as far as the input has been heard, but only the steps that are due are committed.
The rest is decoded again in the next span, with more in view. That is what lets a note anticipate the
bar line, and a pause be left alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.harmony.tracker import Tonality
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.restyle.articulation import Articulator, is_sounding
from livestyle.restyle.key_tracker import Hearing
from livestyle.restyle.line import GridNote, Step, count_before
from livestyle.restyle.paper import PaperSearch
from livestyle.restyle.span import Search, Span
from livestyle.restyle.target import Target
from livestyle.restyle.transfer import Source, recolour
from livestyle.restyle.variation import Variation

_LINE_STEPS = 24  # how many committed steps a search is shown


class Answer(NamedTuple):
    """What one span commits. A note with no end is still open, and the next answer says more about it."""

    held: Note | None  # the last note of an earlier answer, if it still sounded when this span began
    notes: list[Note]
    settled_tick: int = 0  # the ticks and the played notes before this have been used
    next_tick: int | None = None  # where the search means to put its next note


class Restyler:
    def __init__(self, general: General, source: Preset | None = None) -> None:
        self._source = Source.of(general, source)
        self._target: Target | None = None
        self._search: Search | None = None
        self._line: list[Step] = []  # the latest committed steps
        self._last: tuple[Step, Note] | None = None  # the last of them, with the note that it became
        self._planned: Step | None = None  # the next step that the last span expected

    def prepare(self, target: Target) -> None:
        """Do now what would otherwise delay the first span in this style."""
        self._source.prepare(target)

    def hearing(self, tonality: Tonality) -> Hearing:
        return self._source.hearing(tonality)

    def restart(self) -> None:
        """Forget the line so far, because the next span does not follow from it."""
        self._line, self._last, self._planned = [], None, None

    def restyle(self, span: Span, target: Target) -> Answer:
        """Decode a span and commit what is due."""
        articulator = Articulator(span, target)
        steps = self._decode(span, target)
        if not self._is_sounding(span):
            steps = _with_planned(self._planned, steps, span.played)
        count = count_before(steps, span.due_tick)
        while count < len(steps) and articulator.first_sound_ticks(steps[count]) < span.due_tick:
            count += 1
        return self._commit(span, articulator, steps[:count], steps[count:])

    def restyle_now(self, span: Span, target: Target, *, struck: bool) -> Answer:
        """Decode a span that starts now, under a key that is down, and commit at most one note.

        If the key has just been `struck` on the beat, its note sounds at once. Off the beat it may be held
        back to a later place in that beat.
        """
        key, now = span.played[-1], span.start_tick
        steps = self._decode(span, target)
        own = next((step for step in steps if step.match == key.tick), None) if struck else None
        next_beat = now + BEAT_TICKS - key.place % BEAT_TICKS
        if struck and (not key.place % BEAT_TICKS or (own and own.tick >= next_beat)):
            pitch = own.pitch if own else self.in_scale(key.pitch, span, target)
            own = own if own and own.tick == now else Step(pitch, key.place, now, key.tick)
        if own:
            steps = [own, *[step for step in steps if step.tick > own.tick and step.match is None]]
        count = int(bool(own or (steps and steps[0].tick == now)))
        return self._commit(span, Articulator(span, target), steps[:count], steps[count:])

    def in_scale(self, pitch: int, span: Span, target: Target) -> int:
        """Return a played pitch in the mode or scale that the preset asks for, if it asks for one."""
        scale = self._source.transfer(span.hearing.component, target).scale
        strict = target.preset.choices.scale is not None
        return recolour([pitch], span.hearing.key, scale, strict)[0] if scale else pitch

    def _is_sounding(self, span: Span) -> bool:
        return self._last is not None and is_sounding(self._last[1], span.start_tick)

    def _decode(self, span: Span, target: Target) -> list[Step]:
        if self._search is None or target != self._target:
            kind = Variation if target.chosen_method == "elastic" else PaperSearch
            self._target, self._search = target, kind(target, self._source)
        if self._line and self._line[-1].tick >= span.start_tick:
            span = _from_tick(span, self._line[-1].tick + 1)
        return self._search.decode(span, self._line) if span.places else []

    def _commit(self, span: Span, articulator: Articulator, due: list[Step], following: list[Step]) -> Answer:
        assert self._search
        self._search.commit(span, self._line, due)
        sounding = self._is_sounding(span)
        held, notes = articulator.notes(self._last, due, following)
        self._line, self._planned = [*self._line, *due][-_LINE_STEPS:], following[0] if following else None
        if last_note := notes[-1] if notes else held:
            self._last = self._line[-1], last_note
        settled_tick = max([max(step.tick, step.match or 0) + 1 for step in due[-4:]], default=0)
        return Answer(
            held if sounding else None, notes, settled_tick, following[0].tick if following else None
        )


def _from_tick(span: Span, tick: int) -> Span:
    """Return the span without its first ticks, which a step that was committed early has used up."""
    skip = tick - span.start_tick
    return span._replace(
        start_tick=tick,
        places=span.places[skip:],
        backing=span.backing[skip:],
        rubs=span.rubs[skip:],
        pedal=span.pedal[skip:],
    )


def _with_planned(planned: Step | None, steps: list[Step], played: Sequence[GridNote]) -> list[Step]:
    """Put the planned step back if the search has dropped it and a long note would fall silent.

    The last note has already ended to make room for that step, so it is too late to hold it instead.
    """
    if planned is None or planned.tension:
        return steps
    until_tick = planned.tick + BEAT_TICKS
    begun = played[: count_before(played, max(planned.tick, planned.match or 0) + 1)]
    silent = begun and begun[-1].sounds_until > until_tick and not count_before(steps, until_tick + 1)
    return [planned, *steps] if silent else steps
