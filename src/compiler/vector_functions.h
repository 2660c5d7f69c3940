// What functions on vector registers need beyond C++.
#pragma once

#include "compiler/device_functions.h"

namespace toprope::compiler {

// Marks where each `__simd_vf__` function runs, and tells the C API's address registers of the loops around them.
void rewrite_vector_functions(const Tokens& tokens, const std::vector<DeviceFunction>& functions, Edits& edits);

}  // namespace toprope::compiler
