// Matrix products, the conversion of their results, and the moves that feed them.
#include "machine/simd/matrix.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <bit>

#include "machine/simd/panels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/simd/matrix.cpp"
#include <hwy/foreach_target.h>

#include "machine/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace toprope::machine::simd::HWY_NAMESPACE {
namespace {

static_assert(kGroup == kDepthGroup, "a block holds eight floats, so this file is built for no wider vectors");

// Part of the product's depth.
struct Slab {
    size_t first_group;
    size_t groups;
    size_t last_count;  // elements in the last group
};

template <Type kType>
HWY_INLINE size_t offset_of_group(const Lines& lines, size_t group) {
    constexpr size_t kBytes = abi::bits_of(kType);
    constexpr size_t kPerBlock = abi::kBlockBytes / kBytes;
    return group / kPerBlock * lines.block_pitch + group % kPerBlock * kBytes;
}

template <Type kType>
HWY_INLINE Floats load_operand(const char* group, size_t lane) {
    if constexpr (is_float(kType))
        return load<kType>(group, lane);
    else
        return hn::ConvertTo(df, load<kType>(group, lane));
}

void round_to_hf32(float* values, size_t count, const Product& product) {
    const int32_t unit = int32_t{1} << product.dropped_bits;
    const Ints tie_breaker = integer(product.ties_to_zero ? 0 : unit);
    for (size_t at = 0; at < count; at += kLanes) {
        const Floats value = hn::Load(df, values + at);
        const Ints bits = bits_in(value);
        const Ints bias = hn::Add(integer(unit / 2 - 1), one_if(hn::Gt(hn::And(bits, tie_breaker), integer(0))));
        const Bits sum = hn::Add(hn::BitCast(du, bits), hn::BitCast(du, bias));
        const Floats rounded = from_bits(hn::And(hn::BitCast(di, sum), integer(-unit)));
        hn::Store(hn::IfThenElse(hn::IsNaN(value), value, rounded), df, values + at);
    }
}

// Strips of rows, each as [group][row][8].
template <Type kType>
void pack_a(const Product& product, const Slab& slab, float* packed) {
    const Lines lines = product.a;
    for (size_t row = 0; row < product.rows;) {
        const size_t height = rows_in_strip(product.rows - row);
        for (size_t member = 0; member < height; ++member) {
            const char* const line = lines.block(std::min(row + member, lines.last_line), 0);
            float* out = packed + (row * slab.groups + member) * kGroup;
            for (size_t group = 0; group < slab.groups; ++group, out += height * kGroup) {
                const char* const from = line + offset_of_group<kType>(lines, slab.first_group + group);
                for (size_t lane = 0; lane < kGroup; lane += kLanes)
                    hn::Store(load_operand<kType>(from, lane), df, out + lane);
            }
            if (slab.last_count != kGroup)
                std::fill_n(out - height * kGroup + slab.last_count, kGroup - slab.last_count, 0.0F);
        }
        row += height;
    }
    if (product.dropped_bits != 0) round_to_hf32(packed, product.rows * slab.groups * kGroup, product);
}

#if HWY_TARGET != HWY_SCALAR
// Within each 128 bits.
HWY_INLINE void transpose_four(Floats* rows) {
    const hn::Repartition<uint64_t, FloatTag> pairs;
    const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(df, rows[0], rows[1]));
    const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(df, rows[2], rows[3]));
    const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(df, rows[0], rows[1]));
    const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(df, rows[2], rows[3]));
    rows[0] = hn::BitCast(df, hn::InterleaveLower(pairs, low01, low23));
    rows[1] = hn::BitCast(df, hn::InterleaveUpper(pairs, low01, low23));
    rows[2] = hn::BitCast(df, hn::InterleaveLower(pairs, high01, high23));
    rows[3] = hn::BitCast(df, hn::InterleaveUpper(pairs, high01, high23));
}
#endif

HWY_INLINE void store_transposed([[maybe_unused]] Floats* rows, float* out) {
#if HWY_TARGET == HWY_AVX2
    transpose_four(rows);
    transpose_four(rows + 4);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
        hn::Store(hn::ConcatLowerLower(df, rows[i + 4], rows[i]), df, out + i * kPanel);
        hn::Store(hn::ConcatUpperUpper(df, rows[i + 4], rows[i]), df, out + (i + 4) * kPanel);
    }
#else
#if HWY_TARGET != HWY_SCALAR
    transpose_four(rows);
#endif
    for (size_t i = 0; i < kLanes; ++i) hn::Store(rows[i], df, out + i * kPanel);
#endif
}

// Sixteen columns, as [k][16].
template <Type kType>
void pack_b(const Product& product, const Slab& slab, size_t column, float* packed) {
    const Lines lines = product.b;
    const char* const first = lines.block(column, 0);
    for (size_t group = 0; group < slab.groups; ++group) {
        const char* const from = first + offset_of_group<kType>(lines, slab.first_group + group);
        for (size_t line = 0; line < kPanel; line += kLanes) {
            for (size_t lane = 0; lane < kGroup; lane += kLanes) {
                Floats square[kLanes];
#pragma GCC unroll 8
                for (size_t i = 0; i < kLanes; ++i)
                    square[i] = load_operand<kType>(from + (line + i) * lines.line_pitch, lane);
                store_transposed(square, packed + (group * kGroup + lane) * kPanel + line);
            }
        }
    }
    const size_t end = slab.groups * kGroup;
    std::fill(packed + (end - kGroup + slab.last_count) * kPanel, packed + end * kPanel, 0.0F);
}

// Several panels, from rows that hold them side by side.
template <Type kType>
void pack_b_rows(const Product& product, const Slab& slab, size_t column, size_t count, float* packed) {
    constexpr size_t kGroupBytes = abi::bits_of(kType);
    const size_t depth = slab.groups * kGroup;
    for (size_t k = 0; k < depth; ++k) {
        const char* from = product.b.block(slab.first_group * kGroup + k, 0) + column / kGroup * kGroupBytes;
        for (size_t panel = 0; panel < count; ++panel) {
            for (size_t half = 0; half < kPanel; half += kGroup, from += kGroupBytes) {
                for (size_t lane = 0; lane < kGroup; lane += kLanes)
                    hn::Store(load_operand<kType>(from, lane), df, packed + (panel * depth + k) * kPanel + half + lane);
            }
        }
    }
}

// The host's prefetcher does not follow so many rows at once. A tall product fetches them while it multiplies.
void fetch_piece(const Product& product, const Lines& lines, size_t line, size_t count, size_t element, size_t length) {
    constexpr size_t kLineBytes = 64;
    constexpr size_t kTall = 96;
    const size_t bytes = abi::bits_of(product.type) / 8;
    const uintptr_t first = reinterpret_cast<uintptr_t>(lines.data) + line * lines.line_pitch + element * bytes;
    if (product.rows >= kTall) return product.lookahead->expect(first, count, length * bytes, lines.line_pitch);
    for (size_t index = 0; index < count; ++index) {
        for (size_t at = 0; at < length * bytes; at += kLineBytes)
            __builtin_prefetch(reinterpret_cast<const char*>(first + index * lines.line_pitch + at), 0, 2);
    }
}

// What follows this slab of these columns: the next slab, the next columns, or the depth of the next product.
void fetch_next_pieces(const Product& product, const Slab& slab, size_t column, size_t columns) {
    size_t k = slab.first_group * kGroup + product.step;
    if (k >= product.depth) {
        const bool has_more = column + columns < product.columns;
        column = has_more ? column + columns : 0;
        k = has_more ? 0 : product.depth;
    }
    if (product.b_source == Source::FarRows)
        fetch_piece(product, product.b, k, product.step, column, columns);
    else
        fetch_piece(product, product.b, column, columns, k, product.step);
    if (column == 0) fetch_piece(product, product.a, 0, product.rows, k, product.step);
}

template <Type kType>
void pack_panels(const Product& product, const Slab& slab, size_t column, size_t count, float* packed) {
    const size_t panel_floats = slab.groups * kGroup * kPanel;
    if (product.b_source == Source::FarRows) {
        pack_b_rows<kType>(product, slab, column, count, packed);
    } else {
        for (size_t panel = 0; panel < count; ++panel)
            pack_b<kType>(product, slab, column + panel * kPanel, packed + panel * panel_floats);
    }
    if (product.dropped_bits != 0) round_to_hf32(packed, count * panel_floats, product);
    if (product.b_source != Source::NearColumns) fetch_next_pieces(product, slab, column, count * kPanel);
}

// Documented: an infinity becomes the largest number, and a NaN becomes zero.
void saturate_results(char* c, size_t bytes) {
    const Floats largest = real(hwy::HighestValue<float>());
    for (size_t at = 0; at < bytes; at += kLanes * sizeof(float)) {
        const Floats value = load<Type::F32>(c + at, 0);
        store<Type::F32>(hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(value), value), hn::Neg(largest), largest), c + at, 0,
                         false);
    }
}

float* packing_space(size_t floats) {
    thread_local hwy::AlignedFreeUniquePtr<float[]> space;
    thread_local size_t capacity = 0;
    if (floats > capacity) {
        space = hwy::AllocateAligned<float>(floats);
        capacity = floats;
    }
    return space.get();
}

// Adds a slab's products to `count` panels of C, from `column` on.
template <Type kType>
void add_panels(const Product& product, const Slab& slab, const float* a, const float* b, size_t column, size_t count) {
    constexpr Sums kSums = !is_float(kType) ? Sums::Integers : kType == Type::F16 ? Sums::OfHalves : Sums::OfFloats;
    static constexpr char kZeros[kResultLineBytes] = {};
    char* const c = product.c + column / kPanel * product.c_pitch;
    ResultLines<const char> start{kZeros, 0, 0};
    if (product.accumulates || slab.first_group != 0)
        start = {c, kResultLineBytes, product.c_pitch};
    else if (product.bias != nullptr)
        start = {product.bias + column * sizeof(float), 0, kResultLineBytes};
    multiply(Panels{kSums,
                    a,
                    b,
                    count,
                    product.rows,
                    slab.groups,
                    start,
                    {c, kResultLineBytes, product.c_pitch},
                    product.lookahead});
    for (size_t panel = 0; is_float(kType) && product.saturates && panel < count; ++panel)
        saturate_results(c + panel * product.c_pitch, product.rows * kResultLineBytes);
}

template <Type kType>
void multiply_as(const Product& product) {
    // Rows far apart compete for a few sets of the host's caches, so each is read for several whole lines at a time.
    constexpr size_t kPanelsOfFarRows = 8;
    const size_t at_once = panels_at_once();
    const size_t width = (product.b_source == Source::FarRows ? kPanelsOfFarRows : at_once) * kPanel;
    float* const b = packing_space(width * kMostDepth + product.rows * (product.depth + kGroup));
    float* const a = b + width * kMostDepth;
    const auto slab_from = [&](size_t done) {
        const size_t depth = std::min<size_t>(product.step, product.depth - done);
        return Slab{done / kGroup, (depth + kGroup - 1) / kGroup, (depth - 1) % kGroup + 1};
    };
    for (size_t column = 0, count = 0; column < product.columns; column += count * kPanel) {
        count = std::bit_floor(std::min(width, product.columns - column) / kPanel);
        for (size_t done = 0; done < product.depth; done += product.step) {
            const Slab slab = slab_from(done);
            if (column == 0) pack_a<kType>(product, slab, a + product.rows * done);
            pack_panels<kType>(product, slab, column, count, b);
            for (size_t panel = 0; panel < count; panel += at_once) {
                add_panels<kType>(product, slab, a + product.rows * done, b + panel * slab.groups * kGroup * kPanel,
                                  column + panel * kPanel, std::min(count, at_once));
            }
        }
    }
}

template <Type kFrom>
HWY_INLINE Floats scaled(const char* group, size_t lane, const Scales& scales, size_t column, bool relu) {
    Floats value;
    if constexpr (kFrom == Type::F32) {
        value = load<kFrom>(group, lane);
    } else {
        const Ints whole = load<kFrom>(group, lane);
        const Ints shift = hn::LoadU(di, scales.shift + column);
        const Ints shifted = hn::Clamp(hn::Shr(whole, shift), integer(INT16_MIN), integer(INT16_MAX));
        value = hn::ConvertTo(df, hn::IfThenElse(hn::Eq(shift, integer(0)), whole, shifted));
    }
    const Floats factor = hn::LoadU(df, scales.factor + column);
    if (scales.slope != nullptr)
        return hn::Mul(value, hn::IfThenElse(hn::Lt(value, real(0)), real(*scales.slope), factor));
    return hn::Mul(relu ? maximum(value, real(0)) : value, factor);
}

// Documented: the product is rounded and held to 9 bits before the offset is added.
HWY_INLINE Ints quantised(Floats value, const Scales& scales, size_t column) {
    const Floats held = hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(value), value), real(-256), real(255));
    const Ints lowest = hn::LoadU(di, scales.lowest + column);
    const Ints whole = hn::ConvertTo(di, hn::Round(held));
    return hn::Clamp(hn::Add(whole, hn::LoadU(di, scales.offset + column)), lowest, hn::Add(lowest, integer(255)));
}

template <Type kFrom, Type kTo>
void convert_as(const ResultRows result, char* dst) {
    constexpr size_t kBytes = abi::bits_of(kTo) / 8;
    const size_t end = size_t{result.first_column} + result.columns;
    for (size_t row = 0; row < result.rows; ++row, dst += result.columns * kBytes) {
        for (size_t column = result.first_column; column < end; column += kGroup) {
            const char* const from =
                result.c + column / kPanel * result.c_pitch + row * kResultLineBytes + column % kPanel * sizeof(float);
            char* const to = dst + (column - result.first_column) * kBytes;
            for (size_t lane = 0; lane < kGroup; lane += kLanes) {
                if constexpr (kTo == Type::I8) {
                    const Floats value = scaled<kFrom>(from, lane, *result.scales, column + lane, result.relu);
                    store<kTo>(quantised(value, *result.scales, column + lane), to, lane);
                } else if constexpr (kTo == Type::I32) {
                    const Ints value = load<kFrom>(from, lane);
                    store<kTo>(result.relu ? hn::Max(value, integer(0)) : value, to, lane);
                } else if (result.scales != nullptr) {
                    store<kTo>(scaled<kFrom>(from, lane, *result.scales, column + lane, result.relu), to, lane,
                               result.saturates);
                } else if constexpr (kFrom == Type::F32) {
                    const Floats value = load<kFrom>(from, lane);
                    store<kTo>(result.relu ? maximum(value, real(0)) : value, to, lane, result.saturates);
                }
            }
        }
    }
}

using EightHalves = uint16_t __attribute__((vector_size(16)));

// Three rounds of interleaving the first four rows with the last four.
HWY_INLINE void transpose_eight(char* dst, const char* src) {
    EightHalves rows[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) std::memcpy(&rows[i], src + i * abi::kBlockBytes, sizeof(EightHalves));
#pragma GCC unroll 3
    for (int round = 0; round < 3; ++round) {
        EightHalves mixed[8];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; ++i) {
            mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
            mixed[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; ++i) rows[i] = mixed[i];
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) std::memcpy(dst + i * abi::kBlockBytes, &rows[i], sizeof(EightHalves));
}

}  // namespace

void multiply_any(const Product& product) {
    switch (product.type) {
        case Type::I4: return multiply_as<Type::I4>(product);
        case Type::I8: return multiply_as<Type::I8>(product);
        case Type::F16: return multiply_as<Type::F16>(product);
        case Type::BF16: return multiply_as<Type::BF16>(product);
        default: return multiply_as<Type::F32>(product);
    }
}

void convert_any(const ResultRows& result, char* dst) {
    const bool from_float = result.from == Type::F32;
    switch (result.to) {
        case Type::F32: return convert_as<Type::F32, Type::F32>(result, dst);
        case Type::I32: return convert_as<Type::I32, Type::I32>(result, dst);
        case Type::BF16:
            return from_float ? convert_as<Type::F32, Type::BF16>(result, dst)
                              : convert_as<Type::I32, Type::BF16>(result, dst);
        case Type::F16:
            return from_float ? convert_as<Type::F32, Type::F16>(result, dst)
                              : convert_as<Type::I32, Type::F16>(result, dst);
        default:
            return from_float ? convert_as<Type::F32, Type::I8>(result, dst)
                              : convert_as<Type::I32, Type::I8>(result, dst);
    }
}

void transpose_halves(char* dst, const char* src) {
    constexpr size_t kRight = abi::kBlockBytes / 2;
    constexpr size_t kLower = abi::kFractalBytes / 2;
    transpose_eight(dst, src);
    transpose_eight(dst + kRight, src + kLower);
    transpose_eight(dst + kLower, src + kRight);
    transpose_eight(dst + kLower + kRight, src + kLower + kRight);
}

// Rows lie pages apart, where the host's own prefetcher does not follow. Going four at a time fills whole cache lines.
void scatter_rows(char* dst, size_t row_pitch, size_t block_pitch, const char* src, size_t src_pitch, size_t rows,
                  size_t blocks) {
    constexpr size_t kTogether = 4;
    constexpr size_t kLine = 64;
    constexpr size_t kBytesAhead = 4096;
    const size_t row_bytes = blocks * abi::kBlockBytes;
    const size_t ahead = kTogether + kBytesAhead / (row_bytes + 1);
    size_t fetched = 0;
    for (size_t first = 0; first < rows; first += kTogether) {
        for (; fetched < std::min(rows, first + kTogether + ahead); ++fetched) {
            for (size_t at = 0; at < row_bytes; at += kLine) __builtin_prefetch(src + fetched * src_pitch + at);
        }
        const size_t count = std::min(rows - first, kTogether);
        const char* from = src + first * src_pitch;
        char* to = dst + first * row_pitch;
        for (size_t block = 0; block < blocks; ++block, from += abi::kBlockBytes, to += block_pitch) {
#pragma GCC unroll 4
            for (size_t row = 0; row < kTogether; ++row) {
                if (row < count) std::memcpy(to + row * row_pitch, from + row * src_pitch, abi::kBlockBytes);
            }
        }
    }
}

}  // namespace toprope::machine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace toprope::machine::simd {
namespace {

HWY_EXPORT(multiply_any);
HWY_EXPORT(convert_any);
HWY_EXPORT(transpose_halves);
HWY_EXPORT(scatter_rows);

// Building the table of lane kernels is what applies TOPROPE_SIMD.
void limit_targets() { [[maybe_unused]] static const char* const target = target_name(); }

}  // namespace

void multiply(const Product& product) {
    limit_targets();
    HWY_DYNAMIC_DISPATCH(multiply_any)(product);
}

void convert(const ResultRows& result, char* dst) {
    limit_targets();
    HWY_DYNAMIC_DISPATCH(convert_any)(result, dst);
}

void transpose_fractal(char* dst, const char* src) {
    limit_targets();
    HWY_DYNAMIC_DISPATCH(transpose_halves)(dst, src);
}

void scatter_blocks(char* dst, size_t row_pitch, size_t block_pitch, const char* src, size_t src_pitch, size_t rows,
                    size_t blocks) {
    limit_targets();
    HWY_DYNAMIC_DISPATCH(scatter_rows)(dst, row_pitch, block_pitch, src, src_pitch, rows, blocks);
}

}  // namespace toprope::machine::simd
#endif
