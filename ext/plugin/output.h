// What leaves the plugin. It comes from one of two sources at a time, and no note outlives its source.
#pragma once
#include <array>
#include <cstdint>

// Where an adapter takes the output. `bytes` stay valid until the block ends only for a system message.
struct Sink {
    virtual bool send(uint32_t offset, const uint8_t* bytes, uint32_t size) = 0;  // false if the host has no room
};

enum Source : uint8_t { NOBODY, DRY, WET };  // dry is the input, delayed; wet is the helper's

// Returns the length of a channel message with this status, or 0 if it is not one.
inline uint32_t message_size(uint8_t status) {
    return status < 0x80 || status >= 0xF0 ? 0 : status >= 0xC0 && status < 0xE0 ? 2 : 3;
}

class Output {
public:
    Output() {
        for (Source source : {NOBODY, DRY, WET}) rest(source);
    }

    void begin_block(Sink& sink);
    void at(uint32_t offset) { offset_ = offset; }
    void choose(Source source);
    void play(Source source, const uint8_t* bytes);  // of the source that is not chosen, only releases get out
    void restart_wet();                              // another helper takes over, and knows nothing of the last
    void silence();                                  // releases every note and pedal, and centres the bends

private:
    static constexpr int HELD = 5;  // the four pedals and the bend: what a switch of source must not leave on
    void rest(Source source);
    void release(Source source);
    void release(Source source, int channel, int pitch);
    void send(uint8_t status, uint8_t first, uint8_t second);
    void match_held();

    Sink* sink_ = nullptr;
    uint32_t offset_ = 0;
    Source chosen_ = DRY;
    uint8_t strikes_[3][16][128]{};  // how often each source has struck each note without releasing it
    std::array<uint16_t, HELD> held_[3][16];  // as each source has them; NOBODY's are as the synthesiser has them
    bool owed_[16][128]{};           // releases that the host had no room for
    bool in_debt_ = false;
};
