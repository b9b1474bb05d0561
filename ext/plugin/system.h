// All that differs between operating systems. Text is UTF-8.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "shared.h"

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

// The path of the library that this code is in.
std::string library_path();
std::string environment_variable(const char* name);  // as UTF-8, and empty if it is not set

// One end of the link between plugin and helper: the shared memory, and a bell that wakes the other end.
// Nothing in it has a name, so no other program can open it and nothing is left behind after a crash.
class Link {
public:
    Link() = default;
    Link(const Link&) = delete;
    ~Link();

    bool create();                    // in the plugin
    bool attach(const char* ticket);  // in the helper, with the ticket that Process::start gave it
    void ring();                      // never blocks
    bool wait(int milliseconds);      // false once the host has gone

    Shared* shared = nullptr;

private:
    friend class Process;
    intptr_t memory_ = -1, mine_ = -1, theirs_ = -1, host_ = 0;
};

class Process {
public:
    // Runs `command` with the link's ticket as one more argument.
    bool start(std::vector<std::string> command, const Link& link);
    bool running();
    void stop();

    int exit_code = 0;

private:
    intptr_t id_ = 0;
};
