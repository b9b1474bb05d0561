# Exponentials and logarithms from additions and multiplications alone. A compiler can vectorise them,
# and they give the same bits on every machine, so that a near tie always falls the same way.

cdef extern from "<math.h>" nogil:
    float fabsf(float)


# Cython writes a bare constant as a double, which would halve the speed, so each one is cast.
cdef inline float positive_part(float x) noexcept nogil:
    return <float>0.5 * (x + fabsf(x))


cdef inline float quick_exp(float x) noexcept nogil:
    """For an exponent of at most 0. Good to about four digits, and never below exp(-30)."""
    x = (positive_part(x + <float>30) - <float>30) * <float>(1 / 64.)
    x = <float>1 + x * (<float>1 + x * (<float>0.5 + x * (<float>(1 / 6.) + x * <float>(1 / 24.))))
    x *= x
    x *= x
    x *= x
    x *= x
    x *= x
    return x * x


cdef inline float quick_log(float x) noexcept nogil:
    """Good to about five digits for any positive number."""
    cdef int32_t bits
    memcpy(&bits, &x, 4)
    cdef float exponent = (bits >> 23) - 127
    bits = (bits & 0x007FFFFF) | 0x3F800000
    memcpy(&x, &bits, 4)
    x = (x - <float>1) / (x + <float>1)
    cdef float square = x * x
    return <float>0.69314718 * exponent + x * (
        <float>2 + square * (<float>(2 / 3.) + square * (<float>0.4 + square * <float>0.31))
    )


cdef inline float quick_tanh(float x) noexcept nogil:
    """Lambert's continued fraction, cut off where it reaches 1. Good to about three digits."""
    x = <float>0.5 * (fabsf(x + <float>3.64) - fabsf(x - <float>3.64))
    cdef float square = x * x
    return x * (<float>945 + square * (<float>105 + square)) / (
        <float>945 + square * (<float>420 + square * <float>15)
    )


cdef inline float softmax(const float* scores, float* chances, Py_ssize_t count) noexcept nogil:
    """Fill `chances` with the probabilities of these scores. Returns what a score exceeds its log probability by."""
    cdef float top = scores[0], total = 0, share
    cdef Py_ssize_t i
    for i in range(count):
        top = scores[i] if scores[i] > top else top
    for i in range(count):
        chances[i] = quick_exp(scores[i] - top)
    for i in range(count):
        total += chances[i]
    share = 1 / total
    for i in range(count):
        chances[i] *= share
    return top + quick_log(total)


cdef inline void normalise(float* scores, float* chances, Py_ssize_t count) noexcept nogil:
    """Turn scores into log probabilities, and fill `chances` with the probabilities."""
    cdef float excess = softmax(scores, chances, count)
    cdef Py_ssize_t i
    for i in range(count):
        scores[i] -= excess
