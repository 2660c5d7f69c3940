// What an operator's kernel uses to read its tiling.
#pragma once

#include "toprope/language/builtins.h"

namespace toprope {

template <class T>
TOPROPE_INLINE T load_tiling(const void* from) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), from, sizeof value);
    return value;
}

// These take a member of a tiling struct or its address.
template <class T>
TOPROPE_INLINE const void* tiling_address(const T& member) {
    if constexpr (std::is_pointer_v<T>)
        return member;
    else
        return &member;
}

}  // namespace toprope

// The builder defines TILING_KEY_VAR where a kernel needs its key as a constant.
#if defined(TILING_KEY_VAR)
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#else
#define TILING_KEY_IS(key) (::toprope::abi::tiling_key(::toprope::Site::here()) == static_cast<uint64_t>(key))
#endif
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

#define REGISTER_TILING_DEFAULT(...) using TopropeDefaultTiling [[maybe_unused]] = __VA_ARGS__
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) static_assert(sizeof(__VA_ARGS__) != 0)
#define REGISTER_NONE_TILING static_assert(true)

// Assumed: only CPU mode evaluates it, since published kernels assert on names that they have not declared.
#if !defined(ASSERT) && defined(ASCENDC_CPU_DEBUG)
#define ASSERT(condition) assert(condition)
#elif !defined(ASSERT)
#define ASSERT(condition)
#endif

// Programs that launch a kernel themselves often define these names in their own way.
#if defined(__TOPROPE_OPERATOR__)
#define __tiling_data_ptr__ __gm__
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, from) \
    [[maybe_unused]] auto name = ::toprope::load_tiling<Struct>(from);
#define GET_TILING_DATA(name, from) GET_TILING_DATA_WITH_STRUCT(TopropeDefaultTiling, name, from)
#define GET_TILING_DATA_MEMBER(Struct, member, name, from) \
    decltype(Struct::member) name;                         \
    __builtin_memcpy((void*)&name, (const void*)&((const Struct*)(from))->member, sizeof name);
#define copy_data_align64(to, from, bytes) __builtin_memcpy((void*)(to), (const void*)(from), bytes)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, from) __gm__ Struct* name = (__gm__ Struct*)(from);
#define COPY_TILING_WITH_STRUCT(Struct, from, name)                                               \
    Struct toprope_copy_##name = ::toprope::load_tiling<Struct>(::toprope::tiling_address(from)); \
    Struct* name = &toprope_copy_##name;
#define COPY_TILING_WITH_ARRAY(Type, count, from, name)                                                 \
    Type toprope_copy_##name[count];                                                                    \
    __builtin_memcpy(toprope_copy_##name, ::toprope::tiling_address(from), sizeof toprope_copy_##name); \
    auto* name = &toprope_copy_##name;
#endif
