"""A smoothed torus in its compact form: pitch × rhythm everywhere but in the cells that were seen.

The layout of cells and steps is described in models/counts.py and models/steps.py.
"""

cimport cython
from libc.stdint cimport int32_t

cdef enum:
    CYCLE = 48
    NOWHERE = 48
    PLACES = 49
    STATES = 576
    PLACE_CELLS = 48 * 144


@cython.final
cdef class Table:
    cdef tuple arguments
    cdef bint metrical
    cdef const float[:, ::1] log_initial, log_backoff, log_pitch, log_rhythm
    cdef const int32_t[::1] cells
    cdef const float[::1] log_seen

    def __cinit__(self, metrical, log_initial, log_backoff, log_pitch, log_rhythm, cells, log_seen):
        shapes = log_initial.shape, log_backoff.shape, log_pitch.shape, log_rhythm.shape, log_seen.shape
        if shapes != ((PLACES, 12), (PLACES, 12), (12, 12), (PLACES, CYCLE), cells.shape):
            raise ValueError(f"tables of shapes {shapes} do not make a torus")
        self.arguments = metrical, log_initial, log_backoff, log_pitch, log_rhythm, cells, log_seen
        self.metrical = metrical
        self.log_initial = log_initial
        self.log_backoff = log_backoff
        self.log_pitch = log_pitch
        self.log_rhythm = log_rhythm
        self.cells = cells
        self.log_seen = log_seen

    def __reduce__(self):
        return Table, self.arguments

    cdef Py_ssize_t first_from(self, int cell) noexcept nogil:
        cdef Py_ssize_t low = 0, high = self.cells.shape[0], middle
        while low < high:
            middle = (low + high) // 2
            if self.cells[middle] < cell:
                low = middle + 1
            else:
                high = middle
        return low

    def expand(self, float[:, ::1] dense not None):
        if dense.shape[0] != STATES or dense.shape[1] != STATES:
            raise ValueError(f"the dense table must be {STATES} by {STATES}")
        cdef int place
        with nogil:
            for place in range(CYCLE):
                self.expand_place(place, &dense[12 * place, 0])

    cdef void expand_place(self, int place, float* rows) noexcept nogil:
        cdef int known = place if self.metrical else NOWHERE
        cdef int degree, gap, to, cell
        cdef float pitch[12]
        cdef float rhythm
        cdef float* block
        cdef Py_ssize_t index
        for degree in range(12):
            for to in range(12):
                pitch[to] = self.log_backoff[known, degree] + self.log_pitch[degree, to]
            for gap in range(CYCLE):
                rhythm = self.log_rhythm[known, gap]
                block = rows + degree * STATES + (place + gap + 1) % CYCLE * 12
                for to in range(12):
                    block[to] = pitch[to] + rhythm
        for index in range(self.first_from(known * PLACE_CELLS), self.cells.shape[0]):
            cell = self.cells[index] - known * PLACE_CELLS
            if not 0 <= cell < PLACE_CELLS:
                break
            degree = cell % 12
            to = (place + cell // 144 + 1) % CYCLE * 12 + (degree + cell // 12) % 12
            rows[degree * STATES + to] = self.log_seen[index]

    cdef void score(self, int place, int left, int gap, int reached, float* keys) noexcept nogil:
        cdef int degree, to, first_cell, interval = (reached - left + 12) % 12
        cdef Py_ssize_t index
        if gap == 0:
            for degree in range(12):
                keys[(left - degree + 12) % 12] = self.log_initial[place, degree]
            return
        if not self.metrical:
            place = NOWHERE
        for degree in range(12):
            to = (degree + interval) % 12
            keys[(left - degree + 12) % 12] = (
                self.log_backoff[place, degree] + self.log_pitch[degree, to] + self.log_rhythm[place, gap - 1]
            )
        first_cell = place * PLACE_CELLS + (gap - 1) * 144 + interval * 12
        for index in range(self.first_from(first_cell), self.cells.shape[0]):
            degree = self.cells[index] - first_cell
            if not 0 <= degree < 12:
                break
            keys[(left - degree + 12) % 12] = self.log_seen[index]


def score_steps(tuple tables not None, const int32_t[:, ::1] steps not None, float[:, :, ::1] scores not None):
    cdef Py_ssize_t count = steps.shape[0], step, component
    cdef Table table
    if (steps.shape[1], scores.shape[0], scores.shape[1], scores.shape[2]) != (4, count, len(tables), 12):
        raise ValueError("steps must be (n, 4), and scores (n, tables, 12)")
    for step in range(count):
        if not (
            0 <= steps[step, 0] < PLACES
            and 0 <= steps[step, 1] < 12
            and 0 <= steps[step, 2] <= CYCLE
            and 0 <= steps[step, 3] < 12
        ):
            raise ValueError(f"step {step} is off the torus")
    for component in range(len(tables)):
        table = <Table?>tables[component]
        # The GIL is kept: giving it up for a microsecond can cost milliseconds to get back.
        for step in range(count):
            table.score(steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3], &scores[step, component, 0])
