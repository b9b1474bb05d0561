# The elastic decoder's values.

cdef enum:
    PITCHES = 128
    MAX_TICKS = 1024
    REACH_TICKS = 6  # a match moves a note by half a beat at most,
    REACH_SEMITONES = 2  # and by a tone
    ORNAMENT_SEMITONES = 9
    WAITING = 2 * REACH_TICKS + 2  # how many values a path's `used` can take at one tick
    CHOICES = 48  # pitches tried at one tick
    SURVIVORS = 3  # paths kept in one state
    MEMORY_TICKS = 24  # how far back a line feels busy or bare
    PASSING_TICKS = 8  # a note any longer is heard for itself, not as leading to the next
    INSERTED = -1
    # What a note asks of the next one.
    AT_REST = 0
    WANTS_STEP = 1
    WANTS_SEMITONE = 2

cdef float BREACH = 60  # the price of breaking a rule: no rule is absolute, so a path always exists


# In nats. restyle/prices.py says what each is for.
cdef struct Prices:
    float torus, note, crowding, noise, echo, variety, foreign, shunned, unresolved, monotony, restrike
    float keep, alter, shift, lose, stray, insert, wander, disturb, mask, cadence, linger


cdef struct Setting:
    int tonic, signature  # pitch classes: the torus's 0, and the habits'
    int home, allowed, shunned  # a bit a pitch class
    int shortest_ticks
    float gap_ticks  # the mean gap wanted
    uint32_t seed


cdef struct Source:
    int tick, pitch, fill_until, breath_ticks
    int give_semitones  # how far off a note may be and still stand for this one
    float weight, weight_before


cdef struct Path:
    float score, rank
    float bustle  # its notes, counted with a memory that fades
    int tick, pitch, state  # of its last note; the state is negative before any
    int pace, last, earlier  # codes of the last gap and the last two intervals
    int used  # source notes matched or passed over
    int tension, match, parent
    bint astray  # its last note is not a played pitch
    bint in_rut  # it has had the stale rhythm so far
    int first  # the earliest source note within reach of its last note
    uint32_t merged  # a bit for each source note from `first` that some note of the path can stand for


# One pitch at one tick.
cdef struct Choice:
    int pitch, degree, signature_degree, inserted_tension
    bint played, foreign
    uint32_t merged
    float score
    # By how many of the source notes in reach are used: the best edit, and what is left to earn after it.
    int match[WAITING]
    float gain[WAITING]
    float promise[WAITING]


cdef struct Search:
    Prices prices
    Setting setting
    const float* log_transition
    const float* log_initial
    const float* rhythm
    const float* contour
    const float* waits
    const float* weights
    const float* functions
    const unsigned char* usable
    const int* places
    const int* echoes
    Source* sources
    Path* paths
    int* sounding  # [tick]: the source note that sounds, or -1
    int* next_stale  # [tick + 1]: the stale rhythm's first onset after that tick
    float* strayed  # [pitch, tick]: the price of holding that pitch from tick 0 until that tick
    float fading[MEMORY_TICKS + 1]
    float wanted_bustle, beam
    int notes, ticks, path_count, rut_ticks, width


cdef inline int pitch_class(int semitones) noexcept nogil:
    return (semitones + 1200) % 12
