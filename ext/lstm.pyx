"""The recurrence of a long short-term memory layer."""

import numpy as np

from libc.string cimport memcpy


cdef inline float squash(float x) noexcept nogil:
    """tanh to within 0.0001, by a continued fraction, which the compiler can vectorise."""
    cdef float square = x * x
    cdef float above = <float>135135 + square * (<float>17325 + square * (<float>378 + square))
    cdef float below = <float>135135 + square * (<float>62370 + square * (<float>3150 + square * <float>28))
    return x * above / below


cdef void squash_all(float* values, int count, float scale) noexcept nogil:
    cdef int i
    cdef float x, most = 4.97  # where the fraction reaches 1
    for i in range(count):
        x = values[i] * scale
        x = x if x < most else most
        values[i] = x if x > -most else -most
    for i in range(count):
        values[i] = squash(values[i])


cdef void open_gates(float* gates, float* last, int width) noexcept nogil:
    """Brings the last output, and the cells that follow it in memory, up to date."""
    cdef float* cells = last + width
    cdef float half = 0.5, one = 1
    cdef int j
    squash_all(gates, 2 * width, half)  # the logistic function is (1 + tanh(x / 2)) / 2
    squash_all(gates + 2 * width, width, one)
    squash_all(gates + 3 * width, width, half)
    for j in range(width):
        cells[j] = half * ((one + gates[width + j]) * cells[j] + (one + gates[j]) * gates[2 * width + j])
        last[j] = cells[j]
    squash_all(last, width, one)
    for j in range(width):
        last[j] *= half * (one + gates[3 * width + j])


def run_lstm(float[:, ::1] gates, const float[:, ::1] weights, float[:, ::1] memory):
    """The layer's output at each step.

    `gates` has a row a step, with what the input adds to the input, forget, cell and output gates. It is
    used up. `weights` takes the last output to the gates. `memory` holds that output and the cells,
    and is brought up to date.
    """
    cdef int width = weights.shape[0], i
    if width % 4 or not width or weights.shape[1] != 4 * width or gates.shape[1] != 4 * width:
        raise ValueError("the gates and weights must have four columns for each of a multiple of four cells")
    if memory.shape[0] != 2 or memory.shape[1] != width:
        raise ValueError("the memory must have two rows, and a column for each cell")
    outputs = np.empty((gates.shape[0], width), dtype=np.float32)
    cdef float[:, ::1] out = outputs
    cdef float* last = &memory[0, 0]
    cdef float* row
    cdef const float* w
    cdef float a, b, c, d
    cdef Py_ssize_t step, n = 4 * width, k
    with nogil:
        for step in range(gates.shape[0]):
            row = &gates[step, 0]
            for i in range(0, width, 4):  # four at a time, to store each gate less often
                w, a, b, c, d = &weights[i, 0], last[i], last[i + 1], last[i + 2], last[i + 3]
                for k in range(n):
                    row[k] += (a * w[k] + b * w[n + k]) + (c * w[2 * n + k] + d * w[3 * n + k])
            open_gates(row, last, width)
            memcpy(&out[step, 0], last, width * sizeof(float))
    return outputs


def step_lstm(float[:, ::1] gates, const float[:, :, ::1] memories):
    """Many memories, each one step on. `gates` already holds what each one adds, and is used up."""
    cdef int width = memories.shape[2], n
    if not width or memories.shape[1] != 2 or np.shape(gates) != (memories.shape[0], 4 * width):
        raise ValueError("each memory must have two rows, and four gates for each cell")
    result = np.array(memories)
    cdef float[:, :, ::1] out = result
    for n in range(gates.shape[0]):
        open_gates(&gates[n, 0], &out[n, 0, 0], width)
    return result
