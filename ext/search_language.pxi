# What a style expects next, after any line. Three experts give their opinions of the next gap, and
# then of the next interval. The opinions are weighted, added and normalised.
#
#   the phrase model   a GRU: models/phrase.py
#   the TSTMMixM       with a belief about its sub-style that each line updates for itself
#   the short-term     what followed the last time that the line ended in the same few notes
#
# The phrase model of the played style hears each line too. A note gains by how much likelier the target's
# finds it, so that the search prefers what sets the style apart.

cdef enum:
    COMPONENTS = 16
    PITCHES = 128
    FIGURE_NOTES = 6  # the longest figure that is matched
    HISTORY_NOTES = 192
    RECALLS = 8  # kinds of match: 1, 2, 3 to 5 or 6 notes long, each at another place in the bar or the same
    PACE_TICKS = 24  # how far back a line feels busy or bare
    NO_RECALL = -1
    LONG_AGO_TICKS = 9999

cdef float RARE = 0.05  # added to both phrase models' chances, so that a note gains nothing by being rare in both
cdef float MOST_LOG_ODDS = 0.6  # without a limit, the line would be a caricature of the style's oddest figures


cdef struct Weights:
    float gap_phrase, gap_torus, interval_phrase, interval_torus, interval_keyless
    float avoidance  # a factor on how much less the style uses a degree than the played style does
    float gap_recall[RECALLS]
    float size_recall[RECALLS]
    float interval_recall[RECALLS]
    float sharpness  # a factor on the experts' joint log probability
    float contrast  # a factor on the log odds of the two phrase models


cdef struct Tables:
    bint metrical
    int components
    Weights weights
    Network phrase, source
    const float* torus_gaps
    const int32_t* torus_rows
    const float* torus_degrees
    const float* switches
    const float* log_keyless
    const float* log_places
    const float* pauses
    const float* log_avoided


# All that the experts know after one line. Fields from `log_gaps` on are worked out from those above.
cdef struct Context:
    bint begun
    int tick, pitch, place, tonic
    float pace  # notes a beat, of late
    int gap_ticks, run_ticks  # the last gap, and for how long every gap has been the same
    int semitones  # of the step into the last note
    int restrikes  # how many times running the last note has been repeated
    int figure[FIGURE_NOTES]  # the latest first
    float belief[COMPONENTS]
    Activity phrase, source
    float log_gaps[GAPS]
    float log_waits[GAPS]
    int recall, recalled_gap, recalled_interval


# The committed line's latest notes, oldest first.
cdef struct History:
    int count
    int codes[HISTORY_NOTES]
    int places[HISTORY_NOTES]
    int gaps[HISTORY_NOTES]
    int intervals[HISTORY_NOTES]


cdef inline int pitch_class(int pitch) noexcept nogil:
    return (pitch + 1200) % 12


cdef inline int gap_number(int gap_ticks) noexcept nogil:
    return min(gap_ticks, GAPS) - 1


cdef inline int interval_number(int semitones) noexcept nogil:
    return min(max(semitones, -WIDEST), WIDEST) + WIDEST


cdef inline int interval_size(int number) noexcept nogil:
    """The same for a major and a minor second, third and so on, so that a sequence counts as a repeat."""
    return (number + 1 + (number > WIDEST)) // 2


cdef inline int heard_place(const Tables* t, int place) noexcept nogil:
    return place if t.metrical else NOWHERE


cdef inline const float* torus_row(const Tables* t, const Context* context, int gap) noexcept nogil:
    """[component, degree]: where the TSTMMixM goes from this line's last note after a gap."""
    cdef int left = 12 * heard_place(t, context.place) + pitch_class(context.pitch - context.tonic)
    return t.torus_degrees + 12 * t.components * t.torus_rows[CYCLE * left + min(gap, CYCLE - 1)]


cdef inline const float* torus_gaps(const Tables* t, const Context* context) noexcept nogil:
    """[component, gap - 1]"""
    cdef int left = 12 * heard_place(t, context.place) + pitch_class(context.pitch - context.tonic)
    return t.torus_gaps + CYCLE * t.components * left


cdef inline float paced(float pace, int gap_ticks) noexcept nogil:
    """Notes a beat, as a running mean. A gap counts for a beat at most."""
    return pace + min(gap_ticks, BEAT) * (BEAT / <float>min(gap_ticks, 2 * BEAT) - pace) / <float>PACE_TICKS


cdef void advance(const Tables* t, Context* before, Context* after, int tick, int pitch, int place) noexcept nogil:
    """Make `after` the context of `before`'s line with one more note."""
    cdef int gap = gap_number(tick - before.tick) if before.begun else GAPS - 1
    cdef int interval = interval_number(pitch - before.pitch) if before.begun else WIDEST
    cdef int i
    hear_note(&t.phrase, &before.phrase, &after.phrase, interval, gap, heard_place(t, place))
    hear_note(&t.source, &before.source, &after.source, interval, gap, heard_place(t, place))
    update_belief(t, before, after.belief, gap, pitch, place)
    for i in range(1, FIGURE_NOTES):
        after.figure[i] = before.figure[i - 1]
    after.figure[0] = 1 + gap + GAPS * interval_size(interval)
    # A pause leaves the pace as it was, or the next phrase would open with a burst.
    after.pace = paced(before.pace, gap + 1) if gap + 1 < 2 * BEAT else before.pace
    after.gap_ticks, after.run_ticks = gap + 1, before.run_ticks + gap + 1 if before.gap_ticks == gap + 1 else 0
    after.semitones = pitch - before.pitch if before.begun else 0
    after.restrikes = before.restrikes + 1 if before.begun and pitch == before.pitch else 0
    after.begun = True
    after.tick, after.pitch, after.place, after.tonic = tick, pitch, place, before.tonic


cdef inline void update_belief(
    const Tables* t, const Context* before, float* belief, int gap, int pitch, int place
) noexcept nogil:
    """The forward step over sub-styles. They may switch each time the line comes round the bar."""
    cdef float joint[COMPONENTS]
    cdef float total = 0
    cdef int c, other, count = t.components, degree = pitch_class(pitch - before.tonic)
    memcpy(belief, before.belief, count * sizeof(float))
    if not before.begun or gap == GAPS - 1:
        return
    cdef const float* gaps = torus_gaps(t, before)
    cdef const float* degrees = torus_row(t, before, gap)
    for c in range(count):
        belief[c] = joint[c] = before.belief[c] * gaps[CYCLE * c + gap] * degrees[12 * c + degree]
    if place <= before.place:
        for c in range(count):
            belief[c] = 0
            if before.belief[c] > 0:  # the others do not compete
                for other in range(count):
                    belief[c] += joint[other] * t.switches[count * other + c]
    for c in range(count):
        total += belief[c]
    for c in range(count):
        belief[c] = belief[c] / total + <float>1e-6 if before.belief[c] > 0 else 0


cdef inline void recall(const History* history, Context* context) noexcept nogil:
    """Find the longest earlier match of the line's last notes, and the latest of equals."""
    cdef int starts[HISTORY_NOTES]
    cdef int length, merit, best = 0, latest = context.figure[0]
    cdef Py_ssize_t i, k, count = 0
    context.recall = NO_RECALL
    for i in range(history.count - 1):  # listed with no branch, since the processor cannot guess which match
        starts[count] = i
        count += history.codes[i] == latest
    for k in range(count):
        i = starts[k]
        length = 1
        while length < min(FIGURE_NOTES, i + 1) and history.codes[i - length] == context.figure[length]:
            length += 1
        merit = 2 * length + (history.places[i] == context.place)
        if merit >= best:
            best = merit
            context.recall = 2 * (min(length, 3) - 1 + (length == FIGURE_NOTES)) + merit % 2
            context.recalled_gap, context.recalled_interval = history.gaps[i + 1], history.intervals[i + 1]


cdef inline void gap_opinions(const Tables* t, Context* context, float* torus) noexcept nogil:
    """Leaves the phrase model's in `context.readouts`, and the TSTMMixM's in `torus`."""
    cdef const float* gaps = torus_gaps(t, context)
    cdef float belief
    cdef Py_ssize_t c, i
    score_gaps(&t.phrase, &context.phrase)
    for i in range(CYCLE):
        torus[i] = 1e-12
    for c in range(t.components):
        belief = context.belief[c]
        if belief > 0:
            for i in range(CYCLE):
                torus[i] += belief * gaps[CYCLE * c + i]
    for i in range(CYCLE):
        torus[i] = quick_log(torus[i])
    torus[CYCLE] = torus[CYCLE - 1]  # a torus knows no longer gap


cdef inline void contrast(const Weights* w, float* scores, float* own, float* source, Py_ssize_t count) noexcept nogil:
    """Weigh the experts' log probabilities, and add the log odds of the two phrase models' scores."""
    cdef float own_chances[GAPS]
    cdef float source_chances[GAPS]
    cdef float sharpness = w.sharpness, weight = w.contrast, rare = RARE, most = MOST_LOG_ODDS, odds
    cdef Py_ssize_t i
    softmax(own, own_chances, count)
    softmax(source, source_chances, count)
    for i in range(count):
        odds = quick_log((own_chances[i] + rare) / (source_chances[i] + rare))
        scores[i] = sharpness * scores[i] + weight * (most - positive_part(most - odds))


cdef void predict_gap(const Tables* t, const History* history, Context* context) noexcept nogil:
    cdef float scores[GAPS]
    cdef float odds[GAPS]
    cdef float phrase_weight = t.weights.gap_phrase, torus_weight = t.weights.gap_torus
    cdef const float* pauses = t.pauses + GAPS * heard_place(t, context.place)
    cdef Py_ssize_t i
    gap_opinions(t, context, scores)
    recall(history, context)
    for i in range(GAPS):
        scores[i] = phrase_weight * context.phrase.readouts[i] + torus_weight * scores[i]
    if context.recall != NO_RECALL:
        scores[context.recalled_gap] += t.weights.gap_recall[context.recall]
    softmax(scores, odds, GAPS)
    for i in range(GAPS):
        scores[i] = quick_log(odds[i] + pauses[i])
    score_gaps(&t.source, &context.source)
    contrast(&t.weights, scores, context.phrase.readouts, context.source.readouts, GAPS)
    memcpy(context.log_gaps, scores, sizeof(scores))
    for i in range(GAPS - 2, -1, -1):
        scores[i] = max(scores[i], scores[i + 1])
    memcpy(context.log_waits, scores, sizeof(scores))


cdef inline void interval_opinions(
    const Tables* t, Context* context, int gap, int place, float* phrase, float* torus
) noexcept nogil:
    cdef const float* gaps = torus_gaps(t, context)
    cdef const float* row = torus_row(t, context, gap)
    cdef float degrees[12]
    cdef float unit, total = 1e-30
    cdef Py_ssize_t c, i, left = pitch_class(context.pitch - context.tonic)
    score_intervals(&t.phrase, &context.phrase, gap, heard_place(t, place), phrase)
    memset(degrees, 0, sizeof(degrees))
    for c in range(t.components):
        unit = context.belief[c] * gaps[CYCLE * c + min(gap, CYCLE - 1)]
        total += unit
        for i in range(12):
            degrees[i] += unit * row[12 * c + i]
    for i in range(12):
        degrees[i] = quick_log(degrees[i] / total + <float>1e-12)
    for i in range(1, INTERVALS - 1):
        torus[i] = degrees[(left + i + 24 - WIDEST) % 12]
    torus[0] = torus[INTERVALS - 1] = -2.4849  # a leap beyond the octave may be to any degree: log(1 / 12)


cdef void predict_interval(const Tables* t, Context* context, int tick, int place, float* scores) noexcept nogil:
    """Scores by interval number, for a note at `tick`. Call `predict_gap` first."""
    cdef float torus[PADDED_INTERVALS]
    cdef float own[PADDED_INTERVALS]
    cdef float source[PADDED_INTERVALS]
    cdef const Weights* w = &t.weights
    cdef const float* avoided = t.log_avoided + INTERVALS * pitch_class(context.pitch - context.tonic)
    cdef int gap = gap_number(tick - context.tick)
    cdef Py_ssize_t i
    interval_opinions(t, context, gap, place, own, torus)
    for i in range(INTERVALS):
        scores[i] = w.interval_phrase * own[i] + w.interval_torus * torus[i] + w.interval_keyless * t.log_keyless[i]
    for i in range(INTERVALS):
        scores[i] -= w.avoidance * positive_part(avoided[i] - torus[i])
    if context.recall != NO_RECALL and gap == context.recalled_gap:
        scores[context.recalled_interval] += w.interval_recall[context.recall]
        for i in range(max(0, context.recalled_interval - 1), min(INTERVALS, context.recalled_interval + 2)):
            scores[i] += w.size_recall[context.recall] * (interval_size(i) == interval_size(context.recalled_interval))
    normalise(scores, torus, INTERVALS)
    score_intervals(&t.source, &context.source, gap, heard_place(t, place), source)
    contrast(w, scores, own, source, INTERVALS)


@cython.final
cdef class Language:
    """One style's experts and their weights. It never changes, so any number of parts can share it."""

    cdef Tables tables
    cdef list owners
    cdef list prior

    def __cinit__(self, dict arrays not None, dict weights not None, bint metrical):
        cdef Tables* t = &self.tables
        cdef int count = len(arrays["prior"])
        rows, own = arrays["torus_rows"], []
        if not (0 < count <= COMPONENTS and 0 <= rows.min() and rows.max() < len(arrays["torus_degrees"])):
            raise ValueError(f"expected 1 to {COMPONENTS} sub-styles, and rows that the torus has")
        self.owners, self.prior = own, arrays["prior"].tolist()
        t.metrical, t.components, t.weights = metrical, count, weights
        read_network(&t.phrase, arrays["phrase"], own)
        read_network(&t.source, arrays["source"], own)
        t.torus_gaps = <const float*>table(own, arrays["torus_gaps"], "float32", (PLACES, 12, count, CYCLE))
        t.torus_rows = <const int32_t*>table(own, rows, "int32", (PLACES, 12, CYCLE))
        shape = len(arrays["torus_degrees"]), count, 12
        t.torus_degrees = <const float*>table(own, arrays["torus_degrees"], "float32", shape)
        t.switches = <const float*>table(own, arrays["switches"], "float32", (count, count))
        t.log_keyless = <const float*>table(own, arrays["log_keyless"], "float32", (INTERVALS,))
        t.log_avoided = <const float*>table(own, arrays["log_avoided"], "float32", (12, INTERVALS))
        t.pauses = <const float*>table(own, arrays["pauses"], "float32", (PLACES, GAPS))
        t.log_places = <const float*>table(own, arrays["log_places"], "float32", (PLACES,))


@cython.final
cdef class Memory:
    """What the experts remember of one committed line."""

    cdef Language language
    cdef Context context
    cdef History history
    cdef long long last_tick
    cdef int rivals

    def __init__(self, Language language not None, float notes_per_beat=2):
        self.language, self.context.pace = language, notes_per_beat
        self.lay(0, (1 << language.tables.components) - 1)

    def lay(self, int tonic, int rivals):
        cdef int c, count = self.language.tables.components
        if not (0 <= tonic < 12 and 0 < rivals < 1 << count):
            raise ValueError("expected a tonic from 0 to 11, and at least one of the style's sub-styles")
        self.context.tonic = tonic
        if rivals != self.rivals:
            self.rivals = rivals
            shares = [share * (rivals >> c & 1) for c, share in enumerate(self.language.prior)]
            total = sum(shares)
            for c in range(count):
                self.context.belief[c] = shares[c] / total

    def copy(self):
        cdef Memory other = Memory.__new__(Memory)
        other.language, other.context, other.history = self.language, self.context, self.history
        other.last_tick, other.rivals = self.last_tick, self.rivals
        return other

    @property
    def belief(self):
        return [self.context.belief[c] for c in range(self.language.tables.components)]

    cdef int gap_to(self, long long tick, int pitch, int place) except -1:
        if not (0 <= pitch < PITCHES and 0 <= place < CYCLE) or self.context.begun and tick <= self.last_tick:
            raise ValueError("notes must be MIDI pitches at places on the circle, in order")
        self.context.tick = 0
        return min(tick - self.last_tick, LONG_AGO_TICKS) if self.context.begun else LONG_AGO_TICKS

    def hear(self, long long tick, int pitch, int place):
        cdef int gap_ticks = self.gap_to(tick, pitch, place), kept = HISTORY_NOTES - 1
        cdef Context before = self.context
        cdef History* h = &self.history
        advance(&self.language.tables, &before, &self.context, gap_ticks, pitch, place)
        self.last_tick = tick
        if h.count == HISTORY_NOTES:
            h.count = kept
            memmove(h.codes, h.codes + 1, kept * sizeof(int))
            memmove(h.places, h.places + 1, kept * sizeof(int))
            memmove(h.gaps, h.gaps + 1, kept * sizeof(int))
            memmove(h.intervals, h.intervals + 1, kept * sizeof(int))
        h.codes[h.count], h.places[h.count], h.gaps[h.count] = self.context.figure[0], place, gap_number(gap_ticks)
        h.intervals[h.count] = interval_number(pitch - before.pitch) if before.begun else WIDEST
        h.count += 1

    def log_chances(self, long long tick, int pitch, int place):
        cdef int gap_ticks = self.gap_to(tick, pitch, place)
        cdef float intervals[PADDED_INTERVALS]
        cdef Context* context = &self.context
        if not context.begun:
            return 0.0, 0.0, 0.0
        predict_gap(&self.language.tables, &self.history, context)
        predict_interval(&self.language.tables, context, gap_ticks, place, intervals)
        return (
            context.log_waits[gap_number(gap_ticks)], context.log_gaps[gap_number(gap_ticks)],
            intervals[interval_number(pitch - context.pitch)],
        )

    def opinions(self, long long tick, int place, float[:, ::1] gaps not None, float[:, ::1] intervals not None):
        cdef int gap = gap_number(self.gap_to(tick, 0, place))
        cdef float phrase[PADDED_INTERVALS]
        cdef Context* context = &self.context
        if (gaps.shape[0], gaps.shape[1], intervals.shape[0], intervals.shape[1]) != (2, GAPS, 2, INTERVALS):
            raise ValueError(f"expected room for two rows of {GAPS} gaps, and two of {INTERVALS} intervals")
        gap_opinions(&self.language.tables, context, &gaps[1, 0])
        memcpy(&gaps[0, 0], context.phrase.readouts, GAPS * sizeof(float))
        interval_opinions(&self.language.tables, context, gap, place, phrase, &intervals[1, 0])
        memcpy(&intervals[0, 0], phrase, INTERVALS * sizeof(float))
        recall(&self.history, context)
        return context.recall, context.recalled_gap, context.recalled_interval
