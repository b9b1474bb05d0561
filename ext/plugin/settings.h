// The parameters' values and the styles' names: what a project stores.
#pragma once
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "generated.h"

class Settings {
public:
    Settings();  // with the defaults, and what `livestyle plugin install` recorded beside the library

    // These two are safe on the audio thread. A value is rounded to its parameter's steps and range.
    double get(uint32_t parameter) const { return values_[parameter]; }
    void set(uint32_t parameter, double value);

    std::string label(uint32_t parameter, double value) const;
    std::vector<std::string> helper_command() const;

    std::string save() const;
    bool load(const std::string& state);  // false, with nothing changed, if it is not a state that we can read

    std::atomic<uint32_t> renamings{0};  // counts the changes to the list of styles

private:
    std::atomic<double> values_[PARAMETER_COUNT];
    std::string library_, python_, presets_folder_;
    std::vector<std::string> installed_;
    mutable std::mutex styles_lock_;
    std::vector<std::string> styles_;  // by the value of the Style parameter
};
