# A lock-free ring of frame-stamped messages, for one writer and one reader.

cdef extern from * nogil:
    """
    #if defined(_MSC_VER) && !defined(__clang__)
    #include <intrin.h>
    static int64_t shared_load(int64_t *place) { return _InterlockedCompareExchange64(place, 0, 0); }
    static int64_t shared_swap(int64_t *place, int64_t value) {
        int64_t old;
        do old = shared_load(place); while (_InterlockedCompareExchange64(place, value, old) != old);
        return old;
    }
    #else
    #define shared_load(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
    #define shared_swap(place, value) __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST)
    #endif
    """
    int64_t shared_load(int64_t *place)
    int64_t shared_swap(int64_t *place, int64_t value)


cdef enum:
    RING_BYTES = 1 << 18

cdef enum Kind:
    MIDI, TRANSPORT, SENT

cdef struct Header:
    int64_t frame
    int32_t size
    int32_t kind

cdef struct Ring:
    int64_t written
    int64_t read
    uint8_t data[RING_BYTES]


cdef void copy_in(Ring *ring, int64_t place, const void *source, size_t size) noexcept nogil:
    cdef size_t start = place % RING_BYTES, first = min(size, RING_BYTES - start)
    memcpy(ring.data + start, source, first)
    memcpy(ring.data, <const uint8_t *>source + first, size - first)


cdef void copy_out(Ring *ring, int64_t place, void *target, size_t size) noexcept nogil:
    cdef size_t start = place % RING_BYTES, first = min(size, RING_BYTES - start)
    memcpy(target, ring.data + start, first)
    memcpy(<uint8_t *>target + first, ring.data, size - first)


cdef bint push(Ring *ring, Kind kind, int64_t frame, const void *data, size_t size) noexcept nogil:
    cdef Header header = Header(frame, <int32_t>size, kind)
    cdef int64_t place = ring.written, end = place + <int64_t>(sizeof(Header) + size)
    if end - shared_load(&ring.read) > RING_BYTES:
        return False
    copy_in(ring, place, &header, sizeof(Header))
    copy_in(ring, place + sizeof(Header), data, size)
    shared_swap(&ring.written, end)
    return True
