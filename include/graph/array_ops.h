// The nodes that a graph runs without a kernel.
#pragma once

#include "graph/operator_reg.h"

// clang-format off
namespace ge {

REG_OP(Data).INPUT(x, Any).OUTPUT(y, Any).ATTR(index, Int, 0).OP_END_FACTORY_REG(Data)
REG_OP(Const).OUTPUT(y, Any).REQUIRED_ATTR(value, Tensor).OP_END_FACTORY_REG(Const)
REG_OP(Constant).OUTPUT(y, Any).REQUIRED_ATTR(value, Tensor).OP_END_FACTORY_REG(Constant)
REG_OP(Identity).INPUT(x, Any).OUTPUT(y, Any).OP_END_FACTORY_REG(Identity)
REG_OP(Reshape).INPUT(x, Any).INPUT(shape, Integers).OUTPUT(y, Any).OP_END_FACTORY_REG(Reshape)

}  // namespace ge
// clang-format on
