// Mmad and its modes.
#pragma once

#include "toprope/language/builtins.h"

#include "toprope/abi/cube.h"
#include "toprope/ascendc/tensor.h"

namespace AscendC {

struct MmadParams {
    using Field = toprope::Narrow<uint16_t>;
    constexpr MmadParams() = default;
    constexpr MmadParams(Field rows, Field columns, Field depth, toprope::Narrow<uint8_t> flag, bool startsFromBias,
                         bool startsFromZero)
        : m(rows),
          n(columns),
          k(depth),
          unitFlag(flag),
          cmatrixSource(startsFromBias),
          cmatrixInitVal(startsFromZero) {}
    constexpr MmadParams(Field rows, Field columns, Field depth, bool accumulates, int32_t offset, bool isSparse,
                         bool winogradA, bool winogradB)
        : m(rows),
          n(columns),
          k(depth),
          isBias(accumulates),
          fmOffset(offset),
          enSsparse(isSparse),
          enWinogradA(winogradA),
          enWinogradB(winogradB) {}

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    bool isBias = false;
    // Documented: the chip ignores these four.
    int32_t fmOffset = 0;
    bool enSsparse = false;
    bool enWinogradA = false;
    bool enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
};

enum class HF32Mode : uint8_t { DISABLE, ENABLE };
enum class HF32TransMode : uint8_t { NEAREST_EVEN, NEAREST_ZERO };

}  // namespace AscendC

namespace toprope {

template <class C, class A, class B>
TOPROPE_INLINE abi::MatrixProduct matrix_product(const char* name, const abi::Ref& c, const abi::Ref& a,
                                                 const abi::Ref& b, const AscendC::MmadParams& params, Site site) {
    using abi::Type;
    using Start = abi::MatrixProduct::Start;
    constexpr Type kType = type_of<A>();
    static_assert(kType == type_of<B>() &&
                      (type_of<C>() == Type::F32
                           ? abi::contains(abi::type_set(Type::F16, Type::BF16, Type::F32), kType)
                           : type_of<C>() == Type::I32 && abi::contains(abi::type_set(Type::I8, Type::I4), kType)),
                  "Mmad does not take these types: on this chip it multiplies two half, bfloat16_t or float matrices "
                  "into float, or two int8_t or int4b_t matrices into int32_t");
    static_cast<void>(&kHasCubeCode<C>);
    const Start start = params.cmatrixInitVal && !params.isBias ? Start::Zero
                        : params.cmatrixSource                  ? Start::Bias
                                                                : Start::Accumulator;
    return {name,
            site,
            c,
            a,
            b,
            kType,
            params.m,
            params.n,
            params.k,
            start,
            {},
            static_cast<abi::UnitFlag>(params.unitFlag),
            params.kDirectionAlign};
}

}  // namespace toprope

namespace AscendC {

template <class T, class U, class S>
TOPROPE_INLINE void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
                         const MmadParams& params, TOPROPE_SITE) {
    toprope::abi::execute(toprope::matrix_product<T, U, S>("Mmad", dst.ref(), fm.ref(), filter.ref(), params, site));
}

// Documented: where the bias lies, not cmatrixSource, says what C starts from.
template <class T, class U, class S, class V>
TOPROPE_INLINE void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
                         const LocalTensor<V>& bias, const MmadParams& params, TOPROPE_SITE) {
    static_assert(std::is_same_v<T, V>, "Mmad's bias must have the result's type");
    using Start = toprope::abi::MatrixProduct::Start;
    auto product = toprope::matrix_product<T, U, S>("Mmad", dst.ref(), fm.ref(), filter.ref(), params, site);
    const bool is_accumulator = bias.ref().data == dst.ref().data;
    if (!is_accumulator) product.bias = bias.ref();
    if (product.start != Start::Zero) product.start = is_accumulator ? Start::Accumulator : Start::Bias;
    toprope::abi::execute(product);
}

template <class T = int32_t, class U = int8_t>
TOPROPE_INLINE void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<U>& filter,
                                   const MmadParams& params, TOPROPE_SITE) {
    static_assert(std::is_same_v<U, int8_t>, "MmadWithSparse multiplies int8_t matrices");
    auto product = toprope::matrix_product<T, U, U>("MmadWithSparse", dst.ref(), fm.ref(), filter.ref(), params, site);
    product.is_sparse = true;
    toprope::abi::execute(product);
}

TOPROPE_INLINE void SetHF32Mode(bool enabled, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::Hf32, enabled ? 1 : 0, site);
}
TOPROPE_INLINE void SetHF32Mode(HF32Mode mode, TOPROPE_SITE) { SetHF32Mode(mode == HF32Mode::ENABLE, site); }

TOPROPE_INLINE void SetHF32TransMode(bool tiesToZero, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::Hf32TiesToZero, tiesToZero ? 1 : 0, site);
}
TOPROPE_INLINE void SetHF32TransMode(HF32TransMode mode, TOPROPE_SITE) {
    SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO, site);
}

// The order in which fractals are computed changes no result.
TOPROPE_INLINE void SetMMRowMajor() {}
TOPROPE_INLINE void SetMMColumnMajor() {}
TOPROPE_INLINE void SetMMLayoutTransform(bool) {}

}  // namespace AscendC
