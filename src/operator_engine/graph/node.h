// What lies behind ge::Operator and ge::Graph: a graph as the user is building it.
#pragma once

#include "graph/graph.h"
#include "operator_engine/graph/binding.h"

namespace toprope::graph {

using NodePtr = std::shared_ptr<Node>;

// An output of a node. It is looked up when the graph is added, since dynamic outputs may be made after the edge.
struct Source {
    NodePtr node{};
    std::string name{};
    int64_t index = -1;  // with neither, the node's only output

    // The position among the node's output tensors.
    size_t position() const;
};

// One tensor.
struct Slot {
    Source source{};
    std::optional<ge::TensorDesc> desc{};
};

// A declared input or output.
struct Connector {
    std::string name;
    Presence presence;
    std::vector<Slot> slots;

    std::string name_of(size_t item) const {
        return presence == Presence::Dynamic ? name + std::to_string(item) : name;
    }
};

struct Setting {
    Value value{};
    bool is_declared = false;
    bool was_set = false;
};

struct Node {
    std::string name{};
    std::string type{};
    std::vector<Connector> inputs{};
    std::vector<Connector> outputs{};
    std::map<std::string, Setting> attributes{};
    std::vector<NodePtr> after{};
    std::vector<std::weak_ptr<Node>> consumers{};
    std::string first_error{};
    std::vector<std::string> declared_attributes{};  // in the prototype's order

    std::string title() const { return fmt::format("node '{}' ({})", name, type); }
    // The nodes that must run first.
    std::vector<NodePtr> predecessors() const;
};

struct Outline {
    std::string name{};
    std::vector<NodePtr> inputs{};
    std::vector<Source> outputs{};  // one without a name or an index stands for all the outputs of its node
    std::vector<NodePtr> targets{};
    std::vector<NodePtr> added{};

    // Everything that is connected to those, in either direction.
    std::vector<NodePtr> nodes() const;
};

struct Access {
    static const NodePtr& node(const ge::Operator& op) { return op.node_; }
    static const Outline& outline(const ge::Graph& graph) { return *graph.outline_; }
    static ge::Operator handle(NodePtr node) {
        ge::Operator op;
        op.node_ = std::move(node);
        return op;
    }
};

size_t tensor_count(const std::vector<Connector>& connectors);
// Whether the type is one of graph/array_ops.h.
bool needs_no_kernel(std::string_view type);
Json json_of(const Value& value);

}  // namespace toprope::graph
