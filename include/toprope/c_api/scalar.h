// The C API's bit operations and cache control.
#pragma once

#include "toprope/ascendc/scalar.h"
#include "toprope/c_api/forms.h"

constexpr int64_t asc_popc(uint64_t value) { return AscendC::GetBitCount<1>(value); }
constexpr int64_t asc_zero_bits_cnt(uint64_t value) { return AscendC::GetBitCount<0>(value); }
constexpr int64_t asc_ffs(uint64_t value) { return AscendC::GetSFFValue<1>(value); }
constexpr int64_t asc_ffz(uint64_t value) { return AscendC::GetSFFValue<0>(value); }
constexpr int64_t asc_clz(uint64_t value) { return AscendC::CountLeadingZero(value); }
constexpr int64_t asc_sflbits(int64_t value) { return AscendC::CountBitsCntSameAsSignBit(value); }
constexpr uint64_t asc_set_nthbit(uint64_t bits, int64_t index) { return bits | uint64_t{1} << (index & 63); }
constexpr uint64_t asc_clear_nthbit(uint64_t bits, int64_t index) { return bits & ~asc_set_nthbit(0, index); }

TOPROPE_INLINE void asc_dcci_single(const volatile void* address, TOPROPE_SITE) {
    toprope::abi::flush_scalar_cache(toprope::raw(address).data, site);
}
TOPROPE_INLINE void asc_dcci_entire_all(TOPROPE_SITE) { toprope::abi::flush_scalar_cache(nullptr, site); }
TOPROPE_INLINE void asc_dcci_entire_out(TOPROPE_SITE) { asc_dcci_entire_all(site); }

#if TOPROPE_DECLARES(Registers)
// On the chip this also drops the stores that are still in the cache. Here they have reached memory already.
TOPROPE_INLINE void asc_dci(TOPROPE_SITE) { asc_dcci_entire_all(site); }

template <class T>
TOPROPE_INLINE void asc_store_dev(volatile __gm__ T* address, toprope::Scalar<T> value, TOPROPE_SITE) {
    AscendC::WriteGmByPassDCache(address, value, site);
}
#endif

// These change only how long a kernel takes. Neither UB nor a scalar atomic is ever cached here.
TOPROPE_INLINE void asc_ub_dcci_single(const volatile void*) {}
TOPROPE_INLINE void asc_dcci_entire_ub() {}
TOPROPE_INLINE void asc_dcci_entire_atomic() {}
TOPROPE_INLINE void asc_datacache_preload(const uint64_t*, int64_t) {}
TOPROPE_INLINE void asc_icache_preload(const void*, int64_t = 0) {}
TOPROPE_INLINE int64_t asc_get_icache_preload_status() { return 0; }
TOPROPE_INLINE void asc_sync_data_barrier(mem_dsb_t) {}
