#include "../op_kernel/pick_keys.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Factors)
TILING_DATA_FIELD_DEF(uint8_t, unused);
TILING_DATA_FIELD_DEF_ARR(float, 2, values);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(uint32_t, count);
TILING_DATA_FIELD_DEF_STRUCT(Factors, factors);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)

static ge::graphStatus tile_scale(gert::TilingContext* context) {
    const float factor = *context->GetAttrs()->GetFloat(0);
    OP_CHECK_IF(factor == 0, OP_LOGE(context, "the factor is %d", 0), return ge::GRAPH_FAILED);
    const std::string mode = context->GetAttrs()->GetStr(1);
    ScaleTiling passing;
    static ScaleTiling lasting;
    ScaleTiling& tiling = mode == "lasting" ? lasting : passing;
    const bool is_bound = mode == "lasting" || mode == "passing";
    if (is_bound) tiling.SetDataPtr(context->GetRawTilingData()->GetData());
    tiling.set_count(context->GetInputTensor(0)->GetShapeSize());
    const float values[] = {0, factor};
    tiling.factors.set_values(values);
    if (!is_bound)
        tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(mode == "negate" ? 2 : 1);
    return context->SetBlockDim(1);
}

static ge::graphStatus tile_pick(gert::TilingContext* context) {
    *context->GetTilingData<int64_t>() = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
    const ge::DataType type = context->GetInputDesc(0)->GetDataType();
    const int64_t choice = *context->GetAttrs()->GetInt(0);
    if (type == ge::DT_FLOAT)
        context->SetTilingKey(GET_TPL_TILING_KEY(type, choice));
    else
        ASCENDC_TPL_SEL_PARAM(context, type, choice);
    return context->SetBlockDim(1);
}
IMPL_OP_OPTILING(Pick).Tiling(tile_pick);

}  // namespace optiling

namespace ops {

struct Scale : OpDef {
    explicit Scale(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_INT32}).FormatList({ge::FORMAT_ND}).AutoContiguous();
        Output("y").Follow("x");
        Attr("factor").Float();
        Attr("mode").AttrType(OPTIONAL).String("plain");
        AICore().SetTiling(optiling::tile_scale).AddConfig("ascend910b");
    }
};
OP_ADD(Scale);

// The element at `step` of each input that has one.
struct Pick : OpDef {
    explicit Pick(const char* name) : OpDef(name) {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
        Output("y").DataType({ge::DT_FLOAT}).OutputShapeDependOnCompute();
        Attr("step").Int();
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Pick);

}  // namespace ops
