#include "aclnnop/aclnn_gemm.h"
#include "aclnnop/aclnn_matmul.h"
#include "ops/common/op_api/products.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

namespace {

Tensor transposed(Tensor matrices) {
    const size_t last = matrices.shape.size() - 1;
    std::swap(matrices.shape[last - 1], matrices.shape[last]);
    std::swap(matrices.strides[last - 1], matrices.strides[last]);
    return matrices.viewed(matrices.shape, matrices.strides);
}

// The same elements, with a dimension of 1 before the last `after`.

// A view that is a transposed matrix in memory needs no copy: the cube unit transposes as it loads.
OperatorCall product_of(Builder& builder, const Tensor& a, const Tensor& b, const Precision& precision) {
    OperatorCall call{.attributes = {{"enable_hf32", precision.uses_hf32}}};
    for (const auto& [matrices, attribute] : {std::pair(a, "adj_x1"), std::pair(b, "adj_x2")}) {
        const bool is_transposed = !matrices.is_contiguous() && transposed(matrices).is_contiguous();
        call.inputs.push_back({builder.converted(is_transposed ? transposed(matrices) : matrices, precision.type)});
        call.attributes[attribute] = is_transposed;
    }
    return builder.infer("BatchMatMul", std::move(call));
}

// The sums are rounded once, to the type of `out`.
void multiply(Builder& builder, OperatorCall call, const Output& out) {
    Tensor& result = call.outputs[0][0];
    if (call.inputs[0][0].elements() == 0) return builder.fill(out, result.shape, 0);
    if (out.tensor.type != result.type) result.type = ge::DT_FLOAT;
    builder.launch("BatchMatMul", std::move(call), {out});
}

void matmul(Builder& builder, Tensor a, Tensor b, Output out, int8_t math_type) {
    constexpr size_t kMostDims = 6;
    require_type(a, "self", kFloats);
    require_type(b, "mat2", kFloats);
    require_type(out.tensor, "out", kFloats);
    for (const Tensor* tensor : {&a, &b}) {
        require(!tensor->shape.empty() && tensor->shape.size() <= kMostDims,
                "an operand has {} dimensions; it must have 1 to {}", tensor->shape.size(), kMostDims);
    }
    // Documented for A2 and A3.
    require((a.type == ge::DT_BF16) == (b.type == ge::DT_BF16), "DT_BF16 does not mix with another type here");
    const bool is_row = a.shape.size() == 1;
    const bool is_column = b.shape.size() == 1;
    const ge::DataType type = promoted(a.type, b.type);
    // Documented: a product of two vectors ignores cubeMathType.
    const Precision precision(type, is_row && is_column ? int8_t{kKeepType} : math_type);
    OperatorCall call =
        product_of(builder, is_row ? with_unit_dim(a, 1) : a, is_column ? with_unit_dim(b, 0) : b, precision);

    Dims shape = call.outputs[0][0].shape;
    if (is_row) shape.erase(shape.end() - 2);
    if (is_column) shape.pop_back();
    // The reference gives the product of two vectors as a scalar, and its outputs one dimension at least.
    if (shape.empty() && out.tensor.shape == Dims{1}) out.tensor = out.tensor.viewed({});
    builder.require_shape(out, shape);
    if (is_column) out.tensor = with_unit_dim(out.tensor, 0);
    if (is_row) out.tensor = with_unit_dim(out.tensor, 1);
    multiply(builder, std::move(call), out);
}

// The steps between the product and the output are all in float.
void gemm(Builder& builder, const Tensor& a, const Tensor& b, const Tensor& c, float alpha, float beta,
          const Output& out, int8_t math_type) {
    OperatorCall call = product_of(builder, a, b, Precision(promoted(a.type, b.type), math_type));
    const Dims shape = call.outputs[0][0].shape;
    builder.require_shape(out, shape);
    require(builder.infer("Add", {{{c.viewed(shape)}, {c}}}).outputs[0][0].shape == shape,
            "'C' is {}, which does not broadcast to the product's {}", text_of(c.shape), text_of(shape));
    if (alpha == 1 && beta == 0) return multiply(builder, std::move(call), out);
    const Output sums{builder.executor.temporary(ge::DT_FLOAT, shape), "the product"};
    multiply(builder, std::move(call), sums);
    // Assumed: as in BLAS, a beta of 0 leaves C unread, NaNs and all.
    if (alpha != 1) builder.run("Muls", {{{sums.tensor}}, {}, {{"value", alpha}}}, {beta == 0 ? out : sums});
    if (beta != 0)
        builder.run("Add", {{{sums.tensor}, {builder.converted(c, ge::DT_FLOAT)}}, {}, {{"alpha", beta}}}, {out});
}

}  // namespace

aclnnStatus aclnnMatmulGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2, aclTensor* out,
                                        int8_t cubeMathType, uint64_t* workspaceSize, aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor a = builder.input(self, "self");
        const Tensor b = builder.input(mat2, "mat2");
        matmul(builder, a, b, builder.output(out, "out"), cubeMathType);
    });
}
TOPROPE_SECOND_PHASE(aclnnMatmul)

aclnnStatus aclnnGemmGetWorkspaceSize(const aclTensor* A, const aclTensor* B, const aclTensor* C, float alpha,
                                      float beta, int64_t transA, int64_t transB, aclTensor* out, int8_t cubeMathType,
                                      uint64_t* workspaceSize, aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor a = builder.input(A, "A");
        const Tensor b = builder.input(B, "B");
        const Tensor c = builder.input(C, "C");
        const Output y = builder.output(out, "out");
        require_type(a, "A", kFloats);
        require_type(b, "B", kFloats);
        require_type(c, "C", kFloats);
        require_type(y.tensor, "out", kFloats);
        require(a.shape.size() == 2 && b.shape.size() == 2, "'A' is {} and 'B' is {}; both must be matrices",
                text_of(a.shape), text_of(b.shape));
        gemm(builder, transA != 0 ? transposed(a) : a, transB != 0 ? transposed(b) : b, c, alpha, beta, y,
             cubeMathType);
    });
}
TOPROPE_SECOND_PHASE(aclnnGemm)
