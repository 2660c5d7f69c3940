#pragma once

#include "kernel_operator.h"

// The older spelling. It is not in kernel_operator.h, because programs without this header name a kernel so.
namespace matmul {
using namespace AscendC;
}  // namespace matmul
