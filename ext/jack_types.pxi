# The little of libjack's interface that the callback uses.

cdef enum:
    STOPPED = 0
    ROLLING = 1
    HAS_BARS = 0x10
    CAPTURE = 0

cdef struct Latency:  # jack_latency_range_t
    uint32_t least
    uint32_t most

cdef struct Event:  # jack_midi_event_t
    uint32_t time
    size_t size
    uint8_t *data

# jack_position_t. These fields lie alike whether the platform packs it or not; `rest` covers the others.
cdef struct Position:
    uint64_t unique
    uint64_t microseconds
    uint32_t frame_rate
    uint32_t frame
    int32_t valid
    int32_t bar
    int32_t beat
    int32_t tick
    double bar_start_tick
    float beats_per_bar
    float beat_type
    double ticks_per_beat
    double beats_per_minute
    double frame_time
    double next_time
    uint32_t bbt_offset
    uint8_t rest[100]

ctypedef void *(*GetBuffer)(void *, uint32_t) noexcept nogil
ctypedef uint32_t (*GetCount)(void *) noexcept nogil
ctypedef int (*GetEvent)(Event *, void *, uint32_t) noexcept nogil
ctypedef void (*ClearBuffer)(void *) noexcept nogil
ctypedef uint8_t *(*ReserveEvent)(void *, uint32_t, size_t) noexcept nogil
ctypedef void (*PortLatency)(void *, int, Latency *) noexcept nogil
ctypedef int (*QueryTransport)(void *, Position *) noexcept nogil
