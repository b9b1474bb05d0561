// The memory that the plugin shares with its helper: two rings of records, and the host's frame count.
// livestyle/plugin/records.py reads and writes the same records.
#pragma once
#include <atomic>
#include <cstdint>

#include "generated.h"

// Frames count from the plugin's first block, and never jump.
enum Kind : uint32_t {
    BEGIN,      // Start afresh. word: a number that the helper sends back. values: sample rate, latency in frames
    MIDI,       // word: three bytes of a channel message, the status lowest
    PARAMETER,  // To the helper. word: which. values: its value
    POSITION,   // To the helper. word: Position::flags. values: Position's other fields, in order
    PACE,       // To the helper. word: whether the host is offline and waits for it. values: frames in a block
    OPEN,       // From the helper: its output is good from this frame on, and replaces an earlier helper's
    CUT,        // From the helper: what it sent for this frame and later is replaced by what follows
    COVERED,    // From the helper: its output is complete before this frame. values: frames heard, frame to wake at
    STATUS,     // From the helper. word: the value for the Status parameter
};

struct Record {
    int64_t frame;
    uint32_t kind, word;
    double values[8];
};

// For one writer and one reader. Either may be broken, so the counts are never trusted as indices.
class Ring {
public:
    static constexpr uint32_t SIZE = 1 << 14;

    bool write(const Record& record) {
        uint32_t written = written_.load(std::memory_order_relaxed);
        if (written - read_.load(std::memory_order_acquire) >= SIZE) return false;
        records_[written % SIZE] = record;
        written_.store(written + 1, std::memory_order_release);
        return true;
    }

    // Takes the next record, unless there is none or its frame is past `last_frame`.
    bool read(Record& record, int64_t last_frame = INT64_MAX) {
        uint32_t read = read_.load(std::memory_order_relaxed);
        if (read == written_.load(std::memory_order_acquire)) return false;
        record = records_[read % SIZE];
        if (record.frame > last_frame) return false;
        read_.store(read + 1, std::memory_order_release);
        return true;
    }

    bool half_full() const { return written_ - read_ > SIZE / 2; }

    // Only while no helper is running.
    void clear() { written_ = read_ = 0; }

private:
    alignas(64) std::atomic<uint32_t> written_{0};
    alignas(64) std::atomic<uint32_t> read_{0};
    Record records_[SIZE];
};

struct Shared {
    uint32_t stamp = STAMP;         // differs between versions that cannot talk to each other
    std::atomic<int64_t> frame{0};  // every record before this frame has been written
    Ring to_helper, from_helper;
};

static_assert(std::atomic<int64_t>::is_always_lock_free && sizeof(Record) == 80);
