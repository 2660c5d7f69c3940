#pragma once

#include "kernel_operator.h"

// These are not in kernel_operator.h, because programs without this header use the names for things of their own.
using AscendC::CubeFormat;
namespace matmul {
using namespace AscendC;
}  // namespace matmul
