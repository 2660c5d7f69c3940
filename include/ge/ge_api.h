// Running graphs. A call that fails returns FAILED, and GEGetErrorMsgV2 says why. Usable from C++11.
#pragma once

#include "ge/ge_api_types.h"
#include "graph/graph.h"

namespace toprope {
namespace graph {

struct Graphs;

}  // namespace graph
}  // namespace toprope

namespace ge {

TOPROPE_GRAPH_API Status GEInitialize(const toprope::graph::Options& options);
TOPROPE_GRAPH_API Status GEFinalize();
// The calling thread's messages since it last asked.
TOPROPE_GRAPH_API AscendString GEGetErrorMsgV2();
TOPROPE_GRAPH_API AscendString GEGetWarningMsgV2();
inline std::string GEGetErrorMsg() { return GEGetErrorMsgV2().GetString(); }
inline std::string GEGetWarningMsg() { return GEGetWarningMsgV2().GetString(); }

class TOPROPE_GRAPH_API Session {
    using Options = toprope::graph::Options;

public:
    explicit Session(const Options& options);

    // Checks the graph and copies it, so later changes to its nodes have no effect.
    Status AddGraph(uint32_t id, const Graph& graph, const Options& options = Options());
    Status AddGraphWithCopy(uint32_t id, const Graph& graph) { return AddGraph(id, graph); }
    Status RemoveGraph(uint32_t id);
    bool IsGraphNeedRebuild(uint32_t id);
    // These infer and tile without running. CompileGraph takes the shapes from the Data nodes.
    Status BuildGraph(uint32_t id, const std::vector<Tensor>& inputs);
    Status CompileGraph(uint32_t id);
    Status RunGraph(uint32_t id, const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs);
    // Calls back before it returns.
    Status RunGraphAsync(uint32_t id, const std::vector<Tensor>& inputs, const RunAsyncCallback& callback);

    TOPROPE_GRAPH_MISSING(RunGraphWithStreamAsync)
    TOPROPE_GRAPH_MISSING(ExecuteGraphWithStreamAsync)
    TOPROPE_GRAPH_MISSING(LoadGraph)
    TOPROPE_GRAPH_MISSING(GetVariables)
    TOPROPE_GRAPH_MISSING(GetCompiledGraphSummary)

private:
    std::shared_ptr<toprope::graph::Graphs> graphs_;
};

}  // namespace ge
