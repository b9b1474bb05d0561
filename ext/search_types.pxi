# The search's values. Ticks count from the start of the window.

cdef enum:
    MAX_TICKS = 1024
    MAX_WIDTH = 4096
    HOLDING_WIDTHS = 2  # paths that may hold a note through a tick, as a multiple of those that start one
    REACH_TICKS = 6  # a match moves a note by half a beat at most,
    REACH_SEMITONES = 2  # and by a tone
    SHIFTS = 13
    DISTANCES = 13  # an added note is at most an octave from the played one
    PASSING_TICKS = 8  # a note any longer is heard for itself, not as leading to the next
    FUNCTIONS = 3  # in the tonic triad, elsewhere in the key, outside it
    LENGTHS = 25
    STRENGTHS = 3  # off the beat, on a weak beat, on a strong one
    RELATIONS = 5  # to the harmony: see models/consonance.py
    PATIENCE_TICKS = 60  # for which equal notes may run before they tire
    NOISES = 256
    ADDED = -1

cdef float BREACH = 60  # the price of breaking a rule: no rule is absolute, so a path always exists


# Log probabilities and prices, in nats. restyle/tariff.py says what each is for.
cdef struct Prices:
    float note, crowding, unsteady, fatigue, restrike, see_saw, pitch_noise, rhythm_noise
    float lose, alter, function, silence, cadence, implied, accompanied, rub, smear
    float pace  # notes a beat in a usual passage of the style
    float keep[CYCLE][FUNCTIONS]
    float add[CYCLE][FUNCTIONS]
    float shift[BEAT][SHIFTS]
    float away[DISTANCES]
    float merge[BEAT][LENGTHS]
    float salience[LENGTHS]
    float strike[STRENGTHS][RELATIONS]
    float hold[RELATIONS]
    float leap[RELATIONS]
    float noises[NOISES]


cdef struct Setting:
    long long start_tick
    uint32_t seed
    int tonic  # the player's
    int home, allowed  # a bit for each pitch class that is in the key, and for each that may be used at all
    int shortest_ticks
    int closed_tick  # no note may start from here on
    float losing  # a factor on the prices of losing and of altering a played note
    float own_harmony  # a factor on the harmony's prices for a note that stays as it was played
    float stray  # the price of a tick spent a semitone from the played pitch
    float certainty  # of the key, without which a note's function means nothing


cdef struct Source:
    int tick, pitch, place, gap_ticks
    int fill_until  # the last tick at which a note may be added over it
    bint ends_phrase, essential, covered, after_rest
    float salience, alter_price, merged_score, lost_score
    float hopes[SHIFTS + 1]  # the best match from each tick within its reach on


cdef struct Tick:
    int place, chord, sounding
    bint pedal
    int under  # the played note that has most recently begun, or -1
    int entry_tick  # of the latest played note that followed a rest
    float onset_score


# A pitch that may be tried at one tick.
cdef struct Choice:
    int pitch
    bint played, foreign  # the first if a played note within reach has it
    float score  # what it earns whatever the path
    float added_score
    float matched_scores[SHIFTS]  # for each played note within reach
    float most  # no path gains more than this from the edit model
    uint64_t covers  # a bit for each played note that can be merged into it


cdef struct Node:
    int parent, match
    bint foreign
    Context context


cdef struct Path:
    int node, pitch, match
    int used  # played notes before this one can no longer be matched
    bint foreign, as_played  # of the last note; the second if it has a played note's tick and pitch
    uint64_t matched, merged  # a bit for each played note within reach
    float score, rank


cdef struct Search:
    const Tables* language
    const History* history
    const Prices* prices
    const float* functions
    Setting setting
    int width, survivors
    float beam
    int glancing_tick  # half as many paths are kept from here on
    Source* sources
    Tick* ticks
    Node* nodes
    Choice* choices
    Path* paths  # alive
    Path* eager  # those that branch at this tick
    Path* fresh  # their branches
    Path spare
    int source_count, tick_count, node_count, choice_count, alive, fresh_count
    int first, stop  # the played notes within reach of this tick


@cython.final
cdef class Tariff:
    cdef Prices prices

    def __cinit__(self, dict prices not None):
        cdef Prices* p = &self.prices
        p.note, p.crowding, p.pace, p.fatigue = prices["note"], prices["crowding"], prices["pace"], prices["fatigue"]
        p.restrike, p.see_saw = prices["restrike"], prices["see_saw"]
        p.pitch_noise, p.rhythm_noise = prices["pitch_noise"], prices["rhythm_noise"]
        p.lose, p.alter, p.function = prices["lose"], prices["alter"], prices["function"]
        p.silence, p.cadence = prices["silence"], prices["cadence"]
        p.implied, p.rub, p.smear = prices["implied"], prices["rub"], prices["smear"]
        p.accompanied, p.unsteady = prices["accompanied"], prices["unsteady"]
        fill(p.keep, prices["keep"], (CYCLE, FUNCTIONS))
        fill(p.add, prices["add"], (CYCLE, FUNCTIONS))
        fill(p.shift, prices["shift"], (BEAT, SHIFTS))
        fill(p.away, prices["away"], (DISTANCES,))
        fill(p.merge, prices["merge"], (BEAT, LENGTHS))
        fill(p.salience, prices["salience"], (LENGTHS,))
        fill(p.strike, prices["strike"], (STRENGTHS, RELATIONS))
        fill(p.hold, prices["hold"], (RELATIONS,))
        fill(p.leap, prices["leap"], (RELATIONS,))
        fill(p.noises, prices["noises"], (NOISES,))


cdef fill(void* field, array, tuple shape):
    owners = []
    memcpy(field, table(owners, array.astype("float32"), "float32", shape), 4 * array.size)
