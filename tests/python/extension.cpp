// An extension as users write them, with few of PyTorch's headers so that it builds quickly.
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

#include "kernel_operator.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

__global__ __vector__ void negate(const __gm__ float* x, __gm__ float* y, int64_t count) {
    for (int64_t at = 0; at < count; ++at) y[at] = -x[at];
}

extern "C" void launch_negate(void* stream, const float* x, float* y, int64_t count) {
    negate<<<1, nullptr, stream>>>(x, y, count);
}

at::Tensor negated(const at::Tensor& x) {
    at::Tensor y = at::empty_like(x);
    const aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
    at_npu::native::OpCommand::RunOpApi("negate", [&] {
        launch_negate(stream, x.const_data_ptr<float>(), y.mutable_data_ptr<float>(), x.numel());
        return 0;
    });
    return y;
}

TORCH_LIBRARY(extension, library) { library.def("negated(Tensor x) -> Tensor"); }
TORCH_LIBRARY_IMPL(extension, PrivateUse1, library) { library.impl("negated", negated); }
