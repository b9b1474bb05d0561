# The network: a gated recurrent unit that hears each onset in turn, and two layers that name a press's
# role from its cues, the memory just after it and the memory after its last press of hindsight.

cdef enum:
    MEMORY = 48
    WIDE = 64
    NARROW = 32
    ROLES = 4


cdef struct Weights:  # each matrix has a row for each input, and then a row of biases
    float from_cues[ONSET_CUES + 1][3 * MEMORY]
    float from_memory[MEMORY + 1][3 * MEMORY]
    float wide[ONSET_CUES + HINDSIGHT_CUES + 2 * MEMORY + 1][WIDE]
    float narrow[WIDE + 1][NARROW]
    float scores[NARROW + 1][ROLES]


cdef struct Heard:  # laid out as the input of the wide layer
    float onset[ONSET_CUES]
    float hindsight[HINDSIGHT_CUES]
    float memory[MEMORY]
    float later_memory[MEMORY]


cdef inline void layer(const float* weights, const float* inputs, int rows, int columns, float* out) noexcept nogil:
    # Sixteen sums at a time stay in the processor's registers.
    cdef float sums[16]
    cdef int block, row, column, width = min(columns, 16)
    cdef const float* start
    for block in range(columns // width):
        start = weights + block * width
        for column in range(width):
            sums[column] = start[rows * columns + column]
        for row in range(rows):
            for column in range(width):
                sums[column] += inputs[row] * start[row * columns + column]
        for column in range(width):
            out[block * width + column] = sums[column]


cdef inline float squash(float x) noexcept nogil:
    """The hyperbolic tangent to four places, by a continued fraction that the compiler can vectorise."""
    cdef float square = x * x
    cdef float ratio = (
        x * (135135 + square * (17325 + square * (378 + square)))
        / (135135 + square * (62370 + square * (3150 + square * 28)))
    )
    return (fabsf(ratio + 1) - fabsf(ratio - 1)) / 2


cdef void remember(const Weights* weights, const float* cues, const float* before, float* after) noexcept nogil:
    cdef float new[3 * MEMORY]
    cdef float old[3 * MEMORY]
    cdef float reset, keep, fresh
    cdef int k
    layer(&weights.from_cues[0][0], cues, ONSET_CUES, 3 * MEMORY, new)
    layer(&weights.from_memory[0][0], before, MEMORY, 3 * MEMORY, old)
    for k in range(MEMORY):
        reset = (1 + squash((new[k] + old[k]) / 2)) / 2
        keep = (1 + squash((new[MEMORY + k] + old[MEMORY + k]) / 2)) / 2
        fresh = squash(new[2 * MEMORY + k] + reset * old[2 * MEMORY + k])
        after[k] = fresh + keep * (before[k] - fresh)


cdef void score_roles(const Weights* weights, const Heard* heard, float* scores) noexcept nogil:
    """Write each role's log probability, give or take a constant."""
    cdef float wide[WIDE]
    cdef float narrow[NARROW]
    cdef int k
    layer(&weights.wide[0][0], <const float*>heard, sizeof(Heard) // sizeof(float), WIDE, wide)
    for k in range(WIDE):
        wide[k] = max(wide[k], 0)
    layer(&weights.narrow[0][0], wide, WIDE, NARROW, narrow)
    for k in range(NARROW):
        narrow[k] = max(narrow[k], 0)
    layer(&weights.scores[0][0], narrow, NARROW, ROLES, scores)
