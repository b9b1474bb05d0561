"""Spreads the changes evenly over a tune.

At fixed prices, a passage that already suits the style comes back untouched, and the next one is changed
past recognition. So an edit is cheap while the line has lately stayed with the player, and dear while it
has been away.
"""

cimport cython
from libc.stdlib cimport llabs

cdef enum:
    BEAT_TICKS = 12
    REACH_TICKS = 6  # how far from a played note the one that stands for it may be
    PAUSE_TICKS = 24  # a longer note counts no more than this
    MEMORY_BEATS = 32

cdef double USUAL_LOSS = 0.21, USUAL_STRAY = 0.17  # at these two shares, prices are the tariff's own
cdef double CHEAPEST = 0.1, DEAREST = 3
cdef double PRIOR_BEATS = 4  # a tune starts as if it had this many usual beats behind it
cdef double USUAL_VARIANCE = 6  # of a tune's pitches, in semitones squared


@cython.final
cdef class Evenness:
    # Sums over the last stretch of a tune, each fading with time and weighted in beats.
    cdef double beats, pitches, squares
    cdef double lost  # played notes that nothing stands for
    cdef double strayed  # squared semitones between the two lines

    def variance(self, coming):
        cdef double beats = self.beats, total = self.pitches, squares = self.squares, pitch
        for pitch in coming:
            beats, total, squares = beats + 0.5, total + pitch / 2, squares + pitch * pitch / 2
        return (squares - total * total / beats + 2 * USUAL_VARIANCE) / (beats + 2)

    def factors(self, double variance, double amount):
        return self.factor(self.lost / (USUAL_LOSS * amount)), self.factor(self.strayed / (USUAL_STRAY * amount * variance))

    cdef double factor(self, double usual_beats) noexcept:
        cdef double ratio = (usual_beats + PRIOR_BEATS) / (self.beats + PRIOR_BEATS)
        return min(max(ratio * ratio * ratio, CHEAPEST), DEAREST)

    def hear(self, long long tick, long long pitch, long long next_tick, list line):
        cdef long long end = min(next_tick, tick + PAUSE_TICKS), until = end, step_tick, semitones, away = 0
        cdef bint is_lost = True
        for step in reversed(line):
            step_tick, semitones = step.tick, step.pitch - pitch
            if llabs(step_tick - tick) <= REACH_TICKS and llabs(semitones) <= 1:
                is_lost = False
            if max(step_tick, tick) < until:
                away += (until - max(step_tick, tick)) * semitones * semitones
                until = max(step_tick, tick)
            if step_tick < tick - REACH_TICKS:
                break
        cdef double length = (end - tick) / <double>BEAT_TICKS, fade = 1 - length / MEMORY_BEATS
        self.beats = fade * self.beats + length
        self.pitches = fade * self.pitches + length * pitch
        self.squares = fade * self.squares + length * pitch * pitch
        self.lost = fade * self.lost + length * is_lost
        self.strayed = fade * self.strayed + away / <double>BEAT_TICKS
