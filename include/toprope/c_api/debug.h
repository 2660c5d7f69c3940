// The C API's dumps, time stamps and profiler marks.
#pragma once

#include "toprope/ascendc/system.h"

// A pointer's qualifier is no part of its type here, so its address says which memory it is in.
#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0
#define TOPROPE_DUMPS false
#else
#define TOPROPE_DUMPS true
#endif
#define TOPROPE_C_DUMP(name)                                                                                           \
    template <class T>                                                                                                 \
    static void name(const T* data, uint32_t label, uint32_t elements, TOPROPE_SITE) {                                 \
        static_assert(toprope::type_of<T>() != toprope::abi::Type::Other, #name " prints numbers");                    \
        using toprope::abi::Space;                                                                                     \
        const Space space =                                                                                            \
            toprope::abi::local_address(data) < toprope::abi::kSpaceStride ? Space::UB : Space::Global;                \
        if (TOPROPE_DUMPS)                                                                                             \
            toprope::abi::dump({toprope::raw(data), space, toprope::type_of<T>(), label, elements, nullptr, 0}, site); \
    }
TOPROPE_C_DUMP(asc_dump)
TOPROPE_C_DUMP(asc_dump_gm)
TOPROPE_C_DUMP(asc_dump_ubuf)
TOPROPE_C_DUMP(asc_dump_l1buf)
TOPROPE_C_DUMP(asc_dump_cbuf)
#undef TOPROPE_C_DUMP
#undef TOPROPE_DUMPS

[[maybe_unused]] static void asc_time_stamp(uint32_t label, TOPROPE_SITE) { AscendC::PrintTimeStamp(label, site); }

// They mark a range for the vendor's profiler, and change no result.
TOPROPE_INLINE void asc_prof_start() {}
TOPROPE_INLINE void asc_prof_stop() {}
