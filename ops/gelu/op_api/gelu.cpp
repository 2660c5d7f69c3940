#include "aclnnop/aclnn_gelu.h"
#include "aclnnop/aclnn_gelu_v2.h"
#include "ops/common/op_api/builder.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

aclnnStatus aclnnGeluGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* workspaceSize,
                                      aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor x = builder.input(self, "self");
        const Output y = builder.output(out, "out");
        require_type(x, "self", kFloats);
        require_same_type(y, x);
        builder.run("Gelu", {{{x}}}, {y});
    });
}
TOPROPE_SECOND_PHASE(aclnnGelu)

aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor* x, int64_t approximate, aclTensor* y, uint64_t* workspaceSize,
                                        aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor input = builder.input(x, "x");
        const Output output = builder.output(y, "y");
        require_type(input, "x", kFloats);
        require_same_type(output, input);
        require(approximate == 0 || approximate == 1, "approximate is {}; it must be 0 or 1", approximate);
        builder.run("Gelu", {{{input}}, {}, {{"approximate", approximate == 0 ? "none" : "tanh"}}}, {output});
    });
}
TOPROPE_SECOND_PHASE(aclnnGeluV2)
