#include "aclnnop/aclnn_gelu_mul.h"
#include "ops/common/op_api/builder.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

aclnnStatus aclnnGeluMulGetWorkspaceSize(const aclTensor* input, char* approximateOptional, const aclTensor* out,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor x = builder.input(input, "input");
        const Output y = builder.output(out, "out");
        require_type(x, "input", kFloats);
        require_same_type(y, x);
        // Assumed: the code that aclnnRmsNorm documents for the like.
        builder.bad_input_status = ACLNN_ERR_INNER_TILING_ERROR;
        const char* const mode = approximateOptional != nullptr ? approximateOptional : "none";
        builder.run("GeluMul", {{{x}}, {}, {{"approximate", mode}}}, {y});
    });
}
TOPROPE_SECOND_PHASE(aclnnGeluMul)
