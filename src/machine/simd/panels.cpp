#include "machine/simd/panels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/simd/panels.cpp"
#include <hwy/foreach_target.h>

#include "machine/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {
namespace {

// A strip is two vectors wide. Where one vector fills a panel, there are registers for four.
constexpr bool kVectorIsPanel = kLanes == kPanel;

// Documented: integers always saturate.
template <Sums kSums>
HWY_INLINE void add_to_result(Floats sum, const char* start, char* c) {
    if constexpr (kSums == Sums::Integers) {
        const Ints before = load<Type::I32>(start, 0);
        const Ints added = hn::ConvertTo(di, sum);
        const Ints after = hn::BitCast(di, hn::Add(hn::BitCast(du, before), hn::BitCast(du, added)));
        const auto overflows = hn::Lt(hn::And(hn::Xor(before, after), hn::Xor(added, after)), integer(0));
        store<Type::I32>(hn::IfThenElse(overflows, hn::Xor(hn::ShiftRight<31>(added), integer(INT32_MAX)), after), c,
                         0);
    } else {
        store<Type::F32>(hn::Add(load<Type::F32>(start, 0), sum), c, 0, false);
    }
}

template <class Byte>
HWY_INLINE Byte* vector_in(const ResultLines<Byte>& lines, size_t row, size_t column, size_t vector) {
    return lines.data + row * lines.row_pitch +
           (kVectorIsPanel ? vector * lines.panel_pitch : (column + vector * kLanes) * sizeof(float));
}

template <Sums kSums, size_t kRows, size_t kVectors>
HWY_INLINE void multiply_strip(const Panels& panels, size_t top, size_t column) {
    Floats sums[kRows][kVectors];
#pragma GCC unroll 24
    for (size_t i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = hn::Zero(df);
    const size_t depth = panels.groups * kDepthGroup;
    const size_t to_next = kVectorIsPanel ? depth * kPanel : kLanes;
    const float* a = panels.a + top * depth;
    const float* b = panels.b + column;
#pragma GCC unroll 1
    for (size_t left = panels.groups; left != 0; --left, a += kRows * kDepthGroup, b += kDepthGroup * kPanel) {
#pragma GCC unroll 8
        for (size_t k = 0; k < kDepthGroup; ++k) {
            Floats line[kVectors];
#pragma GCC unroll 4
            for (size_t i = 0; i < kVectors; ++i) line[i] = hn::Load(df, b + k * kPanel + i * to_next);
#pragma GCC unroll 6
            for (size_t row = 0; row < kRows; ++row) {
                constexpr bool kIsExact = kSums != Sums::OfFloats;
                const Floats factor = real(a[row * kDepthGroup + k]);
#pragma GCC unroll 4
                for (size_t i = 0; i < kVectors; ++i) sums[row][i] = fused<kIsExact>(factor, line[i], sums[row][i]);
            }
        }
    }
#pragma GCC unroll 24
    for (size_t i = 0; i < kRows * kVectors; ++i) {
        const size_t row = i / kVectors;
        const size_t vector = i % kVectors;
        add_to_result<kSums>(sums[row][vector], vector_in(panels.start, top + row, column, vector),
                             vector_in(panels.c, top + row, column, vector));
    }
}

// `panels` is a copy, which stores cannot alias.
template <Sums kSums, size_t kRows, size_t kVectors>
HWY_NOINLINE void multiply_strips(const Panels panels, size_t top, size_t bottom) {
    for (; top != bottom; top += kRows) {
        panels.lookahead->fetch(panels.groups / 2 * panels.count + 1);
        for (size_t column = 0; column < kPanel; column += kVectors * kLanes)
            multiply_strip<kSums, kRows, kVectors>(panels, top, column);
    }
}

// In the strips that rows_in_strip gives.
template <Sums kSums, size_t kVectors>
void multiply_rows(const Panels& panels) {
    const size_t rows = panels.rows;
    if (rows == 1) return multiply_strips<kSums, 1, kVectors>(panels, 0, 1);
    const size_t in_fours = rows % 6 == 0 ? 0 : rows % 6 == 4 ? 4 : 8;
    multiply_strips<kSums, 6, kVectors>(panels, 0, rows - in_fours);
    multiply_strips<kSums, 4, kVectors>(panels, rows - in_fours, rows);
}

template <Sums kSums>
void multiply_as(const Panels& panels) {
    if constexpr (kVectorIsPanel) {
        if (panels.count == 1) return multiply_rows<kSums, 1>(panels);
        if (panels.count == 4) return multiply_rows<kSums, 4>(panels);
    }
    multiply_rows<kSums, 2>(panels);
}

}  // namespace

size_t widest_strip() { return kVectorIsPanel ? 4 : 1; }

void multiply_packed(const Panels& panels) {
    switch (panels.sums) {
        case Sums::Integers: return multiply_as<Sums::Integers>(panels);
        case Sums::OfHalves: return multiply_as<Sums::OfHalves>(panels);
        case Sums::OfFloats: return multiply_as<Sums::OfFloats>(panels);
    }
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace toprope::machine::simd {

HWY_EXPORT(widest_strip);
HWY_EXPORT(multiply_packed);

size_t panels_at_once() { return HWY_DYNAMIC_DISPATCH(widest_strip)(); }
void multiply(const Panels& panels) { HWY_DYNAMIC_DISPATCH(multiply_packed)(panels); }

}  // namespace toprope::machine::simd
#endif
