"""Gives restyled notes the player's touch: velocity, length, grace notes and, at low amounts, timing."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.restyle.line import REST_TICKS, GridNote, Step
from livestyle.restyle.target import Target

_SHORTEST_TICKS = 0.5
_OFF_BEATS = (6, 9)  # the two ways in which a swung pair is written
_LATE_NOTE_TICKS = 5  # how long a note sounds that was moved to, or past, its own release
_MERGE_TICKS = BEAT_TICKS // 2  # how far ahead of a played note one may be that stands for it
_CRISPEST = 0.35  # share of a gap
_ORNAMENT_TOUCH = 0.88  # an added note off the beat is a little lighter than its neighbours


class Articulator:
    def __init__(self, played: Sequence[GridNote], target: Target) -> None:
        self._played = played
        self._ticks = [note.tick for note in played]
        self._looseness = max(0.0, 1 - target.licence.rhythm)  # the share of the player's timing that is kept
        self._swing_ticks = 0.0
        if target.chosen_method == "elastic":
            self._swing_ticks = float(target.preset.model.habits.swing_ticks)

    def voice(self, steps: Sequence[Step], following: Sequence[Step], ticks: range) -> list[Note]:
        """The bar that spans `ticks`, in its own. `following` is what the next is expected to begin with."""
        origin_tick = ticks.start
        onsets = self._onsets(steps, origin_tick)
        # An ornament planned for the next bar may never come, so no note is cut short for it.
        until = next((step.tick for step in following if step.match is not None), None)
        notes: list[Note] = []
        for step, onset, next_onset in zip(steps, onsets, [*onsets[1:], until][: len(steps)], strict=True):
            index = self._index(step.tick if step.match is None else step.match)
            played = self._played[index]
            if step.match == step.tick:
                notes += self._graces(played, step, onset, origin_tick, notes)
            reach = max(ticks[-1], step.tick + _MERGE_TICKS) if next_onset is None else next_onset - 3
            if self._ends_a_tie(index, next_onset, origin_tick):
                last, end = index, None
            else:
                last = self._last_merged(index, reach)
                end = self._end_ticks(last, onset, next_onset)
            source = (self._played[last] if end is None else played).note.source
            velocity = (
                played.note.velocity if step.match is not None else self._ornament_velocity(index, step)
            )
            relative_end = None if end is None else end - origin_tick
            notes.append(Note(step.pitch, velocity, onset - origin_tick, relative_end, source))
        return notes

    def first_sound_ticks(self, step: Step) -> float:
        """When a step begins to sound, which with grace notes is before its onset."""
        played = self._played[self._index(step.tick)]
        graced = step.match == step.tick and played.graces
        lead_ticks = played.note.onset_ticks - played.graces[0].onset_ticks if graced else 0
        return self._onset_ticks(step) - lead_ticks

    def _onset_ticks(self, step: Step) -> float:
        if step.match != step.tick or not self._looseness:
            return step.tick
        return step.tick + self._looseness * (
            self._played[self._index(step.tick)].note.onset_ticks - step.tick
        )

    def _onsets(self, steps: Sequence[Step], origin_tick: int) -> list[float]:
        onsets: list[float] = []
        for index, step in enumerate(steps):
            onset = self._onset_ticks(step)
            within = (step.tick - origin_tick) % BEAT_TICKS
            if self._swing_ticks and within in _OFF_BEATS and within == step.place % BEAT_TICKS:
                beat_tick = step.tick - within
                beside = steps[max(0, index - 1) : index + 2]
                if (
                    sum(beat_tick < other.tick < beat_tick + BEAT_TICKS for other in beside) == 1
                ):  # runs stay even
                    onset += (1 - self._looseness) * (beat_tick + BEAT_TICKS / 2 + self._swing_ticks - onset)
            onsets.append(max(onset, onsets[-1] + _SHORTEST_TICKS / 2) if onsets else onset)
        return onsets

    def _index(self, tick: float) -> int:
        return max(0, bisect_right(self._ticks, tick) - 1)

    def _last_merged(self, index: int, reach_ticks: float) -> int:
        """A note that took the place of several ends as the last of them did."""
        last = self._index(reach_ticks)
        while index < last and not self._rests_after(index):
            index += 1
        return index

    def _ends_a_tie(self, index: int, next_onset: float | None, origin_tick: int) -> bool:
        """An earlier bar's release is never learned here, so a long tie's last note must wait for it."""
        tied = self._played[index].tick < origin_tick and self._played[index].note.end_ticks is None
        return tied and (next_onset is None or self._index(next_onset + _MERGE_TICKS) > index)

    def _end_ticks(self, index: int, onset: float, next_onset: float | None) -> float | None:
        note = self._played[index].note
        gap = math.inf if next_onset is None else max(next_onset - onset, _SHORTEST_TICKS)
        if note.end_ticks is None:
            if next_onset is None:
                return None
            return onset + gap - min(gap, BEAT_TICKS) * (1 - self._articulation(index - 1))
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
        if index < 0 or note.end_ticks is None or self._rests_after(index):
            return 1.0
        gap = max(self._played[index + 1].note.onset_ticks - note.onset_ticks, 1)
        return min(max((note.end_ticks - note.onset_ticks) / gap, _CRISPEST), 1.0)

    def _ornament_velocity(self, index: int, step: Step) -> int:
        before = self._played[index]
        after = self._played[min(index + 1, len(self._played) - 1)]
        along = (step.tick - before.tick) / max(after.tick - before.tick, BEAT_TICKS)
        velocity = before.note.velocity + min(along, 1) * (after.note.velocity - before.note.velocity)
        return max(1, round(velocity * (_ORNAMENT_TOUCH if step.place % BEAT_TICKS else 1)))

    @staticmethod
    def _graces(
        played: GridNote, step: Step, onset: float, origin_tick: int, before: list[Note]
    ) -> list[Note]:
        """The grace notes that fit between the note before and the main one, moved as it was."""
        earliest = before[-1].onset_ticks + 1 if before else min(0, played.note.onset_ticks - origin_tick)
        shift_ticks = onset - played.note.onset_ticks - origin_tick
        ends = [*(grace.onset_ticks for grace in played.graces[1:]), played.note.onset_ticks]
        return [
            Note(pitch, grace.velocity, grace.onset_ticks + shift_ticks, end + shift_ticks, grace.source)
            for grace, end in zip(played.graces, ends, strict=False)
            if grace.onset_ticks + shift_ticks >= earliest
            and end > grace.onset_ticks
            and 0 <= (pitch := grace.pitch + step.pitch - played.note.pitch) <= 127
        ]


def reconciled(given: Sequence[Note], revised: Sequence[Note], from_tick: int, heard_tick: int) -> list[Note]:
    """The revised notes, but that the onsets already `given` before `from_tick` stand."""
    sent = [note for note in given if note.onset_ticks < from_tick]
    notes = []
    for old, new in zip(sent, revised, strict=False):
        # A note that has been sent can wait for no other key's release than its own source's.
        adrift = new.end_ticks is None and new.source != old.source
        notes.append(old._replace(end_ticks=heard_tick if adrift else new.end_ticks))
    unsent = revised[len(notes) :]
    for index, new in enumerate(unsent, 1):
        if new.onset_ticks < from_tick:
            if index < len(unsent) and unsent[index].onset_ticks < from_tick + _SHORTEST_TICKS:
                continue  # a grace note that there is no time left for
            end_ticks = None if new.end_ticks is None else max(new.end_ticks, from_tick + _SHORTEST_TICKS)
            new = new._replace(onset_ticks=from_tick, end_ticks=end_ticks)
        notes.append(new)
    return notes
