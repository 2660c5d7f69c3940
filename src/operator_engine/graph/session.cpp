// GEInitialize, sessions and their messages.
#include <mutex>
#include <utility>

#include "base/text.h"
#include "ge/ge_api.h"
#include "machine/report.h"
#include "operator_engine/graph/program.h"
#include "runtime/caller.h"
#include "runtime/context.h"

namespace toprope::graph {

struct Graphs {
    std::mutex mutex;
    std::map<uint32_t, std::shared_ptr<const Program>> by_id;

    std::shared_ptr<const Program> find(uint32_t id) {
        const std::scoped_lock lock(mutex);
        const auto found = by_id.find(id);
        if (found == by_id.end()) refuse(ACL_ERROR_INVALID_PARAM, "the session has no graph {}", id);
        return found->second;
    }
};

namespace {

std::mutex engine_mutex;
std::optional<int32_t> engine_device;  // while initialised
thread_local std::string warnings;

int32_t device_in_use() {
    const std::scoped_lock lock(engine_mutex);
    if (!engine_device) refuse(ACL_ERROR_UNINITIALIZE, "call GEInitialize first");
    return *engine_device;
}

void use_device(int32_t device) {
    if (const aclError status = aclrtSetDevice(device); status != ACL_SUCCESS)
        refuse(status, "ge.exec.deviceId is {}, which cannot be used", device);
}

// Any thread may run a graph, without a context of its own.
void need_context() {
    const int32_t device = device_in_use();
    try {
        runtime::current_context();
    } catch (const runtime::Refusal&) {
        use_device(device);
    }
}

template <class Body>
ge::Status ge_call(const char* call, Body body) {
    return runtime::acl_call(call, body) == ACL_SUCCESS ? ge::SUCCESS : ge::FAILED;
}

std::string option(const Options& options, const char* name, const char* otherwise) {
    const auto found = options.values.find(name);
    return found != options.values.end() ? found->second.GetString() : otherwise;
}

ge::Status run_graph(const char* call, Graphs& graphs, uint32_t id, const std::vector<ge::Tensor>& inputs,
                     std::vector<ge::Tensor>& outputs, const void* caller) {
    return ge_call(call, [&] {
        need_context();
        std::vector<ge::Tensor> results = run(*graphs.find(id), inputs, caller);
        machine::flush_output();
        if (machine::holds_fault()) refuse(ACL_ERROR_RT_AICORE_EXCEPTION, "a kernel has faulted");
        outputs = std::move(results);
    });
}

}  // namespace

void warn(const std::string& message) {
    constexpr size_t kMostKeptBytes = 4096;
    runtime::log(runtime::Module::Acl, runtime::Level::Warning, "{}", message);
    if (warnings.size() > kMostKeptBytes) warnings.clear();
    if (warnings.find(message) == std::string::npos) warnings += (warnings.empty() ? "" : "\n") + message;
}

}  // namespace toprope::graph

using namespace toprope::graph;  // NOLINT(google-build-using-namespace)

namespace ge {

Status GEInitialize(const Options& options) {
    return ge_call(__func__, [&] {
        const std::scoped_lock lock(engine_mutex);
        if (engine_device) return;
        const std::string text = option(options, OPTION_EXEC_DEVICE_ID, "0");
        const std::optional<long long> device = toprope::parse_integer(text);
        if (!device || !std::in_range<int32_t>(*device))
            refuse(ACL_ERROR_INVALID_PARAM, "ge.exec.deviceId is '{}', which is not a device's number", text);
        use_device(static_cast<int32_t>(*device));
        engine_device = static_cast<int32_t>(*device);
        const char* const chip = toprope::runtime::current_device().chip.name;
        const std::string wanted = option(options, "ge.socVersion", chip);
        if (toprope::family_of(wanted) != toprope::family_of(chip))
            warn(fmt::format("ge.socVersion is {}, and graphs run as {}; choose the chip with --soc", wanted, chip));
    });
}

Status GEFinalize() {
    const std::scoped_lock lock(engine_mutex);
    const std::optional<int32_t> device = std::exchange(engine_device, std::nullopt);
    // The program may have released the device itself.
    if (device) toprope::runtime::reset_device(*device);
    return SUCCESS;
}

AscendString GEGetErrorMsgV2() { return Name(aclGetRecentErrMsg()).text; }
AscendString GEGetWarningMsgV2() { return std::exchange(warnings, {}).c_str(); }

Session::Session(const Options& /*options*/) : graphs_(std::make_shared<Graphs>()) {}

Status Session::AddGraph(uint32_t id, const Graph& graph, const Options& /*options*/) {
    return ge_call(__func__, [&] {
        device_in_use();
        const Outline& outline = Access::outline(graph);
        auto program =
            at(fmt::format("graph '{}'", outline.name), [&] { return std::make_shared<const Program>(plan(outline)); });
        const std::scoped_lock lock(graphs_->mutex);
        if (!graphs_->by_id.try_emplace(id, std::move(program)).second)
            refuse(ACL_ERROR_INVALID_PARAM, "the session has a graph {} already", id);
    });
}

Status Session::RemoveGraph(uint32_t id) {
    return ge_call(__func__, [&] {
        graphs_->find(id);
        const std::scoped_lock lock(graphs_->mutex);
        graphs_->by_id.erase(id);
    });
}

bool Session::IsGraphNeedRebuild(uint32_t id) {
    const std::scoped_lock lock(graphs_->mutex);
    return !graphs_->by_id.contains(id);
}

Status Session::BuildGraph(uint32_t id, const std::vector<Tensor>& inputs) {
    return ge_call(__func__, [&] {
        std::vector<TensorDesc> descs(inputs.size());
        std::ranges::transform(inputs, descs.begin(), &Tensor::GetTensorDesc);
        rehearse(*graphs_->find(id), descs);
    });
}

// Where a shape is left open, each run infers and tiles anyway.
Status Session::CompileGraph(uint32_t id) {
    return ge_call(__func__, [&] {
        const std::shared_ptr<const Program> program = graphs_->find(id);
        std::vector<TensorDesc> descs;
        for (const Step& data : program->inputs) {
            const std::optional<TensorDesc>& desc = data.outputs[0][0].desc;
            if (!desc || desc->GetShape().GetShapeSize() <= 0) return;
            descs.push_back(*desc);
        }
        rehearse(*program, descs);
    });
}

Status Session::RunGraph(uint32_t id, const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs) {
    return run_graph(__func__, *graphs_, id, inputs, outputs, TOPROPE_CALLER);
}

Status Session::RunGraphAsync(uint32_t id, const std::vector<Tensor>& inputs, const RunAsyncCallback& callback) {
    std::vector<Tensor> outputs;
    const Status status = run_graph(__func__, *graphs_, id, inputs, outputs, TOPROPE_CALLER);
    if (!callback) return status;
    callback(status, outputs);
    return SUCCESS;
}

}  // namespace ge
