// Calls an aclnn function with PyTorch's tensors, on their device's current stream.
#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

#include "aclnn/acl_meta.h"
#include "backend.h"
#include "torch_npu/csrc/core/npu/NPUGuard.h"

namespace toprope::pytorch {

inline aclDataType acl_type(c10::ScalarType type) {
    switch (type) {
        case c10::kFloat: return ACL_FLOAT;
        case c10::kHalf: return ACL_FLOAT16;
        case c10::kBFloat16: return ACL_BF16;
        case c10::kDouble: return ACL_DOUBLE;
        case c10::kLong: return ACL_INT64;
        case c10::kInt: return ACL_INT32;
        case c10::kShort: return ACL_INT16;
        case c10::kChar: return ACL_INT8;
        case c10::kByte: return ACL_UINT8;
        case c10::kBool: return ACL_BOOL;
        default: return ACL_DT_UNDEFINED;
    }
}

// A tensor for a function that reads its format.
struct Formatted {
    const at::Tensor& tensor;
    aclFormat format;
};

// Holds ACL's objects for the arguments of one call.
class AclArguments {
public:
    aclTensor* convert(const Formatted& given) {
        const at::Tensor& tensor = given.tensor;
        if (!tensor.defined()) return nullptr;
        const auto rank = static_cast<uint64_t>(tensor.dim());
        return keep(
            aclCreateTensor(tensor.sizes().data(), rank, acl_type(tensor.scalar_type()), tensor.strides().data(), 0,
                            given.format, tensor.sizes().data(), rank, tensor.data_ptr()),
            aclDestroyTensor);
    }
    aclTensor* convert(const at::Tensor& tensor) { return convert(Formatted{tensor, ACL_FORMAT_ND}); }
    aclIntArray* convert(c10::IntArrayRef values) {
        return keep(aclCreateIntArray(values.data(), values.size()), aclDestroyIntArray);
    }
    aclScalar* convert(const c10::Scalar& value) {
        double real = value.toDouble();
        int64_t integer = value.isFloatingPoint() ? 0 : value.toLong();
        return keep(value.isFloatingPoint() ? aclCreateScalar(&real, ACL_DOUBLE) : aclCreateScalar(&integer, ACL_INT64),
                    aclDestroyScalar);
    }
    template <class T, std::enable_if_t<std::is_scalar_v<T>, int> = 0>
    T convert(T value) {
        return value;
    }

private:
    template <class T>
    T* keep(T* object, aclnnStatus (*destroy)(const T*)) {
        kept_.emplace_back(object, destroy);
        return object;
    }

    std::vector<std::shared_ptr<const void>> kept_;
};

// Returns false, with nothing done and the cause in aclGetRecentErrMsg, if the first phase refuses.
template <class FirstPhase, class SecondPhase, class... Arguments>
bool call_aclnn(FirstPhase prepare, SecondPhase run, c10::Device device, const Arguments&... arguments) {
    const c10_npu::NPUGuard guard(device);
    const aclrtStream stream = c10_npu::getCurrentNPUStream().stream();
    AclArguments converted;
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    if (prepare(converted.convert(arguments)..., &bytes, &executor) != ACLNN_SUCCESS) return false;
    const c10::DataPtr workspace = device_allocator()->allocate(bytes);
    check_acl(run(workspace.get(), bytes, executor, stream));
    return true;
}

#define TOPROPE_ACLNN(Name, ...) call_aclnn(aclnn##Name##GetWorkspaceSize, aclnn##Name, __VA_ARGS__)

}  // namespace toprope::pytorch
