#include "../../common/host.h"
#include "../op_kernel/gelu_tiling.h"

namespace built_in {
namespace {

// Every lane takes many passes, so the tile is small enough to stay in a CPU's first cache.
constexpr int64_t kTileLanes = 2048;

ge::graphStatus tile(gert::TilingContext* context) {
    const gert::Shape& shape = input_shape(context, 0);
    if (expect_output(context, 0, shape) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    const std::string mode = context->GetAttrs()->GetStr(0);
    REQUIRE(mode == "none" || mode == "tanh", "approximate is '%s'; it must be 'none' or 'tanh'", mode.c_str());
    auto& tiling = *context->GetTilingData<GeluTiling>();
    tiling.grid = make_grid(1, shape.GetShapeSize(), kTileLanes, kTileLanes);
    tiling.type = element_of(input_type(context, 0));
    tiling.is_tanh = mode == "tanh";
    return use_vector_cores(context, tiling.grid.tiles());
}

struct Gelu : Definition {
    explicit Gelu(const char* type) : Definition(type, infer_same_shape, tile) {
        input("x", float_types());
        output("y", float_types());
        option("approximate").String("tanh");
    }
};
OP_ADD(Gelu);

}  // namespace
}  // namespace built_in
