// The runtime's log, steered by the vendor's environment variables. docs/runtime.md lists them.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

namespace toprope::runtime {

enum class Level : uint8_t { Debug, Info, Warning, Error, Off };
enum class Module : uint8_t { Acl, Runtime, App };

bool is_logged(Module module, Level level);
void write_log(Module module, Level level, std::string_view message);
// A milestone of the process, for the run log.
void log_event(std::string_view message);

template <class... Arguments>
void log(Module module, Level level, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (is_logged(module, level)) write_log(module, level, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace toprope::runtime
