// The two-phase aclnn functions of an operator.
#pragma once

#include "operators/model/definition.h"

namespace toprope::builder {

struct AclnnSource {
    std::string header;
    std::string definitions;  // C, to follow toprope/operators.h and a declaration of __dso_handle
};

AclnnSource aclnn_source(const operators::Definition& definition);

}  // namespace toprope::builder
