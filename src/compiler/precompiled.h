// The headers at the top of a source, compiled once, so that an edit below them costs only what was edited.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/process.h"

namespace toprope::compiler {

struct Precompiled {
    fs::path header;
    std::string rest;  // the text that follows it
};

// `command` compiles `translated`. Nothing the first time that these headers are seen, since most sources are built
// once; nor if they have warnings to show, or the cache cannot be written.
std::optional<Precompiled> precompile_headers(const Command& command, std::string_view translated);

}  // namespace toprope::compiler
