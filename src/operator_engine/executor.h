// A sequence of launches, with their temporaries in one workspace. It is what an aclnn call's first phase builds.
#pragma once

#include "operator_engine/operator.h"
#include "runtime/status.h"

namespace toprope::operators {

class Executor {
public:
    // These take a caller's argument, refusing null, and keep it for aclSetInputTensorAddr and its kin.
    Tensor input(const aclTensor* tensor, std::string_view name);
    Tensor output(const aclTensor* tensor, std::string_view name);
    std::vector<Tensor> input(const aclTensorList& tensors, std::string_view name);
    std::vector<Tensor> output(const aclTensorList& tensors, std::string_view name);

    Tensor temporary(ge::DataType type, Dims shape);
    // Between any two views of one shape and type. A stride of 0 in `from` broadcasts.
    void copy(const Tensor& to, const Tensor& from);
    // The tensor itself, or a temporary copy.
    Tensor contiguous(const Tensor& tensor);
    // Tiles now, and launches when the executor runs. Tensors that are not contiguous are copied in and out.
    void add(const Operator& op, OperatorCall call);

    uint64_t workspace_bytes() const { return workspace_bytes_; }
    // `caller` is the return address that reports name. Outputs whose shape the kernel computes make this wait.
    void run(void* workspace, uint64_t bytes, aclrtStream stream, const void* caller) const;
    // Allocates a workspace, runs, and frees it when the stream has finished with it.
    void run(aclrtStream stream, const void* caller) const;
    // After a run, the shape that the kernel gave a tensor that `add` was handed as such an output.
    std::optional<Dims> computed_shape(const Tensor& output) const;

    struct Argument {
        bool is_output;
        std::vector<std::pair<const aclTensor*, std::shared_ptr<Memory>>> tensors;
    };
    std::vector<Argument> arguments;

    class Run;
    using Step = std::function<void(Run&)>;

private:
    std::vector<Tensor> keep(std::span<const aclTensor* const> tensors, std::string_view name, bool is_output);
    uint64_t reserve(uint64_t bytes);

    std::vector<Step> steps_;
    uint64_t workspace_bytes_ = 0;
    std::shared_ptr<std::map<const Memory*, Dims>> computed_shapes_ = std::make_shared<std::map<const Memory*, Dims>>();
};

// A first phase: `build` fills the executor, and a Refusal becomes the status and the recent error message.
aclnnStatus first_phase(const char* call, uint64_t* workspace_size, aclOpExecutor** executor,
                        const std::function<void(Executor&)>& build);
aclnnStatus second_phase(const char* call, void* workspace, uint64_t workspace_size, aclOpExecutor* executor,
                         aclrtStream stream, const void* caller);

// The strided copy's kernel.
struct StridedCopy {
    static constexpr size_t kMostDims = 25;
    struct Dim {
        int64_t size;
        int64_t to_bytes;
        int64_t from_bytes;
    };

    StridedCopy(const Tensor& to, const Tensor& from);
    void launch(void* to, const void* from, aclrtStream stream, const void* caller) const;

    int64_t run_bytes = 0;  // contiguous on both sides
    Dim rows{1, 0, 0};      // one instruction moves many
    int64_t outer_rank = 0;
    Dim outer[kMostDims] = {};
};

}  // namespace toprope::operators
