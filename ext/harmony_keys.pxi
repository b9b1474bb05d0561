# Turns a belief over keys into one steady key, and into the pitch classes that are at home in it.
# A set of pitch classes is twelve bits, with C as the lowest.

cdef enum:
    MINOR = 1
    BLUES = 2
    ALL_BITS = 0b111111111111
    MAJOR_SCALE_BITS = 0b101010110101
    BLUE_NOTE_BITS = 0b010000001000  # the minor third and the minor seventh
    FADE_NOTES = 24  # how long a played pitch class counts as belonging to the tune

cdef float SIGNATURE_MARGIN = 2.5  # how many times as likely a signature must be to replace the last one
cdef float MODE_MARGIN = 4  # and likewise a key with the same signature
cdef float LIKELY = 0.65


cdef struct Recency:
    long long notes  # how many the melody has had
    long long heard_at[12]  # that count when each pitch class last sounded, or 0


cdef void note_recency(Recency* recency, const Summary* summary) noexcept nogil:
    cdef int i
    for i in range(12):
        if summary.melody_order[i]:
            recency.heard_at[i] = recency.notes + summary.melody_order[i]
    recency.notes += summary.melody_count


cdef inline int signature(int key) noexcept nogil:
    """The tonic of the major key with the same signature."""
    return (key + 3 * (key // 12 == MINOR)) % 12


cdef inline int transposed(int bits, int semitones) noexcept nogil:
    return (bits << semitones | bits >> 12 - semitones) & ALL_BITS


cdef inline int scale_bits(int key) noexcept nogil:
    return transposed(MAJOR_SCALE_BITS | (BLUE_NOTE_BITS if key // 12 == BLUES else 0), signature(key))


cdef inline float signature_belief(const float* belief, int tonic) noexcept nogil:
    return min(1, belief[tonic] + belief[12 * MINOR + (tonic + 9) % 12] + belief[12 * BLUES + tonic])


cdef int steady_key(const float* belief, int last, float familiarity) noexcept nogil:
    """The likeliest signature and the likeliest key with it, unless the last key is nearly as good.

    A first guess is given up easily: the margins grow with `familiarity`, from 0 to 1.
    """
    cdef float firmness = familiarity * familiarity
    cdef float signature_margin = 1 + (SIGNATURE_MARGIN - 1) * firmness
    cdef float mode_margin = 1 + (MODE_MARGIN - 1) * firmness
    cdef int i, tonic = 0, best
    for i in range(12):
        if signature_belief(belief, i) > signature_belief(belief, tonic):
            tonic = i
    if last != NOTHING:
        if signature_belief(belief, tonic) <= signature_margin * signature_belief(belief, signature(last)):
            tonic = signature(last)
    best = tonic
    for i in range(KEYS):
        if signature(i) == tonic and belief[i] > belief[best]:
            best = i
    if last != NOTHING and signature(last) == tonic and belief[best] <= mode_margin * belief[last]:
        return last
    return best


cdef int likely_bits(const float* belief) noexcept nogil:
    """The pitch classes that are probably in the scale, whichever key is the right one."""
    cdef float shares[12]
    cdef int key, i, scale, bits = 0
    memset(shares, 0, sizeof(shares))
    for key in range(KEYS):
        scale = scale_bits(key)
        for i in range(12):
            shares[i] += belief[key] * (scale >> i & 1)
    for i in range(12):
        bits |= (shares[i] > LIKELY) << i
    return bits


cdef int home_bits(int key, int likely, const Recency* recency, int chord_root, int chord_bits) noexcept nogil:
    """The key's scale with the player's own accidentals: after an F#, an added F is a wrong note.

    While the key is in doubt, notes that are neither likely nor heard are left out. The notes of the chord
    that sounds have the last word.
    """
    cdef const long long* heard_at = &recency.heard_at[0]
    cdef int i, below, above, replaced, scale = scale_bits(key), home = scale & likely
    cdef bint raised
    for i in range(12):
        if heard_at[i]:
            home |= scale & 1 << i
    for i in range(12):
        if scale >> i & 1 or not heard_at[i] or recency.notes - heard_at[i] > FADE_NOTES:
            continue
        below, above = (i + 11) % 12, (i + 1) % 12
        replaced = below if heard_at[below] <= heard_at[above] else above
        if not heard_at[replaced] or heard_at[replaced] < heard_at[i] - 3:
            home = home & ~(1 << replaced) | 1 << i
    for i in range(12):
        if (chord_bits & ~scale) >> i & 1:
            # It replaces the note that it was made from: a major third above the root is a raised note, as
            # the G# of E major is in C, and any other is a lowered one, as the Ab of F minor is.
            raised = (i - chord_root + 12) % 12 == 4 or (i - signature(key) + 12) % 12 == 6
            home &= ~(1 << (i + (11 if raised else 1)) % 12)
    return home | chord_bits
