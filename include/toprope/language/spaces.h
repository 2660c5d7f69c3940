// Pointers into and out of address spaces. To the machine, all memory is the host's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "toprope/abi/site.h"
#include "toprope/language/qualifiers.h"

namespace toprope {

template <class T>
struct WithoutSpace {
    using Type = T;
};

// A type, or what it points to, without its address space.
template <class T>
using Unplaced = typename WithoutSpace<T>::Type;

template <class T>
struct WithoutSpace<T*> {
    using Type = Unplaced<T>*;
};

#if defined(__TOPROPE_ADDRESS_SPACES__)
#define TOPROPE_SPACE(qualifier) \
    template <class T>           \
    struct WithoutSpace<qualifier T> : WithoutSpace<T> {};
TOPROPE_SPACE(__gm__)
TOPROPE_SPACE(__ubuf__)
TOPROPE_SPACE(__cbuf__)
TOPROPE_SPACE(__ca__)
TOPROPE_SPACE(__cb__)
TOPROPE_SPACE(__cc__)
TOPROPE_SPACE(__fbuf__)
TOPROPE_SPACE(__biasbuf__)
#undef TOPROPE_SPACE
#endif

// Takes a pointer into any space.
struct Address {
    template <class T>
    TOPROPE_INLINE Address(T* pointer) : bits(reinterpret_cast<uintptr_t>(pointer)) {}
    TOPROPE_INLINE Address(std::nullptr_t) : bits(0) {}

    uintptr_t bits;
};

// `T` names the space of the result.
template <class T>
TOPROPE_INLINE T* placed(Address address) {
    return reinterpret_cast<T*>(address.bits);
}

template <class T>
TOPROPE_INLINE Unplaced<T>* unplaced(T* pointer) {
    return placed<Unplaced<T>>(pointer);
}

}  // namespace toprope
