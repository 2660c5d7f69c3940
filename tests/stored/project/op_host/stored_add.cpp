// StoredAdd on the host: how the work is divided, what the output looks like, and what the operator takes.
#include <algorithm>

#include "../op_kernel/stored_add_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// Three queues of two such tiles take 96 KiB of a core's Unified Buffer.
constexpr uint32_t kTileBytes = 16 * 1024;

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    // Nothing is broadcast: all three tensors have one shape.
    if (context->GetInputShape(1)->GetStorageShape() != shape || context->GetOutputShape(0)->GetStorageShape() != shape)
        return ge::GRAPH_FAILED;

    auto* tiling = context->GetTilingData<StoredAddTilingData>();
    tiling->length = shape.GetShapeSize();
    tiling->tileLength = kTileBytes / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());

    const uint64_t tiles = (tiling->length + tiling->tileLength - 1) / tiling->tileLength;
    const uint64_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    context->SetBlockDim(std::max<uint64_t>(1, std::min(tiles, cores)));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ge {

static graphStatus InferShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus InferDataType(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

}  // namespace ge

namespace ops {

// Entry i of each list belongs to combination i, and the kernel is built once for each combination.
class StoredAdd : public OpDef {
public:
    explicit StoredAdd(const char* name) : OpDef(name) {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND})
            .AutoContiguous();
        this->Input("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND})
            .AutoContiguous();
        this->Output("z")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});

        this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
        this->AICore().SetTiling(optiling::TilingFunc);
        this->AICore().AddConfig("ascend910b");
        this->AICore().AddConfig("ascend910_93");
    }
};

OP_ADD(StoredAdd);

}  // namespace ops
