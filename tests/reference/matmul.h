// What the examples in toolkit/share/reference/matmul.txt have at hand.
#pragma once

#include "lib/matmul_intf.h"

template <class T, bool kMayTranspose = false>
using Gm = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, T, kMayTranspose>;

template <AscendC::TPosition kPosition, CubeFormat kFormat = CubeFormat::ND, class T = half>
using Placed = AscendC::MatmulType<kPosition, kFormat, T>;

template <LayoutMode kLayout = LayoutMode::NORMAL, class T = half,
          AscendC::TPosition kPosition = AscendC::TPosition::GM>
using Batched = AscendC::MatmulType<kPosition, CubeFormat::ND, T, false, kLayout>;

template <bool kIsShared>
using Shared = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, half, false, LayoutMode::NONE, kIsShared>;

template <const auto& kConfig = CFG_NORM, class A = Gm<half>, class B = A, class C = Gm<float>>
using Product = AscendC::Matmul<A, B, C, Gm<float>, kConfig>;

template <template <const auto&, class...> class Policy, const auto& kConfig, class A = Gm<half>>
using WithPolicy = AscendC::Matmul<A, A, Gm<float>, Gm<float>, kConfig, MatmulCallBackFunc<>, Policy>;

#if __NPU_ARCH__ == 3510
template <bool kMayTransposeScales, CubeFormat kScales = CubeFormat::ND>
using Scaled =
    WithPolicy<AscendC::Impl::Detail::MatmulWithScalePolicy, CFG_MDL,
               AscendC::MatmulTypeWithScale<AscendC::TPosition::GM, AscendC::TPosition::GM, CubeFormat::ND, fp8_e5m2_t,
                                            false, AscendC::TPosition::GM, kScales, kMayTransposeScales>>;
#endif

template <const auto& kBase, auto kField, auto kValue>
inline constexpr MatmulConfig kChanged = [] {
    MatmulConfig config = kBase;
    config.*kField = kValue;
    return config;
}();
#define NORM_WITH(field, value) kChanged<CFG_NORM, &MatmulConfig::field, value>
#define MDL_WITH(field, value) kChanged<CFG_MDL, &MatmulConfig::field, value>

// 128 x 128 x 128 on one core, in base blocks of 32 that come one at a time.
__aicore__ inline TCubeTiling PlainTiling() {
    TCubeTiling t;
    t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = 128;
    t.baseM = t.baseN = t.baseK = 32;
    t.usedCoreNum = t.depthA1 = t.depthB1 = t.stepM = t.stepN = t.stepKa = t.stepKb = t.dbL0A = t.dbL0B = t.dbL0C = 1;
    return t;
}

// Gives `mm` that tiling, after statements that change `t`.
#define TILED(...)                 \
    TCubeTiling t = PlainTiling(); \
    __VA_ARGS__;                   \
    mm.Init(&t)

// Makes `mm` a client of the cube core.
#define REGISTERED       \
    AscendC::TPipe pipe; \
    REGIST_MATMUL_OBJ(&pipe, memory, mm)
