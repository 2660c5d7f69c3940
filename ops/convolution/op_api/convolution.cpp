#include "aclnnop/aclnn_convolution.h"
#include "ops/common/op_api/products.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

namespace {

// In the order of NCHW. One dimension counts as the width.
Dims for_four_dims(const Dims& values, const char* name, size_t count) {
    require(values.size() == count, "'{}' has {} values, and needs {}", name, values.size(), count);
    return {1, 1, count == 2 ? values[0] : 1, values.back()};
}

// Top, bottom, left and right.
Dims pads_of(const Dims& padding, size_t count) {
    require(padding.size() == count || padding.size() == 2 * count, "'padding' has {} values, and needs {} or {}",
            padding.size(), count, 2 * count);
    if (count == 1) return {0, 0, padding.front(), padding.back()};
    return padding.size() == 4 ? padding : Dims{padding[0], padding[0], padding[1], padding[1]};
}

}  // namespace

aclnnStatus aclnnConvolutionGetWorkspaceSize(const aclTensor* input, const aclTensor* weight, const aclTensor* bias,
                                             const aclIntArray* stride, const aclIntArray* padding,
                                             const aclIntArray* dilation, bool transposed,
                                             const aclIntArray* /*outputPadding*/, int64_t groups, aclTensor* output,
                                             int8_t cubeMathType, uint64_t* workspaceSize, aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor x = builder.input(input, "input");
        const Tensor filter = builder.input(weight, "weight");
        std::vector<Tensor> shifts = builder.optional_input(bias, "bias");
        Output y = builder.output(output, "output");
        const size_t rank = x.shape.size();
        require(!transposed && rank != 5, "toprope does not implement transposed or 3-D convolutions yet");
        require((rank == 3 || rank == 4) && filter.shape.size() == rank && y.tensor.shape.size() == rank,
                "'input' is {}, 'weight' is {} and 'output' is {}; all must be NCL, or all NCHW", text_of(x.shape),
                text_of(filter.shape), text_of(y.tensor.shape));
        for (const auto& [tensor, name] : {std::pair(x, "input"), {filter, "weight"}, {y.tensor, "output"}}) {
            require_type(tensor, name, kFloats);
            require(tensor.format == ge::FORMAT_ND || tensor.format == (rank == 3 ? ge::FORMAT_NCL : ge::FORMAT_NCHW),
                    "'{}' has the format {}; it must be NCL or NCHW", name, toprope::format_name(tensor.format));
        }
        const Precision precision(promoted(x.type, filter.type), cubeMathType, kUseHf32);
        for (Tensor& shift : shifts) {
            require_type(shift, "bias", kFloats);
            require(shift.shape == Dims{filter.shape[0]}, "'bias' is {}, and there are {} output channels",
                    text_of(shift.shape), filter.shape[0]);
            if (shift.type != precision.type) shift = builder.converted(shift, ge::DT_FLOAT);
        }
        const auto as_nchw = [&](const Tensor& tensor) { return rank == 3 ? with_unit_dim(tensor, 1) : tensor; };
        y.tensor = as_nchw(y.tensor);
        builder.run("Conv2D",
                    {{{builder.converted(as_nchw(x), precision.type)},
                      {builder.converted(as_nchw(filter), precision.type)},
                      shifts},
                     {},
                     {{"strides", for_four_dims(needed(stride, "stride"), "stride", rank - 2)},
                      {"pads", pads_of(needed(padding, "padding"), rank - 2)},
                      {"dilations", for_four_dims(needed(dilation, "dilation"), "dilation", rank - 2)},
                      {"groups", groups},
                      {"enable_hf32", precision.uses_hf32}}},
                    {y});
    });
}
TOPROPE_SECOND_PHASE(aclnnConvolution)
