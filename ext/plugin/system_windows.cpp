#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <new>

#include "system.h"

namespace {

HANDLE handle(intptr_t number) { return reinterpret_cast<HANDLE>(number); }
intptr_t number(HANDLE handle) { return reinterpret_cast<intptr_t>(handle); }

// One argument, quoted so that the C runtime reads it back unchanged.
std::string as_argument(const std::string& word) {
    std::string text = "\"";
    size_t slashes = 0;
    for (char letter : word) {
        if (letter == '"') text.append(slashes + 1, '\\');
        slashes = letter == '\\' ? slashes + 1 : 0;
        text += letter;
    }
    return text.append(slashes, '\\') + "\" ";
}

void* mapped(intptr_t memory) { return MapViewOfFile(handle(memory), FILE_MAP_WRITE, 0, 0, sizeof(Shared)); }

}  // namespace

std::string library_path() {
    HMODULE module = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       reinterpret_cast<LPCWSTR>(&library_path), &module);
    std::wstring path(32768, 0);
    path.resize(GetModuleFileNameW(module, path.data(), path.size()));
    return std::filesystem::path(path).u8string();
}

// Not getenv, which loses the letters that the system's code page lacks.
std::string environment_variable(const char* name) {
    std::wstring value(32768, 0);
    value.resize(GetEnvironmentVariableW(std::filesystem::path(name).c_str(), value.data(), value.size()));
    return std::filesystem::path(value).u8string();
}

Link::~Link() {
    if (shared) UnmapViewOfFile(shared);
    for (intptr_t owned : {memory_, mine_, theirs_, host_})
        if (owned > 0) CloseHandle(handle(owned));
}

bool Link::create() {
    memory_ = number(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, sizeof(Shared), nullptr));
    mine_ = number(CreateEventW(nullptr, FALSE, FALSE, nullptr));
    theirs_ = number(CreateEventW(nullptr, FALSE, FALSE, nullptr));
    void* memory = memory_ && mine_ && theirs_ ? mapped(memory_) : nullptr;
    if (memory) shared = new (memset(memory, 0, sizeof(Shared))) Shared;  // takes the page faults now
    return shared;
}

// The helper copies the handles out of the host. It cannot inherit them, because a virtual environment's
// python.exe only starts the real one.
bool Link::attach(const char* ticket) {
    long long host, memory, mine, theirs;
    if (sscanf(ticket, "%lld,%lld,%lld,%lld", &host, &memory, &mine, &theirs) != 4) return false;
    host_ = number(OpenProcess(PROCESS_DUP_HANDLE | SYNCHRONIZE, FALSE, DWORD(host)));
    auto copied = [&](intptr_t original) {
        HANDLE copy = nullptr;
        DuplicateHandle(handle(host_), handle(original), GetCurrentProcess(), &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
        return number(copy);
    };
    memory_ = copied(memory);
    mine_ = copied(mine);
    theirs_ = copied(theirs);
    shared = static_cast<Shared*>(mapped(memory_));
    return shared;
}

void Link::ring() { SetEvent(handle(theirs_)); }

bool Link::wait(int milliseconds) {
    HANDLE awaited[] = {handle(mine_), handle(host_)};
    DWORD result = WaitForMultipleObjects(host_ ? 2 : 1, awaited, FALSE, milliseconds);
    return result == WAIT_OBJECT_0 || result == WAIT_TIMEOUT;
}

bool Process::start(std::vector<std::string> command, const Link& link) {
    command.push_back(std::to_string(GetCurrentProcessId()) + "," + std::to_string(link.memory_) + "," +
                      std::to_string(link.theirs_) + "," + std::to_string(link.mine_));
    std::string line;
    for (auto& word : command) line += as_argument(word);
    std::wstring wide(line.size() + 1, 0);
    MultiByteToWideChar(CP_UTF8, 0, line.c_str(), -1, wide.data(), wide.size());
    STARTUPINFOW startup{};
    startup.cb = sizeof startup;
    PROCESS_INFORMATION process{};
    exit_code = 0;
    if (!CreateProcessW(nullptr, wide.data(), nullptr, nullptr, FALSE, CREATE_NO_WINDOW, nullptr, nullptr, &startup,
                        &process))
        return false;
    CloseHandle(process.hThread);
    id_ = number(process.hProcess);
    return true;
}

bool Process::running() {
    if (id_ && WaitForSingleObject(handle(id_), 0) != WAIT_TIMEOUT) {
        DWORD code = 0;
        GetExitCodeProcess(handle(id_), &code);
        exit_code = code;
        CloseHandle(handle(id_));
        id_ = 0;
    }
    return id_;
}

void Process::stop() {
    if (!running()) return;
    TerminateProcess(handle(id_), 0);  // it holds nothing that needs saving
    WaitForSingleObject(handle(id_), 5000);
    CloseHandle(handle(id_));
    id_ = 0;
}
