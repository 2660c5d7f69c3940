// The command lines that clang is given.
#pragma once

#include "compiler/options.h"

namespace toprope::compiler {

inline constexpr std::string_view kBuiltinsHeader = "toprope/language/builtins.h";

bool has_flag(const Command& flags, std::string_view prefix);
std::string internal_header(std::string_view name);

// Without the source and the output.
Command preprocess_command(const Options& options, const Input& source, Side side, Cores cores);
// What does not depend on the pass.
Command compile_command(const Options& options, const Input& source);
// What follows that for one pass. `keeps_host_code` is as in plugin/settings.h.
Command pass_flags(const Options& options, Side side, bool is_ascend_c, bool keeps_host_code);
std::string plugin_setting(std::string_view name, std::string_view value);

// For a tool that reads the source as it is written.
Command editor_flags(const Options& options);

}  // namespace toprope::compiler
