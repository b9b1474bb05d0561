#include "core.h"

#include <algorithm>

namespace {

constexpr uint32_t RELEASE_ROOM = 4096;  // of the delay line, so that a flood cannot crowd out the releases
constexpr double TICK_QUARTERS = 0.003;  // hosts round their positions by less than this
constexpr double JUMP_SECONDS = 0.1;
constexpr int WAIT_MS = 10;

bool same(double one, double other) { return one == other || (std::isnan(one) && std::isnan(other)); }

bool is_whole(const uint8_t* bytes, uint32_t size) {
    return size && size == message_size(bytes[0]) && bytes[1] < 0x80 && bytes[size - 1] < 0x80;
}

bool is_release(const uint8_t* bytes) { return bytes[0] < 0x90 || ((bytes[0] & 0xD0) == 0x90 && !bytes[2]); }

// A number from the helper as a frame. Anything out of range counts as 0.
int64_t as_frame(double value) { return value > 0 && value < 1e18 ? int64_t(value) : 0; }

}  // namespace

void Core::set_rate(double sample_rate) {
    if (sample_rate >= 1000 && sample_rate <= 1e7) rate_ = sample_rate;
}

void Core::activate() {
    interrupted_ = true;
    longest_block_ = 0;
    if (linked_) keeper_.watch();
}

// Hosts also do this to show automation, some time after it was played. That must not get into a render.
void Core::choose(uint32_t parameter, double value) {
    if (!offline_ || interrupted_ || !PARAMETERS[parameter].automatable) settings.set(parameter, value);
}

bool Core::load(const std::string& state) {
    uint32_t renamings = settings.renamings;
    unreadable_state_ = !settings.load(state);
    if (renamings != settings.renamings) interrupted_ = true;
    return !unreadable_state_;
}

uint32_t Core::latency_frames() const {
    return settings.get(P_MODE) ? 0 : uint32_t(std::lround(settings.get(P_LATENCY) * rate_));
}

int64_t Core::frame_at(uint32_t offset) const { return std::max(start_, std::min(start_ + offset, end_ - 1)); }

bool Core::tells_of_output() const { return host_is_ardour || prerolled_; }

// From the host.

void Core::begin_block(uint32_t frames, bool offline) {
    start_ = end_;
    end_ += frames;
    if (!frames) return;  // hosts use these to pass parameters, also while they scan
    if (offline != offline_ || frames > longest_block_) {
        offline_ = offline;
        longest_block_ = std::max(frames, longest_block_);
        tell({start_, PACE, offline_, {double(longest_block_)}});
    }
    if (interrupted_.exchange(false) || latency_ != latency_frames()) {
        position_.flags = 0;
        start_afresh();
    }
    listen();
    for (uint32_t i = 0; i < PARAMETER_COUNT; i++)
        if (told_[i] != settings.get(i)) tell_parameter(start_, i);
}

void Core::parameter(uint32_t offset, uint32_t parameter, double value) {
    settings.set(parameter, value);
    if (end_ > start_ && told_[parameter] != settings.get(parameter)) tell_parameter(frame_at(offset), parameter);
}

void Core::position(uint32_t offset, Position position) {
    if (end_ == start_) return;
    int64_t frame = frame_at(offset);
    bool rolling = position.flags & Position::ROLLING, was_rolling = position_.flags & Position::ROLLING;
    if (rolling && !was_rolling && latency_ && std::abs(position.seconds * rate_ + latency_) < 2) prerolled_ = true;
    if (tells_of_output()) {
        position.flags |= Position::OF_OUTPUT;
        if (rolling && was_rolling && std::isnan(position.loop_end_quarters)) guess_loop(frame, position);
    }
    if (!is_news(frame, position)) return;
    position_ = position;
    position_frame_ = frame;
    if (was_rolling && !rolling)
        start_afresh();  // Stop silences at once, however much is on its way
    else
        tell_position(frame);
}

// LV2 has no word for a loop, and this host would tell of each wrap a whole latency too late. So after one
// jump back, the next is expected at the same place.
void Core::guess_loop(int64_t frame, Position& now) {
    double seconds = (frame - position_frame_) / rate_;
    double expected = position_.quarters + seconds * position_.quarters_per_minute / 60;
    if (now.seconds < position_.seconds + seconds - JUMP_SECONDS) {
        now.loop_start_quarters = now.quarters;
        now.loop_end_quarters = expected;
        now.flags |= Position::LOOP_GUESSED;
    } else if ((position_.flags & Position::LOOP_GUESSED) && now.quarters < position_.loop_end_quarters) {
        now.loop_start_quarters = position_.loop_start_quarters;
        now.loop_end_quarters = position_.loop_end_quarters;
        now.flags |= Position::LOOP_GUESSED;
    }
}

// Returns whether a position differs from where the last one leads.
bool Core::is_news(int64_t frame, const Position& now) const {
    const Position& last = position_;
    if (now.flags != last.flags || !same(now.quarters_per_minute, last.quarters_per_minute) ||
        !same(now.numerator, last.numerator) || !same(now.denominator, last.denominator))
        return true;
    if (!(now.flags & Position::ROLLING)) return false;
    double seconds = (frame - position_frame_) / rate_;
    double bars = (now.bar_start_quarters - last.bar_start_quarters) / (4 * now.numerator / now.denominator);
    return !same(now.loop_start_quarters, last.loop_start_quarters) ||
           !same(now.loop_end_quarters, last.loop_end_quarters) ||
           std::abs(now.seconds - last.seconds - seconds) * rate_ > 1.5 ||
           std::abs(now.quarters - last.quarters - seconds * now.quarters_per_minute / 60) > TICK_QUARTERS ||
           std::abs(bars - std::round(bars)) > TICK_QUARTERS ||
           (std::isnan(last.bar_start_quarters) && !std::isnan(now.bar_start_quarters)) ||
           (last.quarters < last.loop_end_quarters && now.quarters >= last.loop_end_quarters);
}

void Core::midi(uint32_t offset, const uint8_t* bytes, uint32_t size) {
    if (!size) return;
    int64_t frame = frame_at(offset);
    uint32_t room = dry_.room() - input_.size();
    if (is_whole(bytes, size)) {
        Event event{frame, Event::SHORT, uint8_t(size), {bytes[0], bytes[1], size > 2 ? bytes[2] : uint8_t(0)}};
        if (room > RELEASE_ROOM || (room && is_release(event.bytes)))
            input_.push(event);
        else if (is_release(event.bytes))
            interrupted_ = true;  // which releases everything
    } else if (bytes[0] >= 0xF0 && room > RELEASE_ROOM + size / 3 + 1) {
        for (uint32_t at = 0; at < size; at += 3) {
            Event piece{frame, at + 3 < size ? Event::PIECE : Event::LAST_PIECE, uint8_t(std::min(size - at, 3u)), {}};
            std::copy_n(bytes + at, piece.size, piece.bytes);
            input_.push(piece);
        }
    }
}

void Core::end_block(Sink& sink) {
    if (end_ == start_) return;
    if (latency_ != latency_frames()) start_afresh();
    while (input_.size()) {
        Event event = input_.pop();
        if (event.type == Event::SHORT) tell_midi(event.frame, event.bytes);
        event.frame += latency_;
        dry_.push(event);
    }
    if (linked_) {
        link_.shared->frame.store(end_, std::memory_order_release);
        keeper_.audio_ran = true;
        bool crowded = link_.shared->to_helper.half_full();
        if (offline_ && (urgent_ || crowded || covered_ < end_)) {
            wait_for_helper();
        } else if (urgent_ || crowded || end_ >= wake_) {
            wake_ = end_ + int64_t(rate_ / 10);  // in case it does not answer
            link_.ring();
        }
    }
    urgent_ = false;
    play(sink);
    uint32_t trouble = linked_ ? keeper_.trouble.load() : STATUS_NO_HELPER;
    bool behind = covered_ < end_ && helper_status_ == STATUS_RESTYLING && helper_epoch_ == epoch_;
    if (unreadable_state_) trouble = STATUS_UNREADABLE;
    status_ = trouble ? trouble : behind ? STATUS_BEHIND : helper_status_;
}

// To the helper.

// Drops all that is on its way and silences what sounds.
void Core::start_afresh() {
    latency_ = latency_frames();
    dry_.clear();
    wet_.clear();
    must_silence_ = true;
    open_ = false;
    covered_ = start_;
    bypassed_ = settings.get(P_BYPASS);
    told_[P_BYPASS] = bypassed_;
    brief_helper();
}

// Tells the helper all that it needs to take over from here, with the input that has not been heard yet.
void Core::brief_helper() {
    tell({start_, BEGIN, ++epoch_, {rate_, double(latency_)}});
    tell({start_, PACE, offline_, {double(longest_block_)}});
    for (uint32_t i = 0; i < PARAMETER_COUNT; i++) tell_parameter(start_, i);
    tell_position(position_frame_);
    for (uint32_t i = 0, told = 0; i < dry_.size() && told < Ring::SIZE / 4; i++)
        if (dry_[i].type == Event::SHORT) tell_midi(dry_[i].frame - latency_, dry_[i].bytes), told++;
}

void Core::tell(const Record& record) {
    urgent_ |= record.kind != MIDI || !latency_;
    if (linked_ && !link_.shared->to_helper.write(record)) give_up_helper();
}

void Core::tell_parameter(int64_t frame, uint32_t parameter) {
    double value = settings.get(parameter);
    if (parameter == P_BYPASS && value != told_[parameter]) {  // it acts at its place in the song
        if (!dry_.push({frame + (tells_of_output() ? 0 : latency_), Event::BYPASS, 1, {uint8_t(value)}}))
            interrupted_ = true;
    }
    told_[parameter] = value;
    tell({frame, PARAMETER, parameter, {value}});
}

void Core::tell_position(int64_t frame) {
    const Position& p = position_;
    tell({frame, POSITION, p.flags | (tells_of_output() ? Position::OF_OUTPUT : 0u),
          {p.seconds, p.quarters, p.bar_start_quarters, p.quarters_per_minute, p.numerator, p.denominator,
           p.loop_start_quarters, p.loop_end_quarters}});
}

void Core::tell_midi(int64_t frame, const uint8_t* bytes) {
    tell({frame, MIDI, uint32_t(bytes[0] | bytes[1] << 8 | bytes[2] << 16), {}});
}

void Core::give_up_helper() {
    epoch_++;  // it has missed something or talks nonsense, so nothing more from it counts
    for (Keeper::State state : {Keeper::WANTED, Keeper::RUNNING})
        keeper_.state.compare_exchange_strong(state, Keeper::BROKEN);
}

// From the helper.

void Core::listen() {
    if (!linked_) return;
    Shared& shared = *link_.shared;
    if (keeper_.state == Keeper::ABSENT) {
        shared.to_helper.clear();
        shared.from_helper.clear();
        keeper_.heard_frame = -1;
        helper_status_ = STATUS_STARTING;
        brief_helper();
        keeper_.state = Keeper::WANTED;
    }
    if (keeper_.known_renamings != settings.renamings) return;  // it has the wrong names, and is being replaced
    Record record;
    for (uint32_t count = 0; count < Ring::SIZE && shared.from_helper.read(record); count++) {
        if (record.kind == BEGIN) {
            helper_epoch_ = record.word;
        } else if (helper_epoch_ == epoch_ && !obey(record)) {
            covered_ = std::min(covered_, start_);
            give_up_helper();
        }
    }
}

// Returns false if the record makes no sense, or there is no room for it.
bool Core::obey(const Record& record) {
    int64_t frame = record.frame;
    switch (record.kind) {
    case MIDI: {
        uint8_t status = record.word;
        Event event{frame, Event::SHORT, uint8_t(message_size(status)),
                    {status, uint8_t(record.word >> 8), uint8_t(record.word >> 16)}};
        return is_whole(event.bytes, event.size) && wet_.push(event);
    }
    case CUT:
        wet_.drop_from(frame);
        // If some of it has been played already, the helper no longer knows what sounds.
        return frame >= start_ || wet_.push({frame, Event::OPEN, 0, {}});
    case OPEN:
        wet_.drop_from(std::min(frame, covered_));
        return (frame <= covered_ || wet_.push({covered_, Event::CLOSE, 0, {}})) && wet_.push({frame, Event::OPEN, 0, {}});
    case COVERED:
        // A helper that then dies must not be trusted for long.
        covered_ = std::min(frame, end_ + latency_ + int64_t(2 * rate_));
        keeper_.heard_frame = std::min(as_frame(record.values[0]), end_);
        wake_ = as_frame(record.values[1]);
        return true;
    case STATUS:
        if (record.word > PARAMETERS[P_STATUS].high) return false;
        helper_status_ = record.word;
        return true;
    }
    return false;
}

// Returns once the helper has answered this block, or the keeper has stopped expecting it to.
void Core::wait_for_helper() {
    link_.ring();
    while (keeper_.watching && !keeper_.trouble && (helper_epoch_ != epoch_ || keeper_.heard_frame < end_)) {
        link_.wait(WAIT_MS);
        keeper_.audio_ran = true;
        listen();
    }
}

// To the host.

void Core::play(Sink& sink) {
    output_.begin_block(sink);
    system_start_ = system_end_ = 0;
    if (must_silence_) output_.silence();
    must_silence_ = false;
    // What came too late to be played in a lapse is not played now either.
    bool skipping = lapsed_;
    for (int64_t frame = start_; frame < end_;) {
        output_.at(frame - start_);
        auto choose = [&] {
            lapsed_ = frame >= covered_;
            output_.choose(open_ && !bypassed_ && !lapsed_ ? WET : DRY);
        };
        // Switches come first, so that a note on the same frame is played from the right source.
        for (uint32_t i = 0; i < dry_.size() && dry_[i].frame <= frame; i++)
            if (dry_[i].type == Event::BYPASS) bypassed_ = dry_[i].bytes[0];
        choose();
        while (wet_.next_frame() <= frame) {
            Event event = wet_.pop();
            if (event.type == Event::SHORT) {
                bool stale = skipping && event.frame < start_ && latency_ && (event.bytes[0] & 0xF0) == 0x90;
                if (!stale || is_release(event.bytes)) output_.play(WET, event.bytes);
            } else {
                open_ = event.type == Event::OPEN;
                output_.restart_wet();
                choose();
            }
        }
        while (dry_.next_frame() <= frame) play_dry(sink, frame - start_);
        frame = std::min({dry_.next_frame(), wet_.next_frame(), covered_ > frame ? covered_ : end_});
    }
}

// System messages never go to the helper, so they are played from here whichever source is chosen.
void Core::play_dry(Sink& sink, uint32_t offset) {
    Event event = dry_.pop();
    if (event.type == Event::SHORT) output_.play(DRY, event.bytes);
    if (event.type != Event::PIECE && event.type != Event::LAST_PIECE) return;
    for (int i = 0; i < event.size; i++) system_bytes_[system_end_++] = event.bytes[i];
    if (event.type == Event::LAST_PIECE) {
        sink.send(offset, system_bytes_ + system_start_, system_end_ - system_start_);
        system_start_ = system_end_;
    }
}
