// What the aclnn functions that use the cube unit share.
#pragma once

#include "ops/common/op_api/builder.h"

namespace toprope::operators::built_in {

enum MathType : int8_t { kKeepType, kAllowLowerPrecision, kUseFp16, kUseHf32, kUseFp32Add };

// What the cube unit multiplies, by the documented rules for cubeMathType.
struct Precision {
    Precision(ge::DataType operands, int8_t math_type, MathType last = kUseFp32Add)
        : type(math_type == kUseFp16 ? ge::DT_FLOAT16 : operands),
          uses_hf32(operands == ge::DT_FLOAT && (math_type == kAllowLowerPrecision || math_type == kUseHf32)) {
        require(math_type >= kKeepType && math_type <= last, "cubeMathType is {}; it must be from 0 to {}",
                static_cast<int>(math_type), static_cast<int>(last));
        require(math_type != kUseFp16 || operands != ge::DT_BF16, "cubeMathType 2 (USE_FP16) does not take DT_BF16");
    }

    ge::DataType type;
    bool uses_hf32;
};

inline Tensor with_unit_dim(Tensor tensor, size_t after) {
    tensor.shape.insert(tensor.shape.end() - after, 1);
    tensor.strides.insert(tensor.strides.end() - after, 1);
    tensor.format = ge::FORMAT_ND;
    return tensor.viewed(tensor.shape, tensor.strides);
}

}  // namespace toprope::operators::built_in
