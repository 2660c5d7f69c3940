// AscendC::Reg's loads and stores. Each macro declares a family under its name and under its older one.
#pragma once

#include "toprope/reg/compute.h"

namespace toprope::reg {

template <class Distribution>
constexpr Pattern pattern_of(Distribution distribution) {
    return static_cast<Pattern>(static_cast<uint8_t>(distribution) / 16);
}

template <class T, auto distribution, bool kIsDual = false>
constexpr uint8_t width_of() {
    static_assert((pattern_of(distribution) == Pattern::Interleaved) == kIsDual,
                  "the interleaving modes, and no others, take two registers");
    constexpr uint8_t kWidth = static_cast<uint8_t>(distribution) % 16;
    return kWidth != 0 ? kWidth : sizeof(T);
}

template <AscendC::Reg::PostLiteral mode, class T>
TOPROPE_INLINE char* updated(T*& pointer, int64_t bytes) {
    static_assert(mode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE, "this call takes only POST_MODE_UPDATE");
    return advance(pointer, bytes);
}

template <AscendC::Reg::PostLiteral mode, class T>
TOPROPE_INLINE char* first_block(T*& pointer, uint32_t blocks) {
    const int64_t bytes = int64_t{blocks} * abi::kBlockBytes;
    return mode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE ? advance(pointer, bytes) : address_of(pointer, bytes);
}

}  // namespace toprope::reg

namespace AscendC::Reg {

template <class T>
TOPROPE_INLINE AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                                     uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0,
                                     uint32_t stride3 = 0) {
    return {(index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3) * uint32_t{sizeof(T)}};
}

template <MemType earlier, MemType later>
TOPROPE_INLINE void LocalMemBar() {
    if constexpr ((earlier == MemType::VEC_STORE || earlier == MemType::VEC_ALL) &&
                  (later == MemType::VEC_LOAD || later == MemType::VEC_ALL))
        toprope::abi::reg::order_stores_before_loads();
}

// One way to give the address: a template parameter, the pointer's type, a last parameter, and the resulting address.
#define TOPROPE_NOTHING()
#define TOPROPE_POST_MODE() PostLiteral post,
#define TOPROPE_STRIDE() int32_t stride,
#define TOPROPE_OFFSET() AddrReg offset,
#define TOPROPE_ALIGNED(load_name, store_name, POST, Pointer, LAST, address, mask_address)                             \
    template <class T = DefaultType, POST() LoadDist dist = LoadDist::DIST_NORM, TOPROPE_REGISTER(U)>                  \
    TOPROPE_INLINE void load_name(U& dst, Pointer ub, LAST() TOPROPE_SITE) {                                           \
        plumbing::load({#load_name, site}, plumbing::pattern_of(dist), plumbing::width_of<T, dist>(), dst, address);   \
    }                                                                                                                  \
    template <class T = DefaultType, POST() LoadDist dist, TOPROPE_REGISTER(U)>                                        \
    TOPROPE_INLINE void load_name(U& even, U& odd, Pointer ub, LAST() TOPROPE_SITE) {                                  \
        plumbing::load({#load_name, site}, plumbing::pattern_of(dist), plumbing::width_of<T, dist, true>(), even,      \
                       address, plumbing::operand(odd));                                                               \
    }                                                                                                                  \
    template <class T, POST() MaskDist dist = MaskDist::DIST_NORM>                                                     \
    TOPROPE_INLINE void load_name(MaskReg& dst, Pointer ub, LAST() TOPROPE_SITE) {                                     \
        static_assert(dist != MaskDist::DIST_PACK, "DIST_PACK is for stores");                                         \
        dst = toprope::abi::reg::load_mask({#load_name, site}, mask_address, plumbing::pattern_of(dist));              \
    }                                                                                                                  \
    template <class T = DefaultType, POST() StoreDist dist = StoreDist::DIST_NORM, TOPROPE_REGISTER(U)>                \
    TOPROPE_INLINE void store_name(Pointer ub, const U& src, LAST() const MaskReg& mask, TOPROPE_SITE) {               \
        plumbing::store({#store_name, site}, plumbing::pattern_of(dist), plumbing::width_of<T, dist>(), address, src,  \
                        &mask);                                                                                        \
    }                                                                                                                  \
    template <class T = DefaultType, POST() StoreDist dist, TOPROPE_REGISTER(U)>                                       \
    TOPROPE_INLINE void store_name(Pointer ub, const U& even, const U& odd, LAST() const MaskReg& mask,                \
                                   TOPROPE_SITE) {                                                                     \
        plumbing::store({#store_name, site}, plumbing::pattern_of(dist), plumbing::width_of<T, dist, true>(), address, \
                        even, &mask, plumbing::operand(odd));                                                          \
    }                                                                                                                  \
    template <class T, POST() MaskDist dist = MaskDist::DIST_NORM>                                                     \
    TOPROPE_INLINE void store_name(Pointer ub, const MaskReg& src, LAST() TOPROPE_SITE) {                              \
        static_assert(dist == MaskDist::DIST_NORM || dist == MaskDist::DIST_PACK, "this mode is for loads");           \
        toprope::abi::reg::store_mask({#store_name, site}, mask_address, src, plumbing::pattern_of(dist));             \
    }

#define TOPROPE_ALIGNED_CALLS(load_name, store_name)                                                                   \
    TOPROPE_ALIGNED(load_name, store_name, TOPROPE_NOTHING, __ubuf__ T*, TOPROPE_NOTHING, plumbing::address_of(ub),    \
                    plumbing::address_of(ub))                                                                          \
    TOPROPE_ALIGNED(load_name, store_name, TOPROPE_NOTHING, __ubuf__ T*, TOPROPE_OFFSET,                               \
                    plumbing::address_of(ub, offset.bytes), plumbing::address_of(ub, offset.bytes))                    \
    TOPROPE_ALIGNED(load_name, store_name, TOPROPE_POST_MODE, __ubuf__ T*&, TOPROPE_STRIDE,                            \
                    plumbing::updated<post>(ub, plumbing::bytes_in<T>(stride)), plumbing::updated<post>(ub, stride))   \
    template <class T = DefaultType, DataCopyMode, class U>                                                            \
    TOPROPE_INLINE void load_name(U& dst, __ubuf__ T* ub, uint32_t stride, const MaskReg& mask, TOPROPE_SITE) {        \
        toprope::abi::reg::load(plumbing::blocks({#load_name, site}, plumbing::address_of(ub), dst, stride, mask));    \
    }                                                                                                                  \
    template <class T = DefaultType, DataCopyMode, PostLiteral post, class U>                                          \
    TOPROPE_INLINE void load_name(U& dst, __ubuf__ T*& ub, uint32_t stride, uint32_t step, const MaskReg& mask,        \
                                  TOPROPE_SITE) {                                                                      \
        toprope::abi::reg::load(                                                                                       \
            plumbing::blocks({#load_name, site}, plumbing::first_block<post>(ub, step), dst, stride, mask));           \
    }                                                                                                                  \
    template <class T = DefaultType, DataCopyMode, class U>                                                            \
    TOPROPE_INLINE void store_name(__ubuf__ T* ub, const U& src, uint32_t stride, const MaskReg& mask, TOPROPE_SITE) { \
        toprope::abi::reg::store(plumbing::blocks({#store_name, site}, plumbing::address_of(ub), src, stride, mask));  \
    }                                                                                                                  \
    template <class T = DefaultType, DataCopyMode, PostLiteral post, class U>                                          \
    TOPROPE_INLINE void store_name(__ubuf__ T*& ub, const U& src, uint32_t stride, uint32_t step, const MaskReg& mask, \
                                   TOPROPE_SITE) {                                                                     \
        toprope::abi::reg::store(                                                                                      \
            plumbing::blocks({#store_name, site}, plumbing::first_block<post>(ub, step), src, stride, mask));          \
    }
TOPROPE_ALIGNED_CALLS(LoadAlign, StoreAlign)
TOPROPE_ALIGNED_CALLS(DataCopy, DataCopy)
#undef TOPROPE_ALIGNED_CALLS
#undef TOPROPE_ALIGNED
#undef TOPROPE_OFFSET
#undef TOPROPE_STRIDE
#undef TOPROPE_POST_MODE
#undef TOPROPE_NOTHING

#define TOPROPE_UNALIGNED_CALLS(prime, load_name, store_name, finish)                                               \
    template <class T>                                                                                              \
    TOPROPE_INLINE void prime(UnalignReg& before, __ubuf__ T*, AddrReg = {}) {                                      \
        before.is_primed = true;                                                                                    \
    }                                                                                                               \
    template <class T = DefaultType, TOPROPE_REGISTER(U)>                                                           \
    TOPROPE_INLINE void load_name(U& dst, UnalignReg& before, __ubuf__ T* ub, TOPROPE_SITE) {                       \
        plumbing::load_unaligned({#load_name, site}, dst, before, plumbing::address_of(ub));                        \
    }                                                                                                               \
    template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, TOPROPE_REGISTER(U)>         \
    TOPROPE_INLINE void load_name(U& dst, UnalignReg& before, __ubuf__ T*& ub, uint32_t stride, TOPROPE_SITE) {     \
        plumbing::load_unaligned({#load_name, site}, dst, before,                                                   \
                                 plumbing::updated<post>(ub, plumbing::bytes_in<T>(stride)));                       \
    }                                                                                                               \
    template <class T = DefaultType, TOPROPE_REGISTER(U)>                                                           \
    TOPROPE_INLINE void load_name(U& dst, UnalignReg& before, __ubuf__ T* ub, AddrReg offset, uint32_t,             \
                                  TOPROPE_SITE) {                                                                   \
        plumbing::load_unaligned({#load_name, site}, dst, before, plumbing::address_of(ub, offset.bytes));          \
    }                                                                                                               \
    template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, TOPROPE_REGISTER(U)>         \
    TOPROPE_INLINE void store_name(__ubuf__ T*& ub, const U& src, UnalignReg& rest, uint32_t count, TOPROPE_SITE) { \
        toprope::abi::reg::store_unaligned({#store_name, site}, plumbing::updated<post>(ub, count * sizeof(T)),     \
                                           plumbing::operand(src), count * sizeof(T), rest);                        \
    }                                                                                                               \
    template <class T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, TOPROPE_REGISTER(U)>              \
    TOPROPE_INLINE void store_name(__ubuf__ T* ub, const U& src, UnalignReg& rest, AddrReg offset, TOPROPE_SITE) {  \
        toprope::abi::reg::store_unaligned({#store_name, site}, plumbing::address_of(ub, offset.bytes),             \
                                           plumbing::operand(src), plumbing::kBytes, rest);                         \
    }                                                                                                               \
    template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, TOPROPE_REGISTER(U)>         \
    TOPROPE_INLINE void store_name(__ubuf__ T* ub, const U& src, UnalignReg& rest, TOPROPE_SITE) {                  \
        if (post != PostLiteral::POST_MODE_UPDATE)                                                                  \
            toprope::abi::unimplemented(#store_name " through the AR register with POST_MODE_NORMAL", site);        \
        toprope::abi::reg::store_squeezed({#store_name, site}, plumbing::address_of(ub), plumbing::operand(src),    \
                                          rest);                                                                    \
    }                                                                                                               \
    template <class T>                                                                                              \
    TOPROPE_INLINE void store_name(__ubuf__ T*& ub, const MaskReg& src, UnalignReg& rest, TOPROPE_SITE) {           \
        static_assert(sizeof(T) == 2 || sizeof(T) == 4, "a mask is stored for a 16-bit or 32-bit type");            \
        toprope::abi::reg::store_mask_unaligned({#store_name, site}, plumbing::advance(ub, 32 / sizeof(T)), src,    \
                                                sizeof(T), rest);                                                   \
    }                                                                                                               \
    template <class T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>                                            \
    TOPROPE_INLINE void finish(__ubuf__ T*& ub, UnalignReg& rest, int32_t stride, TOPROPE_SITE) {                   \
        toprope::abi::reg::store_rest({#finish, site}, rest);                                                       \
        if (post == PostLiteral::POST_MODE_UPDATE) ub += stride;                                                    \
    }                                                                                                               \
    template <class T>                                                                                              \
    TOPROPE_INLINE void finish(__ubuf__ T*, UnalignReg& rest, AddrReg = {}, TOPROPE_SITE) {                         \
        toprope::abi::reg::store_rest({#finish, site}, rest);                                                       \
    }
TOPROPE_UNALIGNED_CALLS(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
TOPROPE_UNALIGNED_CALLS(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)
#undef TOPROPE_UNALIGNED_CALLS

#define TOPROPE_INDEXED_CALLS(gather, gather_blocks, scatter)                                                          \
    template <class To = DefaultType, class T, class Index = DefaultType, class U, TOPROPE_REGISTER(V)>                \
    TOPROPE_INLINE void gather(U& dst, __ubuf__ T* base, const V& indices, const MaskReg& mask, TOPROPE_SITE) {        \
        toprope::abi::reg::load(                                                                                       \
            plumbing::indexed<plumbing::Pattern::Indexed>({#gather, site}, base, dst, indices, &mask));                \
    }                                                                                                                  \
    template <class T = DefaultType, class U, TOPROPE_REGISTER(V)>                                                     \
    TOPROPE_INLINE void gather_blocks(U& dst, __ubuf__ T* base, const V& offsets, const MaskReg& mask, TOPROPE_SITE) { \
        toprope::abi::reg::load(                                                                                       \
            plumbing::indexed<plumbing::Pattern::IndexedBlocks>({#gather_blocks, site}, base, dst, offsets, &mask));   \
    }                                                                                                                  \
    template <class T = DefaultType, class Index = DefaultType, class U, TOPROPE_REGISTER(V)>                          \
    TOPROPE_INLINE void scatter(__ubuf__ T* base, const U& src, const V& indices, const MaskReg& mask, TOPROPE_SITE) { \
        toprope::abi::reg::store(                                                                                      \
            plumbing::indexed<plumbing::Pattern::Indexed>({#scatter, site}, base, src, indices, &mask));               \
    }
TOPROPE_INDEXED_CALLS(Gather, GatherB, Scatter)
TOPROPE_INDEXED_CALLS(DataCopyGather, DataCopyGatherB, DataCopyScatter)
#undef TOPROPE_INDEXED_CALLS

template <class T = DefaultType, TOPROPE_REGISTER(U)>
TOPROPE_INLINE void Load(U& dst, __ubuf__ T* ub, TOPROPE_SITE) {
    plumbing::load({"Load", site}, plumbing::Pattern::Unaligned, sizeof(T), dst, plumbing::address_of(ub));
}

template <class T = DefaultType, TOPROPE_REGISTER(U)>
TOPROPE_INLINE void Store(__ubuf__ T* ub, const U& src,
                          uint32_t count = plumbing::kBytes * U::trait.REG_NUM / sizeof(T), TOPROPE_SITE) {
    plumbing::store_elements({"Store", site}, ub, src, count);
}

}  // namespace AscendC::Reg

// Assumed: the intrinsic behind StoreUnAlignPost, which published kernels call in its place.
enum PostUpdate : uint8_t { POST_UPDATE };

template <class T>
TOPROPE_INLINE void vstas(AscendC::Reg::UnalignReg& rest, __ubuf__ T*& ub, int32_t stride, PostUpdate, TOPROPE_SITE) {
    AscendC::Reg::StoreUnAlignPost(ub, rest, stride, site);
}
