// The state and the installer's record are both lines of "word rest". Values are in whole thousandths,
// because a host may have set a locale that writes decimals with a comma.
#include "settings.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "system.h"

namespace {

const std::string FIRST_LINE = "livestyle-state 1";
constexpr size_t MOST_STYLES = size_t(PARAMETERS[P_STYLE].high) + 1, LONGEST_NAME = 255;

// Returns the rest of each line that begins with `word`.
std::vector<std::string> lines_of(const std::string& text, const std::string& word) {
    std::vector<std::string> found;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
        if (line.compare(0, word.size() + 1, word + " ") == 0) found.push_back(line.substr(word.size() + 1));
    return found;
}

// Returns the names of the presets in a folder, in order.
std::vector<std::string> presets_in(const std::string& folder) {
    std::vector<std::string> names;
    try {
        for (auto& entry : std::filesystem::directory_iterator(std::filesystem::u8path(folder))) {
            std::string name = entry.path().stem().u8string(), suffix = entry.path().extension().u8string();
            if ((suffix == ".yaml" || suffix == ".yml") && name[0] != '.' && name.find('\n') == name.npos)
                names.push_back(name);
        }
    } catch (const std::exception&) {  // there is no such folder until the user has a style of their own
    }
    std::sort(names.begin(), names.end());
    return names;
}

void add_new(std::vector<std::string>& styles, const std::vector<std::string>& names) {
    for (auto& name : names)
        if (std::find(styles.begin(), styles.end(), name) == styles.end()) styles.push_back(name);
    styles.resize(std::min(styles.size(), MOST_STYLES));
}

}  // namespace

Settings::Settings() : library_(library_path()) {
    for (uint32_t i = 0; i < PARAMETER_COUNT; i++) values_[i] = PARAMETERS[i].initial;
    std::ostringstream text;
    text << std::ifstream(std::filesystem::u8path(library_).replace_filename("installed.txt")).rdbuf();
    for (auto& python : lines_of(text.str(), "python")) python_ = python;
    for (auto& folder : lines_of(text.str(), "presets")) presets_folder_ = folder;
    if (std::string folder = environment_variable("LIVESTYLE_PRESETS"); !folder.empty()) presets_folder_ = folder;
    installed_ = lines_of(text.str(), "name");
    add_new(installed_, presets_in(presets_folder_));
    styles_ = installed_;
}

void Settings::set(uint32_t parameter, double value) {
    const Parameter& about = PARAMETERS[parameter];
    double steps = about.whole ? 1 : 1000;
    if (!std::isnan(value)) values_[parameter] = std::round(std::clamp(value, about.low, about.high) * steps) / steps;
}

std::string Settings::label(uint32_t parameter, double value) const {
    const Parameter& about = PARAMETERS[parameter];
    value = std::isnan(value) ? about.low : std::clamp(value, about.low, about.high);
    size_t whole = std::lround(value);
    if (parameter == P_STYLE) {
        std::lock_guard guard(styles_lock_);
        return whole < styles_.size() ? styles_[whole] : "(empty " + std::to_string(whole) + ")";
    }
    if (about.labels) return about.labels[whole];
    if (about.whole) return std::to_string(whole);
    long hundredths = std::lround(value * 100);
    return std::to_string(hundredths / 100) + "." + std::to_string(100 + hundredths % 100).substr(1);
}

std::vector<std::string> Settings::helper_command() const {
    // -E and -P keep the host's environment and folder from deciding what Python imports.
    std::vector<std::string> command{python_, "-E", "-P", "-m", "livestyle.plugin.helper", library_, presets_folder_};
    std::lock_guard guard(styles_lock_);
    command.insert(command.end(), styles_.begin(), styles_.end());
    return command;
}

std::string Settings::save() const {
    std::string state = FIRST_LINE + "\n";
    for (uint32_t i = 0; i < PARAMETER_COUNT; i++)
        if (PARAMETERS[i].stored)
            state += PARAMETERS[i].symbol + (" " + std::to_string(std::lround(get(i) * 1000))) + "\n";
    std::lock_guard guard(styles_lock_);
    for (auto& name : styles_) state += "name " + name + "\n";
    return state;
}

bool Settings::load(const std::string& state) {
    if (state.empty()) return true;
    if (state.compare(0, FIRST_LINE.size() + 1, FIRST_LINE + "\n")) return false;
    // The project keeps its own numbering, so that its automation still means the same styles.
    auto styles = lines_of(state, "name");
    for (auto& name : styles)
        if (name.size() > LONGEST_NAME) return false;
    add_new(styles, installed_);
    for (uint32_t i = 0; i < PARAMETER_COUNT; i++)
        for (auto& value : lines_of(state, PARAMETERS[i].symbol))
            if (PARAMETERS[i].stored) set(i, std::strtoll(value.c_str(), nullptr, 10) / 1000.0);
    std::lock_guard guard(styles_lock_);
    if (styles != styles_) {
        styles_ = styles;
        renamings++;
    }
    return true;
}
