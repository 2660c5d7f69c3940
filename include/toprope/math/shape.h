// The shape and the element type that the host functions of high-level calls take. Usable from C++11.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "graph/types.h"
#if __has_include("graph/tensor.h")
#include "graph/tensor.h"
#endif

namespace AscendC {

using TensorDataType = ge::DataType;

#if __has_include("graph/tensor.h")
using TensorShape = ge::Shape;
#else
class TensorShape {
public:
    TensorShape() = default;
    explicit TensorShape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    // Zero without dimensions, and -1 if one is unknown or the product overflows.
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (const int64_t dim : dims_) {
            if (dim < 0 || __builtin_mul_overflow(size, dim, &size)) return -1;
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
};
#endif

}  // namespace AscendC
