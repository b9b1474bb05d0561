"""Restyles one line, span by span.

Each span is decoded as far as the input has been heard, but only the steps that are due are committed.
The rest is decoded again in the next span, with more in view. That is what lets a note anticipate the
bar line, and a pause be left alone.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from livestyle.harmony.recolour import recolour
from livestyle.harmony.tracker import Tonality
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.restyle.articulation import Articulator, Playing, is_sounding
from livestyle.restyle.elastic import ElasticSearch
from livestyle.restyle.endings import ending_in_time, has_ended, opening_of, within_bar, without_return
from livestyle.restyle.hearing import Hearing
from livestyle.restyle.line import Step, count_before
from livestyle.restyle.paper import PaperSearch
from livestyle.restyle.repeats import Repeats, content_of
from livestyle.restyle.safeguards import spaced, with_long_notes
from livestyle.restyle.span import Search, Span
from livestyle.restyle.target import Target
from livestyle.restyle.touch import Touch
from livestyle.restyle.transfer import Source

_LINE_STEPS = 24  # how many committed steps a search is shown


class Answer(NamedTuple):
    """What one span commits. A note with no end is still open, and the next answer says more about it."""

    held: Note | None  # the last note of an earlier answer, if it still sounded when this span began
    notes: list[Note]
    settled_tick: int = 0  # the ticks and the played notes before this have been used
    next_tick: int | None = None  # where the search means to put its next note


class Restyler:
    def __init__(
        self, general: General, source: Preset | None = None, repeats: Repeats | None = None
    ) -> None:
        self._source, self._repeats = Source.of(general, source), repeats or Repeats()
        self._opening: list[tuple[int, int]] = []  # the notes of the first bar
        self._first_line: int | None = None
        self._target: Target | None = None
        self._search: Search | None = None
        self._playing: tuple[Target, Playing] | None = None
        self._line: list[Step] = []  # the latest committed steps
        self._last: tuple[Step, Note] | None = None  # the last of them, with the note that it became
        self._tick_seconds = 0.0  # in the last span

    def prepare(self, target: Target) -> None:
        """Do now what would otherwise delay the first span in this style."""
        self._source.prepare(target)

    def hearing(self, tonality: Tonality) -> Hearing:
        return self._source.hearing(tonality)

    def restart(self) -> None:
        """Forget the line so far, because the next span does not follow from it."""
        self._line, self._last, self._search, self._first_line = [], None, None, None

    def restyle(self, span: Span, target: Target) -> Answer:
        """Decode a span and commit what is due."""
        if self._first_line in (None, span.bar_lines[0]):
            self._first_line, self._opening = span.bar_lines[0], opening_of(span.played, *span.bar_lines[:2])
        span = without_return(span, self._opening)
        articulator = self._articulator(span, target)
        steps = self._steps(span, target, articulator)
        count = count_before(steps, span.due_tick)
        while count < len(steps) and articulator.first_sound_ticks(steps[count]) < span.due_tick:
            count += 1
        return self._commit(span, target, articulator, steps[:count], steps[count:])

    def restyle_now(self, span: Span, target: Target, *, struck: bool) -> Answer:
        """Decode a span that starts now, under a key that is down, and commit at most one note.

        If the key has just been `struck` on the beat, its note sounds at once. Off the beat it may be held
        back to a later place in that beat.
        """
        key, now = span.played[-1], span.start_tick
        articulator = self._articulator(span, target)
        search = partial(self._decode, self._unused(_with_expected_key(span)), target)
        steps = self._recalled(span, target, search) if target.chosen_method == "elastic" else search()
        own = next((step for step in steps if step.match == key.tick), None) if struck else None
        if struck and not key.place % BEAT_TICKS and not (own and own.tick == now):
            own = Step(own.pitch if own else self.in_scale(key.pitch, span, target), key.place, now, key.tick)
        # A note in place of one that is only expected is a part of the figure.
        steps = [step._replace(match=None) if (step.match or 0) > key.tick else step for step in steps]
        if own and own.tick < now + BEAT_TICKS - key.place % BEAT_TICKS:
            steps, count = [own, *[step for step in steps if step.tick > own.tick and step.match is None]], 1
        else:
            count = int(bool(steps) and steps[0].tick == now)
        return self._commit(span, target, articulator, steps[:count], steps[count:])

    def scale(self, hearing: Hearing, target: Target) -> tuple[tuple[int, ...] | None, bool]:
        """Return the mode or scale that a preset asks for, if any, and whether no other note may remain."""
        return self._source.transfer(hearing.component, target).scale, target.preset.choices.scale is not None

    def in_scale(self, pitch: int, span: Span, target: Target) -> int:
        """Return the pitch of a note that is played at the start of a span, in the preset's scale."""
        scale, strict = self.scale(span.hearing, target)
        return recolour([pitch], span.hearing.key, scale, strict, span.backing[:1])[0] if scale else pitch

    def off_beat_ticks(self, target: Target) -> float:
        """Return where in the beat the style puts an off-beat note: at 6 ticks if it is straight."""
        touch = Touch.of(target)
        # At a low amount the search leaves the played off-beats where they are.
        is_moved = touch.written_tick == BEAT_TICKS / 2 or target.licence.rhythm >= 0.4
        return touch.played_tick if is_moved else BEAT_TICKS / 2

    def _articulator(self, span: Span, target: Target) -> Articulator:
        if self._playing is None or target != self._playing[0]:
            self._playing = target, Playing.of(target)
        return Articulator(span, self._playing[1])

    def _is_sounding(self, span: Span) -> bool:
        return self._last is not None and is_sounding(self._last[1], span.start_tick)

    def _steps(self, span: Span, target: Target, articulator: Articulator) -> list[Step]:
        """Return the steps for a span: those that it had before if it is a repeat, or else new ones."""
        if has_ended(span, span.bar_lines[0]):
            return []
        if target.chosen_method != "elastic":  # the paper's methods know of no repeats
            return self._decode(self._unused(span), target)
        return self._recalled(span, target, partial(self._new_steps, span, target, articulator))

    def _recalled(self, span: Span, target: Target, search: Callable[[], list[Step]]) -> list[Step]:
        """Return the steps that the same span had before, or else those that `search` finds."""
        # A change of mode gives other notes if the key is heard differently.
        content = self.scale(span.hearing, target)[0] and span.hearing.key, content_of(span, self._line)
        return self._repeats.answer((target, content), span, self._line, search)

    def _new_steps(self, span: Span, target: Target, articulator: Articulator) -> list[Step]:
        sounding, span = self._is_sounding(span), self._unused(span)
        if not span.places:
            return []
        steps = self._decode(span, target)
        steps = with_long_notes(span, steps, sounding, lambda note: self.in_scale(note.pitch, span, target))
        if span.due_tick == span.bar_lines[1] and has_ended(span, span.due_tick):
            steps = within_bar(span, steps)
        return spaced(span, steps, self._last_onset_ticks(span), articulator.first_sound_ticks)

    def _last_onset_ticks(self, span: Span) -> float | None:
        """Return when the last note began, in this span's ticks, which a new meter may have made longer."""
        if self._last is None:
            return None
        seconds_ago = (span.start_tick - self._last[1].onset_ticks) * self._tick_seconds
        return span.start_tick - seconds_ago / span.tick_seconds

    def _unused(self, span: Span) -> Span:
        """Return the span without the ticks that a step has used, or that lie before the tune begins."""
        skip = (self._line[-1].tick + 1 if self._line else span.played[0].tick) - span.start_tick
        if skip <= 0:
            return span
        return span._replace(
            start_tick=span.start_tick + skip,
            places=span.places[skip:],
            backing=span.backing[skip:],
            rubs=span.rubs[skip:],
            pedal=span.pedal[skip:],
        )

    def _search_for(self, target: Target) -> Search:
        if self._search is None or target != self._target:
            kind = ElasticSearch if target.chosen_method == "elastic" else PaperSearch
            self._target, self._search = target, kind(target, self._source)
        return self._search

    def _decode(self, span: Span, target: Target) -> list[Step]:
        return self._search_for(target).decode(span, self._line) if span.places else []

    def _commit(
        self, span: Span, target: Target, articulator: Articulator, due: list[Step], following: list[Step]
    ) -> Answer:
        self._search_for(target).commit(span, self._line, due)
        sounding = self._is_sounding(span)
        held, notes = articulator.notes(self._last, due, following)
        if notes and not following:
            notes[-1] = ending_in_time(span, notes[-1])
        elif held and sounding and not following:
            held = ending_in_time(span, held)
        self._tick_seconds = span.tick_seconds
        self._line = [*self._line, *due][-_LINE_STEPS:]
        if last_note := notes[-1] if notes else held:
            self._last = self._line[-1], last_note
        if (
            self._last
            and span.due_tick == span.bar_lines[1]
            and not following
            and has_ended(span, span.due_tick)
        ):
            step, note = self._last  # its end is final, although it may be as late as the bar line
            self._last = step, note._replace(end_ticks=min(note.end_ticks or math.inf, span.due_tick - 0.01))
        settled_tick = max([max(step.tick, step.match or 0) + 1 for step in due[-4:]], default=0)
        return Answer(
            held if sounding else None, notes, settled_tick, following[0].tick if following else None
        )


def _with_expected_key(span: Span) -> Span:
    """Return the span as if the player went on at the same pace, unless the next key is overdue.

    Without this, every note of a run would look like a long one, which must not be left out.
    """
    if len(span.played) < 2:
        return span
    before, key = span.played[-2:]
    gap_ticks = key.tick - before.tick
    if gap_ticks >= BEAT_TICKS or key.tick + gap_ticks <= span.start_tick:
        return span
    ticks = range(key.tick + gap_ticks, span.heard_tick, gap_ticks)
    expected = [
        key._replace(tick=tick, place=span.places[tick - span.start_tick], sounds_until=tick + gap_ticks)
        for tick in ticks
    ]
    return span._replace(played=[*span.played, *expected])
