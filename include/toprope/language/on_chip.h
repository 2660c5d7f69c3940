// What on-chip variables and casts to on-chip pointers turn into.
#pragma once

#include <cstdint>
#include <type_traits>

#include "toprope/abi/buffers.h"
#include "toprope/language/spaces.h"

namespace toprope {

template <class T>
constexpr abi::StaticBuffer describe_static(const char* name, abi::Space space, TOPROPE_SITE) {
    if constexpr (std::is_array_v<T> && std::extent_v<T> == 0) {
        return {name, site, space, 0, abi::kBlockBytes};
    } else {
        return {name, site, space, sizeof(T), alignof(T)};
    }
}

template <class T>
TOPROPE_INLINE T& static_variable(const abi::StaticBuffer& buffer) {
    return *placed<T>(abi::static_address(buffer));
}

template <class T, class Initial>
TOPROPE_INLINE T& static_variable(const abi::StaticBuffer& buffer, Initial& initial) {
    void* address = abi::static_address(buffer);
    __builtin_memcpy(address, placed<const void>(&initial), sizeof initial);
    return *placed<T>(address);
}

// An on-chip variable at namespace scope. Each core has its own, so each use looks it up.
template <class T>
struct CoreVariable {
    abi::StaticBuffer buffer;

    T& get() const { return static_variable<T>(buffer); }
    operator T&() const { return get(); }
    T* operator&() const { return &get(); }  // NOLINT(google-runtime-operator)
    decltype(auto) operator*() const { return *get(); }
    decltype(auto) operator[](int64_t index) const { return get()[index]; }
};

template <class T>
TOPROPE_INLINE T& resolve(const CoreVariable<T>& variable) {
    return variable.get();
}

// A local that hides the variable is left as it is.
template <class T>
TOPROPE_INLINE constexpr T& resolve(T& hiding) {
    return hiding;
}

// `(__ubuf__ T*)x` becomes `(T*)(OnChipAddress<UB>)x`, which binds exactly as the cast did.
template <abi::Space kSpace>
class OnChipAddress {
public:
    template <class T>
    explicit OnChipAddress(T* pointer) : address_(pointer) {}
    explicit OnChipAddress(std::nullptr_t) : address_(nullptr) {}

    template <class Integer, std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>, int> = 0>
    explicit OnChipAddress(Integer address, TOPROPE_SITE)
        : address_(abi::local_pointer(kSpace, static_cast<uint64_t>(address), site)) {}

    template <class T>
    explicit operator T*() const {
        return placed<T>(address_);
    }

    uintptr_t get() const { return address_.bits; }

private:
    Address address_;
};

}  // namespace toprope
