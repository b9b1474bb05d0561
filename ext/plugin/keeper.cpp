#include "keeper.h"

#include <chrono>
#include <system_error>

namespace {

constexpr int NAP_MS = 20;
constexpr int START_MS = 30000, ANSWER_MS = 10000;  // a helper that is silent for longer is replaced
constexpr int FAILURES_BEFORE_TROUBLE = 3, RETRY_MS = 3000;
constexpr int64_t PROVEN_FRAMES = 1 << 16;  // a helper that has got this far did not fail to start

}  // namespace

Keeper::~Keeper() {
    {
        std::lock_guard guard(lock_);
        leaving_ = true;
    }
    leaving_changed_.notify_all();
    if (thread_.joinable()) thread_.join();
}

void Keeper::watch() {
    try {
        if (!watching) thread_ = std::thread([this] { run(); });
        watching = true;
    } catch (const std::system_error&) {
        trouble = STATUS_NO_HELPER;
    }
}

// Returns false once the plugin is leaving.
bool Keeper::nap(int milliseconds) {
    std::unique_lock guard(lock_);
    return !leaving_changed_.wait_for(guard, std::chrono::milliseconds(milliseconds), [this] { return leaving_; });
}

void Keeper::run() {
    int failures = 0;
    while (nap(NAP_MS)) {
        if (state == ABSENT) continue;
        Process helper;
        int64_t first_frame = link_.shared->frame;
        known_renamings = settings_.renamings.load();
        State wanted = WANTED;
        bool tried = state.compare_exchange_strong(wanted, RUNNING);
        if (tried && helper.start(settings_.helper_command(), link_)) attend(helper);
        helper.stop();
        bool renamed = known_renamings != settings_.renamings;
        failures = renamed || heard_frame - first_frame > PROVEN_FRAMES ? 0 : failures + tried;
        if (helper.exit_code == EXIT_OUTDATED)
            trouble = STATUS_OUTDATED;
        else if (failures >= FAILURES_BEFORE_TROUBLE)
            trouble = STATUS_NO_HELPER;
        if (trouble) nap(RETRY_MS);
        state = ABSENT;
    }
}

// Returns when the helper has died, or has to be replaced. Silence is counted in naps and not by a clock,
// so that a computer waking from sleep does not lose its helpers.
void Keeper::attend(Process& helper) {
    int64_t heard = -1;
    int silent_ms = 0;
    while (nap(NAP_MS) && helper.running() && state == RUNNING && known_renamings == settings_.renamings) {
        int64_t now_heard = heard_frame;
        // A host that has paused its audio reads no answers, and then the helper is not at fault.
        bool owed = audio_ran.exchange(false);
        silent_ms = now_heard != heard ? 0 : silent_ms + (owed ? NAP_MS : 0);
        heard = now_heard;
        if (heard >= 0) trouble = 0;
        if (silent_ms > (heard < 0 ? START_MS : ANSWER_MS)) {
            if (heard < 0) trouble = STATUS_NO_HELPER;
            return;
        }
    }
}
