// The C API's loads and stores of registers.
#pragma once

#include "toprope/reg/c_api.h"

// Declares FORM for each way to give the address. An offset counts in `unit` bytes.
#define TOPROPE_NOTHING()
#define TOPROPE_COUNT() int32_t offset,
#define TOPROPE_OFFSET() addr_reg offset,
#define TOPROPE_ADDRESSED(FORM, name, updating_name, pattern, unit)                              \
    FORM(name, pattern, __ubuf__ T*, TOPROPE_NOTHING, toprope::reg::address_of(ub))              \
    FORM(name, pattern, __ubuf__ T*, TOPROPE_COUNT,                                              \
         toprope::reg::address_of(ub, toprope::reg::bytes_in<unit>(offset)))                     \
    FORM(name, pattern, __ubuf__ T*, TOPROPE_OFFSET, toprope::reg::address_of(ub, offset.bytes)) \
    FORM(updating_name, pattern, __ubuf__ T*&, TOPROPE_COUNT,                                    \
         toprope::reg::advance(ub, toprope::reg::bytes_in<unit>(offset)))
#define TOPROPE_OF_VECTORS(FORM, name, pattern) TOPROPE_ADDRESSED(FORM, name, name##_postupdate, pattern, T)
#define TOPROPE_OF_MASKS(FORM, name, pattern) TOPROPE_ADDRESSED(FORM, name, name##_postupdate, pattern, char)

#define TOPROPE_LOAD(name, pattern, Pointer, LAST, address)                                         \
    template <class T, class U>                                                                     \
    TOPROPE_INLINE void name(TOPROPE_VECTOR(U) & dst, Pointer ub, LAST() TOPROPE_SITE) {            \
        toprope::reg::load({#name, site}, toprope::reg::Pattern::pattern, sizeof(T), dst, address); \
    }
#define TOPROPE_LOAD_TWO(name, pattern, Pointer, LAST, address)                                                    \
    template <class T, class U>                                                                                    \
    TOPROPE_INLINE void name(TOPROPE_VECTOR(U) & even, TOPROPE_VECTOR(U) & odd, Pointer ub, LAST() TOPROPE_SITE) { \
        toprope::reg::load({#name, site}, toprope::reg::Pattern::pattern, sizeof(T), even, address,                \
                           toprope::reg::operand(odd));                                                            \
    }
#define TOPROPE_LOAD_MASK(name, pattern, Pointer, LAST, address)                                    \
    template <class T>                                                                              \
    TOPROPE_INLINE void name(vector_bool& dst, Pointer ub, LAST() TOPROPE_SITE) {                   \
        dst = toprope::abi::reg::load_mask({#name, site}, address, toprope::reg::Pattern::pattern); \
    }
#define TOPROPE_STORE(name, pattern, Pointer, LAST, address)                                                \
    template <class T, class U>                                                                             \
    TOPROPE_INLINE void name(Pointer ub, const TOPROPE_VECTOR(U) & src, LAST() const vector_bool& mask,     \
                             TOPROPE_SITE) {                                                                \
        toprope::reg::store({#name, site}, toprope::reg::Pattern::pattern, sizeof(U), address, src, &mask); \
    }
#define TOPROPE_STORE_FIRST(name, pattern, Pointer, LAST, address)                                            \
    template <class T, class U>                                                                               \
    TOPROPE_INLINE void name(Pointer ub, const TOPROPE_VECTOR(U) & src, LAST() TOPROPE_SITE) {                \
        toprope::reg::store({#name, site}, toprope::reg::Pattern::pattern, sizeof(U), address, src, nullptr); \
    }
#define TOPROPE_STORE_TWO(name, pattern, Pointer, LAST, address)                                              \
    template <class T, class U>                                                                               \
    TOPROPE_INLINE void name(Pointer ub, const TOPROPE_VECTOR(U) & even, const TOPROPE_VECTOR(U) & odd,       \
                             LAST() TOPROPE_SITE) {                                                           \
        toprope::reg::store({#name, site}, toprope::reg::Pattern::pattern, sizeof(U), address, even, nullptr, \
                            toprope::reg::operand(odd));                                                      \
    }
#define TOPROPE_STORE_MASK(name, pattern, Pointer, LAST, address)                                   \
    template <class T>                                                                              \
    TOPROPE_INLINE void name(Pointer ub, const vector_bool& src, LAST() TOPROPE_SITE) {             \
        toprope::abi::reg::store_mask({#name, site}, address, src, toprope::reg::Pattern::pattern); \
    }
#define TOPROPE_BLOCKS(suffix, Pointer, move)                                                                         \
    template <class T, class U>                                                                                       \
    TOPROPE_INLINE void asc_loadalign##suffix(TOPROPE_VECTOR(U) & dst, Pointer ub, uint16_t stride, uint16_t step,    \
                                              const vector_bool& mask, TOPROPE_SITE) {                                \
        char* const address = toprope::reg::move(ub, int64_t{step} * toprope::abi::kBlockBytes);                      \
        toprope::abi::reg::load(toprope::reg::blocks({"asc_loadalign" #suffix, site}, address, dst, stride, mask));   \
    }                                                                                                                 \
    template <class T, class U>                                                                                       \
    TOPROPE_INLINE void asc_storealign##suffix(Pointer ub, const TOPROPE_VECTOR(U) & src, uint16_t stride,            \
                                               uint16_t step, const vector_bool& mask, TOPROPE_SITE) {                \
        char* const address = toprope::reg::move(ub, int64_t{step} * toprope::abi::kBlockBytes);                      \
        toprope::abi::reg::store(toprope::reg::blocks({"asc_storealign" #suffix, site}, address, src, stride, mask)); \
    }

TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign, Whole)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_brc, First)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_brc_elem, First)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_brc_datablock, OneBlock)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_brc_elem2datablock, ElementPerBlock)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_upsample, Upsampled)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_downsample, Downsampled)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_unpack, Halved)
TOPROPE_OF_VECTORS(TOPROPE_LOAD, asc_loadalign_unpack4, Quartered)
TOPROPE_OF_VECTORS(TOPROPE_LOAD_TWO, asc_loadalign_deintlv, Interleaved)
TOPROPE_OF_VECTORS(TOPROPE_STORE, asc_storealign, Whole)
TOPROPE_OF_VECTORS(TOPROPE_STORE, asc_storealign_pack, Halved)
TOPROPE_OF_VECTORS(TOPROPE_STORE, asc_storealign_pack_quarter, Quartered)
TOPROPE_OF_VECTORS(TOPROPE_STORE_FIRST, asc_storealign_1st, First)
TOPROPE_OF_VECTORS(TOPROPE_STORE_TWO, asc_storealign_intlv, Interleaved)
TOPROPE_ADDRESSED(TOPROPE_LOAD, asc_loadalign_brc_v2, asc_loadalign_brc_postupdate_v2, OneBlock, T)
TOPROPE_ADDRESSED(TOPROPE_LOAD, asc_loadalign_brc_v3, asc_loadalign_brc_postupdate_v3, ElementPerBlock, T)
TOPROPE_ADDRESSED(TOPROPE_LOAD, asc_loadalign_unpack_v2, asc_loadalign_unpack_postupdate_v2, Quartered, T)
TOPROPE_ADDRESSED(TOPROPE_STORE, asc_storealign_pack_v2, asc_storealign_pack_postupdate_v2, Quartered, T)
TOPROPE_OF_MASKS(TOPROPE_LOAD_MASK, asc_loadalign, Whole)
TOPROPE_OF_MASKS(TOPROPE_LOAD_MASK, asc_loadalign_upsample, Upsampled)
TOPROPE_OF_MASKS(TOPROPE_LOAD_MASK, asc_loadalign_downsample, Downsampled)
TOPROPE_OF_MASKS(TOPROPE_STORE_MASK, asc_storealign, Whole)
TOPROPE_OF_MASKS(TOPROPE_STORE_MASK, asc_storealign_pack, Halved)
TOPROPE_BLOCKS(, __ubuf__ T*, address_of)
TOPROPE_BLOCKS(_postupdate, __ubuf__ T*&, advance)
#undef TOPROPE_BLOCKS
#undef TOPROPE_STORE_MASK
#undef TOPROPE_STORE_TWO
#undef TOPROPE_STORE_FIRST
#undef TOPROPE_STORE
#undef TOPROPE_LOAD_MASK
#undef TOPROPE_LOAD_TWO
#undef TOPROPE_LOAD
#undef TOPROPE_OF_MASKS
#undef TOPROPE_OF_VECTORS
#undef TOPROPE_ADDRESSED
#undef TOPROPE_OFFSET
#undef TOPROPE_COUNT
#undef TOPROPE_NOTHING

template <class T, class U>
TOPROPE_INLINE void asc_load(TOPROPE_VECTOR(U) & dst, __ubuf__ T* ub, TOPROPE_SITE) {
    toprope::reg::load({"asc_load", site}, toprope::reg::Pattern::Unaligned, sizeof(T), dst,
                       toprope::reg::address_of(ub));
}

template <class T, class U>
TOPROPE_INLINE void asc_store(__ubuf__ T* ub, const TOPROPE_VECTOR(U) & src,
                              uint32_t count = asc_get_vf_len() / sizeof(T), TOPROPE_SITE) {
    toprope::reg::store_elements({"asc_store", site}, ub, src, count);
}

template <class T>
TOPROPE_INLINE void asc_loadunalign_pre(vector_load_unalign& before, __ubuf__ T* /*ub*/, addr_reg /*offset*/ = {}) {
    before.is_primed = true;
}

template <class T, class U>
TOPROPE_INLINE void asc_loadunalign(TOPROPE_VECTOR(U) & dst, vector_load_unalign& before, __ubuf__ T* ub,
                                    TOPROPE_SITE) {
    toprope::reg::load_unaligned({"asc_loadunalign", site}, dst, before, toprope::reg::address_of(ub));
}

template <class T, class U>
TOPROPE_INLINE void asc_loadunalign_postupdate(TOPROPE_VECTOR(U) & dst, vector_load_unalign& before, __ubuf__ T*& ub,
                                               uint32_t count, TOPROPE_SITE) {
    toprope::reg::load_unaligned({"asc_loadunalign_postupdate", site}, dst, before,
                                 toprope::reg::advance(ub, count * sizeof(T)));
}

template <class T, class U>
TOPROPE_INLINE void asc_storeunalign(__ubuf__ T* ub, vector_store_unalign& rest, const TOPROPE_VECTOR(U) & src,
                                     uint32_t count, TOPROPE_SITE) {
    toprope::abi::reg::store_unaligned({"asc_storeunalign", site}, toprope::reg::address_of(ub),
                                       toprope::reg::operand(src), count * sizeof(T), rest);
}

template <class T, class U>
TOPROPE_INLINE void asc_storeunalign_postupdate(__ubuf__ T*& ub, vector_store_unalign& rest,
                                                const TOPROPE_VECTOR(U) & src, uint32_t count, TOPROPE_SITE) {
    toprope::abi::reg::store_unaligned({"asc_storeunalign_postupdate", site},
                                       toprope::reg::advance(ub, count * sizeof(T)), toprope::reg::operand(src),
                                       count * sizeof(T), rest);
}

template <class T, class U>
TOPROPE_INLINE void asc_storeunalign_postupdate(__ubuf__ T* ub, vector_store_unalign& rest,
                                                const TOPROPE_VECTOR(U) & src, TOPROPE_SITE) {
    toprope::abi::reg::store_squeezed({"asc_storeunalign_postupdate", site}, toprope::reg::address_of(ub),
                                      toprope::reg::operand(src), rest);
}

template <class T>
TOPROPE_INLINE void asc_storeunalign_postupdate(__ubuf__ T*& ub, vector_store_unalign& rest, const vector_bool& src,
                                                TOPROPE_SITE) {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "a mask is stored for a 16-bit or 32-bit type");
    toprope::abi::reg::store_mask_unaligned({"asc_storeunalign_postupdate", site},
                                            toprope::reg::advance(ub, 32 / sizeof(T)), src, sizeof(T), rest);
}

template <class T, class U>
TOPROPE_INLINE void asc_loadunalign_postupdate(TOPROPE_VECTOR(U) & dst, vector_load_unalign& before, __ubuf__ T* ub,
                                               addr_reg offset, uint32_t increment, TOPROPE_SITE) {
    if (increment != 0) toprope::abi::unimplemented("asc_loadunalign_postupdate with an increment", site);
    toprope::reg::load_unaligned({"asc_loadunalign_postupdate", site}, dst, before,
                                 toprope::reg::address_of(ub, offset.bytes));
}

template <class T, class U>
TOPROPE_INLINE void asc_storeunalign_postupdate(__ubuf__ T* ub, vector_store_unalign& rest,
                                                const TOPROPE_VECTOR(U) & src, addr_reg offset, TOPROPE_SITE) {
    toprope::abi::reg::store_unaligned({"asc_storeunalign_postupdate", site},
                                       toprope::reg::address_of(ub, offset.bytes), toprope::reg::operand(src),
                                       toprope::reg::kBytes, rest);
}

template <class T>
TOPROPE_INLINE void asc_storeunalign_post(__ubuf__ T* /*ub*/, vector_store_unalign& rest, addr_reg /*offset*/,
                                          TOPROPE_SITE) {
    toprope::abi::reg::store_rest({"asc_storeunalign_post", site}, rest);
}

template <class T>
TOPROPE_INLINE void asc_storeunalign_post(__ubuf__ T* /*ub*/, vector_store_unalign& rest, int32_t /*offset*/ = 0,
                                          TOPROPE_SITE) {
    toprope::abi::reg::store_rest({"asc_storeunalign_post", site}, rest);
}

template <class T>
TOPROPE_INLINE void asc_storeunalign_post_postupdate(__ubuf__ T*& ub, vector_store_unalign& rest, int32_t offset,
                                                     TOPROPE_SITE) {
    toprope::abi::reg::store_rest({"asc_storeunalign_post_postupdate", site}, rest);
    ub += offset;
}

template <class T, class U, class Index>
TOPROPE_INLINE void asc_gather(TOPROPE_VECTOR(U) & dst, __ubuf__ T* base, const TOPROPE_VECTOR(Index) & indices,
                               const vector_bool& mask, TOPROPE_SITE) {
    toprope::abi::reg::load(
        toprope::reg::indexed<toprope::reg::Pattern::Indexed>({"asc_gather", site}, base, dst, indices, &mask));
}

template <class T, class U>
TOPROPE_INLINE void asc_gather_datablock(TOPROPE_VECTOR(U) & dst, __ubuf__ T* base, const vector_uint32_t& offsets,
                                         const vector_bool& mask = asc_create_mask_b32(PAT_ALL), TOPROPE_SITE) {
    toprope::abi::reg::load(toprope::reg::indexed<toprope::reg::Pattern::IndexedBlocks>({"asc_gather_datablock", site},
                                                                                        base, dst, offsets, &mask));
}

template <class T, class U, class Index>
TOPROPE_INLINE void asc_scatter(__ubuf__ T* base, const TOPROPE_VECTOR(U) & src, const TOPROPE_VECTOR(Index) & indices,
                                const vector_bool& mask, TOPROPE_SITE) {
    toprope::abi::reg::store(
        toprope::reg::indexed<toprope::reg::Pattern::Indexed>({"asc_scatter", site}, base, src, indices, &mask));
}

template <class T, class U, class Index>
TOPROPE_INLINE void asc_scatter(const TOPROPE_VECTOR(U) & src, __ubuf__ T* base, const TOPROPE_VECTOR(Index) & indices,
                                const vector_bool& mask, TOPROPE_SITE) {
    asc_scatter(base, src, indices, mask, site);
}
