// The high-level calls whose result depends on an element's place: running sums, progressions and random numbers.
#pragma once

#include "toprope/math/forms.h"

namespace AscendC {

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};

// Assumed: the reference does not give this constant, and its calls without a configuration pass a last row.
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

struct CumSumInfo {
    uint32_t outter = 0;
    uint32_t inner = 0;
};

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

struct PhiloxRandomParams {
    uint32_t stride;
    uint32_t row;
    uint32_t column;
};

// clang-format off
TOPROPE_BUFFERED(CumSum, (class T, const CumSumConfig& config = defaultCumSumConfig),
    (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src), (const CumSumInfo& info),
    TOPROPE_REQUIRE(CumSum, T, Floats);
    toprope::abi::math::running_sum(call, {given(dst), config.outputLastRow ? given(lastRow) : Operand{}, given(src),
                                           info.outter, info.inner, config.isLastAxis}))

#define TOPROPE_PROGRESSION(name)                                                                          \
    TOPROPE_FORM(name, (class T),                                                                          \
        (const LocalTensor<T>& dst, toprope::Exactly<T> first, toprope::Exactly<T> step, int32_t count), {}, \
        static_assert(takes<T>(toprope::abi::kNumbers, type_set(Type::I64)),                               \
                      #name " takes half, float, int16_t and int32_t, and on dav-3510 int64_t");           \
        progression(call, given(dst), given(first), given(step), count))
TOPROPE_PROGRESSION(Arange)
TOPROPE_PROGRESSION(ArithProgression)
#undef TOPROPE_PROGRESSION

#define TOPROPE_PHILOX(parameter, ...)                                                                     \
    TOPROPE_FORM(PhiloxRandom, (uint16_t Rounds = 7, class T),                                             \
        (const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter, parameter), {},    \
        TOPROPE_ONLY_3510(PhiloxRandom, T);                                                                \
        static_assert(Rounds == 7 || Rounds == 10, "PhiloxRandom takes 7 or 10 rounds");                   \
        static_assert(takes<T>(type_set(Type::I32, Type::U32, Type::F32)),                                 \
                      "PhiloxRandom makes int32_t, uint32_t and float");                                   \
        toprope::abi::math::generate(call, {given(dst), key, counter, Rounds, __VA_ARGS__}))
TOPROPE_PHILOX(toprope::Narrow<uint16_t> count, 1, count, count, false)
TOPROPE_PHILOX(const PhiloxRandomParams& params, params.row, params.column, params.stride, true)
#undef TOPROPE_PHILOX
// clang-format on

}  // namespace AscendC
