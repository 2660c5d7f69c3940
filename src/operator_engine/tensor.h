// Tensors and scalars, as every way of calling an operator hands them over.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "aclnn/acl_meta.h"
#include "graph/types.h"

namespace toprope::operators {

using Dims = std::vector<int64_t>;

// Views share one, so that pointing it elsewhere moves them all.
struct Memory {
    void* address = nullptr;
    std::optional<uint64_t> workspace_offset{};  // a temporary of an executor
    std::optional<std::string> host_bytes{};     // a constant, copied to the device for each launch
};

struct Tensor {
    ge::DataType type = ge::DT_UNDEFINED;
    Dims shape{};
    Dims strides{};  // in elements, as is the offset
    int64_t offset = 0;
    ge::Format format = ge::FORMAT_ND;
    Dims storage_shape{};  // what tiling sees where the format is not a plain one
    std::shared_ptr<Memory> memory{};

    static Tensor contiguous(ge::DataType type, Dims shape, void* address = nullptr);
    static Tensor constant(ge::DataType type, Dims shape, std::string bytes);

    int64_t elements() const;
    uint64_t bytes() const { return static_cast<uint64_t>(ge::GetSizeInBytes(elements(), type)); }
    int64_t offset_bytes() const { return offset != 0 ? ge::GetSizeInBytes(offset, type) : 0; }
    bool is_contiguous() const;
    // Another view of the same memory. Without strides, it is contiguous.
    Tensor viewed(Dims new_shape, Dims new_strides = {}) const;
};

struct Scalar {
    ge::DataType type = ge::DT_UNDEFINED;
    std::string bytes{};

    template <class T>
    static Scalar of(ge::DataType type, T value) {
        return {type, std::string(reinterpret_cast<const char*>(&value), sizeof value)};
    }

    // These refuse a type that is not a real number, unless nothing changes.
    double to_double() const;
    int64_t to_integer() const;
    Scalar converted(ge::DataType to) const;
};

// Formats whose elements lie in the order of their shape.
bool is_plain(ge::Format format);

}  // namespace toprope::operators

struct aclTensor : toprope::operators::Tensor {};
struct aclScalar : toprope::operators::Scalar {};
struct aclIntArray : std::vector<int64_t> {};
struct aclFloatArray : std::vector<float> {};
struct aclBoolArray : std::vector<uint8_t> {};
struct aclTensorList : std::vector<const aclTensor*> {};
struct aclScalarList : std::vector<const aclScalar*> {};
