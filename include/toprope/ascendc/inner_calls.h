// The vendor's inner calls, which shipped operators use in place of the public ones. Assumed: the reference does not
// list them, so each is the public call that its name and its uses point to.
#pragma once

#include "toprope/ascendc/basic.h"
#include "toprope/cube/cube.h"

namespace AscendC {

template <class T, class Params>
TOPROPE_INLINE void DataCopyPadGm2UBImpl(__ubuf__ T* dst, const __gm__ T* src, const Params& params,
                                         const DataCopyPadExtParams<toprope::Scalar<T>>& pad, TOPROPE_SITE) {
    toprope::copy_padded<T>(toprope::abi::Route::GlobalToLocal, toprope::raw(dst), toprope::raw(src), params, site,
                            pad);
}

template <class T>
TOPROPE_INLINE void DataCopyPadGm2UBImpl(__ubuf__ T* dst, const __gm__ T* src, const DataCopyParams& params,
                                         const DataCopyPadParams& pad, TOPROPE_SITE) {
    toprope::copy_padded<T>(toprope::abi::Route::GlobalToLocal, toprope::raw(dst), toprope::raw(src), params, site,
                            pad);
}

template <class T, class Params = DataCopyExtParams>
TOPROPE_INLINE void DataCopyPadUB2GMImpl(__gm__ T* dst, const __ubuf__ T* src, const Params& params, TOPROPE_SITE) {
    toprope::copy_padded<T>(toprope::abi::Route::LocalToGlobal, toprope::raw(dst), toprope::raw(src), params, site);
}

#define TOPROPE_INNER_COPY(name, route, to, from)                                                                \
    template <class T>                                                                                           \
    TOPROPE_INLINE void name(to T* dst, const from T* src, const DataCopyParams& params, TOPROPE_SITE) {         \
        toprope::copy_blocks<T>(toprope::abi::Route::route, toprope::raw(dst), toprope::raw(src), params, site); \
    }
TOPROPE_INNER_COPY(DataCopyGM2UBImpl, GlobalToLocal, __ubuf__, __gm__)
TOPROPE_INNER_COPY(DataCopyUB2GMImpl, LocalToGlobal, __gm__, __ubuf__)
TOPROPE_INNER_COPY(DataCopyUB2UBImpl, LocalToLocal, __ubuf__, __ubuf__)
#undef TOPROPE_INNER_COPY

template <class T>
TOPROPE_INLINE void TransDataTo5HDImpl(__ubuf__ T* const* dst, __ubuf__ T* const* src,
                                       const TransDataTo5HDParams& params, TOPROPE_SITE) {
    toprope::abi::BlockTransposeInstruction instruction = toprope::block_transpose<T>(site, params);
    for (int32_t i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        instruction.dst[i] = toprope::raw(dst[i]);
        instruction.src[i] = toprope::raw(src[i]);
    }
    toprope::abi::execute(instruction);
}

template <class T, class U, class S>
TOPROPE_INLINE void MmadImpl(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
                             const MmadParams& params, TOPROPE_SITE) {
    Mmad(dst, fm, filter, params, site);
}

template <class T, class Params>
TOPROPE_INLINE void LoadDataImpl(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,
                                 TOPROPE_SITE) {
    LoadData(dst, src, params, site);
}

template <class T>
TOPROPE_INLINE void SetFixPipeConfigImpl(const LocalTensor<T>& scales, bool isUnitFlag = false, TOPROPE_SITE) {
    SetFixPipeConfig(scales, isUnitFlag, site);
}

TOPROPE_INLINE void SetNdParaImpl(uint64_t config, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::CubeRegister::Matrices, config, site);
}

// Shipped operators name these two in using-declarations, and none calls them.
#define TOPROPE_ONLY_NAMED(name)                                            \
    template <class First, class... Rest>                                   \
    void name(const First&, const Rest&...) {                               \
        static_assert(sizeof(First) == 0, #name " is not implemented yet"); \
    }
TOPROPE_ONLY_NAMED(InitDump)
TOPROPE_ONLY_NAMED(ReduceLastND)
#undef TOPROPE_ONLY_NAMED

}  // namespace AscendC
