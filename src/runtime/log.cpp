#include "runtime/log.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <utility>

#include "acl/acl_base.h"
#include "base/files.h"
#include "base/text.h"

namespace toprope::runtime {
namespace {

constexpr std::array<std::string_view, 3> kModuleNames = {"ASCENDCL", "RUNTIME", "APP"};
constexpr std::array<std::string_view, 4> kLevelNames = {"DEBUG", "INFO", "WARNING", "ERROR"};

// Documented: a value that is not a level leaves the default.
Level level_in(std::string_view text, Level fallback) {
    const auto number = parse_integer(trim(text));
    return number && *number >= 0 && *number <= static_cast<int>(Level::Off) ? static_cast<Level>(*number) : fallback;
}

fs::path log_folder() {
    if (std::string path = environment("ASCEND_PROCESS_LOG_PATH"); !path.empty()) return path;
    if (const std::string path = environment("ASCEND_WORK_PATH"); !path.empty()) return fs::path(path) / "log";
    return fs::path(environment("HOME")) / "ascend" / "log";
}

struct Log {
    std::array<Level, kModuleNames.size()> levels{};
    bool to_stdout =
        environment("ASCEND_LOG_PRINT_TO_STDOUT") == "1" || environment("ASCEND_SLOG_PRINT_TO_STDOUT") == "1";
    // The vendor's default is on. Here it is off, so that a run without errors leaves no files behind.
    bool has_events = environment("ASCEND_GLOBAL_EVENT_ENABLE") == "1";
    fs::path folder = log_folder();
    std::string file_name;
    std::mutex mutex;
    bool has_complained = false;

    Log() {
        levels.fill(level_in(environment("ASCEND_GLOBAL_LOG_LEVEL"), Level::Error));
        const std::string by_module = environment("ASCEND_MODULE_LOG_LEVEL");
        for (const std::string_view setting : split(by_module, ':')) {
            const size_t equals = setting.find('=');
            const auto* const name = std::ranges::find(kModuleNames, trim(setting.substr(0, equals)));
            if (equals == std::string_view::npos || name == kModuleNames.end()) continue;
            Level& level = levels.at(static_cast<size_t>(name - kModuleNames.begin()));
            level = level_in(setting.substr(equals + 1), level);
        }
    }

    void write(std::string_view section, std::string_view label, Module module, std::string_view message) {
        const auto now = std::chrono::system_clock::now();
        const std::tm time = fmt::localtime(std::chrono::system_clock::to_time_t(now));
        const auto microseconds = now.time_since_epoch() / std::chrono::microseconds(1) % 1'000'000;
        const std::string line = fmt::format(
            "[{}] {}({},{}):{:%Y-%m-%d-%H:%M:%S}.{:03}.{:03} {}\n", label, kModuleNames.at(static_cast<size_t>(module)),
            getpid(), program_invocation_short_name, time, microseconds / 1000, microseconds % 1000, message);
        const std::scoped_lock lock(mutex);
        if (to_stdout) {
            std::fputs(line.c_str(), stdout);
            return;
        }
        if (file_name.empty())
            file_name = fmt::format("plog-{}_{:%Y%m%d%H%M%S}{:03}.log", getpid(), time, microseconds / 1000);
        const fs::path path = folder / section / "plog" / file_name;
        std::error_code ignored;
        fs::create_directories(path.parent_path(), ignored);
        if (!append_to_file(path, line) && !std::exchange(has_complained, true)) {
            fmt::print(stderr, "toprope: warning: cannot write the log {}; set ASCEND_PROCESS_LOG_PATH\n",
                       path.string());
        }
    }
};

Log& the_log() {
    static auto* const instance = new Log;
    return *instance;
}

}  // namespace

bool is_logged(Module module, Level level) { return level >= the_log().levels[static_cast<size_t>(module)]; }

void write_log(Module module, Level level, std::string_view message) {
    the_log().write("debug", kLevelNames.at(static_cast<size_t>(level)), module, message);
}

void log_event(std::string_view message) {
    if (the_log().has_events) the_log().write("run", "EVENT", Module::Acl, message);
}

}  // namespace toprope::runtime

void aclAppLog(aclLogLevel level, const char* function, const char* file, uint32_t line, const char* format, ...) {
    using namespace toprope::runtime;
    if (level > ACL_ERROR || function == nullptr || file == nullptr || format == nullptr) return;
    std::array<char, 1024> text{};
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text.data(), text.size(), format, arguments);
    va_end(arguments);
    log(Module::App, static_cast<Level>(level), "[{}:{}] {}: {}", file, line, function, text.data());
}
