#include "../../common/cube_tiling.h"
#include "../op_kernel/matmul_tiling.h"

namespace built_in {
namespace {

// In float, such a tile fills L0C.
constexpr int64_t kTileRows = 128;
constexpr int64_t kTileColumns = 256;
constexpr size_t kBias = 2;

gert::Shape batch_of(const gert::Shape& shape) { return dims_of(shape, 0, rank_of(shape) - 2); }

template <class Context>
ge::graphStatus find_product(Context* context, Product& product, gert::Shape& shape) {
    const gert::Shape& a = input_shape(context, 0);
    const gert::Shape& b = input_shape(context, 1);
    REQUIRE(rank_of(a) >= 2 && rank_of(b) >= 2, "%s and %s must both have two or more dimensions", text_of(a).c_str(),
            text_of(b).c_str());
    const bool transposes_a = *context->GetAttrs()->GetBool(0);
    const bool transposes_b = *context->GetAttrs()->GetBool(1);
    product = {dim_from_end(a, transposes_a ? 0 : 1), dim_from_end(b, transposes_b ? 1 : 0),
               dim_from_end(a, transposes_a ? 1 : 0), transposes_a, transposes_b};
    const int64_t b_rows = dim_from_end(b, transposes_b ? 0 : 1);
    REQUIRE(product.k == b_rows, "the first matrix has %" PRId64 " columns, and the second has %" PRId64 " rows",
            product.k, b_rows);
    REQUIRE(broadcast(batch_of(a), batch_of(b), shape), "the batches %s and %s do not broadcast",
            text_of(batch_of(a)).c_str(), text_of(batch_of(b)).c_str());
    shape.AppendDim(product.m).AppendDim(product.n);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
    Product product{};
    return find_product(context, product, *context->GetOutputShape(0));
}

// A float bias makes a product of halves float. A caller of tiling may ask for float in any case.
ge::graphStatus infer_type(gert::InferDataTypeContext* context) {
    const bool has_float_bias = context->GetOptionalInputDataType(kBias) == ge::DT_FLOAT;
    return has_float_bias && context->GetInputDataType(0) == ge::DT_FLOAT16
               ? context->SetOutputDataType(0, ge::DT_FLOAT)
               : infer_same_type(context);
}

ge::graphStatus tile(gert::TilingContext* context) {
    Product product{};
    gert::Shape shape;
    if (find_product(context, product, shape) != ge::GRAPH_SUCCESS ||
        expect_output(context, 0, shape) != ge::GRAPH_SUCCESS)
        return ge::GRAPH_FAILED;
    const auto* const bias = context->GetOptionalInputDesc(kBias);
    REQUIRE(bias == nullptr || context->GetOptionalInputShape(kBias)->GetStorageShape().GetShapeSize() == product.n,
            "the bias needs one element for each of the %" PRId64 " columns", product.n);

    auto& tiling = *context->GetTilingData<MatmulTiling>();
    const gert::Shape b_batch = batch_of(input_shape(context, 1));
    tiling.batches = broadcast_loops(batch_of(input_shape(context, 0)), b_batch);
    // A batch that shares its second matrix is one tall product.
    if (b_batch.GetShapeSize() == 1 && !product.transposes_a) product.m *= take_loop(tiling.batches, 0).size;
    const ge::DataType result = context->GetOutputDesc(0)->GetDataType();
    tiling.grid = {product.m, product.n, static_cast<uint32_t>(smaller(product.m, kTileRows)),
                   static_cast<uint32_t>(smaller(product.n, kTileColumns)), 0};
    tiling.type = element_of(input_type(context, 0));
    tiling.output_type = element_of(result);
    tiling.transposes_a = product.transposes_a;
    tiling.transposes_b = product.transposes_b;
    tiling.uses_hf32 = *context->GetAttrs()->GetBool(2) && tiling.type == Element::Float;
    if (tile_cube(context, product, tiling.grid.tile_rows, tiling.grid.tile_columns, result,
                  bias != nullptr ? bias->GetDataType() : ge::DT_UNDEFINED, tiling.cube) != ge::GRAPH_SUCCESS)
        return ge::GRAPH_FAILED;
    return context->SetBlockDim(
        smaller(tiling.batches.count() * tiling.grid.tiles(), platform_of(context).GetCoreNumAic()));
}

struct Multiplication : Definition {
    Multiplication(const char* type, const char* transposes_a, const char* transposes_b)
        : Definition(type, infer_shape, tile) {
        const Types types{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT16, ge::DT_BF16};
        input("x1", types);
        input("x2", types);
        output("y", {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_FLOAT});
        option(transposes_a).Bool(false);
        option(transposes_b).Bool(false);
        option("enable_hf32").Bool(false);
        SetInferDataType(infer_type);
    }
};

struct MatMul : Multiplication {
    explicit MatMul(const char* type) : Multiplication(type, "transpose_x1", "transpose_x2") {
        input("bias", {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_FLOAT})
            .ParamType(ops::OPTIONAL);
    }
};
OP_ADD(MatMul);

struct BatchMatMul : Multiplication {
    explicit BatchMatMul(const char* type) : Multiplication(type, "adj_x1", "adj_x2") {}
};
OP_ADD(BatchMatMul);

}  // namespace
}  // namespace built_in
