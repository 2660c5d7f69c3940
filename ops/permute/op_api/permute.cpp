#include "aclnnop/aclnn_permute.h"
#include "ops/common/op_api/builder.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

aclnnStatus aclnnPermuteGetWorkspaceSize(const aclTensor* self, const aclIntArray* dims, aclTensor* out,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor x = builder.input(self, "self");
        const Dims& order = needed(dims, "dims");
        const Output y = builder.output(out, "out");
        require_same_type(y, x);
        builder.run("Permute", {{{x}}, {}, {{"order", order}}}, {y});
    });
}
TOPROPE_SECOND_PHASE(aclnnPermute)
