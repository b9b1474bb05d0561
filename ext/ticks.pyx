"""Puts times and presses on the grid of ticks, which the engine does several times for each note."""

from libc.math cimport rint

# Times reach the models rounded to this part of a tick, which is coarser than an audio frame and
# divides a MIDI file's ticks, so that a tune gives the same notes live and from a file.
cdef double TICK_STEPS = 240


cpdef double ticks_into(bar, double quarters):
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


cpdef double stream_ticks(bars, double quarters):
    for placed in bars:
        bar = placed.bar
        if quarters < <double>bar.end:
            break
    return <double>placed.line_tick + ticks_into(bar, quarters)


def stream_quarters(bars, double ticks):
    for placed in bars:
        if ticks < <double>placed.end_tick:
            break
    bar = placed.bar
    return <double>bar.start + (ticks - <double>placed.line_tick) / <double>bar.meter.quarter_ticks


def add_presses(list played, dict presses, view, int part, places, note_class, grid_note_class):
    cdef Py_ssize_t settled = len(played)
    cdef long long tick, line_tick, end_tick, start_tick = view.start_tick, heard_tick = view.heard_tick
    cdef long long first_tick = max(start_tick, played[settled - 1].tick + 1) if played else start_tick
    bars, answered = view.bars, view.answered
    for placed in bars:
        line, line_tick, end_tick = placed.reading.lines[part], placed.line_tick, placed.end_tick
        for press, sounding, tick in zip(line.presses, line.grid.notes, line.grid.grid_ticks):
            if press in answered:
                continue
            tick = max(min(line_tick + tick, end_tick - 1), first_tick)
            if tick >= heard_tick:
                break
            graces = ()
            if len(played) > settled and played[len(played) - 1].tick == tick:
                grace = played.pop()
                graces = (*grace.graces, grace.note)
            pitch, source = sounding.pitch, id(press)
            presses[source] = press, pitch - press.pitch
            onset, end = stream_ticks(bars, press.onset), None if press.end is None else stream_ticks(bars, press.end)
            note = tuple.__new__(note_class, (pitch, press.velocity, onset, end, source))
            fields = pitch, places[tick - start_tick], tick, heard_tick if end is None else end, note, graces
            played.append(tuple.__new__(grid_note_class, fields))
