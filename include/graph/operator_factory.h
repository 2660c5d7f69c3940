// Nodes by the name of their type.
#pragma once

#include "graph/operator.h"

namespace ge {

struct TOPROPE_GRAPH_API OperatorFactory {
    // Empty if there is no such type.
    static Operator CreateOperator(toprope::graph::Name name, toprope::graph::Name type) {
        return IsExistOp(type) ? Operator(name, type) : Operator();
    }
    static bool IsExistOp(toprope::graph::Name type);
};

}  // namespace ge
