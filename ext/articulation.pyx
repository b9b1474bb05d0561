"""Gives restyled notes the player's touch: velocity, length, grace notes and, at low amounts, timing.

All ticks are the stream's. A time that is not known yet, such as the end of a key that is still down or the
onset after the last note, is OPEN in here and None outside.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, rint

cdef enum:
    BEAT_TICKS = 12
    MERGE_TICKS = BEAT_TICKS // 2  # how far ahead of a played note one may be that stands for it
    CLOSE_TICKS = 3  # a played note this near the next restyled one is not merged into the one before

cdef double OPEN = INFINITY
cdef double SHORTEST_TICKS = 0.5
cdef double LATE_NOTE_TICKS = 5  # how long a note sounds that was moved to, or past, its own release
cdef double CRISPEST = 0.35  # the least share of a gap that a note sounds for
cdef double ORNAMENT_TOUCH = 0.88  # an added note off the beat is a little lighter than its neighbours


cdef struct Played:
    double tick, sounds_until, onset, end, velocity
    bint graced
    bint rests  # a rest follows it


cdef struct Step:
    double tick
    double own_tick  # that of the played note which it stands for, or else its own
    int place
    bint added
    bint in_place  # it is a played note on its own tick


cdef Step read_step(step):
    _, place, tick, match = step[0], step[1], step[2], step[3]
    return Step(tick, tick if match is None else match, place, match is None, match == tick)


cdef class Articulator:
    cdef Played* played
    cdef int count
    cdef object grid_notes, lags, accents
    cdef double start_tick, due_tick, bar_end, looseness, articulation

    def __cinit__(self, span, playing, double rest_ticks):
        cdef int i
        self.looseness, self.lags, self.accents, self.articulation = playing
        self.start_tick, self.due_tick, self.bar_end = span.start_tick, span.due_tick, span.bar_lines[1]
        self.grid_notes, self.count = span.played, len(span.played)
        if not self.count:
            raise ValueError("a span needs a played note")
        self.played = <Played*>PyMem_Malloc(self.count * sizeof(Played))
        if self.played == NULL:
            raise MemoryError
        for i in range(self.count):
            each = self.grid_notes[i]
            note, end = each.note, each.note.end_ticks
            self.played[i] = Played(
                each.tick, each.sounds_until, note.onset_ticks, OPEN if end is None else end, note.velocity,
                bool(each.graces), end is not None,
            )
        for i in range(self.count - 1):
            self.played[i].rests = self.played[i + 1].onset - self.played[i].end >= rest_ticks

    def __dealloc__(self):
        PyMem_Free(self.played)

    def first_sound_ticks(self, step):
        cdef Step own = read_step(step)
        cdef int index = self.index(own.tick)
        if own.in_place and self.played[index].graced:
            return self.onset(own) - self.played[index].onset + self.grid_notes[index].graces[0].onset_ticks
        return self.onset(own)

    def notes(self, last, due, following):
        cdef Step step
        cdef int i, index
        cdef double next_onset, previous = last[1].onset_ticks if last else -INFINITY
        # An ornament planned for the next bar may never come, so no note is cut short for it.
        coming = [each for each in following if each.tick < self.bar_end or each.match is not None][:1]
        cdef list notes = [], onsets = self.onsets([*due, *coming], previous)
        held = last[1] if last else None
        if last and (held.end_ticks is None or held.end_ticks >= self.start_tick):
            held = self.ended(read_step(last[0]), held.pitch, held.velocity, previous, onsets[0])
        for i, each in enumerate(due):
            step = read_step(each)
            index = self.index(step.own_tick)
            if step.in_place and self.played[index].graced:
                notes += self.graces(self.grid_notes[index], each.pitch, onsets[i], previous)
            notes.append(self.ended(step, each.pitch, self.velocity(step, index), onsets[i], onsets[i + 1]))
            previous = onsets[i]
        return held, notes

    cdef int index(self, double tick) noexcept:
        """Return the last played note that starts by this tick, or else the first."""
        cdef int index = self.count - 1
        while index and self.played[index].tick > tick:
            index -= 1
        return index

    cdef double onset(self, Step step):
        cdef double onset = step.tick + <double>self.lags[step.place % BEAT_TICKS]
        if step.in_place:
            onset += self.looseness * (self.played[self.index(step.tick)].onset - step.tick)
        return onset

    cdef list onsets(self, list steps, double previous):
        """Return when each step sounds, which is always after the one before it, and then OPEN."""
        onsets = []
        for step in steps:
            previous = max(self.onset(read_step(step)), previous + SHORTEST_TICKS / 2)
            onsets.append(previous)
        return [*onsets, OPEN]

    cdef int velocity(self, Step step, int index):
        """Return the played note's velocity, or for an added note one between its neighbours', with the accent."""
        cdef Played* before = &self.played[index]
        cdef Played* after = &self.played[min(index + 1, self.count - 1)]
        cdef double velocity = before.velocity, along
        if step.added:
            along = (step.tick - before.tick) / max(after.tick - before.tick, <double>BEAT_TICKS)
            velocity += min(along, 1.0) * (after.velocity - before.velocity)
            velocity = max(1.0, rint(velocity * (ORNAMENT_TOUCH if step.place % BEAT_TICKS else 1.0)))
        return <int>min(max(rint(velocity * <double>self.accents[step.place]), 1.0), 127.0)

    cdef tuple ended(self, Step step, pitch, velocity, double onset, double next_onset):
        """Return a note with its end, and with the played note that gives its channel or its release."""
        cdef int index = self.index(step.own_tick)
        cdef double reach = max(self.bar_end - 1, step.tick + MERGE_TICKS)
        cdef int last = self.last_merged(index, reach if next_onset == OPEN else next_onset - CLOSE_TICKS)
        cdef double gap = max(next_onset - onset, SHORTEST_TICKS), end = self.end(last, onset, gap)
        if end == OPEN:
            return pitch, velocity, onset, None, self.grid_notes[last].note.source
        if next_onset != OPEN and not self.may_be_held(last, onset, next_onset):
            # The style's own articulation takes time from the last beat of a note only.
            end = min(end, onset + gap - min(gap, <double>BEAT_TICKS) * (1 - self.articulation))
        return pitch, velocity, onset, end, self.grid_notes[index].note.source

    cdef int last_merged(self, int index, double reach_ticks) noexcept:
        """Return the last played note that a note takes the place of, since it is to end as that one did."""
        cdef int last = self.index(reach_ticks)
        while index < last and not self.played[index].rests:
            index += 1
        return index

    cdef bint may_be_held(self, int index, double onset, double next_onset) noexcept:
        """Return whether a long note must not end early, since the note after it is only a plan."""
        cdef bint is_long = next_onset - onset >= BEAT_TICKS
        return is_long and self.due_tick <= next_onset < self.played[index].sounds_until - CLOSE_TICKS

    cdef double end(self, int index, double onset, double gap) noexcept:
        """Return when a note ends if it is let go as a played one was. `gap` is the time to the next note."""
        cdef Played* played = &self.played[index]
        cdef double length = played.end - played.onset, played_gap, share
        if played.end == OPEN:  # its key is still down, so it is no staccato
            return onset + gap
        if gap == OPEN or played.rests:
            return onset + min(max(played.end - onset, min(length, LATE_NOTE_TICKS), SHORTEST_TICKS), gap)
        played_gap = self.played[index + 1].onset - played.onset
        share = min(max(length / max(played_gap, 1.0), CRISPEST), 1.0)
        return onset + max(gap - min(gap, played_gap) * (1 - share), SHORTEST_TICKS)

    cdef list graces(self, played, pitch, double onset, double previous):
        """Return the grace notes that fit between the note before and the main one, moved as that was."""
        earliest = max(min(self.start_tick, played.note.onset_ticks), previous + 1)
        later, higher = onset - played.note.onset_ticks, pitch - played.note.pitch
        ends = [grace.onset_ticks for grace in (*played.graces[1:], played.note)]
        return [
            (grace.pitch + higher, grace.velocity, grace.onset_ticks + later, end + later, grace.source)
            for grace, end in zip(played.graces, ends)
            if grace.onset_ticks + later >= earliest and end > grace.onset_ticks and 0 <= grace.pitch + higher < 128
        ]
