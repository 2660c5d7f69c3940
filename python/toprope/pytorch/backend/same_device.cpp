// PyTorch's rule that an operator's tensors share one device. The exceptions are those that it makes for CUDA.
#include <set>
#include <string>

#include "backend.h"

namespace toprope::pytorch {
namespace {

// The same for an operator and its in-place form.
std::string family_of(const c10::OperatorName& name) {
    return name.name.substr(0, name.name.find_last_not_of('_') + 1);
}

// Whether a CPU tensor without dimensions serves as a number. Not every form of an operator has the tag that says so.
bool takes_cpu_numbers(const c10::OperatorHandle& op) {
    static const std::set<std::string> kFamilies = [] {
        std::set<std::string> families;
        for (const char* name :
             {"floor_divide", "heaviside", "where", "masked_fill", "__lshift", "__rshift", "__ilshift", "__irshift",
              "mse_loss", "smooth_l1_loss", "huber_loss", "_fused_adam", "_fused_adamw", "_fused_sgd"})
            families.insert(std::string("aten::") + name);
        for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
            const auto known = c10::Dispatcher::singleton().findSchema(name);
            if (known && known->hasTag(at::Tag::pointwise)) families.insert(family_of(name));
        }
        families.erase("aten::equal");  // it has the tag, but compares whole tensors
        return families;
    }();
    return kFamilies.count(family_of(op.operator_name())) != 0;
}

// What these operators write into their first argument, they fetch from any device.
bool is_fetched(const c10::OperatorHandle& op, const c10::Argument& parameter, const at::Tensor& tensor) {
    const std::string family = family_of(op.operator_name());
    if (family == "aten::bernoulli") return parameter.name() == "p";
    return tensor.dim() == 0 && (parameter.name() == "value" || parameter.name() == "values") &&
           (family == "aten::fill" || family == "aten::index_fill" || family == "aten::_index_put_impl");
}

template <class Visit>
void for_each_tensor(const c10::OperatorHandle& op, const torch::jit::Stack& stack, Visit visit) {
    const std::vector<c10::Argument>& parameters = op.schema().arguments();
    const c10::ArrayRef<c10::IValue> arguments = torch::jit::last(stack, parameters.size());
    for (size_t index = 0; index < parameters.size(); ++index) {
        const c10::IValue& argument = arguments[index];
        for (const c10::IValue& item : argument.isList() ? argument.toListRef() : arguments.slice(index, 1)) {
            if (item.isTensor() && item.toTensor().defined()) visit(parameters[index], item.toTensor());
        }
    }
}

bool is_excused(const c10::OperatorHandle& op, const c10::Argument& parameter, const at::Tensor& tensor) {
    if (parameter.alias_info() != nullptr && parameter.alias_info()->isWrite()) return false;
    if (tensor.unsafeGetTensorImpl()->is_wrapped_number() || is_fetched(op, parameter, tensor)) return true;
    const bool is_index = *parameter.type() == *c10::ListType::ofOptionalTensors() && parameter.name() == "indices";
    return tensor.is_cpu() && (is_index || (tensor.dim() == 0 && takes_cpu_numbers(op)));
}

}  // namespace

void require_device(c10::Device device, const at::Tensor& tensor, const std::string& op, const std::string& argument) {
    TORCH_CHECK(tensor.device() == device,
                "Expected all tensors to be on the same device, but found at least two devices, ", device, " and ",
                tensor.device(), "! (when checking argument for argument ", argument, " in method ", op, ")");
}

std::optional<c10::Device> common_device(const c10::OperatorHandle& op, const torch::jit::Stack& stack) {
    std::optional<c10::Device> common;
    for_each_tensor(op, stack, [&](const c10::Argument& parameter, const at::Tensor& tensor) {
        if (common == tensor.device() || is_excused(op, parameter, tensor)) return;
        if (common) require_device(*common, tensor, op.operator_name().name, parameter.name());
        common = tensor.device();
    });
    return common;
}

}  // namespace toprope::pytorch
