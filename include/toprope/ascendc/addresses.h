// The calls whose address a kernel may take, as ops-nn's do to pass one to a template.
#pragma once

#include "toprope/ascendc/basic.h"
#include "toprope/language/addressable.h"

namespace AscendC {

#define TOPROPE_ROW(name, ...) TOPROPE_ADDRESSABLE(name)
TOPROPE_UNARY_OPS(TOPROPE_ROW)
TOPROPE_BINARY_OPS(TOPROPE_ROW)
TOPROPE_SCALAR_OPS(TOPROPE_ROW)
#undef TOPROPE_ROW

TOPROPE_ADDRESSABLE(Axpy)
TOPROPE_ADDRESSABLE(Cast)
TOPROPE_ADDRESSABLE(Compare)
TOPROPE_ADDRESSABLE(Compares)
TOPROPE_ADDRESSABLE(DataCopy)
TOPROPE_ADDRESSABLE(DataCopyPad)
TOPROPE_ADDRESSABLE(Duplicate)
TOPROPE_ADDRESSABLE(MulAddDst)
TOPROPE_ADDRESSABLE(ReduceMax)
TOPROPE_ADDRESSABLE(ReduceMin)
TOPROPE_ADDRESSABLE(ReduceSum)
TOPROPE_ADDRESSABLE(Select)

}  // namespace AscendC
