"""What must hold of a restyled line whatever a search has chosen.

A search weighs costs, so it breaks these rules now and then, most often where one span meets the next.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from operator import sub

from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.line import REST_TICKS, GridNote, Step, count_before
from livestyle.restyle.span import Span

CLOSEST_SECONDS = 0.09  # two notes nearer than this are heard as a stumble
_LONG_TICKS = 1.5 * BEAT_TICKS
_SHORT_TICKS = 1.25 * BEAT_TICKS  # a note that has sounded for no longer than this is never long
_REACH_TICKS = BEAT_TICKS // 2  # how far from a played note the one that stands for it may be


def with_long_notes(
    span: Span, steps: list[Step], sounding: bool, pitch_of: Callable[[GridNote], int]
) -> list[Step]:
    """Return the steps, with one added for each long note that would otherwise be silent.

    `sounding` says that the last committed step still sounds when the span begins.
    """
    for index, note in enumerate(span.played[: count_before(span.played, span.due_tick)]):
        if note.sounds_until - note.tick <= _SHORT_TICKS:
            continue
        tick = max(note.tick, span.start_tick)
        if tick >= span.due_tick or not _is_long(note, tick):
            continue
        is_covered = sounding and tick < span.start_tick + _REACH_TICKS
        near = [step for step in steps if abs(step.tick - tick) <= _REACH_TICKS]
        if tick > note.tick:
            near = [step for step in near if step.tick < span.due_tick]  # a later one is only a plan
        elif index and note.tick - span.played[index - 1].sounds_until >= REST_TICKS / 2:
            # A step that stands for the note before a silence is let go as that note was.
            near = [step for step in near if step.tick >= tick or step.match == note.tick]
        if not (is_covered or near):
            step = Step(pitch_of(note), span.places[tick - span.start_tick], tick, note.tick)
            steps = sorted([*steps, step], key=lambda each: each.tick)
    return steps


def _is_long(note: GridNote, tick: int) -> bool:
    """Return whether a note would be missed if nothing sounded for it from `tick` on."""
    if tick == note.tick:
        return note.sounds_until - tick >= _LONG_TICKS
    # With a short delay, a note shows itself to be long only once it is under way.
    return note.sounds_until - tick >= _REACH_TICKS


def spaced(
    span: Span, steps: list[Step], last_onset: float | None, onset_of: Callable[[Step], float]
) -> list[Step]:
    """Return the steps without any that crowd each other, unless they were played as close as that."""
    closest = CLOSEST_SECONDS / span.tick_seconds
    onsets = [-math.inf if last_onset is None else last_onset, *map(onset_of, steps)]
    if min(map(sub, onsets[1:], onsets), default=closest) >= closest:
        return steps
    kept: list[Step] = []
    for step in steps:
        onset = onset_of(step)
        while True:
            before = onset_of(kept[-1]) if kept else last_onset
            if (
                before is None
                or onset - before >= closest
                or _played_gap(span.played, step) <= onset - before
            ):
                kept.append(step)
            elif kept and step.match is not None and (kept[-1].match is None or not step.place % BEAT_TICKS):
                kept.pop()  # an added note makes way for a played one, and an off-beat note for the beat
                continue
            break
    return kept


def _played_gap(played: Sequence[GridNote], step: Step) -> float:
    """Return how soon after the note before it a step's own note was played."""
    for earlier, note in itertools.pairwise(played):
        if note.tick == step.match:
            return min(note.tick - earlier.tick, note.note.onset_ticks - earlier.note.onset_ticks) - 0.01
    return math.inf
