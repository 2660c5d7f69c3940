// `@FILE` arguments, which build tools use when a command line grows too long.
#pragma once

#include <span>

#include "common/process.h"

namespace toprope::compiler {

// Replaces each with the words of its file. Quotes and backslashes work as they do for gcc.
Command expand_response_files(std::span<const std::string> arguments);

}  // namespace toprope::compiler
