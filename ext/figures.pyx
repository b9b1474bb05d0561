"""Counts a melody's figures, in the layout that the elastic decoder scores them in."""

from figures cimport *

FIGURE_COUNT = FIGURES
FAMILIES = {
    "gap": slice(GAP, PACE_PAIR),
    "pace pair": slice(PACE_PAIR, PLACE_PACE),
    "place and pace": slice(PLACE_PACE, INTERVAL),
    "interval": slice(INTERVAL, INTERVAL_PAIR),
    "interval pair": slice(INTERVAL_PAIR, PACE_INTERVAL),
    "pace and interval": slice(PACE_INTERVAL, TURN),
    "turn": slice(TURN, DEGREE),
    "degree": slice(DEGREE, DEGREE_PAIR),
    "degree pair": slice(DEGREE_PAIR, FIGURES),
}
RHYTHM_SHAPE = (48, PACES, GAPS)
CONTOUR_SHAPE = (INTERVALS, INTERVALS, INTERVALS)


def count_figures(
    const int[:, ::1] notes, int first, float[::1] figures, float[:, :, ::1] rhythm=None, float[:, :, ::1] contour=None
):
    cdef int n, place, degree, gap_ticks, pace, interval, last_pace = 0, last = UNISON, earlier = UNISON
    cdef bint contexts = rhythm is not None and contour is not None
    if notes.shape[1] != 4 or figures.shape[0] != FIGURES:
        raise ValueError(f"expected four numbers a note and {FIGURES} figures")
    if contexts and (
        (rhythm.shape[0], rhythm.shape[1], rhythm.shape[2]) != RHYTHM_SHAPE
        or (contour.shape[0], contour.shape[1], contour.shape[2]) != CONTOUR_SHAPE
    ):
        raise ValueError(f"expected tables of {RHYTHM_SHAPE} and {CONTOUR_SHAPE}")
    for n in range(notes.shape[0]):
        if not (0 <= notes[n, 2] < 48 and 0 <= notes[n, 3] < 12):
            raise ValueError(f"note {n} has no valid place and degree")
    with nogil:
        for n in range(1, notes.shape[0]):
            gap_ticks = notes[n, 0] - notes[n - 1, 0]
            pace = pace_code(gap_ticks)
            interval = interval_code(notes[n, 1] - notes[n - 1, 1])
            place, degree = notes[n - 1, 2], notes[n, 3]
            if n >= first:
                figures[GAP + gap_code(gap_ticks)] += 1
                figures[PACE_PAIR + PACES * last_pace + pace] += 1
                figures[PLACE_PACE + PACES * place + pace] += 1
                figures[INTERVAL + interval] += 1
                figures[INTERVAL_PAIR + INTERVALS * last + interval] += 1
                figures[PACE_INTERVAL + INTERVALS * pace + interval] += 1
                figures[TURN + turn_code(earlier, last, interval)] += 1
                figures[DEGREE + degree] += 1
                figures[DEGREE_PAIR + 12 * notes[n - 1, 3] + degree] += 1
                if contexts:
                    rhythm[place, last_pace, gap_code(gap_ticks)] += 1
                    contour[earlier, last, interval] += 1
            last_pace, earlier, last = pace, last, interval


def pace_of(int gap_ticks):
    return pace_code(gap_ticks)
