# The elastic decoder's language model: the torus, the style's habits, and a few rules of line.

cdef inline float noise(uint32_t seed, int tick, int salt) noexcept nogil:
    """A hash with mean 0 and variance 1: the same seed gives the same line on any machine."""
    cdef uint32_t x = seed + <uint32_t>tick * 0x9E3779B1U + <uint32_t>salt * 0x85EBCA77U
    x = (x ^ (x >> 16)) * 0x7FEB352DU
    x = (x ^ (x >> 15)) * 0x846CA68BU
    x ^= x >> 16
    return (<int>(x >> 16) + <int>(x & 0xFFFFU) - 65535) * <float>(2.449 / 65536)


cdef inline float note_score(const Search* s, const Choice* choice, int tick, int offset) noexcept nogil:
    """What a note earns whatever came before it. `offset` is from the source, so transposing changes nothing."""
    cdef int echo = s.echoes[tick]
    cdef float score = (
        s.prices.note
        + s.prices.noise * (noise(s.setting.seed, tick, 1000) + noise(s.setting.seed, tick, offset))
        + s.weights[DEGREE + choice.signature_degree]
        - s.prices.foreign * choice.foreign
        - s.prices.shunned * (s.setting.shunned >> pitch_class(choice.pitch) & 1)
    )
    if echo >= PITCHES:
        return score - s.prices.echo
    if echo >= 0 and abs(choice.pitch - echo) <= 1:  # in a sequence, a third may turn from major to minor
        return score + s.prices.echo * (1 if choice.pitch == echo else 0.5)
    return score


cdef inline float bustle_after(const Search* s, const Path* path, int tick) noexcept nogil:
    return 1 + path.bustle * s.fading[min(tick - path.tick, MEMORY_TICKS)] if path.state >= 0 else path.bustle


cdef inline bint leaves_rut(const Search* s, const Path* path, int tick) noexcept nogil:
    cdef int expected = s.next_stale[max(path.tick, -1) + 1]
    return tick != expected and min(tick, expected) < s.rut_ticks


cdef inline float rhythm_score(const Search* s, const Path* path, int tick, const Source* before) noexcept nogil:
    """For the path's next note coming at `tick`, after the source note `before`, which may be NULL."""
    if path.state < 0:
        return 0
    cdef int gap_ticks = tick - path.tick, place = path.state // DEGREES, pace = pace_code(gap_ticks)
    cdef float score = (
        s.rhythm[(place * PACES + path.pace) * GAPS + gap_code(gap_ticks)]
        + s.weights[GAP + gap_code(gap_ticks)]
        + s.weights[PACE_PAIR + PACES * path.pace + pace]
        + s.weights[PLACE_PACE + PACES * place + pace]
        # A flat price a note would make the line all runs or all rests: this one rises as it gets busy.
        - s.prices.crowding * (bustle_after(s, path, tick) / s.wanted_bustle - 1)
    )
    if path.in_rut and leaves_rut(s, path, tick):
        score += s.prices.variety
    if before and tick > before.fill_until and gap_ticks < before.breath_ticks:
        score -= BREACH
    return score


cdef inline float waiting_score(const Search* s, const Path* path, int tick) noexcept nogil:
    """For the path's next note coming at `tick` or later."""
    return s.waits[(path.state // DEGREES) * GAPS + gap_code(tick - path.tick)] if path.state >= 0 else 0


cdef inline float pitch_score(
    const Search* s, const Path* path, const Choice* choice, int gap_ticks, int pace, int from_degree, bint inserted
) noexcept nogil:
    """For the step from the path's last note to this one. `from_degree` counts from the signature."""
    cdef int semitones = choice.pitch - path.pitch, interval = interval_code(semitones)
    cdef int turn = turn_code(path.earlier, path.last, interval)
    cdef float score = (
        s.contour[(path.earlier * INTERVALS + path.last) * INTERVALS + interval]
        + s.weights[INTERVAL + interval]
        + s.weights[INTERVAL_PAIR + INTERVALS * path.last + interval]
        + s.weights[PACE_INTERVAL + INTERVALS * pace + interval]
        + s.weights[TURN + turn]
        + s.weights[DEGREE_PAIR + 12 * from_degree + choice.signature_degree]
    )
    if inserted and (turn == SEE_SAW or turn == DRUMMING):
        score -= s.prices.monotony
    if inserted and turn >= REPEAT:
        score -= s.prices.restrike
    if path.tension == WANTS_SEMITONE and (abs(semitones) != 1 or gap_ticks > PASSING_TICKS):
        score -= BREACH
    elif path.tension == WANTS_STEP and abs(semitones) > 2:
        score -= s.prices.unresolved
    if gap_ticks < s.setting.shortest_ticks and (inserted or path.match == INSERTED):
        score -= BREACH
    return score
