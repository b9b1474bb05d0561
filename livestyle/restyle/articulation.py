"""Gives restyled notes the player's touch: velocity, length, grace notes and, at low amounts, timing."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.restyle.line import REST_TICKS, GridNote, Step
from livestyle.restyle.span import Span
from livestyle.restyle.target import Target
from livestyle.restyle.touch import Touch

_SHORTEST_TICKS = 0.5
_LATE_NOTE_TICKS = 5  # how long a note sounds that was moved to, or past, its own release
_MERGE_TICKS = BEAT_TICKS // 2  # how far ahead of a played note one may be that stands for it
_CRISPEST = 0.35  # share of a gap
_ORNAMENT_TOUCH = 0.88  # an added note off the beat is a little lighter than its neighbours


def is_sounding(note: Note, tick: int) -> bool:
    """Return whether a note has not ended by `tick`, so that its end may still move."""
    return note.end_ticks is None or note.end_ticks >= tick


@lru_cache(maxsize=16)
def _lags(swing: tuple[float, float]) -> list[float]:
    touch = Touch(*swing)
    return [touch.lag_ticks(place) for place in range(BEAT_TICKS)]


class Articulator:
    """Turns the steps of one span into notes. All ticks are the stream's."""

    def __init__(self, span: Span, target: Target) -> None:
        self._span, self._played = span, span.played
        self._ticks = [note.tick for note in span.played]
        self._looseness = max(0.0, 1 - target.licence.rhythm)  # the share of the player's timing that is kept
        self._touch, self._lags = Touch.of(target), _lags(Touch.of(target)[:2])
        self._is_graced = any(note.graces for note in span.played)

    def notes(
        self, last: tuple[Step, Note] | None, due: Sequence[Step], following: Sequence[Step]
    ) -> tuple[Note | None, list[Note]]:
        """Return the last note with its end as it is now known, and the notes of the steps that are due.

        `following` is what the search expects after them. It says where the last note should end.
        """
        bar_end = self._span.bar_lines[1]
        # An ornament planned for the next bar may never come, so no note is cut short for it.
        coming = [step for step in following if step.tick < bar_end or step.match is not None][:2]
        steps = [*due, *coming]
        onsets: list[float | None] = [*self._onsets(steps, last), None]
        ended = last[1] if last else None
        if last and is_sounding(last[1], self._span.start_tick):
            ended = self._ended(*last, onsets[0])
        notes: list[Note] = []
        for step, onset, next_onset in zip(due, onsets, onsets[1:], strict=False):
            assert onset is not None
            index = self._index(step.tick if step.match is None else step.match)
            played = self._played[index]
            if played.graces and step.match == step.tick:
                notes += self._graces(played, step, onset, notes[-1] if notes else ended)
            velocity = (
                played.note.velocity if step.match is not None else self._ornament_velocity(index, step)
            )
            velocity = min(max(round(velocity * self._touch.accents[step.place]), 1), 127)
            notes.append(self._ended(step, Note(step.pitch, velocity, onset, None, 0), next_onset))
        return ended, notes

    def _ended(self, step: Step, note: Note, next_onset: float | None) -> Note:
        """Return the note with its end, and with the played note that gives its channel or release."""
        index = self._index(step.tick if step.match is None else step.match)
        last_tick = max(self._span.bar_lines[1] - 1, step.tick + _MERGE_TICKS)
        last = self._last_merged(index, last_tick if next_onset is None else next_onset - 3)
        end = self._end_ticks(last, note.onset_ticks, next_onset)
        if end is not None and next_onset is not None and not self._may_be_held(note, last, next_onset):
            # The style's own articulation takes time from the last beat of a note only.
            gap = max(next_onset - note.onset_ticks, _SHORTEST_TICKS)
            end = min(end, note.onset_ticks + gap - min(gap, BEAT_TICKS) * (1 - self._touch.articulation))
        source = self._played[last if end is None else index].note.source
        return Note(note.pitch, note.velocity, note.onset_ticks, end, source)

    def _may_be_held(self, note: Note, index: int, next_onset: float) -> bool:
        """Return whether a long note must not end early, since the note after it is only a plan."""
        is_long = next_onset - note.onset_ticks >= BEAT_TICKS
        return is_long and self._span.due_tick <= next_onset < self._played[index].sounds_until - 3

    def first_sound_ticks(self, step: Step) -> float:
        """Return when a step begins to sound, which with grace notes is before its onset."""
        if (
            self._is_graced
            and step.match == step.tick
            and (played := self._played[self._index(step.tick)]).graces
        ):
            return self._onset_ticks(step) - played.note.onset_ticks + played.graces[0].onset_ticks
        return self._onset_ticks(step)

    def _onset_ticks(self, step: Step) -> float:
        onset = step.tick + self._lags[step.place % BEAT_TICKS]
        if step.match != step.tick or not self._looseness:
            return onset
        return onset + self._looseness * (self._played[self._index(step.tick)].note.onset_ticks - step.tick)

    def _onsets(self, steps: Sequence[Step], last: tuple[Step, Note] | None) -> list[float]:
        """Return when each step sounds, never before the one before it."""
        onsets, last_onset = [], last[1].onset_ticks if last else -math.inf
        for step in steps:
            last_onset = max(self._onset_ticks(step), last_onset + _SHORTEST_TICKS / 2)
            onsets.append(last_onset)
        return onsets

    def _index(self, tick: float) -> int:
        return bisect_right(self._ticks, tick, 1) - 1

    def _last_merged(self, index: int, reach_ticks: float) -> int:
        """A note that took the place of several ends as the last of them did."""
        last = self._index(reach_ticks)
        while index < last and not self._rests_after(index):
            index += 1
        return index

    def _end_ticks(self, index: int, onset: float, next_onset: float | None) -> float | None:
        note = self._played[index].note
        gap = math.inf if next_onset is None else max(next_onset - onset, _SHORTEST_TICKS)
        if note.end_ticks is None:  # its key is still down, so it is no staccato
            return None if next_onset is None else onset + gap
        if next_onset is None or self._rests_after(index):
            least = min(note.end_ticks - note.onset_ticks, _LATE_NOTE_TICKS)
            return onset + min(max(note.end_ticks - onset, least, _SHORTEST_TICKS), gap)
        played_gap = self._played[index + 1].note.onset_ticks - note.onset_ticks
        return onset + max(gap - min(gap, played_gap) * (1 - self._articulation(index)), _SHORTEST_TICKS)

    def _rests_after(self, index: int) -> bool:
        end_ticks = self._played[index].note.end_ticks
        if end_ticks is None or index + 1 == len(self._played):
            return end_ticks is not None
        return self._played[index + 1].note.onset_ticks - end_ticks >= REST_TICKS

    def _articulation(self, index: int) -> float:
        """The share of the time to the next note for which a played note sounded."""
        note = self._played[index].note
        if note.end_ticks is None or self._rests_after(index):
            return 1.0
        gap = max(self._played[index + 1].note.onset_ticks - note.onset_ticks, 1)
        return min(max((note.end_ticks - note.onset_ticks) / gap, _CRISPEST), 1.0)

    def _ornament_velocity(self, index: int, step: Step) -> int:
        before = self._played[index]
        after = self._played[min(index + 1, len(self._played) - 1)]
        along = (step.tick - before.tick) / max(after.tick - before.tick, BEAT_TICKS)
        velocity = before.note.velocity + min(along, 1) * (after.note.velocity - before.note.velocity)
        return max(1, round(velocity * (_ORNAMENT_TOUCH if step.place % BEAT_TICKS else 1)))

    def _graces(self, played: GridNote, step: Step, onset: float, before: Note | None) -> list[Note]:
        """Return the grace notes that fit between the note before and the main one, moved as that was."""
        earliest = min(self._span.start_tick, played.note.onset_ticks)
        if before:
            earliest = max(earliest, before.onset_ticks + 1)
        shift_ticks = onset - played.note.onset_ticks
        ends = [*(grace.onset_ticks for grace in played.graces[1:]), played.note.onset_ticks]
        return [
            Note(pitch, grace.velocity, grace.onset_ticks + shift_ticks, end + shift_ticks, grace.source)
            for grace, end in zip(played.graces, ends, strict=False)
            if grace.onset_ticks + shift_ticks >= earliest
            and end > grace.onset_ticks
            and 0 <= (pitch := grace.pitch + step.pitch - played.note.pitch) <= 127
        ]
