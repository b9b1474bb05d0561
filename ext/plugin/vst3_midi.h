// MIDI to and from VST3's own events. Controllers come in only as parameters, so each has a hidden one.
#pragma once
#include <algorithm>

#include "core.h"
#include "travesty/events.h"

constexpr int CC_PRESSURE = 128, CC_BEND = 129, CC_PROGRAM = 130, CHANNEL_CONTROLLERS = 131;
constexpr uint32_t FIRST_CONTROLLER = 1000, CONTROLLER_COUNT = 16 * CHANNEL_CONTROLLERS;
// Hosts send every parameter's value when a project opens. No MIDI message gives this one, so it is ignored.
constexpr double NO_CONTROLLER_VALUE = 1.0 / 65536;

inline int scaled(double value, int most) { return value > 0 ? std::lround(std::min(value, 1.0) * most) : 0; }

inline void read_controller(Core& core, uint32_t offset, uint32_t id, double value) {
    if (id < FIRST_CONTROLLER || id >= FIRST_CONTROLLER + CONTROLLER_COUNT || value == NO_CONTROLLER_VALUE) return;
    int channel = (id - FIRST_CONTROLLER) / CHANNEL_CONTROLLERS, number = (id - FIRST_CONTROLLER) % CHANNEL_CONTROLLERS;
    auto give = [&](int kind, int first, int second) {
        const uint8_t bytes[] = {uint8_t(kind | channel), uint8_t(first), uint8_t(second)};
        core.midi(offset, bytes, message_size(kind));
    };
    if (number == CC_BEND)
        give(0xE0, scaled(value, 16383) & 127, scaled(value, 16383) >> 7);
    else if (number >= CC_PRESSURE)
        give(number == CC_PROGRAM ? 0xC0 : 0xD0, scaled(value, 127), 0);
    else
        give(0xB0, number, scaled(value, 127));
}

inline void read_events(Core& core, v3_event_list** events) {
    for (uint32_t i = 0, count = v3_cpp_obj(events)->get_event_count(events); i < count; i++) {
        v3_event event{};
        if (v3_cpp_obj(events)->get_event(events, i, &event) != V3_OK) continue;
        uint32_t offset = std::max(event.sample_offset, 0);
        auto give = [&](int kind, int channel, int first, int second) {
            const uint8_t bytes[] = {uint8_t(kind | (channel & 15)), uint8_t(first), uint8_t(second)};
            core.midi(offset, bytes, message_size(kind));
        };
        if (event.type == V3_EVENT_NOTE_ON) {
            float velocity = event.note_on.velocity;
            give(0x90, event.note_on.channel, event.note_on.pitch, std::max(scaled(velocity, 127), int(velocity > 0)));
        } else if (event.type == V3_EVENT_NOTE_OFF) {
            give(0x80, event.note_off.channel, event.note_off.pitch, scaled(event.note_off.velocity, 127));
        } else if (event.type == V3_EVENT_POLY_PRESSURE) {
            give(0xA0, event.poly_pressure.channel, event.poly_pressure.pitch, scaled(event.poly_pressure.pressure, 127));
        } else if (event.type == V3_EVENT_DATA && event.data.bytes) {
            core.midi(offset, event.data.bytes, event.data.size);
        } else if (event.type == V3_EVENT_LEGACY_MIDI_CC_OUT) {
            auto [number, channel, value, high] = event.midi_cc_out;
            if (number < CC_PRESSURE) give(0xB0, channel, number, value);
            if (number == CC_PRESSURE || number == CC_PROGRAM) give(number == CC_PROGRAM ? 0xC0 : 0xD0, channel, value, 0);
            if (number == CC_BEND) give(0xE0, channel, value, high);
        }
    }
}

struct EventSink final : Sink {
    explicit EventSink(v3_event_list** events) : events(events) {}
    v3_event_list** events;

    bool send(uint32_t offset, const uint8_t* bytes, uint32_t size) override {
        if (!events) return true;
        v3_event event{};
        event.sample_offset = offset;
        int kind = bytes[0] & 0xF0;
        int8_t channel = bytes[0] & 15, first = size > 1 ? bytes[1] : 0, second = size > 2 ? bytes[2] : 0;
        if (kind == 0xF0) {
            event.type = V3_EVENT_DATA;
            event.data = {size, 0, bytes};
        } else if (kind == 0x90 && second) {
            event.type = V3_EVENT_NOTE_ON;
            event.note_on = {channel, first, 0, second / 127.f, 0, -1};
        } else if (kind <= 0x90) {
            event.type = V3_EVENT_NOTE_OFF;
            event.note_off = {channel, first, second / 127.f, -1, 0};
        } else if (kind == 0xA0) {
            event.type = V3_EVENT_POLY_PRESSURE;
            event.poly_pressure = {channel, first, second / 127.f, -1};
        } else {
            event.type = V3_EVENT_LEGACY_MIDI_CC_OUT;
            uint8_t number = kind == 0xB0 ? first : kind == 0xC0 ? CC_PROGRAM : kind == 0xD0 ? CC_PRESSURE : CC_BEND;
            event.midi_cc_out = {number, channel, kind == 0xB0 ? second : first, kind == 0xB0 ? int8_t(0) : second};
        }
        return v3_cpp_obj(events)->add_event(events, &event) == V3_OK;
    }
};
