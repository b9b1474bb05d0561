"""Remembers how each span was answered, so that a bar that comes back is answered as before.

That is what makes the passes of a loop equal. Figures that only resemble each other are the search's job.
"""

import math
from collections.abc import Callable, Container, Hashable, Sequence
from typing import NamedTuple

from livestyle.models.preset import Preset
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.line import PAUSE_TICKS, GridNote, Step, count_before
from livestyle.restyle.span import Span
from livestyle.restyle.target import Target

_REMEMBERED_SPANS = 1024
_ANSWERS_A_SPAN = 8
_CONTEXT_NOTES = 3
_CLOSE_TICKS = 3  # an added note nearer than this to the next was chosen for that very note

_Note = tuple[int, int]  # its tick from the bar line, and its pitch


class _Context(NamedTuple):
    """What lies around a span. An answer that reaches into it fits only where it is the same."""

    before: _Note | None  # the last played note before the bar
    last_step: _Note | None
    after: _Note | None  # the first played note after the bar


class _Remembered(NamedTuple):
    context: _Context
    line_tick: int  # of the bar that it was made for
    steps: Sequence[Step]  # those that were due and those that followed


class Repeats:
    """One part's. It outlasts a change of delay and a jump of the transport, but not a long silence."""

    def __init__(self) -> None:
        self._spans: dict[tuple[Target, Hashable], list[_Remembered]] = {}  # the least recently used first

    def clear(self) -> None:
        self._spans.clear()

    def keep_only(self, presets: Container[Preset | None]) -> None:
        """Forget the answers in all other styles, so that a preset which has been reloaded can be freed."""
        self._spans = {key: answers for key, answers in self._spans.items() if key[0].preset in presets}

    def answer(
        self, key: tuple[Target, Hashable], span: Span, line: Sequence[Step], search: Callable[[], list[Step]]
    ) -> list[Step]:
        """Return the steps that a span had before, if any fit here too, or else those that `search` finds."""
        answers = self._spans[key] = self._spans.pop(key, [])
        context = _context(span, line)
        same = known = None
        if answers:
            same = next((each for each in answers if each.context == context), None)
            known = same or next((each for each in answers if _fits(each, context, span, line)), None)
        steps = _recalled(known, context, span) if known else search()
        if same is None and len(answers) < _ANSWERS_A_SPAN:
            answers.append(_Remembered(context, span.bar_lines[0], steps))
        if len(self._spans) > _REMEMBERED_SPANS:
            del self._spans[next(iter(self._spans))]
        return steps


def content_of(span: Span, line: Sequence[Step]) -> Hashable:
    """Return all that must be the same for a span to count as a repeat: its bar, as far as that is heard."""
    line_tick, end_tick = span.bar_lines[:2]
    ticks = min(end_tick, span.heard_tick) - span.start_tick
    first, last = count_before(span.played, line_tick), count_before(span.played, end_tick)
    if first and span.played[first - 1].sounds_until > line_tick + _CLOSE_TICKS:
        first -= 1  # it is tied into this bar
    if span.heard_tick < end_tick:  # little of the bar is known, so the notes before it must agree too
        first = max(0, first - _CONTEXT_NOTES)
    spent = max([step.match for step in line[-4:] if step.match is not None], default=-1)
    return (
        (span.start_tick - line_tick, span.due_tick - line_tick, end_tick - line_tick),
        _notes(span.played[first:last], line_tick, end_tick),
        spent - line_tick if spent >= max(span.start_tick, line_tick) else None,
        tuple([backing.pitch_class_bits for backing in span.backing[: ticks : BEAT_TICKS // 2]]),
        bytes(span.rubs[: min(ticks, end_tick - span.start_tick - _CLOSE_TICKS + 1)]),  # not the next bar's
        bytes(span.pedal[: ticks : BEAT_TICKS // 2]),
    )


def _notes(played: Sequence[GridNote], line_tick: int, end_tick: int) -> Hashable:
    return tuple(
        [
            (tick - line_tick, pitch, round(((until if until < end_tick else end_tick) - tick) / 3))
            for pitch, _, tick, until, _, _ in played
        ]
    )


def _context(span: Span, line: Sequence[Step]) -> _Context:
    line_tick, end_tick = span.bar_lines[:2]
    first, last = count_before(span.played, line_tick), count_before(span.played, end_tick)
    return _Context(
        _from_line(span.played[first - 1], line_tick) if first else None,
        _from_line(line[-1], line_tick) if line and _matters(line[-1], span) else None,
        _from_line(span.played[last], line_tick) if last < len(span.played) else None,
    )


def _from_line(note: GridNote | Step, line_tick: int) -> _Note:
    return note.tick - line_tick, note.pitch


def _matters(step: Step, span: Span) -> bool:
    """Return whether the last step bears on a span. A step in the bar before does only at a bar line."""
    return step.tick >= span.bar_lines[0] or span.start_tick == span.bar_lines[0]


def _fits(answer: _Remembered, context: _Context, span: Span, line: Sequence[Step]) -> bool:
    """Return whether an answer can be used where the notes around its span are not all the same."""
    line_tick, end_tick = span.bar_lines[:2]
    # Inside a bar the line must have gone the same way. At a bar line it must not be leading somewhere else.
    is_free = span.start_tick == line_tick and not (line and _leads_on(line[-1], line_tick))
    if context.last_step != answer.context.last_step and not is_free:
        return False
    matches = [step.match for step in answer.steps if step.match is not None]
    if context.before != answer.context.before and min(matches, default=math.inf) < answer.line_tick:
        return False
    if context.after == answer.context.after or span.due_tick < end_tick:
        return True
    own_end = answer.line_tick + end_tick - line_tick
    crosses = any(
        (step.tick < own_end) != (step.match < own_end) for step in answer.steps if step.match is not None
    )
    due = answer.steps[: count_before(answer.steps, own_end)]
    # Whether a phrase ends here or goes on makes a different bar of it.
    same_ending = bool(context.after) == bool(answer.context.after)
    return same_ending and not (crosses or (due and _leads_on(due[-1], own_end)))


def _leads_on(step: Step, line_tick: int) -> bool:
    """Return whether a step needs the note that follows the bar line: to resolve it, or as its goal."""
    if line_tick - step.tick >= PAUSE_TICKS:
        return False
    return bool(step.tension) or (step.match is None and line_tick - step.tick < _CLOSE_TICKS)


def _recalled(answer: _Remembered, context: _Context, span: Span) -> list[Step]:
    """Return an answer's steps, moved to this span. A plan for a next bar that differs is left out."""
    later, start, places = span.bar_lines[0] - answer.line_tick, span.start_tick, span.places
    stop = (
        span.heard_tick if answer.context.after == context.after else min(span.bar_lines[1], span.heard_tick)
    )
    return [
        Step(
            pitch,
            places[tick + later - start],
            tick + later,
            None if match is None else match + later,
            tension,
        )
        for pitch, _, tick, match, tension in answer.steps
        if start <= tick + later < stop
    ]
