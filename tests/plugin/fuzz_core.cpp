// Drives the plugin's core as a careless host and a broken helper at once. scripts/plugin_fuzz.py builds it
// with the address and undefined-behaviour sanitizers.   fuzz_core SEED BLOCKS
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>

#include "core.h"

extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, size_t),
                                                         void (*)(const volatile void*));

static bool in_audio_thread = false;

static void require(bool holds, const char* what) {
    if (holds) return;
    in_audio_thread = false;
    fprintf(stderr, "failed: %s\n", what);
    abort();
}

struct Fuzzer final : Sink {
    explicit Fuzzer(unsigned seed) : random(seed) {}

    std::mt19937_64 random;
    std::unique_ptr<Core> core = std::make_unique<Core>();
    Shared& shared = *core->link_.shared;
    uint32_t frames = 0, last_offset = 0, room = 0;
    bool sounding[16][128]{}, pedal[16]{};
    long sent = 0, wet_notes = 0;

    uint64_t below(uint64_t limit) { return random() % limit; }
    bool one_in(uint64_t many) { return !below(many); }

    double number() {
        const double odd[] = {NAN, INFINITY, -INFINITY, 0, -1, 1e300, -1e300, 1e-300, 1e18, 4, 120};
        return one_in(2) ? odd[below(std::size(odd))] : double(below(100000)) / 100;
    }

    int64_t frame() {
        const int64_t odd[] = {INT64_MIN, INT64_MAX, 0, -1, int64_t(random())};
        return one_in(50) ? odd[below(std::size(odd))] : core->end_ + int64_t(below(20000)) - 2000;
    }

    // The helper's notes have odd velocities and the host's even ones, so that they can be told apart.
    uint32_t message(bool wet) {
        const uint32_t statuses[] = {0x80, 0x90, 0x90, 0xB0, 0xE0, 0xC0};
        return (statuses[below(6)] | below(2)) | (60 + below(8)) << 8 | (below(4) * 40 + wet) << 16;
    }

    bool send(uint32_t offset, const uint8_t* bytes, uint32_t size) override {
        require(offset < frames && offset >= last_offset, "output is in order and inside its block");
        last_offset = offset;
        require(bytes[0] >= 0xF0 || (size == message_size(bytes[0]) && bytes[1] < 128 && bytes[size - 1] < 128),
                "output is MIDI");
        if (!room) return false;
        room--, sent++;
        if (bytes[0] < 0xA0) sounding[bytes[0] & 15][bytes[1]] = bytes[0] >= 0x90 && bytes[2];
        if ((bytes[0] & 0xF0) == 0x90 && bytes[2] % 2) wet_notes++;
        if ((bytes[0] & 0xF0) == 0xB0 && bytes[1] == 64) pedal[bytes[0] & 15] = bytes[2];
        return true;
    }

    void be_helper() {
        for (Record record; !one_in(3000) && shared.to_helper.read(record);) {}
        if (one_in(20)) shared.from_helper.write({0, BEGIN, core->epoch_, {}});
        for (int count = one_in(2000) ? 20000 : below(6); count--;) {
            Record record{frame(), MIDI, message(true), {number(), number()}};
            if (one_in(3)) record.kind = one_in(5) ? OPEN + below(4) : uint64_t(COVERED);
            if (record.kind == STATUS) record.word = below(40);
            if (one_in(300)) record.kind = below(12), record.word = random();
            shared.from_helper.write(record);
        }
        // Scribble anywhere, and most often on the counts at the start of a ring.
        auto* ring = reinterpret_cast<uint8_t*>(one_in(2) ? &shared.to_helper : &shared.from_helper);
        if (one_in(1000)) ring[below(one_in(2) ? 128 : sizeof(Ring))] = random();
        if (one_in(100)) core->keeper_.state = Keeper::ABSENT;
    }

    void be_host() {
        frames = one_in(20) ? 0 : 1 + below(2048);
        last_offset = 0;
        room = one_in(50) ? below(3) : UINT32_MAX;
        in_audio_thread = true;
        core->begin_block(frames, false);
        if (one_in(50)) core->parameter(random(), below(PARAMETER_COUNT), one_in(2) ? number() : below(2));
        if (one_in(100)) core->parameter(0, P_LATENCY, 1);
        if (one_in(30))
            core->position(random(), {uint32_t(!one_in(10)), number(), number(), number(), number(), number(),
                                      number(), number(), number()});
        for (int count = one_in(3000) ? 70000 : below(4); count--;) {
            uint8_t bytes[600];
            uint32_t word = message(false), size = message_size(word);
            memcpy(bytes, &word, 3);
            if (one_in(50)) {
                size = one_in(2) ? below(4) : below(sizeof bytes);
                for (uint32_t i = 0; i < size; i++) bytes[i] = random();
            }
            core->midi(count > 10 ? 0 : below(3000), bytes, size);
        }
        core->end_block(*this);
        in_audio_thread = false;
        require(core->status() <= PARAMETERS[P_STATUS].high, "the status has a label");
    }

    void load_damaged_state() {
        std::string state = core->settings.save() + "name jig\nname jazz\n";
        for (int count = below(6); count--;) state[below(state.size())] = one_in(2) ? '9' : random();
        if (one_in(3)) state.insert(below(state.size()), below(400), '9');
        core->load(state.substr(0, one_in(3) ? below(state.size()) : state.size()));
        core->keeper_.known_renamings = core->settings.renamings.load();
        for (uint32_t i = 0; i < PARAMETER_COUNT; i++) core->settings.label(i, number());
    }

    void check_silence() {
        for (int block = 0; block < 2; block++) {  // the first plays what came with a block of no frames
            core->interrupt();
            frames = 64, last_offset = 0, room = UINT32_MAX;
            core->begin_block(frames, false);
            core->end_block(*this);
        }
        for (int channel = 0; channel < 16; channel++) {
            require(!pedal[channel], "no pedal hangs");
            for (bool on : sounding[channel]) require(!on, "no note hangs");
        }
    }
};

int main(int, char** words) {
    __sanitizer_install_malloc_and_free_hooks(
        [](const volatile void*, size_t) { require(!in_audio_thread, "the audio thread does not allocate"); },
        [](const volatile void*) { require(!in_audio_thread, "the audio thread does not free"); });
    Settings stored;  // projects hold such text, so it must be read for ever
    require(stored.load("livestyle-state 1\nstyle 1000\namount 1250\nname jig\nname pop\n") &&
                stored.label(P_STYLE, stored.get(P_STYLE)) == "pop" && stored.get(P_AMOUNT) == 1.25,
            "a state of format 1 is read");
    require(!stored.load("livestyle-state 2\namount 500\n") && stored.get(P_AMOUNT) == 1.25,
            "a state of a later format is refused");
    Fuzzer fuzzer(atoi(words[1]));
    for (long blocks = atol(words[2]); blocks--;) {
        fuzzer.be_helper();
        fuzzer.be_host();
        if (fuzzer.one_in(500)) fuzzer.load_damaged_state();
        if (fuzzer.one_in(500)) fuzzer.check_silence();
    }
    require(fuzzer.wet_notes, "some of the helper's notes got through");
    printf("%ld messages out, %ld of them the helper's notes\n", fuzzer.sent, fuzzer.wet_notes);
}
