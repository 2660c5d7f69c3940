// The CCE intrinsics with which the scalar unit goes past its cache.
// Assumed: the reference does not list them, so their parameters are those of published code.
#pragma once

#include "toprope/abi/simt.h"
#include "toprope/ascendc/scalar.h"

enum atomic_type_t : uint8_t { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum atomic_op_t : uint8_t { ATOMIC_SUM };

// `offset` counts bytes.
template <class T>
TOPROPE_INLINE T ld_dev(const volatile __gm__ T* base, int16_t offset, TOPROPE_SITE) {
    return AscendC::ReadGmByPassDCache(toprope::placed<__gm__ T>(toprope::raw(base).data + offset), site);
}

template <class T>
TOPROPE_INLINE void st_dev(toprope::Scalar<T> value, volatile __gm__ T* base, int16_t offset, TOPROPE_SITE) {
    AscendC::WriteGmByPassDCache(toprope::placed<__gm__ T>(toprope::raw(base).data + offset), value, site);
}

TOPROPE_INLINE void set_st_atomic_cfg(atomic_type_t type, atomic_op_t op, TOPROPE_SITE) {
    toprope::abi::write_register(toprope::abi::Register::StoreAtomic, type | op << 3U, site);
}

template <class T>
TOPROPE_INLINE void st_atomic(toprope::Scalar<T> value, volatile __gm__ T* address, TOPROPE_SITE) {
    static_assert(std::is_integral_v<T> && sizeof(T) == sizeof(int32_t),
                  "st_atomic of other than 32-bit integers is not implemented yet");
    if (toprope::abi::read_register(toprope::abi::Register::StoreAtomic, site) != ATOMIC_S32)
        toprope::abi::unimplemented("st_atomic without set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM)", site);
    T* const sum = toprope::placed<T>(address);
    toprope::abi::simt::note_atomic(sum, sizeof(T), false, "st_atomic", site);
    __atomic_fetch_add(sum, value, __ATOMIC_SEQ_CST);
}
