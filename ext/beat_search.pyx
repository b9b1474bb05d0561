"""One step of the search for the beat: from the readings after one onset to those after the next.

Nobody knows which tick an onset was meant for, so many readings of the playing are kept side by side.
Each has put its last onset on some tick, and holds a Kalman filter of that tick's time and of the
tempo. A new onset branches every reading over the nearby ticks. Of branches that agree on the place,
the manner and roughly the tempo, the best stands for all.
"""

import numpy as np

from libc.math cimport INFINITY, ceil, exp, floor, fmax, fmin, log, log1p, sqrt
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memset

cdef enum:
    BEAT = 12
    GAPS = 2 * BEAT + 1
    SLOTS = 4096  # of the table that finds branches that agree
    ROOM = SLOTS // 2
    CHANGING = 6  # how many of the best readings may take another manner

cdef double FREEDOM = 7  # of the Student's t that timing errors follow
cdef double SAME_TEMPO = 0.05  # in natural logarithms

cdef struct Reading:
    double score  # a log probability, less that of the best reading
    double tick, seconds, tick_seconds  # of the last onset: its tick, that tick's time, the tempo
    double variance, covariance, tempo_variance  # of those last two
    double manner, parent
    double expected_seconds  # where the parent expected this tick
    double blame  # the share of a miss that falls on the parent's own time

READING = np.dtype(
    [
        (name, np.float64)
        for name in "score tick seconds tick_seconds variance covariance tempo_variance manner parent "
        "expected_seconds blame".split()
    ]
)

cdef struct Manner:
    double error, tempo_wander, pulse_wander, first_score

cdef struct Branches:
    Reading readings[ROOM]
    long long keys[ROOM]
    short slots[SLOTS]  # 1 more than an index of the above, or 0
    int count
    double best, margin


cdef inline int in_beat(double tick) noexcept nogil:
    return (<long long>tick % BEAT + BEAT) % BEAT


cdef inline int gap_class(long long gap) noexcept nogil:
    return gap if gap <= BEAT else BEAT + 1 + (gap - 1) % BEAT


cdef int better_first(const void* a, const void* b) noexcept nogil:
    cdef double first = (<Reading*>a).score, second = (<Reading*>b).score
    return (first < second) - (first > second)


cdef void offer(Branches* found, const Reading* branch, double log_beat) noexcept nogil:
    cdef long long key = <long long>(log_beat / SAME_TEMPO + 1000) * 8 + <int>branch.manner
    key = key * BEAT + in_beat(branch.tick)
    cdef unsigned int slot = (<unsigned int>key * 2654435761u) >> 20
    while found.slots[slot] and found.keys[found.slots[slot] - 1] != key:
        slot = (slot + 1) % SLOTS
    cdef int index = found.slots[slot] - 1
    if index < 0:
        if found.count == ROOM:
            return
        index = found.count
        found.count += 1
        found.slots[slot], found.keys[index] = index + 1, key
    elif found.readings[index].score >= branch.score:
        return
    found.readings[index] = branch[0]
    found.best = fmax(found.best, branch.score)


cdef class Search:
    """The settings of a search. It keeps no state: readings go in and come out as arrays of READING."""

    cdef const double[:, ::1] manners
    cdef double first_log_beat, log_beat_step, margin, change_cost, restart_cost
    cdef int width, tempo_count

    def __init__(
        self, manners, beat_seconds, int width, double margin, double change_cost, double restart_cost
    ):
        """`manners` has rows of an onset's timing error in seconds, how far the tempo (as a share) and the
        pulse (in seconds) wander in a second, and the manner's log probability at the start.
        `beat_seconds` are the tempos that scores are given for, in equal ratios. At most `width` readings
        are kept, none further than `margin` from the best. The costs are those of a change of manner, and
        of starting again at any place and tempo.
        """
        self.manners = np.array(manners, dtype=np.float64)
        if self.manners.shape[1] != 4 or not 0 < self.manners.shape[0] <= 8 or not 0 < width <= ROOM:
            raise ValueError("there must be one to eight manners of four numbers, and room for the readings")
        self.first_log_beat, self.tempo_count = log(beat_seconds[0]), len(beat_seconds)
        self.log_beat_step = log(beat_seconds[1] / beat_seconds[0])
        self.width, self.margin = width, margin
        self.change_cost, self.restart_cost = change_cost, restart_cost

    def advance(
        self, const Reading[::1] readings, double seconds, const float[::1] places, const float[::1] gaps,
        const float[::1] tempos
    ):
        """The readings after an onset at this time, best first. With no readings, the search starts.

        The scores are for the onset's tick within its beat, for the class of its gap and for the tempo.
        """
        if places.shape[0] != BEAT or gaps.shape[0] != GAPS or tempos.shape[0] != self.tempo_count:
            raise ValueError("there must be a score for each place, gap and tempo")
        cdef Reading old
        cdef int n, manner, count = readings.shape[0], manners = self.manners.shape[0]
        for n in range(count):
            old = readings[n]
            if not (0 <= old.manner < manners and old.tick_seconds > 0):
                raise ValueError("a reading has no manner or tempo")
        cdef Branches* found = <Branches*>malloc(sizeof(Branches))
        cdef Reading[::1] kept
        if not found:
            raise MemoryError
        try:
            with nogil:
                memset(found.slots, 0, sizeof(found.slots))
                found.count, found.best, found.margin = 0, -INFINITY, self.margin
                for n in range(count):
                    old = readings[n]
                    for manner in range(manners):
                        if manner == old.manner or n < CHANGING:
                            self.branch(found, &old, n, manner, seconds, &places[0], &gaps[0], &tempos[0])
                self.restart(found, &readings[0] if count else NULL, seconds, &places[0], &tempos[0])
                count = 0
                for n in range(found.count):
                    if found.readings[n].score >= found.best - found.margin:
                        found.readings[count] = found.readings[n]
                        found.readings[count].score -= found.best
                        count += 1
                qsort(found.readings, count, sizeof(Reading), better_first)
            kept = result = np.empty(min(count, self.width), dtype=READING)
            for n in range(kept.shape[0]):
                kept[n] = found.readings[n]
            return result
        finally:
            free(found)

    cdef double tempo_score(self, const float* tempos, double log_beat) noexcept nogil:
        cdef double place = (log_beat - self.first_log_beat) / self.log_beat_step
        place = fmin(fmax(place, 0), self.tempo_count - 1.001)
        cdef int below = <int>place
        return tempos[below] + (place - below) * (tempos[below + 1] - tempos[below])

    cdef void branch(
        self, Branches* found, const Reading* old, int parent, int manner, double seconds,
        const float* places, const float* gaps, const float* tempos
    ) noexcept nogil:
        cdef const Manner* way = <const Manner*>&self.manners[manner, 0]
        cdef double passed = fmax(seconds - old.seconds, 0.01), ticks = passed / old.tick_seconds
        cdef double wander = (way.tempo_wander * old.tick_seconds) ** 2 * passed
        cdef double variance = (
            old.variance + ticks * (2 * old.covariance + ticks * (old.tempo_variance + wander / 3))
            + way.pulse_wander * way.pulse_wander * passed
        )
        cdef double covariance = old.covariance + ticks * (old.tempo_variance + wander / 2)
        cdef double spread = variance + way.error * way.error, log_beat = log(BEAT * old.tick_seconds)
        cdef double reach = fmin(1 + 5 * sqrt(spread) / old.tick_seconds, BEAT), miss, surprise, trust
        cdef double base = old.score - 0.5 * log(spread) + self.tempo_score(tempos, log_beat)
        cdef double quickest = exp(self.first_log_beat) / BEAT
        cdef double slowest = exp(self.first_log_beat + self.log_beat_step * (self.tempo_count - 1)) / BEAT
        cdef long long gap
        cdef Reading new
        if manner != old.manner:
            base -= self.change_cost
        for gap in range(<long long>fmax(ceil(ticks - reach), 0), <long long>floor(ticks + reach) + 1):
            new.tick = old.tick + gap
            new.score = base + places[in_beat(new.tick)] + gaps[gap_class(gap)]
            if new.score < found.best - found.margin:
                continue
            new.expected_seconds = old.seconds + gap * old.tick_seconds
            miss = seconds - new.expected_seconds
            surprise = miss * miss / spread / FREEDOM
            new.score -= 0.5 * (FREEDOM + 1) * log1p(surprise)
            if new.score < found.best - found.margin:
                continue
            # A great miss is more likely a pause or a stray note than a new tempo.
            trust = 1 / (spread + surprise * way.error * way.error)
            new.seconds = new.expected_seconds + variance * trust * miss
            new.tick_seconds = old.tick_seconds + covariance * trust * miss / (1 + surprise)
            new.tick_seconds = fmin(fmax(new.tick_seconds, quickest), slowest)
            new.variance = variance * (1 - variance * trust)
            new.covariance = covariance * (1 - variance * trust)
            new.tempo_variance = old.tempo_variance + wander - covariance * covariance * trust
            new.manner, new.parent = manner, parent
            new.blame = fmin(fmax((old.variance + ticks * old.covariance) / variance, 0), 1)
            offer(found, &new, log_beat + (new.tick_seconds - old.tick_seconds) / old.tick_seconds)

    cdef void restart(
        self, Branches* found, const Reading* best, double seconds, const float* places, const float* tempos
    ) noexcept nogil:
        """Offers readings that owe nothing to the past, at every place and tempo that is likely enough."""
        cdef Reading new
        cdef const Manner* way
        cdef int tempo, place, manner, half = BEAT // 2
        cdef double log_beat, near = 0, base = -self.restart_cost if best else 0, likeliest = -INFINITY

        for place in range(BEAT):
            likeliest = fmax(likeliest, places[place])
        new.seconds = new.expected_seconds = seconds
        new.covariance = new.parent = new.blame = 0
        if best:
            near = best.tick + floor(fmax(seconds - best.seconds, 0) / best.tick_seconds + 0.5)
        for tempo in range(self.tempo_count):
            if base + tempos[tempo] + likeliest < found.best - found.margin:
                continue
            log_beat = self.first_log_beat + tempo * self.log_beat_step
            new.tick_seconds = exp(log_beat) / BEAT
            new.tempo_variance = (0.4 * self.log_beat_step * new.tick_seconds) ** 2
            for manner in range(self.manners.shape[0]):
                way = <const Manner*>&self.manners[manner, 0]
                new.manner, new.variance = manner, way.error * way.error
                for place in range(BEAT):
                    new.score = base + tempos[tempo] + places[place] + way.first_score
                    if new.score >= found.best - found.margin:
                        new.tick = near + in_beat(place - near + half) - half
                        if best and new.tick <= best.tick:
                            new.tick += BEAT
                        offer(found, &new, log_beat)
