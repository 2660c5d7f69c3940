// Runs one of PyTorch's CPU kernels on the device's memory, in place.
#include <ATen/EmptyTensor.h>

#include <algorithm>
#include <vector>

#include "backend.h"
#include "one_thread.h"
#include "toprope/abi/embedding.h"
#include "torch_npu/csrc/core/npu/NPUGuard.h"

namespace toprope::pytorch {
namespace {

// A kernel that resizes its output gets device memory, which the device's tensor then takes over.
struct GrowthAllocator final : c10::Allocator {
    c10::DataPtr allocate(size_t bytes) override {
        c10::DataPtr memory = device_allocator()->allocate(bytes);
        memory.unsafe_set_device(c10::kCPU);
        return memory;
    }
    void copy_data(void* dst, const void* src, size_t bytes) const override { default_copy_data(dst, src, bytes); }
};

// CPU tensors for those of one call. They share storages and identity as the device's do, so that the kernel's checks
// for overlap work.
class HostViews {
public:
    at::Tensor view_of(const at::Tensor& tensor, bool is_written) {
        if (!tensor.defined() || !tensor.is_privateuseone()) return tensor;
        for (View& view : views_) {
            if (!view.on_device.is_same(tensor)) continue;
            view.is_written |= is_written;
            return view.on_host;
        }
        if (!is_written) tell_of_read(tensor);
        const c10::Storage storage = storage_for(tensor.storage());
        const at::Tensor seen = at::detail::make_tensor<c10::TensorImpl>(
            c10::Storage(storage), c10::DispatchKeySet(c10::DispatchKey::CPU), tensor.dtype());
        take_layout(seen, tensor);
        seen._set_conj(tensor.is_conj());
        seen._set_neg(tensor.is_neg());
        if (tensor.has_names())
            seen.unsafeGetTensorImpl()->set_named_tensor_meta(
                tensor.unsafeGetTensorImpl()->named_tensor_meta()->clone());
        views_.push_back({tensor, seen, storage, is_written});
        return seen;
    }

    // A tensor that the kernel has made itself has to be copied.
    at::Tensor result_for(const at::Tensor& result, c10::Device device) const {
        for (const View& view : views_) {
            if (view.is_written && view.on_host.is_same(result)) return view.on_device;
        }
        return result.defined() ? result.to(device) : result;
    }

    int64_t most_elements() const {
        int64_t most = 0;
        for (const View& view : views_) most = std::max(most, view.on_host.numel());
        return most;
    }

    void publish_writes() const {
        for (const auto& [on_device, on_host, storage, is_written] : views_) {
            if (!is_written) continue;
            if (!on_host.storage().is_alias_of(storage)) {
                on_device.resize_(on_host.sizes()).copy_(on_host);
                continue;
            }
            take_grown_memory(on_device.storage(), storage);
            if (on_device.sizes() != on_host.sizes() || on_device.strides() != on_host.strides() ||
                on_device.storage_offset() != on_host.storage_offset())
                take_layout(on_device, on_host);
            if (topropeIsChecking() != 0 && on_device.numel() != 0) tell_of_copy(on_device, nullptr);
        }
    }

private:
    struct View {
        at::Tensor on_device;
        at::Tensor on_host;
        c10::Storage storage;  // the one that `on_host` began with
        bool is_written;
    };

    c10::Storage storage_for(const c10::Storage& storage) const {
        static auto* const growth = new GrowthAllocator;
        for (const View& view : views_) {
            if (view.on_device.storage().is_alias_of(storage)) return view.storage;
        }
        return {c10::Storage::use_byte_size_t(), storage.nbytes(), c10::DataPtr(storage.mutable_data(), c10::kCPU),
                growth, storage.resizable()};
    }

    static void take_layout(const at::Tensor& tensor, const at::Tensor& from) {
        tensor.unsafeGetTensorImpl()->set_sizes_and_strides(from.sizes(), from.strides(), from.storage_offset());
    }

    static void take_grown_memory(const c10::Storage& on_device, const c10::Storage& on_host) {
        if (on_host.data() == on_device.data()) return;
        c10::DataPtr memory = on_host.set_data_ptr(c10::DataPtr(on_host.mutable_data(), c10::kCPU));
        memory.unsafe_set_device(on_device.device());
        topropeHostCopied(memory.get(), nullptr, std::min(on_device.nbytes(), on_host.nbytes()));
        on_device.set_data_ptr_noswap(std::move(memory));
        on_device.set_nbytes(on_host.nbytes());
    }

    std::vector<View> views_;
};

// Lists are made anew, since the caller may still hold them.
template <class Change>
void change_tensors(c10::IValue& value, const Change& change) {
    if (value.isTensor()) {
        value = change(value.toTensor());
    } else if (value.isTensorList() || value.isOptionalTensorList()) {
        c10::impl::GenericList changed(value.toList().elementType());
        for (const c10::IValue& item : value.toListRef())
            changed.push_back(item.isTensor() ? c10::IValue(change(item.toTensor())) : item);
        value = std::move(changed);
    }
}

// Two schemas do not say that their statistics are updated.
bool is_written(const c10::OperatorHandle& op, const c10::Argument& parameter) {
    if (parameter.alias_info() != nullptr) return parameter.alias_info()->isWrite();
    const std::string& name = op.operator_name().name;
    return (name == "aten::native_batch_norm" || name == "aten::batch_norm_update_stats") &&
           (parameter.name() == "running_mean" || parameter.name() == "running_var");
}

// An embedding reads little of its table.
std::optional<int64_t> selected_elements(const c10::OperatorHandle& op, const torch::jit::Stack& stack) {
    if (op.operator_name().name != "aten::index_select") return std::nullopt;
    const c10::ArrayRef<c10::IValue> arguments = torch::jit::last(stack, op.schema().arguments().size());
    const at::Tensor& table = arguments[0].toTensor();
    if (table.dim() == 0 || table.numel() == 0 || arguments[1] != c10::IValue(int64_t{0})) return std::nullopt;
    return table.numel() / table.size(0) * arguments[2].toTensor().numel();
}

}  // namespace

void tell_of_copy(const at::Tensor& dst, const void* src) {
    topropeHostCopied(dst.data_ptr(), src,
                      at::detail::computeStorageNbytes(dst.sizes(), dst.strides(), dst.itemsize()));
    throw_findings();
}

// One with gaps is left out, since another stream may own those.
void tell_of_read(const at::Tensor& tensor) {
    if (topropeIsChecking() == 0 || !tensor.is_non_overlapping_and_dense()) return;
    topropeHostRead(tensor.const_data_ptr(), tensor.nbytes());
    throw_findings();
}

void run_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack, c10::Device device) {
    const c10_npu::NPUGuard guard(device);
    c10_npu::getCurrentNPUStream().synchronize();
    const std::vector<c10::Argument>& parameters = op.schema().arguments();
    HostViews views;
    for (size_t index = 0; index < parameters.size(); ++index) {
        c10::IValue& argument = torch::jit::peek(*stack, index, parameters.size());
        if (parameters[index].name() == "generator") {
            argument = cpu_generator(argument.toOptional<at::Generator>(), device.index());
        } else if (argument.isDevice()) {
            device = argument.toDevice();
            argument = c10::Device(c10::kCPU);
        } else {
            const bool writes = is_written(op, parameters[index]);
            change_tensors(argument, [&](const at::Tensor& tensor) { return views.view_of(tensor, writes); });
        }
    }
    round_operands_to_hf32(op, *stack);
    const OneThreadIfSmall threads(selected_elements(op, *stack).value_or(views.most_elements()));
    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
    for (auto result = stack->end() - op.schema().returns().size(); result != stack->end(); ++result)
        change_tensors(*result, [&](const at::Tensor& tensor) { return views.result_for(tensor, device); });
    views.publish_writes();
}

}  // namespace toprope::pytorch
