# What the network is told about a press. Every cue lies within a few units of zero.

cdef enum:
    REACH = 24  # the presses on either side that a press is compared with
    MOST_HELD = 128  # a key that stays down for more presses than this is forgotten in a long call
    ONSET_CUES = 30
    HINDSIGHT_CUES = 42

# The limits on times here and in roles_doubts.pxi are a little past round numbers. Sequenced notes would
# meet a round one exactly, and a nanosecond of rounding would then decide their roles.
cdef double CHORD_SECONDS = 0.045  # onsets this close are meant together
cdef double HORIZON_SECONDS = 5.003  # more hindsight than this is not used


cdef struct Press:
    double onset, end  # in seconds; the end is infinite while the key is down
    int pitch, velocity, channel
    int index  # among the caller's presses, or negative if it is already settled
    int keeper  # the first earlier press that is still down at this one's onset, or this one


cdef inline float soft(double amount, double half) noexcept nogil:
    """Map 0 to 0, `half` to a half and infinity to 1."""
    return 1 - half / (amount + half)


cdef inline float octaves(int semitones) noexcept nogil:
    return max(-36, min(semitones, 36)) * <float>(1 / 12.0)


cdef inline float near(int semitones) noexcept nogil:
    """A signed interval, with most of the range given to the small ones."""
    return semitones / <float>(abs(semitones) + 3)


cdef void describe_onset(const Press* presses, int i, double quarter_seconds, float* cues) noexcept nogil:
    """Write what is known of press i at the moment when its key goes down."""
    cdef const Press* this = &presses[i]
    cdef const Press* last = &presses[max(i - 1, 0)]
    cdef const Press* top = NULL
    cdef const Press* lifted = NULL
    cdef const Press* other
    cdef int j, rise, above = 0, below = 0, lowest_held = 0, velocities = 0, count = 0
    cdef int highest_second = -99, highest = -99, lowest = 99
    cdef bint octave = False
    cdef double age, same_age = INFINITY, step_age = INFINITY
    cdef double gap = this.onset - last.onset if i else INFINITY
    for j in range(min(this.keeper, max(i - REACH, 0)), i):
        other = &presses[j]
        rise, age = other.pitch - this.pitch, this.onset - other.onset
        if other.end > this.onset:
            above += rise > 0
            below += rise < 0
            lowest_held = min(lowest_held, rise)
            octave |= age < CHORD_SECONDS and rise % 12 == 0
            if top == NULL or other.pitch > top.pitch:
                top = other
        elif j >= i - REACH and (lifted == NULL or other.end >= lifted.end):
            lifted = other
        if j >= i - REACH:
            count += 1
            velocities += other.velocity
            highest, lowest = max(highest, rise), min(lowest, rise)
            if age < 1:
                highest_second = max(highest_second, rise)
            if rise == 0:
                same_age = age
            elif abs(rise) <= 2:
                step_age = age
    memset(cues, 0, ONSET_CUES * sizeof(float))
    rise = last.pitch - this.pitch
    cues[0] = octaves(this.pitch - 60)
    cues[1] = octaves(rise)
    cues[2] = near(rise)
    cues[3] = 0 < abs(rise) <= 2
    cues[4] = soft(gap, 0.04)
    cues[5] = soft(gap, 0.4)
    cues[6] = soft(gap, quarter_seconds)
    cues[7] = last.channel != this.channel
    cues[8] = soft(above, 1)
    cues[9] = soft(below, 1)
    cues[10] = octaves(lowest_held)
    cues[11] = octave
    cues[12] = 1 - soft(same_age, 1)
    cues[13] = 1 - soft(step_age, 1)
    cues[14] = i >= 2 and presses[i - 2].pitch == this.pitch
    cues[15] = (i >= 3 and presses[i - 3].pitch == this.pitch) or (i >= 4 and presses[i - 4].pitch == this.pitch)
    if count:
        cues[16] = (this.velocity - velocities / <float>count) / 24
        cues[17] = octaves(highest)
        cues[18] = octaves(lowest)
        cues[19] = near(highest_second) if highest_second > -99 else 0
        cues[20] = last.end > this.onset
    if top != NULL:
        cues[21] = 1
        cues[22] = octaves(top.pitch - this.pitch)
        cues[23] = near(top.pitch - this.pitch)
        cues[24] = soft(this.onset - top.onset, 0.2)
        cues[25] = top.channel != this.channel
    if lifted != NULL:
        cues[26] = octaves(lifted.pitch - this.pitch)
        cues[27] = soft(lifted.end - lifted.onset, 0.2)
        cues[28] = soft(this.onset - lifted.end, 0.1)
        cues[29] = soft(this.onset - lifted.end, 1.5)


cdef inline int last_heard(const Press* presses, int count, int i, double now) noexcept nogil:
    """The index of the last press that counts as hindsight for press i."""
    cdef int j = i
    now = min(now, presses[i].onset + HORIZON_SECONDS)
    while j + 1 < count and j < i + REACH and presses[j + 1].onset <= now:
        j += 1
    return j


cdef void describe_hindsight(const Press* presses, int i, int last, double now, float* cues) noexcept nogil:
    """Write what has been learned of press i by `now`, from its length and the presses up to `last`."""
    cdef const Press* this = &presses[i]
    cdef const Press* other
    cdef const Press* nearest = NULL
    cdef const Press* following = NULL
    cdef int j, rise, mates_above = 0, mates_below = 0, next_above = 0, next_below = 0, cover_rise = 0
    cdef int struck_above = 0, struck_below = 0, mate_velocities = 0, velocities = 0, steps = 0, repeats = 0
    cdef int highest_soon = -99, highest = -99, lowest = 99, highest_under = -99, later = last - i
    cdef double gap, overlap, cover = 0, support = 0, octave_above = 0, octave_below = 0, alike
    cdef double end_below = 0, held_below = 0, under_next = 0  # how long lower keys stay down
    now = min(now, this.onset + HORIZON_SECONDS)
    cdef double end = min(this.end, now), length = end - this.onset
    for j in range(min(this.keeper, max(i - 4, 0)), last + 1):
        other = &presses[j]
        if j == i:
            continue
        rise, gap = other.pitch - this.pitch, other.onset - this.onset
        overlap = min(other.end, end) - max(other.onset, this.onset)
        if rise > 0 and overlap > cover:
            cover, cover_rise = overlap, rise
        elif rise < 0:
            support = max(support, overlap)
            if overlap > 0:
                held_below = max(held_below, min(other.end, now) - end)
        if fabs(gap) < CHORD_SECONDS and overlap >= 0:
            mate_velocities += this.velocity - other.velocity
            alike = 1 - soft(fabs(min(other.end, now) - end), 0.15) if rise % 12 == 0 else 0
            if rise > 0:
                next_above = min(next_above, rise) if mates_above else rise
                mates_above += 1
                octave_above = max(octave_above, alike)
            else:
                if not mates_below or rise > next_below:
                    next_below, end_below = rise, min(other.end, now) - end
                mates_below += 1
                octave_below = max(octave_below, alike)
        elif j > i:
            if following == NULL or (other.onset - following.onset < CHORD_SECONDS and other.pitch > following.pitch):
                following = other
            if gap < 1.503 and (nearest == NULL or abs(rise) < abs(nearest.pitch - this.pitch)):
                nearest = other
            if other.onset < end - 0.03:
                struck_above += rise > 0
                struck_below += rise < 0
        if j > i:
            velocities += other.velocity
            highest, lowest = max(highest, rise), min(lowest, rise)
            if gap < 0.603:
                highest_soon = max(highest_soon, rise)
            repeats += rise == 0
            steps += 0 < abs(other.pitch - presses[j - 1].pitch) <= 2
            if min(presses[j - 1].end, other.end, now) > other.onset + 0.1:
                highest_under = max(highest_under, min(rise, presses[j - 1].pitch - this.pitch))
    memset(cues, 0, HINDSIGHT_CUES * sizeof(float))
    cues[0] = soft(now - this.onset, 0.05)
    cues[1] = soft(now - this.onset, 1)
    cues[2] = this.end <= now
    cues[3] = soft(length, 0.05)
    cues[4] = soft(length, 0.5)
    cues[5] = soft(cover, 0.1)
    cues[6] = cover / (length + 0.005)
    cues[7] = octaves(cover_rise)
    cues[8] = soft(support, 0.1)
    cues[9] = support / (length + 0.005)
    cues[10] = soft(mates_above, 1)
    cues[11] = soft(mates_below, 1)
    cues[12] = octaves(next_above)
    cues[13] = octaves(next_below)
    cues[14] = octave_above
    cues[15] = octave_below
    cues[16] = mate_velocities / <float>(24 * max(mates_above + mates_below, 1))
    cues[17] = soft(struck_above, 1)
    cues[18] = soft(struck_below, 1)
    cues[39] = end_below / (fabs(end_below) + 0.2)
    cues[40] = soft(fabs(end_below), 0.05)
    cues[41] = soft(held_below, 0.3)
    if later:
        cues[19] = soft(later, 4)
        cues[20] = octaves(highest)
        cues[21] = near(highest)
        cues[22] = octaves(lowest)
        cues[23] = near(highest_soon) if highest_soon > -99 else 0
        cues[24] = (this.velocity - velocities / <float>later) / 24
        cues[25] = steps / <float>later
        cues[26] = soft(repeats, 1)
    if highest_under > -99:
        cues[27] = 1
        cues[28] = near(highest_under)
    if following != NULL:
        rise = following.pitch - this.pitch
        cues[29] = octaves(rise)
        cues[30] = near(rise)
        cues[31] = soft(following.onset - this.onset, 0.25)
        cues[32] = soft(max(following.onset - end, 0), 0.1)
        cues[33] = rise != 0 and rise % 12 == 0
        cues[34] = soft(min(following.end, now) - following.onset, 0.2)
        for j in range(following.keeper, following - presses):
            if j != i and presses[j].pitch < following.pitch:
                under_next = max(under_next, min(presses[j].end, now) - following.onset)
        cues[38] = soft(under_next, 0.1)
    if nearest != NULL:
        cues[35] = 1 - soft(abs(nearest.pitch - this.pitch), 3)
        cues[36] = 0 < abs(nearest.pitch - this.pitch) <= 2
        cues[37] = soft(nearest.onset - this.onset, 0.4)
