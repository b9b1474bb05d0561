#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

#include "system.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace {

constexpr int HELPER_MEMORY = 3, HELPER_BELL = 4;

// Moves a descriptor clear of the numbers that the helper gets, and keeps it from the host's other children.
int tucked_away(int descriptor) {
    if (descriptor < 0) return -1;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, HELPER_BELL + 1);
    close(descriptor);
    return moved;
}

int nameless_memory([[maybe_unused]] const void* owner) {
#ifdef __linux__
    return memfd_create("livestyle", MFD_CLOEXEC);
#else
    std::string name = "/ls" + std::to_string(getpid()) + "-" + std::to_string(uint32_t(uintptr_t(owner)));
    int descriptor = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
    shm_unlink(name.c_str());
    return descriptor;
#endif
}

void* mapped(int descriptor) {
    void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? nullptr : memory;
}

}  // namespace

std::string library_path() {
    Dl_info info{};
    return dladdr(reinterpret_cast<void*>(&library_path), &info) && info.dli_fname ? info.dli_fname : "";
}

std::string environment_variable(const char* name) {
    const char* value = getenv(name);
    return value ? value : "";
}

Link::~Link() {
    if (shared) munmap(shared, sizeof(Shared));
    for (intptr_t descriptor : {memory_, mine_, theirs_})
        if (descriptor >= 0) close(descriptor);
}

bool Link::create() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return false;
    mine_ = tucked_away(ends[0]);
    theirs_ = tucked_away(ends[1]);
    memory_ = tucked_away(nameless_memory(this));
    if (mine_ < 0 || theirs_ < 0 || memory_ < 0 || ftruncate(memory_, sizeof(Shared))) return false;
    void* memory = mapped(memory_);
    if (memory) shared = new (memset(memory, 0, sizeof(Shared))) Shared;  // takes the page faults now
    return shared;
}

bool Link::attach(const char* ticket) {
    host_ = atol(ticket);
    memory_ = tucked_away(HELPER_MEMORY);
    mine_ = tucked_away(HELPER_BELL);
    shared = static_cast<Shared*>(mapped(memory_));
    return shared;
}

void Link::ring() { send(mine_, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

bool Link::wait(int milliseconds) {
    pollfd bell{int(mine_), POLLIN, 0};
    char rings[1024];
    if (poll(&bell, 1, milliseconds) > 0 && recv(mine_, rings, sizeof rings, MSG_DONTWAIT) == 0) return false;
    return !host_ || getppid() == host_;  // a child of the host may be keeping the other end open
}

bool Process::start(std::vector<std::string> command, const Link& link) {
    command.push_back(std::to_string(getpid()));
    std::vector<char*> arguments, environment;
    for (auto& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    // Hosts point these at their own copies of libraries, which Python must not load.
    for (char** entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "LD_", 3) && strncmp(*entry, "DYLD_", 5)) environment.push_back(*entry);
    environment.push_back(nullptr);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, link.memory_, HELPER_MEMORY);
    posix_spawn_file_actions_adddup2(&files, link.theirs_, HELPER_BELL);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    // In a group of its own, Ctrl-C in the host's terminal does not reach it.
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    pid_t id;
    int error = posix_spawn(&id, arguments[0], &files, &attributes, arguments.data(), environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    id_ = error ? 0 : id;
    exit_code = 0;
    return !error;
}

bool Process::running() {
    int status = 0;
    if (id_ && waitpid(id_, &status, WNOHANG) != 0) {  // an error means that the host has reaped it
        id_ = 0;
        exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    }
    return id_;
}

void Process::stop() {
    if (!running()) return;
    kill(id_, SIGKILL);  // it holds nothing that needs saving
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {}
    id_ = 0;
}
