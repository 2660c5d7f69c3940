// The C API's dumps, time stamps and profiler marks.
#pragma once

#include "toprope/ascendc/system.h"

// A pointer's qualifier is no part of its type here, so its address says which memory it is in.
#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0
#define TOPROPE_DUMPS false
#else
#define TOPROPE_DUMPS true
#endif
#define TOPROPE_C_DUMP(name, from)                                                                                     \
    template <class T>                                                                                                 \
    static void name(const from T* data, uint32_t label, uint32_t elements, TOPROPE_SITE) {                            \
        static_assert(toprope::type_of<T>() != toprope::abi::Type::Other, #name " prints numbers");                    \
        using toprope::abi::Space;                                                                                     \
        const Space space = toprope::abi::local_address(toprope::unplaced(data)) < toprope::abi::kSpaceStride          \
                                ? Space::UB                                                                            \
                                : Space::Global;                                                                       \
        if (TOPROPE_DUMPS)                                                                                             \
            toprope::abi::dump({toprope::raw(data), space, toprope::type_of<T>(), label, elements, nullptr, 0}, site); \
    }
TOPROPE_C_DUMP(asc_dump, __gm__)
#if defined(__TOPROPE_ADDRESS_SPACES__)
TOPROPE_C_DUMP(asc_dump, __ubuf__)
TOPROPE_C_DUMP(asc_dump, __cbuf__)
TOPROPE_C_DUMP(asc_dump, __cc__)
#endif
TOPROPE_C_DUMP(asc_dump_gm, __gm__)
TOPROPE_C_DUMP(asc_dump_ubuf, __ubuf__)
TOPROPE_C_DUMP(asc_dump_l1buf, __cbuf__)
TOPROPE_C_DUMP(asc_dump_cbuf, __cc__)
#undef TOPROPE_C_DUMP

#if TOPROPE_DECLARES(Registers)
#define TOPROPE_C_DUMP_REGISTER(name)                                                                           \
    template <class T, class Register, std::enable_if_t<std::is_class_v<Register>, int> = 0>                    \
    static void name(const Register& value, uint32_t label, uint32_t elements, TOPROPE_SITE) {                  \
        if (elements > sizeof value.reg / sizeof(T))                                                            \
            toprope::abi::refuse(#name " is asked for more elements than the register holds", site);            \
        if (TOPROPE_DUMPS) {                                                                                    \
            toprope::abi::dump({toprope::raw(value.reg), toprope::abi::Space::UB, toprope::type_of<T>(), label, \
                                elements, nullptr, 0, true},                                                    \
                               site);                                                                           \
        }                                                                                                       \
    }
TOPROPE_C_DUMP_REGISTER(asc_dump)
TOPROPE_C_DUMP_REGISTER(asc_dump_reg)
#undef TOPROPE_C_DUMP_REGISTER
#endif
#undef TOPROPE_DUMPS

[[maybe_unused]] static void asc_time_stamp(uint32_t label, TOPROPE_SITE) { AscendC::PrintTimeStamp(label, site); }

// They mark places for the vendor's profiler, and change no result.
template <pipe_t = PIPE_S>
TOPROPE_INLINE void asc_mark_stamp(uint16_t /*index*/) {}
template <pipe_t, uint16_t index>
TOPROPE_INLINE void asc_mark_stamp() {}
TOPROPE_INLINE void asc_prof_start() {}
TOPROPE_INLINE void asc_prof_stop() {}
