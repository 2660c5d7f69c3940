#include "common/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "common/exit_status.h"
#include "common/text.h"

namespace toprope {
namespace {

std::atomic<pid_t> foreground_child{0};

// `captured` is the write end of a pipe, used unless nothing is captured.
pid_t spawn(const Command& command, Capture capture, int captured) {
    std::vector<char*> arguments;
    for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (capture == Capture::Output || capture == Capture::Both) {
        posix_spawn_file_actions_adddup2(&actions, captured, STDOUT_FILENO);
    }
    if (capture == Capture::Errors || capture == Capture::Both) {
        posix_spawn_file_actions_adddup2(&actions, captured, STDERR_FILENO);
    }
    pid_t child = 0;
    const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw Failure(kExitUsage, fmt::format("cannot run '{}': {}", command[0], std::strerror(error)));
    return child;
}

ProcessResult wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    constexpr int kSignalBase = 128;
    if (WIFSIGNALED(status)) return {kSignalBase + WTERMSIG(status), WTERMSIG(status), {}};
    return {WEXITSTATUS(status), 0, {}};
}

class Pipe {
public:
    Pipe() {
        if (pipe2(ends_.data(), O_CLOEXEC) != 0) {
            throw Failure(kExitSystemError, fmt::format("cannot make a pipe: {}", std::strerror(errno)));
        }
    }
    ~Pipe() {
        for (const int end : ends_) close(end);
    }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    int write_end() const { return ends_[1]; }

    std::string read_all() {
        close(std::exchange(ends_[1], -1));
        std::string text;
        std::array<char, 16384> chunk;
        for (;;) {
            const ssize_t count = read(ends_[0], chunk.data(), chunk.size());
            if (count == 0 || (count < 0 && errno != EINTR)) return text;
            if (count > 0) text.append(chunk.data(), static_cast<size_t>(count));
        }
    }

private:
    std::array<int, 2> ends_{-1, -1};
};

void pass_on(int number, siginfo_t* info, void* /*context*/) {
    // The terminal's signals go to the whole process group, so the program has those already.
    const pid_t child = foreground_child;
    if (child != 0 && info->si_code != SI_KERNEL) kill(child, number);
}

}  // namespace

ProcessResult run_process(const Command& command, Capture capture) {
    if (capture == Capture::Nothing) return wait_for(spawn(command, capture, -1));
    Pipe pipe;
    const pid_t child = spawn(command, capture, pipe.write_end());
    std::string text = pipe.read_all();
    ProcessResult result = wait_for(child);
    result.text = std::move(text);
    return result;
}

ProcessResult run_in_foreground(const Command& command) {
    constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    foreground_child = spawn(command, Capture::Nothing, -1);
    struct sigaction action{};
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO;
    std::array<struct sigaction, kSignals.size()> previous{};
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &previous[i]);
    ProcessResult result = wait_for(foreground_child);
    foreground_child = 0;
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous[i], nullptr);
    return result;
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
    const auto runnable = [](const std::filesystem::path& path) {
        std::error_code ignored;
        return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
    };
    if (name.find('/') != std::string::npos) return runnable(name) ? std::optional(name) : std::nullopt;
    const std::string search_path = environment("PATH");
    for (const std::string_view folder : split(search_path, ':')) {
        std::filesystem::path candidate = std::filesystem::path(folder) / name;
        if (runnable(candidate)) return candidate;
    }
    return std::nullopt;
}

}  // namespace toprope
