"""Reads one bar's onsets as ticks, under every pairing of a rhythmic feel with a player's touch.

A state is the ticks of two neighbouring notes, so that the prior sees the previous gap and a
note's timing error can lean on the last one's. A forward pass weighs each pairing, and a Viterbi
pass then reads the bar with the likeliest touch and the blend of feels that goes with it.
"""

from libc.math cimport ceil, exp, floor, fmax, fmin, log
from libc.string cimport memcpy, memset

cdef enum:
    BEAT = 12
    PREVIOUS_GAPS = BEAT + 2
    GAPS = 2 * BEAT + 1
    FEELS = 8
    WIDTH = 8  # the most ticks tried for a note
    NOTES = 96
    TOUCHES = 16

MAX_NOTES = NOTES
PRIOR_SHAPE = (BEAT, PREVIOUS_GAPS, GAPS, FEELS)


cdef struct Reading:
    const double* prior
    int count  # with the two notes before the bar, which come first and have one tick each
    double onsets[NOTES + 2]
    int first[NOTES + 2]
    int width[NOTES + 2]
    int bar_ticks
    double sigma, carry, stray


cdef inline int gap_class(int gap) noexcept nogil:
    """Long gaps lose whole beats, which keeps the place where they land."""
    return gap if gap <= BEAT else BEAT + 1 + (gap - 1) % BEAT


cdef inline int phase(int tick) noexcept nogil:
    return (tick % BEAT + BEAT) % BEAT


cdef inline const double* feels(const Reading* r, int before, int tick, int after) noexcept nogil:
    cdef int previous = min(tick - before, PREVIOUS_GAPS - 1)
    return r.prior + ((phase(tick) * PREVIOUS_GAPS + previous) * GAPS + gap_class(after - tick)) * FEELS


cdef void take_touch(Reading* r, const double* touch) noexcept nogil:
    r.sigma, r.carry, r.stray = touch[0], touch[1], touch[2]
    cdef double reach = fmin(0.5 * (WIDTH - 1), 0.5 + r.sigma * (3 + 2 * r.carry))
    cdef int n, last
    for n in range(2, r.count):
        r.first[n] = max(0, min(r.bar_ticks - 1, <int>ceil(r.onsets[n] - reach)))
        last = max(0, min(r.bar_ticks - 1, <int>floor(r.onsets[n] + reach)))
        r.width[n] = max(1, min(WIDTH, last - r.first[n] + 1))


cdef inline double timing(const Reading* r, int n, int before, int tick) noexcept nogil:
    """The density of note n's error: Student's t with 7 degrees of freedom, over a floor for strays."""
    cdef double z = (r.onsets[n] - tick - r.carry * (r.onsets[n - 1] - before)) / r.sigma
    cdef double fall = 1 / (1 + z * z / 7)
    return 0.385 / r.sigma * fall * fall * fall * fall + r.stray


cdef double weigh(const Reading* r, double* weights) noexcept nogil:
    """Multiply each feel's weight by the bar's likelihood, less a common factor whose log is returned."""
    cdef double mass[WIDTH][WIDTH][FEELS]
    cdef double following[WIDTH][WIDTH][FEELS]
    cdef double reached[FEELS]
    cdef double opening[FEELS]
    cdef const double* step
    cdef double log_scale = 0, total, usual, density
    cdef int n, h, i, j, f, tick, after
    memcpy(mass[0][0], weights, sizeof(reached))
    for n in range(2, r.count):
        total = 1e-300
        for i in range(r.width[n - 1]):
            tick = r.first[n - 1] + i
            for j in range(r.width[n]):
                after = r.first[n] + j
                memset(reached, 0, sizeof(reached))
                if after >= tick:
                    for h in range(min(r.width[n - 2], tick - r.first[n - 2] + 1)):
                        # How the last bar was read must not count for or against a feel, or a wrong
                        # reading would confirm itself for ever. So the step over the line is the same
                        # in all feels, and the next one is taken to have no previous gap.
                        step = feels(r, tick if n == 3 else r.first[n - 2] + h, tick, after)
                        if n == 2:
                            usual = 0
                            for f in range(FEELS):
                                usual += step[f] / FEELS
                            for f in range(FEELS):
                                opening[f] = usual
                            step = opening
                        for f in range(FEELS):
                            reached[f] += mass[h][i][f] * step[f]
                density = timing(r, n, tick, after)
                for f in range(FEELS):
                    following[i][j][f] = reached[f] * density
                    total += following[i][j][f]
        log_scale += log(total)
        total = 1 / total
        for i in range(r.width[n - 1]):
            for j in range(r.width[n]):
                for f in range(FEELS):
                    mass[i][j][f] = following[i][j][f] * total
    memset(weights, 0, sizeof(reached))
    for i in range(r.width[r.count - 2]):
        for j in range(r.width[r.count - 1]):
            for f in range(FEELS):
                weights[f] += mass[i][j][f]
    return log_scale


cdef void decode(const Reading* r, const double* weights, int* ticks) noexcept nogil:
    cdef double best[WIDTH][WIDTH]
    cdef double following[WIDTH][WIDTH]
    cdef unsigned char back[NOTES + 2][WIDTH][WIDTH]
    cdef const double* step
    cdef double score, top
    cdef int n, h, i, j, f, tick, after, top_i = 0, top_j = 0
    best[0][0] = 1
    for n in range(2, r.count):
        top, top_i, top_j = 1e-300, 0, 0
        for i in range(r.width[n - 1]):
            tick = r.first[n - 1] + i
            for j in range(r.width[n]):
                after = r.first[n] + j
                following[i][j] = back[n][i][j] = 0
                if after < tick:
                    continue
                for h in range(min(r.width[n - 2], tick - r.first[n - 2] + 1)):
                    step = feels(r, r.first[n - 2] + h, tick, after)
                    score = 0
                    for f in range(FEELS):
                        score += weights[f] * step[f]
                    if score * best[h][i] > following[i][j]:
                        following[i][j], back[n][i][j] = score * best[h][i], h
                following[i][j] *= timing(r, n, tick, after)
                if following[i][j] > top:
                    top, top_i, top_j = following[i][j], i, j
        for i in range(r.width[n - 1]):
            for j in range(r.width[n]):
                best[i][j] = following[i][j] / top
    for n in range(r.count - 1, 1, -1):
        ticks[n] = r.first[n] + top_j
        top_i, top_j = back[n][top_i][top_j], top_i


def read_bar(
    const double[:, :, :, ::1] prior,
    const double[:, ::1] touches,
    double[:, ::1] belief,
    onset_ticks,
    int bar_ticks,
    int last_tick,
    int last_gap,
    double last_error,
):
    cdef Reading r
    cdef double log_scales[TOUCHES]
    cdef double weights[FEELS]
    cdef int ticks[NOTES + 2]
    cdef double total, top = -1e300, touch_total, best_total = 0
    cdef int n, t, f, best = 0
    if (
        (prior.shape[0], prior.shape[1], prior.shape[2], prior.shape[3]) != PRIOR_SHAPE
        or (touches.shape[0], touches.shape[1], belief.shape[1]) != (belief.shape[0], 3, FEELS)
        or not (0 < touches.shape[0] <= TOUCHES and 0 < len(onset_ticks) <= NOTES)
        or not (bar_ticks > 0 and -9999 < last_tick <= 0 <= last_gap < 9999)
    ):
        raise ValueError("read_bar was given tables or notes of the wrong size")
    r.prior, r.bar_ticks, r.count = &prior[0, 0, 0, 0], bar_ticks, len(onset_ticks) + 2
    r.first[0], r.first[1], r.width[0], r.width[1] = last_tick - last_gap, last_tick, 1, 1
    r.onsets[1] = last_tick + last_error
    for n in range(2, r.count):
        r.onsets[n] = fmin(fmax(onset_ticks[n - 2], r.onsets[n - 1] if n > 2 else -BEAT), bar_ticks + BEAT)

    with nogil:
        for t in range(touches.shape[0]):
            total = 0
            for f in range(FEELS):
                total += belief[t, f]
            log_scales[t] = -1e300
            if total > 0:
                take_touch(&r, &touches[t, 0])
                log_scales[t] = weigh(&r, &belief[t, 0])
            top = fmax(top, log_scales[t])
        total = 0
        for t in range(touches.shape[0]):
            touch_total = exp(log_scales[t] - top)
            total += touch_total
            if touch_total > best_total:
                best, best_total = t, touch_total
        for f in range(FEELS):
            weights[f] = belief[best, f]
        for t in range(touches.shape[0]):
            touch_total = exp(log_scales[t] - top) / total
            for f in range(FEELS):
                belief[t, f] *= touch_total
        take_touch(&r, &touches[best, 0])
        decode(&r, weights, ticks)
    return tuple([ticks[n] for n in range(2, r.count)])
