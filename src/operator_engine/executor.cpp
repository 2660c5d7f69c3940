#include "operator_engine/executor.h"

#include <cstring>

// clang-format off: after the machine's headers, a local name in this one would shadow theirs
#include "toprope/language/builtins.h"
// clang-format on

#include "runtime/capture.h"
#include "runtime/context.h"
#include "runtime/memory.h"

namespace toprope::operators {

using runtime::refuse;

// One run of an executor: where its tensors are, and the device memory that it needs until the stream has passed.
class Executor::Run {
public:
    Run(void* workspace_start, aclrtStream handle, const void* return_address)
        : workspace(static_cast<char*>(workspace_start)),
          stream(handle),
          caller(return_address),
          queue_(runtime::stream_for_task(handle)) {}
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

    ~Run() {
        if (allocations_.empty()) return;
        runtime::release_after_use(*queue_, [allocations = std::move(allocations_), by = caller] {
            for (const machine::AllocationPtr& allocation : allocations) machine::release(allocation, by);
        });
    }

    char* allocate(size_t bytes) {
        return allocations_.emplace_back(runtime::allocate(bytes, machine::MemoryKind::Device, caller))->data;
    }

    // A kernel may read a whole block, or a larger tiling struct than it uses, so zeros follow.
    char* upload(std::string bytes) {
        constexpr size_t kPaddingBytes = 2048;
        bytes.resize(bytes.size() + kPaddingBytes);
        char* const data = allocate(bytes.size());
        runtime::copy_now(data, bytes.data(), bytes.size(), "aclnn", caller);
        return data;
    }

    char* address_of(const Tensor& tensor) {
        const Memory& memory = *tensor.memory;
        char* const base = memory.host_bytes         ? upload(*memory.host_bytes)
                           : memory.workspace_offset ? workspace + *memory.workspace_offset
                                                     : static_cast<char*>(memory.address);
        if (base == nullptr && tensor.elements() != 0) refuse(ACLNN_ERR_PARAM_NULLPTR, "a tensor's address is null");
        return base + tensor.offset_bytes();
    }

    // toprope/operator/tensor_list.h gives the layout of a dynamic one.
    char* argument_for(const Parameter& parameter, const std::vector<Tensor>& tensors) {
        if (parameter.presence != Presence::Dynamic) return tensors.empty() ? nullptr : address_of(tensors.front());
        std::vector<uint64_t> words{0};
        for (size_t i = 0; i < tensors.size(); ++i) {
            words.push_back(tensors[i].shape.size() | i << 32U);
            words.insert(words.end(), tensors[i].shape.begin(), tensors[i].shape.end());
            if (tensors[i].shape.empty()) words.push_back(UINT32_MAX);
        }
        words[0] = words.size() * sizeof(uint64_t);
        for (const Tensor& tensor : tensors) words.push_back(reinterpret_cast<uintptr_t>(address_of(tensor)));
        return upload({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)});
    }

    void wait() { queue_->synchronize(queue_->last_ticket()); }

    char* workspace;
    aclrtStream stream;
    const void* caller;

private:
    std::shared_ptr<runtime::Stream> queue_;
    std::vector<machine::AllocationPtr> allocations_;
};

namespace {

constexpr uint64_t kAlignmentBytes = 512;
// Documented: a rank, then eight dimensions. Bit 31 of the rank is a flag.
constexpr size_t kShapeWords = 9;
constexpr uint64_t kRankMask = 0x7FFFFFFF;

// As if it were marked __schedmode__(1).
abi::KernelEntry in_batch_mode(const abi::KernelEntry& kernel) {
    abi::KernelEntry marked = kernel;
    marked.callee = &kernel;
    marked.callee_bytes = sizeof kernel;
    marked.invoke = [](const void* callee, const char* arguments) {
        const auto& inner = *static_cast<const abi::KernelEntry*>(callee);
        abi::declare_batch_mode();
        inner.invoke(inner.callee, arguments);
    };
    return marked;
}

struct Launch {
    const Operator* op;
    OperatorCall call;
    Plan plan;
    uint64_t workspace_offset;
    std::shared_ptr<std::map<const Memory*, Dims>> computed_shapes;

    void operator()(Executor::Run& run) const {
        const Definition& definition = op->definition;
        std::vector<char*> arguments;
        arguments.reserve(call.inputs.size() + call.outputs.size());
        for (size_t i = 0; i < call.inputs.size(); ++i)
            arguments.push_back(run.argument_for(definition.inputs[i], call.inputs[i]));
        for (size_t i = 0; i < call.outputs.size(); ++i)
            arguments.push_back(run.argument_for(definition.outputs[i], call.outputs[i]));
        const auto computed =
            static_cast<size_t>(std::ranges::count(definition.outputs, true, &Parameter::has_computed_shape));
        char* const shapes =
            computed != 0 ? run.upload(std::string(computed * kShapeWords * sizeof(uint64_t), '\0')) : nullptr;
        if (shapes != nullptr) arguments.push_back(shapes);
        // Assumed: the user's part follows the system's even where tiling asked for less, so it is never null.
        char* const system = plan.workspace_bytes != 0 ? run.workspace + workspace_offset : nullptr;
        arguments.push_back(reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(system) + kSystemWorkspaceBytes));
        arguments.push_back(run.upload(plan.tiling_data));
        const abi::KernelEntry& kernel = *plan.kernel;
        if (kernel.parameter_count > arguments.size() ||
            kernel.argument_bytes != kernel.parameter_count * sizeof(char*)) {
            refuse(ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
                   "the kernel {} must take {} addresses: the inputs, the outputs, the workspace and the tiling",
                   kernel.name, arguments.size());
        }
        abi::launch({plan.is_batch ? in_batch_mode(kernel) : kernel, reinterpret_cast<const char*>(arguments.data()),
                     plan.blocks, plan.dynamic_ub_bytes, run.stream, Site(), false, run.caller, plan.tiling_key,
                     system});
        if (shapes != nullptr) read_shapes(run, reinterpret_cast<const uint64_t*>(shapes));
    }

    void read_shapes(Executor::Run& run, const uint64_t* words) const {
        run.wait();
        for (size_t i = 0; i < call.outputs.size(); ++i) {
            if (!op->definition.outputs[i].has_computed_shape) continue;
            const uint64_t rank = words[0] & kRankMask;
            if (rank >= kShapeWords)
                refuse(ACLNN_ERR_INNER, "the kernel gave '{}' {} dimensions; 8 fit", op->definition.outputs[i].name,
                       rank);
            if (!call.outputs[i].empty())
                (*computed_shapes)[call.outputs[i][0].memory.get()] = Dims(words + 1, words + 1 + rank);
            words += kShapeWords;
        }
    }
};

void fill(Executor& executor, const Tensor& tensor, const Json& value) {
    constexpr int64_t kRunElements = 1024;
    const Scalar number = value.is_string() ? Scalar::of(ge::DT_DOUBLE, number_in(value))
                                            : Scalar::of(ge::DT_INT64, value.get<int64_t>());
    const std::string element = number.converted(tensor.type).bytes;
    std::string bytes;
    for (int64_t i = 0; i < kRunElements; ++i) bytes += element;
    const Tensor values = Tensor::constant(tensor.type, {kRunElements}, bytes);
    const Dims runs{tensor.elements() / kRunElements, kRunElements};
    executor.copy(tensor.viewed(runs), values.viewed(runs, {0, 1}));
    Tensor tail = tensor.viewed({tensor.elements() % kRunElements});
    tail.offset += runs[0] * kRunElements;
    executor.copy(tail, values.viewed(tail.shape));
}

}  // namespace

std::vector<Tensor> Executor::keep(std::span<const aclTensor* const> tensors, std::string_view name, bool is_output) {
    Argument& argument = arguments.emplace_back(Argument{is_output, {}});
    std::vector<Tensor> kept;
    for (const aclTensor* tensor : tensors) {
        if (tensor == nullptr) refuse(ACLNN_ERR_PARAM_NULLPTR, "'{}' is null", name);
        kept.push_back(*tensor);
        kept.back().memory = std::make_shared<Memory>(*tensor->memory);
        argument.tensors.emplace_back(tensor, kept.back().memory);
    }
    return kept;
}

Tensor Executor::input(const aclTensor* tensor, std::string_view name) { return keep({&tensor, 1}, name, false)[0]; }
Tensor Executor::output(const aclTensor* tensor, std::string_view name) { return keep({&tensor, 1}, name, true)[0]; }
std::vector<Tensor> Executor::input(const aclTensorList& tensors, std::string_view name) {
    return keep(tensors, name, false);
}
std::vector<Tensor> Executor::output(const aclTensorList& tensors, std::string_view name) {
    return keep(tensors, name, true);
}

uint64_t Executor::reserve(uint64_t bytes) {
    const uint64_t offset = workspace_bytes_;
    workspace_bytes_ += (bytes + kAlignmentBytes - 1) / kAlignmentBytes * kAlignmentBytes;
    return offset;
}

Tensor Executor::temporary(ge::DataType type, Dims shape) {
    Tensor tensor = Tensor::contiguous(type, std::move(shape));
    tensor.memory->workspace_offset = reserve(tensor.bytes());
    return tensor;
}

void Executor::copy(const Tensor& to, const Tensor& from) {
    if (to.shape != from.shape || to.type != from.type) {
        refuse(ACLNN_ERR_PARAM_INVALID, "cannot copy {} [{}] to {} [{}]", type_name(from.type),
               fmt::join(from.shape, ", "), type_name(to.type), fmt::join(to.shape, ", "));
    }
    if (to.elements() == 0) return;
    steps_.emplace_back([to, from, kernel = StridedCopy(to, from)](Run& run) {
        kernel.launch(run.address_of(to), run.address_of(from), run.stream, run.caller);
    });
}

Tensor Executor::contiguous(const Tensor& tensor) {
    if (tensor.is_contiguous()) return tensor;
    Tensor dense = temporary(tensor.type, tensor.shape);
    dense.format = tensor.format;
    copy(dense, tensor);
    return dense;
}

void Executor::add(const Operator& op, OperatorCall call) {
    const Definition& definition = op.definition;
    Plan plan = op.prepare(call);
    if (plan.kernel == nullptr) return;
    call.inputs.resize(definition.inputs.size());
    call.outputs.resize(definition.outputs.size());
    std::vector<std::pair<Tensor, Tensor>> copies_out;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
        for (Tensor& tensor : call.inputs[i]) {
            if (!definition.inputs[i].ignores_strides) tensor = contiguous(tensor);
        }
    }
    for (size_t i = 0; i < call.outputs.size(); ++i) {
        const Parameter& output = definition.outputs[i];
        const auto updated = std::ranges::find(definition.inputs, output.name, &Parameter::name);
        for (size_t item = 0; item < call.outputs[i].size(); ++item) {
            Tensor& tensor = call.outputs[i][item];
            if (!tensor.is_contiguous() && !output.ignores_strides) {
                const Tensor dense = updated != definition.inputs.end()
                                         ? call.inputs[updated - definition.inputs.begin()].at(item)
                                         : temporary(tensor.type, tensor.shape);
                copies_out.emplace_back(std::exchange(tensor, dense), dense);
            }
            if (plan.needs_initial_values && !output.initial_values.empty())
                fill(*this, tensor, output.initial_values[plan.combination]);
        }
    }
    const uint64_t workspace_offset = reserve(plan.workspace_bytes);
    steps_.emplace_back(Launch{&op, std::move(call), std::move(plan), workspace_offset, computed_shapes_});
    for (const auto& [to, from] : copies_out) copy(to, from);
}

void Executor::run(void* workspace, uint64_t bytes, aclrtStream stream, const void* caller) const {
    if (workspace_bytes_ != 0 && workspace == nullptr)
        refuse(ACLNN_ERR_PARAM_NULLPTR, "the workspace is null, and {} bytes are needed", workspace_bytes_);
    if (bytes < workspace_bytes_)
        refuse(ACLNN_ERR_PARAM_INVALID, "the workspace has {} bytes, and {} are needed", bytes, workspace_bytes_);
    Run state(workspace, stream, caller);
    for (const Step& step : steps_) step(state);
}

void Executor::run(aclrtStream stream, const void* caller) const {
    Run state(nullptr, stream, caller);
    if (workspace_bytes_ != 0) state.workspace = state.allocate(workspace_bytes_);
    for (const Step& step : steps_) step(state);
}

std::optional<Dims> Executor::computed_shape(const Tensor& output) const {
    const auto found = computed_shapes_->find(output.memory.get());
    return found != computed_shapes_->end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace toprope::operators
