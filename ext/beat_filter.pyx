"""One step of following a live player: from the readings after one onset to those after the next.

A reading has put the last onset on some tick of a beat, and has a share for each beat of the bar that
this may be. It holds a Kalman filter of four numbers: that tick's time, the lasting tempo, the passing
sway of the tempo, and the player's lag behind the beat. A new onset branches every reading over the
nearby ticks. Branches that nearly agree become one, whose probability is their sum.
"""

import numpy as np

from libc.math cimport ceil, exp, fabs, floor, fmax, fmin, log, sqrt
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memset

cdef enum:
    BEAT = 12
    GAPS = 2 * BEAT + 1
    MOST_BEATS = 4
    SLOTS = 4096  # of the table that finds branches that agree
    ROOM = SLOTS // 2
    CHANGING = 8  # how many of the best readings may take another manner
    STRAY = -1  # the gap of an onset that is meant for no tick

cdef enum:
    TIME, TEMPO, SWAY, LAG  # in seconds; the tempo and its sway are those of a tick

cdef struct Reading:
    double chance
    double shares[MOST_BEATS]
    double state[4]
    double covariance[4][4]
    long long tick, gap, manner
    long long memory  # which of the network's memories is of this reading's past

READING = np.dtype(
    [("chance", "f8"), ("shares", "f8", MOST_BEATS), ("state", "f8", 4), ("covariance", "f8", (4, 4))]
    + [(name, "i8") for name in ("tick", "gap", "manner", "memory")]
)

cdef struct Manner:
    double error, lag, lag_seconds, pulse_wander, tempo_wander, sway, sway_seconds, pauses, strays, share

cdef struct Rules:
    double width, least, change, lost, restart, same_tempo, same_seconds, pause_share, pause_seconds

cdef struct Rank:
    double chance
    int index

cdef struct Branches:
    Reading readings[ROOM]
    double leads[ROOM]  # the chance of the branch whose filter each reading has
    long long keys[ROOM]
    short slots[SLOTS]  # 1 more than an index of the above, or 0
    Rank ranks[ROOM]
    int count
    double best


cdef inline int gap_class(long long gap) noexcept nogil:
    return gap if gap <= BEAT else BEAT + 1 + (gap - 1) % BEAT


cdef int likelier_first(const void* a, const void* b) noexcept nogil:
    cdef double first = (<Rank*>a).chance, second = (<Rank*>b).chance
    return (first < second) - (first > second)


cdef double foresee(const Reading* old, const Manner* way, double passed, Reading* new) noexcept nogil:
    """Gives `new` the filter as it is after so many seconds, but for the time. Returns a tick's length."""
    cdef double tempo = old.state[TEMPO], age = passed / way.sway_seconds, kept = exp(-age)
    cdef double lasting = (1 - kept) / age, tick_seconds = fmax(tempo + lasting * old.state[SWAY], tempo / 2)
    cdef double ticks = passed / tick_seconds, lag_kept = exp(-passed / way.lag_seconds)
    cdef double wander = (way.tempo_wander * tempo) ** 2 * passed, sway = (way.sway * tempo) ** 2
    cdef int i
    new[0] = old[0]
    cdef double[4]* c = new.covariance
    for i in range(4):
        c[TIME][i] += ticks * (c[TEMPO][i] + lasting * c[SWAY][i])
        c[SWAY][i] *= kept
        c[LAG][i] *= lag_kept
    for i in range(4):
        c[i][TIME] += ticks * (c[i][TEMPO] + lasting * c[i][SWAY])
        c[i][SWAY] *= kept
        c[i][LAG] *= lag_kept
    c[TIME][TIME] += way.pulse_wander * way.pulse_wander * passed + ticks * ticks * (
        wander / 3 + sway * fmax(2 * age - 3 + 4 * kept - kept * kept, 0) / (age * age)
    )
    c[TIME][TEMPO] = c[TEMPO][TIME] = c[TIME][TEMPO] + ticks * wander / 2
    c[TIME][SWAY] = c[SWAY][TIME] = c[TIME][SWAY] + ticks * sway * (1 - kept) * lasting
    c[TEMPO][TEMPO] += wander
    c[SWAY][SWAY] += sway * (1 - kept * kept)
    c[LAG][LAG] += way.lag * way.lag * (1 - lag_kept * lag_kept)
    new.state[SWAY] *= kept
    new.state[LAG] *= lag_kept
    return tick_seconds


cdef void move_to(Reading* reading, double seconds, double variance) noexcept nogil:
    """Puts a reading's tick at this time, whatever the filter expected."""
    cdef int i
    for i in range(4):
        reading.covariance[TIME][i] = reading.covariance[i][TIME] = 0
    reading.covariance[TIME][TIME], reading.state[TIME] = variance, seconds


cdef class Filter:
    """The settings of the filter. It keeps no state: readings go in and come out as arrays of READING."""

    cdef const double[:, ::1] manners
    cdef Rules rules
    cdef int bar_beats

    def __init__(self, manners, rules, int bar_beats):
        """`manners` and `rules` are those of `livestyle.beats.timing`."""
        self.manners, self.rules = np.array(manners, dtype=np.float64), rules._asdict()
        self.bar_beats = bar_beats
        if self.manners.shape[1] * sizeof(double) != sizeof(Manner) or not 0 < self.manners.shape[0] <= 8:
            raise ValueError("there must be one to eight whole manners")
        if not 0 < bar_beats <= MOST_BEATS:
            raise ValueError("a bar must have one to four beats")

    def advance(
        self, const Reading[::1] readings, double seconds, const float[:, :, ::1] gaps, double beat_seconds
    ):
        """The readings after an onset at this time, likeliest first, as those that are given must be.

        `gaps` has the chance of each class of gap, by a reading's memory and its tick. A reading that has
        lost the tempo starts again from `beat_seconds`.
        """
        cdef int n, manner, count = readings.shape[0], manners = self.manners.shape[0]
        cdef const Reading* old
        if not count or gaps.shape[1] != BEAT or gaps.shape[2] != GAPS:
            raise ValueError("there must be a reading, and a chance for each tick and gap")
        for n in range(count):
            old = &readings[n]
            if not (0 <= old.manner < manners and 0 <= old.tick < BEAT and 0 <= old.memory < gaps.shape[0]):
                raise ValueError("a reading has no manner, tick or memory")
            if not (old.state[TEMPO] > 0 and fabs(seconds - old.state[TIME]) < 1e9):
                raise ValueError("a reading has no tempo or time")
        cdef Branches* found = <Branches*>malloc(sizeof(Branches))
        if not found:
            raise MemoryError
        try:
            with nogil:
                memset(found.slots, 0, sizeof(found.slots))
                found.count, found.best = 0, 0
                for n in range(count):
                    old = &readings[n]
                    for manner in range(manners):
                        if manner == old.manner or n < CHANGING:
                            self.branch(found, old, manner, seconds, &gaps[old.memory, old.tick, 0])
                self.start_again(found, &readings[0], seconds, beat_seconds)
            return self.likeliest(found)
        finally:
            free(found)

    cdef likeliest(self, Branches* found):
        """The likeliest branches, and the best one on each tick, so that no place in the bar is ruled out."""
        cdef int n, beat, count = 0, ticks_seen = 0
        cdef Reading* reading
        for n in range(found.count):
            found.ranks[n] = Rank(found.readings[n].chance, n)
        qsort(found.ranks, found.count, sizeof(Rank), likelier_first)
        result = np.empty(<int>self.rules.width + BEAT, dtype=READING)
        cdef Reading[::1] kept = result
        for n in range(found.count):
            reading = &found.readings[found.ranks[n].index]
            if ticks_seen >> reading.tick & 1 and (
                n >= self.rules.width or reading.chance < self.rules.least * found.best
            ):
                continue
            ticks_seen |= 1 << reading.tick
            for beat in range(self.bar_beats):
                reading.shares[beat] /= reading.chance
            kept[count] = reading[0]
            count += 1
        return result[:count]

    cdef void offer(self, Branches* found, const Reading* new, double seconds, int beats_on) noexcept nogil:
        """Adds a branch, whose shares are still those of its parent, `beats_on` beats earlier."""
        if not new.chance > 0:
            return
        cdef long long key = <long long>floor(log(new.state[TEMPO]) / self.rules.same_tempo)
        cdef double lateness = (seconds - new.state[TIME]) / self.rules.same_seconds
        key = key * 64 + <long long>fmin(fmax(lateness + 8.5, 0), 63)
        key = ((key * 8 + new.manner) * BEAT + new.tick) * 2 + (new.gap == STRAY)
        cdef unsigned int slot = (<unsigned int>key * 2654435761u) >> 20
        while found.slots[slot] and found.keys[found.slots[slot] - 1] != key:
            slot = (slot + 1) % SLOTS
        cdef int beat, beats = self.bar_beats, index = found.slots[slot] - 1
        cdef double[MOST_BEATS] sums = [0, 0, 0, 0]
        cdef double chance = new.chance
        if index >= 0:
            sums, chance = found.readings[index].shares, chance + found.readings[index].chance
        elif found.count == ROOM:
            return
        else:
            index = found.count
            found.count += 1
            found.slots[slot], found.keys[index], found.leads[index] = index + 1, key, 0
        for beat in range(beats):
            sums[(beat + beats_on) % beats] += new.chance * new.shares[beat]
        if new.chance > found.leads[index]:
            found.readings[index], found.leads[index] = new[0], new.chance
        found.readings[index].shares, found.readings[index].chance = sums, chance
        found.best = fmax(found.best, chance)

    cdef void branch(
        self, Branches* found, const Reading* old, int manner, double seconds, const float* gaps
    ) noexcept nogil:
        """Offers each tick near the onset, as one that was played in time and as one after a pause."""
        cdef const Manner* way = <const Manner*>&self.manners[manner, 0]
        cdef Reading foreseen, new
        cdef double passed = fmax(seconds - old.state[TIME], 0.01), noise = way.error * way.error
        cdef double tick_seconds = foresee(old, way, passed, &foreseen)
        cdef double base = old.chance * (1 if manner == old.manner else self.rules.change * way.share)
        cdef double[4] gains
        cdef int i, j
        for i in range(4):
            gains[i] = foreseen.covariance[i][TIME] + foreseen.covariance[i][LAG]
        cdef double spread = gains[TIME] + gains[LAG] + noise, deviation = sqrt(spread)
        cdef double pause = self.rules.pause_seconds + self.rules.pause_share * passed
        cdef double ticks = (passed - foreseen.state[LAG]) / tick_seconds
        cdef double reach = fmin(1 + fmax(5 * deviation, 4 * pause) / tick_seconds, 2 * BEAT)
        cdef double chance, miss, surprise, trust
        cdef long long gap
        foreseen.manner = manner
        if manner == old.manner:  # an ornament or a wrong note leaves the reading as it was
            new = old[0]
            new.chance, new.gap = base * way.strays, STRAY
            if new.chance >= self.rules.least * found.best:
                self.offer(found, &new, seconds, 0)
        for gap in range(<long long>fmax(ceil(ticks - reach), 0), <long long>floor(ticks + reach) + 1):
            foreseen.tick, foreseen.gap = (old.tick + gap) % BEAT, gap
            foreseen.state[TIME] = old.state[TIME] + gap * tick_seconds
            miss = seconds - foreseen.state[TIME] - foreseen.state[LAG]
            chance = base * gaps[gap_class(gap)]
            if gap > BEAT:  # the class of a long gap does not say how many whole beats it has
                i = (gap - 1) // BEAT
                chance *= 1 / (i * (i + 1.0))

            surprise = 1 + miss * miss / spread / 7  # Student's t with 7 degrees of freedom
            foreseen.chance = chance * 0.385 / (deviation * surprise * surprise * surprise * surprise)
            if foreseen.chance >= self.rules.least * found.best:
                new, trust = foreseen, 1 / (spread + (surprise - 1) * noise)
                for i in range(4):
                    new.state[i] += gains[i] * trust * miss / (surprise if i == TEMPO else 1)
                    for j in range(4):
                        new.covariance[i][j] -= gains[i] * gains[j] * trust
                new.state[TEMPO] = fmin(fmax(new.state[TEMPO], 0.15 / BEAT), 3.0 / BEAT)
                self.offer(found, &new, seconds, (old.tick + gap) // BEAT % self.bar_beats)

            # After a breath, or a rest that was cut short, the player goes on at the old tempo.
            if way.pauses and fabs(miss) > deviation:
                foreseen.chance = chance * way.pauses / pause * exp(-fmax(miss, -2 * miss) / pause)
                if foreseen.chance >= self.rules.least * found.best:
                    new = foreseen
                    move_to(&new, seconds, noise)
                    self.offer(found, &new, seconds, (old.tick + gap) // BEAT % self.bar_beats)

    cdef void start_again(
        self, Branches* found, const Reading* best, double seconds, double beat_seconds
    ) noexcept nogil:
        """Offers every place in the bar, at the best reading's tempo and at the given one."""
        cdef Reading new = best[0]
        cdef double total = found.best if found.count else 1
        cdef int beat, tick, i
        new.gap = <long long>fmax((seconds - best.state[TIME]) / best.state[TEMPO] + 0.5, 0)
        move_to(&new, seconds, self.manners[best.manner, 0] ** 2)
        for beat in range(self.bar_beats):
            new.shares[beat] = 1.0 / self.bar_beats
        for tick in range(BEAT):
            new.tick, new.chance = tick, total * self.rules.lost / BEAT
            self.offer(found, &new, seconds, 0)
        memset(new.covariance, 0, sizeof(new.covariance))
        new.state = [seconds, beat_seconds / BEAT, 0, 0]
        new.covariance[TIME][TIME] = self.manners[best.manner, 0] ** 2
        new.covariance[TEMPO][TEMPO] = (0.05 * new.state[TEMPO]) ** 2
        new.gap = <long long>fmax((seconds - best.state[TIME]) / new.state[TEMPO] + 0.5, 0)
        for tick in range(BEAT):
            new.tick, new.chance = tick, total * self.rules.restart / BEAT
            self.offer(found, &new, seconds, 0)
