// The operators that make, view and copy tensors, and the fallback to PyTorch's CPU code for those with no kernel.
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/from_blob.h>
#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/library.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "backend.h"
#include "one_thread.h"
#include "toprope/abi/embedding.h"
#include "torch_npu/csrc/core/npu/NPUCachingAllocator.h"
#include "torch_npu/csrc/core/npu/NPUGuard.h"

namespace toprope::pytorch {
namespace {

using torch::jit::Stack;

constexpr c10::DispatchKeySet kNpuKeys(c10::DispatchKey::PrivateUse1);

std::mutex fallback_mutex;
std::map<std::string, uint64_t> fallback_counts;

void count_fallback(const std::string& name) {
    topropeRanOnCpu(name.c_str());
    std::unique_lock lock(fallback_mutex);
    const bool is_first = ++fallback_counts[name] == 1;
    lock.unlock();
    // Its author may believe that a kernel was tested.
    if (is_first && name.rfind("aten::", 0) != 0)
        TORCH_WARN(name, " has no kernel for npu, and falls back to the CPU, where it is neither checked nor timed");
}

at::Tensor empty(c10::IntArrayRef size, std::optional<c10::ScalarType> type, std::optional<c10::Layout> /*layout*/,
                 std::optional<c10::Device> device, std::optional<bool> /*pin*/,
                 std::optional<c10::MemoryFormat> format) {
    const c10::OptionalDeviceGuard guard(device);
    return with_described_storage(
        at::detail::empty_generic(size, device_allocator(), kNpuKeys, c10::dtype_or_default(type), format));
}

at::Tensor empty_strided(c10::IntArrayRef size, c10::IntArrayRef stride, std::optional<c10::ScalarType> type,
                         std::optional<c10::Layout> /*layout*/, std::optional<c10::Device> device,
                         std::optional<bool> /*pin*/) {
    const c10::OptionalDeviceGuard guard(device);
    return with_described_storage(
        at::detail::empty_strided_generic(size, stride, device_allocator(), kNpuKeys, c10::dtype_or_default(type)));
}

// The same bytes as a CPU tensor, once the current stream has finished with them.
at::Tensor seen_from_host(const at::Tensor& tensor) {
    if (!tensor.is_privateuseone()) return tensor;
    c10_npu::getCurrentNPUStream(tensor.device().index()).synchronize();
    at::Tensor view = at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.dtype());
    view._set_conj(tensor.is_conj());
    view._set_neg(tensor.is_neg());
    return view;
}

void tell_checker(const at::Tensor& src, const at::Tensor& dst) {
    const bool is_plain = src.dtype() == dst.dtype() && src.sizes() == dst.sizes() && src.strides() == dst.strides() &&
                          src.is_non_overlapping_and_dense();
    if (!is_plain && src.is_privateuseone()) tell_of_read(src);
    tell_of_copy(dst, is_plain ? src.data_ptr() : nullptr);
}

at::Tensor copy_from(const at::Tensor& src, const at::Tensor& dst, bool /*non_blocking*/) {
    if (dst.numel() == 0 || copy_with_built_in(src, dst)) return dst;
    if (src.device() == dst.device()) topropeRanOnCpu("aten::copy_");
    const OneThreadIfSmall threads(dst.numel());
    seen_from_host(dst).copy_(seen_from_host(src));
    if (topropeIsChecking() != 0) tell_checker(src, dst);
    return dst;
}

at::Tensor copy_from_and_resize(const at::Tensor& src, const at::Tensor& dst) {
    if (dst.sizes() != src.sizes()) dst.resize_(src.sizes());
    return copy_from(src, dst, false);
}

void record_stream(at::Tensor& tensor, c10::Stream stream) {
    c10_npu::NPUCachingAllocator::recordStream(tensor.storage().data_ptr(), c10_npu::NPUStream(stream));
}

// For CPU kernels that touch only sizes, strides and storages, and so serve any device.
void use_cpu_kernel(const c10::OperatorHandle& op, Stack* stack) {
    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

// For a call that fills a CPU tensor with a value from the device.
void fetch_and_use_cpu_kernel(const c10::OperatorHandle& op, Stack* stack) {
    for (auto argument = stack->end() - op.schema().arguments().size(); argument != stack->end(); ++argument) {
        if (argument->isTensor() && argument->toTensor().defined()) *argument = argument->toTensor().cpu();
    }
    use_cpu_kernel(op, stack);
}

// The CPU's kernel grows a storage with the storage's own allocator, and copies what it held.
void resize(const c10::OperatorHandle& op, Stack* stack) {
    const at::Tensor tensor = torch::jit::peek(*stack, 0, op.schema().arguments().size()).toTensor();
    const c10_npu::NPUGuard guard(tensor.device());
    const size_t bytes = tensor.storage().nbytes();
    if (bytes != 0) c10_npu::getCurrentNPUStream().synchronize();
    use_cpu_kernel(op, stack);
    if (tensor.storage().nbytes() != bytes) topropeHostCopied(tensor.storage().mutable_data(), nullptr, bytes);
}

void fall_back(const c10::OperatorHandle& op, Stack* stack) {
    const std::vector<c10::Argument>& parameters = op.schema().arguments();
    const auto is_viewed = [](const c10::Argument& one) {
        return one.alias_info() != nullptr && !one.alias_info()->isWrite();
    };
    if (std::any_of(parameters.begin(), parameters.end(), is_viewed)) return use_cpu_kernel(op, stack);
    const c10::Device device = common_device(op, *stack).value_or(c10::Device(kNpu, c10_npu::current_device()));
    if (device.is_cpu()) return fetch_and_use_cpu_kernel(op, stack);
    make_gelu_tanh(op, *stack);
    if (run_built_in(op, stack)) return;
    count_fallback(op.operator_name().name);
    run_on_cpu(op, stack, device);
}

// Whether `tensor.data = other` is allowed, which is how a module moves its parameters in place. PyTorch's own answer
// knows only the devices that are built into it.
bool can_take_data_of(const at::Tensor& tensor, const at::Tensor& other) {
    const auto is_dense = [](const at::Tensor& one) {
        return one.key_set().has(c10::DispatchKey::Dense) && (one.is_cpu() || one.is_cuda() || one.is_privateuseone());
    };
    return (is_dense(tensor) && is_dense(other)) ||
           tensor.unsafeGetTensorImpl()->has_compatible_shallow_copy_type(other.key_set());
}

// A device is asked for a convolution under another name, which the CPU has no kernel for.
void convolve(const c10::OperatorHandle& /*op*/, Stack* stack) {
    static const c10::OperatorHandle kConvolution =
        c10::Dispatcher::singleton().findSchemaOrThrow("aten::convolution", "");
    fall_back(kConvolution, stack);
}

// Likewise. The other name also takes the bias's shape, after the three tensors.
void convolve_backward(const c10::OperatorHandle& op, Stack* stack) {
    static const c10::OperatorHandle kBackward =
        c10::Dispatcher::singleton().findSchemaOrThrow("aten::convolution_backward", "");
    const auto gradient = stack->end() - op.schema().arguments().size();
    stack->insert(gradient + 3, c10::IValue(std::vector<int64_t>{gradient->toTensor().size(1)}));
    fall_back(kBackward, stack);
}

}  // namespace

TOPROPE_NPU_EXPORT void toprope_npu_count_fallback(const char* name) { count_fallback(name); }

// As JSON, which lasts until the thread's next call.
TOPROPE_NPU_EXPORT const char* toprope_npu_fallback_counts() {
    thread_local std::string text;
    const std::scoped_lock lock(fallback_mutex);
    text = "{";
    for (const auto& [name, count] : fallback_counts)
        text += (text.size() > 1 ? ",\"" : "\"") + name + "\":" + std::to_string(count);
    return (text += '}').c_str();
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
    library.impl("empty.memory_format", empty);
    library.impl("empty_strided", empty_strided);
    library.impl("_copy_from", copy_from);
    library.impl("_copy_from_and_resize", copy_from_and_resize);
    library.impl("record_stream", record_stream);
    library.impl("_has_compatible_shallow_copy_type", can_take_data_of);
    library.impl("resize_", torch::CppFunction::makeFromBoxedFunction<resize>());
    library.impl("convolution_overrideable", torch::CppFunction::makeFromBoxedFunction<convolve>());
    library.impl("convolution_backward_overrideable", torch::CppFunction::makeFromBoxedFunction<convolve_backward>());
    // Otherwise PyTorch would compose it from other operators.
    library.impl("native_layer_norm", torch::CppFunction::makeFromBoxedFunction<fall_back>());
    for (const char* name :
         {"set_.source_Storage", "set_.source_Storage_storage_offset", "set_.source_Tensor", "is_set_to"})
        library.impl(name, torch::CppFunction::makeFromBoxedFunction<use_cpu_kernel>());
}

TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, library) {
    library.impl("_has_compatible_shallow_copy_type", can_take_data_of);
}

// Resolving a lazy conjugate or negation is itself a copy, so copy_from must see them as they are.
TORCH_LIBRARY_IMPL(aten, Conjugate, library) { library.impl("_copy_from", torch::CppFunction::makeFallthrough()); }
TORCH_LIBRARY_IMPL(aten, Negative, library) { library.impl("_copy_from", torch::CppFunction::makeFallthrough()); }

// For extensions' operators that have no derivative. Newer versions of PyTorch do this themselves.
TORCH_LIBRARY_IMPL(_, AutogradPrivateUse1, library) {
    if (!c10::Dispatcher::singleton().hasBackendFallbackForDispatchKey(c10::DispatchKey::AutogradPrivateUse1))
        library.fallback(torch::autograd::basicAutogradNotImplementedFallback());
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
    library.fallback(torch::CppFunction::makeFromBoxedFunction<fall_back>());
}

}  // namespace toprope::pytorch
