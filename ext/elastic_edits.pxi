# The elastic decoder's edit model: what a line gains and pays for how it treats the source.

cdef void trace_source(Search* s) noexcept nogil:
    cdef int tick, pitch, distance, j = -1, lowest, highest
    cdef float cost
    cdef float* row
    for tick in range(s.ticks):
        while j + 1 < s.notes and s.sources[j + 1].tick <= tick:
            j += 1
        s.sounding[tick] = j
    lowest = highest = s.paths.pitch if s.paths.state >= 0 else s.sources.pitch
    for j in range(s.notes):
        lowest = min(lowest, s.sources[j].pitch - ORNAMENT_SEMITONES)
        highest = max(highest, s.sources[j].pitch + ORNAMENT_SEMITONES)
    for pitch in range(max(0, lowest), min(PITCHES, highest + 1)):
        row = s.strayed + pitch * (s.ticks + 1)
        row[0] = 0
        for tick in range(s.ticks):
            j, cost = s.sounding[tick], 0
            if j >= 0:
                distance = abs(pitch - s.sources[j].pitch)
                cost = s.prices.stray * (distance * distance if distance <= 6 else 12 * distance - 36)
                if s.sources[j].breath_ticks and tick > s.sources[j].fill_until:
                    cost += s.prices.cadence * (distance > s.sources[j].give_semitones)
            row[tick + 1] = row[tick] + cost


cdef inline bint stands_for(const Search* s, int pitch, int j) noexcept nogil:
    """A passing note is also heard in the played neighbour that it leans on."""
    cdef const Source* source = s.sources + j
    if abs(pitch - source.pitch) <= source.give_semitones:
        return True
    if j + 1 == s.notes or s.sources[j + 1].tick - source.tick > PASSING_TICKS or abs(pitch - source.pitch) > 1:
        return False
    return pitch == s.sources[j + 1].pitch or j > 0 and pitch == s.sources[j - 1].pitch


cdef inline uint32_t mergeable(const Search* s, int tick, int pitch, int first, int stop) noexcept nogil:
    """A bit for each source note from `first` that is near enough to be heard in this note."""
    cdef uint32_t bits = 0
    cdef int j
    for j in range(first, min(stop, first + 32)):
        if abs(tick - s.sources[j].tick) <= REACH_TICKS and stands_for(s, pitch, j):
            bits |= 1U << (j - first)
    return bits


cdef inline bint sits_out(const Search* s, const Path* path, int first) noexcept nogil:
    """Whether a silent line has let a whole phrase go by. More silence is cheaper than the wait after a note."""
    cdef int j
    for j in range(first - 1, path.first - 1, -1):
        if path.state >= 0 and s.sources[j].tick - path.tick <= PLACES:
            break
        if s.sources[j].breath_ticks or j + 1 == s.notes:
            return True
    return False


cdef inline float held(const Search* s, const Path* path, int tick, int first) noexcept nogil:
    """The path's score if its last note lasts until `tick`, when source notes before `first` are gone."""
    cdef const float* row = s.strayed + path.pitch * (s.ticks + 1)
    cdef float lost = s.sources[first].weight_before - s.sources[path.first].weight_before
    cdef uint32_t merged = path.merged
    cdef int j = path.first
    while merged and j < first:
        lost -= (merged & 1) * s.sources[j].weight
        merged >>= 1
        j += 1
    cdef float score = path.score - s.prices.lose * lost - BREACH * sits_out(s, path, first)
    if path.state < 0:
        return score
    return (
        score - row[tick] + row[max(path.tick, 0)]
        - s.prices.linger * path.astray * max(0, tick - path.tick - PASSING_TICKS)
    )


cdef inline float match_reward(const Search* s, int j, int tick, int semitones) noexcept nogil:
    """Equation 7's two distances, taken from the reward for keeping a note at all."""
    cdef int ticks = tick - s.sources[j].tick
    return s.sources[j].weight * (
        s.prices.keep - s.prices.shift * ticks * ticks - s.prices.alter * semitones * semitones
    )


cdef void list_promises(const Search* s, int tick, int first, int stop, float* promises) noexcept nogil:
    """promises[j - first]: the most that source notes from j to `stop` can earn at `tick` or after."""
    cdef int j
    promises[stop - first] = 0
    for j in range(stop - 1, first - 1, -1):
        promises[j - first] = promises[j + 1 - first]
        if s.sources[j].tick + REACH_TICKS >= tick:
            promises[j - first] += max(0, match_reward(s, j, max(tick, s.sources[j].tick), 0))


cdef void choose_edits(
    const Search* s, Choice* choice, int tick, int first, int stop, float inserted, const float* later
) noexcept nogil:
    """For each number of source notes used, whether this note had best match one, and which."""
    cdef float gain, best_gain = -INFINITY, best_promise = 0
    cdef int j, semitones, best = INSERTED
    for j in range(stop, first - 1, -1):
        if j < stop:
            semitones = choice.pitch - s.sources[j].pitch
            if abs(semitones) <= REACH_SEMITONES and not choice.foreign:
                gain = match_reward(s, j, tick, semitones) + s.functions[DEGREES * j + choice.degree]
                if gain + later[j + 1 - first] >= best_gain + best_promise:
                    best_gain, best_promise, best = gain, later[j + 1 - first], j
        if best_gain + best_promise >= inserted + later[j - first]:
            choice.match[j - first], choice.gain[j - first], choice.promise[j - first] = best, best_gain, best_promise
        else:
            choice.match[j - first], choice.gain[j - first] = INSERTED, inserted
            choice.promise[j - first] = later[j - first]


cdef int list_choices(const Search* s, int tick, int first, int stop, Choice* choices) noexcept nogil:
    """The pitches worth trying at `tick`, where source notes [first, stop) are within reach."""
    cdef int under = s.sounding[tick], count = 0, pitch, j, distance, centre, lowest, highest
    cdef bint may_insert = under >= 0 and tick <= s.sources[under].fill_until, played, near
    cdef float later[WAITING]
    cdef float insert_price = INFINITY, mask_price = 0
    cdef Choice* choice
    if first == stop and not may_insert:
        return 0
    if may_insert:
        insert_price = s.prices.insert + s.prices.disturb * (s.sources[under].breath_ticks > 0)
        mask_price = s.prices.mask * s.sources[under].weight * (s.sources[under].tick == tick)
    list_promises(s, tick + 1, first, stop, later)
    centre = s.sources[under if under >= 0 else first].pitch
    lowest, highest = centre - ORNAMENT_SEMITONES, centre + ORNAMENT_SEMITONES
    for j in range(first, stop):
        lowest = min(lowest, s.sources[j].pitch - REACH_SEMITONES)
        highest = max(highest, s.sources[j].pitch + REACH_SEMITONES)
    for pitch in range(max(0, lowest), min(PITCHES, highest + 1)):
        distance = abs(pitch - centre)
        played, near = distance == 0, may_insert and distance <= ORNAMENT_SEMITONES
        for j in range(first, stop):
            played |= pitch == s.sources[j].pitch
            near |= abs(pitch - s.sources[j].pitch) <= REACH_SEMITONES
        if not near or not (played or s.setting.allowed >> pitch_class(pitch) & 1) or count == CHOICES:
            continue
        choice = choices + count
        count += 1
        choice.pitch = pitch
        choice.degree = pitch_class(pitch - s.setting.tonic)
        choice.signature_degree = pitch_class(pitch - s.setting.signature)
        choice.played = played
        choice.foreign = not (played or s.setting.home >> pitch_class(pitch) & 1)
        # Thirds, the fourth, the fifth and sixths may be chord notes; the rest must pass by step.
        choice.inserted_tension = AT_REST if played or 0b001110111001 >> distance % 12 & 1 else WANTS_STEP
        choice.merged = 0 if choice.foreign else mergeable(s, tick, pitch, first, stop)
        choice.score = note_score(s, choice, tick, pitch - centre)
        choose_edits(
            s, choice, tick, first, stop,
            -insert_price - s.prices.wander * distance - mask_price * (distance > 0), later,
        )
    return count
