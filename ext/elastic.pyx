"""The elastic decoder: the paper's Viterbi, free to insert, move and drop notes.

It runs over ticks, not source notes. A path is a line of output notes, each of which either
*matches* the next source note or a later one (dropping those between) or is *inserted*. The style
scores every step, as in the paper's decoder; the edit model rewards matches, and charges for every
tick that the line spends away from the source's pitch.

A state is (tick, pitch). Each keeps its few best paths, and a path carries its own last gap and
intervals, so figures of four notes are scored without a state for each. Paths at one tick may have
used different source notes, so they are ranked with the reward that each can still collect.
"""

from libc.math cimport INFINITY, exp
from libc.stdint cimport uint32_t
from libc.stdlib cimport abs, calloc, free

from figures cimport *
from torus_step cimport DEGREES, PLACES, STATES, step_scores

cdef enum:
    PITCHES = 128
    MAX_TICKS = 1024
    REACH_TICKS = 6  # a match moves a note by half a beat at most,
    REACH_SEMITONES = 2  # and by a tone
    ORNAMENT_SEMITONES = 9
    WAITING = 2 * REACH_TICKS + 2  # how many values `used` can take at one tick
    CHOICES = 48  # pitches tried at one tick
    SURVIVORS = 3  # paths kept in one state
    TICK_PATHS = 24  # paths kept at one tick
    MEMORY_TICKS = 24  # how far back a line feels busy or bare
    INSERTED = -1
    # What a note asks of the next one.
    AT_REST = 0
    WANTS_STEP = 1
    WANTS_SEMITONE = 2

cdef float BREACH = 30  # the price of breaking a rule: no rule is absolute, so a path always exists


cdef struct Prices:
    float torus, keep, lose, alter, shift, insert, stray, wander, unresolved, foreign, note, echo, crowding, bustle, monotony, disturb, mask, noise, beam, narrow, variety
    int tonic, signature, shortest_ticks, allowed, home
    uint32_t seed


cdef struct Source:
    int tick, pitch, fill_until, breath_ticks
    float weight, weight_before


cdef struct Path:
    float score, rank
    float bustle  # its notes, counted with a memory that fades
    int tick, pitch, state, pace, last, earlier, used, tension, match, parent
    bint in_rut  # it has had the stale rhythm so far
    int first  # the earliest source note still within reach of its last note
    uint32_t merged  # a bit for each source note from `first` that some note of the path can stand for


cdef struct Choice:
    int pitch, degree, signature_degree
    float score
    # For each number of source notes used so far: the best edit step, and its worth to come.
    float gain[WAITING]
    float promise[WAITING]
    int match[WAITING]
    int inserted_tension
    bint foreign
    uint32_t merged


cdef struct Search:
    Prices prices
    const float* log_transition
    const float* log_initial
    const float* rhythm
    const float* contour
    const float* weights
    const float* functions
    const float* waits
    const int* places
    const int* echoes
    const int* next_stale  # [tick + 1]: the stale rhythm's first onset after that tick
    Source* sources
    Path* paths
    float* strayed  # [pitch, tick]: the cost of holding that pitch from tick 0 up to that tick
    int* sounding  # [tick]: the source note that sounds, or -1
    float fading[MEMORY_TICKS + 1]
    int notes, ticks, count, rut_ticks


cdef inline int pitch_class(int semitones) noexcept nogil:
    return (semitones + 1200) % 12


cdef inline float noise(uint32_t seed, int tick, int salt) noexcept nogil:
    """A hash with mean 0 and variance 1: the same seed gives the same line on any machine."""
    cdef uint32_t x = seed + <uint32_t>tick * 0x9E3779B1U + <uint32_t>salt * 0x85EBCA77U
    x = (x ^ (x >> 16)) * 0x7FEB352DU
    x = (x ^ (x >> 15)) * 0x846CA68BU
    x ^= x >> 16
    return (<int>(x >> 16) + <int>(x & 0xFFFFU) - 65535) * <float>(2.449 / 65536)


cdef void trace_source(Search* s, int lowest, int highest) noexcept nogil:
    cdef int tick, pitch, distance, j = -1
    cdef float cost
    cdef float* row
    for tick in range(s.ticks):
        while j + 1 < s.notes and s.sources[j + 1].tick <= tick:
            j += 1
        s.sounding[tick] = j
    for pitch in range(lowest, highest + 1):
        row = s.strayed + pitch * (s.ticks + 1)
        for tick in range(s.ticks):
            j, cost = s.sounding[tick], 0
            if j >= 0:
                distance = abs(pitch - s.sources[j].pitch)
                cost = distance * distance if distance <= 6 else 12 * distance - 36
                if s.sources[j].breath_ticks and tick > s.sources[j].fill_until:
                    cost += 3 * distance  # a phrase must come to rest on its own note
            row[tick + 1] = row[tick] + s.prices.stray * cost


cdef inline uint32_t mergeable(const Search* s, int tick, int pitch, int first, int stop) noexcept nogil:
    """A bit for each source note from `first` that is near enough to be heard in this note."""
    cdef uint32_t bits = 0
    cdef int j
    for j in range(first, min(stop, first + 32)):
        if abs(tick - s.sources[j].tick) <= REACH_TICKS and abs(pitch - s.sources[j].pitch) <= 1:
            bits |= 1U << (j - first)
    return bits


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
    if path.state < 0:
        return path.score - s.prices.lose * lost
    return path.score - s.prices.lose * lost - row[tick] + row[max(path.tick, 0)]


cdef inline float match_reward(const Search* s, int j, int tick, int semitones) noexcept nogil:
    cdef int ticks = tick - s.sources[j].tick
    return s.sources[j].weight * (
        s.prices.keep - s.prices.shift * ticks * ticks - s.prices.alter * semitones * semitones
    )


cdef void promises(const Search* s, int tick, int first, int stop, float* promise) noexcept nogil:
    """promise[j - first]: the most that source notes j and later can earn at `tick` or after."""
    cdef int j
    cdef float total = 0
    for j in range(s.notes, first - 1, -1):
        if j < s.notes and s.sources[j].tick + REACH_TICKS >= tick:
            total += max(0, match_reward(s, j, max(tick, s.sources[j].tick), 0))
        if j <= stop:
            promise[j - first] = total


cdef int list_choices(const Search* s, int tick, int first, int stop, Choice* choices) noexcept nogil:
    """The pitches worth trying at `tick`, where source notes [first, stop) are within reach."""
    cdef const Prices* prices = &s.prices
    cdef int under = s.sounding[tick], count = 0, pitch, j, distance, centre, lowest, highest, echo
    cdef bint may_insert = under >= 0 and tick <= s.sources[under].fill_until, played, near, consonant
    cdef float later[WAITING + 1]
    cdef float gain, best_gain, best_promise, inserted_gain, tick_score, insert_price = INFINITY, mask_price = 0
    cdef int best_match
    cdef Choice* choice
    if first == stop and not may_insert:
        return 0
    promises(s, tick + 1, first, stop, later)
    centre = s.sources[under if under >= 0 else first].pitch
    lowest, highest = centre - ORNAMENT_SEMITONES, centre + ORNAMENT_SEMITONES
    for j in range(first, stop):
        lowest = min(lowest, s.sources[j].pitch - REACH_SEMITONES)
        highest = max(highest, s.sources[j].pitch + REACH_SEMITONES)
    tick_score = prices.note + prices.noise * noise(prices.seed, tick, 1000)
    echo = s.echoes[tick]
    if may_insert:
        insert_price = prices.insert + prices.disturb * (s.sources[under].breath_ticks > 0)
        mask_price = prices.mask * s.sources[under].weight * (s.sources[under].tick == tick)
    for pitch in range(max(0, lowest), min(PITCHES - 1, highest) + 1):
        played, near = pitch == centre, False
        for j in range(first, stop):
            played |= pitch == s.sources[j].pitch
            near |= abs(pitch - s.sources[j].pitch) <= REACH_SEMITONES
        distance = abs(pitch - centre)
        if count == CHOICES or not (near or may_insert and distance <= ORNAMENT_SEMITONES):
            continue
        if not (played or prices.allowed >> pitch_class(pitch) & 1):
            continue
        choice = choices + count
        count += 1
        choice.pitch = pitch
        choice.degree = pitch_class(pitch - prices.tonic)
        choice.signature_degree = pitch_class(pitch - prices.signature)
        choice.merged = mergeable(s, tick, pitch, first, stop)
        choice.foreign = not (played or prices.home >> pitch_class(pitch) & 1)
        consonant = played or 0b001110111001 >> distance % 12 & 1  # thirds, fourth, fifth, sixths
        choice.inserted_tension = AT_REST if consonant else WANTS_STEP
        choice.score = (
            tick_score
            + prices.noise * noise(prices.seed, tick, pitch - centre)
            + s.weights[DEGREE + choice.signature_degree]
            - prices.foreign * choice.foreign
        )
        if echo >= PITCHES:
            choice.score -= prices.echo
        elif echo >= 0:
            choice.score += prices.echo * (1 if pitch == echo else 0.5 if abs(pitch - echo) == 1 else 0)
        inserted_gain = -insert_price - prices.wander * distance - mask_price * (distance > 0)
        best_gain, best_promise, best_match = -INFINITY, 0, INSERTED
        for j in range(stop, first - 1, -1):
            if j < stop and abs(pitch - s.sources[j].pitch) <= REACH_SEMITONES:
                gain = match_reward(s, j, tick, pitch - s.sources[j].pitch) + s.functions[DEGREES * j + choice.degree]
                if gain + later[j + 1 - first] >= best_gain + best_promise:
                    best_gain, best_promise, best_match = gain, later[j + 1 - first], j
            if best_gain + best_promise >= inserted_gain + later[j - first]:
                choice.gain[j - first], choice.promise[j - first] = best_gain, best_promise
                choice.match[j - first] = best_match
            else:
                choice.gain[j - first], choice.promise[j - first] = inserted_gain, later[j - first]
                choice.match[j - first] = INSERTED
    return count


cdef inline float bustle_after(const Search* s, const Path* path, int tick) noexcept nogil:
    return 1 + path.bustle * s.fading[min(tick - path.tick, MEMORY_TICKS)] if path.state >= 0 else path.bustle


cdef inline bint leaves_rut(const Search* s, const Path* path, int tick) noexcept nogil:
    cdef int expected = s.next_stale[max(path.tick, -1) + 1]
    return tick != expected and min(tick, expected) < s.rut_ticks


cdef inline float rhythm_score(const Search* s, const Path* path, int tick) noexcept nogil:
    cdef int gap_ticks = tick - path.tick, place = path.state // DEGREES, pace = pace_code(gap_ticks)
    cdef int before = s.sounding[tick - 1] if tick else s.sounding[0] - 1
    cdef float score
    if path.state < 0:
        return 0
    score = (
        s.rhythm[(place * PACES + path.pace) * GAPS + gap_code(gap_ticks)]
        + s.weights[GAP + gap_code(gap_ticks)]
        + s.weights[PACE_PAIR + PACES * path.pace + pace]
        + s.weights[PLACE_PACE + PACES * place + pace]
        # A flat price a note would make the line all runs or all rests: this one rises as it gets busy.
        - s.prices.crowding * (bustle_after(s, path, tick) / s.prices.bustle - 1)
    )
    if path.in_rut and leaves_rut(s, path, tick):
        score += s.prices.variety
    if tick == 0 and before + 1 < s.notes and s.sources[before + 1].tick < 0:
        before += 1
    if before >= 0 and tick > s.sources[before].fill_until and gap_ticks < s.sources[before].breath_ticks:
        score -= BREACH
    return score


cdef void extend(
    const Search* s, int parent, float base, int tick, int first, const Choice* choices, int count, Path* survivors
) noexcept nogil:
    """Try every choice after one path, and keep each state's best few."""
    cdef const Path* path = s.paths + parent
    cdef int gap_ticks = tick - path.tick, pace = pace_code(gap_ticks), waiting = max(path.used - first, 0)
    cdef const float* steps = step_scores(s.log_transition, s.log_initial, path.state, gap_ticks, s.places[tick])
    cdef const float* contour = s.contour + (path.earlier * INTERVALS + path.last) * INTERVALS
    cdef const float* pairs = s.weights + INTERVAL_PAIR + INTERVALS * path.last
    cdef const float* paced = s.weights + PACE_INTERVAL + INTERVALS * pace
    cdef const float* degrees = s.weights + DEGREE_PAIR + 12 * pitch_class(path.pitch - s.prices.signature)
    cdef const Choice* choice
    cdef Path* slot
    cdef int c, k, semitones, interval = UNISON, match, turn
    cdef float score, rank, bustle = bustle_after(s, path, tick)
    cdef uint32_t merged = path.merged >> (first - path.first) if first - path.first < 32 else 0
    for c in range(count):
        choice = choices + c
        match = choice.match[waiting]
        score = base + choice.score + choice.gain[waiting] + s.prices.torus * steps[choice.degree]
        if path.state >= 0:
            semitones = choice.pitch - path.pitch
            interval = interval_code(semitones)
            turn = turn_code(path.earlier, path.last, interval)
            score += (
                contour[interval] + s.weights[INTERVAL + interval] + pairs[interval] + paced[interval]
                + s.weights[TURN + turn] + degrees[choice.signature_degree]
            )
            if match == INSERTED and (turn == SEE_SAW or turn == DRUMMING):
                score -= s.prices.monotony
            if path.tension == WANTS_SEMITONE and (abs(semitones) != 1 or gap_ticks > 8):
                score -= BREACH
            elif path.tension == WANTS_STEP and abs(semitones) > 2:
                score -= s.prices.unresolved
            if gap_ticks < s.prices.shortest_ticks and (match == INSERTED or path.match == INSERTED):
                score -= BREACH
        rank = score + choice.promise[waiting]
        slot = survivors + SURVIVORS * c
        k = SURVIVORS - 1
        if not rank > slot[k].rank:
            continue
        while k and rank > slot[k - 1].rank:
            slot[k] = slot[k - 1]
            k -= 1
        slot[k] = Path(
            score, rank, bustle, tick, choice.pitch, DEGREES * s.places[tick] + choice.degree,
            pace if path.state >= 0 else 0, interval, path.last,
            path.used if match == INSERTED else match + 1,
            WANTS_SEMITONE if choice.foreign else choice.inserted_tension if match == INSERTED else AT_REST,
            match, parent, path.in_rut and not leaves_rut(s, path, tick), first, merged | choice.merged,
        )


cdef void keep_best(Search* s, const Path* survivors, int count) noexcept nogil:
    """Append the best survivors to the paths, in order of rank."""
    cdef Path* kept = s.paths + s.count
    cdef int i, k, size = 0
    cdef float floor = -INFINITY
    for i in range(count):
        floor = max(floor, survivors[i].rank - s.prices.beam)
    for i in range(count):
        if survivors[i].rank > floor:
            k = min(size, TICK_PATHS - 1)
            size = k + 1
            while k and survivors[i].rank > kept[k - 1].rank:
                kept[k] = kept[k - 1]
                k -= 1
            kept[k] = survivors[i]
            if size == TICK_PATHS:
                floor = kept[size - 1].rank
    s.count += size


cdef inline float waiting_score(const Search* s, const Path* path, int tick) noexcept nogil:
    """For a next note at `tick` or later."""
    return s.waits[(path.state // DEGREES) * GAPS + gap_code(tick - path.tick)] if path.state >= 0 else 0


cdef int search(Search* s, const unsigned char* usable, float* bases, int* alive) noexcept nogil:
    """Returns the index of the best path's last note."""
    cdef Choice choices[CHOICES]
    cdef Path survivors[CHOICES * SURVIVORS]
    cdef float promise[WAITING + 1]
    cdef int tick, i, count, first = 0, stop = 0, living = 1, kept, under, start, best = 0
    cdef float top, top_waiting, worth, timing
    cdef const Path* path
    alive[0] = 0
    for tick in range(s.ticks):
        under = s.sounding[tick]
        if not (usable[s.places[tick]] or under >= 0 and s.sources[under].tick == tick):
            continue
        while first < s.notes and s.sources[first].tick < tick - REACH_TICKS:
            first += 1
        while stop < s.notes and s.sources[stop].tick <= tick + REACH_TICKS:
            stop += 1
        count = list_choices(s, tick, first, stop, choices)
        if count == 0:
            continue
        promises(s, tick, first, stop, promise)
        top = top_waiting = -INFINITY
        for i in range(living):
            path = s.paths + alive[i]
            bases[i] = held(s, path, tick, first)
            worth = bases[i] + promise[max(path.used - first, 0)]
            top = max(top, worth + rhythm_score(s, path, tick))
            top_waiting = max(top_waiting, worth + waiting_score(s, path, tick))
        for i in range(count * SURVIVORS):
            survivors[i].rank = -INFINITY
        kept = 0
        for i in range(living):
            path = s.paths + alive[i]
            worth = bases[i] + promise[max(path.used - first, 0)]
            timing = rhythm_score(s, path, tick)
            if worth + timing >= top - s.prices.narrow:
                extend(s, alive[i], bases[i] + timing, tick, first, choices, count, survivors)
            if waiting_score(s, path, tick) + worth >= top_waiting - 1.5 * s.prices.beam:
                alive[kept] = alive[i]
                kept += 1
        start = s.count
        keep_best(s, survivors, count * SURVIVORS)
        living = kept + s.count - start
        for i in range(start, s.count):
            alive[kept + i - start] = i

    while first < s.notes and s.sources[first].tick < s.ticks - REACH_TICKS:
        first += 1
    promises(s, s.ticks, first, s.notes, promise)
    top = -INFINITY
    for i in range(living):
        path = s.paths + alive[i]
        worth = held(s, path, s.ticks, first) + waiting_score(s, path, s.ticks) + promise[max(path.used - first, 0)]
        if path.tension == WANTS_SEMITONE:
            worth -= BREACH
        if worth > top:
            top, best = worth, alive[i]
    return best


cdef class Decoder:
    cdef const float[:, ::1] log_transition
    cdef const float[::1] log_initial
    cdef const float[:, :, ::1] rhythm
    cdef const float[:, :, ::1] contour
    cdef const float[:, ::1] waits
    cdef const unsigned char[::1] usable

    def __cinit__(self, log_transition, log_initial, rhythm, contour, waits, usable):
        shapes = [table.shape for table in (log_transition, log_initial, rhythm, contour, waits, usable)]
        expected = [(STATES, STATES), (STATES,), (PLACES, PACES, GAPS), (INTERVALS,) * 3, (PLACES, GAPS), (PLACES,)]
        if shapes != expected:
            raise ValueError(f"the tables' shapes are {shapes}, not {expected}")
        self.log_transition, self.log_initial = log_transition, log_initial
        self.rhythm, self.contour, self.waits, self.usable = rhythm, contour, waits, usable

    def decode(
        self, dict prices, const float[::1] weights, list sources, const float[:, ::1] functions,
        const int[::1] places, const int[::1] echoes, list stale, int rut_ticks, list history, int used,
    ):
        cdef Search s
        cdef int* next_stale
        cdef int j, best, lowest, highest, capacity
        s.prices, s.notes, s.ticks, s.count = prices, len(sources), places.shape[0], 1
        if weights.shape[0] != FIGURES or (functions.shape[0], functions.shape[1]) != (s.notes, DEGREES):
            raise ValueError(f"expected {FIGURES} weights, and {DEGREES} function scores a source note")
        if not (0 < s.ticks <= MAX_TICKS and echoes.shape[0] == s.ticks and 0 <= used <= s.notes and s.notes):
            raise ValueError(f"expected source notes, and a place and an echo for each of 1 to {MAX_TICKS} ticks")
        if not (0 <= s.prices.tonic < 12 and 0 <= s.prices.signature < 12):
            raise ValueError("the tonic and the signature are pitch classes")
        for j in range(s.ticks):
            if not 0 <= places[j] < PLACES:
                raise ValueError(f"place {places[j]} is off the circle")
        s.log_transition, s.log_initial = &self.log_transition[0, 0], &self.log_initial[0]
        s.rhythm, s.contour, s.waits = &self.rhythm[0, 0, 0], &self.contour[0, 0, 0], &self.waits[0, 0]
        s.weights, s.functions, s.places, s.echoes = &weights[0], &functions[0, 0], &places[0], &echoes[0]

        capacity = 1 + TICK_PATHS * s.ticks
        s.sources = <Source*>calloc(s.notes + 1, sizeof(Source))
        s.paths = <Path*>calloc(capacity, sizeof(Path))
        s.strayed = <float*>calloc(PITCHES * (s.ticks + 1) + capacity, sizeof(float))
        s.sounding = <int*>calloc(2 * s.ticks + 1 + capacity, sizeof(int))
        try:
            if not (s.sources and s.paths and s.strayed and s.sounding):
                raise MemoryError
            for j in range(MEMORY_TICKS + 1):
                s.fading[j] = exp(-j / <double>MEMORY_TICKS)
            s.prices.bustle = 1 / (1 - exp(-s.prices.bustle / MEMORY_TICKS))
            s.next_stale = next_stale = s.sounding + s.ticks + capacity
            s.rut_ticks, next_stale[s.ticks] = min(rut_ticks, s.ticks), s.ticks
            for j in range(s.ticks - 1, -1, -1):
                next_stale[j] = j if j < s.rut_ticks and j in stale else next_stale[j + 1]
            read_sources(&s, sources)
            read_history(&s, history, used)
            lowest = highest = s.paths.pitch if history else s.sources.pitch
            for j in range(s.notes):
                lowest = min(lowest, s.sources[j].pitch - ORNAMENT_SEMITONES)
                highest = max(highest, s.sources[j].pitch + ORNAMENT_SEMITONES)
            with nogil:
                trace_source(&s, max(0, lowest), min(PITCHES - 1, highest))
                best = search(&s, &self.usable[0], s.strayed + PITCHES * (s.ticks + 1), s.sounding + s.ticks)
            line = []
            while best:
                line.append((s.paths[best].tick, s.paths[best].pitch, s.paths[best].match, s.paths[best].tension))
                best = s.paths[best].parent
            return line[::-1]
        finally:
            free(s.sources)
            free(s.paths)
            free(s.strayed)
            free(s.sounding)


cdef read_sources(Search* s, list sources):
    cdef Source* source
    cdef int j
    for j in range(s.notes):
        source = s.sources + j
        source.tick, source.pitch, source.fill_until, source.breath_ticks, source.weight = sources[j]
        s.sources[j + 1].weight_before = source.weight_before + source.weight
        if not (0 <= source.pitch < PITCHES and (s.sources[j - 1].tick if j else -(1 << 20)) < source.tick < s.ticks):
            raise ValueError("source notes must be MIDI pitches with increasing onsets, none past the window")


cdef read_history(Search* s, list history, int used):
    """Path 0 is the line so far."""
    cdef Path* start = s.paths
    cdef int tick, pitch, place
    start[0] = Path(0, 0, s.prices.bustle, -1, 0, -1, 0, UNISON, UNISON, used, AT_REST, 0, 0, s.rut_ticks > 0, 0, 0)
    if used and s.sources[used - 1].tick > REACH_TICKS:
        raise ValueError("a source note out of reach cannot have been used")
    for tick, pitch, place, start.match, start.tension in history:
        if not (-(1 << 20) < tick < 0 and 0 <= pitch < PITCHES and 0 <= place < PLACES):
            raise ValueError("the line so far must be MIDI pitches at valid places before tick 0")
        start.bustle = bustle_after(s, start, tick)
        if start.state >= 0:
            start.pace = pace_code(tick - start.tick)
            start.earlier, start.last = start.last, interval_code(pitch - start.pitch)
        start.tick, start.pitch = tick, pitch
        start.merged |= mergeable(s, tick, pitch, 0, s.notes)
        start.state = DEGREES * place + pitch_class(pitch - s.prices.tonic)
