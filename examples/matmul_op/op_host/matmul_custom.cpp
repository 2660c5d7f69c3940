// MatmulCustom on the host: how the work is divided, what the output looks like, and what the operator takes.
#include <algorithm>
#include <optional>

#include "../op_kernel/matmul_custom_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

namespace {

// c is m by n, and k is summed over.
struct Product {
    int64_t m;
    int64_t n;
    int64_t k;
    bool transA;
    bool transB;
};

// What OP_LOGE logs reaches the caller with the failure.
template <class Context>
std::optional<Product> ProductOf(Context* context, const gert::Shape& a, const gert::Shape& b) {
    const bool transA = *context->GetAttrs()->GetBool(0);
    const bool transB = *context->GetAttrs()->GetBool(1);
    if (a.GetDimNum() != 2 || b.GetDimNum() != 2) {
        OP_LOGE(context, "a and b must be matrices");
        return std::nullopt;
    }
    const int64_t k = a.GetDim(transA ? 0 : 1);
    if (const int64_t rows = b.GetDim(transB ? 1 : 0); rows != k) {
        OP_LOGE(context, "the first factor has %ld columns, and the second has %ld rows", k, rows);
        return std::nullopt;
    }
    return Product{a.GetDim(transA ? 1 : 0), b.GetDim(transB ? 0 : 1), k, transA, transB};
}

}  // namespace

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    namespace mt = matmul_tiling;
    const std::optional<Product> product =
        ProductOf(context, context->GetInputShape(0)->GetStorageShape(), context->GetInputShape(1)->GetStorageShape());
    if (!product) return ge::GRAPH_FAILED;
    const auto [m, n, k, transA, transB] = *product;
    OP_CHECK_IF(context->GetOutputShape(0)->GetStorageShape() != gert::Shape({m, n}),
                OP_LOGE(context, "c must be %ld by %ld", m, n), return ge::GRAPH_FAILED);
    OP_CHECK_IF(k == 0 || std::max({m, n, k}) > INT32_MAX, OP_LOGE(context, "each size must be from 1 to 2^31 - 1"),
                return ge::GRAPH_FAILED);

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const bool isFloat = context->GetInputDesc(0)->GetDataType() == ge::DT_FLOAT;
    const mt::DataType type = isFloat ? mt::DataType::DT_FLOAT : mt::DataType::DT_FLOAT16;
    mt::MultiCoreMatmulTiling planner(platform);
    planner.SetDim(static_cast<int32_t>(platform.GetCoreNumAic()));
    planner.SetAType(mt::TPosition::GM, mt::CubeFormat::ND, type, transA);
    planner.SetBType(mt::TPosition::GM, mt::CubeFormat::ND, type, transB);
    planner.SetCType(mt::TPosition::GM, mt::CubeFormat::ND, type);
    planner.SetOrgShape(static_cast<int32_t>(m), static_cast<int32_t>(n), static_cast<int32_t>(k));
    planner.SetShape(static_cast<int32_t>(m), static_cast<int32_t>(n), static_cast<int32_t>(k));

    auto* tiling = context->GetTilingData<MatmulCustomTilingData>();
    if (planner.GetTiling(tiling->cube) == -1) return ge::GRAPH_FAILED;
    tiling->transA = transA;
    tiling->transB = transB;
    context->SetBlockDim(tiling->cube.usedCoreNum);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ge {

static graphStatus InferShape(gert::InferShapeContext* context) {
    const std::optional<Product> product = ProductOf(context, *context->GetInputShape(0), *context->GetInputShape(1));
    if (!product) return GRAPH_FAILED;
    *context->GetOutputShape(0) = gert::Shape({product->m, product->n});
    return GRAPH_SUCCESS;
}

static graphStatus InferDataType(gert::InferDataTypeContext* context) {
    context->SetOutputDataType(0, context->GetRequiredInputDataType(0));
    return GRAPH_SUCCESS;
}

}  // namespace ge

namespace ops {

// Entry i of each list belongs to combination i, and the kernel is built once for each combination.
class MatmulCustom : public OpDef {
public:
    explicit MatmulCustom(const char* name) : OpDef(name) {
        this->Input("a")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT16})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Input("b")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT16})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("c")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT, ge::DT_FLOAT16})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Attr("trans_a").AttrType(OPTIONAL).Bool(false);
        this->Attr("trans_b").AttrType(OPTIONAL).Bool(false);

        this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
        this->AICore().SetTiling(optiling::TilingFunc);
        this->AICore().AddConfig("ascend910b");
        this->AICore().AddConfig("ascend910_93");
    }
};

OP_ADD(MatmulCustom);

}  // namespace ops
