#include "aclnnop/aclnn_softmax.h"
#include "ops/common/op_api/builder.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

aclnnStatus aclnnSoftmaxGetWorkspaceSize(const aclTensor* self, int64_t dim, aclTensor* out, uint64_t* workspaceSize,
                                         aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const Tensor x = builder.input(self, "self");
        const Output y = builder.output(out, "out");
        require_type(x, "self", kFloats);
        require_type(y.tensor, "out", kFloats);
        const Tensor widened = builder.converted(x, promoted(x.type, y.tensor.type));
        builder.run("SoftmaxV2", {{{widened}}, {}, {{"axes", Dims{dim}}}}, {y});
    });
}
TOPROPE_SECOND_PHASE(aclnnSoftmax)
