#include <algorithm>

#include "../../common/host.h"
#include "../op_kernel/permute_tiling.h"

namespace built_in {
namespace {

constexpr int64_t kCopiedBytes = 32768;
constexpr int64_t kTransposedUnits = 64;  // each way

template <class Context>
ge::graphStatus find_shape(Context* context, std::vector<int64_t>& order, gert::Shape& shape) {
    const gert::Shape& x = input_shape(context, 0);
    const int64_t rank = rank_of(x);
    const auto& given = *context->GetAttrs()->GetListInt(0);
    REQUIRE(rank <= kMostDims, "the input has %" PRId64 " dimensions; the most is 8", rank);
    REQUIRE(given.GetSize() == x.GetDimNum(), "the order names %zu dimensions, and the input is %s", given.GetSize(),
            text_of(x).c_str());
    shape = {};
    for (int64_t i = 0; i < rank; ++i) {
        const int64_t named = given.GetData()[i];
        REQUIRE(named >= -rank && named < rank,
                "the order names dimension %" PRId64 "; it must be from %" PRId64 " to %" PRId64, named, -rank,
                rank - 1);
        const int64_t dim = (named + rank) % rank;
        REQUIRE(std::count(order.begin(), order.end(), dim) == 0, "the order names dimension %" PRId64 " twice", dim);
        order.push_back(dim);
        shape.AppendDim(x[dim]);
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
    std::vector<int64_t> order;
    return find_shape(context, order, *context->GetOutputShape(0));
}

ge::graphStatus tile(gert::TilingContext* context) {
    std::vector<int64_t> order;
    gert::Shape shape;
    if (find_shape(context, order, shape) != ge::GRAPH_SUCCESS || expect_output(context, 0, shape) != ge::GRAPH_SUCCESS)
        return ge::GRAPH_FAILED;

    // The loops follow the output, with strides in bytes.
    auto& tiling = *context->GetTilingData<PermuteTiling>();
    Loops& nest = tiling.outer = {};
    const int64_t rank = rank_of(shape);
    int64_t run_bytes = ge::GetSizeByDataType(input_type(context, 0));
    for (int64_t i = rank; i-- > 0;) {
        wrap(nest, {shape[i],
                    {product_of(input_shape(context, 0), order[i] + 1, rank) * run_bytes,
                     product_of(shape, i + 1, rank) * run_bytes}});
    }
    if (nest.depth != 0 && nest.loops[0].strides[0] == run_bytes) run_bytes *= take_loop(nest, 0).size;

    tiling.unit_bytes = run_bytes % 4 == 0 ? 4 : run_bytes % 2 == 0 ? 2 : 1;
    for (uint32_t i = 0; i < nest.depth; ++i) {
        for (int64_t& stride : nest.loops[i].strides) stride /= tiling.unit_bytes;
    }
    const int64_t run = run_bytes / tiling.unit_bytes;
    tiling.transposes = nest.depth != 0 && run_bytes < kBlockBytes;
    const Loops::Loop rows = take_loop(nest, 0);
    tiling.input_stride = rows.strides[0];
    if (tiling.transposes) {
        uint32_t innermost = 0;
        while (nest.loops[innermost].strides[0] != run) ++innermost;
        const Loops::Loop columns = take_loop(nest, innermost);
        const int64_t side = kTransposedUnits / run;
        tiling.grid = make_grid(rows.size, columns.size * run, 1, side * run, tiling.unit_bytes);
        tiling.grid.tile_rows = smaller(rows.size, side);
        tiling.output_stride = columns.strides[1];
        tiling.run_units = run;
    } else {
        const int64_t lanes = kCopiedBytes / tiling.unit_bytes;
        tiling.grid = make_grid(rows.size, run, lanes, lanes, tiling.unit_bytes);
        tiling.output_stride = run;
    }
    return use_vector_cores(context, nest.count() * tiling.grid.tiles());
}

struct Permute : Definition {
    explicit Permute(const char* type) : Definition(type, infer_shape, tile) {
        const Types types{ge::DT_FLOAT,  ge::DT_FLOAT16, ge::DT_BF16, ge::DT_DOUBLE,    ge::DT_INT64,
                          ge::DT_INT32,  ge::DT_INT16,   ge::DT_INT8, ge::DT_UINT64,    ge::DT_UINT32,
                          ge::DT_UINT16, ge::DT_UINT8,   ge::DT_BOOL, ge::DT_COMPLEX64, ge::DT_COMPLEX128};
        input("x", types);
        output("y", types);
        Attr("order").ListInt();
    }
};
OP_ADD(Permute);

}  // namespace
}  // namespace built_in
