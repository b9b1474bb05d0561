# The figures that a style's habits count, and where each family lies in one flat vector.

cdef enum:
    GAPS = 49  # 1 to 48 ticks; 0 stands for any longer silence
    PACES = 16  # classes of gap, for use as context
    INTERVALS = 27  # an octave down to an octave up, and one more each way for anything wider
    UNISON = 13
    
    # How a step goes on from the two before it.
    ONWARD = 0
    REVERSE = 1
    RETURN = 2  # to the note before
    SEE_SAW = 3  # a return after a return
    REPEAT = 4
    DRUMMING = 6  # a third repeat running
    TURNS = 7

    GAP = 0
    PACE_PAIR = GAP + GAPS
    PLACE_PACE = PACE_PAIR + PACES * PACES
    INTERVAL = PLACE_PACE + 48 * PACES
    INTERVAL_PAIR = INTERVAL + INTERVALS
    PACE_INTERVAL = INTERVAL_PAIR + INTERVALS * INTERVALS
    TURN = PACE_INTERVAL + PACES * INTERVALS
    DEGREE = TURN + TURNS
    DEGREE_PAIR = DEGREE + 12
    FIGURES = DEGREE_PAIR + 12 * 12


cdef inline int gap_code(int gap_ticks) noexcept nogil:
    return gap_ticks if 0 < gap_ticks < GAPS else 0


cdef inline int pace_code(int gap_ticks) noexcept nogil:
    """Exact up to 9 ticks, then 10-11, 12, 13-17, 18-23, 24 and 25-36; 0 for anything longer."""
    if gap_ticks <= 0 or gap_ticks > 36:
        return 0
    if gap_ticks < 10:
        return gap_ticks
    return 10 + (gap_ticks > 11) + (gap_ticks > 12) + (gap_ticks > 17) + (gap_ticks > 23) + (gap_ticks > 24)


cdef inline int interval_code(int semitones) noexcept nogil:
    return UNISON + max(-UNISON, min(UNISON, semitones))


cdef inline int turn_code(int earlier, int last, int interval) noexcept nogil:
    if interval == UNISON:
        return REPEAT + (last == UNISON) + (last == earlier == UNISON)
    if interval + last == 2 * UNISON:
        return SEE_SAW if earlier == interval else RETURN
    return REVERSE if (interval - UNISON) * (last - UNISON) < 0 else ONWARD
