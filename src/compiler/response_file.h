// `@FILE` arguments, which build tools use when a command line grows too long.
#pragma once

#include <span>

#include "base/process.h"

namespace toprope::compiler {

// Splits at white space. Quotes and backslashes work as they do for gcc. An error names `origin`.
Command words_in(std::string_view text, std::string_view origin);
// Replaces each with the words of its file.
Command expand_response_files(std::span<const std::string> arguments);

}  // namespace toprope::compiler
