// The integer element types, as numbers wide enough for any of them.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::machine {

__extension__ using Whole = __int128;

constexpr bool is_signed(abi::Type type) {
    using abi::Type;
    return abi::contains(abi::type_set(Type::I4, Type::I8, Type::I16, Type::I32, Type::I64), type);
}
constexpr Whole highest(abi::Type type) { return (Whole{1} << (abi::bits_of(type) - (is_signed(type) ? 1 : 0))) - 1; }
constexpr Whole lowest(abi::Type type) { return is_signed(type) ? -highest(type) - 1 : 0; }

constexpr Whole whole_of(uint64_t bits, abi::Type type) {
    const uint32_t spare = 64 - abi::bits_of(type);
    return is_signed(type) ? Whole{static_cast<int64_t>(bits << spare) >> spare} : Whole{bits};
}

}  // namespace toprope::machine
