// The vocabulary that instruction records are written in.
#pragma once

#include <cstddef>
#include <cstdint>

#include "toprope/abi/site.h"

namespace toprope::abi {

// `Bit` is one bit per lane. `Register` marks an operand that is the compare register, not memory.
enum class Type : uint8_t {
    None,
    Register,
    Bit,
    I4,
    I8,
    U8,
    I16,
    U16,
    F16,
    BF16,
    I32,
    U32,
    F32,
    I64,
    U64,
    F64,
    Other,
    F8E4M3,
    F8E5M2,
    F8E8M0,
    HiF8,
    F4E2M1,
    F4E1M2,
    C32,  // a complex number of two halves
    C64,
};

constexpr uint32_t bits_of(Type type) {
    constexpr uint8_t kBits[] = {0, 0, 1, 4, 8, 8, 16, 16, 16, 16, 32, 32, 32, 64, 64, 64, 8, 8, 8, 8, 8, 4, 4, 32, 64};
    return kBits[static_cast<size_t>(type)];
}

using TypeSet = uint32_t;

template <class... Types>
constexpr TypeSet type_set(Types... types) {
    return (TypeSet{0} | ... | (TypeSet{1} << static_cast<unsigned>(types)));
}

constexpr bool contains(TypeSet set, Type type) { return (set & type_set(type)) != 0; }
constexpr bool is_small_float(Type type) { return type >= Type::F8E4M3 && type <= Type::F4E1M2; }

enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, All, Fix };
inline constexpr size_t kPipeCount = 8;

enum class Space : uint8_t { Global, UB, L1, L0A, L0B, L0C, Bias, Fixpipe };
inline constexpr size_t kSpaceCount = 8;
// A core's memories start this far apart, UB first. An offset counts from UB; an address, from its own memory.
inline constexpr uint32_t kSpaceStride = 1U << 21U;

enum class Rounding : uint8_t { None, Even, Floor, Ceil, Away, Trunc, Odd, Hybrid };
enum class Comparison : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class Combine : uint8_t { None, Sum, Max, Min };

inline constexpr uint32_t kBlockBytes = 32;
inline constexpr uint32_t kRepeatBytes = 256;
inline constexpr uint16_t kNoSlot = 0xFFFF;

// An address, and what is known of the memory that it was derived from. Two words, so that it travels in registers.
struct Ref {
    char* data = nullptr;
    uint64_t owner = 0;  // zero for a raw pointer

    constexpr bool is_tensor() const { return owner != 0; }

    // In global memory, the owner is the address that was given to SetGlobalBuffer.
    static Ref global(char* address) { return {address, reinterpret_cast<uintptr_t>(address)}; }
    const char* origin() const { return is_tensor() ? reinterpret_cast<const char*>(owner & ~kBypassesL2) : data; }
    // Its top bit is a hint, which changes only the time.
    static constexpr uint64_t kBypassesL2 = uint64_t{1} << 63U;
    constexpr bool bypasses_l2() const { return (owner & kBypassesL2) != 0; }

    // On chip, it is the end of the owning buffer, the buffer's row in the core's table, and which AllocTensor of that
    // buffer this came from.
    static Ref local(char* address, uint32_t bytes, uint16_t slot = kNoSlot, uint16_t lease = 0) {
        const auto end = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address) + bytes);
        return {address, end | uint64_t{slot ^ uint64_t{kNoSlot}} << 32U | uint64_t{lease} << 48U};
    }
    // The bytes from here to the buffer's end, which is negative past it.
    int32_t room() const { return static_cast<int32_t>(owner - reinterpret_cast<uintptr_t>(data)); }
    constexpr uint16_t slot() const { return static_cast<uint16_t>(owner >> 32U) ^ kNoSlot; }
    constexpr uint16_t lease() const { return static_cast<uint16_t>(owner >> 48U); }
};

}  // namespace toprope::abi
