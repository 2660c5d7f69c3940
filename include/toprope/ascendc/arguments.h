// How the arguments of public calls become the fields of records.
#pragma once

#include <cstdint>
#include <type_traits>

#include "toprope/abi/control.h"
#include "toprope/abi/instruction.h"
#include "toprope/language/chip.h"
#include "toprope/language/numbers.h"
#include "toprope/language/small_floats.h"
#include "toprope/language/spaces.h"

namespace AscendC {

// Two share a byte, so it exists only as the element type of a tensor.
struct int4b_t {
    int4b_t() = default;
    constexpr int4b_t(int value) : storage(static_cast<int8_t>(value & 0xF)) {}

    int8_t storage;
};

}  // namespace AscendC

// A type that the chip lacks is refused where the user's call instantiates the template.
#define TOPROPE_REQUIRE(name, T, types)                                                        \
    static_assert(::toprope::abi::contains(::toprope::abi::k##types, ::toprope::type_of<T>()), \
                  #name " does not take this type: on this chip it takes " TOPROPE_TYPES_##types)

// For a vector instruction, of which a chip with registers takes more types.
#if TOPROPE_DECLARES(WideTypes)
#define TOPROPE_REQUIRE_OP(name, op, T, types)                                                                     \
    static_assert(::toprope::abi::contains(                                                                        \
                      ::toprope::abi::k##types | ::toprope::abi::types_by_registers(::toprope::abi::VectorOp::op), \
                      ::toprope::type_of<T>()),                                                                    \
                  #name                                                                                            \
                  " does not take this type on this chip: Cast to one that it takes, such as " TOPROPE_TYPES_##types)
#else
#define TOPROPE_REQUIRE_OP(name, op, T, types)                                                           \
    TOPROPE_REQUIRE_TYPE((::toprope::abi::contains(::toprope::abi::k##types, ::toprope::type_of<T>()) || \
                          ::toprope::kIsFurtherInteger<::toprope::abi::VectorOp::op, T>),                \
                         #name " does not take this type: on this chip it takes " TOPROPE_TYPES_##types)
#endif

#if TOPROPE_DECLARES(AnyTypes)
#define TOPROPE_REQUIRE_TYPE(is_taken, problem) \
    if constexpr (!(is_taken)) ::toprope::abi::refuse(problem, ::toprope::Site())
#else
#define TOPROPE_REQUIRE_TYPE(is_taken, problem) static_assert(is_taken, problem)
#endif

namespace toprope {

// A tensor's element type, which a TensorTrait wraps.
template <class T>
struct ElementOf {
    using Type = T;
};

// A parameter of that type, which takes no part in deduction.
template <class T>
using Scalar = typename ElementOf<T>::Type;

// The same where the reference deduces T from the scalar too, so that any other type is an error. The compiler's rule
// scalar-type looks for these names. Chips with registers have a second form of some calls, which takes any number.
template <class T>
using Exactly = Scalar<T>;
template <class T>
using ExactlyUnlessFlexible = Scalar<T>;

template <class Element>
constexpr abi::Type type_of() {
    using T = Scalar<std::remove_cv_t<Unplaced<Element>>>;
    using abi::Type;
    if constexpr (std::is_same_v<T, half>) return Type::F16;
    if constexpr (std::is_same_v<T, bfloat16_t>) return Type::BF16;
    if constexpr (std::is_same_v<T, float>) return Type::F32;
    if constexpr (std::is_same_v<T, double>) return Type::F64;
    if constexpr (std::is_same_v<T, AscendC::int4b_t>) return Type::I4;
    if constexpr (std::is_integral_v<T>) {
        constexpr Type kSigned[] = {Type::I8, Type::I16, Type::I32, Type::I64};
        constexpr Type kUnsigned[] = {Type::U8, Type::U16, Type::U32, Type::U64};
        return (std::is_signed_v<T> ? kSigned : kUnsigned)[__builtin_ctz(sizeof(T))];
    }
    return kSmallType<T>;
}

template <abi::VectorOp kOp, class T>
inline constexpr bool kIsFurtherInteger =
    kChip.has_more_integers && abi::contains(abi::more_integers(kOp), type_of<T>());

template <class T>
inline constexpr bool kIsComplex = abi::contains(abi::type_set(abi::Type::C32, abi::Type::C64), type_of<T>());

template <class T>
constexpr uint64_t bytes_of(uint64_t elements) {
    return abi::bits_of(type_of<T>()) == 4 ? elements / 2 : elements * sizeof(Scalar<T>);
}

template <class T>
constexpr uint64_t elements_in(uint64_t bytes) {
    return abi::bits_of(type_of<T>()) == 4 ? bytes * 2 : bytes / sizeof(Scalar<T>);
}

template <class T>
TOPROPE_INLINE uint64_t to_bits(T value) {
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T>
TOPROPE_INLINE T from_bits(uint64_t bits) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
    return value;
}

TOPROPE_INLINE abi::Ref raw(Address pointer) { return {placed<char>(pointer)}; }

// A parameter of a small integer type. It converts as that type would, and tells the machine if the value changed.
template <class T>
class Narrow {
public:
    template <class Given, std::enable_if_t<std::is_convertible_v<Given, T>, int> = 0>
    TOPROPE_INLINE constexpr Narrow(Given given, TOPROPE_SITE) : value_(static_cast<T>(given)) {
        if constexpr (std::is_integral_v<Given> && sizeof(Given) > sizeof(T)) {
            // Published code gives a negative gap where there is one piece. If a piece did lie 4 GiB away, its address
            // would be reported.
            const bool keeps_sign =
                sizeof(T) == sizeof(int32_t) && static_cast<int64_t>(given) == static_cast<int32_t>(value_);
            if (static_cast<int64_t>(given) != static_cast<int64_t>(value_) && !keeps_sign &&
                !__builtin_is_constant_evaluated()) {
                abi::narrowed(static_cast<int64_t>(given), static_cast<int64_t>(value_), site);
            }
        }
    }

    TOPROPE_INLINE constexpr operator T() const { return value_; }

private:
    T value_;
};

using Repeats = Narrow<uint8_t>;

// A `mask` parameter: a number of lanes, or an array of bits.
class Mask {
public:
    template <class Given, std::enable_if_t<std::is_convertible_v<Given, uint64_t>, int> = 0>
    TOPROPE_INLINE constexpr Mask(Given lanes) : lanes_(static_cast<uint64_t>(lanes)) {}
    TOPROPE_INLINE constexpr Mask(const uint64_t* bits) : bits_(bits) {}

    // `Widest` is the instruction's widest type. Only 128 lanes need a second word, so only then is one read.
    template <class Widest, bool kSetsMask>
    TOPROPE_INLINE abi::Extent extent(int32_t repeats) const {
        using Form = abi::Extent::Form;
        if (!kSetsMask) return {Form::Register, repeats, 0, 0};
        if (bits_ == nullptr) return {Form::Lanes, repeats, lanes_, 0};
        return {Form::Bits, repeats, bits_[0], sizeof(Widest) <= 2 ? bits_[1] : 0};
    }

private:
    const uint64_t* bits_ = nullptr;
    uint64_t lanes_ = 0;
};

template <bool kSetsMask = true>
TOPROPE_INLINE abi::Extent first(int64_t count) {
    return {kSetsMask ? abi::Extent::Form::Count : abi::Extent::Form::CountRegister, 1, static_cast<uint64_t>(count),
            0};
}

TOPROPE_INLINE abi::Extent whole(int32_t repeats) { return {abi::Extent::Form::Whole, repeats, 0, 0}; }
TOPROPE_INLINE abi::Extent masked_by_register(int32_t repeats) { return {abi::Extent::Form::Register, repeats, 0, 0}; }

template <class A, class B>
using Wider = std::conditional_t<(sizeof(A) > sizeof(B)), A, B>;

template <class Enum>
constexpr uint8_t mode_of(Enum mode) {
    return static_cast<uint8_t>(mode);
}

}  // namespace toprope
