#include "ops/common/op_api/builder.h"

#include <algorithm>

namespace toprope::operators::built_in {
namespace {

constexpr size_t kMostDims = 8;

const Tensor& checked(const Tensor& tensor, const char* name) {
    require(tensor.shape.size() <= kMostDims, "'{}' has {} dimensions; the most is {}", name, tensor.shape.size(),
            kMostDims);
    require(is_plain(tensor.format), "'{}' has the format {}; it must be ND", name, format_name(tensor.format));
    return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter): callers copy it at once
}

}  // namespace

Category category_of(ge::DataType type) {
    switch (type) {
        case ge::DT_BOOL: return Category::Bool;
        case ge::DT_INT8:
        case ge::DT_INT16:
        case ge::DT_INT32:
        case ge::DT_INT64:
        case ge::DT_UINT8:
        case ge::DT_UINT16:
        case ge::DT_UINT32:
        case ge::DT_UINT64: return Category::Integer;
        case ge::DT_FLOAT16:
        case ge::DT_BF16:
        case ge::DT_FLOAT:
        case ge::DT_DOUBLE: return Category::Float;
        default: return Category::Other;
    }
}

// Documented: the higher category, then the wider type. Two of one width meet in the next wider.
ge::DataType promoted(ge::DataType a, ge::DataType b) {
    const auto order = [](ge::DataType type) { return std::pair(category_of(type), ge::GetSizeByDataType(type)); };
    if (a == b || order(a) != order(b)) return order(a) < order(b) ? b : a;
    return category_of(a) == Category::Float ? ge::DT_FLOAT : ge::DT_INT16;
}

std::string text_of(const Dims& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

void require_type(const Tensor& tensor, std::string_view name, std::span<const ge::DataType> types) {
    if (std::ranges::count(types, tensor.type) != 0) return;
    std::vector<const char*> names(types.size());
    std::ranges::transform(types, names.begin(), type_name);
    require(false, "'{}' is {}; it must be one of {}", name, type_name(tensor.type), fmt::join(names, ", "));
}

Tensor Builder::input(const aclTensor* tensor, const char* name) { return checked(executor.input(tensor, name), name); }

Output Builder::output(const aclTensor* tensor, const char* name) {
    return {checked(executor.output(tensor, name), name), name};
}

std::vector<Tensor> Builder::optional_input(const aclTensor* tensor, const char* name) {
    return tensor != nullptr ? std::vector{input(tensor, name)} : std::vector<Tensor>();
}

std::optional<Output> Builder::optional_output(const aclTensor* tensor, const char* name) {
    return tensor != nullptr ? std::optional(output(tensor, name)) : std::nullopt;
}

OperatorCall Builder::infer(const char* type, OperatorCall call) const {
    try {
        find_built_in(type).infer(call);
    } catch (runtime::Refusal& refusal) {
        if (refusal.status == ACLNN_ERR_INNER_INFERSHAPE_ERROR) refusal.status = bad_input_status;
        throw;
    }
    return call;
}

Tensor Builder::launch(const char* type, OperatorCall call, const std::vector<std::optional<Output>>& places) {
    std::vector<std::pair<Output, Tensor>> conversions;
    for (size_t i = 0; i < call.outputs.size(); ++i) {
        Tensor& result = call.outputs[i].front();
        const Output* const place = i < places.size() && places[i] ? &*places[i] : nullptr;
        if (place != nullptr) require_shape(*place, result.shape);
        const bool is_direct = place != nullptr && place->tensor.type == result.type;
        result = is_direct ? place->tensor : executor.temporary(result.type, result.shape);
        if (place != nullptr && !is_direct) conversions.emplace_back(*place, result);
    }
    Tensor first = call.outputs.front().front();
    executor.add(find_built_in(type), std::move(call));
    for (const auto& [place, result] : conversions) store(place, result);
    return first;
}

Tensor Builder::converted(const Tensor& tensor, ge::DataType type) {
    if (tensor.type == type) return tensor;
    Tensor result = executor.temporary(type, tensor.shape);
    store({result, ""}, tensor);
    return result;
}

void Builder::store(const Output& place, const Tensor& result) {
    require_shape(place, result.shape);
    if (place.tensor.type == result.type) return executor.copy(place.tensor, result);
    executor.add(find_built_in("Cast"), {{{result}}, {{place.tensor}}, {{"dst_type", place.tensor.type}}});
}

void Builder::fill(const Output& place, const Dims& shape, double value) {
    require_shape(place, shape);
    const Scalar element = Scalar::of(ge::DT_DOUBLE, value).converted(place.tensor.type);
    executor.copy(place.tensor, Tensor::constant(element.type, {}, element.bytes).viewed(shape, Dims(shape.size(), 0)));
}

void Builder::require_shape(const Output& place, const Dims& shape) const {
    if (place.tensor.shape != shape) {
        runtime::refuse(bad_output_status, "'{}' has the shape {}, and the result has {}", place.name,
                        text_of(place.tensor.shape), text_of(shape));
    }
}

aclnnStatus prepare(const char* call, uint64_t* workspace_size, aclOpExecutor** executor,
                    const std::function<void(Builder&)>& build) {
    return first_phase(call, workspace_size, executor, [&](Executor& target) {
        Builder builder(target);
        build(builder);
    });
}

}  // namespace toprope::operators::built_in
