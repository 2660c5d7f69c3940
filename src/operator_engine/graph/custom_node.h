// A node whose type is a class that REG_AUTO_MAPPING_OP has registered.
#pragma once

#include <mutex>

#include "graph/custom_op.h"
#include "operator_engine/graph/node.h"

namespace toprope::graph {

class CustomNode {
public:
    // Gives a tensor its memory on the device.
    using Allocate = std::function<void(Tensor&)>;

    // Null if neither the program nor a library under ASCEND_CUSTOM_OPP_PATH has a class for the node's type.
    static std::shared_ptr<CustomNode> of(const Node& node);
    CustomNode(const Node& node, std::unique_ptr<ge::EagerExecuteOp> object);

    // Replaces `call.outputs` with what Execute allocates. Returns the workspaces, for its kernels may still be
    // running.
    std::vector<Tensor> execute(OperatorCall& call, const Allocate& allocate);

private:
    Definition definition_;  // the prototype, with the node's attributes as the defaults
    std::mutex mutex_;       // several threads may run one graph
    std::unique_ptr<ge::EagerExecuteOp> object_;
};

}  // namespace toprope::graph
