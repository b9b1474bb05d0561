# What a line scores for how it treats the played notes and the harmony.
#
# Each played note ends up matched, merged into a restyled note near it, or lost. A match is paid for
# at once. The other two are settled when the played note passes out of reach.

cdef inline uint64_t bit(int source) noexcept nogil:
    return (<uint64_t>1) << (source & 63)


cdef inline float noise(const Search* s, int tick, int what) noexcept nogil:
    """Depends on the seed and the stream's tick alone, so every window that covers a tick agrees."""
    cdef uint32_t x = s.setting.seed + <uint32_t>(s.setting.start_tick + tick) * 0x9E3779B1U + <uint32_t>what * 0x7FEB352DU
    x = (x ^ x >> 16) * 0x85EBCA6BU
    x = (x ^ x >> 13) * 0xC2B2AE35U
    return s.prices.noises[x >> 24]


cdef inline int function_of(const Search* s, int pitch) noexcept nogil:
    if not s.setting.home >> pitch_class(pitch) & 1:
        return 2
    return not 0b000010011001 >> pitch_class(pitch - s.setting.tonic) & 1


cdef inline int relation(const Tick* now, int pitch) noexcept nogil:
    cdef int own = pitch_class(pitch), heard = now.sounding if now.sounding else now.chord
    if heard >> own & 1:
        return 0 if now.chord >> own & 1 else 1
    if heard >> (own + 11) % 12 & 1:
        return 4
    if heard >> (own + 1) % 12 & 1:
        return 3
    return 1 if now.chord >> own & 1 else 2


cdef inline float harmony_weight(const Search* s, const Tick* now) noexcept nogil:
    return 1 if now.sounding else s.prices.implied if now.chord else 0


cdef inline float moved_score(const Search* s, int place, int function, int ticks) noexcept nogil:
    """For matching a played note at `place`, so many ticks after it was played."""
    return s.prices.keep[place][function] + s.prices.shift[place % BEAT][ticks + REACH_TICKS]


cdef void price_source(const Search* s, Source* source) noexcept nogil:
    cdef int offset, place, length = min(source.gap_ticks, LENGTHS - 1), function = function_of(s, source.pitch)
    source.salience = s.prices.salience[length]
    source.merged_score = s.prices.merge[source.place % BEAT][length] - BREACH * source.essential
    source.lost_score = source.merged_score - s.prices.lose * s.setting.losing * source.salience
    # A long note is the tune's own, so altering it never comes cheap.
    source.alter_price = s.prices.alter * source.salience * max(s.setting.losing, <float>(length >= BEAT))
    source.hopes[SHIFTS] = -INFINITY
    for offset in range(SHIFTS - 1, -1, -1):
        place = (source.place + offset - REACH_TICKS + CYCLE) % CYCLE
        source.hopes[offset] = max(source.hopes[offset + 1], moved_score(s, place, function, offset - REACH_TICKS))


cdef inline float settled_score(const Search* s, int j, uint64_t matched, uint64_t merged) noexcept nogil:
    """What a played note still costs if no later note does anything for it."""
    return 0 if matched & bit(j) else s.sources[j].merged_score if merged & bit(j) else s.sources[j].lost_score


cdef inline float match_hope(const Search* s, int j, int tick) noexcept nogil:
    return s.sources[j].hopes[min(tick - s.sources[j].tick + REACH_TICKS, SHIFTS)]


cdef inline float edit_hope(const Search* s, const Path* path, int tick) noexcept nogil:
    """The best that the played notes within reach can come to, with new notes from `tick` on."""
    cdef float total = 0, score
    cdef int j
    for j in range(s.first, s.stop):
        score = settled_score(s, j, path.matched, path.merged)
        total += max(score, match_hope(s, j, tick)) if j >= path.used else score
    return total


cdef void move_reach(Search* s, int tick) noexcept nogil:
    """Settle the played notes that are now too far behind, and take in those that are now near enough."""
    cdef Path* path
    cdef int i
    while s.first < s.source_count and s.sources[s.first].tick < tick - REACH_TICKS:
        for i in range(s.alive):
            path = s.paths + i
            path.score += settled_score(s, s.first, path.matched, path.merged)
            path.matched &= ~bit(s.first)
            path.merged &= ~bit(s.first)
        s.first += 1
    while s.stop < s.source_count and s.sources[s.stop].tick <= tick + REACH_TICKS:
        s.stop += 1


cdef inline bint may_add(const Search* s, int tick) noexcept nogil:
    return s.ticks[tick].under >= 0 and tick <= s.sources[s.ticks[tick].under].fill_until


cdef inline bint cuts_breath(const Search* s, int last_tick, int tick) noexcept nogil:
    """Whether a note at `tick` would leave the end of a phrase less than a beat to rest."""
    cdef int j = s.ticks[tick].under
    if j >= 0 and s.sources[j].tick == tick:
        j -= 1
    if j < 0 or not s.sources[j].ends_phrase:
        return False
    cdef const Source* source = s.sources + j
    return (
        max(source.fill_until, source.tick + REACH_TICKS) < tick <= source.tick + source.gap_ticks
        and tick - max(last_tick, source.tick) < BEAT
    )


cdef inline float straying_score(const Search* s, int pitch, int tick) noexcept nogil:
    """For sounding this pitch through one tick, beside the played one."""
    if s.ticks[tick].under < 0:
        return 0
    cdef const Source* source = s.sources + s.ticks[tick].under
    cdef int distance = abs(pitch - source.pitch)
    cdef float price = s.setting.stray * (distance * distance if distance <= 6 else 12 * distance - 36)
    if distance and source.ends_phrase and source.fill_until < tick < source.tick + source.gap_ticks - REACH_TICKS:
        price += s.prices.cadence
    return -price


cdef inline float holding_score(const Search* s, const Path* path, int tick) noexcept nogil:
    """For holding the path's last note through `tick`. Against a new beat's harmony it is heard afresh."""
    cdef const Tick* now = s.ticks + tick
    if now.under < 0:
        return 0
    if not s.nodes[path.node].context.begun or s.nodes[path.node].context.tick < now.entry_tick - REACH_TICKS:
        return -s.prices.silence  # the player has come in, and the line has not
    cdef float score = straying_score(s, path.pitch, tick)
    cdef int held_ticks = tick - s.nodes[path.node].context.tick
    if now.place % BEAT == BEAT // 2 and BEAT // 2 <= held_ticks < BEAT + BEAT // 2:
        score += harmony_weight(s, now) * s.prices.hold[relation(now, path.pitch)] * (
            s.setting.own_harmony if path.as_played and path.pitch == s.sources[now.under].pitch else 1
        )
    return score


cdef inline float leaving_score(const Search* s, const Path* path, const Choice* choice, int tick) noexcept nogil:
    """For how the path's last note is left. A dissonance wants a step, and a foreign note a semitone."""
    cdef int semitones = abs(choice.pitch - path.pitch), last_tick = s.nodes[path.node].context.tick
    cdef const Tick* then = s.ticks + max(last_tick, 0)
    cdef float score = -BREACH * (path.foreign and (semitones != 1 or tick - last_tick > PASSING_TICKS))
    if semitones and path.pitch - choice.pitch == s.nodes[path.node].context.semitones:
        score -= s.prices.see_saw
    if not (path.as_played or 1 <= semitones <= 2) and then.place % BEAT == 0:
        score += harmony_weight(s, then) * s.prices.leap[relation(then, path.pitch)]
    return score


cdef inline bint stands_for(const Search* s, int pitch, int j) noexcept nogil:
    """Whether a played note is heard in this pitch: its own, or one that a passing note leans on by a semitone."""
    cdef const Source* source = s.sources + j
    return abs(pitch - source.pitch) <= (source.gap_ticks <= PASSING_TICKS)


cdef inline float function_score(const Search* s, int j, int pitch) noexcept nogil:
    """How well this pitch serves a played note's function, beside leaving the note alone."""
    cdef const float* by_degree = s.functions + 12 * j
    return s.prices.function * s.setting.certainty * (
        by_degree[pitch_class(pitch - s.setting.tonic)] - by_degree[pitch_class(s.sources[j].pitch - s.setting.tonic)]
    )


cdef void list_choices(Search* s, int tick) noexcept nogil:
    """The pitches worth trying at `tick`, each with all its scores that no path affects."""
    cdef const Tick* now = s.ticks + tick
    cdef const Prices* prices = s.prices
    cdef bint adding = may_add(s, tick), played, near
    cdef int centre = s.sources[now.under if now.under >= 0 else s.first].pitch
    cdef int lowest = centre - (DISTANCES - 1) * adding, highest = centre + (DISTANCES - 1) * adding
    cdef int pitch, j, function, semitones, strength = 0 if now.place % BEAT else 1 if now.place % (2 * BEAT) else 2
    cdef int home = s.setting.home | now.chord & now.sounding & s.setting.allowed
    cdef float harmony
    cdef Choice* choice
    cdef const Source* source
    for j in range(s.first, s.stop):
        lowest = min(lowest, s.sources[j].pitch - REACH_SEMITONES)
        highest = max(highest, s.sources[j].pitch + REACH_SEMITONES)
    s.choice_count = 0
    for pitch in range(max(0, lowest), min(PITCHES, highest + 1)):
        played, near = pitch == centre, adding and abs(pitch - centre) < DISTANCES
        for j in range(s.first, s.stop):
            played |= pitch == s.sources[j].pitch
            near |= abs(pitch - s.sources[j].pitch) <= REACH_SEMITONES
        if not near or not (played or s.setting.allowed >> pitch_class(pitch) & 1):
            continue
        choice = s.choices + s.choice_count
        s.choice_count += 1
        function = function_of(s, pitch)
        harmony = harmony_weight(s, now) * prices.strike[strength][relation(now, pitch)]
        choice.pitch, choice.played, choice.covers = pitch, played, 0
        choice.foreign = not (played or home >> pitch_class(pitch) & 1)
        choice.score = prices.pitch_noise * noise(s, tick, pitch - centre) + straying_score(s, pitch, tick)
        choice.added_score = -INFINITY
        if adding and abs(pitch - centre) < DISTANCES:
            choice.added_score = prices.add[now.place][function] + prices.away[abs(pitch - centre)] + harmony
        if now.pedal and not (played or now.chord >> pitch_class(pitch) & 1):
            choice.score -= prices.smear
        choice.most = choice.added_score
        for j in range(s.first, s.stop):
            source, semitones = s.sources + j, pitch - s.sources[j].pitch
            choice.matched_scores[j - s.first] = -INFINITY
            if abs(semitones) <= REACH_SEMITONES and not choice.foreign:
                choice.matched_scores[j - s.first] = (
                    moved_score(s, now.place, function, tick - source.tick)
                    - source.alter_price * semitones * semitones
                    + function_score(s, j, pitch)
                    + harmony * (s.setting.own_harmony if semitones == 0 and tick == source.tick else 1)
                )
                choice.most = max(choice.most, choice.matched_scores[j - s.first])
                if stands_for(s, pitch, j):
                    choice.covers |= bit(j)


cdef inline float align(
    const Search* s, Path* path, const Choice* choice, int tick, bint too_soon, float* hope
) noexcept nogil:
    """Add the choice to the path as whichever is best: an added note, or the match of one played note.

    Returns that edit's score, and sets `hope` to `edit_hope` from the next tick on. A note that comes
    `too_soon` must be where it was played, as must the one before it.
    """
    cdef uint64_t merged = path.merged | choice.covers
    cdef float settled, hoped, passed = 0, total = 0, score, best_change = 0
    # Each further note of one pitch is dearer, since it begins to drum.
    cdef float restrike = s.prices.restrike * (choice.pitch == path.pitch) * (1 + s.nodes[path.node].context.restrikes)
    cdef float best_score = choice.added_score - BREACH * too_soon - restrike
    cdef int j, best = ADDED
    for j in range(s.first, s.stop):
        hoped = settled = settled_score(s, j, path.matched, merged)
        if j >= path.used:
            hoped = max(settled, match_hope(s, j, tick + 1))
            score = choice.matched_scores[j - s.first]
            if not (j and j == path.used and s.sources[j].pitch == s.sources[j - 1].pitch):  # else it was played so
                score -= restrike
            if too_soon and not (path.as_played and tick == s.sources[j].tick):
                score -= BREACH
            if score + passed - hoped > best_score + best_change:
                best, best_score, best_change = j, score, passed - hoped
            passed += settled - hoped  # a later match gives up this note's hope
        total += hoped
    hope[0] = total + best_change
    path.match, path.merged, path.foreign, path.as_played = best, merged, choice.foreign, False
    if best != ADDED:
        path.used, path.matched = best + 1, path.matched | bit(best)
        path.as_played = tick == s.sources[best].tick and choice.pitch == s.sources[best].pitch
    return best_score
