// A node that is a class of the user's, which launches its own kernels. Usable from C++11.
// Assumed: the reference has no page for these, so they follow the programs that use them.
#pragma once

#include "toprope/graph/values.h"
#include "toprope/host/contexts.h"
#include "toprope/host/registration.h"

namespace toprope {

// What the graph does for a node while it executes. Built libraries rely on the order of these.
class EagerServices {
public:
    virtual void* stream() = 0;
    virtual gert::Tensor* allocate_output(size_t index, const gert::Tensor& like) = 0;
    virtual void* allocate_workspace(size_t bytes) = 0;

protected:
    ~EagerServices() = default;
};

}  // namespace toprope

namespace gert {

// Its tensors' addresses are the device's. A call that fails returns null.
class EagerOpExecutionContext : public ExtendedKernelContext {
public:
    EagerOpExecutionContext(toprope::ContextState* filled, toprope::EagerServices& services)
        : ExtendedKernelContext(filled), services_(services) {}

    void* GetStream() const { return services_.stream(); }
    const Tensor* GetOutputTensor(size_t index) const { return state->outputs.at(index); }
    Tensor* MallocOutputTensor(size_t index, const StorageShape& shape, const StorageFormat& format,
                               ge::DataType type) {
        Tensor like = Tensor();
        like.data_type = type;
        like.formats = format;
        like.shapes = shape;
        return services_.allocate_output(index, like);
    }
    // It lasts until the node's kernels have finished.
    void* MallocWorkSpace(size_t bytes) { return services_.allocate_workspace(bytes); }

private:
    toprope::EagerServices& services_;
};

}  // namespace gert

namespace ge {

class TOPROPE_GRAPH_API BaseCustomOp {
public:
    virtual ~BaseCustomOp() = default;
};

class TOPROPE_GRAPH_API EagerExecuteOp : public virtual BaseCustomOp {
public:
    virtual graphStatus Execute(gert::EagerOpExecutionContext* context) = 0;
};

class TOPROPE_GRAPH_API ShapeInferOp : public virtual BaseCustomOp {
public:
    virtual graphStatus InferShape(gert::InferShapeContext* context) = 0;
    virtual graphStatus InferDataType(gert::InferDataTypeContext* context) = 0;
};

}  // namespace ge

extern "C" TOPROPE_GRAPH_API bool topropeRegisterCustomOp(const char* type, ge::EagerExecuteOp* (*create)());

// The class serves the prototype of the same name.
#define REG_AUTO_MAPPING_OP(type)            \
    static const bool TOPROPE_REGISTRATION = \
        topropeRegisterCustomOp(#type, []() -> ::ge::EagerExecuteOp* { return new (type); })
