// Where the base blocks of a Matmul's operands and result lie, and in which order they are computed.
#pragma once

#include <optional>

#include "highlevel/tensors.h"
#include "toprope/abi/matmul.h"
#include "toprope/matmul/blocks.h"

namespace toprope::matmul {

using abi::Matmul;
using abi::Ref;
using abi::Space;
using Block = abi::MatmulBlock;
using Format = abi::MatrixKind::Format;
using Role = abi::MatmulRole;

inline const abi::MatmulInput& input(const Matmul& matmul, Role role) {
    return matmul.inputs[static_cast<size_t>(role)];
}
inline bool is_given(const abi::MatrixRef& matrix) { return matrix.ref.data != nullptr; }
constexpr uint32_t u32(int64_t value) { return static_cast<uint32_t>(value); }
inline Ref after(Ref ref, int64_t bytes) { return {ref.data + bytes, ref.owner}; }

// A stretch of M or N, or of K.
struct Range {
    int64_t begin;
    int64_t size;
};

// A matrix in memory: rows or columns of `pitch` elements, or columns of fractals that are `pitch` rows high.
struct View {
    Ref ref{};
    Space space = Space::Global;
    int64_t bits = 0;
    int64_t fractal_columns = 0;  // zero for rows
    int64_t pitch = 0;
    bool is_column_major = false;

    int64_t offset(int64_t row, int64_t column) const {
        if (is_column_major) return (column * pitch + row) * bits / 8;
        return (fractal_columns == 0 ? row * pitch + column : column * pitch + row * fractal_columns) * bits / 8;
    }
    View from(int64_t row, int64_t column) const { return moved(offset(row, column)); }
    View moved(int64_t bytes) const {
        return {after(ref, bytes), space, bits, fractal_columns, pitch, is_column_major};
    }
    // The bytes from the start to the end of the last of so many rows and columns.
    int64_t extent(int64_t rows, int64_t columns) const {
        if (is_column_major) return offset(rows, columns - 1);
        return fractal_columns == 0 ? offset(rows - 1, columns)
                                    : offset(rows, whole(columns, fractal_columns) - fractal_columns);
    }
};

// One matrix product of the object's singleCore shape.
struct Operands {
    View a;
    View b;
    View bias;
    // Of pairs of MX scales: a row for each pair along K, and a column for each line of the operand.
    View a_scales{};
    View b_scales{};
};

Factor factor_of(const Matmul& matmul, Role role);
// Refuses an object that is not ready to multiply.
Operands operands_of(const Matmul& matmul, const library::Scope& scope);

// C as the user's shapes lay it out, and `rows` by `columns` of it on their own.
View result_view(const Matmul& matmul, const abi::MatrixRef& matrix);
View packed_view(const Matmul& matmul, const abi::MatrixRef& matrix, int64_t rows, int64_t columns);

// The part of a block that the policy gives the vector core which is running, counted from the block's corner.
Block own_half(const Matmul& matmul, const Block& block);

// The block at `position` or the first after it that the policy keeps. Moves `position` past it.
std::optional<Block> next_block(const Matmul& matmul, uint32_t& position);

// The matrices of a batch.
class Batch {
public:
    Batch(const Matmul& matmul, const abi::MatmulBatch& batch, const library::Scope& scope);

    uint32_t results() const { return products_ * batch_.rounds / terms_; }
    // How many products are summed into each result.
    uint32_t terms() const { return terms_; }
    Operands operands(uint32_t result, uint32_t term) const;
    View result(const abi::MatrixRef& matrix, bool is_sequential, uint32_t index) const;

private:
    const Matmul& matmul_;
    abi::MatmulBatch batch_;
    Operands first_;
    uint32_t products_;
    uint32_t terms_ = 1;
};

}  // namespace toprope::matmul
