// The row of the table of chips that a kernel is compiled for.
#pragma once

#include "toprope/abi/chips.h"

// Host code has no __NPU_ARCH__. A host compiler that is told nothing builds for the default chip.
#if defined(__TOPROPE_ARCH__)
#define TOPROPE_ARCH __TOPROPE_ARCH__
#elif defined(__NPU_ARCH__)
#define TOPROPE_ARCH __NPU_ARCH__
#else
#define TOPROPE_ARCH 0
#endif

// For #if, as in TOPROPE_DECLARES(Registers).
#define TOPROPE_DECLARED_BY_ROW(number, names, ...) | (number == TOPROPE_ARCH ? names : 0)
#define TOPROPE_DECLARES(names) \
    (((0 TOPROPE_CHIP_TABLE(TOPROPE_DECLARED_BY_ROW, TOPROPE_NO_CHIP)) & TOPROPE_DECLARES_##names) != 0)

namespace toprope {

constexpr abi::Architecture kChip = abi::chip_table::numbered(TOPROPE_ARCH);

}  // namespace toprope
