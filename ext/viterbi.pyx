"""The paper's decoder: one output note for each source note, over (tick, degree).

The source state is the outer loop, so that the inner one runs over contiguous later onsets and
vectorises. No back-pointers are kept: the few states of the best path are found again afterwards.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free, malloc

from torus_step cimport DEGREES, PLACES, STATES, step_scores


cdef struct Lattice:
    const float* log_transition
    const float* log_initial
    const int* places
    int bar_ticks


cdef inline void relax(float* best, const float* steps, float score, int count) noexcept nogil:
    cdef int i
    cdef float reached
    for i in range(count):
        reached = score + steps[i]
        best[i] = reached if reached > best[i] else best[i]


cdef void spread(
    const Lattice* lattice, float* best, int state, int tick, float score, int first, int stop
) noexcept nogil:
    """Offer a path that ends in `state` at `tick` to every later note in ticks [first, stop)."""
    cdef int run, gap_ticks
    first = max(first, tick + 1)
    while first < stop:
        gap_ticks = first - tick
        run = 1
        if state >= 0 and gap_ticks <= PLACES:  # contiguous until the circle wraps or the gap is a silence
            run = min(stop - first, PLACES - (state // DEGREES + gap_ticks) % PLACES, PLACES + 1 - gap_ticks)
        relax(
            best + DEGREES * first,
            step_scores(lattice.log_transition, lattice.log_initial, state, gap_ticks, lattice.places[first]),
            score,
            DEGREES * run,
        )
        first += run


cdef float search(
    const Lattice* lattice, const float* pitch_scores, const int* source_ticks, int notes, float onset_weight,
    int start_state, int start_tick, float beam, float* scores, int* bounds, int* path,
) noexcept nogil:
    cdef int width = DEGREES * lattice.bar_ticks
    cdef int reach = <int>min(<double>lattice.bar_ticks, sqrt(beam / (onset_weight + 1e-9)) + 1)
    cdef int n, i, tick, degree, first, stop, chosen = 0
    cdef float top = 0, shift_score, score, best
    cdef float* layer
    cdef float* earlier

    for n in range(notes):
        layer = scores + n * width
        first = max(n, source_ticks[n] - reach)
        stop = min(lattice.bar_ticks - (notes - 1 - n), source_ticks[n] + reach + 1)  # room for the rest
        bounds[2 * n], bounds[2 * n + 1] = first, stop
        for i in range(DEGREES * first, DEGREES * stop):
            layer[i] = -INFINITY
        if n == 0:
            spread(lattice, layer, start_state, start_tick, 0, first, stop)
        else:
            earlier = layer - width
            for i in range(DEGREES * bounds[2 * n - 2], DEGREES * bounds[2 * n - 1]):
                if earlier[i] >= top - beam:
                    tick = i // DEGREES
                    spread(lattice, layer, DEGREES * lattice.places[tick] + i % DEGREES, tick, earlier[i], first, stop)
                else:
                    earlier[i] = -INFINITY
        top = -INFINITY
        for tick in range(first, stop):
            shift_score = -onset_weight * (tick - source_ticks[n]) * (tick - source_ticks[n])
            for degree in range(DEGREES):
                layer[DEGREES * tick + degree] += shift_score + pitch_scores[DEGREES * n + degree]
        for i in range(DEGREES * first, DEGREES * stop):
            if layer[i] > top:
                top, chosen = layer[i], i

    path[notes - 1] = chosen
    for n in range(notes - 2, -1, -1):
        layer = scores + n * width
        best = -INFINITY
        tick, degree = path[n + 1] // DEGREES, path[n + 1] % DEGREES
        for i in range(DEGREES * bounds[2 * n], DEGREES * min(bounds[2 * n + 1], tick)):
            if layer[i] > best - 1:  # no step adds to a score, so the rest cannot win
                score = layer[i] + step_scores(
                    lattice.log_transition, lattice.log_initial,
                    DEGREES * lattice.places[i // DEGREES] + i % DEGREES, tick - i // DEGREES, lattice.places[tick],
                )[degree]
                if score > best:
                    best, chosen = score, i
        path[n] = chosen
    return top


def decode_bar(
    const float[:, ::1] log_transition,
    const float[::1] log_initial,
    const int[::1] places,
    const float[:, ::1] pitch_scores,
    const int[::1] source_ticks,
    float onset_weight,
    int start_state,
    int start_tick,
    float beam,
):
    cdef int notes = source_ticks.shape[0], bar_ticks = places.shape[0], i
    if (log_transition.shape[0], log_transition.shape[1], log_initial.shape[0]) != (STATES, STATES, STATES):
        raise ValueError(f"a torus has {STATES} states")
    if notes == 0 or pitch_scores.shape[0] != notes or pitch_scores.shape[1] != DEGREES:
        raise ValueError(f"expected {DEGREES} pitch scores for each of one or more notes")
    if start_state >= STATES or start_tick >= 0 or not (onset_weight >= 0 and beam > 0):
        raise ValueError("the start must be a state before the bar, and the weight and beam positive")
    for i in range(bar_ticks):
        if not 0 <= places[i] < PLACES:
            raise ValueError(f"place {places[i]} is off the circle")
    for i in range(notes):
        if not (source_ticks[i - 1] if i else -1) < source_ticks[i] < bar_ticks:
            raise ValueError("onsets must increase within the bar")

    cdef Lattice lattice = Lattice(&log_transition[0, 0], &log_initial[0], &places[0], bar_ticks)
    cdef float* scores = <float*>malloc(sizeof(float) * notes * bar_ticks * DEGREES)
    cdef int* path = <int*>malloc(sizeof(int) * 3 * notes)
    cdef float score
    try:
        if scores == NULL or path == NULL:
            raise MemoryError
        with nogil:
            score = search(
                &lattice, &pitch_scores[0, 0], &source_ticks[0], notes, onset_weight,
                start_state, start_tick, beam, scores, path + notes, path,
            )
        return score, [(path[i] // DEGREES, path[i] % DEGREES) for i in range(notes)]
    finally:
        free(scores)
        free(path)
