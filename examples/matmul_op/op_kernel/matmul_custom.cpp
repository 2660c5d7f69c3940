// The kernel of MatmulCustom. Each cube core computes one rectangle of c, over the whole of K.
#define ASCENDC_CUBE_ONLY
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "matmul_custom_tiling.h"

using AscendC::GlobalTensor;
using AscendC::MatmulType;
using AscendC::TPosition;

template <class T, bool kTransA, bool kTransB>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, const MatmulCustomTilingData& tiling) {
    using Left = MatmulType<TPosition::GM, CubeFormat::ND, T, kTransA>;
    using Right = MatmulType<TPosition::GM, CubeFormat::ND, T, kTransB>;
    using Output = MatmulType<TPosition::GM, CubeFormat::ND, T>;
    // Rows may be longer than 65535 elements.
    static constexpr MatmulConfig kConfig = GetMDLConfig(/*intrinsicsLimit=*/true);
    AscendC::TPipe pipe;
    AscendC::Matmul<Left, Right, Output, Output, kConfig> matmul;
    const TCubeTiling& cube = tiling.cube;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), matmul, &cube);

    // The cores form a grid over c. Those at its far edges have less to do.
    const int64_t gridRows = (cube.M + cube.singleCoreM - 1) / cube.singleCoreM;
    const int64_t row = AscendC::GetBlockIdx() % gridRows * cube.singleCoreM;
    const int64_t column = AscendC::GetBlockIdx() / gridRows * cube.singleCoreN;
    matmul.SetTail(static_cast<int>(min(cube.singleCoreM, cube.M - row)),
                   static_cast<int>(min(cube.singleCoreN, cube.N - column)));

    // A transposed matrix is stored with its rows and columns exchanged, and so are the steps to this core's part.
    GlobalTensor<T> left;
    GlobalTensor<T> right;
    GlobalTensor<T> product;
    left.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(a) + row * (kTransA ? 1 : cube.Ka));
    right.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(b) + column * (kTransB ? cube.Kb : 1));
    product.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(c) + row * cube.N + column);
    matmul.SetTensorA(left, kTransA);
    matmul.SetTensorB(right, kTransB);
    matmul.IterateAll(product);
    matmul.End();
}

extern "C" __global__ __aicore__ void matmul_custom(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR /*workspace*/,
                                                    GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    REGISTER_TILING_DEFAULT(MatmulCustomTilingData);
    GET_TILING_DATA(tilingData, tiling);
    // The type of a float matrix must say whether it is transposed.
    if (tilingData.transA && tilingData.transB) return Multiply<DTYPE_A, true, true>(a, b, c, tilingData);
    if (tilingData.transA) return Multiply<DTYPE_A, true, false>(a, b, c, tilingData);
    if (tilingData.transB) return Multiply<DTYPE_A, false, true>(a, b, c, tilingData);
    Multiply<DTYPE_A, false, false>(a, b, c, tilingData);
}
