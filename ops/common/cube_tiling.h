// Tiling of a Matmul object whose matrices are all ND in global memory.
#pragma once

#include "host.h"
#include "tiling/tiling_api.h"

namespace built_in {

struct Product {
    int64_t m;
    int64_t n;
    int64_t k;
    bool transposes_a;
    bool transposes_b;
};

// One call of the object computes `tile_m` by `tile_n` of the result. A bias of DT_UNDEFINED is absent.
inline ge::graphStatus tile_cube(const gert::TilingContext* context, const Product& product, int64_t tile_m,
                                 int64_t tile_n, ge::DataType result, ge::DataType bias,
                                 AscendC::tiling::TCubeTiling& tiling) {
    using matmul_tiling::DataType;
    constexpr auto kGlobal = matmul_tiling::TPosition::GM;
    constexpr auto kRows = matmul_tiling::CubeFormat::ND;
    REQUIRE(product.k != 0, "the dimension that is summed over is empty");
    REQUIRE(larger(product.m, larger(product.n, product.k)) <= INT32_MAX, "a matrix has over 2^31 rows or columns");
    const auto type = static_cast<DataType>(input_type(context, 0));
    matmul_tiling::MatmulApiTiling cube(platform_of(context));
    cube.SetAType(kGlobal, kRows, type, product.transposes_a);
    cube.SetBType(kGlobal, kRows, type, product.transposes_b);
    cube.SetCType(kGlobal, kRows, static_cast<DataType>(result));
    if (bias != ge::DT_UNDEFINED) cube.SetBiasType(kGlobal, kRows, static_cast<DataType>(bias));
    cube.EnableBias(bias != ge::DT_UNDEFINED);
    cube.SetOrgShape(product.m, product.n, product.k);
    cube.SetShape(tile_m, tile_n, product.k);
    REQUIRE(cube.GetTiling(tiling) != -1, "the Matmul object has no tiling for this product");
    return ge::GRAPH_SUCCESS;
}

}  // namespace built_in
