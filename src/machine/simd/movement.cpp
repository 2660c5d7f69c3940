// Fills, copies, comparisons and selection.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/simd/movement.cpp"
#include <hwy/foreach_target.h>

#include "machine/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {
namespace {

// The unsigned type of the same width, through which bits pass unchanged.
constexpr Type raw(Type type) { return abi::bits_of(type) == 16 ? Type::U16 : Type::U32; }

template <Type kType>
void duplicate(char* dst, const char* /*a*/, const char* /*b*/, const char* /*c*/, size_t count,
               const Arguments& arguments) {
    const Ints value = broadcast<kType>(arguments.scalar);
    for_each_vector<abi::bits_of(kType), 0, 0, 0>(dst, nullptr, nullptr, nullptr, count,
                                                  [&](char* out, const char*, const char*, const char*, size_t lane)
                                                      HWY_ATTR { store<kType>(value, out, lane); });
}

template <Type kType>
void copy(char* dst, const char* a, const char* /*b*/, const char* /*c*/, size_t count,
          const Arguments& /*arguments*/) {
    std::memmove(dst, a, count * abi::bits_of(kType) / 8);
}

template <Type kType>
void create_index(char* dst, const char* /*a*/, const char* /*b*/, const char* /*c*/, size_t count,
                  const Arguments& given) {
    const Arguments arguments = given;
    const auto first = broadcast<kType>(arguments.scalar);
    Bits index = hn::Iota(du, arguments.first_index);
    for_each_vector<abi::bits_of(kType), 0, 0, 0>(
        dst, nullptr, nullptr, nullptr, count,
        [&](char* out, const char*, const char*, const char*, size_t lane) HWY_ATTR {
            if constexpr (is_float(kType)) {
                const Rounding mode = kType == Type::F16 ? Rounding::Odd : Rounding::Even;
                store<kType>(sum_rounded(first, hn::ConvertTo(df, hn::BitCast(di, index)), mode), out, lane,
                             arguments.saturate);
            } else {
                // Documented: it overflows as Adds does.
                const Ints room = hn::Sub(integer(highest(kType)), hn::BitCast(di, index));
                const Ints start = arguments.saturate ? hn::Min(first, room) : first;
                store<kType>(hn::BitCast(di, hn::Add(hn::BitCast(du, start), index)), out, lane);
            }
            index = hn::Add(index, hn::Set(du, kLanes));
        });
}

// Documented: nothing is unequal to a NaN either.
template <class Vector>
HWY_INLINE auto compared(Vector a, Vector b, abi::Comparison comparison) {
    switch (comparison) {
        case abi::Comparison::LT: return hn::Lt(a, b);
        case abi::Comparison::GT: return hn::Gt(a, b);
        case abi::Comparison::EQ: return hn::Eq(a, b);
        case abi::Comparison::LE: return hn::Or(hn::Lt(a, b), hn::Eq(a, b));
        case abi::Comparison::GE: return hn::Or(hn::Gt(a, b), hn::Eq(a, b));
        default: return hn::Or(hn::Lt(a, b), hn::Gt(a, b));
    }
}

template <Type kType, bool kSecondTensor>
HWY_INLINE void compare_with(char* dst, const char* a, const char* b, size_t count, const Arguments arguments) {
    constexpr size_t kBits = abi::bits_of(kType);
    const auto scalar = broadcast<kType>(arguments.scalar);
    BitForEachInGroup group = 0;
    for_each_vector<1, kBits, kSecondTensor ? kBits : 0, 0>(
        dst, a, b, nullptr, count,
        [&](char* out, const char* first, const char* second, const char*, size_t lane) HWY_ATTR {
            const auto x = load<kType>(first, lane);
            const auto y = kSecondTensor ? load<kType>(second, lane) : scalar;
            uint64_t bits = 0;
            hn::StoreMaskBits(hn::DFromV<std::remove_const_t<decltype(x)>>(),
                              compared(x, y, static_cast<abi::Comparison>(arguments.mode)),
                              reinterpret_cast<uint8_t*>(&bits));
            group = static_cast<BitForEachInGroup>((lane == 0 ? 0 : group) | bits << lane);
            if (lane + kLanes == kGroup) std::memcpy(out, &group, sizeof group);
        });
}

template <Type kType>
void compare(char* dst, const char* a, const char* b, const char* /*c*/, size_t count, const Arguments& arguments) {
    if (b != nullptr)
        compare_with<kType, true>(dst, a, b, count, arguments);
    else
        compare_with<kType, false>(dst, a, b, count, arguments);
}

template <Type kType, bool kSecondTensor>
HWY_INLINE void select_with(char* dst, const char* a, const char* b, const char* c, size_t count, const Ints scalar) {
    constexpr size_t kBits = abi::bits_of(kType);
    const Bits lane_bits = hn::Shl(hn::Set(du, 1), hn::Iota(du, 0));
    for_each_vector<kBits, kBits, kSecondTensor ? kBits : 0, 1>(
        dst, a, b, c, count,
        [&](char* out, const char* first, const char* second, const char* choices, size_t lane) HWY_ATTR {
            BitForEachInGroup group = 0;
            std::memcpy(&group, choices, sizeof group);
            const auto chosen = hn::RebindMask(di, hn::TestBit(hn::Set(du, group >> lane), lane_bits));
            store<kType>(
                hn::IfThenElse(chosen, load<kType>(first, lane), kSecondTensor ? load<kType>(second, lane) : scalar),
                out, lane);
        });
}

template <Type kType>
void select(char* dst, const char* a, const char* b, const char* c, size_t count, const Arguments& arguments) {
    if (b != nullptr)
        select_with<kType, true>(dst, a, b, c, count, integer(0));
    else
        select_with<kType, false>(dst, a, b, c, count, broadcast<kType>(arguments.scalar));
}

void stream(char* dst, const char* src, size_t bytes) {
    constexpr size_t kLine = 64;
    const size_t head = std::min(bytes, (0 - reinterpret_cast<uintptr_t>(dst)) % kLine);
    const size_t tail = head + (bytes - head) / kLine * kLine;
    if (head != 0) std::memcpy(dst, src, head);
    for (size_t at = head; at < tail; at += kLanes * sizeof(uint32_t)) {
        hn::Stream(hn::LoadU(du, reinterpret_cast<const uint32_t*>(src + at)), du,
                   reinterpret_cast<uint32_t*>(dst + at));
    }
    if (tail != bytes) std::memcpy(dst + tail, src + tail, bytes - tail);
}

void load_ahead(char* dst, const char* src, size_t bytes) {
    constexpr size_t kLine = 64;
    constexpr size_t kAhead = 4096;  // The host's own prefetcher stops at the end of a page.
    size_t at = 0;
    for (; at + kLine <= bytes; at += kLine) {
        __builtin_prefetch(src + at + kAhead);
        for (size_t part = at; part < at + kLine; part += kLanes * sizeof(uint32_t)) {
            hn::StoreU(hn::LoadU(du, reinterpret_cast<const uint32_t*>(src + part)), du,
                       reinterpret_cast<uint32_t*>(dst + part));
        }
    }
    if (at != bytes) std::memcpy(dst + at, src + at, bytes - at);
}

}  // namespace

void fill_movement(KernelTable& table) {
    for_each_type<abi::kWords>([&]<Type kType>() HWY_ATTR {
        table.lane(VectorOp::Duplicate, kType, Type::None) = duplicate<raw(kType)>;
        table.lane(VectorOp::Copy, kType, kType) = copy<raw(kType)>;
    });
    for_each_type<abi::kNumbers>(
        [&]<Type kType>() HWY_ATTR { table.lane(VectorOp::Index, kType, Type::None) = create_index<kType>; });
    for_each_type<abi::kFloatsAndInt32>(
        [&]<Type kType>() HWY_ATTR { table.lane(VectorOp::Compare, Type::Bit, kType) = compare<kType>; });
    for_each_type<abi::kFloats>([&]<Type kType>()
                                    HWY_ATTR { table.lane(VectorOp::Select, kType, kType) = select<raw(kType)>; });
    table.store_streaming = stream;
    table.load_streaming = load_ahead;
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace toprope::machine::simd {

HWY_EXPORT(fill_movement);
void add_movement(KernelTable& table) { HWY_DYNAMIC_DISPATCH(fill_movement)(table); }

}  // namespace toprope::machine::simd
#endif
