"""Keeps the end of a tune, or of a loop's pass, inside its last bar."""

from collections.abc import Sequence

from livestyle.music.notes import Note
from livestyle.restyle.line import GridNote, Step, count_before
from livestyle.restyle.span import Span

_LATE_TICKS = 0.5  # a release this long after a bar line is meant to be on it
_CLOSE_TICKS = 3


def opening_of(played: Sequence[GridNote], line_tick: int, stop_tick: int) -> list[tuple[int, int]]:
    """Return the ticks from the bar line, and the pitches, of a bar's notes before `stop_tick`."""
    notes = played[count_before(played, line_tick) : count_before(played, stop_tick)]
    return [(note.tick - line_tick, note.pitch) for note in notes]


def without_return(span: Span, opening: Sequence[tuple[int, int]]) -> Span:
    """Hide the next bar if it begins as the first bar did, since that may be a loop coming round.

    The last bar of a pass is then answered alike whether or not another pass follows.
    """
    end_tick = span.bar_lines[1]
    count = count_before(span.played, end_tick)
    if not 0 < count < len(span.played) or span.played[count - 1].sounds_until > end_tick + _LATE_TICKS:
        return span
    ahead = opening_of(span.played, end_tick, span.heard_tick)
    expected = [note for note in opening if note[0] < span.heard_tick - end_tick]
    return span._replace(played=span.played[:count]) if ahead and ahead == expected else span


def has_ended(span: Span, line_tick: int) -> bool:
    """Return whether all the notes in sight are over by a bar line."""
    last = span.played[-1]
    return last.tick < line_tick and last.sounds_until <= line_tick + _LATE_TICKS


def within_bar(span: Span, steps: list[Step]) -> list[Step]:
    """Return the steps of a last bar, with a note that was put off until the next bar back in its place."""
    end_tick = span.bar_lines[1]
    kept = steps[: count_before(steps, end_tick)]
    put_off = [step for step in steps[len(kept) :] if step.match is not None]
    if put_off and (tick := max(put_off[-1].match or 0, span.start_tick)) < end_tick:
        kept = [step for step in kept if step.tick <= tick - _CLOSE_TICKS]
        return [*kept, Step(put_off[-1].pitch, span.places[tick - span.start_tick], tick, put_off[-1].match)]
    while kept and kept[-1].match is None and (kept[-1].tension or end_tick - kept[-1].tick < _CLOSE_TICKS):
        kept.pop()  # it leads to a note that will not come
    return kept


def ending_in_time(span: Span, note: Note) -> Note:
    """Return the last note, ended by the bar line that the played notes ended by."""
    for line_tick in span.bar_lines[:2]:
        if note.onset_ticks < line_tick < (note.end_ticks or 0) and has_ended(span, line_tick):
            return note._replace(end_ticks=line_tick)
    return note
