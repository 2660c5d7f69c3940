// What the compiler puts at the start of each kernel: its shape, its workspace, and the way to its cube twin.
#pragma once

#include <span>

#include "compiler/rewriter.h"

namespace toprope::compiler {

void add_prologues(const Tokens& tokens, std::span<const DeviceFunction> functions, const RewriteOptions& options,
                   Edits& edits);

// The kernels that may run on cube cores, by name.
CoreNeeds find_core_needs(const Tokens& tokens);

}  // namespace toprope::compiler
