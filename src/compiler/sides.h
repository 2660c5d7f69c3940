// Gives each pass the qualifiers and the functions of its own side.
#pragma once

#include <span>

#include "compiler/rewriter.h"

namespace toprope::compiler {

// Brings each qualifier into a form and a place in which clang takes an attribute.
void normalise_qualifiers(const Tokens& tokens, Edits& edits);
// Host code holds global memory by plain pointers, and has only a stub for a kernel.
void keep_host_view(const Tokens& tokens, std::span<const DeviceFunction> functions, Edits& edits);
// A host function and a device function may have one signature. Each pass sees its own.
void drop_other_sides_twins(const Tokens& tokens, std::span<const DeviceFunction> functions, Side side, Edits& edits);

}  // namespace toprope::compiler
