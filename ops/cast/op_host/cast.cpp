#include "../../common/host.h"
#include "../op_kernel/cast_tiling.h"

namespace built_in {
namespace {

constexpr int64_t kTileLanes = 4096;

ge::graphStatus infer_type(gert::InferDataTypeContext* context) {
    return context->SetOutputDataType(0, static_cast<ge::DataType>(*context->GetAttrs()->GetInt(0)));
}

ge::graphStatus tile(gert::TilingContext* context) {
    const gert::Shape& shape = input_shape(context, 0);
    if (expect_output(context, 0, shape) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    const ge::DataType to = context->GetOutputDesc(0)->GetDataType();
    REQUIRE(to == *context->GetAttrs()->GetInt(0), "dst_type is not the output's type");
    auto& tiling = *context->GetTilingData<CastTiling>();
    tiling.from = element_of(input_type(context, 0));
    tiling.to = element_of(to);
    int64_t count = shape.GetShapeSize();
    // A lane has only 32 bits, so these are copied as pairs.
    if (tiling.from == Element::Int64 && tiling.to == Element::Int64) {
        tiling.from = tiling.to = Element::Int32;
        count *= 2;
    }
    tiling.grid = make_grid(1, count, kTileLanes, kTileLanes, 1);
    return use_vector_cores(context, tiling.grid.tiles());
}

struct Cast : Definition {
    explicit Cast(const char* type) : Definition(type, infer_same_shape, tile) {
        const Types types{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16,  ge::DT_INT64, ge::DT_INT32,
                          ge::DT_INT16, ge::DT_INT8,    ge::DT_UINT8, ge::DT_BOOL};
        input("x", types);
        // DataTypeList pairs each of its types with each of the input's.
        Output("y").DataTypeList(types).FormatList({ge::FORMAT_ND}).AutoContiguous();
        Attr("dst_type").Int();
        SetInferDataType(infer_type);
    }
};
OP_ADD(Cast);

}  // namespace
}  // namespace built_in
