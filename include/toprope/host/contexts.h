// The contexts that tiling and inference functions are given. The library fills `state`.
#pragma once

#include "tiling/platform/platform_ascendc.h"
#include "toprope/host/tensor.h"

namespace gert {

// The tensors that one declared input or output stands for: none, one or several.
struct AnchorInstanceInfo {
    size_t start;
    size_t count;

    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

}  // namespace gert

namespace toprope {

struct ContextTensors {
    gert::Tensor* tensors;
    size_t count;
    const gert::AnchorInstanceInfo* declared;
    size_t declared_count;

    gert::Tensor* at(size_t index) const { return index < count ? tensors + index : nullptr; }
    const gert::AnchorInstanceInfo* info(size_t index) const {
        return index < declared_count ? declared + index : nullptr;
    }
    gert::Tensor* at(size_t index, size_t item) const {
        return index < declared_count && item < declared[index].count ? at(declared[index].start + item) : nullptr;
    }
};

struct ContextState {
    static constexpr size_t kMostWorkspaces = 16;

    const char* type;
    ContextTensors inputs;
    ContextTensors outputs;
    gert::RuntimeAttrs attributes;
    fe::PlatFormInfos* platform;
    void* compile_info;
    gert::TilingData tiling;
    uint64_t tiling_key;
    uint32_t blocks;
    uint32_t schedule_mode;
    uint32_t dynamic_ub_bytes;
    bool needs_atomic;
    size_t workspace_count;
    size_t workspaces[kMostWorkspaces];
};

}  // namespace toprope

// Each question about an input comes in four forms: by position among the tensors given, and by declaration.
#define TOPROPE_INPUT_QUERIES(What, Result, read)                                                  \
    Result GetInput##What(size_t index) const { return read(state->inputs.at(index)); }            \
    Result GetRequiredInput##What(size_t index) const { return read(state->inputs.at(index, 0)); } \
    Result GetOptionalInput##What(size_t index) const { return read(state->inputs.at(index, 0)); } \
    Result GetDynamicInput##What(size_t index, size_t item) const { return read(state->inputs.at(index, item)); }

namespace gert {

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(toprope::ContextState* filled) : state(filled) {}

    const char* GetNodeName() const { return state->type; }
    const char* GetNodeType() const { return state->type; }
    const RuntimeAttrs* GetAttrs() const { return &state->attributes; }
    TOPROPE_INPUT_QUERIES(Desc, const CompileTimeTensorDesc*, itself)
    TOPROPE_INPUT_QUERIES(Tensor, const Tensor*, itself)
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return state->outputs.at(index); }
    size_t GetComputeNodeInputNum() const { return state->inputs.count; }
    size_t GetComputeNodeOutputNum() const { return state->outputs.count; }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return state->inputs.info(index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return state->outputs.info(index); }

    // The node answers the same questions under other names.
    const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
    size_t GetInputsNum() const { return state->inputs.count; }
    size_t GetOutputsNum() const { return state->outputs.count; }
    size_t GetIrInputsNum() const { return state->inputs.declared_count; }
    size_t GetIrOutputsNum() const { return state->outputs.declared_count; }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return state->inputs.info(index); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const { return state->outputs.info(index); }

protected:
    static const Tensor* itself(const Tensor* tensor) { return tensor; }

    template <class T>
    static ge::graphStatus set(T& field, T value) {
        field = value;
        return ge::GRAPH_SUCCESS;
    }

    toprope::ContextState* state;
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    TOPROPE_INPUT_QUERIES(Shape, const Shape*, shape_of)
    Shape* GetOutputShape(size_t index) { return shape_of(state->outputs.at(index)); }

private:
    static Shape* shape_of(Tensor* tensor) { return tensor != nullptr ? &tensor->shapes.MutableShape() : nullptr; }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    TOPROPE_INPUT_QUERIES(DataType, ge::DataType, type_of)
    ge::DataType GetOutputDataType(size_t index) const { return type_of(state->outputs.at(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        return index < state->outputs.count ? set(state->outputs.at(index)->data_type, type) : ge::GRAPH_FAILED;
    }

private:
    static ge::DataType type_of(const Tensor* tensor) {
        return tensor != nullptr ? tensor->data_type : ge::DT_UNDEFINED;
    }
};

template <class T>
class Range {
public:
    Range(T* low = nullptr, T* high = nullptr) : min_(low), max_(high) {}
    T* GetMin() const { return min_; }
    T* GetMax() const { return max_; }
    void SetMin(T* low) { min_ = low; }
    void SetMax(T* high) { max_ = high; }

private:
    T* min_;
    T* max_;
};

// Every shape is known when an operator runs, so functions that take this are compiled and never called.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t /*index*/) const { return nullptr; }
    Range<Shape>* GetOutputShapeRange(size_t /*index*/) { return nullptr; }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    fe::PlatFormInfos* GetPlatformInfo() const { return state->platform; }
    const char* GetCompiledJson() const { return "{}"; }
    template <class T>
    T* GetCompiledInfo() {
        return static_cast<T*>(state->compile_info);
    }
};

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    TOPROPE_INPUT_QUERIES(Shape, const StorageShape*, shape_of)
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(state->outputs.at(index)); }
    fe::PlatFormInfos* GetPlatformInfo() const { return state->platform; }
    template <class T = void>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(state->compile_info);
    }
    int32_t GetDeterministic() const { return 0; }

    TilingData* GetRawTilingData() { return &state->tiling; }
    template <class T>
    T* GetTilingData() {
        if (sizeof(T) > state->tiling.capacity) return nullptr;
        state->tiling.size = sizeof(T);
        return static_cast<T*>(state->tiling.data);
    }
    size_t* GetWorkspaceSizes(size_t count) {
        if (count > toprope::ContextState::kMostWorkspaces) return nullptr;
        state->workspace_count = count;
        return state->workspaces;
    }
    size_t GetWorkspaceNum() const { return state->workspace_count; }

    ge::graphStatus SetTilingKey(uint64_t key) { return set(state->tiling_key, key); }
    uint64_t GetTilingKey() const { return state->tiling_key; }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return set(state->blocks, blocks); }
    uint32_t GetBlockDim() const { return state->blocks; }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    uint32_t GetSimdNumBlocks() const { return state->blocks; }
    ge::graphStatus SetScheduleMode(uint32_t mode) { return set(state->schedule_mode, mode); }
    uint32_t GetScheduleMode() const { return state->schedule_mode; }
    ge::graphStatus SetDynUBufSize(uint32_t bytes) { return set(state->dynamic_ub_bytes, bytes); }
    ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return SetDynUBufSize(bytes); }
    uint32_t GetLocalMemorySize() const { return state->dynamic_ub_bytes; }
    ge::graphStatus SetNeedAtomic(bool needed) { return set(state->needs_atomic, needed); }
    bool NeedAtomic() const { return state->needs_atomic; }

private:
    static const StorageShape* shape_of(const Tensor* tensor) { return tensor != nullptr ? &tensor->shapes : nullptr; }
};

}  // namespace gert

#undef TOPROPE_INPUT_QUERIES
