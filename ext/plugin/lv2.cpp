// The LV2 adapter. livestyle/plugin/describe.py lists the same ports for the host.
#include <lv2/atom/util.h>
#include <lv2/core/lv2.h>
#include <lv2/midi/midi.h>
#include <lv2/state/state.h>
#include <lv2/time/time.h>
#include <lv2/urid/urid.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "core.h"

namespace {

enum Port : uint32_t { MIDI_IN, MIDI_OUT, REPORTED_LATENCY, FREEWHEELING, ENABLED, FIRST_PARAMETER };
constexpr char ONLY_ARDOUR_HAS[] = "http://ardour.org/lv2/bankpatch#notify";

struct Plugin final : Sink {
    explicit Plugin(LV2_URID_Map* map) : map(map) {}

    LV2_URID_Map* map;
    LV2_URID id(const char* uri) const { return map->map(map->handle, uri); }
    const LV2_URID midi_event = id(LV2_MIDI__MidiEvent), sequence = id(LV2_ATOM__Sequence),
                   object = id(LV2_ATOM__Object), blank = id(LV2_ATOM__Blank), a_float = id(LV2_ATOM__Float),
                   a_double = id(LV2_ATOM__Double), an_int = id(LV2_ATOM__Int), a_long = id(LV2_ATOM__Long),
                   a_string = id(LV2_ATOM__String), time_position = id(LV2_TIME__Position),
                   time_frame = id(LV2_TIME__frame), time_speed = id(LV2_TIME__speed), time_bar = id(LV2_TIME__bar),
                   time_bar_beat = id(LV2_TIME__barBeat), time_beat = id(LV2_TIME__beat),
                   time_unit = id(LV2_TIME__beatUnit), time_beats = id(LV2_TIME__beatsPerBar),
                   time_bpm = id(LV2_TIME__beatsPerMinute), state_key = id(LV2_URI "#state");

    Core core;
    double rate = 0;
    void* ports[FIRST_PARAMETER + PARAMETER_COUNT]{};
    uint32_t out_capacity = 0;
    Position last;
    bool tempo_in_quarters = false;

    float control(uint32_t port, float otherwise) const { return ports[port] ? *static_cast<float*>(ports[port]) : otherwise; }

    void show(uint32_t port, float value) {
        if (ports[port]) *static_cast<float*>(ports[port]) = value;
    }

    bool send(uint32_t offset, const uint8_t* bytes, uint32_t size) override {
        auto* out = static_cast<LV2_Atom_Sequence*>(ports[MIDI_OUT]);
        uint32_t needed = lv2_atom_pad_size(sizeof(LV2_Atom_Event) + size);
        if (!out || sizeof(LV2_Atom) + out->atom.size + needed > out_capacity) return false;
        LV2_Atom_Event* event = lv2_atom_sequence_end(&out->body, out->atom.size);
        event->time.frames = offset;
        event->body = {size, midi_event};
        memcpy(event + 1, bytes, size);
        out->atom.size += needed;
        return true;
    }

    // Hosts differ in the types that they use, so any kind of number will do.
    double number(const LV2_Atom_Object* position, LV2_URID key) const {
        LV2_ATOM_OBJECT_FOREACH(position, property) {
            if (property->key != key) continue;
            const LV2_Atom* atom = &property->value;
            if (atom->type == a_float) return reinterpret_cast<const LV2_Atom_Float*>(atom)->body;
            if (atom->type == a_double) return reinterpret_cast<const LV2_Atom_Double*>(atom)->body;
            if (atom->type == an_int) return reinterpret_cast<const LV2_Atom_Int*>(atom)->body;
            if (atom->type == a_long) return reinterpret_cast<const LV2_Atom_Long*>(atom)->body;
        }
        return NAN;
    }

    Position read_position(const LV2_Atom_Object* told) {
        Position position;
        position.flags = number(told, time_speed) > 0 ? Position::ROLLING : 0u;
        position.seconds = number(told, time_frame) / rate;
        position.numerator = number(told, time_beats);
        position.denominator = number(told, time_unit);
        position.quarters_per_minute = number(told, time_bpm);
        double beat_quarters = 4 / position.denominator, beats = number(told, time_bar_beat);
        position.bar_start_quarters = number(told, time_bar) * position.numerator * beat_quarters;
        position.quarters = position.bar_start_quarters + beats * beat_quarters;
        if (core.host_is_ardour)
            mend_for_ardour(position, beats);
        else if (std::isnan(position.quarters))  // hosts built on JUCE, which count quarters in any meter
            position.quarters = number(told, time_beat);
        else if (!tempo_counts_quarters(position))
            position.quarters_per_minute *= beat_quarters;
        return last = position;
    }

    // The standard's tempo counts the meter's own beats, but not every host's does. Trust how the song advances.
    bool tempo_counts_quarters(const Position& position) {
        double counted = position.quarters_per_minute * (position.seconds - last.seconds) / 60;
        double ratio = (position.quarters - last.quarters) / counted;
        if (counted > 0.004 && position.denominator != 4) {
            if (std::abs(ratio - 1) < 0.15) tempo_in_quarters = true;
            if (std::abs(ratio * position.denominator / 4 - 1) < 0.15) tempo_in_quarters = false;
        }
        return tempo_in_quarters;
    }

    void mend_for_ardour(Position& position, double beats) {
        double passed_seconds = position.seconds - last.seconds;
        if (position.seconds < 0) {
            // It says "stopped on the first beat" while it feeds us what comes before the latency is over.
            position.flags = passed_seconds ? Position::ROLLING : 0u;
            position.quarters = position.bar_start_quarters = NAN;
        } else if (position.denominator != 4) {
            // Ardour 7 miscounts such beats: their fractions are in quarters, and a bar of 2/2 ends early. So take
            // its word only at a jump or a change of meter, and from there count on by the tempo.
            double per_second = position.quarters_per_minute / 60, bar = 4 * position.numerator / position.denominator;
            double fraction = beats - std::floor(beats), steady = position.seconds * per_second;
            bool jumped = !(passed_seconds >= 0 && passed_seconds < 0.2) || std::isnan(last.quarters);
            if (jumped && std::abs(steady - position.quarters) < bar / 2) {
                position.quarters = steady;
            } else if (jumped || position.numerator != last.numerator || position.denominator != last.denominator) {
                position.quarters += fraction - fraction * 4 / position.denominator;
            } else {  // a new tempo began on the last 16th, if there was one in the block
                double before = last.quarters_per_minute / 60, reached = last.quarters + passed_seconds * before;
                double change = std::max(last.quarters, std::floor(reached * 4 + 0.004) / 4);
                position.quarters = change + (reached - change) / before * per_second;
            }
        }
    }

    void run(uint32_t frames) {
        if (auto* out = static_cast<LV2_Atom_Sequence*>(ports[MIDI_OUT])) {
            out_capacity = out->atom.size;
            *out = {{sizeof(LV2_Atom_Sequence_Body), sequence}, {0, 0}};
        }
        for (uint32_t i = 0; i < PARAMETER_COUNT; i++) {
            float value = control(FIRST_PARAMETER + i, PARAMETERS[i].initial);
            if (i != P_STATUS) core.settings.set(i, i == P_BYPASS ? value > 0 || control(ENABLED, 1) <= 0 : value);
        }
        core.begin_block(frames, control(FREEWHEELING, 0) > 0);
        if (auto* in = static_cast<const LV2_Atom_Sequence*>(ports[MIDI_IN])) {
            LV2_ATOM_SEQUENCE_FOREACH(in, event) {
                auto* told = reinterpret_cast<const LV2_Atom_Object*>(&event->body);
                if (event->body.type == midi_event)
                    core.midi(event->time.frames, reinterpret_cast<const uint8_t*>(event + 1), event->body.size);
                else if ((event->body.type == object || event->body.type == blank) && told->body.otype == time_position)
                    core.position(event->time.frames, read_position(told));
            }
        }
        core.end_block(*this);
        show(REPORTED_LATENCY, core.latency_frames());
        show(FIRST_PARAMETER + P_STATUS, core.status());
    }
};

Plugin& self(LV2_Handle handle) { return *static_cast<Plugin*>(handle); }

LV2_Handle instantiate(const LV2_Descriptor*, double rate, const char*, const LV2_Feature* const* features) {
    LV2_URID_Map* map = nullptr;
    bool ardour = false;
    for (; features && *features; features++) {
        if (!strcmp((*features)->URI, LV2_URID__map)) map = static_cast<LV2_URID_Map*>((*features)->data);
        ardour |= !strcmp((*features)->URI, ONLY_ARDOUR_HAS);
    }
    Plugin* plugin = map ? new (std::nothrow) Plugin(map) : nullptr;
    if (plugin) {
        plugin->core.set_rate(plugin->rate = rate);
        plugin->core.host_is_ardour = ardour;
    }
    return plugin;
}

void connect(LV2_Handle handle, uint32_t port, void* data) {
    if (port < FIRST_PARAMETER + PARAMETER_COUNT) self(handle).ports[port] = data;
}

LV2_State_Status save(LV2_Handle handle, LV2_State_Store_Function store, LV2_State_Handle state, uint32_t,
                      const LV2_Feature* const*) {
    Plugin& plugin = self(handle);
    std::string text = plugin.core.settings.save();
    return store(state, plugin.state_key, text.c_str(), text.size() + 1, plugin.a_string,
                 LV2_STATE_IS_POD | LV2_STATE_IS_PORTABLE);
}

LV2_State_Status restore(LV2_Handle handle, LV2_State_Retrieve_Function retrieve, LV2_State_Handle state, uint32_t,
                         const LV2_Feature* const*) {
    Plugin& plugin = self(handle);
    size_t size = 0;
    uint32_t type = 0, flags = 0;
    auto* text = static_cast<const char*>(retrieve(state, plugin.state_key, &size, &type, &flags));
    if (!text) return LV2_STATE_SUCCESS;  // a preset of port values alone
    return plugin.core.load({text, strnlen(text, size)}) ? LV2_STATE_SUCCESS : LV2_STATE_ERR_BAD_TYPE;
}

const LV2_State_Interface STATE{save, restore};
const LV2_Descriptor DESCRIPTOR{
    LV2_URI,
    instantiate,
    connect,
    [](LV2_Handle handle) { self(handle).core.activate(); },
    [](LV2_Handle handle, uint32_t frames) { self(handle).run(frames); },
    nullptr,
    [](LV2_Handle handle) { delete &self(handle); },
    [](const char* uri) -> const void* { return strcmp(uri, LV2_STATE__interface) ? nullptr : &STATE; },
};

}  // namespace

LV2_SYMBOL_EXPORT const LV2_Descriptor* lv2_descriptor(uint32_t index) { return index ? nullptr : &DESCRIPTOR; }
