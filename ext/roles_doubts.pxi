# When a press may be anything but melody. The network is asked only then, so whatever it has learned,
# it cannot take a note from a plain single line.

cdef enum:
    TWO_HANDS = 1  # it may be accompaniment or a copy
    STRAY = 2  # it may be a key switch or a blip

cdef double TWO_HANDS_SECONDS = 12.003  # how long a second hand is expected after it was last heard
cdef double INTRODUCTION_SECONDS = 12.003  # the longest that a left hand is taken to play alone in single notes
cdef double LEGATO_SECONDS = 0.253  # the longest overlap that is put down to fingering
cdef double HELD_THROUGH_SECONDS = 0.103  # the same, where the earlier key is also the last to lift
cdef double ROLL_SECONDS = 0.303  # the longest that a chord takes to roll
cdef double BLIP_SECONDS = 0.06


cdef inline bint is_chord(const Press* one, const Press* other, double now) noexcept nogil:
    """Whether two presses were struck together. A quick step under a lingering finger is a grace note."""
    cdef double gap = fabs(one.onset - other.onset), shared_end = min(one.end, other.end)
    return gap < (CHORD_SECONDS if abs(one.pitch - other.pitch) > 2 else CHORD_SECONDS / 3) and (
        shared_end > now or shared_end - max(one.onset, other.onset) > 0.03
    )


cdef bint sound_together(const Press* first, const Press* second, double now) noexcept nogil:
    """Whether two presses are in a chord, or overlap by more than legato would."""
    cdef double overlap = min(first.end, second.end, now) - second.onset
    cdef bint outlasted = second.end <= min(now, first.end + 0.01)
    return overlap > (HELD_THROUGH_SECONDS if outlasted else LEGATO_SECONDS) or is_chord(first, second, now)


cdef bint is_broken_chord(const Press* presses, int i, int last) noexcept nogil:
    """Whether the presses around press i are a low, even figure that leaps round a few keys."""
    cdef int j, k, leaps = 0, returns = 0, first = max(i - REACH, 0)
    cdef double gap, shortest = INFINITY, longest = 0
    last = min(last, i + 8)
    for j in range(first, last + 1):
        if presses[j].pitch > 67:
            return False
        if j > first:
            gap = presses[j].onset - presses[j - 1].onset
            shortest, longest = min(shortest, gap), max(longest, gap)
            leaps += abs(presses[j].pitch - presses[j - 1].pitch) > 2
        for k in range(max(j - 8, first), j - 1):
            if presses[k].pitch == presses[j].pitch:
                returns += 1
                break
    return leaps >= max(3, 0.8 * (last - first)) and 3 * returns >= last - first and longest < 1.5 * shortest


cdef bint may_be_stray(const Press* presses, int i, int last, double now) noexcept nogil:
    """Whether press i is very short, or at an end of the keyboard and far from its neighbours."""
    cdef int j, rise, pitch = presses[i].pitch
    if presses[i].end <= now and presses[i].end - presses[i].onset < BLIP_SECONDS:
        return True
    for j in range(max(i - 3, 0), min(i + 3, last) + 1):
        rise = presses[j].pitch - pitch
        if (pitch < 36 and rise >= 17) or (pitch < 48 and rise >= 30) or (pitch >= 84 and rise <= -30):
            return True
    return False


cdef bint is_high_top(const Press* presses, int count, int i) noexcept nogil:
    """Whether press i is too high for a left hand, with no higher key held over it or rolled onto it."""
    cdef const Press* this = &presses[i]
    cdef int j
    if this.pitch < 72:
        return False
    for j in range(this.keeper, min(i + MOST_HELD, count)):
        if presses[j].onset > min(this.onset + ROLL_SECONDS, this.end):
            break
        if presses[j].pitch > this.pitch and presses[j].end > this.onset:
            return False
    return True


cdef int find_doubts(
    const Press* presses, int i, int last, double now, double opening, double together
) noexcept nogil:
    """TWO_HANDS and STRAY for press i, given when the playing began and when two hands were last heard."""
    cdef double onset = presses[i].onset
    cdef bint two_hands = onset - together < TWO_HANDS_SECONDS or (
        onset - opening < INTRODUCTION_SECONDS and is_broken_chord(presses, i, last)
    )
    return TWO_HANDS * two_hands + STRAY * may_be_stray(presses, i, last, now)
