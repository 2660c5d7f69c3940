// The high-level activation functions, apart from the softmax family.
#pragma once

#include "toprope/math/forms.h"

namespace AscendC {

// clang-format off
TOPROPE_UNARY_FORMULA(Sigmoid, TOPROPE_REUSE)

#define TOPROPE_GELU(name)                                                                     \
    TOPROPE_BUFFERED(name, (class T, bool highPrecision = false, bool highPerformance = false), \
        (TOPROPE_DST_SRC), (uint32_t count),                                                   \
        TOPROPE_REQUIRE(name, T, Floats);                                                      \
        run(call, Formula::name, count, dst, src))
TOPROPE_GELU(Gelu)
TOPROPE_GELU(FasterGelu)
TOPROPE_GELU(FasterGeluV2)
#undef TOPROPE_GELU

TOPROPE_FORM(Silu, (TOPROPE_REUSE), (TOPROPE_DST_SRC, uint32_t count), {},
    TOPROPE_REQUIRE(Silu, T, Floats);
    run_with(1, call, Formula::Swish, count, dst, src))

TOPROPE_FORM(Swish, (TOPROPE_REUSE), (TOPROPE_DST_SRC, uint32_t count, toprope::Exactly<T> beta), {},
    TOPROPE_REQUIRE(Swish, T, Floats);
    run_with(static_cast<float>(beta), call, Formula::Swish, count, dst, src))

TOPROPE_COUNTED(GeGLU, (TOPROPE_REUSE), (TOPROPE_DST_SRC0_SRC1), src0,
    TOPROPE_REQUIRE(GeGLU, T, Floats);
    run(call, Formula::GeGLU, count, dst, src0, src1))

TOPROPE_COUNTED(SwiGLU, (TOPROPE_REUSE), (TOPROPE_DST_SRC0_SRC1, float beta), src0,
    TOPROPE_REQUIRE(SwiGLU, T, Floats);
    run_with(beta, call, Formula::SwiGLU, count, dst, src0, src1))

TOPROPE_BUFFERED(ReGlu, (TOPROPE_REUSE), (TOPROPE_DST_SRC0_SRC1), (uint32_t count),
    static_assert(takes<T>(kReals), "ReGlu takes half, bfloat16_t and float");
    run(call, Formula::ReGlu, count, dst, src0, src1))
// clang-format on

}  // namespace AscendC
