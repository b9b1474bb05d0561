"""Describes each onset of a piece by the signs that mark beats and bar lines.

An onset is one note, or several struck together. Its row has two halves. The first uses nothing that
comes after the onset, so it is the same live as in a file. The second half looks ahead.
"""

import numpy as np

from libc.math cimport fabs, fmax, fmin, log2, sqrt
from libc.string cimport memset

cdef enum:
    REACH = 48  # no sign looks further than this many onsets, or held notes, either way
    PAST = 94
    AHEAD = 47
    FIGURE = 75  # the signs that `figures` gives
    LONGEST_REPEAT = 24  # onsets
    FAR = 24  # onsets

REACH_ONSETS, PAST_SIGNS, AHEAD_SIGNS = REACH, PAST, AHEAD

cdef struct Onset:
    double time, top_end, low_end, last_end
    float velocity
    int first_note, count, top, low
    float drums[3]
    float classes[12]  # how many notes it has of each pitch class
    float lasting[12]  # the same, weighted by length

cdef int[5] LAGS = [2, 3, 4, 6, 8]  # figures tend to come back after this many onsets
cdef int[7] FIGURES = [2, 3, 4, 6, 8, 12, 16]  # and to be this many onsets long
cdef double[3] MEMORIES = [0.6, 0.85, 0.98]  # the share of a pitch's weight that is left one onset later
cdef double[4] WINDOWS = [0.48, 0.98, 1.48, 1.98]  # seconds; just short of 1 to 4 beats at 120 bpm


cdef inline float clip(double value, double low, double high) noexcept nogil:
    return low if value < low else high if value > high else value


cdef inline float octaves(double seconds) noexcept nogil:
    """A length on a scale from about -1.5 to 1.5."""
    return 0.5 * log2(clip(seconds, 0.03, 4.0) / 0.35)


cdef inline float* spread(float* out, double place, int bins) noexcept nogil:
    """Shares a 1 between the two bins on either side of `place`, and returns the next free sign."""
    place = clip(place, 0, bins - 1.001)
    cdef int below = <int>place
    out[below], out[below + 1] = below + 1 - place, place - below
    return out + bins


cdef inline float* put(float* out, double value) noexcept nogil:
    out[0] = value
    return out + 1


cdef float likeness(const float* a, const float* b) noexcept nogil:
    cdef float both = 0, first = 1e-6, second = 1e-6
    cdef int i
    for i in range(12):
        both += a[i] * b[i]
        first += a[i] * a[i]
        second += b[i] * b[i]
    return both / sqrt(first * second)


cdef float triad_share(const float* classes) noexcept nogil:
    """The largest share of these pitch classes that one major or minor triad holds."""
    cdef float best = 0, total = 1e-6, third
    cdef int i
    for i in range(12):
        total += classes[i]
        third = max(classes[(i + 3) % 12], classes[(i + 4) % 12])
        best = max(best, classes[i] + third + classes[(i + 7) % 12])
    return best / total


cdef int gather(Onset* at, int room, int step, double seconds, bint lasting, float* out) noexcept nogil:
    """Sums the pitch classes from `at` on (step 1) or before it (step -1). Returns the lowest other pitch."""
    cdef int k, i, lowest = 127
    cdef Onset* other
    cdef const float* classes
    memset(out, 0, 12 * sizeof(float))
    for k in range(step < 0, min(room, REACH) + 1):
        other = at + k * step
        if fabs(other.time - at.time) > seconds + 0.04 * (step < 0):
            break
        classes = &other.lasting[0] if lasting else &other.classes[0]
        for i in range(12):
            out[i] += classes[i]
        if k:
            lowest = min(lowest, other.low)
    return lowest


cdef float* put_degree(float* out, const float* classes, int pitch) noexcept nogil:
    """How much of the music lies on this pitch, and a third, fourth and fifth above it."""
    cdef float total = 1e-6
    cdef int i
    for i in range(12):
        total += classes[i]
    out = put(out, 4 * classes[pitch % 12] / total)
    out = put(out, 4 * (classes[(pitch + 3) % 12] + classes[(pitch + 4) % 12]) / total)
    out = put(out, 4 * classes[(pitch + 5) % 12] / total)
    return put(out, 4 * classes[(pitch + 7) % 12] / total)


cdef float* put_waits(float* out, Onset* at, int room, int step) noexcept nogil:
    """How far it is to the nearest onset that is as low, as high, as full, and that has the same bass."""
    cdef double low = 4, high = 4, full = 4, same = 4, seconds
    cdef Onset* other
    cdef int k
    for k in range(min(room, REACH), 0, -1):
        other = at + k * step
        seconds = fabs(other.time - at.time)
        low = seconds if other.low <= at.low + 2 else low
        high = seconds if other.top >= at.top else high
        full = seconds if other.count >= at.count else full
        same = seconds if other.low == at.low else same
    return put(put(put(put(out, octaves(low)), octaves(high)), octaves(full)), octaves(same))


cdef float* put_step(float* out, int semitones) noexcept nogil:
    out = put(put(out, clip(semitones / 5.0, -2, 2)), (semitones > 0) - (semitones < 0))
    out = put(put(out, semitones == 0), abs(semitones) == 1)
    return put(put(out, abs(semitones) > 2), semitones % 12 == 5 or semitones % 12 == -7)


cdef void look_back(Onset* at, int room, const double[:, ::1] notes, float* out) noexcept nogil:
    cdef Onset* before = at - min(room, 1)
    cdef Onset* other
    cdef double gap = at.time - before.time if room else 4.0, usual = 0, loud = 0, middle = 0
    cdef double earlier = before.time - (before - 1).time if room > 1 else gap
    cdef double released = at.time - 4, longest = 0, end
    cdef int k, held = 0, held_below = 0, held_above = 0, ended = 0, recent = min(room, 12), lowest
    cdef float classes[12]
    for k in range(1, recent + 1):
        other = at - k
        usual += octaves((other + 1).time - other.time) / recent
        loud += (at.velocity - other.velocity) / recent
        middle += (at.top - other.top) / <double>recent
    out = spread(out, 2 * log2(clip(gap, 0.04, 4) / 0.05), 12)
    out = spread(out, 4 + 2 * log2(clip(gap / earlier, 0.1, 10)), 9)
    out = put(put(put(out, room == 0), octaves(gap)), 2 * (octaves(gap) - usual))
    out = put(put(out, clip(loud / 12, -2, 2)), clip((at.velocity - before.velocity) / 15, -2, 2))
    out = put(put(put(out, log2(1 + min(at.count, 8)) - 1), at.count > 1), clip(middle / 7, -2, 2))
    out = put(put(out, (at.top - 68) / 12.0), (at.low - 60) / 12.0)
    out = put_step(put_step(out, at.top - before.top), at.low - before.low)
    out = put_waits(out, at, room, -1)

    for k in range(max(at.first_note - REACH, 0), at.first_note):
        if notes[k, 2] < 0:
            continue
        end = fmin(notes[k, 1], at.time)
        released = fmax(released, end)
        if notes[k, 1] > at.time:
            held += 1
            held_below |= notes[k, 2] < at.low
            held_above |= notes[k, 2] > at.top
        elif end > at.time - 0.12:
            ended += 1
            longest = fmax(longest, end - notes[k, 0])
    out = put(put(put(out, min(held, 4) / 2.0), held_below), held_above)
    out = put(put(put(out, min(ended, 4) / 2.0), octaves(longest)), clip((at.time - released) / gap, 0, 1))

    for k in range(0, 4, 3):
        lowest = gather(at, room, -1, WINDOWS[k], False, classes)
        out = put(put(out, 2 * likeness(at.classes, classes) - 1), clip((lowest - at.low) / 7.0, -2, 1))
        out = put(out, 2 * triad_share(classes) - 1)
    gather(at, room, -1, 30, False, classes)
    out = put_degree(put_degree(out, classes, at.low), classes, at.top)
    out = put(out, triad_share(at.classes) < 0.99)
    for k in range(5):
        if room > LAGS[k]:
            other = at - LAGS[k]
            out[0] = at.top == other.top
            out[1] = abs(at.top - before.top - other.top + (other - 1).top) <= 1
            out[2] = fabs(log2(gap / (other.time - (other - 1).time))) < 0.25
            out[3] = octaves(at.time - other.time)
        out += 4
    for k in range(3):
        out = put(out, at.drums[k])


cdef void look_ahead(Onset* at, int behind, int room, float* out) noexcept nogil:
    cdef Onset* after = at + min(room, 1)
    cdef double gap = after.time - at.time if room else at.last_end - at.time + 0.01
    cdef double before = at.time - (at - 1).time if behind else gap
    cdef float past[12]
    cdef float coming[12]
    cdef int k, lowest
    out = put(put(put(out, room == 0), octaves(gap)), clip(log2(gap / before), -2, 2))
    out = put(put(out, octaves(at.top_end - at.time)), octaves(at.low_end - at.time))
    out = put(out, log2(clip((at.last_end - at.time) / gap, 0.25, 8)) / 2)
    out = put(out, clip((at.velocity - after.velocity) / 15, -2, 2))
    out = put_waits(put_step(out, after.top - at.top), at, room, 1)
    for k in range(4):
        gather(at, behind, -1, WINDOWS[k], True, past)
        lowest = gather(at, room, 1, WINDOWS[k], True, coming)
        out = put(put(out, 3 * likeness(past, coming) - 1.5), 4 * triad_share(coming) - 3)
        out = put(put(out, clip((lowest - at.low) / 7.0, -2, 1)), 2 * likeness(at.classes, coming) - 1)
        if k == 1:
            out = put_degree(out, coming, at.low)
    gather(at, room, 1, 30, True, coming)
    put_degree(put_degree(out, coming, at.low), coming, at.top)


cdef void add_note(Onset* onset, double end, int pitch, float velocity) noexcept nogil:
    onset.velocity = max(onset.velocity, velocity)
    if pitch < 0:  # General MIDI's bass drums and crashes, its snares and clap, and the rest
        pitch = -1 - pitch
        onset.drums[0 if pitch in (35, 36, 49, 57) else 1 if 37 <= pitch <= 40 else 2] = 1
        return
    if not onset.count or pitch > onset.top:
        onset.top, onset.top_end = pitch, end
    if not onset.count or pitch < onset.low:
        onset.low, onset.low_end = pitch, end
    onset.count += 1
    onset.last_end = fmax(onset.last_end, end)
    onset.classes[pitch % 12] += 1
    onset.lasting[pitch % 12] += 0.05 + clip(end - onset.time, 0, 0.6)


def group(const double[:] times, double together):
    """The index of each onset's first note. A note within `together` of that one belongs to it."""
    firsts = np.empty(times.shape[0], dtype=np.int64)
    cdef long long[::1] out = firsts
    cdef Py_ssize_t note, count = 0
    for note in range(times.shape[0]):
        if not count or times[note] - times[out[count - 1]] > together:
            out[count] = note
            count += 1
    return firsts[:count]


def describe(
    const double[:, ::1] notes, const long long[::1] firsts, const double[:, ::1] pedals, bint last_only=False
):
    """A row of signs for each onset, or for the last one only.

    `notes` has rows of onset, end, pitch and velocity in order of onset, and a drum's pitch is -1 less
    its key. `firsts` is what `group` gives. `pedals` has rows of the times of a press and its release.
    """
    cdef Py_ssize_t count = firsts.shape[0], i, note, pedal = 0
    table, starts = np.asarray(notes), np.asarray(firsts)
    if notes.shape[1] != 4 or pedals.shape[1] != 2 or not (abs(table[:, 2]) <= 128).all():
        raise ValueError("notes need four columns, the third a pitch, and pedals need two")
    if not count or starts[0] < 0 or starts[count - 1] >= notes.shape[0] or (np.diff(starts) <= 0).any():
        raise ValueError("firsts must be rising indices of notes")
    times = table[starts, 0]
    if not (np.isfinite(times).all() and (times[1:] > times[:count - 1]).all()):
        raise ValueError("the onsets' times must rise")
    cdef unsigned char[::1] memory = np.zeros(count * sizeof(Onset), dtype=np.uint8)
    cdef Onset* onsets = <Onset*>&memory[0]
    cdef Onset* at
    cdef Py_ssize_t skipped = count - 1 if last_only else 0
    signs = np.zeros((count - skipped, PAST + AHEAD), dtype=np.float32)
    cdef float[:, ::1] out = signs
    cdef float* row
    cdef double before
    with nogil:
        for i in range(count):
            at = onsets + i
            at.first_note = firsts[i]
            at.time = at.top_end = at.low_end = at.last_end = notes[firsts[i], 0]
            at.top = (at - 1).top if i else 60  # an onset of drums alone keeps these
            at.low = (at - 1).low if i else 60
            for note in range(firsts[i], firsts[i + 1] if i + 1 < count else notes.shape[0]):
                add_note(at, notes[note, 1], <int>notes[note, 2], notes[note, 3])
        for i in range(skipped, count):
            at, row = onsets + i, &out[i - skipped, 0]
            look_back(at, i, notes, row)
            look_ahead(at, i, count - 1 - i, row + PAST)
            while pedal < pedals.shape[0] and pedals[pedal, 0] <= at.time:
                pedal += 1
            before = (at - 1).time if i else at.time - 1
            if pedal:
                row[PAST - 3] = pedals[pedal - 1, 1] > at.time
                row[PAST - 2] = pedals[pedal - 1, 0] > before
                row[PAST - 1] = before < pedals[pedal - 1, 1] <= at.time
                row[PAST + AHEAD - 2] = fabs(pedals[pedal - 1, 1] - at.time - 0.03) < 0.1
            if pedal < pedals.shape[0]:
                row[PAST + AHEAD - 1] = fmax(1 - fabs(pedals[pedal, 0] - at.time - 0.13) / 0.2, 0)
    return signs


cdef inline int pitch_class(double semitones) noexcept nogil:
    return (<int>semitones % 12 + 12) % 12


cdef double repeat_length(
    const double* times, const double* tops, Py_ssize_t new, Py_ssize_t old
) noexcept nogil:
    """How many of the onsets that lead up to these two are alike, as far back as the second that is not.

    One counts 1 if it has the same pitch and about the same gap, and a half for only the same step and gap.
    """
    cdef Py_ssize_t back, a, b
    cdef int misses = 0
    cdef double length = 0, gap, old_gap
    for back in range(min(old, LONGEST_REPEAT)):
        a, b = new - back, old - back
        gap, old_gap = times[a] - times[a - 1], times[b] - times[b - 1]
        if fabs(gap - old_gap) > 0.04 + 0.12 * (gap + old_gap):
            misses += 1
        elif tops[a] == tops[b]:
            length += 1
        elif fabs(tops[a] - tops[a - 1] - tops[b] + tops[b - 1]) <= 1:
            length += 0.5
        else:
            misses += 1
        if misses == 2 or (misses and not back):
            break
    return length


cdef void put_figures(float* out, const double* times, const double* tops, Py_ssize_t at) noexcept nogil:
    """The recent pitches as intervals from this one, then signs of the figures that may end here."""
    cdef float last[12]
    cdef float before[12]
    cdef Py_ssize_t k, back, size
    cdef double weight
    for k in range(3):
        weight = 3 * (1 - MEMORIES[k])
        for back in range(1, min(at, REACH) + 1):
            out[pitch_class(tops[at] - tops[at - back])] += weight
            weight *= MEMORIES[k]
        out += 12
    for k in range(7):
        size = FIGURES[k]
        memset(last, 0, sizeof(last))
        memset(before, 0, sizeof(before))
        for back in range(min(at + 1, size)):
            last[pitch_class(tops[at - back])] += 1
        for back in range(size, min(at + 1, 2 * size)):
            before[pitch_class(tops[at - back])] += 1
        out[0], out[1] = 4 * triad_share(last) - 3, 2 * likeness(last, before) - 1
        if at >= size:
            out[2] = clip((tops[at] - tops[at - size]) / 4, -2, 2)
            out[3] = repeat_length(times, tops, at, at - size) / 8
            out[4] = last[pitch_class(tops[at - size + 1])] / size
        out += 5


def figures(const double[::1] times, const double[::1] tops, Py_ssize_t first=0):
    """For each onset from `first` on: signs of the figures in the top line, and two onsets that it repeats.

    Those are the earlier onset that was led up to most alike, and the same among those far back.
    """
    if times.shape[0] != tops.shape[0] or not 0 <= first < times.shape[0]:
        raise ValueError("there must be a pitch for each time, and `first` must be one of them")
    signs = np.zeros((times.shape[0] - first, FIGURE), dtype=np.float32)
    sources = np.zeros((times.shape[0] - first, 2), dtype=np.int64)
    cdef float[:, ::1] out = signs
    cdef long long[:, ::1] source = sources
    cdef Py_ssize_t new, old, row
    cdef double length, longest, longest_far
    with nogil:
        for new in range(first, times.shape[0]):
            row, longest, longest_far = new - first, 0, 0
            put_figures(&out[row, 4], &times[0], &tops[0], new)
            for old in range(1, new - 3):
                length = repeat_length(&times[0], &tops[0], new, old)
                if length >= longest:
                    source[row, 0], longest = old, length
                if length > longest_far and new - old > FAR:
                    source[row, 1], longest_far = old, length
            out[row, 0], out[row, 1] = sqrt(longest / 8), sqrt(longest_far / 8)
            out[row, 2], out[row, 3] = log2(new - source[row, 0] + 1) / 4, source[row, 0] == source[row, 1]
    return signs, sources
