#include "../../common/host.h"
#include "../op_kernel/normalization_tiling.h"

namespace built_in {
namespace {

constexpr int64_t kTileLanes = 4096;
constexpr int64_t kBytesPerLane = 32;  // two buffers in, two out, scratch, gamma and beta

// The 16-bit types take parameters of their own type, or of float.
Types value_types() { return {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT16, ge::DT_BF16}; }
Types parameter_types() { return {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_FLOAT}; }

const gert::Shape* shape_of(const gert::Shape* shape) { return shape; }
const gert::Shape* shape_of(const gert::StorageShape* shape) {
    return shape != nullptr ? &shape->GetStorageShape() : nullptr;
}

// What the two operators differ in.
struct Layer {
    static constexpr size_t kParameters = 2;
    static constexpr size_t kStatistics = 2;
    static constexpr size_t kEpsilon = 2;

    template <class Context>
    static ge::graphStatus find_axis(Context* context, int64_t& axis) {
        const int64_t rank = rank_of(input_shape(context, 0));
        axis = *context->GetAttrs()->GetInt(0);
        REQUIRE(axis >= -rank && axis < rank, "begin_norm_axis is %" PRId64 ", and x has %" PRId64 " dimensions", axis,
                rank);
        axis = (axis + rank) % rank;
        return ge::GRAPH_SUCCESS;
    }
};

struct Rms {
    static constexpr size_t kParameters = 1;
    static constexpr size_t kStatistics = 1;
    static constexpr size_t kEpsilon = 0;

    template <class Context>
    static ge::graphStatus find_axis(Context* context, int64_t& axis) {
        const gert::Shape& gamma = input_shape(context, 1);
        axis = rank_of(input_shape(context, 0)) - rank_of(gamma);
        REQUIRE(axis >= 0 && rank_of(gamma) != 0 && gamma.GetShapeSize() != 0,
                "gamma is %s; it must be the last dimensions of x, %s, and not empty", text_of(gamma).c_str(),
                text_of(input_shape(context, 0)).c_str());
        return ge::GRAPH_SUCCESS;
    }
};

// The shape of a statistic: that of x, with 1 for each dimension that is normalised.
template <class Kind, class Context>
ge::graphStatus find_statistics(Context* context, int64_t& axis, gert::Shape& statistics) {
    if (Kind::find_axis(context, axis) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    statistics = input_shape(context, 0);
    const gert::Shape normalised = dims_of(statistics, axis, rank_of(statistics));
    for (size_t i = 1; i <= Kind::kParameters; ++i) {
        const gert::Shape* const given = shape_of(context->GetOptionalInputShape(i));
        REQUIRE(given == nullptr || *given == normalised, "%s is %s, and the normalised dimensions are %s",
                i == 1 ? "gamma" : "beta", text_of(*given).c_str(), text_of(normalised).c_str());
    }
    for (int64_t i = axis; i < rank_of(statistics); ++i) statistics[i] = 1;
    return ge::GRAPH_SUCCESS;
}

template <class Kind>
ge::graphStatus infer_shape(gert::InferShapeContext* context) {
    int64_t axis = 0;
    gert::Shape statistics;
    if (find_statistics<Kind>(context, axis, statistics) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    for (size_t i = 1; i <= Kind::kStatistics; ++i) *context->GetOutputShape(i) = statistics;
    return infer_same_shape(context);
}

template <class Kind>
ge::graphStatus infer_type(gert::InferDataTypeContext* context) {
    for (size_t i = 1; i <= Kind::kStatistics; ++i) context->SetOutputDataType(i, ge::DT_FLOAT);
    return infer_same_type(context);
}

template <class Kind>
ge::graphStatus tile(gert::TilingContext* context) {
    const gert::Shape& shape = input_shape(context, 0);
    int64_t axis = 0;
    gert::Shape statistics;
    if (find_statistics<Kind>(context, axis, statistics) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    for (size_t i = 0; i <= Kind::kStatistics; ++i) {
        if (expect_output(context, i, i == 0 ? shape : statistics) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    }
    const int64_t length = product_of(shape, axis, rank_of(shape));
    REQUIRE(length != 0, "the normalised dimensions of %s are empty", text_of(shape).c_str());

    const auto* const gamma = context->GetOptionalInputDesc(1);
    const auto* const beta = Kind::kParameters == 2 ? context->GetOptionalInputDesc(2) : nullptr;
    const auto* const either = gamma != nullptr ? gamma : beta;
    auto& tiling = *context->GetTilingData<NormalizationTiling>();
    tiling.grid = make_grid(product_of(shape, 0, axis), length, kTileLanes, most_lanes(context, kBytesPerLane));
    tiling.type = element_of(input_type(context, 0));
    tiling.parameter_type = either != nullptr ? element_of(either->GetDataType()) : Element::Float;
    tiling.epsilon = *context->GetAttrs()->GetFloat(Kind::kEpsilon);
    tiling.has_gamma = gamma != nullptr;
    tiling.has_beta = beta != nullptr;
    return use_vector_cores(context, tiling.grid.tiles_down());
}

struct LayerNormV3 : Definition {
    explicit LayerNormV3(const char* type) : Definition(type, infer_shape<Layer>, tile<Layer>) {
        input("x", value_types());
        input("gamma", parameter_types()).ParamType(ops::OPTIONAL);
        input("beta", parameter_types()).ParamType(ops::OPTIONAL);
        output("y", value_types());
        output("mean", {ge::DT_FLOAT});
        output("rstd", {ge::DT_FLOAT});
        option("begin_norm_axis").Int(0);
        option("begin_params_axis").Int(0);  // unused: the parameters' shapes must be the normalised dimensions
        option("epsilon").Float(1e-5F);
        SetInferDataType(infer_type<Layer>);
    }
};
OP_ADD(LayerNormV3);

struct RmsNorm : Definition {
    explicit RmsNorm(const char* type) : Definition(type, infer_shape<Rms>, tile<Rms>) {
        input("x", value_types());
        input("gamma", parameter_types());
        output("y", value_types());
        output("rstd", {ge::DT_FLOAT});
        option("epsilon").Float(1e-6F);
        SetInferDataType(infer_type<Rms>);
    }
};
OP_ADD(RmsNorm);

}  // namespace
}  // namespace built_in
