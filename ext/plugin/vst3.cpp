// The VST3 adapter: one object that is component, processor and controller at once.
#include <algorithm>
#include <codecvt>
#include <cstdlib>
#include <locale>
#include <new>

#include "core.h"
#include "travesty/audio_processor.h"
#include "travesty/component.h"
#include "travesty/edit_controller.h"
#include "travesty/factory.h"
#include "travesty/host.h"
#include "vst3_midi.h"

namespace {

// What a host holds: a pointer to one interface's table of functions, and behind it the way back to us.
struct Face {
    const void* table;
    struct Plugin* plugin;
};

struct Plugin {
    Face component, processor, controller, mapping, requirements;
    std::atomic<uint32_t> references{1};
    Core core;
    double rate = 48000;
    v3_component_handler** handler = nullptr;
    uint32_t reported_latency = 0, shown_status = UINT32_MAX;
    Position last_given;
    double bar_start_quarters = NAN;

    // A host keeps the latency that it has read until it is told to read it again.
    void announce(int32_t changes = 0) {
        if (reported_latency != core.latency_frames()) changes |= V3_RESTART_LATENCY_CHANGED;
        if (!handler || !changes) return;
        reported_latency = core.latency_frames();
        v3_cpp_obj(handler)->restart_component(handler, changes);
    }
};

Plugin& self(void* face) { return *static_cast<Face*>(face)->plugin; }

constexpr auto AGREE = [](auto...) -> v3_result { return V3_OK; };
constexpr auto DECLINE = [](auto...) -> v3_result { return V3_NOT_IMPLEMENTED; };

using Utf16 = std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t>;

void write_text(int16_t* to, const std::string& text) {
    std::u16string wide = Utf16("?", u"?").from_bytes(text).substr(0, 127);
    std::copy_n(wide.c_str(), wide.size() + 1, to);
}

std::string read_text(const int16_t* from) {
    return Utf16("?", u"?").to_bytes(std::u16string(from, std::find(from, from + 127, 0)));
}

// Parameters.

double to_plain(v3_param_id id, double normalised) {
    if (id >= PARAMETER_COUNT) return normalised;
    const Parameter& about = PARAMETERS[id];
    double value = about.low + normalised * (about.high - about.low);
    return about.whole ? std::round(value) : value;
}

double to_normalised(v3_param_id id, double plain) {
    return id < PARAMETER_COUNT ? (plain - PARAMETERS[id].low) / (PARAMETERS[id].high - PARAMETERS[id].low) : plain;
}

// The real parameters come first, because Ardour automates only so many.
v3_result V3_API parameter_info(void*, int32_t index, v3_param_info* info) {
    if (index < 0 || uint32_t(index) >= PARAMETER_COUNT + CONTROLLER_COUNT) return V3_INVALID_ARG;
    *info = {};
    if (uint32_t(index) >= PARAMETER_COUNT) {
        uint32_t number = index - PARAMETER_COUNT;
        info->param_id = FIRST_CONTROLLER + number;
        info->default_normalised_value = NO_CONTROLLER_VALUE;
        info->flags = V3_PARAM_IS_HIDDEN;
        write_text(info->title, "MIDI CC " + std::to_string(number / CHANNEL_CONTROLLERS + 1) + "|" +
                                    std::to_string(number % CHANNEL_CONTROLLERS));
        return V3_OK;
    }
    const Parameter& about = PARAMETERS[index];
    info->param_id = index;
    write_text(info->title, about.name);
    write_text(info->short_title, about.name);
    if (index == P_LATENCY) write_text(info->units, "s");
    info->step_count = about.whole ? about.high - about.low : 0;
    info->default_normalised_value = to_normalised(index, about.initial);
    info->flags = (about.automatable ? V3_PARAM_CAN_AUTOMATE : 0) | (index == P_STATUS ? V3_PARAM_READ_ONLY : 0) |
                  (index == P_BYPASS ? V3_PARAM_IS_BYPASS : about.labels || index == P_STYLE ? V3_PARAM_IS_LIST : 0);
    return V3_OK;
}

v3_result V3_API value_to_text(void* face, v3_param_id id, double normalised, v3_str_128 text) {
    write_text(text, id < PARAMETER_COUNT ? self(face).core.settings.label(id, to_plain(id, normalised)) : "");
    return V3_OK;
}

v3_result V3_API text_to_value(void* face, v3_param_id id, int16_t* wide, double* normalised) {
    if (id >= PARAMETER_COUNT) return V3_INVALID_ARG;
    std::string text = read_text(wide);
    const Parameter& about = PARAMETERS[id];
    char* end;
    double value = std::strtod(text.c_str(), &end);
    bool understood = end != text.c_str() && value >= about.low && value <= about.high;
    for (double step = about.low; step <= about.high; step += about.whole ? 1 : 0.01)
        if (self(face).core.settings.label(id, step) == text) value = step, understood = true;
    if (understood) *normalised = to_normalised(id, value);
    return understood ? V3_OK : V3_INVALID_ARG;
}

double V3_API get_value(void* face, v3_param_id id) {
    Core& core = self(face).core;
    if (id >= PARAMETER_COUNT) return NO_CONTROLLER_VALUE;
    return to_normalised(id, id == P_STATUS ? core.status() : core.settings.get(id));
}

v3_result V3_API set_value(void* face, v3_param_id id, double normalised) {
    if (id >= PARAMETER_COUNT || id == P_STATUS) return V3_OK;
    self(face).core.choose(id, to_plain(id, normalised));
    if (id == P_MODE || id == P_LATENCY) self(face).announce();
    return V3_OK;
}

// State.

constexpr size_t LONGEST_STATE = 1 << 20;

v3_result V3_API load_state(void* face, v3_bstream** stream) {
    std::string state;
    char piece[4096];
    int32_t count;
    do {
        count = 0;
        v3_cpp_obj(stream)->read(stream, piece, sizeof piece, &count);
        state.append(piece, std::clamp<int32_t>(count, 0, sizeof piece));
    } while (count > 0 && state.size() < LONGEST_STATE);
    Plugin& plugin = self(face);
    uint32_t renamings = plugin.core.settings.renamings;
    if (!plugin.core.load(state)) return V3_INVALID_ARG;
    plugin.announce(renamings == plugin.core.settings.renamings ? 0 : V3_RESTART_PARAM_TITLES_CHANGED);
    return V3_OK;
}

v3_result V3_API save_state(void* face, v3_bstream** stream) {
    std::string state = self(face).core.settings.save();
    int32_t count;
    return v3_cpp_obj(stream)->write(stream, state.data(), state.size(), &count);
}

// Processing.

// In place of the bar's start, Ardour 7 gives four times its number. So a bar line is known only once
// that has been seen to change, and is then the last 32nd note. In 2/2 even the number changes too early.
void mend_bar_start(Plugin& plugin, Position& position) {
    double given = position.bar_start_quarters, advanced = position.quarters - plugin.last_given.quarters;
    if (!(advanced >= 0 && advanced < 0.5) || position.denominator < 4)
        plugin.bar_start_quarters = NAN;
    else if (given != plugin.last_given.bar_start_quarters)
        plugin.bar_start_quarters = advanced < 0.125 ? std::floor(position.quarters * 8 + 0.01) / 8 : NAN;
    plugin.last_given = position;
    position.bar_start_quarters = plugin.bar_start_quarters;
}

Position read_position(Plugin& plugin, const v3_process_context& context) {
    Position position;
    position.flags = context.state & V3_PROCESS_CTX_PLAYING ? Position::ROLLING : 0u;
    position.seconds = context.project_time_in_samples / plugin.rate;
    if (context.state & V3_PROCESS_CTX_PROJECT_TIME_VALID) position.quarters = context.project_time_quarters;
    if (context.state & V3_PROCESS_CTX_BAR_POSITION_VALID) position.bar_start_quarters = context.bar_position_quarters;
    if (context.state & V3_PROCESS_CTX_TEMPO_VALID) position.quarters_per_minute = context.bpm;
    if (context.state & V3_PROCESS_CTX_TIME_SIG_VALID) {
        position.numerator = context.time_sig_numerator;
        position.denominator = context.time_sig_denom;
    }
    if ((context.state & V3_PROCESS_CTX_CYCLE_ACTIVE) && (context.state & V3_PROCESS_CTX_CYCLE_VALID)) {
        position.loop_start_quarters = context.cycle_start_quarters;
        position.loop_end_quarters = context.cycle_end_quarters;
    }
    if (plugin.core.host_is_ardour) mend_bar_start(plugin, position);
    return position;
}

void read_changes(Core& core, v3_param_changes** changes) {
    for (int32_t i = 0, count = v3_cpp_obj(changes)->get_param_count(changes); i < count; i++) {
        v3_param_value_queue** queue = v3_cpp_obj(changes)->get_param_data(changes, i);
        if (!queue) continue;
        v3_param_id id = v3_cpp_obj(queue)->get_param_id(queue);
        for (int32_t j = 0, points = v3_cpp_obj(queue)->get_point_count(queue); j < points; j++) {
            int32_t offset;
            double value;
            if (v3_cpp_obj(queue)->get_point(queue, j, &offset, &value) != V3_OK) continue;
            if (id >= PARAMETER_COUNT)
                read_controller(core, std::max(offset, 0), id, value);
            else if (id != P_STATUS)
                core.parameter(std::max(offset, 0), id, to_plain(id, value));
        }
    }
}

void show_status(Plugin& plugin, v3_param_changes** changes) {
    if (!changes || plugin.shown_status == plugin.core.status()) return;
    v3_param_id id = P_STATUS;
    int32_t index;
    if (auto queue = v3_cpp_obj(changes)->add_param_data(changes, &id, &index)) {
        plugin.shown_status = plugin.core.status();
        v3_cpp_obj(queue)->add_point(queue, 0, to_normalised(id, plugin.shown_status), &index);
    }
}

v3_result V3_API process(void* face, v3_process_data* data) {
    Plugin& plugin = self(face);
    Core& core = plugin.core;
    uint32_t frames = std::max(data->nframes, 0);
    core.begin_block(frames, data->process_mode == V3_OFFLINE);
    if (data->ctx) core.position(0, read_position(plugin, *data->ctx));
    if (data->input_params) read_changes(core, data->input_params);
    if (data->input_events) read_events(core, data->input_events);
    EventSink sink(data->output_events);
    core.end_block(sink);
    show_status(plugin, data->output_params);
    if (frames && data->num_output_buses > 0 && data->outputs->channel_buffers_32) {
        for (int32_t channel = 0; channel < data->outputs->num_channels; channel++)
            if (float* samples = data->outputs->channel_buffers_32[channel]) std::fill_n(samples, frames, 0.f);
        data->outputs->channel_silence_bitset = 3;
    }
    return V3_OK;
}

// There is a silent stereo output, because some hosts refuse a plugin that has no audio.
v3_result V3_API bus_info(void*, int32_t type, int32_t direction, int32_t index, v3_bus_info* info) {
    if (index || (type != V3_EVENT && direction != V3_OUTPUT)) return V3_INVALID_ARG;
    *info = {type, direction, type == V3_EVENT ? 16 : 2, {}, V3_MAIN, V3_DEFAULT_ACTIVE};
    write_text(info->bus_name, type != V3_EVENT ? "Silence" : direction == V3_INPUT ? "Played" : "Restyled");
    return V3_OK;
}

// The interfaces.

v3_result V3_API initialize(void* face, v3_funknown** context) {
    v3_host_application** host = nullptr;
    if (context && v3_cpp_obj_query_interface(context, v3_host_application_iid, &host) == V3_OK && host) {
        v3_str_128 wide{};
        v3_cpp_obj(host)->get_name(host, wide);
        std::string name = read_text(wide);
        self(face).core.host_is_ardour = name.find("Ardour") != name.npos || name.find("Mixbus") != name.npos;
        v3_cpp_obj_unref(host);
    }
    return V3_OK;
}

v3_result V3_API query(void* face, const v3_tuid id, void** found) {
    Plugin& plugin = self(face);
    const std::pair<const uint8_t*, Face*> faces[] = {
        {v3_funknown_iid, &plugin.component},         {v3_plugin_base_iid, &plugin.component},
        {v3_component_iid, &plugin.component},        {v3_audio_processor_iid, &plugin.processor},
        {v3_edit_controller_iid, &plugin.controller}, {v3_midi_mapping_iid, &plugin.mapping},
        {v3_process_context_requirements_iid, &plugin.requirements}};
    *found = nullptr;
    for (auto [known, its_face] : faces)
        if (v3_tuid_match(id, known)) *found = its_face;
    if (!*found) return V3_NO_INTERFACE;
    plugin.references++;
    return V3_OK;
}

uint32_t V3_API release(void* face) {
    uint32_t left = --self(face).references;
    if (!left) delete &self(face);
    return left;
}

const v3_funknown UNKNOWN{query, [](void* face) { return ++self(face).references; }, release};

const v3_component_cpp COMPONENT{
    UNKNOWN,
    {initialize, AGREE},
    {DECLINE,  // there is no separate controller
     AGREE,
     [](void*, int32_t type, int32_t direction) -> int32_t { return type == V3_EVENT || direction == V3_OUTPUT; },
     bus_info, DECLINE, AGREE,
     [](void* face, v3_bool active) -> v3_result {
         if (active) self(face).core.activate();
         return V3_OK;
     },
     load_state, save_state}};

const v3_audio_processor_cpp PROCESSOR{
    UNKNOWN,
    {[](void*, v3_speaker_arrangement*, int32_t inputs, v3_speaker_arrangement* out, int32_t outputs) -> v3_result {
         return !inputs && outputs == 1 && *out == (V3_SPEAKER_L | V3_SPEAKER_R) ? V3_OK : V3_FALSE;
     },
     [](void*, int32_t, int32_t, v3_speaker_arrangement* speakers) -> v3_result {
         *speakers = V3_SPEAKER_L | V3_SPEAKER_R;
         return V3_OK;
     },
     [](void*, int32_t size) -> v3_result { return size == V3_SAMPLE_32 ? V3_OK : V3_FALSE; },
     [](void* face) { return self(face).reported_latency = self(face).core.latency_frames(); },
     [](void* face, v3_process_setup* setup) -> v3_result {
         self(face).core.set_rate(self(face).rate = setup->sample_rate);
         return V3_OK;
     },
     [](void* face, v3_bool processing) -> v3_result {
         if (!processing) self(face).core.interrupt();
         return V3_OK;
     },
     process,
     [](void*) { return UINT32_MAX; }}};  // an endless tail, so that hosts keep processing through rests

const v3_edit_controller_cpp CONTROLLER{
    UNKNOWN,
    {AGREE, AGREE},
    {AGREE, AGREE, AGREE,  // the component holds all of the state
     [](void*) -> int32_t { return PARAMETER_COUNT + CONTROLLER_COUNT; }, parameter_info, value_to_text, text_to_value,
     [](void*, v3_param_id id, double value) { return to_plain(id, value); },
     [](void*, v3_param_id id, double value) { return to_normalised(id, value); }, get_value, set_value,
     [](void* face, v3_component_handler** handler) -> v3_result {
         self(face).handler = handler;
         return V3_OK;
     },
     [](void*, const char*) -> v3_plugin_view** { return nullptr; }}};

const v3_midi_mapping_cpp MAPPING{
    UNKNOWN, {[](void*, int32_t bus, int16_t channel, int16_t number, v3_param_id* id) -> v3_result {
        if (bus || channel < 0 || channel > 15 || number < 0 || number >= CHANNEL_CONTROLLERS) return V3_FALSE;
        *id = FIRST_CONTROLLER + channel * CHANNEL_CONTROLLERS + number;
        return V3_OK;
    }}};

const v3_process_context_requirements_cpp REQUIREMENTS{UNKNOWN, {[](void*) -> uint32_t {
    return V3_PROCESS_CTX_NEED_PROJECT_TIME | V3_PROCESS_CTX_NEED_BAR_POSITION | V3_PROCESS_CTX_NEED_CYCLE |
           V3_PROCESS_CTX_NEED_TEMPO | V3_PROCESS_CTX_NEED_TIME_SIG | V3_PROCESS_CTX_NEED_TRANSPORT_STATE;
}}};

// The factory. Projects find the plugin by its class id, so that must never change.

#define CLASS V3_ID(0x6C697665u, 0x7374796Cu, 0x8E5B41D7u, 0xA3C90F62u), 0x7FFFFFFF, "Audio Module Class", "livestyle"

v3_result V3_API create(void*, const v3_tuid, const v3_tuid id, void** instance) {
    Plugin* plugin = new (std::nothrow) Plugin;
    if (!plugin) return V3_NOMEM;
    plugin->component = {&COMPONENT, plugin};
    plugin->processor = {&PROCESSOR, plugin};
    plugin->controller = {&CONTROLLER, plugin};
    plugin->mapping = {&MAPPING, plugin};
    plugin->requirements = {&REQUIREMENTS, plugin};
    v3_result result = query(&plugin->component, id, instance);
    release(&plugin->component);
    return result;
}

const v3_plugin_factory_cpp FACTORY{
    {[](void* factory, const v3_tuid id, void** found) -> v3_result {
         bool known = v3_tuid_match(id, v3_funknown_iid) || v3_tuid_match(id, v3_plugin_factory_iid) ||
                      v3_tuid_match(id, v3_plugin_factory_2_iid);
         *found = known ? factory : nullptr;
         return known ? V3_OK : V3_NO_INTERFACE;
     },
     [](void*) { return 1u; }, [](void*) { return 1u; }},
    {[](void*, v3_factory_info* info) -> v3_result { return *info = {"livestyle", "", "", 0x10}, V3_OK; },
     [](void*) { return 1; },
     [](void*, int32_t, v3_class_info* info) -> v3_result { return *info = {CLASS}, V3_OK; }, create},
    {[](void*, int32_t, v3_class_info_2* info) -> v3_result {
        return *info = {CLASS, 0, "Instrument", "livestyle", VERSION, "VST 3.7.4"}, V3_OK;
    }},
    {}};

const void* factory = &FACTORY;

}  // namespace

EXPORT const void* GetPluginFactory() { return &factory; }
#if defined(_WIN32)
EXPORT bool InitDll() { return true; }
EXPORT bool ExitDll() { return true; }
#elif defined(__APPLE__)
EXPORT bool bundleEntry(void*) { return true; }
EXPORT bool bundleExit() { return true; }
#else
EXPORT bool ModuleEntry(void*) { return true; }
EXPORT bool ModuleExit() { return true; }
#endif
