"""Forward-backward for hidden Markov models. Nothing here knows about music.

The backward pass works on posteriors instead of the usual betas:

    posterior[t - 1, i] = filtered[t - 1, i] * sum_j transition[i, j] * posterior[t, j] / predicted[t, j]

It needs no emissions, and a state j whose posterior is negligible can be skipped with an error no
larger than that posterior. Most are, which leaves the forward pass as the only dense product.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

import numpy as np

cdef float NEGLIGIBLE = 1e-7
# Under every filtered probability. It keeps single precision clear of subnormal numbers, which are slow.
cdef double FLOOR = 1e-15
# Single-precision factors that a double can multiply without underflow.
cdef Py_ssize_t SAFE_FACTORS = 6


cdef inline void add_scaled(float* total, const float* row, float factor, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        total[i] += factor * row[i]


cdef void predict(const float* filtered, const float* transition, float* predicted, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i = 0, j
    cdef float a, b, c, d
    cdef const float* rows
    memset(predicted, 0, n * sizeof(float))
    while i + 4 <= n:  # four rows a pass, so that the sum is loaded and stored a quarter as often
        a, b, c, d = filtered[i], filtered[i + 1], filtered[i + 2], filtered[i + 3]
        rows = transition + i * n
        for j in range(n):
            predicted[j] += (a * rows[j] + b * rows[n + j]) + (c * rows[2 * n + j] + d * rows[3 * n + j])
        i += 4
    for j in range(i, n):
        add_scaled(predicted, transition + j * n, filtered[j], n)


cdef inline double rescale(double* values, Py_ssize_t n) noexcept nogil:
    """Divide by the sum, and return its logarithm."""
    cdef double even = 0, odd = 0, factor
    cdef Py_ssize_t i
    for i in range(n // 2):
        even += values[2 * i]
        odd += values[2 * i + 1]
    if n % 2:
        even += values[n - 1]
    factor = 1 / (even + odd)
    for i in range(n):
        values[i] *= factor
    return -log(factor)


cdef class Chains:
    """Sequences of frames, each frame some observations that share one hidden state.

    In state s, an observation has the probability emissions[symbol, (s - turn * stride) % states],
    where the stride is states / turns: turning an observation turns the states with it.
    """

    cdef const int32_t[::1] symbols, turned
    cdef const int64_t[::1] frame_edges, chain_edges
    cdef Py_ssize_t symbol_count, turns, longest

    def __cinit__(self, symbols, turned, frame_edges, chain_edges, Py_ssize_t turns):
        for edges, end in ((frame_edges, len(symbols)), (chain_edges, len(frame_edges) - 1)):
            if len(edges) == 0 or edges[0] < 0 or edges.max() > end or (np.diff(edges) < 0).any():
                raise ValueError(f"edges must rise from 0 to at most {end}")
        if turned.shape != symbols.shape or symbols.min(initial=0) < 0:
            raise ValueError("each observation needs a turn, and a symbol from 0")
        if turned.min(initial=0) < 0 or turned.max(initial=0) >= turns:
            raise ValueError(f"turns must be from 0 to {turns - 1}")
        self.symbols, self.turned = symbols, turned
        self.frame_edges, self.chain_edges = frame_edges, chain_edges
        self.symbol_count = symbols.max(initial=-1) + 1
        self.turns = turns
        self.longest = np.diff(chain_edges).max(initial=1)

    def expect(
        self,
        const float[::1] initial not None,
        const float[:, ::1] transition not None,
        const float[:, ::1] emissions not None,
        const float[::1] weights=None,
    ):
        cdef Py_ssize_t n = initial.shape[0], chain, first, frames
        if n == 0 or n % self.turns or (transition.shape[0], transition.shape[1]) != (n, n):
            raise ValueError(f"the states must be a multiple of {self.turns}, with a square transition table")
        if emissions.shape[0] < self.symbol_count or emissions.shape[1] != n:
            raise ValueError(f"emissions must be at least ({self.symbol_count}, {n})")
        if weights is not None and weights.shape[0] != self.symbols.shape[0]:
            raise ValueError("each observation needs a weight")
        first_counts, arrivals, emission_counts = np.zeros(n), np.zeros((n, n)), np.zeros((emissions.shape[0], n))
        cdef double[::1] firsts = first_counts, product = np.empty(n)
        cdef double[:, ::1] into = arrivals, emitted = emission_counts
        cdef const float[:, ::1] reverse = np.ascontiguousarray(np.transpose(transition))
        cdef float[:, ::1] filtered = np.empty((self.longest + 1, n), np.float32)
        cdef float[:, ::1] predicted = np.empty((self.longest + 1, n), np.float32)
        cdef float[:, ::1] spare = np.empty((2, n), np.float32)
        cdef double log_likelihood = 0
        with nogil:
            memcpy(&predicted[0, 0], &initial[0], n * sizeof(float))
            for chain in range(self.chain_edges.shape[0] - 1):
                first = self.chain_edges[chain]
                frames = self.chain_edges[chain + 1] - first
                log_likelihood += self.forward(first, frames, transition, emissions, predicted, filtered, &product[0])
                if weights is not None and frames:
                    self.backward(first, frames, reverse, predicted, filtered, spare, weights, firsts, into, emitted)
        return log_likelihood, first_counts, arrivals.T * transition, emission_counts

    cdef double forward(
        self, Py_ssize_t first, Py_ssize_t frames, const float[:, ::1] transition, const float[:, ::1] emissions,
        float[:, ::1] predicted, float[:, ::1] filtered, double* product,
    ) noexcept nogil:
        cdef Py_ssize_t n = transition.shape[0], stride = n // self.turns, frame, start, index, shift, i
        cdef const float* row
        cdef double log_likelihood = 0
        for frame in range(frames):
            if frame:
                predict(&filtered[frame - 1, 0], &transition[0, 0], &predicted[frame, 0], n)
            for i in range(n):
                product[i] = predicted[frame, i]
            start = self.frame_edges[first + frame]
            for index in range(start, self.frame_edges[first + frame + 1]):
                if (index - start + 1) % SAFE_FACTORS == 0:
                    log_likelihood += rescale(product, n)
                row, shift = &emissions[self.symbols[index], 0], self.turned[index] * stride
                for i in range(shift):
                    product[i] *= row[n - shift + i]
                for i in range(n - shift):
                    product[shift + i] *= row[i]
            log_likelihood += rescale(product, n)
            for i in range(n):
                filtered[frame, i] = <float>(product[i] + FLOOR)
        return log_likelihood

    cdef void backward(
        self, Py_ssize_t first, Py_ssize_t frames, const float[:, ::1] reverse, float[:, ::1] predicted,
        float[:, ::1] filtered, float[:, ::1] spare, const float[::1] weights,
        double[::1] firsts, double[:, ::1] into, double[:, ::1] emitted,
    ) noexcept nogil:
        cdef Py_ssize_t n = reverse.shape[0], stride = n // self.turns, frame, index, state, column, i
        cdef float* posterior = &spare[0, 0]
        cdef float* onward = &spare[1, 0]
        cdef const float* before
        cdef double* arrivals
        cdef float ratio
        memcpy(posterior, &filtered[frames - 1, 0], n * sizeof(float))
        for frame in range(frames - 1, -1, -1):
            memset(onward, 0, n * sizeof(float))
            before = &filtered[frame - 1 if frame else 0, 0]
            for state in range(n):
                if posterior[state] < NEGLIGIBLE:
                    continue
                for index in range(self.frame_edges[first + frame], self.frame_edges[first + frame + 1]):
                    column = state - self.turned[index] * stride
                    emitted[self.symbols[index], column + (n if column < 0 else 0)] += posterior[state] * weights[index]
                if frame == 0:
                    firsts[state] += posterior[state]
                    continue
                ratio, arrivals = posterior[state] / predicted[frame, state], &into[state, 0]
                add_scaled(onward, &reverse[state, 0], ratio, n)
                for i in range(n):
                    arrivals[i] += ratio * before[i]
            for i in range(n):
                posterior[i] = before[i] * onward[i]


cdef class ShortChain:
    cdef const double[::1] initial
    cdef const double[:, ::1] transition, emissions, values

    def __cinit__(self, initial not None, transition not None, emissions not None, values not None):
        self.initial, self.transition, self.emissions, self.values = initial, transition, emissions, values
        n = len(initial)
        if n == 0 or (*transition.shape, len(emissions), len(values)) != (n, n, n, n):
            raise ValueError("the tables must agree on the number of states")

    def log_expectations(self, symbols):
        cdef Py_ssize_t n = self.initial.shape[0], frames = len(symbols), frame, i, column
        cdef double total
        result = np.empty((frames, self.values.shape[1]), np.float32)
        cdef float[:, ::1] logs = result
        cdef double* beliefs = <double*>calloc(2 * frames * n + 1, sizeof(double))
        if not beliefs:
            raise MemoryError
        try:
            self.infer(symbols, frames, beliefs, beliefs + frames * n)
            for frame in range(frames):
                for column in range(logs.shape[1]):
                    total = 0
                    for i in range(n):
                        total += beliefs[frame * n + i] * self.values[i, column]
                    logs[frame, column] = log(total)
        finally:
            free(beliefs)
        return result

    cdef infer(self, symbols, Py_ssize_t frames, double* beliefs, double* predicted):
        """Fill `beliefs` with each frame's posterior. Both arrays are [frame, state], and start at zero."""
        cdef Py_ssize_t n = self.initial.shape[0], frame, symbol, i, j
        cdef double onward
        for frame in range(frames):
            symbol = symbols[frame]
            if not 0 <= symbol < self.emissions.shape[1]:
                raise ValueError(f"symbol {symbol} is not from 0 to {self.emissions.shape[1] - 1}")
            for j in range(n):
                if frame == 0:
                    predicted[j] = self.initial[j]
                else:
                    for i in range(n):
                        predicted[frame * n + j] += beliefs[(frame - 1) * n + i] * self.transition[i, j]
                beliefs[frame * n + j] = predicted[frame * n + j] * self.emissions[j, symbol]
            rescale(beliefs + frame * n, n)
        for frame in range(frames - 1, 0, -1):
            for i in range(n):
                onward = 0
                for j in range(n):
                    onward += self.transition[i, j] * beliefs[frame * n + j] / predicted[frame * n + j]
                beliefs[(frame - 1) * n + i] *= onward
