"""The elastic search: the paper's online Viterbi, free to add, move and merge notes.

It runs over ticks. A path is a line of restyled notes, each of which either *matches* a played note or
is *added*. Its score is the style's log probability of the line (search_language.pxi), the edit
model's of the played notes given the line (search_edits.pxi), and how it sits on the harmony.

A state is a tick and a pitch, and keeps its best few paths. At each tick a path either goes on
holding its last note or takes a new one. A path that holds is scored by the best gap that is left to it,
and every path by the best that it can still do for the played notes within reach. So paths can be
compared at any tick, and a window can end anywhere.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, uint32_t, uint64_t
from libc.stdlib cimport abs, calloc, free, malloc
from libc.string cimport memcpy, memmove, memset

include "search_arithmetic.pxi"
include "search_network.pxi"
include "search_language.pxi"
include "search_types.pxi"
include "search_edits.pxi"


cdef inline int ranked_slot(Path* paths, int count, int most, float rank) noexcept nogil:
    """Make room for this rank among paths that are best first. Returns its index, or -1 if it is too low."""
    cdef int index = min(count, most - 1)
    if count == most and not rank > paths[index].rank:
        return -1
    while index and rank > paths[index - 1].rank:
        paths[index] = paths[index - 1]
        index -= 1
    return index


cdef void offer(Search* s, const Path* child) noexcept nogil:
    """Keep a new path if it is among the best at this tick, and among the best in its state."""
    cdef int i, alike = 0, worst = 0
    for i in range(s.fresh_count):
        if s.fresh[i].pitch == child.pitch:
            alike, worst = alike + 1, i
    if alike >= s.survivors:
        if not child.rank > s.fresh[worst].rank:
            return
        s.fresh_count -= 1
        memmove(s.fresh + worst, s.fresh + worst + 1, (s.fresh_count - worst) * sizeof(Path))
    i = ranked_slot(s.fresh, s.fresh_count, s.width, child.rank)
    if i >= 0:
        s.fresh[i] = child[0]
        s.fresh_count = min(s.fresh_count + 1, s.width)


cdef void extend(Search* s, const Path* path, int tick, float floor) noexcept nogil:
    """Offer every pitch at `tick` after one path."""
    cdef Node* node = s.nodes + path.node
    cdef float intervals[PADDED_INTERVALS]
    cdef float base = path.score + onset_score(s, path, tick), score, hope
    cdef bint too_soon = node.context.begun and tick - node.context.tick < s.setting.shortest_ticks
    cdef const Choice* choice
    cdef Path child
    cdef int c
    if node.context.begun:
        predict_interval(s.language, &node.context, tick, s.ticks[tick].place, intervals)
    for c in range(s.choice_count):
        choice = s.choices + c
        score = base + choice.score
        if node.context.begun:
            score += intervals[interval_number(choice.pitch - path.pitch)] + leaving_score(s, path, choice, tick)
        elif not choice.played:  # no model judges a first pitch, so any other would come free
            score -= BREACH
        if score + choice.most < floor:
            continue
        child = path[0]
        score += align(s, &child, choice, tick, too_soon, &hope)
        child.score, child.rank, child.pitch = score, score + hope, choice.pitch
        if child.rank >= floor:
            offer(s, &child)
            if s.fresh_count == s.width:
                floor = max(floor, s.fresh[s.width - 1].rank)


cdef inline float onset_score(const Search* s, const Path* path, int tick) noexcept nogil:
    """What any new note at `tick` scores after this path, before its pitch is chosen."""
    cdef const Context* context = &s.nodes[path.node].context
    cdef float score = s.ticks[tick].onset_score
    if not context.begun or tick - context.tick >= GAPS:
        score += s.language.log_places[heard_place(s.language, s.ticks[tick].place)]
    if not context.begun:
        return score
    return (
        score + context.log_gaps[gap_number(tick - context.tick)] + pace_score(s.prices, context, tick)
        - BREACH * cuts_breath(s, context.tick, tick)
    )


cdef inline float unsteady_price(const Prices* prices, float pace, int gap_ticks) noexcept nogil:
    """It is squared, so that a burst cannot be paid for with a long note."""
    cdef float log_ratio = quick_log(pace / prices.pace)
    return prices.unsteady * log_ratio * log_ratio * min(gap_ticks, BEAT) / BEAT


cdef inline float pace_score(const Prices* prices, const Context* context, int tick) noexcept nogil:
    """For one more note, given how busy the line has been and for how long its notes have been equal."""
    cdef int gap_ticks = tick - context.tick
    cdef float score = prices.note - prices.crowding * quick_log(context.pace / prices.pace)
    score -= unsteady_price(prices, paced(context.pace, gap_ticks), gap_ticks)
    if gap_ticks == context.gap_ticks:
        score -= prices.fatigue * max(0, min(context.run_ticks, 4 * CYCLE) - PATIENCE_TICKS) / CYCLE
    return score


cdef inline float waiting_score(const Search* s, const Path* path, int tick) noexcept nogil:
    """The best that the path's next gap can score, if its note comes at `tick` or later."""
    cdef const Context* context = &s.nodes[path.node].context
    if not context.begun:
        return 0
    cdef int gap_ticks = tick - context.tick
    cdef float score = context.log_waits[gap_number(gap_ticks)] - BREACH * (path.foreign and gap_ticks > PASSING_TICKS)
    if gap_ticks >= BEAT:  # a line that is too slow only grows slower, and would otherwise put off paying for it
        score -= unsteady_price(s.prices, min(paced(context.pace, gap_ticks), s.prices.pace), gap_ticks)
    return score


cdef void take_tick(Search* s, int tick) noexcept nogil:
    """Move every path past one tick: each holds its note, and the likeliest also branch."""
    cdef int i, kept = 0, tried = 0
    cdef float top = -INFINITY, floor
    cdef Path* path
    cdef Node* node
    s.fresh_count = 0
    for i in range(s.alive):
        path = s.paths + i
        s.eager[i] = path[0]
        s.eager[i].rank = path.score + onset_score(s, path, tick) + edit_hope(s, path, tick)
        path.score += holding_score(s, path, tick)
        path.rank = path.score + waiting_score(s, path, tick + 1) + edit_hope(s, path, tick + 1)
        top = max(top, path.rank)
    floor = top - s.beam
    if tick < s.setting.closed_tick and (s.first < s.stop or may_add(s, tick)):
        for i in range(s.alive):
            if s.eager[i].rank >= floor:
                s.spare = s.eager[i]
                kept = ranked_slot(s.eager, tried, s.width, s.spare.rank)
                if kept >= 0:
                    s.eager[kept], tried = s.spare, min(tried + 1, s.width)
    if tried:
        list_choices(s, tick)
    for i in range(tried):
        extend(s, s.eager + i, tick, floor)
        if s.fresh_count:
            floor = max(floor, s.fresh[0].rank - s.beam)
    kept = 0
    for i in range(s.alive):
        if s.paths[i].rank >= floor:
            s.spare = s.paths[i]
            tried = ranked_slot(s.paths, kept, HOLDING_WIDTHS * s.width, s.spare.rank)
            if tried >= 0:
                s.paths[tried], kept = s.spare, min(kept + 1, HOLDING_WIDTHS * s.width)
    for i in range(s.fresh_count):
        path = s.fresh + i
        if path.rank >= floor:
            node = s.nodes + s.node_count
            node.parent, node.match, node.foreign = path.node, path.match, path.foreign
            advance(s.language, &s.nodes[path.node].context, &node.context, tick, path.pitch, s.ticks[tick].place)
            predict_gap(s.language, s.history, &node.context)
            path.node, s.node_count = s.node_count, s.node_count + 1
            path.rank += node.context.log_waits[0]
            s.paths[kept], kept = path[0], kept + 1
    s.alive = kept


cdef const Path* run(Search* s) noexcept nogil:
    cdef int tick, i, best = 0
    for tick in range(s.tick_count):
        if tick == s.glancing_tick:
            s.width = (s.width + 1) // 2
        move_reach(s, tick)
        take_tick(s, tick)
    for i in range(s.alive):
        if s.paths[i].rank > s.paths[best].rank:
            best = i
    return s.paths + best


def search(
    Memory memory not None, Tariff tariff not None, tuple setting, list sources, const float[:, ::1] functions,
    places, harmonies, rubs, pedal, tuple last, tuple limits,
):
    """The best line's score, and the tick, pitch, match and foreignness of each of its notes.

    livestyle/kernels/search.pyi describes the arguments.
    """
    cdef Search s
    cdef Choice choices[PITCHES]
    cdef const Path* best
    cdef Node* node
    cdef int width, survivors
    cdef float beam
    memset(&s, 0, sizeof(Search))
    (s.setting.start_tick, s.setting.seed, s.setting.tonic, s.setting.home, s.setting.allowed,
     s.setting.shortest_ticks, s.setting.closed_tick, s.setting.losing,
     s.setting.own_harmony, s.setting.stray, s.setting.certainty) = setting
    s.language, s.history, s.prices, s.choices = &memory.language.tables, &memory.history, &tariff.prices, choices
    width, survivors, beam, s.glancing_tick = limits
    s.source_count, s.tick_count, s.width, s.beam, s.survivors = len(sources), len(places), width, beam, survivors
    if not (0 < s.tick_count <= MAX_TICKS and s.source_count and 0 < width <= MAX_WIDTH and survivors > 0 and beam > 0):
        raise ValueError(f"expected played notes, 1 to {MAX_TICKS} ticks, and a positive width and beam")
    if (functions.shape[0], functions.shape[1]) != (s.source_count, 12) or not 0 <= s.setting.tonic < 12:
        raise ValueError("expected a tonic from 0 to 11, and twelve function scores for each played note")
    s.functions = &functions[0, 0]
    cdef int most_alive = (HOLDING_WIDTHS + 1) * width
    s.paths = <Path*>malloc((2 * most_alive + width) * sizeof(Path))
    s.nodes = <Node*>malloc((1 + width * s.tick_count) * sizeof(Node))
    s.sources = <Source*>calloc(s.source_count, sizeof(Source))
    s.ticks = <Tick*>calloc(s.tick_count, sizeof(Tick))
    try:
        if not (s.paths and s.nodes and s.sources and s.ticks):
            raise MemoryError
        s.eager, s.fresh = s.paths + most_alive, s.paths + 2 * most_alive
        read_sources(&s, sources)
        read_ticks(&s, places, harmonies, rubs, pedal)
        read_start(&s, memory, last)
        with nogil:
            best = run(&s)
        line, node = [], s.nodes + best.node
        while node != s.nodes:
            line.append((node.context.tick, node.context.pitch, node.match, node.foreign))
            node = s.nodes + node.parent
        return best.rank, line[::-1]
    finally:
        free(s.paths)
        free(s.nodes)
        free(s.sources)
        free(s.ticks)


cdef read_sources(Search* s, list sources):
    cdef Source* source
    cdef int j
    for j in range(s.source_count):
        source = s.sources + j
        (source.tick, source.pitch, source.place, source.gap_ticks, source.fill_until, source.ends_phrase,
         source.essential, source.covered, source.after_rest) = sources[j]
        if not (
            0 <= source.pitch < PITCHES and 0 <= source.place < CYCLE and source.gap_ticks > 0
            and (s.sources[j - 1].tick if j else -(1 << 30)) < source.tick < s.tick_count
        ):
            raise ValueError("played notes must be MIDI pitches at places on the circle, in order, none past the window")
        price_source(s, source)


cdef read_ticks(Search* s, places, harmonies, rubs, pedal):
    cdef Tick* now
    cdef int tick, under = -1, entry_tick = -2 * LONG_AGO_TICKS
    cdef int bits
    for tick in range(s.tick_count):
        now = s.ticks + tick
        now.place, bits, now.pedal = places[tick], harmonies[tick], pedal[tick]
        now.chord, now.sounding = bits >> 12, bits & 0xFFF
        if not (0 <= now.place < CYCLE and 0 <= now.chord < 1 << 12 and 0 <= now.sounding < 1 << 12):
            raise ValueError("each tick needs a place on the circle, and two sets of twelve pitch classes")
        while under + 1 < s.source_count and s.sources[under + 1].tick <= tick:
            under += 1
            entry_tick = s.sources[under].tick if s.sources[under].after_rest else entry_tick
        now.under, now.entry_tick = under, entry_tick
        now.onset_score = s.prices.rhythm_noise * noise(s, tick, PITCHES) - s.prices.rub * <bint>rubs[tick]
        now.onset_score += s.prices.accompanied * (now.sounding > 0)


cdef read_start(Search* s, Memory memory, tuple last):
    """Path 0 is the line so far."""
    cdef Path* start = s.paths
    cdef Context* context = &s.nodes[0].context
    cdef int j
    memset(start, 0, sizeof(Path))
    start.used, start.foreign, start.as_played = last
    context[0] = memory.context
    if context.begun and not -(1 << 62) < memory.last_tick - s.setting.start_tick < 0:
        raise ValueError("the line so far must end before the window")
    if not 0 <= start.used <= s.source_count:
        raise ValueError("more played notes are used than there are")
    context.tick = max(memory.last_tick - s.setting.start_tick, -LONG_AGO_TICKS)
    start.pitch = context.pitch
    if context.begun:
        predict_gap(s.language, s.history, context)
    while s.first < s.source_count and s.sources[s.first].tick < -REACH_TICKS:
        s.first += 1
    s.stop = s.first
    for j in range(s.first, min(s.source_count, s.first + 64)):
        if j < start.used:
            start.matched |= bit(j)
        if s.sources[j].covered:
            start.merged |= bit(j)
    s.alive = s.node_count = 1


def relation_to(int pitch, int chord, int sounding):
    cdef Tick now
    now.chord, now.sounding = chord, sounding
    return relation(&now, pitch % 12)
