"""The paper's decoder: one output note for each source note, over (tick, degree).

A first pass over onsets alone says which ticks each note might take, and how a path is likely to fare
after each. Without that outlook a beam favours paths that take long gaps early and run out of bar.

In the main pass the source state is the outer loop, so that the inner one runs over contiguous later
onsets and vectorises. No back-pointers are kept: the best path's few states are found again afterwards.
"""

from libc.math cimport INFINITY
from libc.stdlib cimport free, malloc

from torus_step cimport DEGREES, PLACES, STATES, step_scores


cdef struct Lattice:
    const float* log_transition
    const float* log_initial
    const float* log_gaps
    const float* log_waits
    const float* pitch_scores
    const int* places
    const int* source_ticks
    float* scores  # [note, tick, degree]
    float* outlook  # [note, tick]: the best that the later notes' onsets can score
    int* bounds  # [note, 2]: the ticks that it may take
    float onset_weight, beam
    int notes, ticks


cdef inline void relax(float* best, const float* steps, float score, int count) noexcept nogil:
    cdef int i
    cdef float reached
    for i in range(count):
        reached = score + steps[i]
        best[i] = reached if reached > best[i] else best[i]


cdef inline float shift_score(const Lattice* lattice, int note, int tick) noexcept nogil:
    cdef int ticks = tick - lattice.source_ticks[note]
    return -lattice.onset_weight * ticks * ticks


cdef inline float closing_score(const Lattice* lattice, int tick) noexcept nogil:
    """For no note following the one at `tick` within the bar."""
    return lattice.log_waits[PLACES * lattice.places[tick] + min(lattice.ticks - tick, PLACES) - 1]


cdef void survey(Lattice* lattice, float* scratch) noexcept nogil:
    """Viterbi over onsets alone, backwards for the outlook and then forwards for the bounds."""
    cdef int ticks = lattice.ticks, notes = lattice.notes, n, tick, later, first, stop
    cdef float* gaps = scratch  # [from, to]
    cdef float* arrivals = gaps + ticks * ticks  # [to, from]
    cdef float* reached = arrivals + ticks * ticks
    cdef float* following = reached + ticks
    cdef float* outlook
    cdef float top
    for tick in range(ticks):
        for later in range(tick + 1, ticks):
            gaps[tick * ticks + later] = arrivals[later * ticks + tick] = (
                lattice.log_gaps[PLACES * lattice.places[tick] + min(later - tick, PLACES) - 1]
            )
    for n in range(notes - 1, -1, -1):
        outlook = lattice.outlook + n * ticks
        for tick in range(ticks):
            outlook[tick] = closing_score(lattice, tick) if n == notes - 1 else -INFINITY
        for later in range(n + 1, ticks - (notes - 2 - n) if n < notes - 1 else 0):
            relax(outlook, arrivals + later * ticks, outlook[ticks + later] + shift_score(lattice, n + 1, later), later)
    for tick in range(ticks):
        following[tick] = 0
    for n in range(notes):
        outlook = lattice.outlook + n * ticks
        first, stop, top = n, ticks - (notes - 1 - n), -INFINITY  # leaving room for the other notes
        for tick in range(first, stop):
            reached[tick] = following[tick] + shift_score(lattice, n, tick)
            top = max(top, reached[tick] + outlook[tick])
        while first + 1 < stop and reached[first] + outlook[first] < top - lattice.beam:
            first += 1
        while first + 1 < stop and reached[stop - 1] + outlook[stop - 1] < top - lattice.beam:
            stop -= 1
        lattice.bounds[2 * n], lattice.bounds[2 * n + 1] = first, stop
        for tick in range(ticks):
            following[tick] = -INFINITY
        for tick in range(first, stop):
            relax(following + tick + 1, gaps + tick * ticks + tick + 1, reached[tick], ticks - tick - 1)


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


cdef inline int state_at(const Lattice* lattice, int cell) noexcept nogil:
    return DEGREES * lattice.places[cell // DEGREES] + cell % DEGREES


cdef void forward(Lattice* lattice, int start_state, int start_tick) noexcept nogil:
    cdef int width = DEGREES * lattice.ticks, n, cell, tick, degree, first, stop
    cdef float top = 0, shift
    cdef float* layer
    cdef float* earlier
    cdef const float* outlook
    for n in range(lattice.notes):
        layer = lattice.scores + n * width
        first, stop = lattice.bounds[2 * n], lattice.bounds[2 * n + 1]
        for cell in range(DEGREES * first, DEGREES * stop):
            layer[cell] = -INFINITY
        if n == 0:
            spread(lattice, layer, start_state, start_tick, 0, first, stop)
        else:
            earlier, outlook = layer - width, lattice.outlook + (n - 1) * lattice.ticks
            for cell in range(DEGREES * lattice.bounds[2 * n - 2], DEGREES * lattice.bounds[2 * n - 1]):
                tick = cell // DEGREES
                if earlier[cell] + outlook[tick] >= top - lattice.beam:
                    spread(lattice, layer, state_at(lattice, cell), tick, earlier[cell], first, stop)
                else:
                    earlier[cell] = -INFINITY
        top, outlook = -INFINITY, lattice.outlook + n * lattice.ticks
        for tick in range(first, stop):
            shift = shift_score(lattice, n, tick)
            for degree in range(DEGREES):
                layer[DEGREES * tick + degree] += shift + lattice.pitch_scores[DEGREES * n + degree]
                top = max(top, layer[DEGREES * tick + degree] + outlook[tick])


cdef float backtrack(const Lattice* lattice, int* path) noexcept nogil:
    """Fills in the best path's cells, and returns its score."""
    cdef int n, cell, tick = lattice.ticks, degree = 0
    cdef float score, best, total = 0
    cdef const float* layer
    for n in range(lattice.notes - 1, -1, -1):
        layer = lattice.scores + n * DEGREES * lattice.ticks
        best, path[n] = -INFINITY, DEGREES * n
        for cell in range(DEGREES * lattice.bounds[2 * n], DEGREES * min(lattice.bounds[2 * n + 1], tick)):
            score = layer[cell]
            if n == lattice.notes - 1:
                score += closing_score(lattice, cell // DEGREES)
            elif score > best and tick < lattice.ticks:  # no step adds to a score, so a lower one cannot win
                score += step_scores(
                    lattice.log_transition, lattice.log_initial,
                    state_at(lattice, cell), tick - cell // DEGREES, lattice.places[tick],
                )[degree]
            if score > best:
                best, path[n] = score, cell
        if n == lattice.notes - 1:
            total = best
        tick, degree = path[n] // DEGREES, path[n] % DEGREES
    return total


def decode_bar(
    const float[:, ::1] log_transition,
    const float[::1] log_initial,
    const float[:, ::1] log_gaps,
    const float[:, ::1] log_waits,
    const int[::1] places,
    const float[:, ::1] pitch_scores,
    const int[::1] source_ticks,
    float onset_weight,
    int start_state,
    int start_tick,
    float beam,
):
    cdef int notes = source_ticks.shape[0], ticks = places.shape[0], i
    if not (
        log_transition.shape[0] == log_transition.shape[1] == log_initial.shape[0] == STATES
        and log_gaps.shape[0] == log_gaps.shape[1] == log_waits.shape[0] == log_waits.shape[1] == PLACES
    ):
        raise ValueError(f"a torus has {STATES} states and {PLACES} places")
    if notes == 0 or pitch_scores.shape[0] != notes or pitch_scores.shape[1] != DEGREES or ticks > 1024:
        raise ValueError(f"expected {DEGREES} pitch scores for each of one or more notes, in 1024 ticks at most")
    if start_state >= STATES or start_tick >= 0 or not (onset_weight >= 0 and beam > 0):
        raise ValueError("the start must be a state before the bar, and the weight and beam positive")
    for i in range(ticks):
        if not 0 <= places[i] < PLACES:
            raise ValueError(f"place {places[i]} is off the circle")
    for i in range(notes):
        if not (source_ticks[i - 1] if i else -1) < source_ticks[i] < ticks:
            raise ValueError("onsets must increase within the bar")

    cdef float* floats = <float*>malloc(sizeof(float) * ticks * (notes * (DEGREES + 1) + 2 * ticks + 2))
    cdef int* path = <int*>malloc(sizeof(int) * 3 * notes)
    cdef Lattice lattice
    cdef float score
    try:
        if floats == NULL or path == NULL:
            raise MemoryError
        lattice = Lattice(
            &log_transition[0, 0], &log_initial[0], &log_gaps[0, 0], &log_waits[0, 0], &pitch_scores[0, 0],
            &places[0], &source_ticks[0], floats, floats + notes * ticks * DEGREES, path + notes,
            onset_weight, beam, notes, ticks,
        )
        with nogil:
            survey(&lattice, lattice.outlook + notes * ticks)
            forward(&lattice, start_state, start_tick)
            score = backtrack(&lattice, path)
        return score, [(path[i] // DEGREES, path[i] % DEGREES) for i in range(notes)]
    finally:
        free(floats)
        free(path)
