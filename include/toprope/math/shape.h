// The shape and the element type that the host functions of high-level calls take. Usable from C++11.
#pragma once

#include "toprope/graph/shape.h"

namespace AscendC {

using TensorDataType = ge::DataType;
using TensorShape = ge::Shape;

}  // namespace AscendC
