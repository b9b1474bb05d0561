"""Describes each note by small whole numbers, which are the symbols that the detector's automata read.

A feature looks at its note and at most HISTORY notes before it, so a stream and a whole tune give
the same answer. No feature depends on the key or the octave. Values count from 1, and 0 means unknown.

Stored models depend on these definitions. To change a feature, add a new one under a new name.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

import numpy as np

cdef enum:
    UNKNOWN = 0
    BEAT = 12
    HISTORY = 32
    RECENT_PITCHES = 16
    RECENT_GAPS = 10
    LAGS = 3  # a description holds the features of a note and of the two notes before it

cdef enum:
    INTERVAL, MOTION, CONTOUR, SKIP, TOP, THIRDS, FLATS, SHARPS
    BEAT_ECHO, BAR_ECHO, PHRASE_ECHO, BAR_MOTION, PHRASE_MOTION
    GAP, PACE, REST, FEEL, PHASE, PLACE, STRENGTH
    FEATURE_COUNT

# Each feature's name and number of values, in the order above.
FEATURES = {
    "interval": 27,  # semitones from the note before; leaps over an octave share a value
    "motion": 9,  # that interval, in classes
    "contour": 5,  # a leap or a step, up or down, or a repeated note
    "skip": 27,  # semitones from the note two before
    "top": 8,  # how far the note lies under the highest recent one
    "thirds": 16,  # which of the thirds above and below it were heard recently
    "flats": 8,  # how many fifths below it the recent pitch classes reach
    "sharps": 8,  # and how many above it
    "beat echo": 9,  # whether a note began a beat before, and had the same pitch, interval or gap
    "bar echo": 9,  # the same for four beats before
    "phrase echo": 9,  # and for eight
    "bar motion": 9,  # the motion from the note that was sounding four beats before
    "phrase motion": 9,  # and eight
    "gap": 17,  # the time since the last onset
    "pace": 7,  # that gap, in fewer classes
    "rest": 4,  # how much of that gap was silence
    "feel": 8,  # whether recent notes fell on triplets, on sixteenths and on off-beat eighths
    "phase": 8,  # the note's place in the beat
    "place": 32,  # its place in four beats
    "strength": 6,  # which of the four beats it is on, or whether it is halfway through one
}
PITCH_FEATURES = tuple(FEATURES)[:BEAT_ECHO]
RHYTHM_FEATURES = tuple(FEATURES)[GAP:]
NOTES_NEEDED = HISTORY + LAGS

cdef struct Note:
    int64_t pitch, onset, length, place

# Where each class but the first begins, closed by a value that nothing reaches.
cdef double NEVER = 1e300
cdef double[9] MOTIONS = [-7, -4, -2, 0, 1, 3, 5, 8, NEVER]
cdef double[5] CONTOURS = [-2, 0, 1, 3, NEVER]
cdef double[8] TOPS = [1, 3, 5, 6, 8, 10, 13, NEVER]
cdef double[17] GAPS = [2, 3, 4, 5, 6, 7, 9, 10, 12, 13, 18, 19, 24, 25, 37, 49, NEVER]
cdef double[7] PACES = [4, 5, 7, 12, 13, 25, NEVER]
cdef double[4] RESTS = [3, 6, 12, NEVER]
cdef int[BEAT] PHASES = [1, 7, 6, 2, 3, 7, 4, 7, 5, 8, 6, 7]  # the rare ones share a class


cdef inline int classify(double value, const double* edges) noexcept nogil:
    cdef int found = 0
    while value >= edges[found]:
        found += 1
    return found + 1


cdef inline int wrapped(int64_t value, int size) noexcept nogil:
    return (value % size + size) % size


cdef inline int interval(int64_t semitones) noexcept nogil:
    return max(-13, min(13, semitones)) + 14


cdef void describe_fifths(int classes, unsigned char* found) noexcept nogil:
    """Find the shortest stretch of the circle of fifths that holds the note and all of `classes`.

    Its two ends tell a pentatonic tune from a diatonic or a chromatic one without naming a key.
    """
    cdef int fifths, previous = 0, widest = 0
    for fifths in range(1, 13):
        if fifths == 12 or classes >> (7 * fifths % 12) & 1:
            if fifths - previous > widest:
                widest = fifths - previous
                found[SHARPS], found[FLATS] = 1 + min(previous, 7), 1 + min(12 - fifths, 7)
            previous = fifths


cdef void describe_pitch(const Note* note, int known, unsigned char* found) noexcept nogil:
    cdef int64_t step = note.pitch - (note - 1).pitch, highest = note.pitch
    cdef int k, classes = 0  # a bit for each recent pitch class, counted in semitones above this note
    found[INTERVAL] = interval(step)
    found[MOTION], found[CONTOUR] = classify(step, MOTIONS), classify(step, CONTOURS)
    if known >= 2:
        found[SKIP] = interval(note.pitch - (note - 2).pitch)
    if known < 3:
        return
    for k in range(1, min(known, RECENT_PITCHES) + 1):
        classes |= 1 << wrapped(note[-k].pitch - note.pitch, 12)
        highest = max(highest, note[-k].pitch)
    found[TOP] = classify(highest - note.pitch, TOPS)
    found[THIRDS] = 1 + ((classes >> 3 & 3) | (classes >> 6 & 12))
    describe_fifths(classes, found)


cdef inline int notes_back(const Note* note, int known, int ticks) noexcept nogil:
    """How many notes back the last onset at least `ticks` earlier lies, or 0 if none is known."""
    cdef int k
    for k in range(1, known + 1):
        if note.onset - note[-k].onset >= ticks:
            return k
    return 0


cdef int echo(const Note* note, int known, int ticks) noexcept nogil:
    """1 if no note began exactly `ticks` earlier, and otherwise more for each way that it was alike."""
    cdef int k = notes_back(note, known, ticks)
    if k and note.onset - note[-k].onset > ticks:
        return 1
    if k == 0 or k == known:  # the interval and the gap of the oldest note are not known
        return UNKNOWN
    return (
        2
        + (note[-k].pitch == note.pitch)
        + 2 * (note[-k].pitch - note[-k - 1].pitch == note.pitch - (note - 1).pitch)
        + 4 * (note[-k].onset - note[-k - 1].onset == note.onset - (note - 1).onset)
    )


cdef int motion_since(const Note* note, int known, int ticks) noexcept nogil:
    cdef int k = notes_back(note, known, ticks)
    return classify(note.pitch - note[-k].pitch, MOTIONS) if k else UNKNOWN


cdef void describe_rhythm(const Note* note, int known, unsigned char* found) noexcept nogil:
    cdef int64_t gap = note.onset - (note - 1).onset, longest = 0
    cdef int k, tick, legato = 0, feel = 0, recent = min(known - 1, RECENT_GAPS)
    found[GAP], found[PACE] = classify(gap, GAPS), classify(gap, PACES)
    found[BEAT_ECHO] = echo(note, known, BEAT)
    found[BAR_ECHO] = echo(note, known, 4 * BEAT)
    found[PHRASE_ECHO] = echo(note, known, 8 * BEAT)
    found[BAR_MOTION] = motion_since(note, known, 4 * BEAT)
    found[PHRASE_MOTION] = motion_since(note, known, 8 * BEAT)
    for k in range(1, recent + 1):
        legato += note[-k - 1].length > 0.65 * (note[-k].onset - note[-k - 1].onset)
        tick = wrapped(note[1 - k].place, BEAT)
        feel |= (tick % 3 != 0) | (tick % 6 == 3) << 1 | (tick == 6) << 2
    for k in range(2, known + 1):
        longest = max(longest, min(note[-k].length, note[1 - k].onset - note[-k].onset))
    # Silence is a rest only from a player who joins most notes and holds long ones. Otherwise it is touch.
    if 2 * legato > recent and longest > 0.55 * min(gap, BEAT):
        found[REST] = classify(gap - (note - 1).length, RESTS) if (note - 1).length <= 0.6 * gap else 1
    if recent >= 3:
        found[FEEL] = 1 + feel


cdef void describe_note(const Note* note, int known, bint metrical, unsigned char* found) noexcept nogil:
    cdef int beat = wrapped(note.place, 4 * BEAT) // BEAT, tick = wrapped(note.place, BEAT)
    if known:
        describe_pitch(note, known, found)
    if metrical:
        found[PHASE], found[PLACE] = PHASES[tick], PHASES[tick] + 8 * beat
        found[STRENGTH] = 1 + (beat if tick == 0 else 4 if tick == 6 else 5)
        if known:
            describe_rhythm(note, known, found)


def describe(const int64_t[:, ::1] notes, Py_ssize_t first, bint metrical):
    cdef Py_ssize_t n, start = max(0, first - LAGS + 1)
    if notes.shape[1] != 4 or not 0 <= first <= notes.shape[0]:
        raise ValueError("a note is its pitch, onset, length and place")
    result = np.zeros((notes.shape[0] - start, LAGS, FEATURE_COUNT), np.uint8)
    cdef unsigned char[:, :, ::1] found = result
    with nogil:
        for n in range(found.shape[0]):
            describe_note(<const Note*>&notes[start + n, 0], min(start + n, HISTORY), metrical, &found[n, 0, 0])
            if n:
                memcpy(&found[n, 1, 0], &found[n - 1, 0, 0], (LAGS - 1) * FEATURE_COUNT)
    return result[first - start :]
