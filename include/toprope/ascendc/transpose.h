// Transpose and TransDataTo5HD.
#pragma once

#include "toprope/abi/rearrange.h"
#include "toprope/ascendc/tensor.h"

namespace AscendC {

inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = toprope::abi::kTransposedBlocks;

// Transpose takes ND2ND_B16, NCHW2NHWC and NHWC2NCHW. The others are the high-level call's.
enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW,
    TRANSPOSE_ND2ND_021,
    TRANSPOSE_ND2ND_102,
    TRANSPOSE_ND2ND_210,
    TRANSPOSE_ND2NZ_WITH_INTLV,
};

struct TransposeParamsExt {
    using Size = toprope::Narrow<uint16_t>;
    constexpr TransposeParamsExt() = default;
    constexpr TransposeParamsExt(Size n, Size c, Size h, Size w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

    uint16_t nSize = 0;
    uint16_t cSize = 0;
    uint16_t hSize = 0;
    uint16_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct TransDataTo5HDParams {
    using Stride = toprope::Narrow<uint16_t>;
    constexpr TransDataTo5HDParams() = default;
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, toprope::Repeats repeats, Stride dstRep, Stride srcRep)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstRep),
          srcRepStride(srcRep) {}

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

}  // namespace AscendC

namespace toprope {

// Ascend950 transposes bfloat16_t as it does half.
template <class T>
using Transposed = std::conditional_t<kChip.has_wide_types && type_of<T>() == abi::Type::BF16, half, T>;

TOPROPE_INLINE void transpose_square(const char* name, Site site, const abi::Ref& dst, const abi::Ref& src) {
    abi::execute(
        abi::MatrixTransposeInstruction{name, site, 2, 1, abi::kTransposedBlocks, abi::kTransposedBlocks, dst, src});
}

template <class T>
TOPROPE_INLINE abi::BlockTransposeInstruction block_transpose(Site site, const AscendC::TransDataTo5HDParams& params) {
    TOPROPE_REQUIRE(TransDataTo5HD, Transposed<T>, BytesAndWords);
    return {"TransDataTo5HD",    site,
            bytes_of<T>(1),      params.repeatTimes,
            params.dstRepStride, params.srcRepStride,
            params.dstHighHalf,  params.srcHighHalf};
}

}  // namespace toprope

namespace AscendC {

template <class T>
TOPROPE_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, TOPROPE_SITE) {
    TOPROPE_REQUIRE(Transpose, T, HalfAndBits16);
    toprope::transpose_square("Transpose", site, dst.ref(), src.ref());
}

template <class T>
TOPROPE_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
                              const TransposeParamsExt& params, TOPROPE_SITE) {
    TOPROPE_REQUIRE(Transpose, toprope::Transposed<T>, BytesAndWords);
    constexpr uint32_t kBytes = toprope::bytes_of<T>(1);
    const TransposeType type = params.transposeType;
    if (type == TransposeType::TRANSPOSE_NCHW2NHWC || type == TransposeType::TRANSPOSE_NHWC2NCHW) {
        toprope::abi::execute(toprope::abi::ChannelTransposeInstruction{
            "Transpose", site, kBytes, type == TransposeType::TRANSPOSE_NCHW2NHWC, params.nSize, params.cSize,
            uint32_t{params.hSize} * params.wSize, dst.ref(), src.ref(), scratch.ref()});
    } else if (type == TransposeType::TRANSPOSE_ND2ND_B16 && kBytes == 2) {
        toprope::transpose_square("Transpose", site, dst.ref(), src.ref());
    } else if (type != TransposeType::TRANSPOSE_TYPE_NONE) {
        toprope::abi::refuse(
            "Transpose takes TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW and, for 16-bit types, TRANSPOSE_ND2ND_B16",
            site);
    }
}

template <class T>
TOPROPE_INLINE void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                                   const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE],
                                   const TransDataTo5HDParams& params, TOPROPE_SITE) {
    toprope::abi::BlockTransposeInstruction instruction = toprope::block_transpose<T>(site, params);
    for (int32_t i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        instruction.dst[i] = dst[i].ref();
        instruction.src[i] = src[i].ref();
    }
    toprope::abi::execute(instruction);
}

template <class T>
TOPROPE_INLINE void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params,
                                   TOPROPE_SITE) {
    toprope::abi::BlockTransposeInstruction instruction = toprope::block_transpose<T>(site, params);
    toprope::abi::resolve_addresses(dst, instruction.dst, site);
    toprope::abi::resolve_addresses(src, instruction.src, site);
    toprope::abi::execute(instruction);
}

template <class T>
TOPROPE_INLINE void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                                   const TransDataTo5HDParams& params, TOPROPE_SITE) {
    toprope::abi::BlockTransposeInstruction instruction = toprope::block_transpose<T>(site, params);
    toprope::abi::load_addresses(dst.ref(), instruction.dst, site);
    toprope::abi::load_addresses(src.ref(), instruction.src, site);
    toprope::abi::execute(instruction);
}

}  // namespace AscendC
