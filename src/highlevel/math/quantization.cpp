// Quantising and its inverses. All are one loop over a matrix whose elements share scales and offsets in groups.
#include "highlevel/math/elementwise_memory.h"
#include "highlevel/math/lanes.h"

namespace toprope::library::math {
namespace {

using abi::math::Matrix;
using abi::math::Scaling;
using abi::math::Sharing;

constexpr uint32_t kAll = UINT32_MAX;

// Element (i, j) takes the parameter at (i / group_rows, j / group_columns). Everything counts elements.
struct Layout {
    uint32_t rows;
    uint32_t columns;
    uint32_t group_rows;
    uint32_t group_columns;
    uint32_t src_pitch = columns;
    uint32_t dst_pitch = columns;
};

uint32_t per_block(const Operand& tensor) { return abi::kBlockBytes * 8 / abi::bits_of(tensor.type); }

Lanes rounded_to_half(Lanes values) {
    ChunkEvaluator& evaluator = values.evaluator();
    return evaluator.convert(evaluator.convert(std::move(values), Type::F32, Type::F16, Rounding::Even), Type::F16,
                             Type::F32, Rounding::None);
}

// The scales or the offsets, one per lane. They are kept while successive rows use the same ones.
class Parameters {
public:
    Parameters(ChunkEvaluator& evaluator, const Operand& source, const Layout& layout, bool in_half)
        : evaluator_(evaluator), source_(source), layout_(layout), in_half_(in_half) {}

    const Lanes& at(uint32_t row, uint32_t first) {
        const std::pair place{row / layout_.group_rows, source_.form == Operand::Form::Scalar ? 0 : first};
        if (place == place_) return values_;
        place_ = place;
        values_ = fetch(place.first, first);
        if (in_half_ && source_.type != Type::F16) values_ = rounded_to_half(values_);
        return values_;
    }

private:
    Lanes fetch(uint64_t group_row, uint32_t first) {
        if (source_.form == Operand::Form::Scalar) return evaluator_.load(source_, 0);
        const uint64_t start = group_row * ((uint64_t{layout_.columns} - 1) / layout_.group_columns + 1);
        if (layout_.group_columns == 1 && source_.type != Type::U64 && start % per_block(source_) == 0)
            return evaluator_.load(source_, start + first);
        const float inverse = 1 / static_cast<float>(layout_.group_columns);
        Lanes groups = whole((evaluator_.indices(first) + 0.5F) * inverse, Rounding::Floor);
        return evaluator_.gather(source_, std::move(groups) + static_cast<float>(start));
    }

    ChunkEvaluator& evaluator_;
    const Operand& source_;
    const Layout& layout_;
    bool in_half_;
    std::pair<uint32_t, uint32_t> place_{kAll, kAll};
    Lanes values_;
};

// Documented: a mode that the result's type lacks falls back to the default.
Rounding supported(Rounding rounding, Type type) {
    if (type == Type::HiF8) return rounding == Rounding::Hybrid ? rounding : Rounding::Away;
    if (type == Type::F8E4M3 || type == Type::F8E5M2) return Rounding::Even;
    return rounding == Rounding::None || rounding > Rounding::Trunc ? Rounding::Even : rounding;
}

// Documented: quantising goes through half, and a bfloat16_t result of antiquantising through float.
void use_memory(const abi::HighLevelCall& call, const Scaling& scaling, const Layout& layout) {
    if (layout.rows == 0) return;
    CallMemory memory(call);
    const uint64_t earlier_rows = layout.rows - 1;
    add_operand(memory, Use::Write, "dst", scaling.dst, earlier_rows * layout.dst_pitch + layout.columns);
    add_operand(memory, Use::Read, "src", scaling.src, earlier_rows * layout.src_pitch + layout.columns);
    const bool quantises = abi::bits_of(scaling.dst.type) <= 8;
    // Assumed: a result that is no wider than its source survives in place, as Cast's does.
    if (!quantises) memory.keep_apart(scaling.offset_first ? InPlace::Harmful : InPlace::Survived);
    const bool converts = quantises || (scaling.offset_first && scaling.dst.type == Type::BF16);
    memory.take_temporaries(Temporaries::one_repeat_of(converts ? uint64_t{layout.columns} * sizeof(half) : 0));
}

void scale(Scope& scope, const abi::HighLevelCall& call, const Scaling& scaling, const Layout& layout) {
    if (!scope.has_vector_unit()) return;
    for (const auto& [tensor, pitch] :
         {std::pair{&scaling.src, layout.src_pitch}, std::pair{&scaling.dst, layout.dst_pitch}}) {
        scope.require(layout.rows <= 1 || pitch % per_block(*tensor) == 0,
                      "is given rows of {} elements, and takes a multiple of {}, which is 32 bytes", pitch,
                      per_block(*tensor));
    }
    use_memory(call, scaling, layout);
    ChunkEvaluator evaluator(scope, call, layout.columns);
    Parameters scales(evaluator, scaling.scale, layout, scaling.in_half);
    Parameters offsets(evaluator, scaling.offset, layout, scaling.in_half);
    // Documented: the 4-bit floats ignore an offset.
    const auto is_float4 = [](Type type) { return type == Type::F4E2M1 || type == Type::F4E1M2; };
    const bool has_offset = scaling.offset && !is_float4(scaling.src.type) && !is_float4(scaling.dst.type);
    const auto step = [&](Lanes values) { return scaling.in_half ? rounded_to_half(std::move(values)) : values; };
    for (uint32_t row = 0; row < layout.rows; ++row) {
        evaluator.for_each_chunk(layout.columns, [&](uint32_t first) {
            Lanes values = evaluator.load(scaling.src, uint64_t{row} * layout.src_pitch + first);
            if (scaling.src.type == Type::F32) values = step(std::move(values));
            if (has_offset && scaling.offset_first) values = step(std::move(values) + offsets.at(row, first));
            values = std::move(values) * scales.at(row, first);
            if (has_offset && !scaling.offset_first) values = step(std::move(values)) + offsets.at(row, first);
            if (scaling.dst.type == Type::I8) values = step(std::move(values));
            evaluator.store(scaling.dst, uint64_t{row} * layout.dst_pitch + first, std::move(values),
                            supported(scaling.rounding, scaling.dst.type));
        });
    }
}

Layout layout_of(const Scope& scope, const Matrix& matrix) {
    switch (matrix.sharing) {
        case Sharing::Tensor:
            return {1, static_cast<uint32_t>(std::min<uint64_t>(uint64_t{matrix.rows} * matrix.columns, kAll)), kAll,
                    kAll};
        case Sharing::Channel: return {matrix.rows, matrix.columns, kAll, 1};
        case Sharing::Token: return {matrix.rows, matrix.columns, 1, kAll};
        case Sharing::Group: break;
    }
    scope.require(matrix.group_size != 0 && matrix.group_size % 32 == 0,
                  "is given a groupSize of {}, and takes a positive multiple of 32", matrix.group_size);
    scope.require(matrix.group_axis == 0 || matrix.group_axis == 1, "is given a kDim other than 0 and 1");
    if (matrix.group_axis == 0) return {matrix.rows, matrix.columns, matrix.group_size, 1};
    return {matrix.rows, matrix.columns, 1, matrix.group_size};
}

}  // namespace
}  // namespace toprope::library::math

namespace toprope::abi::math {

using namespace library::math;

void scale_matrix(const HighLevelCall& call, const Scaling& scaling, const Matrix& matrix) {
    library::Scope scope(call);
    scale(scope, call, scaling, layout_of(scope, matrix));
}

void scale_counted(const HighLevelCall& call, const Scaling& scaling, Matrix matrix, uint32_t count) {
    library::Scope scope(call);
    scope.require(matrix.columns != 0 && count % matrix.columns == 0,
                  "is given a calCount of {}, and takes a multiple of n, which is {}", count, matrix.columns);
    matrix.rows = count / matrix.columns;
    scale(scope, call, scaling, layout_of(scope, matrix));
}

void scale_channels(const HighLevelCall& call, const Scaling& scaling, uint32_t count, uint32_t scales,
                    uint32_t offsets) {
    library::Scope scope(call);
    if (count == 0) return;
    scope.require(scales != 0 && scales % 32 == 0, "is given {} scales, and takes a positive multiple of 32", scales);
    scope.require(offsets == scales, "is given {} scales and {} offsets, and takes as many of each", scales, offsets);
    scope.require(count % scales == 0, "is given {} elements, and takes a multiple of its {} scales", count, scales);
    scale(scope, call, scaling, {count / scales, scales, kAll, 1});
}

void scale_rows(const HighLevelCall& call, const Scaling& scaling, uint32_t rows, uint32_t pitch, uint32_t columns,
                bool may_fold) {
    library::Scope scope(call);
    scope.require(columns >= 1 && columns <= pitch, "is given a calCount of {}, and takes 1 to n, which is {}", columns,
                  pitch);
    scope.require(pitch % per_block(scaling.src) == 0, "is given an n of {}, and takes a multiple of 8", pitch);
    const uint32_t block = per_block(scaling.dst);
    // Documented: a single row that the scales tile is taken as several.
    if (may_fold && rows == 1 && columns % block == 0 && pitch % columns == 0) {
        rows = pitch / columns;
        pitch = columns;
    }
    scale(scope, call, scaling, {rows, columns, kAll, 1, pitch, (pitch + block - 1) / block * block});
}

// The source is [k, n], or [n, k] if transposed. Assumed: scales without a shape fill their tensor.
void scale_groups(const HighLevelCall& call, const Scaling& scaling, uint32_t k, bool is_transposed,
                  uint32_t scale_rows, uint32_t scale_columns) {
    library::Scope scope(call);
    scope.require(k != 0 && k <= scaling.src.value, "is given a k of {}, and its source has {} elements", k,
                  scaling.src.value);
    uint32_t n = is_transposed ? scale_rows : scale_columns;
    uint32_t groups = is_transposed ? scale_columns : scale_rows;
    if (n == 0 || groups == 0) {
        n = static_cast<uint32_t>(scaling.src.value / k);
        groups = static_cast<uint32_t>(scaling.scale.value / n);
    }
    scope.require(groups != 0 && k % groups == 0, "is given a k of {}, which its {} groups of scales do not divide", k,
                  groups);
    scale(scope, call, scaling, is_transposed ? Layout{n, k, 1, k / groups} : Layout{k, n, k / groups, 1});
}

}  // namespace toprope::abi::math
