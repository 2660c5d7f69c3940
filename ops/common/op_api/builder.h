// What the aclnn functions of the built-in operators share. They check their arguments as documented, convert types,
// and leave the shapes and the work to the operator's host code and kernel.
#pragma once

#include "operator_engine/executor.h"

namespace toprope::operators::built_in {

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!holds) runtime::refuse(ACLNN_ERR_PARAM_INVALID, format, std::forward<Arguments>(arguments)...);
}

template <class T>
const T& needed(const T* pointer, std::string_view name) {
    if (pointer == nullptr) runtime::refuse(ACLNN_ERR_PARAM_NULLPTR, "'{}' is null", name);
    return *pointer;
}

// In this order a result converts to a later one, and never to an earlier one.
enum class Category : uint8_t { Bool, Integer, Float, Other };
Category category_of(ge::DataType type);
// The type in which two tensors are combined.
ge::DataType promoted(ge::DataType a, ge::DataType b);

std::string text_of(const Dims& shape);
void require_type(const Tensor& tensor, std::string_view name, std::span<const ge::DataType> types);
inline constexpr ge::DataType kFloats[] = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
// What Cast takes.
inline constexpr ge::DataType kNumbers[] = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16,  ge::DT_INT64, ge::DT_INT32,
                                            ge::DT_INT16, ge::DT_INT8,    ge::DT_UINT8, ge::DT_BOOL};

// A caller's argument that is checked against it and written, in whatever type it has.
struct Output {
    Tensor tensor;
    const char* name;
};

inline void require_same_type(const Output& out, const Tensor& input) {
    require(out.tensor.type == input.type, "'{}' is {}, and the input is {}", out.name,
            toprope::type_name(out.tensor.type), toprope::type_name(input.type));
}

class Builder {
public:
    explicit Builder(Executor& target) : executor(target) {}

    // These refuse null, more than eight dimensions, and formats that are not in the order of their shape.
    Tensor input(const aclTensor* tensor, const char* name);
    Output output(const aclTensor* tensor, const char* name);
    std::vector<Tensor> optional_input(const aclTensor* tensor, const char* name);
    std::optional<Output> optional_output(const aclTensor* tensor, const char* name);

    // Gives a call its outputs' shapes and types, without memory.
    OperatorCall infer(const char* type, OperatorCall call) const;
    // Runs an inferred call. A result that is not given a place goes to a temporary. Returns the first.
    Tensor launch(const char* type, OperatorCall call, const std::vector<std::optional<Output>>& places = {});
    Tensor run(const char* type, OperatorCall call, const std::vector<std::optional<Output>>& places = {}) {
        return launch(type, infer(type, std::move(call)), places);
    }

    Tensor converted(const Tensor& tensor, ge::DataType type);
    void store(const Output& place, const Tensor& result);
    void fill(const Output& place, const Dims& shape, double value);
    void require_shape(const Output& place, const Dims& shape) const;

    Executor& executor;
    // For a shape that inference refuses, or an output's that differs from it. Some functions document another.
    aclnnStatus bad_input_status = ACLNN_ERR_PARAM_INVALID;
    aclnnStatus bad_output_status = ACLNN_ERR_PARAM_INVALID;
};

aclnnStatus prepare(const char* call, uint64_t* workspace_size, aclOpExecutor** executor,
                    const std::function<void(Builder&)>& build);

}  // namespace toprope::operators::built_in

// The second phase is the same for all.
#define TOPROPE_SECOND_PHASE(name)                                                                           \
    aclnnStatus name(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) { \
        return toprope::operators::second_phase(#name, workspace, workspaceSize, executor, stream,           \
                                                __builtin_return_address(0));                                \
    }
