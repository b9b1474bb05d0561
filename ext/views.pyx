"""Describes each note by small whole numbers, and finds its cell in each view's table.

A feature looks at its note and at most HISTORY notes before it, so that a stream and a whole tune
give the same answer. None depends on the key or the octave. UNKNOWN stands for too few notes yet.
"""

from libc.stdint cimport int64_t

import numpy as np

cdef enum:
    UNKNOWN = -1
    BEAT = 12
    HISTORY = 32
    LAGS = 4  # a view may look at the features of a note and of the three before it

cdef enum:
    INTERVAL, MOTION, DEGREE, NEIGHBOURS, RETURN, HEIGHT, RANGE
    GAP, PACE, REST, VARIETY, FEEL, PHASE, PLACE, STRENGTH, BEAT_ECHO, BAR_ECHO, PHRASE_ECHO
    FEATURE_COUNT

# Each feature's name and number of values, in the order above. Those from "gap" on need the rhythm.
FEATURES = {
    "interval": 27,
    "motion": 9,
    "degree": 12,
    "neighbours": 16,
    "return": 8,
    "height": 11,
    "range": 8,
    "gap": 17,
    "pace": 7,
    "rest": 4,
    "variety": 5,
    "feel": 8,
    "phase": 8,
    "place": 32,
    "strength": 6,
    "beat echo": 9,
    "bar echo": 9,
    "phrase echo": 9,
}
NOTES_NEEDED = HISTORY + LAGS

cdef struct Note:
    int64_t pitch, onset, length, place

# Where each class but the first begins, closed by a value that nothing reaches.
cdef double NEVER = 1e300
cdef double[9] MOTIONS = [-7, -4, -2, 0, 1, 3, 5, 8, NEVER]
cdef double[7] RETURNS = [2, 3, 4, 5, 7, 9, NEVER]
cdef double[11] HEIGHTS = [-10, -7, -4, -2, -0.5, 0.5, 2, 4, 7, 10, NEVER]
cdef double[8] RANGES = [3, 5, 6, 8, 10, 13, 17, NEVER]
cdef double[17] GAPS = [2, 3, 4, 5, 6, 7, 9, 10, 12, 13, 18, 19, 24, 25, 37, 49, NEVER]
cdef double[7] PACES = [4, 5, 7, 12, 13, 25, NEVER]
cdef double[4] RESTS = [3, 6, 12, NEVER]
cdef double[5] VARIETIES = [0.01, 0.25, 0.5, 0.75, NEVER]
cdef int[BEAT] PHASES = [0, 6, 5, 1, 2, 6, 3, 6, 4, 7, 5, 6]  # the rare ones share a class
cdef int[12] DIATONIC = [4, 0, 4, 0, 4, 3, 0, 4, 0, 4, 0, 3]  # the five notes of the pentatonic weigh most


cdef inline int rank(double value, const double* edges) noexcept nogil:
    cdef int found = 0
    while value >= edges[found]:
        found += 1
    return found


cdef inline int wrapped(int64_t value, int size) noexcept nogil:
    return (value % size + size) % size


cdef int degree(const Note* note, int known) noexcept nogil:
    """Semitones above the major tonic of the seven-note scale that best fits the recent notes."""
    cdef int heard[24]
    cdef int k, step, fit, best = 0, best_fit = -1
    heard[:] = [0] * 24
    for k in range(known + 1):
        step = wrapped(note[-k].pitch - note.pitch, 12)
        heard[step] += HISTORY + 4 - k
        heard[step + 12] = heard[step]
    for k in range(12):
        fit = 0
        for step in range(12):
            fit += DIATONIC[step] * heard[12 - k + step]
        if fit > best_fit:
            best, best_fit = k, fit
    return best


cdef void describe_pitch(const Note* note, int known, int* found) noexcept nogil:
    cdef int64_t step = note.pitch - (note - 1).pitch, total = 0, low = note.pitch, high = note.pitch
    cdef int k, classes = 0, back = 0, recent = min(known, 16)
    found[INTERVAL] = max(-13, min(13, step)) + 13
    found[MOTION] = rank(step, MOTIONS)
    if known < 3:
        return
    for k in range(recent, 0, -1):
        classes |= 1 << wrapped(note[-k].pitch - note.pitch, 12)
        total, low, high = total + note[-k].pitch, min(low, note[-k].pitch), max(high, note[-k].pitch)
        if note[-k].pitch == note.pitch:
            back = k
    found[DEGREE] = degree(note, known)
    # Whether its own pitch class, the semitones on either side and the tritone were lately heard.
    found[NEIGHBOURS] = (classes & 3) | (classes >> 9 & 4) | (classes >> 3 & 8)
    found[RETURN] = rank(back, RETURNS) if back else 7
    found[HEIGHT] = rank(note.pitch - <double>total / recent, HEIGHTS)
    found[RANGE] = rank(high - low, RANGES)


cdef int echo(const Note* note, int known, int ticks) noexcept nogil:
    """Whether a note began this long before, and had the same pitch, interval or gap."""
    cdef int k = 1
    while k <= known and note.onset - note[-k].onset < ticks:
        k += 1
    if k > known or (k == known and note.onset - note[-k].onset == ticks):
        return UNKNOWN
    if note.onset - note[-k].onset > ticks:
        return 0
    return (
        1
        + (note[-k].pitch == note.pitch)
        + 2 * (note[-k].pitch - note[-k - 1].pitch == note.pitch - (note - 1).pitch)
        + 4 * (note[-k].onset - note[-k - 1].onset == note.onset - (note - 1).onset)
    )


cdef void describe_rhythm(const Note* note, int known, int* found) noexcept nogil:
    cdef int64_t gap = note.onset - (note - 1).onset, earlier, longest = 0
    cdef int k, tick, legato = 0, changes = 0, feel = 0, recent = min(known - 1, 10)
    found[GAP], found[PACE] = rank(gap, GAPS), rank(gap, PACES)
    found[BEAT_ECHO] = echo(note, known, BEAT)
    found[BAR_ECHO] = echo(note, known, 4 * BEAT)
    found[PHRASE_ECHO] = echo(note, known, 8 * BEAT)
    if not recent:
        return
    for k in range(1, recent + 1):
        earlier = note[-k].onset - note[-k - 1].onset
        legato += note[-k - 1].length > 0.65 * earlier
        changes += earlier != note[1 - k].onset - note[-k].onset
        tick = wrapped(note[1 - k].place, BEAT)
        feel |= (tick % 3 != 0) | (tick % 6 == 3) << 1 | (tick == 6) << 2
    for k in range(2, known + 1):
        longest = max(longest, min(note[-k].length, note[1 - k].onset - note[-k].onset))
    # Silence is a rest only from a player who joins most notes and holds long ones. Otherwise it is touch.
    if 2 * legato > recent and longest > 0.55 * min(gap, BEAT):
        found[REST] = rank(gap - (note - 1).length, RESTS) if (note - 1).length <= 0.6 * gap else 0
    if recent >= 3:
        found[VARIETY], found[FEEL] = rank(<double>changes / recent, VARIETIES), feel


cdef void describe(const Note* note, int known, bint metrical, int* found) noexcept nogil:
    cdef int k, beat = wrapped(note.place, 4 * BEAT) // BEAT, tick = wrapped(note.place, BEAT)
    for k in range(FEATURE_COUNT):
        found[k] = UNKNOWN
    if known:
        describe_pitch(note, known, found)
    if metrical:
        found[PHASE], found[PLACE] = PHASES[tick], PHASES[tick] + 8 * beat
        found[STRENGTH] = beat if tick == 0 else 4 if tick == 6 else 5
        if known:
            describe_rhythm(note, known, found)


def find_cells(
    const int64_t[:, ::1] notes, Py_ssize_t first, bint metrical,
    const int[:, :, ::1] terms, const int[::1] offsets,
):
    cdef int features[LAGS][FEATURE_COUNT]
    cdef Py_ssize_t n, view, term
    cdef int cell, value
    if notes.shape[1] != 4 or not 0 <= first <= notes.shape[0]:
        raise ValueError("a note is its pitch, onset, length and place")
    if terms.shape[0] != offsets.shape[0] or terms.shape[2] != 3:
        raise ValueError("a view is an offset and terms of feature, lag and stride")
    result = np.empty((notes.shape[0] - first, terms.shape[0]), np.intc)
    cdef int[:, ::1] cells = result
    with nogil:
        for n in range(max(0, first - LAGS + 1), notes.shape[0]):
            describe(<const Note*>&notes[n, 0], min(n, HISTORY), metrical, features[n % LAGS])
            for view in range(terms.shape[0] if n >= first else 0):
                cell = offsets[view]
                for term in range(terms.shape[1]):
                    value = UNKNOWN
                    if 0 <= terms[view, term, 0] < FEATURE_COUNT and 0 <= terms[view, term, 1] <= n:
                        value = features[(n - terms[view, term, 1]) % LAGS][terms[view, term, 0]]
                    if term == 0 and value == UNKNOWN:
                        cell = UNKNOWN
                        break
                    cell += (value + (term > 0)) * terms[view, term, 2]
                cells[n - first, view] = cell
    return result
