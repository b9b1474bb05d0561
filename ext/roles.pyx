"""Tells the melody of a stream of presses from its copies, its accompaniment and stray notes.

Presses that repeat a key on another channel are set aside as twins. Each of the rest is melody unless
something casts doubt on it, and then a small network decides. Last, presses that were struck together
are made to agree: one is the melody, and its octaves are its copies.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport INFINITY, expf, fabs, fabsf, rint
from libc.string cimport memcpy, memset

include "roles_cues.pxi"
include "roles_doubts.pxi"
include "roles_network.pxi"

cdef enum:
    MELODY, COPY, ACCOMPANIMENT, NEITHER

cdef enum:
    SETTLED = -1
    MOST_KEPT = 8  # keys still down that the state keeps beyond the latest presses

cdef double STEPS_A_SECOND = 4096
cdef double FRESH_START_SECONDS = 8.003  # after this much silence, what follows is a new piece

SIZES = {"onset": ONSET_CUES, "hindsight": HINDSIGHT_CUES, "memory": MEMORY, "wide": WIDE, "narrow": NARROW}


cdef struct Verdict:
    int role, original, doubts, last
    float melody  # its probability
    bint accompanied  # it sounds together with another press
    double together  # the latest onset, up to this press, at which two hands were heard


cdef class Stream:
    """The presses of one call, settled ones first, with what is found out about each."""

    cdef Press* presses
    cdef Verdict* verdicts
    cdef Heard* heard
    cdef int count

    def __cinit__(self, int capacity):
        self.presses = <Press*>PyMem_Calloc(capacity + 1, sizeof(Press))
        self.verdicts = <Verdict*>PyMem_Calloc(capacity + 1, sizeof(Verdict))
        if not self.presses or not self.verdicts:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.presses)
        PyMem_Free(self.verdicts)
        PyMem_Free(self.heard)

    cdef void add(self, Press press) noexcept:
        press.end = max(press.end, press.onset)
        press.keeper = max(self.presses[self.count - 1].keeper, self.count - MOST_HELD) if self.count else 0
        while press.keeper < self.count and self.presses[press.keeper].end <= press.onset:
            press.keeper += 1
        self.presses[self.count] = press
        self.count += 1

    cdef int find_twin(self, Press press) noexcept:
        """The place of a press of the same key that was struck with this one and is still down, or -1."""
        cdef int j = self.count - 1
        while j >= max(self.count - REACH, 0) and press.onset - self.presses[j].onset < CHORD_SECONDS:
            if self.presses[j].pitch == press.pitch and self.presses[j].end > press.onset:
                return j
            j -= 1
        return -1

    cdef void find_together(self, double together, double now) noexcept:
        """Find where keys sound together. Once is a double stop, and twice is two hands."""
        cdef int i, j
        cdef double previous = -INFINITY
        for i in range(self.count):
            for j in range(self.presses[i].keeper, i):
                if sound_together(&self.presses[j], &self.presses[i], now):
                    self.verdicts[i].accompanied = self.verdicts[j].accompanied = True
            if self.verdicts[i].accompanied:
                if self.presses[i].onset - max(previous, together) < TWO_HANDS_SECONDS:
                    together = max(together, self.presses[i].onset)
                previous = self.presses[i].onset
            self.verdicts[i].together = together

    cdef int doubt(self, int i, double opening, double now) noexcept:
        cdef Verdict* verdict = &self.verdicts[i]
        verdict.last = last_heard(self.presses, self.count, i, now)
        verdict.doubts = find_doubts(self.presses, i, verdict.last, now, opening, self.verdicts[verdict.last].together)
        verdict.doubts |= TWO_HANDS * verdict.accompanied
        return verdict.doubts

    cdef int listen(self, const Weights* weights, int first, bytes memory, double quarter_seconds) except -1:
        """Run the network's memory over the presses from `first` on. An empty `memory` starts it afresh."""
        cdef int i
        self.heard = <Heard*>PyMem_Calloc(self.count + 1, sizeof(Heard))
        if not self.heard:
            raise MemoryError
        cdef float* before = self.heard[self.count].memory
        memcpy(before, <const char*>memory, len(memory))
        for i in range(first, self.count):
            describe_onset(self.presses, i, quarter_seconds, self.heard[i].onset)
            remember(weights, self.heard[i].onset, before, self.heard[i].memory)
            before = self.heard[i].memory
        return 0

    cdef void decide(self, const Weights* weights, int i, double now) noexcept:
        cdef Verdict* verdict = &self.verdicts[i]
        cdef Heard* heard = &self.heard[i]
        cdef float odds[ROLES]
        cdef float total = 0, best = -INFINITY
        cdef int role
        describe_hindsight(self.presses, i, verdict.last, now, heard.hindsight)
        memcpy(heard.later_memory, self.heard[verdict.last].memory, sizeof(heard.memory))
        score_roles(weights, heard, odds)
        if not verdict.doubts & STRAY:
            odds[<int>NEITHER] = -INFINITY
        if not verdict.doubts & TWO_HANDS or is_high_top(self.presses, self.count, i):
            odds[<int>COPY] = odds[<int>ACCOMPANIMENT] = -INFINITY
        for role in range(ROLES):
            best = max(best, odds[role])
        for role in range(ROLES):
            odds[role] = expf(odds[role] - best)
            total += odds[role]
        verdict.melody = odds[<int>MELODY] / total
        if verdict.melody + odds[<int>COPY] / total < 0.5:
            verdict.role = NEITHER if odds[<int>NEITHER] > odds[<int>ACCOMPANIMENT] else ACCOMPANIMENT

    cdef void agree(self, int first, double now) noexcept:
        """Of presses on the line that were struck together, leave one as melody and its octaves as copies."""
        cdef int i, leader
        cdef Verdict* verdict
        for i in range(first, self.count):
            verdict = &self.verdicts[i]
            if verdict.role != MELODY or not verdict.doubts & TWO_HANDS:
                continue
            leader = self.find_leader(i, first, now)
            if leader == i:
                # A copy of nothing is accompaniment, unless its original may be about to arrive.
                if verdict.melody < 0.25 and now - self.presses[i].onset > CHORD_SECONDS:
                    verdict.role = ACCOMPANIMENT
            elif (self.presses[leader].pitch - self.presses[i].pitch) % 12 == 0:
                verdict.role, verdict.original = COPY, leader
            elif leader >= first or self.presses[leader].pitch > self.presses[i].pitch:
                verdict.role = ACCOMPANIMENT
        for i in range(first, self.count):
            verdict = &self.verdicts[i]
            if verdict.role == COPY:
                while self.verdicts[verdict.original].role == COPY and verdict.original >= first:
                    verdict.original = self.verdicts[verdict.original].original
                if self.verdicts[verdict.original].role != MELODY:
                    verdict.role = ACCOMPANIMENT

    cdef int find_leader(self, int i, int first, double now) noexcept:
        """Of the melody presses in a chord with press i, the last settled one, or else the highest."""
        cdef int j, leader = i
        for j in range(self.presses[i].keeper, min(i + MOST_HELD, self.count)):
            if self.presses[j].onset - self.presses[i].onset > CHORD_SECONDS:
                break
            if j != i and self.verdicts[j].role == MELODY and is_chord(&self.presses[j], &self.presses[i], now):
                if j < first or (leader >= first and self.presses[j].pitch > self.presses[leader].pitch):
                    leader = j
        return leader


cdef inline double seconds(double quarters, double quarter_seconds) noexcept:
    """Rounded, so that lengths which were sequenced alike are equal, and noise cannot say which is longer."""
    return rint(quarters * quarter_seconds * STEPS_A_SECOND) / STEPS_A_SECOND


cdef Press read_press(press, int index, double now_seconds, double quarter_seconds) except *:
    cdef double end = INFINITY if press.end is None else seconds(press.end, quarter_seconds)
    return Press(
        seconds(press.onset, quarter_seconds), end if end <= now_seconds else INFINITY,
        press.pitch, press.velocity, press.channel, index, 0,
    )


def assign(const float[::1] weights, presses, state, double now, double quarter_seconds, int settle):
    cdef tuple recent
    cdef bytes recent_roles, memory
    cdef double opening, together
    recent, recent_roles, memory, opening, together = state
    cdef int i, place, doubts = 0, total = len(presses), first = len(recent), kept = 0, settled
    if weights.shape[0] * sizeof(float) != sizeof(Weights):
        raise ValueError(f"expected {sizeof(Weights) // sizeof(float)} weights, not {weights.shape[0]}")
    if len(recent_roles) != first or len(memory) not in (0, MEMORY * sizeof(float)):
        raise ValueError("the state is not one that an earlier call returned")
    if not (0 <= settle <= total and quarter_seconds > 0):
        raise ValueError(f"cannot settle {settle} of {total} presses at {quarter_seconds} seconds a quarter")
    if not total:
        return b"", {}, state

    cdef Stream stream = Stream(first + total)
    cdef Press press
    cdef double quiet_since = -INFINITY, now_seconds = seconds(now, quarter_seconds)
    for i in range(first):
        press = read_press(recent[i], i - first, now_seconds, quarter_seconds)
        stream.add(press)
        stream.verdicts[i].role = recent_roles[i]
        quiet_since = max(quiet_since, press.end)
    if seconds(presses[0].onset, quarter_seconds) - quiet_since > FRESH_START_SECONDS:
        stream.count = first = 0
        memory, opening, together = b"", presses[0].onset, -INFINITY

    twins = {}
    settled = first
    for i in range(total):
        press = read_press(presses[i], i, now_seconds, quarter_seconds)
        place = stream.find_twin(press)
        if place >= 0:
            twins[i] = place
        else:
            stream.add(press)
            settled += i < settle

    stream.find_together(seconds(together, quarter_seconds), now_seconds)
    for i in range(first, stream.count):
        doubts |= stream.doubt(i, seconds(opening, quarter_seconds), now_seconds)
    if doubts:
        # The network sleeps through a bare line, and on waking catches up from the recent presses.
        stream.listen(<const Weights*>&weights[0], first if memory else 0, memory, quarter_seconds)
        for i in range(first, stream.count):
            stream.verdicts[i].melody = 1
            if stream.verdicts[i].doubts:
                stream.decide(<const Weights*>&weights[0], i, now_seconds)
        stream.agree(first, now_seconds)

    cdef bytearray roles = bytearray(total)
    originals = {}
    for i in range(first, stream.count):
        roles[stream.presses[i].index] = stream.verdicts[i].role
        if stream.verdicts[i].role == COPY:
            originals[stream.presses[i].index] = max(stream.presses[stream.verdicts[i].original].index, SETTLED)
    for i, place in twins.items():
        roles[i] = stream.verdicts[place].role
        if roles[i] <= COPY:
            if roles[i] == COPY and place >= first:
                place = stream.verdicts[place].original
            roles[i], originals[i] = COPY, max(stream.presses[place].index, SETTLED)
    if settled == first:
        return bytes(roles), originals, state

    cdef list remembered = []
    cdef bytearray remembered_roles = bytearray()
    for i in range(settled):
        if i < settled - REACH:
            if kept == MOST_KEPT or stream.presses[i].end <= stream.presses[settled - 1].onset:
                continue
            kept += 1
        remembered.append(recent[i] if i < first else presses[stream.presses[i].index])
        remembered_roles.append(stream.verdicts[i].role)
    memory = (<char*>stream.heard[settled - 1].memory)[: MEMORY * sizeof(float)] if doubts else b""
    together = stream.verdicts[settled - 1].together / quarter_seconds
    return bytes(roles), originals, (tuple(remembered), bytes(remembered_roles), memory, opening, together)


def describe(const double[:, ::1] rows, double quarter_seconds, float[:, ::1] cues, int[:, ::1] views):
    cdef int i, count = rows.shape[0]
    if (rows.shape[1], cues.shape[1], views.shape[1]) != (6, ONSET_CUES + HINDSIGHT_CUES, 2):
        raise ValueError(f"expected 6 numbers, {ONSET_CUES + HINDSIGHT_CUES} cues and 2 views a press")
    if min(cues.shape[0], views.shape[0]) < count:
        raise ValueError(f"expected room for {count} presses")
    cdef Stream stream = Stream(count)
    for i in range(count):
        stream.add(Press(rows[i, 0], rows[i, 1], <int>rows[i, 2], <int>rows[i, 3], <int>rows[i, 4], i, 0))
    stream.find_together(-INFINITY, INFINITY)
    for i in range(count):
        views[i, 1] = stream.doubt(i, rows[0, 0], rows[i, 5])
        views[i, 0] = stream.verdicts[i].last
        describe_onset(stream.presses, i, quarter_seconds, &cues[i, 0])
        describe_hindsight(stream.presses, i, views[i, 0], rows[i, 5], &cues[i, ONSET_CUES])
