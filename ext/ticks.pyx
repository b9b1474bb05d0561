"""Two steps on the grid of ticks, which the engine takes many times for each note."""

from libc.math cimport rint

# Times reach the models rounded to this part of a tick, which is coarser than an audio frame and
# divides a MIDI file's ticks, so that a tune gives the same notes live and from a file.
cdef double TICK_STEPS = 240


def ticks_into(bar, double quarters):
    cdef double start = bar.start, quarter_ticks = bar.meter.quarter_ticks
    return rint((quarters - start) * quarter_ticks * TICK_STEPS) / TICK_STEPS


def count_before(line, double tick):
    cdef Py_ssize_t low = 0, high = len(line), middle
    while low < high:
        middle = (low + high) // 2
        if <double>line[middle].tick < tick:
            low = middle + 1
        else:
            high = middle
    return low
