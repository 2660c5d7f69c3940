#include "../op_kernel/tiling.h"
#include "register/op_def_registry.h"

namespace {

ge::graphStatus tile(gert::TilingContext* context, int64_t count, float factor) {
    *context->GetTilingData<Tiling>() = {count, factor};
    return context->SetBlockDim(1);
}

ge::graphStatus tile_deal(gert::TilingContext* context) {
    const auto* const factors = context->GetAttrs()->GetListFloat(1);
    float product = 1;
    for (size_t i = 0; i < factors->GetSize(); ++i) product *= factors->GetData()[i];
    return tile(context, context->GetInputTensor(0)->GetShapeSize(), product);
}

ge::graphStatus infer_deal(gert::InferShapeContext* context) {
    const int64_t hands = *context->GetAttrs()->GetInt(0);
    const int64_t cards = context->GetInputShape(0)->GetShapeSize();
    if (cards % hands != 0) return ge::GRAPH_FAILED;
    for (int64_t i = 0; i < hands; ++i) *context->GetOutputShape(i) = {cards / hands};
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus tile_accumulate(gert::TilingContext* context) {
    return tile(context, context->GetInputTensor(0)->GetShapeSize(), *context->GetAttrs()->GetFloat(0));
}

}  // namespace

namespace ops {

// y[i % hands][i / hands] = x[i] * the product of the factors + bias[0]
struct Deal : OpDef {
    explicit Deal(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT});
        Output("y").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
        Attr("hands").Int();
        Attr("factors").AttrType(OPTIONAL).ListFloat({0.5, 2});
        SetInferShape(infer_deal);
        AICore().SetTiling(tile_deal).AddConfig("ascend910b");
    }
};
OP_ADD(Deal);

// total += rate * step, in place
struct Accumulate : OpDef {
    explicit Accumulate(const char* name) : OpDef(name) {
        Input("total").DataType({ge::DT_FLOAT});
        Input("step").DataType({ge::DT_FLOAT});
        Output("total").DataType({ge::DT_FLOAT});
        Attr("rate").AttrType(OPTIONAL).Float(0.1);
        AICore().SetTiling(tile_accumulate).AddConfig("ascend910b");
    }
};
OP_ADD(Accumulate);

}  // namespace ops
