#include "aclnnop/aclnn_cast.h"
#include "ops/common/op_api/builder.h"

using namespace toprope::operators;            // NOLINT(google-build-using-namespace)
using namespace toprope::operators::built_in;  // NOLINT(google-build-using-namespace)

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* self, aclDataType dtype, aclTensor* out, uint64_t* workspaceSize,
                                      aclOpExecutor** executor) {
    return prepare(__func__, workspaceSize, executor, [&](Builder& builder) {
        const auto x = builder.input(self, "self");
        const Output y = builder.output(out, "out");
        require_type(x, "self", kNumbers);
        require_type(y.tensor, "out", kNumbers);
        const auto type = static_cast<ge::DataType>(dtype);
        require(y.tensor.type == type, "'out' is {}, and 'dtype' is {}", toprope::type_name(y.tensor.type),
                toprope::type_name(type));
        builder.store(y, x);
    });
}
TOPROPE_SECOND_PHASE(aclnnCast)
