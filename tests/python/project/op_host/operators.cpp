// Between them, these operators have every kind of input, output and attribute.
#include "../op_kernel/tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"

namespace {

Tiling& tiling_for(gert::TilingContext* context) {
    context->SetBlockDim(1);
    Tiling& tiling = *context->GetTilingData<Tiling>();
    tiling.count = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    return tiling;
}

ge::graphStatus tile_affine(gert::TilingContext* context) {
    const gert::RuntimeAttrs& attributes = *context->GetAttrs();
    const std::string mode = attributes.GetStr(1);
    OP_CHECK_IF(mode != "plain" && mode != "overrun" && mode != "crash", OP_LOGE(context, "no such mode"),
                return ge::GRAPH_FAILED);
    Tiling& tiling = tiling_for(context);
    if (mode == "crash" && tiling.count % 8 == 5) std::abort();
    tiling.count += mode == "overrun" ? 1 : 0;
    tiling.factor = *attributes.GetBool(2) ? -*attributes.GetFloat(0) : *attributes.GetFloat(0);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus tile_accumulate(gert::TilingContext* context) {
    Tiling& tiling = tiling_for(context);
    const auto& factors = *context->GetAttrs()->GetListInt(0);
    tiling.factor = 1;
    for (size_t i = 0; i < factors.GetSize(); ++i) tiling.factor *= static_cast<float>(factors.GetData()[i]);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus tile_sift(gert::TilingContext* context) {
    tiling_for(context).lists = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_like_first(gert::InferShapeContext* context) {
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
        *context->GetOutputShape(i) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

// y = x * factor + bias
struct Affine : OpDef {
    explicit Affine(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Output("y").Follow("x");
        Attr("factor").Float();
        Attr("mode").AttrType(OPTIONAL).String("plain");
        Attr("negates").AttrType(OPTIONAL).Bool(false);
        AICore().SetTiling(tile_affine).AddConfig("ascend910b");
    }
};
OP_ADD(Affine);

// total += step * the product of the factors
struct Accumulate : OpDef {
    explicit Accumulate(const char* name) : OpDef(name) {
        Input("total").DataType({ge::DT_INT32});
        Input("step").DataType({ge::DT_INT32}).Scalar();
        Output("total").Follow("total");
        Attr("factors").AttrType(OPTIONAL).ListInt({});
        AICore().SetTiling(tile_accumulate).AddConfig("ascend910b");
    }
};
OP_ADD(Accumulate);

// The positive elements of the first tensor, and each tensor negated.
struct Sift : OpDef {
    explicit Sift(const char* name) : OpDef(name) {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
        Output("positive").DataType({ge::DT_FLOAT}).OutputShapeDependOnCompute();
        Output("negated").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
        SetInferShape(infer_like_first);
        AICore().SetTiling(tile_sift).AddConfig("ascend910b");
    }
};
OP_ADD(Sift);

}  // namespace ops
