// The plugin, without its format. It holds no musical logic: that is in the helper, which runs the engine.
//
// Input goes two ways: to the helper, and into a delay line as long as the reported latency. The helper sends
// back its output, stamped with frames, and says how far that is complete. Wherever it is not, the delay line
// is played instead. So a missing, slow or dead helper costs only the restyling.
//
// For each block an adapter calls `begin_block`, then `parameter`, `position` and `midi`, then `end_block`.
// None of these allocates or locks, and only an offline block waits.
#pragma once
#include <cmath>

#include "keeper.h"
#include "output.h"
#include "queue.h"
#include "settings.h"

// Where the host says that the song is. What it does not say is NaN.
struct Position {
    enum : uint32_t { ROLLING = 1, OF_OUTPUT = 2, LOOP_GUESSED = 4 };
    uint32_t flags = 0;
    double seconds = NAN, quarters = NAN, bar_start_quarters = NAN, quarters_per_minute = NAN;
    double numerator = NAN, denominator = NAN, loop_start_quarters = NAN, loop_end_quarters = NAN;
};

class Core {
public:
    Core() : linked_(link_.create()) {}

    void set_rate(double sample_rate);  // this and the next are not called while a block is being processed
    void activate();
    void interrupt() { interrupted_ = true; }
    void choose(uint32_t parameter, double value);  // from a thread other than the audio thread
    bool load(const std::string& state);
    uint32_t latency_frames() const;
    uint32_t status() const { return status_; }

    void begin_block(uint32_t frames, bool offline);
    void parameter(uint32_t offset, uint32_t parameter, double value);
    void position(uint32_t offset, Position position);
    void midi(uint32_t offset, const uint8_t* bytes, uint32_t size);
    void end_block(Sink& sink);

    Settings settings;
    // Ardour tells a plugin where its output is in the song. Other hosts tell it where its input is.
    std::atomic<bool> host_is_ardour{false};

private:
    friend struct Fuzzer;
    int64_t frame_at(uint32_t offset) const;
    bool tells_of_output() const;
    void guess_loop(int64_t frame, Position& position);
    bool is_news(int64_t frame, const Position& position) const;
    void start_afresh();
    void brief_helper();
    void tell(const Record& record);
    void tell_parameter(int64_t frame, uint32_t parameter);
    void tell_position(int64_t frame);
    void tell_midi(int64_t frame, const uint8_t* bytes);
    void give_up_helper();
    void listen();
    bool obey(const Record& record);
    void wait_for_helper();
    void play(Sink& sink);
    void play_dry(Sink& sink, uint32_t offset);

    Link link_;
    bool linked_;
    Keeper keeper_{settings, link_};
    std::atomic<double> rate_{48000};
    std::atomic<bool> interrupted_{true}, unreadable_state_{false};
    std::atomic<uint32_t> status_{STATUS_STARTING};

    int64_t start_ = 0, end_ = 0, latency_ = 0;  // in frames; the first two are of this block
    std::atomic<bool> offline_{false};
    uint32_t longest_block_ = 0;
    bool must_silence_ = false;
    Position position_;  // as last told
    int64_t position_frame_ = 0;
    bool prerolled_ = false;  // the host has been seen to start a whole latency before the song
    double told_[PARAMETER_COUNT]{};
    bool urgent_ = false;  // the helper was told something that may change this block's output

    uint32_t epoch_ = 0, helper_epoch_ = 0;  // while they differ, what the helper sends is stale
    int64_t covered_ = 0, wake_ = 0;
    uint32_t helper_status_ = STATUS_STARTING;
    bool open_ = false, bypassed_ = false, lapsed_ = true;

    Queue input_, dry_, wet_;  // input_ holds one block's, to put it in order
    Output output_;
    uint8_t system_bytes_[3 * Queue::SIZE];  // this block's system messages
    uint32_t system_start_ = 0, system_end_ = 0;
};
