// Addresses that a program reserves, and the memory that it maps to them.
#pragma once

#include <cstddef>

namespace toprope::runtime {

// Refuses bytes within reserved addresses that have no memory. `name` is the parameter's.
void require_mapped(const char* begin, size_t bytes, const char* name);

}  // namespace toprope::runtime
