#include <algorithm>
#include <cmath>

#include "aclnnop/aclnn_layer_norm.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "ops/common/op_api/builder.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

namespace {

// Documented: 0 is precise, 1 fast, and 2 stays in half. All three compute in float here.
void layer_norm(Builder& builder, const aclTensor* input, const aclIntArray* normalized_shape, const aclTensor* weight,
                const aclTensor* bias, double eps, aclTensor* out, aclTensor* mean, aclTensor* rstd, int32_t mode) {
    const Tensor x = builder.input(input, "input");
    const Dims& normalised = needed(normalized_shape, "normalizedShape");
    const Output y = builder.output(out, "out");
    const Tensors inputs{{x}, builder.optional_input(weight, "weight"), builder.optional_input(bias, "bias")};
    const std::vector<std::optional<Output>> outputs{y, builder.optional_output(mean, "meanOut"),
                                                     builder.optional_output(rstd, "rstdOut")};
    require_type(x, "input", kFloats);
    require_same_type(y, x);
    for (const std::optional<Output>& output : outputs) {
        if (output) require_type(output->tensor, output->name, kFloats);
    }
    const int64_t axis = std::ssize(x.shape) - std::ssize(normalised);
    require(!normalised.empty() && axis >= 0 && std::ranges::equal(std::span(x.shape).subspan(axis), normalised),
            "normalizedShape is {}; it must be one or more of the last dimensions of the input, {}",
            text_of(normalised), text_of(x.shape));
    require(mode >= 0 && mode <= 2, "implMode is {}; it must be 0, 1 or 2", mode);
    for (const std::vector<Tensor>& given : inputs)
        require(mode != 2 || given.empty() || given[0].type == ge::DT_FLOAT16, "implMode 2 takes only DT_FLOAT16");

    const OperatorCall call = builder.infer("LayerNormV3", {inputs, {}, {{"begin_norm_axis", axis}, {"epsilon", eps}}});
    if (x.elements() != 0) {
        builder.launch("LayerNormV3", call, outputs);
        return;
    }
    // Assumed: empty rows have PyTorch's statistics, a mean of 0 and an rstd of NaN.
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i]) builder.fill(*outputs[i], call.outputs[i][0].shape, i == 2 ? NAN : 0);
    }
}

}  // namespace

aclnnStatus aclnnLayerNormGetWorkspaceSize(const aclTensor* input, const aclIntArray* normalizedShape,
                                           const aclTensor* weightOptional, const aclTensor* biasOptional, double eps,
                                           aclTensor* out, aclTensor* meanOutOptional, aclTensor* rstdOutOptional,
                                           uint64_t* workspaceSize, aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        layer_norm(builder, input, normalizedShape, weightOptional, biasOptional, eps, out, meanOutOptional,
                   rstdOutOptional, 0);
    });
}
TOPROPE_SECOND_PHASE(aclnnLayerNorm)

aclnnStatus aclnnLayerNormWithImplModeGetWorkspaceSize(const aclTensor* input, const aclIntArray* normalizedShape,
                                                       const aclTensor* weightOptional, const aclTensor* biasOptional,
                                                       double eps, aclTensor* out, aclTensor* meanOutOptional,
                                                       aclTensor* rstdOutOptional, int32_t implMode,
                                                       uint64_t* workspaceSize, aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        layer_norm(builder, input, normalizedShape, weightOptional, biasOptional, eps, out, meanOutOptional,
                   rstdOutOptional, implMode);
    });
}
TOPROPE_SECOND_PHASE(aclnnLayerNormWithImplMode)

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* gamma, double epsilon,
                                         const aclTensor* yOut, const aclTensor* rstdOut, uint64_t* workspaceSize,
                                         aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor input = builder.input(x, "x");
        const Tensor scale = builder.input(gamma, "gamma");
        const Output y = builder.output(yOut, "yOut");
        const Output rstd = builder.output(rstdOut, "rstdOut");
        require_type(input, "x", kFloats);
        require_same_type(y, input);
        require_type(rstd.tensor, "rstdOut", {kFloats, 1});
        builder.bad_input_status = builder.bad_output_status = ACLNN_ERR_INNER_TILING_ERROR;  // documented
        builder.run("RmsNorm", {{{input}, {scale}}, {}, {{"epsilon", epsilon}}}, {y, rstd});
    });
}
TOPROPE_SECOND_PHASE(aclnnRmsNorm)
