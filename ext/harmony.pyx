"""Hears the key and the chord of each beat.

A beat's notes are summed up by pitch class (harmony_beats.pxi). Two hidden Markov models follow, one over
keys and one over chords. Each scores its states with a small network that is applied at all twelve
transpositions, and the chords' network is also shown the belief about the key. A forward filter carries
the past, a backward pass adds the beats that are in view, and the last answer stands until another is
clearly better. There is one such pair of models for songs with an accompaniment, and one for bare melodies.

The state of a key or a chord is numbered 12 * kind + pitch class. All that a stream remembers is one
`Memory`, which callers hold as bytes.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport expf
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    MODES = 3  # major, minor and blues
    QUALITIES = 11
    KEYS = 12 * MODES
    CHORDS = 12 * QUALITIES
    HIDDEN = 32
    STRENGTHS = 3  # the downbeat, the middle of the bar, and any other beat
    NOTHING = -1

include "harmony_beats.pxi"
include "harmony_keys.pxi"

cdef float CHORD_MARGIN = 1.5  # how many times as likely a chord must be to replace the last one
cdef float IMPLIED_ENTRY = 0.6  # how likely a chord must be for a bare melody to imply it
cdef float IMPLIED_EXIT = 0.45  # and how likely it must stay
cdef double DOUBT_TICKS = 48, FRESH_TICKS = 192  # silences that weaken the old key, and that end it


cdef struct Memory:
    Traces traces
    Recency recency
    float keys[KEYS]
    float chords[CHORDS]
    double sounded_tick  # the end of the last beat in which anything sounded
    int key
    int chord


cdef struct Step:
    Memory memory  # after this beat
    Summary summary
    bint afresh
    bint bare
    float key_scores[KEYS]
    float chord_scores[CHORDS]
    float keys[KEYS]  # the beliefs, given the later beats too
    float chords[CHORDS]


cdef class Chain:
    """One hidden Markov model, with the network that scores its states. The arrays are float32."""

    cdef const float[:, ::1] by_class  # [12 * plane + semitones above the root, hidden]
    cdef const float[:, ::1] by_context  # [context, hidden]
    cdef const float[:, ::1] output  # [kind, hidden]
    cdef const float[::1] change  # [strength]: the chance of leaving a state at such a beat
    cdef const float[:, ::1] moves  # [from, to], given a change
    cdef const float[:, ::1] moves_back  # [to, from]
    cdef int planes, states

    def __init__(self, by_class, by_context, output, change, moves):
        self.by_class, self.by_context, self.output = by_class, by_context, output
        self.change, self.moves, self.moves_back = change, moves, np.ascontiguousarray(moves.T)
        self.planes, self.states = len(by_class) // 12, 12 * len(output)
        found = by_class.shape, by_context.shape, output.shape, change.shape, moves.shape
        wanted = (
            (12 * self.planes, HIDDEN), (CONTEXTS, HIDDEN), (len(output), HIDDEN), (STRENGTHS,),
            (self.states, self.states),
        )
        if found != wanted:
            raise ValueError(f"the tables have the shapes {found}, not {wanted}")

    cdef void score(self, const float* planes, const float* context, float* scores) noexcept nogil:
        """Fill `scores` with each state's likelihood, of which the greatest is 1."""
        cdef float base[HIDDEN]
        cdef float hidden[HIDDEN]
        cdef float active[12 * HIDDEN]  # with the roots side by side, so that the compiler can vectorise
        cdef float values[12 * (PLANES + MODES)]
        cdef int sources[12 * (PLANES + MODES)]
        cdef int classes[12 * (PLANES + MODES)]
        cdef int count = 0, i, h, root, kind
        cdef float weight, best = -1e30
        cdef float row[HIDDEN]  # a copy cannot overlap `hidden`, so the compiler vectorises their sum
        memset(base, 0, sizeof(base))
        for i in range(CONTEXTS):
            for h in range(HIDDEN):
                base[h] += context[i] * self.by_context[i, h]
        for i in range(12 * self.planes):
            if planes[i] > FAINT:
                values[count], sources[count], classes[count] = planes[i], i, i % 12
                count += 1
        for root in range(12):
            memcpy(hidden, base, sizeof(base))
            for i in range(count):
                memcpy(row, &self.by_class[sources[i] - root + (12 if classes[i] < root else 0), 0], sizeof(row))
                for h in range(HIDDEN):
                    hidden[h] += values[i] * row[h]
            for h in range(HIDDEN):
                active[12 * h + root] = hidden[h] if hidden[h] > 0 else 0
        fill(scores, self.states, 0)
        for kind in range(self.states // 12):
            for h in range(HIDDEN):
                weight = self.output[kind, h]
                for root in range(12):
                    scores[12 * kind + root] += weight * active[12 * h + root]
        for i in range(self.states):
            best = max(best, scores[i])
        for i in range(self.states):
            scores[i] = expf(max(scores[i] - best, -25))

    cdef void move(self, const float* moves, int strength, const float* before, float* after) noexcept nogil:
        """Carry a belief over one beat line. States that are next to impossible are not followed."""
        cdef float change = self.change[strength], share
        cdef Py_ssize_t i, j, states = self.states  # an int might wrap round, so its loops are not vectorised
        for i in range(states):
            after[i] = (1 - change) * before[i] + 1e-12
        for i in range(states):
            if before[i] > 1e-3:
                share = change * before[i]
                for j in range(states):
                    after[j] += share * moves[i * states + j]

    cdef void forward(self, float* belief, const float* planes, const Summary* beat, float* scores) noexcept nogil:
        """Take one more beat into `belief`, and leave its likelihoods in `scores`."""
        cdef float moved[CHORDS]
        self.score(planes, &beat.context[0], scores)
        self.move(&self.moves[0, 0], beat.strength, belief, moved)
        weigh(moved, scores, self.states, belief)

    cdef void backward(self, float* future, int strength, const float* scores) noexcept nogil:
        cdef float weighed[CHORDS]
        weigh(future, scores, self.states, weighed)
        self.move(&self.moves_back[0, 0], strength, weighed, future)


cdef void weigh(const float* belief, const float* weights, int states, float* result) noexcept nogil:
    """Fill `result` with the product of the two, scaled to sum to 1."""
    cdef float total = 0
    cdef int i
    for i in range(states):
        total += belief[i] * weights[i]
    for i in range(states):
        result[i] = belief[i] * weights[i] / total


cdef void fill(float* values, int count, float value) noexcept nogil:
    cdef int i
    for i in range(count):
        values[i] = value


cdef void forget(Memory* memory) noexcept nogil:
    memset(memory, 0, sizeof(Memory))
    fill(memory.keys, KEYS, 1.0 / KEYS)
    fill(memory.chords, CHORDS, 1.0 / CHORDS)
    memory.key = memory.chord = NOTHING


def fresh_memory():
    """The memory of a stream that has heard nothing."""
    cdef Memory memory
    forget(&memory)
    return (<char*>&memory)[:sizeof(Memory)]


cdef class Listener:
    """`chains` are the models of keys and of chords with an accompaniment, and then those without.

    `triads` gives, for each quality of chord, the plain one that a melody implies.
    """

    cdef Chain keys, chords, bare_keys, bare_chords
    cdef int triads[QUALITIES]
    cdef int chord_bits[CHORDS]

    def __init__(self, chains, triads, chord_bits):
        sizes = [((<Chain?>chain).planes, (<Chain?>chain).states) for chain in chains]
        if sizes != 2 * [(PLANES, KEYS), (PLANES + MODES, CHORDS)]:
            raise ValueError("the tables were fitted to other features or states")
        if not all(0 <= triad < QUALITIES for triad in triads):
            raise ValueError("a triad is not one of the qualities")
        self.keys, self.chords, self.bare_keys, self.bare_chords = chains
        self.triads, self.chord_bits = triads, chord_bits

    def hear(self, bytes memory not None, beats, sounds, double now_ticks, int settle, int locked):
        """Return (chord, sounding bits, key, certainty, home bits) for each beat, and the memory after
        the first `settle` of them. `locked` is a major or minor key. Chords and keys are -1 for none.
        """
        cdef Passage passage = Passage(beats, sounds)
        cdef int i, count = passage.beat_count
        if len(memory) != sizeof(Memory) or not 0 <= settle <= count or not NOTHING <= locked < 24:
            raise ValueError(f"cannot settle {settle} of {count} beats in key {locked} from this memory")
        cdef Step* steps = <Step*>PyMem_Malloc((count + 1) * sizeof(Step))
        if steps == NULL:
            raise MemoryError
        try:
            memcpy(&steps[0].memory, <const char*>memory, sizeof(Memory))
            with nogil:
                for i in range(count):
                    steps[i + 1].memory = steps[i].memory
                    self.advance(&steps[i + 1], passage, i, now_ticks, locked)
                self.look_back(steps + 1, count)
            answers = [self.answer(&steps[i + 1], &steps[i].memory, locked) for i in range(count)]
            return answers, (<char*>&steps[settle].memory)[:sizeof(Memory)]
        finally:
            PyMem_Free(steps)

    cdef void advance(self, Step* step, Passage passage, int index, double now_ticks, int locked) noexcept nogil:
        """Take one beat into the step's memory."""
        cdef Memory* memory = &step.memory
        cdef Summary* summary = &step.summary
        cdef float planes[12 * (PLANES + MODES)]
        cdef double silence_ticks = passage.beats[index].start_tick - memory.sounded_tick
        cdef float doubt = (silence_ticks - DOUBT_TICKS) / (FRESH_TICKS - DOUBT_TICKS)
        cdef int i
        passage.summarise(index, now_ticks, summary)
        step.afresh = summary.sounds and doubt >= 1
        if step.afresh:
            forget(memory)
        elif summary.sounds and doubt > 0:
            for i in range(KEYS):
                memory.keys[i] += doubt * doubt * (1.0 / KEYS - memory.keys[i])
        add_traces(summary, &memory.traces)
        step.bare = memory.traces.accompanied < 0.2  # the accompaniment may rest for three beats
        note_recency(&memory.recency, summary)
        if summary.sounds:
            memory.sounded_tick = passage.beats[index].end_tick
            if step.bare:
                self.bare_keys.forward(memory.keys, summary.planes, summary, step.key_scores)
            else:
                self.keys.forward(memory.keys, summary.planes, summary, step.key_scores)
        else:
            fill(step.key_scores, KEYS, 1)
        memcpy(planes, summary.planes, sizeof(summary.planes))
        for i in range(KEYS):
            planes[12 * PLANES + i] = memory.keys[i] if locked == NOTHING else i == locked
        if step.bare:
            self.bare_chords.forward(memory.chords, planes, summary, step.chord_scores)
        else:
            self.chords.forward(memory.chords, planes, summary, step.chord_scores)

    cdef void look_back(self, Step* steps, int count) noexcept nogil:
        """Give each step its beliefs in the light of the steps that follow it."""
        cdef float keys[KEYS]
        cdef float chords[CHORDS]
        cdef int i
        for i in range(count - 1, -1, -1):
            if i == count - 1 or steps[i + 1].afresh:
                fill(keys, KEYS, 1)
                fill(chords, CHORDS, 1)
            elif steps[i + 1].bare:
                self.bare_keys.backward(keys, steps[i + 1].summary.strength, steps[i + 1].key_scores)
                self.bare_chords.backward(chords, steps[i + 1].summary.strength, steps[i + 1].chord_scores)
            else:
                self.keys.backward(keys, steps[i + 1].summary.strength, steps[i + 1].key_scores)
                self.chords.backward(chords, steps[i + 1].summary.strength, steps[i + 1].chord_scores)
            weigh(steps[i].memory.keys, keys, KEYS, steps[i].keys)
            weigh(steps[i].memory.chords, chords, CHORDS, steps[i].chords)

    cdef tuple answer(self, Step* step, const Memory* before, int locked):
        """Choose the step's key and chord, and write them into its memory."""
        cdef Memory* memory = &step.memory
        cdef int last_key = NOTHING if step.afresh else before.key
        cdef int last_chord = NOTHING if step.afresh else before.chord
        cdef int key, bits = step.summary.accompaniment_bits
        memory.key = last_key
        if step.summary.sounds:
            memory.key = steady_key(step.keys, last_key, memory.traces.familiarity)
        if not step.bare:
            memory.chord = steady_chord(step.chords, last_chord, CHORD_MARGIN)
        elif step.summary.sounds:
            memory.chord = self.implied_chord(step.chords, last_chord)
        else:
            memory.chord = NOTHING
        key = memory.key if locked == NOTHING else locked
        if key == NOTHING:
            return memory.chord, bits, key, 0.0, 0
        home = home_bits(
            key,
            ALL_BITS if locked != NOTHING else likely_bits(step.keys),
            &memory.recency,
            memory.chord % 12,
            self.chord_bits[memory.chord] & bits if memory.chord != NOTHING else 0,
        )
        certainty = 1.0 if locked != NOTHING else signature_belief(step.keys, signature(key))
        return memory.chord, bits, key, certainty, home

    cdef int implied_chord(self, const float* belief, int last) noexcept nogil:
        """The triad that a bare melody implies, or NOTHING where that is in doubt."""
        cdef float triads[CHORDS]
        cdef int i, chord
        fill(triads, CHORDS, 0)
        for i in range(CHORDS):
            triads[12 * self.triads[i // 12] + i % 12] += belief[i]
        chord = steady_chord(triads, last, 1)
        return chord if triads[chord] >= (IMPLIED_EXIT if chord == last else IMPLIED_ENTRY) else NOTHING


cdef int steady_chord(const float* belief, int last, float margin) noexcept nogil:
    cdef int i, best = 0
    for i in range(CHORDS):
        if belief[i] > belief[best]:
            best = i
    return last if last != NOTHING and belief[best] <= margin * belief[last] else best


def features(beats, sounds, heard_ticks):
    """Return what the networks are shown, for fitting them: planes [beat, plane, pitch class] and context
    [beat, feature]. Each beat is heard up to its own entry in `heard_ticks`.
    """
    cdef Passage passage = Passage(beats, sounds)
    cdef float[:, :, ::1] planes = np.zeros((passage.beat_count, PLANES, 12), np.float32)
    cdef float[:, ::1] context = np.zeros((passage.beat_count, CONTEXTS), np.float32)
    cdef Summary summary
    cdef Traces traces
    cdef int i
    memset(&traces, 0, sizeof(traces))
    for i in range(passage.beat_count):
        passage.summarise(i, heard_ticks[i], &summary)
        add_traces(&summary, &traces)
        memcpy(&planes[i, 0, 0], summary.planes, sizeof(summary.planes))
        memcpy(&context[i, 0], summary.context, sizeof(summary.context))
    return np.asarray(planes), np.asarray(context)
