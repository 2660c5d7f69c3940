// What the compiler puts at the start of each kernel: its shape, its workspace, and the way to its cube twin.
#pragma once

#include <span>

#include "compiler/rewriter.h"

namespace toprope::compiler {

void add_prologues(const Tokens& tokens, std::span<const DeviceFunction> functions, const RewriteOptions& options,
                   Edits& edits);

// Removes each KERNEL_TASK_TYPE that stands outside a function, and returns them as statements for every kernel.
std::string take_kernel_types_of_file(const Tokens& tokens, Edits& edits);

// False only if each kernel says that it is for vector cores.
bool may_run_on_cube(const Tokens& tokens, const RewriteOptions& options);

}  // namespace toprope::compiler
