# How both decoders read a torus table. A state is 12 * place + degree.

cdef enum:
    PLACES = 48
    DEGREES = 12
    STATES = 576


cdef inline const float* step_scores(
    const float* log_transition, const float* log_initial, int from_state, int gap_ticks, int to_place
) noexcept nogil:
    """The twelve degrees' scores for a note `gap_ticks` after `from_state`; after a silence, afresh."""
    if from_state < 0 or gap_ticks > PLACES:
        return log_initial + DEGREES * to_place
    return log_transition + STATES * from_state + DEGREES * ((from_state // DEGREES + gap_ticks) % PLACES)
