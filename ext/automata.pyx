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


cdef struct Automaton:
    const short* destinations
    const unsigned char* costs
    const unsigned char* pooled_costs
    int states, width  # no states if the style lacks this automaton


cdef class Scorer:
    cdef Automaton* automata  # [style, alphabet]
    cdef const unsigned char** context_costs  # [style]
    cdef const int[:, ::1] terms
    cdef object owners
    cdef Py_ssize_t style_count, alphabet_count, cell_count
    cdef double cost_nats, pooled_share

    def __cinit__(
        self, styles, Py_ssize_t cell_count, const int[:, ::1] terms, double cost_nats, double pooled_share
    ):
        cdef const unsigned char[::1] context_costs
        cdef const unsigned char[:, ::1] costs, pooled_costs
        cdef const short[:, ::1] destinations
        if terms.shape[0] == 0 or terms.shape[1] != 2 or np.min(terms) < 0:
            raise ValueError("a term is the number of an alphabet and the number of a feature")
        self.owners = [(tables, [tuple(sdfa) for sdfa in sdfas]) for tables, sdfas in styles]
        self.style_count, self.alphabet_count = len(self.owners), np.max(terms[:, 0]) + 1
        self.cell_count, self.terms = cell_count, np.array(terms)
        self.cost_nats, self.pooled_share = cost_nats, pooled_share
        self.automata = <Automaton*>PyMem_Calloc(self.style_count * self.alphabet_count + 1, sizeof(Automaton))
        self.context_costs = <const unsigned char**>PyMem_Calloc(self.style_count + 1, sizeof(void*))
        if not self.automata or not self.context_costs:
            raise MemoryError
        for s, (context_costs, sdfas) in enumerate(self.owners):
            if not 0 < context_costs.shape[0] == cell_count or len(sdfas) not in (0, self.alphabet_count):
                raise ValueError("a style's tables do not fit the detector")
            self.context_costs[s] = &context_costs[0]
            for a, (destinations, costs, pooled_costs) in enumerate(sdfas):
                if not (
                    destinations.shape[0] == costs.shape[0] == pooled_costs.shape[0] > 0
                    and destinations.shape[1] == costs.shape[1] == pooled_costs.shape[1] > 0
                ):
                    raise ValueError("an automaton's tables differ in shape")
                self.automata[s * self.alphabet_count + a] = Automaton(
                    &destinations[0, 0], &costs[0, 0], &pooled_costs[0, 0], costs.shape[0], costs.shape[1]
                )

    def __dealloc__(self):
        PyMem_Free(self.automata)
        PyMem_Free(self.context_costs)

    def score(self, const int[:, ::1] cells, const unsigned char[:, :, ::1] notes, int[:, ::1] states):
        cdef Py_ssize_t s, n, m, t, a, edge, models = cells.shape[1]
        cdef const Automaton* sdfa
        cdef int symbol
        cdef double pooled
        if states.shape[0] != self.style_count or states.shape[1] != self.alphabet_count:
            raise ValueError("there must be one state for each style and alphabet")
        if cells.shape[0] != notes.shape[0] or notes.shape[1] == 0:
            raise ValueError("the cells and the descriptions must be of the same notes")
        for t in range(self.terms.shape[0]):
            if self.terms[t, 1] >= notes.shape[2]:
                raise ValueError("a term names a feature that the notes lack")
        result = np.zeros((self.style_count, models + self.terms.shape[0]))
        cdef double[:, ::1] sums = result
        with nogil:
            for s in range(self.style_count):
                for n in range(notes.shape[0]):
                    for m in range(models):
                        if 0 <= cells[n, m] < self.cell_count:
                            sums[s, m] -= self.context_costs[s][cells[n, m]]
                    for t in range(self.terms.shape[0]):
                        a, symbol = self.terms[t, 0], notes[n, 0, self.terms[t, 1]]
                        sdfa = &self.automata[s * self.alphabet_count + a]
                        if 0 <= states[s, a] < sdfa.states and symbol < sdfa.width:
                            edge = states[s, a] * sdfa.width + symbol
                            states[s, a] = sdfa.destinations[edge]
                            if symbol:  # an unknown feature moves the automaton on, but is no evidence
                                pooled = self.pooled_share * sdfa.pooled_costs[edge]
                                sums[s, models + t] += pooled - sdfa.costs[edge]
        return result * self.cost_nats
