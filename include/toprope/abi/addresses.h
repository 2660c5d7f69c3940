// What the compiler puts around a cast between an integer and a pointer into on-chip memory. To a program, such a
// pointer is an address in its memory; here it is the host's.
#pragma once

#include "toprope/abi/site.h"

extern "C" {
// `space` is an abi::Space, and `file` and `line` are a Site's.
TOPROPE_API int64_t toprope_on_chip_pointer(int64_t space, int64_t address, const char* file, int64_t line);
TOPROPE_API int64_t toprope_on_chip_address(int64_t pointer) noexcept;
}
