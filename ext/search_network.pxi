# Runs a phrase model, one note at a time. models/phrase.py describes the network.
#
# Loops count in Py_ssize_t. Python builds with -fwrapv, under which GCC will not vectorise sums of ints.

cdef enum:
    BEAT = 12
    CYCLE = 48
    NOWHERE = 48
    PLACES = 49
    GAPS = 49
    WIDEST = 13
    INTERVALS = 27
    PADDED_INTERVALS = 28
    UNITS = 96
    GATES = 288
    LANDING_UNITS = 48
    READOUTS = 100  # padded to a multiple of four
    GAP_READOUTS = 52  # those that every line needs. The rest wait until a note is tried after it
    STATE_SCALE = 2047  # the state is rounded to whole numbers, whose products are twice as quick


cdef struct Network:
    float recurrent_scale, readout_scale
    const float* heard
    const int16_t* recurrent
    const int16_t* readout
    const float* readout_bias
    const float* landing
    const float* interval
    const float* interval_bias


# A network after one line.
cdef struct Activity:
    float state[UNITS]
    int16_t rounded[UNITS]
    bint has_fed
    float fed[GATES]  # what the state adds to the gates. Every note that follows the line shares it
    bint has_landing
    float readouts[READOUTS]  # the next gap's scores, and then the input of the landing layer


cdef inline void multiply(
    const int16_t* rows, const int16_t* state, Py_ssize_t count, float scale, float* out
) noexcept nogil:
    """Four rows at a time, so that the processor need not wait for each sum."""
    cdef int32_t totals[GATES]
    cdef int32_t first, second, third, fourth
    cdef const int16_t* block
    cdef Py_ssize_t row, unit
    for row in range(0, count, 4):
        block, first, second, third, fourth = rows + row * UNITS, 0, 0, 0, 0
        for unit in range(UNITS):
            first += block[unit] * state[unit]
            second += block[UNITS + unit] * state[unit]
            third += block[2 * UNITS + unit] * state[unit]
            fourth += block[3 * UNITS + unit] * state[unit]
        totals[row], totals[row + 1], totals[row + 2], totals[row + 3] = first, second, third, fourth
    for row in range(count):
        out[row] = scale * totals[row]


cdef void hear_note(
    const Network* n, Activity* before, Activity* after, int interval, int gap, int place
) noexcept nogil:
    cdef const float* by_interval = n.heard + GATES * interval
    cdef const float* by_gap = n.heard + GATES * (INTERVALS + gap)
    cdef const float* by_place = n.heard + GATES * (INTERVALS + GAPS + place)
    cdef float gates[GATES]
    cdef float candidate
    cdef Py_ssize_t i
    if not before.has_fed:
        multiply(n.recurrent, before.rounded, GATES, n.recurrent_scale, before.fed)
        before.has_fed = True
    for i in range(GATES):
        gates[i] = by_interval[i] + by_gap[i] + by_place[i]
    for i in range(2 * UNITS):
        gates[i] = <float>0.5 + <float>0.5 * quick_tanh(<float>0.5 * (gates[i] + before.fed[i]))
    for i in range(UNITS):
        candidate = quick_tanh(gates[2 * UNITS + i] + gates[i] * before.fed[2 * UNITS + i])
        gates[i] = candidate + gates[UNITS + i] * (before.state[i] - candidate)
    for i in range(UNITS):
        after.state[i] = gates[i]
        after.rounded[i] = <int16_t>(STATE_SCALE * gates[i])
    after.has_fed = after.has_landing = False


cdef inline void read_out(const Network* n, Activity* activity, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i
    multiply(n.readout + first * UNITS, activity.rounded, stop - first, n.readout_scale, activity.readouts + first)
    for i in range(first, stop):
        activity.readouts[i] += n.readout_bias[i]


cdef void score_gaps(const Network* n, Activity* activity) noexcept nogil:
    read_out(n, activity, 0, GAP_READOUTS)


cdef void score_intervals(const Network* n, Activity* activity, int gap, int place, float* scores) noexcept nogil:
    """For a note after this gap, at this place. Call `score_gaps` first."""
    cdef const float* by_gap = n.landing + LANDING_UNITS * gap
    cdef const float* by_place = n.landing + LANDING_UNITS * (GAPS + place)
    cdef float sums[PADDED_INTERVALS]
    cdef float units[LANDING_UNITS]
    cdef Py_ssize_t active[LANDING_UNITS]
    cdef const float* row
    cdef float unit
    cdef Py_ssize_t c, i, count = 0
    if not activity.has_landing:
        read_out(n, activity, GAP_READOUTS, READOUTS)
        activity.has_landing = True
    memcpy(sums, n.interval_bias, sizeof(sums))
    for c in range(LANDING_UNITS):
        units[c] = positive_part(activity.readouts[GAPS + c] + by_gap[c] + by_place[c])
    for c in range(LANDING_UNITS):  # most units are off, and listing the others needs no branch
        active[count] = c
        count += units[c] > 0
    for c in range(count):
        unit, row = units[active[c]], n.interval + PADDED_INTERVALS * active[c]
        for i in range(PADDED_INTERVALS):
            sums[i] += unit * row[i]
    memcpy(scores, sums, sizeof(sums))


cdef const void* table(list owners, array, str kind, tuple shape) except NULL:
    """The address of a checked copy, which `owners` keeps alive."""
    if array.shape != shape or array.dtype != kind:
        raise ValueError(f"expected a table of {kind} {shape}, not {array.dtype} {array.shape}")
    cdef bytes content = array.tobytes()
    owners.append(content)
    return <const char*>content


cdef read_network(Network* n, dict arrays, list own):
    n.recurrent_scale = arrays["recurrent_unit"] / STATE_SCALE
    n.readout_scale = arrays["readout_unit"] / STATE_SCALE
    n.heard = <const float*>table(own, arrays["heard"], "float32", (INTERVALS + GAPS + PLACES, GATES))
    n.recurrent = <const int16_t*>table(own, arrays["recurrent"], "int16", (GATES, UNITS))
    n.readout = <const int16_t*>table(own, arrays["readout"], "int16", (READOUTS, UNITS))
    n.readout_bias = <const float*>table(own, arrays["readout_bias"], "float32", (READOUTS,))
    n.landing = <const float*>table(own, arrays["landing"], "float32", (GAPS + PLACES, LANDING_UNITS))
    n.interval = <const float*>table(own, arrays["interval"], "float32", (LANDING_UNITS, PADDED_INTERVALS))
    n.interval_bias = <const float*>table(own, arrays["interval_bias"], "float32", (PADDED_INTERVALS,))
