// The thread that starts the helper, watches it and starts it again, so that the audio thread need not.
#pragma once
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "settings.h"
#include "system.h"

class Keeper {
public:
    // The rings belong to the audio thread while there is no helper, so the two threads take turns.
    enum State {
        ABSENT,   // there is no helper; the audio thread empties the rings and asks for one
        WANTED,   // the keeper starts one
        RUNNING,  // until it dies or stops answering, which leads back to ABSENT
        BROKEN,   // the audio thread wants it replaced
    };

    Keeper(const Settings& settings, Link& link) : settings_(settings), link_(link) {}
    ~Keeper();
    void watch();  // starts the thread, which starts nothing until it is asked to

    std::atomic<bool> watching{false};
    std::atomic<State> state{ABSENT};
    std::atomic<int64_t> heard_frame{-1};      // how far the helper has answered; -1 while it starts
    std::atomic<bool> audio_ran{false};        // since the keeper last looked
    std::atomic<uint32_t> trouble{0};          // the Status to show while helpers keep failing, or 0
    std::atomic<uint32_t> known_renamings{0};  // of the list of styles that the helper was started with

private:
    void run();
    void attend(Process& helper);
    bool nap(int milliseconds);

    const Settings& settings_;
    Link& link_;
    std::thread thread_;
    std::mutex lock_;
    std::condition_variable leaving_changed_;
    bool leaving_ = false;
};
