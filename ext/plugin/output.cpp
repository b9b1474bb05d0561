#include "output.h"

#include <algorithm>
#include <initializer_list>

namespace {

constexpr uint8_t NOTE_OFF = 0x80, NOTE_ON = 0x90, CONTROL = 0xB0, BEND = 0xE0;
constexpr uint8_t PEDALS[] = {64, 66, 67, 69};
constexpr int BEND_SLOT = 4;
constexpr uint16_t CENTRE = 0x2000;

// Returns which of the held controls a message sets, or -1.
int held_slot(uint8_t status, uint8_t number) {
    if ((status & 0xF0) == BEND) return BEND_SLOT;
    for (int slot = 0; (status & 0xF0) == CONTROL && slot < BEND_SLOT; slot++)
        if (PEDALS[slot] == number) return slot;
    return -1;
}

uint16_t held_value(int slot, const uint8_t* bytes) { return slot == BEND_SLOT ? bytes[2] << 7 | bytes[1] : bytes[2]; }

}  // namespace

void Output::rest(Source source) {
    for (auto& channel : held_[source])
        for (int slot = 0; slot < HELD; slot++) channel[slot] = slot == BEND_SLOT ? CENTRE : 0;
}

void Output::begin_block(Sink& sink) {
    sink_ = &sink;
    offset_ = 0;
    if (!in_debt_) return;
    in_debt_ = false;
    for (int channel = 0; channel < 16; channel++)
        for (int pitch = 0; pitch < 128; pitch++)
            if (owed_[channel][pitch]) send(NOTE_OFF | channel, pitch, 0);
    match_held();
}

void Output::send(uint8_t status, uint8_t first, uint8_t second) {
    const uint8_t bytes[] = {status, first, second};
    bool sent = sink_->send(offset_, bytes, message_size(status));
    in_debt_ |= !sent;
    if (status < NOTE_ON || (status < NOTE_ON + 16 && !second)) owed_[status & 15][first] = !sent;
    if (int slot = held_slot(status, first); sent && slot >= 0) held_[NOBODY][status & 15][slot] = held_value(slot, bytes);
}

void Output::play(Source source, const uint8_t* bytes) {
    int kind = bytes[0] & 0xF0, channel = bytes[0] & 15;
    bool wanted = source == chosen_;
    if (kind <= NOTE_ON) {
        uint8_t& strikes = strikes_[source][channel][bytes[1]];
        if (kind == NOTE_OFF || !bytes[2]) {
            wanted = strikes;
            strikes -= wanted;
        } else if (wanted) {
            release(source == DRY ? WET : DRY, channel, bytes[1]);  // or its release would cut this note
            strikes += strikes < UINT8_MAX;
        }
    } else if (int slot = held_slot(bytes[0], bytes[1]); slot >= 0) {
        held_[source][channel][slot] = held_value(slot, bytes);
    } else if (kind == CONTROL && (bytes[1] == 120 || bytes[1] == 123) && source == DRY) {
        // A host may end its notes with All Notes Off alone.
        for (int pitch = 0; pitch < 128; pitch++) release(DRY, channel, pitch);
    }
    if (wanted) send(bytes[0], bytes[1], bytes[2]);
}

void Output::choose(Source source) {
    if (source == chosen_) return;
    // A dry note may sound on, because its release is sure to come. A wet note's is not.
    if (source == DRY) release(WET);
    chosen_ = source;
    match_held();
}

void Output::release(Source source, int channel, int pitch) {
    for (uint8_t& strikes = strikes_[source][channel][pitch]; strikes; strikes--) send(NOTE_OFF | channel, pitch, 0);
}

void Output::release(Source source) {
    for (int channel = 0; channel < 16; channel++)
        for (int pitch = 0; pitch < 128; pitch++) release(source, channel, pitch);
}

void Output::restart_wet() {
    release(WET);
    std::copy_n(held_[DRY], 16, held_[WET]);
    match_held();
}

void Output::silence() {
    for (Source source : {DRY, WET}) {
        release(source);
        rest(source);
    }
    match_held();
}

void Output::match_held() {
    for (int channel = 0; channel < 16; channel++)
        for (int slot = 0; slot < HELD; slot++) {
            uint16_t value = held_[chosen_][channel][slot];
            if (value == held_[NOBODY][channel][slot]) continue;
            if (slot == BEND_SLOT)
                send(BEND | channel, value & 127, value >> 7);
            else
                send(CONTROL | channel, PEDALS[slot], value);
        }
}
