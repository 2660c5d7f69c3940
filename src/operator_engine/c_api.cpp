// toprope/operators.h: named arguments become an OperatorCall.
#include "operator_engine/executor.h"
#include "runtime/caller.h"
#include "toprope/operators.h"

namespace toprope::operators {
namespace {

using runtime::refuse;

template <class T>
const T& as(const topropeArgument& argument) {
    return *static_cast<const T*>(argument.value);
}

Json attribute_of(const topropeArgument& argument) {
    switch (argument.kind) {
        case TOPROPE_INT64: return as<int64_t>(argument);
        case TOPROPE_DOUBLE: return as<double>(argument);
        case TOPROPE_BOOL: return as<bool>(argument);
        case TOPROPE_STRING: return &as<char>(argument);
        case TOPROPE_INT_ARRAY: return as<std::vector<int64_t>>(argument);
        case TOPROPE_FLOAT_ARRAY: return as<std::vector<float>>(argument);
        case TOPROPE_BOOL_ARRAY: return as<std::vector<uint8_t>>(argument);
        default: refuse(ACLNN_ERR_PARAM_INVALID, "the attribute '{}' is given a tensor or a scalar", argument.name);
    }
}

// An input that the caller holds on the host.
struct HostValues {
    std::vector<Scalar> items;
    ge::DataType type;
    bool is_list;

    Tensor as_tensor(ge::DataType to) const {
        std::string bytes;
        for (const Scalar& item : items) bytes += item.converted(to).bytes;
        return Tensor::constant(to, is_list ? Dims{std::ssize(items)} : Dims{}, bytes);
    }
};

template <class Array>
HostValues values_in(const Array& array, ge::DataType type) {
    HostValues values{{}, type, true};
    for (const auto item : array) values.items.push_back(Scalar::of(type, item));
    return values;
}

HostValues values_of(const topropeArgument& argument, ge::DataType declared) {
    switch (argument.kind) {
        case TOPROPE_INT_ARRAY: return values_in(as<aclIntArray>(argument), ge::DT_INT64);
        case TOPROPE_FLOAT_ARRAY: return values_in(as<aclFloatArray>(argument), ge::DT_FLOAT);
        case TOPROPE_BOOL_ARRAY: return values_in(as<aclBoolArray>(argument), ge::DT_BOOL);
        case TOPROPE_SCALAR: return {{as<aclScalar>(argument)}, as<aclScalar>(argument).type, false};
        case TOPROPE_SCALAR_LIST: break;
        default: refuse(ACLNN_ERR_PARAM_INVALID, "the input '{}' is given an attribute's value", argument.name);
    }
    HostValues values{{}, declared, true};
    for (const aclScalar* item : as<aclScalarList>(argument)) {
        if (item == nullptr) refuse(ACLNN_ERR_PARAM_NULLPTR, "an item of '{}' is null", argument.name);
        values.items.push_back(*item);
        values.type = values.items.front().type;
    }
    return values;
}

size_t index_of(const Definition& definition, const std::vector<Parameter>& parameters, std::string_view name) {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found == parameters.end()) refuse(ACLNN_ERR_PARAM_INVALID, "{} declares no such '{}'", definition.type, name);
    return static_cast<size_t>(found - parameters.begin());
}

OperatorCall call_of(const Definition& definition, std::span<const topropeArgument> arguments, Executor& executor) {
    OperatorCall call{Tensors(definition.inputs.size()), Tensors(definition.outputs.size())};
    std::map<size_t, HostValues> on_host;
    for (const topropeArgument& argument : arguments) {
        if (argument.name == nullptr) refuse(ACLNN_ERR_PARAM_NULLPTR, "an argument has no name");
        if (argument.value == nullptr) continue;
        if (argument.role == TOPROPE_ATTRIBUTE) {
            call.attributes[argument.name] = attribute_of(argument);
            continue;
        }
        const bool is_input = argument.role == TOPROPE_INPUT;
        const size_t index = index_of(definition, is_input ? definition.inputs : definition.outputs, argument.name);
        std::vector<Tensor>& tensors = (is_input ? call.inputs : call.outputs)[index];
        if (argument.kind == TOPROPE_TENSOR) {
            const aclTensor* const tensor = &as<aclTensor>(argument);
            tensors = {is_input ? executor.input(tensor, argument.name) : executor.output(tensor, argument.name)};
        } else if (argument.kind == TOPROPE_TENSOR_LIST) {
            const auto& list = as<aclTensorList>(argument);
            tensors = is_input ? executor.input(list, argument.name) : executor.output(list, argument.name);
        } else if (is_input) {
            on_host.emplace(index, values_of(argument, definition.inputs[index].types.front()));
        } else {
            refuse(ACLNN_ERR_PARAM_INVALID, "the output '{}' must be a tensor or a list of them", argument.name);
        }
    }
    for (const auto& [index, values] : on_host) {
        const Parameter& input = definition.inputs[index];
        ge::DataType type = input.converts_to.value_or(values.type);
        if (!input.converts_like.empty()) {
            const std::vector<Tensor>& like = call.inputs[index_of(definition, definition.inputs, input.converts_like)];
            if (!like.empty()) type = like.front().type;
        }
        call.inputs[index] = {values.as_tensor(type)};
    }
    // An input that is updated in place is one argument, so moving either side moves both.
    for (size_t i = 0; i < call.outputs.size(); ++i) {
        const auto updated = std::ranges::find(definition.inputs, definition.outputs[i].name, &Parameter::name);
        if (updated != definition.inputs.end() && call.outputs[i].empty())
            call.outputs[i] = call.inputs[updated - definition.inputs.begin()];
    }
    return call;
}

// Documented: one input's AutoContiguous covers them all. Assumed: it covers the outputs too.
void check_strides(const Definition& definition, const OperatorCall& call) {
    if (std::ranges::any_of(definition.inputs, &Parameter::auto_contiguous)) return;
    for (const auto& [parameters, given] :
         {std::pair(&definition.inputs, &call.inputs), std::pair(&definition.outputs, &call.outputs)}) {
        for (size_t i = 0; i < given->size(); ++i) {
            const Parameter& parameter = (*parameters)[i];
            if (parameter.auto_contiguous || parameter.ignores_strides ||
                std::ranges::all_of((*given)[i], &Tensor::is_contiguous))
                continue;
            refuse(ACLNN_ERR_PARAM_INVALID,
                   "'{}' of {} is not contiguous; pass a copy, or declare it with AutoContiguous", parameter.name,
                   definition.type);
        }
    }
}

Json describe(const std::vector<Parameter>& parameters) {
    constexpr std::array kPresence = {"", "optional", "required", "dynamic"};
    Json list = Json::array();
    for (const Parameter& parameter : parameters) {
        Json are_plain = Json::array();
        for (const ge::Format format : parameter.formats) are_plain.push_back(is_plain(format));
        list.push_back({{"name", parameter.name},
                        {"presence", kPresence.at(static_cast<size_t>(parameter.presence))},
                        {"types", parameter.types},
                        {"formats", parameter.formats},
                        {"formats_are_plain", are_plain},
                        {"has_computed_shape", parameter.has_computed_shape},
                        {"is_scalar", parameter.scalar != ScalarForm::None},
                        {"depends_on_values", parameter.depends_on_values}});
    }
    return list;
}

const char* answer(const char* call, const std::function<Json()>& make) {
    thread_local std::string text;
    const auto body = [&] { text = make().dump(-1, ' ', false, Json::error_handler_t::replace); };
    return runtime::acl_call(call, body) == ACL_SUCCESS ? text.c_str() : nullptr;
}

std::string text_of(const char* text) {
    if (text == nullptr) refuse(ACLNN_ERR_PARAM_NULLPTR, "the name is null");
    return text;
}

}  // namespace
}  // namespace toprope::operators

using namespace toprope::operators;  // NOLINT(google-build-using-namespace)

aclnnStatus topropeLoadPackage(const char* folder) {
    return toprope::runtime::acl_call(__func__, [&] { load_package(text_of(folder)); });
}

void topropeEmbedPackage(const void* archive, size_t bytes) {
    embed_package({static_cast<const char*>(archive), bytes});
}

const char* topropeListOperators() {
    return answer(__func__, [] { return Json(operator_types()); });
}

const char* topropeDescribeLibrary(const char* path) {
    return answer(__func__, [&] { return describe_library(text_of(path)); });
}

const char* topropeDescribeOperator(const char* type) {
    return answer(__func__, [&] {
        const Definition& definition = find_operator(text_of(type)).definition;
        Json attributes = Json::array();
        for (const Attribute& attribute : definition.attributes) {
            attributes.push_back({{"name", attribute.name},
                                  {"kind", attribute.kind},
                                  {"is_required", attribute.is_required},
                                  {"default", attribute.default_value}});
        }
        return Json{{"type", definition.type},
                    {"chips", definition.families},
                    {"inputs", describe(definition.inputs)},
                    {"outputs", describe(definition.outputs)},
                    {"attributes", attributes}};
    });
}

const char* topropeInferOutputs(const char* type, const topropeArgument* arguments, size_t count) {
    return answer(__func__, [&] {
        const Operator& op = find_operator(text_of(type));
        Executor unused;
        OperatorCall call = call_of(op.definition, {arguments, count}, unused);
        op.infer(call);
        Json outputs = Json::array();
        for (const std::vector<Tensor>& tensors : call.outputs) {
            Json& list = outputs.emplace_back(Json::array());
            for (const Tensor& tensor : tensors) list.push_back({{"shape", tensor.shape}, {"type", tensor.type}});
        }
        return outputs;
    });
}

aclnnStatus topropePrepareOperator(const void* library, const char* type, const topropeArgument* arguments,
                                   size_t count, uint64_t* workspaceSize, aclOpExecutor** executor) {
    const std::string name = fmt::format("aclnn{}GetWorkspaceSize", type != nullptr ? type : "");
    return first_phase(name.c_str(), workspaceSize, executor, [&](Executor& steps) {
        const Operator& op = find_operator(text_of(type), library);
        OperatorCall call = call_of(op.definition, {arguments, count}, steps);
        check_strides(op.definition, call);
        steps.add(op, std::move(call));
    });
}

// The generated functions jump here, so the return address is in the user's code.
aclnnStatus topropeRunExecutor(const char* call, void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                               aclrtStream stream) {
    return second_phase(call != nullptr ? call : __func__, workspace, workspaceSize, executor, stream, TOPROPE_CALLER);
}
