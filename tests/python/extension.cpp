// An extension as users write them, with few of PyTorch's headers so that it builds quickly.
#include <ATen/ops/empty_like.h>
#include <dlfcn.h>
#include <torch/library.h>

#include "aclnn/acl_meta.h"
#include "kernel_operator.h"
#include "torch_npu/csrc/aten/common/from_blob.h"
#include "torch_npu/csrc/core/npu/NPUEvent.h"
#include "torch_npu/csrc/core/npu/NPUGuard.h"
#include "torch_npu/csrc/framework/interface/EnvVariables.h"
#include "torch_npu/csrc/framework/utils/OpAdapter.h"

using at_npu::native::OpCommand;
using at_npu::native::OpPreparation;

__global__ __vector__ void negate(const __gm__ float* x, __gm__ float* y, int64_t count) {
    for (int64_t at = 0; at < count; ++at) y[at] = -x[at];
}

extern "C" void launch_negate(void* stream, const float* x, float* y, int64_t count) {
    negate<<<1, nullptr, stream>>>(x, y, count);
}

namespace {

aclrtStream current_stream() { return c10_npu::getCurrentNPUStream().stream(false); }
float* floats(const at::Tensor& tensor) { return static_cast<float*>(tensor.data_ptr()); }

at::Tensor negated(const at::Tensor& x) {
    at::Tensor y = at::empty_like(x);
    OpCommand::RunOpApi("negate", [stream = current_stream(), from = floats(x), to = floats(y), count = x.numel()] {
        launch_negate(stream, from, to, count);
        return 0;
    });
    return y;
}

// Right only if it waits.
at::Tensor negated_by_reference(const at::Tensor& x, bool waits) {
    at::Tensor y = at::empty_like(x);
    const aclrtStream stream = current_stream();
    const auto handler = [&] {
        launch_negate(stream, floats(x), floats(y), x.numel());
        return 0;
    };
    OpCommand::RunOpApi("by_reference", handler, waits);
    return y;
}

at::Tensor negated_twice(const at::Tensor& x, bool empties_queue) {
    const aclrtStream stream = current_stream();
    const at::Tensor between = negated(x);
    at::Tensor y = at::empty_like(x);
    launch_negate(empties_queue ? c10_npu::getCurrentNPUStream().stream(true) : stream, floats(between), floats(y),
                  x.numel());
    return y;
}

void refuse(const at::Tensor& /*x*/, bool throws) {
    OpCommand::RunOpApi("refuse", at_npu::native::PROC_FUNC([throws] {
                            TORCH_CHECK(!throws, "it would rather not");
                            return 7;
                        }));
}

aclTensor* described(const at::Tensor& tensor) {
    const std::vector<int64_t> stored = at_npu::native::get_npu_storage_sizes(tensor);
    return aclCreateTensor(tensor.sizes().data(), tensor.dim(),
                           OpPreparation::convert_to_acl_data_type(tensor.scalar_type()), tensor.strides().data(),
                           tensor.storage_offset(), static_cast<aclFormat>(at_npu::native::get_npu_format(tensor)),
                           stored.data(), stored.size(), tensor.storage().mutable_data());
}

// As the usual macro does it: the functions are looked up, the workspace is dropped first, and the handler holds a
// pointer to a local that it does not use.
at::Tensor product(const at::Tensor& left, const at::Tensor& right) {
    void* const library = dlopen("libopapi.so", RTLD_LAZY);
    TORCH_CHECK(library != nullptr, dlerror());
    const auto prepare = reinterpret_cast<int (*)(aclTensor*, aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**)>(
        dlsym(library, "aclnnMulGetWorkspaceSize"));
    const auto run =
        reinterpret_cast<int (*)(void*, uint64_t, aclOpExecutor*, aclrtStream)>(dlsym(library, "aclnnMul"));
    const aclrtStream stream = current_stream();
    at::Tensor out = OpPreparation::apply_tensor_without_format(left);
    const std::array tensors{described(left), described(right), described(out)};
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    NPU_CHECK_ERROR(prepare(tensors[0], tensors[1], tensors[2], &bytes, &executor));
    ASCEND_LOGI("aclnnMul needs %lu bytes", bytes);
    void* const workspace = OpPreparation::unsafe_empty_workspace(bytes).data_ptr();
    OpCommand command;
    command.Name("aclnnMul").SetCustomHandler([=, unused = &bytes] {
        const int status = run(workspace, bytes, executor, stream);
        for (aclTensor* tensor : tensors) aclDestroyTensor(tensor);
        return unused != nullptr ? status : 1;
    });
    command.Run();
    return out;
}

at::Tensor negated_aside(const at::Tensor& x) {
    const c10_npu::NPUStreamGuard guard(c10_npu::getNPUStreamFromPool());
    c10_npu::NPUEvent ready;
    c10_npu::NPUEvent done;
    ready.record(guard.original_stream());
    ready.block(guard.current_stream());
    at::Tensor y = negated(at_npu::native::from_blob(x.data_ptr(), x.sizes(), x.options()));
    done.record();
    done.block(guard.original_stream());
    return y;
}

at::Tensor in_format(const at::Tensor& x, int64_t format) {
    return at_npu::native::empty_with_format(x.sizes(), x.options(), format);
}

}  // namespace

extern "C" bool allows_hf32_in_products() { return at_npu::native::env::IsAllowMatmulHF32(); }

// As shipped extensions declare torch_npu's storage.
struct CopiedStorage : c10::StorageImpl {
    struct {
        c10::SmallVector<int64_t, 5> base_sizes, base_strides, storage_sizes;
        int64_t base_offset;
        struct {
        } base_type;
        aclFormat origin_format, format;
    } description;
};

std::vector<int64_t> stored_sizes_and_format(const at::Tensor& x) {
    const auto& description = static_cast<const CopiedStorage*>(x.storage().unsafeGetStorageImpl())->description;
    std::vector<int64_t> values(description.storage_sizes.begin(), description.storage_sizes.end());
    values.push_back(description.format);
    return values;
}

TORCH_LIBRARY(extension, library) {
    library.def("stored_sizes_and_format", stored_sizes_and_format);
    library.def("negated(Tensor x) -> Tensor");
    library.def("negated_by_reference", negated_by_reference);
    library.def("negated_twice", negated_twice);
    library.def("negated_aside", negated_aside);
    library.def("refuse", refuse);
    library.def("product", product);
    library.def("in_format", in_format);
}
TORCH_LIBRARY_IMPL(extension, PrivateUse1, library) { library.impl("negated", negated); }
