// Writing graphs to files.
#pragma once

#include "ge/ge_api_types.h"
#include "graph/graph.h"

namespace ge {

struct ModelBufferData {
    std::shared_ptr<uint8_t> data;
    uint64_t length = 0;
};

// Writes the nodes and their connections as JSON, to the first `length` characters of `file` and ".txt".
TOPROPE_GRAPH_API graphStatus aclgrphDumpGraph(const Graph& graph, const char* file, size_t length);

TOPROPE_GRAPH_MISSING(aclgrphBuildInitialize)
TOPROPE_GRAPH_MISSING(aclgrphBuildModel)
TOPROPE_GRAPH_MISSING(aclgrphSaveModel)
TOPROPE_GRAPH_MISSING(aclgrphBuildFinalize)

}  // namespace ge
