"""The elastic decoder: the paper's Viterbi, free to insert, move and merge notes.

It runs over ticks, not source notes. A path is a line of output notes, each of which either
*matches* the next source note or a later one (passing over those between) or is *inserted*. The
style scores every step, as in the paper's decoder. The edit model rewards matches, charges for each
source note that no output note stands for, and for every tick spent away from the source's pitch.

A state is (tick, pitch). Each keeps its few best paths, and a path carries its own last gap and
intervals, so figures of four notes are scored without a state for each. Paths at one tick may have
used different source notes, so they are ranked with the reward that each can still collect.
"""

from libc.math cimport INFINITY, exp
from libc.stdint cimport uint32_t
from libc.stdlib cimport abs, calloc, free, malloc
from libc.string cimport memset

from figures cimport *
from torus_step cimport DEGREES, PLACES, STATES, step_scores

include "elastic_types.pxi"
include "elastic_style.pxi"
include "elastic_edits.pxi"

cdef enum:
    BINS = 64
    ALIVE_WIDTHS = 5  # paths that may wait for a later tick, as a multiple of those extended at one


# A path that may still be extended, and its standing at the current tick.
cdef struct Contender:
    int path
    float score, rank_now, rank_later


cdef struct Ranks:
    float top, beam
    int counts[BINS]


cdef inline void tally(Ranks* ranks, float rank) noexcept nogil:
    cdef float depth = (ranks.top - rank) / ranks.beam
    if 0 <= depth < 1:
        ranks.counts[<int>(depth * (BINS - 1))] += 1


cdef inline float cutoff(const Ranks* ranks, int most) noexcept nogil:
    """The rank that about `most` of those tallied reach, but none that is outside the beam."""
    cdef int index, total = 0
    for index in range(BINS - 1):
        total += ranks.counts[index]
        if total >= most:
            break
    return ranks.top - ranks.beam * (index + 1) / (BINS - 1)


cdef inline void reset(Ranks* ranks, float beam) noexcept nogil:
    ranks.top, ranks.beam = -INFINITY, beam
    memset(ranks.counts, 0, sizeof(ranks.counts))


cdef void extend(
    const Search* s, int parent, float base, int tick, int first, const Choice* choices, int count, Path* survivors
) noexcept nogil:
    """Try every choice after one path, and keep each state's best few."""
    cdef const Path* path = s.paths + parent
    cdef int gap_ticks = tick - path.tick, pace = pace_code(gap_ticks), waiting = max(path.used - first, 0)
    cdef int from_degree = pitch_class(path.pitch - s.setting.signature), c, k, match
    cdef const float* steps = step_scores(s.log_transition, s.log_initial, path.state, gap_ticks, s.places[tick])
    cdef const Choice* choice
    cdef Path* slot
    cdef float score, rank
    cdef Path child = path[0]
    child.tick, child.first, child.parent = tick, first, parent
    child.bustle = bustle_after(s, path, tick)
    child.in_rut = path.in_rut and not leaves_rut(s, path, tick)
    child.merged = path.merged >> (first - path.first) if first - path.first < 32 else 0
    child.pace, child.earlier = pace if path.state >= 0 else 0, path.last
    for c in range(count):
        choice = choices + c
        match = choice.match[waiting]
        score = base + choice.score + choice.gain[waiting] + s.prices.torus * steps[choice.degree]
        if path.state >= 0:
            score += pitch_score(s, path, choice, gap_ticks, pace, from_degree, match == INSERTED)
        rank = score + choice.promise[waiting]
        slot = survivors + SURVIVORS * c
        k = SURVIVORS - 1
        if not rank > slot[k].rank:
            continue
        while k and rank > slot[k - 1].rank:
            slot[k] = slot[k - 1]
            k -= 1
        slot += k
        slot[0] = child
        slot.score, slot.rank, slot.match, slot.pitch = score, rank, match, choice.pitch
        slot.state = DEGREES * s.places[tick] + choice.degree
        slot.merged |= choice.merged
        slot.astray = not choice.played and match == INSERTED
        if path.state >= 0:
            slot.last = interval_code(choice.pitch - path.pitch)
        if match != INSERTED:
            slot.used = match + 1
        slot.tension = WANTS_SEMITONE if choice.foreign else choice.inserted_tension if match == INSERTED else AT_REST


cdef int keep_best(Search* s, const Path* survivors, int count, Contender* contenders) noexcept nogil:
    """Add the best survivors to the paths and to the contenders. Returns how many."""
    cdef Ranks ranks
    cdef int i, kept = 0
    reset(&ranks, s.beam)
    for i in range(count):
        ranks.top = max(ranks.top, survivors[i].rank)
    for i in range(count):
        tally(&ranks, survivors[i].rank)
    cdef float floor = cutoff(&ranks, s.width)
    for i in range(count):
        if survivors[i].rank >= floor and survivors[i].rank > -INFINITY and kept < 2 * s.width:
            contenders[kept].path = s.path_count
            s.paths[s.path_count] = survivors[i]
            s.path_count += 1
            kept += 1
    return kept


cdef int search(Search* s, Contender* contenders) noexcept nogil:
    """Returns the index of the best path's last note."""
    cdef Choice choices[CHOICES]
    cdef Path survivors[CHOICES * SURVIVORS]
    cdef float promises[WAITING]
    cdef Ranks now, later
    cdef int tick, i, count, first = 0, stop = 0, begun = 0, alive = 1, kept, best = 0
    cdef float promise, floor_now, floor_later, rank, top = -INFINITY
    cdef const Path* path
    cdef const Source* before
    cdef Contender* contender
    contenders[0].path = 0
    for tick in range(s.ticks):
        while first < s.notes and s.sources[first].tick < tick - REACH_TICKS:
            first += 1
        while begun < s.notes and s.sources[begun].tick < tick:
            begun += 1
        while stop < s.notes and s.sources[stop].tick <= tick + REACH_TICKS:
            stop += 1
        if not (s.usable[s.places[tick]] or begun < s.notes and s.sources[begun].tick == tick):
            continue
        count = list_choices(s, tick, first, stop, choices)
        if count == 0:
            continue
        before = s.sources + begun - 1 if begun else NULL
        list_promises(s, tick, first, stop, promises)
        reset(&now, s.beam)
        reset(&later, 1.5 * s.beam)
        for i in range(alive):
            contender = contenders + i
            path = s.paths + contender.path
            promise = promises[max(path.used - first, 0)]
            contender.score = held(s, path, tick, first)
            contender.rank_later = contender.score + promise + waiting_score(s, path, tick)
            contender.score += rhythm_score(s, path, tick, before)
            contender.rank_now = contender.score + promise
            now.top, later.top = max(now.top, contender.rank_now), max(later.top, contender.rank_later)
        for i in range(alive):
            tally(&now, contenders[i].rank_now)
            tally(&later, contenders[i].rank_later)
        floor_now, floor_later = cutoff(&now, s.width), cutoff(&later, ALIVE_WIDTHS * s.width)
        for i in range(count * SURVIVORS):
            survivors[i].rank = -INFINITY
        kept = 0
        for i in range(alive):
            if contenders[i].rank_now >= floor_now:
                extend(s, contenders[i].path, contenders[i].score, tick, first, choices, count, survivors)
            if contenders[i].rank_later >= floor_later:
                contenders[kept] = contenders[i]
                kept += 1
        alive = kept + keep_best(s, survivors, count * SURVIVORS, contenders + kept)

    while first < s.notes and s.sources[first].tick < s.ticks - REACH_TICKS:
        first += 1
    list_promises(s, s.ticks, first, s.notes, promises)
    for i in range(alive):
        path = s.paths + contenders[i].path
        rank = held(s, path, s.ticks, first) + waiting_score(s, path, s.ticks) + promises[max(path.used - first, 0)]
        if path.tension == WANTS_SEMITONE:
            rank -= BREACH
        if rank > top:
            top, best = rank, contenders[i].path
    return best


cdef class Decoder:
    cdef const float[:, ::1] log_transition
    cdef const float[::1] log_initial
    cdef const float[:, :, ::1] rhythm
    cdef const float[:, :, ::1] contour
    cdef const float[:, ::1] waits
    cdef const unsigned char[::1] usable
    cdef int width
    cdef float beam

    def __cinit__(self, log_transition, log_initial, rhythm, contour, waits, usable, int width, float beam):
        shapes = [table.shape for table in (log_transition, log_initial, rhythm, contour, waits, usable)]
        expected = [(STATES, STATES), (STATES,), (PLACES, PACES, GAPS), (INTERVALS,) * 3, (PLACES, GAPS), (PLACES,)]
        if shapes != expected or not (0 < width <= 1 << 12 and 0 < beam < INFINITY):
            raise ValueError(f"expected a positive width and beam, and tables of {expected}, not {shapes}")
        self.log_transition, self.log_initial = log_transition, log_initial
        self.rhythm, self.contour, self.waits, self.usable = rhythm, contour, waits, usable
        self.width, self.beam = width, beam

    def decode(
        self, Prices prices, Setting setting, const float[::1] weights, list sources, const float[:, ::1] functions,
        const int[::1] places, const int[::1] echoes, list stale, list history, int used,
    ):
        cdef Search s
        cdef int tick, best
        s.prices, s.setting, s.width, s.beam = prices, setting, self.width, self.beam
        s.notes, s.ticks, s.path_count = len(sources), places.shape[0], 1
        if weights.shape[0] != FIGURES or (functions.shape[0], functions.shape[1]) != (s.notes, DEGREES):
            raise ValueError(f"expected {FIGURES} weights, and {DEGREES} function scores a source note")
        if not (0 < s.ticks <= MAX_TICKS and echoes.shape[0] == s.ticks and 0 <= used <= s.notes and s.notes):
            raise ValueError(f"expected source notes, and a place and an echo for each of 1 to {MAX_TICKS} ticks")
        if not (0 <= setting.tonic < 12 and 0 <= setting.signature < 12 and setting.gap_ticks > 0):
            raise ValueError("the tonic and the signature must be pitch classes, and the gap positive")
        for tick in range(s.ticks):
            if not 0 <= places[tick] < PLACES:
                raise ValueError(f"place {places[tick]} is off the circle")
        s.log_transition, s.log_initial = &self.log_transition[0, 0], &self.log_initial[0]
        s.rhythm, s.contour, s.waits = &self.rhythm[0, 0, 0], &self.contour[0, 0, 0], &self.waits[0, 0]
        s.usable, s.weights, s.functions = &self.usable[0], &weights[0], &functions[0, 0]
        s.places, s.echoes = &places[0], &echoes[0]
        for tick in range(MEMORY_TICKS + 1):
            s.fading[tick] = exp(-tick / <double>MEMORY_TICKS)
        s.wanted_bustle = 1 / (1 - exp(-setting.gap_ticks / MEMORY_TICKS))

        cdef size_t capacity = 1 + 2 * s.width * s.ticks
        cdef Contender* contenders = <Contender*>malloc(capacity * sizeof(Contender))
        s.paths = <Path*>malloc(capacity * sizeof(Path))
        s.sources = <Source*>calloc(s.notes + 1, sizeof(Source))
        s.strayed = <float*>malloc(PITCHES * (s.ticks + 1) * sizeof(float))
        s.sounding = <int*>malloc((2 * s.ticks + 1) * sizeof(int))
        try:
            if not (contenders and s.paths and s.sources and s.strayed and s.sounding):
                raise MemoryError
            s.next_stale = s.sounding + s.ticks
            read_sources(&s, sources)
            read_stale(&s, stale)
            read_history(&s, history, used)
            with nogil:
                trace_source(&s)
                best = search(&s, contenders)
            line = []
            while best:
                line.append((s.paths[best].tick, s.paths[best].pitch, s.paths[best].match, s.paths[best].tension))
                best = s.paths[best].parent
            return line[::-1]
        finally:
            free(contenders)
            free(s.paths)
            free(s.sources)
            free(s.strayed)
            free(s.sounding)


cdef read_sources(Search* s, list sources):
    cdef Source* source
    cdef int j
    for j in range(s.notes):
        source = s.sources + j
        source.tick, source.pitch, source.fill_until, source.breath_ticks, source.give_semitones, source.weight = sources[j]
        s.sources[j + 1].weight_before = source.weight_before + source.weight
        if not (0 <= source.pitch < PITCHES and (s.sources[j - 1].tick if j else -(1 << 20)) < source.tick < s.ticks):
            raise ValueError("source notes must be MIDI pitches with increasing onsets, none past the window")


cdef read_stale(Search* s, list stale):
    cdef int tick
    s.rut_ticks = min(len(stale), s.ticks)
    s.next_stale[s.ticks] = s.ticks
    for tick in range(s.ticks - 1, -1, -1):
        s.next_stale[tick] = tick if tick < s.rut_ticks and stale[tick] else s.next_stale[tick + 1]


cdef read_history(Search* s, list history, int used):
    """Path 0 is the line so far."""
    cdef Path* start = s.paths
    cdef int tick, pitch, place
    memset(start, 0, sizeof(Path))
    start.tick = start.state = -1
    start.last = start.earlier = UNISON
    start.bustle, start.used, start.in_rut = s.wanted_bustle, used, s.rut_ticks > 0
    if used and s.sources[used - 1].tick > REACH_TICKS:
        raise ValueError("a source note out of reach cannot have been used")
    for tick, pitch, place, start.match, start.tension in history:
        if not ((start.tick if start.state >= 0 else -(1 << 20)) <= tick < 0 <= pitch < PITCHES and 0 <= place < PLACES):
            raise ValueError("the line so far must be MIDI pitches at valid places, in order, before tick 0")
        start.bustle = bustle_after(s, start, tick)
        if start.state >= 0:
            start.pace = pace_code(tick - start.tick)
            start.earlier, start.last = start.last, interval_code(pitch - start.pitch)
        start.tick, start.pitch = tick, pitch
        start.state = DEGREES * place + pitch_class(pitch - s.setting.tonic)
        start.merged |= mergeable(s, tick, pitch, 0, s.notes)
