"""Parses strings with automata, and scores notes under many styles at once."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free

import numpy as np


def walk(const short[:, ::1] destinations, const int[::1] symbols):
    visited = np.empty(symbols.shape[0], np.intc)
    cdef int[::1] states = visited
    cdef int state = 0
    cdef Py_ssize_t i, parsed = 0
    with nogil:
        for i in range(symbols.shape[0]):
            if not (0 <= state < destinations.shape[0] and symbols[i] < destinations.shape[1]):
                break
            states[i] = state
            state = destinations[state, symbols[i]] if symbols[i] >= 0 else 0
            parsed += 1
    if parsed < symbols.shape[0]:
        raise ValueError("a symbol or a state lies outside the automaton")
    return visited


cdef struct Style:
    const unsigned char* costs
    const float* log_probabilities
    const short* destinations
    int states


cdef class Scorer:
    cdef Style* styles
    cdef object owners
    cdef Py_ssize_t count, cell_count, symbol_count
    cdef double cost_nats

    def __cinit__(self, styles, Py_ssize_t cell_count, Py_ssize_t symbol_count, double cost_nats):
        cdef const unsigned char[::1] costs
        cdef const float[:, ::1] log_probabilities
        cdef const short[:, ::1] destinations
        self.owners = [tuple(style) for style in styles]
        self.count, self.cell_count, self.symbol_count = len(self.owners), cell_count, symbol_count
        self.cost_nats = cost_nats
        self.styles = <Style*>PyMem_Calloc(self.count + 1, sizeof(Style))
        if not self.styles:
            raise MemoryError
        for s, (costs, log_probabilities, destinations) in enumerate(self.owners):
            if not (
                costs.shape[0] == cell_count
                and log_probabilities.shape[0] == destinations.shape[0] > 0
                and log_probabilities.shape[1] == destinations.shape[1] == symbol_count
            ):
                raise ValueError("a style's tables do not fit the alphabet")
            self.styles[s] = Style(&costs[0], &log_probabilities[0, 0], &destinations[0, 0], len(destinations))

    def __dealloc__(self):
        PyMem_Free(self.styles)

    def score(self, const int[:, ::1] cells, const int[::1] symbols, int[::1] states):
        cdef Py_ssize_t s, i, view, views = cells.shape[1], edge
        cdef const Style* style
        cdef int state
        if states.shape[0] != self.count:
            raise ValueError("there must be one state for each style")
        result = np.zeros((self.count, views + 1))
        cdef double[:, ::1] sums = result
        with nogil:
            for s in range(self.count):
                style, state = &self.styles[s], states[s]
                for i in range(cells.shape[0]):
                    for view in range(views):
                        if 0 <= cells[i, view] < self.cell_count:
                            sums[s, view] -= self.cost_nats * style.costs[cells[i, view]]
                for i in range(symbols.shape[0]):
                    if 0 <= state < style.states and 0 <= symbols[i] < self.symbol_count:
                        edge = state * self.symbol_count + symbols[i]
                        sums[s, views] += style.log_probabilities[edge]
                        state = style.destinations[edge]
                states[s] = state
        return result
