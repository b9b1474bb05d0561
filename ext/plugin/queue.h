// MIDI that waits for its frame, in storage of a fixed size.
#pragma once
#include <cstdint>

struct Event {
    enum Type : uint8_t {
        SHORT,       // a channel message
        PIECE,       // up to three bytes of a system message
        LAST_PIECE,  // and the end of it
        BYPASS,      // bytes[0] says on or off
        OPEN,        // the helper's output is good from here
        CLOSE,       // and no longer
    };
    int64_t frame;
    Type type;
    uint8_t size, bytes[3];
};

// In order of frame, and then of arrival.
class Queue {
public:
    static constexpr uint32_t SIZE = 1 << 16;

    uint32_t size() const { return end_ - begin_; }
    uint32_t room() const { return SIZE - size(); }
    const Event& operator[](uint32_t index) const { return events_[(begin_ + index) % SIZE]; }
    int64_t next_frame() const { return size() ? (*this)[0].frame : INT64_MAX; }
    Event pop() { return events_[begin_++ % SIZE]; }
    void clear() { begin_ = end_; }

    bool push(const Event& event) {
        if (!room()) return false;
        uint32_t at = end_++;
        for (; at != begin_ && events_[(at - 1) % SIZE].frame > event.frame; at--)
            events_[at % SIZE] = events_[(at - 1) % SIZE];
        events_[at % SIZE] = event;
        return true;
    }

    void drop_from(int64_t frame) {
        while (size() && events_[(end_ - 1) % SIZE].frame >= frame) end_--;
    }

private:
    Event events_[SIZE]{};
    uint32_t begin_ = 0, end_ = 0;
};
