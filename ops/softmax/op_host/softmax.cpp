#include <algorithm>

#include "../../common/host.h"
#include "../op_kernel/softmax_tiling.h"

namespace built_in {
namespace {

constexpr int64_t kTileLanes = 4096;
constexpr int64_t kBytesPerLane = 20;  // two buffers in, two out, and scratch

// Neighbouring axes act as one: the dimensions from `first` up to `end`. A scalar counts as having one.
template <class Context>
ge::graphStatus find_axes(Context* context, int64_t& first, int64_t& end) {
    const int64_t rank = larger(rank_of(input_shape(context, 0)), 1);
    const auto& given = *context->GetAttrs()->GetListInt(0);
    std::vector<int64_t> axes(given.GetData(), given.GetData() + given.GetSize());
    REQUIRE(!axes.empty(), "axes is empty");
    for (int64_t& axis : axes) {
        REQUIRE(axis >= -rank && axis < rank, "the axis is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, axis,
                -rank, rank - 1);
        axis = (axis + rank) % rank;
    }
    std::sort(axes.begin(), axes.end());
    for (size_t i = 1; i < axes.size(); ++i) REQUIRE(axes[i] == axes[i - 1] + 1, "the axes must be neighbours");
    first = axes.front();
    end = smaller(axes.back() + 1, rank_of(input_shape(context, 0)));
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
    int64_t first = 0;
    int64_t end = 0;
    return find_axes(context, first, end) == ge::GRAPH_SUCCESS ? infer_same_shape(context) : ge::GRAPH_FAILED;
}

ge::graphStatus tile(gert::TilingContext* context) {
    const gert::Shape& shape = input_shape(context, 0);
    int64_t first = 0;
    int64_t end = 0;
    if (find_axes(context, first, end) != ge::GRAPH_SUCCESS || expect_output(context, 0, shape) != ge::GRAPH_SUCCESS)
        return ge::GRAPH_FAILED;
    const int64_t before = product_of(shape, 0, first);
    const int64_t length = product_of(shape, first, end);
    const int64_t after = product_of(shape, end, rank_of(shape));

    auto& tiling = *context->GetTilingData<SoftmaxTiling>();
    tiling.type = element_of(input_type(context, 0));
    tiling.is_along_rows = after == 1;
    if (tiling.is_along_rows) {
        tiling.matrices = 1;
        tiling.grid = make_grid(before, length, kTileLanes, most_lanes(context, kBytesPerLane));
        return use_vector_cores(context, tiling.grid.tiles_down());
    }
    // As many columns as leave room for their whole length, if that can fit at all.
    constexpr int64_t kFewestColumns = 16;
    constexpr int64_t kMostColumns = 1024;
    const int64_t columns = length <= kMostRows ? kTileLanes / length / kFewestColumns * kFewestColumns : kRepeatLanes;
    tiling.matrices = before;
    tiling.grid = make_grid(length, after, kTileLanes, smaller(columns, kMostColumns));
    return use_vector_cores(context, before * tiling.grid.tiles_across());
}

struct SoftmaxV2 : Definition {
    explicit SoftmaxV2(const char* type) : Definition(type, infer_shape, tile) {
        input("x", float_types());
        output("y", float_types());
        option("axes").ListInt({-1});
    }
};
OP_ADD(SoftmaxV2);

}  // namespace
}  // namespace built_in
