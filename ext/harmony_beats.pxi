# Sums up the notes of one beat as planes: rows of twelve numbers, one for each pitch class.

cdef enum:
    # The planes of the beat itself.
    HELD = 0  # the share of the beat for which the accompaniment sounds the pitch class
    STRUCK_ON = 1  # the accompaniment strikes it on the beat
    STRUCK_OFF = 2  # or later in the beat
    BASS = 3
    MELODY_HELD = 4
    MELODY_ON = 5
    MELODY_OFF = 6
    # The planes that fade from earlier beats.
    RECENT_HELD = 7
    RECENT_BASS = 8
    RECENT_MELODY = 9
    PASSAGE = 10  # everything, over some four bars
    PLANES = 11
    TRACES = 4

cdef enum:
    # The context, which is the same in every transposition. It begins with the beat's strength.
    UNHEARD = STRENGTHS  # the share of the beat that is still to come
    ACCOMPANIED = STRENGTHS + 1
    BEGINNING = STRENGTHS + 2  # fades over the first bars
    CONTEXTS = STRENGTHS + 3

cdef double TOGETHER_TICKS = 1.5  # notes this near to each other, or to a beat, are meant to be on it
cdef float FAINT = 0.01  # a smaller value counts as none, which saves most of the networks' work


cdef struct Beat:
    double start_tick, end_tick
    int strength


cdef struct Sound:
    double onset_ticks, end_ticks
    int pitch
    bint melody


cdef struct Summary:
    float planes[12 * PLANES]
    float context[CONTEXTS]
    int strength
    bint sounds
    int accompaniment_bits
    int melody_count  # of the notes that start in this beat
    int melody_order[12]  # the number, from 1, of the last of those on each pitch class


cdef struct Traces:
    float planes[12 * TRACES]
    float accompanied
    float familiarity


cdef class Passage:
    """Beats in order, and the sounds in them in order of onset, copied out of their tuples."""

    cdef Beat* beats
    cdef Sound* sounds
    cdef int beat_count, sound_count
    cdef int first  # the sounds before this one ended before the beat that was last summarised

    def __cinit__(self, beats, sounds):
        cdef int i, number, bar_beats
        cdef Beat* beat
        cdef Sound* sound
        self.beat_count, self.sound_count = len(beats), len(sounds)
        self.beats = <Beat*>PyMem_Malloc(self.beat_count * sizeof(Beat))
        self.sounds = <Sound*>PyMem_Malloc(self.sound_count * sizeof(Sound))
        if self.beats == NULL or self.sounds == NULL:
            raise MemoryError
        for i in range(self.beat_count):
            beat, row = &self.beats[i], beats[i]
            beat.start_tick, beat.end_tick, number, bar_beats = row[0], row[1], row[2], row[3]
            beat.strength = 0 if number == 0 else 1 if 2 * number == bar_beats and bar_beats > 2 else 2
            if not 0 < beat.end_tick - beat.start_tick < 1e9:
                raise ValueError(f"{row} does not end after it starts")
        for i in range(self.sound_count):
            sound, row = &self.sounds[i], sounds[i]
            sound.onset_ticks, sound.end_ticks, sound.pitch, sound.melody = row[0], row[1], row[2], row[3]
            if not (0 <= sound.pitch < 128 and sound.onset_ticks <= sound.end_ticks):
                raise ValueError(f"{row} is not a MIDI pitch that ends after it starts")

    def __dealloc__(self):
        PyMem_Free(self.beats)
        PyMem_Free(self.sounds)

    cdef double last_chord_tick(self, double start, double now_ticks) noexcept nogil:
        """When the accompaniment last struck three pitch classes together, or `start` if not since then."""
        cdef double onset = start, found = start
        cdef int i, bits = 0, classes = 0
        cdef Sound* sound
        for i in range(self.first, self.sound_count):
            sound = &self.sounds[i]
            if sound.onset_ticks > now_ticks:
                break
            if sound.melody or sound.onset_ticks <= start + TOGETHER_TICKS:
                continue
            if sound.onset_ticks > onset + TOGETHER_TICKS:
                onset, bits, classes = sound.onset_ticks, 0, 0
            classes += not bits >> sound.pitch % 12 & 1
            bits |= 1 << sound.pitch % 12
            if classes >= 3:
                found = onset
        return found

    cdef void summarise(self, int index, double now_ticks, Summary* summary) noexcept nogil:
        """Describe a beat from what has sounded by `now_ticks`. Call it for the beats in order."""
        cdef Beat* beat = &self.beats[index]
        cdef double start = beat.start_tick, end = beat.end_tick, last_onset = end - TOGETHER_TICKS, until
        cdef float* planes = summary.planes
        cdef float share
        cdef int i, pitch_class, bass = 128
        cdef bint carried
        cdef Sound* sound
        memset(summary, 0, sizeof(Summary))
        summary.strength = beat.strength
        summary.context[beat.strength] = 1
        while self.first < self.sound_count and self.sounds[self.first].end_ticks <= start:
            self.first += 1
        if now_ticks < end:
            # In a beat that is still going on, the question is what sounds now.
            start, last_onset = self.last_chord_tick(start, now_ticks), now_ticks
            summary.context[UNHEARD] = min(1, (end - now_ticks) / (end - beat.start_tick))
        for i in range(self.first, self.sound_count):
            sound = &self.sounds[i]
            if sound.onset_ticks > last_onset:
                break
            until = end if sound.end_ticks > now_ticks else min(end, sound.end_ticks)
            carried = sound.onset_ticks <= start - TOGETHER_TICKS
            if until <= start or (carried and until < min(end, start + TOGETHER_TICKS)):
                continue  # at most the tail of a note that was let go late
            pitch_class = sound.pitch % 12
            share = (until - max(start, sound.onset_ticks)) / (end - start)
            summary.sounds = True
            if sound.melody:
                planes[12 * MELODY_HELD + pitch_class] = min(1, planes[12 * MELODY_HELD + pitch_class] + share)
            else:
                planes[12 * HELD + pitch_class] = min(1, planes[12 * HELD + pitch_class] + share)
                summary.accompaniment_bits |= 1 << pitch_class
                if not carried or share > 0.4:
                    bass = min(bass, sound.pitch)
            if carried:
                continue
            if sound.onset_ticks <= start + TOGETHER_TICKS:
                planes[12 * (MELODY_ON if sound.melody else STRUCK_ON) + pitch_class] = 1
            else:
                planes[12 * (MELODY_OFF if sound.melody else STRUCK_OFF) + pitch_class] = 1
            if sound.melody:
                summary.melody_count += 1
                summary.melody_order[pitch_class] = summary.melody_count
        if bass < 128:
            # The higher the lowest note, the less likely that it is a bass note.
            planes[12 * BASS + bass % 12] = min(1, max(0.3, (72 - bass) / 24.0))


cdef inline float faded(float trace, float value, float rate) noexcept nogil:
    trace += rate * (value - trace)
    return trace if trace > 1e-4 else 0


cdef void add_traces(Summary* summary, Traces* traces) noexcept nogil:
    """Complete a summary with the traces of earlier beats, and then take its own beat into those."""
    cdef float* planes = summary.planes
    cdef float* kept = traces.planes
    cdef float held, melody
    cdef int i
    memcpy(planes + 12 * RECENT_HELD, kept, sizeof(traces.planes))
    traces.accompanied = 1 if summary.accompaniment_bits else faded(traces.accompanied, 0, 0.4)
    summary.context[ACCOMPANIED] = traces.accompanied
    summary.context[BEGINNING] = 1 - traces.familiarity
    for i in range(12):
        held = max(planes[12 * HELD + i], 0.7 * max(planes[12 * STRUCK_ON + i], planes[12 * STRUCK_OFF + i]))
        melody = planes[12 * MELODY_HELD + i] + 0.5 * planes[12 * MELODY_ON + i] + 0.3 * planes[12 * MELODY_OFF + i]
        kept[i] = faded(kept[i], held, 0.6)
        kept[12 + i] = faded(kept[12 + i], planes[12 * BASS + i], 0.5)
        kept[24 + i] = faded(kept[24 + i], melody, 0.5)
        if summary.sounds:
            kept[36 + i] = faded(kept[36 + i], held + 2 * melody, 0.08)
    if summary.sounds:
        traces.familiarity = faded(traces.familiarity, 1, 0.15)
