"""Converts between clock time, in integer nanoseconds, and musical time, in quarter notes.

Every message is converted several times on its way through the engine. Nanoseconds stay Python integers,
since a file may be longer than 64 bits of them.
"""

from cpython.long cimport PyLong_FromDouble
from libc.math cimport rint

from bisect import bisect_right
from itertools import pairwise

cimport cython


@cython.final
cdef class Timeline:
    cdef readonly object origin_ns
    cdef readonly double origin_quarters, quarter_ns

    def __init__(self, origin_ns, double origin_quarters, double quarter_ns):
        self.origin_ns, self.origin_quarters, self.quarter_ns = origin_ns, origin_quarters, quarter_ns

    def __repr__(self):
        return f"Timeline({self.origin_ns}, {self.origin_quarters}, {self.quarter_ns})"

    @cython.cdivision(False)
    cpdef double quarters(self, time_ns):
        return self.origin_quarters + <double>(time_ns - self.origin_ns) / self.quarter_ns

    cpdef time_ns(self, double quarters):
        return self.origin_ns + PyLong_FromDouble(rint((quarters - self.origin_quarters) * self.quarter_ns))

    def with_tempo(self, time_ns, double quarter_ns):
        return Timeline(time_ns, self.quarters(time_ns), quarter_ns)


@cython.boundscheck(True)
cdef class TempoMap:
    cdef list timelines, changes_ns
    cdef readonly list changes

    def __init__(self, timelines):
        self.timelines = list(timelines)
        self.changes_ns = [timeline.origin_ns for timeline in timelines[1:]]
        self.changes = [timeline.origin_quarters for timeline in timelines[1:]]

    @classmethod
    def from_tempos(cls, tempos):
        timelines = [latest := Timeline(0, 0.0, tempos[0][1])]
        for quarters, quarter_ns in tempos[1:]:
            timelines.append(latest := Timeline(latest.time_ns(quarters), quarters, quarter_ns))
        return cls(timelines)

    @classmethod
    def from_beats(cls, beats):
        return cls([Timeline(t, q, (t2 - t) / (q2 - q)) for (t, q), (t2, q2) in pairwise(beats)])

    def quarters(self, time_ns):
        cdef Timeline timeline = self.timelines[bisect_right(self.changes_ns, time_ns)]
        return timeline.quarters(time_ns)

    def time_ns(self, quarters):
        cdef Timeline timeline = self.timelines[bisect_right(self.changes, quarters)]
        return timeline.time_ns(quarters)
