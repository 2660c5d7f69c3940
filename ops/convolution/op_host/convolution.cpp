#include "../../common/cube_tiling.h"
#include "../op_kernel/convolution_tiling.h"

namespace built_in {
namespace {

using Axis = ConvolutionTiling::Axis;

enum Attribute : size_t { kStrides, kPads, kDilations, kGroups, kDataFormat, kHf32 };
constexpr size_t kBias = 2;
constexpr int64_t kMostSetting = 1000000;  // documented
constexpr int64_t kFewestLanes = 64;
constexpr int64_t kMostLanes = 512;
constexpr int64_t kColumnsBytes = 1 << 20;  // for each core, unless the fewest lanes need more
constexpr int64_t kPatchLanes = 8192;
constexpr int64_t kWorkspaceAlignmentBytes = 512;

template <class Context>
ge::graphStatus read_four(Context* context, Attribute attribute, const char* name, int64_t least,
                          const int64_t*& values) {
    const auto& list = *context->GetAttrs()->GetListInt(attribute);
    REQUIRE(list.GetSize() == 4, "%s has %zu values, and needs 4", name, list.GetSize());
    values = list.GetData();
    for (size_t i = 0; i < 4; ++i) {
        REQUIRE(values[i] >= least && values[i] <= kMostSetting,
                "%s holds %" PRId64 "; its values must be from %" PRId64 " to %" PRId64, name, values[i], least,
                kMostSetting);
    }
    return ge::GRAPH_SUCCESS;
}

template <class Context>
ge::graphStatus find_shape(Context* context, Axis (&axes)[2], gert::Shape& shape) {
    const gert::Shape& x = input_shape(context, 0);
    const gert::Shape& filter = input_shape(context, 1);
    const auto is_nchw = [&](size_t input) {
        const ge::Format format = context->GetInputDesc(input)->GetOriginFormat();
        return rank_of(input_shape(context, input)) == 4 && (format == ge::FORMAT_ND || format == ge::FORMAT_NCHW);
    };
    REQUIRE(is_nchw(0) && is_nchw(1) && std::string(context->GetAttrs()->GetStr(kDataFormat)) == "NCHW",
            "the input and the filter must be NCHW");
    const int64_t groups = *context->GetAttrs()->GetInt(kGroups);
    REQUIRE(groups >= 1 && groups <= UINT16_MAX && groups * filter[1] == x[1] && filter[0] % groups == 0,
            "%" PRId64 " groups do not fit the input %s and the filter %s", groups, text_of(x).c_str(),
            text_of(filter).c_str());
    const int64_t* strides = nullptr;
    const int64_t* pads = nullptr;
    const int64_t* dilations = nullptr;
    if (read_four(context, kStrides, "strides", 1, strides) != ge::GRAPH_SUCCESS ||
        read_four(context, kPads, "pads", 0, pads) != ge::GRAPH_SUCCESS ||
        read_four(context, kDilations, "dilations", 1, dilations) != ge::GRAPH_SUCCESS)
        return ge::GRAPH_FAILED;
    REQUIRE(strides[0] * strides[1] == 1 && dilations[0] * dilations[1] == 1,
            "the strides and dilations of N and C must be 1");
    shape = {x[0], filter[0]};
    for (size_t i = 0; i < 2; ++i) {
        const Axis& axis = axes[i] = {x[2 + i], filter[2 + i], strides[2 + i], dilations[2 + i], pads[2 * i]};
        const int64_t padded = axis.size + axis.padding + pads[2 * i + 1];
        const int64_t reach = (axis.taps - 1) * axis.dilation + 1;
        REQUIRE(axis.taps >= 1 && reach <= padded,
                "the filter reaches over %" PRId64 " elements, and the padded input has %" PRId64, reach, padded);
        shape.AppendDim((padded - reach) / axis.stride + 1);
    }
    REQUIRE(x[1] != 0 || shape.GetShapeSize() == 0, "the input has no channels");
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
    Axis axes[2];
    return find_shape(context, axes, *context->GetOutputShape(0));
}

ge::graphStatus tile(gert::TilingContext* context) {
    Axis axes[2];
    gert::Shape shape;
    if (find_shape(context, axes, shape) != ge::GRAPH_SUCCESS || expect_output(context, 0, shape) != ge::GRAPH_SUCCESS)
        return ge::GRAPH_FAILED;
    REQUIRE(axes[0].size * axes[1].size <= UINT32_MAX / 4, "one channel of the input has 2^30 elements or more");
    const auto* const bias = context->GetOptionalInputDesc(kBias);
    REQUIRE(bias == nullptr || context->GetOptionalInputShape(kBias)->GetStorageShape().GetShapeSize() == shape[1],
            "the bias needs one element for each of the %" PRId64 " output channels", shape[1]);

    auto& tiling = *context->GetTilingData<ConvolutionTiling>();
    tiling.down = axes[0];
    tiling.across = axes[1];
    tiling.images = shape[0];
    tiling.groups = *context->GetAttrs()->GetInt(kGroups);
    tiling.group_channels = input_shape(context, 1)[1];
    tiling.type = element_of(input_type(context, 0));
    tiling.has_bias = bias != nullptr;
    tiling.bias_type = tiling.has_bias ? element_of(bias->GetDataType()) : Element::Float;
    tiling.uses_hf32 = *context->GetAttrs()->GetBool(kHf32) && tiling.type == Element::Float;

    // A tile's patch holds the rows that one tap sees, with the columns that the stride skips.
    const int64_t k = tiling.group_channels * axes[0].taps * axes[1].taps;
    const int64_t lanes = larger(kFewestLanes, smaller(kMostLanes, kColumnsBytes / k / bytes_of(tiling.type)));
    Grid& grid = tiling.grid = make_grid(shape[2], shape[3], lanes, smaller(lanes, kPatchLanes / axes[1].stride + 1));
    tiling.patch_pitch = round_up((grid.tile_columns - 1) * axes[1].stride + 1, kBlockBytes / 2);
    grid.tile_rows = larger(1, smaller(grid.tile_rows, kPatchLanes / tiling.patch_pitch));
    // Every tile costs as much as a whole one, so they are evened out.
    grid.tile_rows = ceil_div(grid.rows, grid.tiles_down());

    const Product product{shape[1] / tiling.groups, int64_t{grid.tile_rows} * grid.pitch, k, false, false};
    if (tile_cube(context, product, product.m, product.n, ge::DT_FLOAT, ge::DT_UNDEFINED, tiling.cube) !=
        ge::GRAPH_SUCCESS)
        return ge::GRAPH_FAILED;
    tiling.columns_bytes = round_up(k * product.n * bytes_of(tiling.type), kWorkspaceAlignmentBytes);
    tiling.slice_bytes =
        tiling.columns_bytes + round_up(product.m * product.n * bytes_of(Element::Float), kWorkspaceAlignmentBytes);

    // A block is a cube core and two vector cores.
    const auto platform = platform_of(context);
    const int64_t blocks = smaller(ceil_div(tiling.images * tiling.groups * grid.tiles(), 2), platform.GetCoreNumAic());
    tiling.cores = 2 * blocks;
    *context->GetWorkspaceSizes(1) = platform.GetLibApiWorkSpaceSize() + tiling.cores * tiling.slice_bytes;
    return context->SetBlockDim(blocks);
}

struct Conv2D : Definition {
    explicit Conv2D(const char* type) : Definition(type, infer_shape, tile) {
        const Types types{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT16, ge::DT_BF16};
        input("x", types);
        input("filter", types);
        input("bias", {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_FLOAT}).ParamType(ops::OPTIONAL);
        output("y", types);
        Attr("strides").ListInt();
        Attr("pads").ListInt();  // top, bottom, left, right
        option("dilations").ListInt({1, 1, 1, 1});
        option("groups").Int(1);
        option("data_format").String("NCHW");
        option("enable_hf32").Bool(false);
    }
};
OP_ADD(Conv2D);

}  // namespace
}  // namespace built_in
