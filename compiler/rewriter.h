// Turns preprocessed Ascend C into C++. Every token stays on its line, so errors and breakpoints need no map.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/device_functions.h"
#include "compiler/tokens.h"

namespace toprope::compiler {

struct RewriteOptions {
    bool auto_sync = true;
    bool checked = false;           // the compiler will instrument memory accesses
    bool launch_functions = false;  // define aclrtlaunch_NAME, and an entry for loading by name
};

// Whether anything in the text is Ascend C and not C++.
bool uses_ascend_c(const Tokens& tokens);

// Throws a Failure, after showing the user's line.
std::string rewrite(const Tokens& tokens, const RewriteOptions& options);

// The parts of it.
void rewrite_launches(const Tokens& tokens, Edits& edits);
void rewrite_on_chip_memory(const Tokens& tokens, std::span<const DeviceFunction> functions, Edits& edits);

}  // namespace toprope::compiler
