// Mmad.
#include <fmt/format.h>

#include "machine/cube/unit.h"
#include "machine/simd/matrix.h"

namespace toprope::abi {
namespace {

using machine::Core;
using machine::divide_up;
using machine::Flow;
using machine::Refusals;
using machine::Region;
using machine::simd::kResultLineBytes;
using machine::simd::Lines;
using machine::simd::Product;
using Start = MatrixProduct::Start;

constexpr uint32_t kMostSize = 4095;
// Assumed: HF32 keeps 11 of a float's 23 bits of fraction.
constexpr uint32_t kHf32DroppedBits = 12;
// Documented: a product with fewer fractals of C may overtake the one before it.
constexpr uint32_t kFewestOrderedFractals = 10;

// One operand, as far as the product reads it.
struct Operand {
    Lines lines;
    uint32_t count;   // of lines that the user asked for
    uint32_t padded;  // and that are computed
    uint32_t bytes;   // in a line

    uint32_t blocks() const { return divide_up(bytes, kBlockBytes); }
    const char* byte(uint32_t line, uint32_t at) const {
        return lines.block(line, at / kBlockBytes) + at % kBlockBytes;
    }
    uint64_t span_bytes() const {
        return static_cast<uint64_t>(lines.block(padded - 1, blocks() - 1) + kBlockBytes - lines.data);
    }
};

// Documented: L0A holds its fractals row by row, and a single row as it is.
Operand left_of(const MatrixProduct& product) {
    const uint32_t bytes = divide_up(uint64_t{product.k} * bits_of(product.type), 8);
    if (product.m == 1 && !product.is_sparse) return {{product.a.data, 0, kBlockBytes}, 1, 1, bytes};
    const bool pairs_blocks = product.is_sparse || (product.aligns_k_to_16 && product.type == Type::F32);
    const uint64_t blocks = machine::round_up(divide_up(bytes, kBlockBytes), pairs_blocks ? 2 : 1);
    return {{product.a.data, blocks * kFractalBytes, kFractalBytes},
            product.m,
            divide_up(product.m, kFractalLines) * kFractalLines,
            bytes};
}

Operand right_of(const MatrixProduct& product) {
    const uint32_t groups = divide_up(product.n, kFractalLines);
    const uint32_t bytes = product.is_sparse ? divide_up(product.k, 4) * 2 : left_of(product).bytes;
    return {{product.b.data, kFractalBytes, size_t{groups} * kFractalBytes}, product.n, groups * kFractalLines, bytes};
}

// Follows undefined bytes into C. Padding lines spoil only their own results, which is how correct kernels work.
class ProductTrace {
public:
    ProductTrace(const MatrixProduct& given, const Product& product, Flow& flow)
        : given_(given), product_(product), flow_(flow), a_(left_of(given)), b_(right_of(given)) {}

    void run() {
        if (rejects_tail(a_, b_, "fm") || rejects_tail(b_, a_, "filter")) return;
        for (uint32_t column = 0; column < product_.columns; column += kFractalLines) {
            const char* const first = result(0, column);
            if (product_.accumulates) flow_.moved(first, first, product_.rows * kResultLineBytes);
            for (uint32_t row = 0; product_.bias != nullptr && row < product_.rows; ++row)
                flow_.moved(result(row, column), product_.bias + column * sizeof(float), kResultLineBytes);
        }
        for (uint32_t row = 0; row < a_.padded; ++row) {
            const char* const undefined = first_undefined(a_, row, b_);
            for (uint32_t column = 0; undefined != nullptr && column < product_.columns; column += kFractalLines)
                flow_.derived(result(row, column), kResultLineBytes, undefined, 1);
        }
        for (uint32_t column = 0; column < b_.padded; ++column) {
            const char* const undefined = first_undefined(b_, column, a_);
            for (uint32_t row = 0; undefined != nullptr && row < product_.rows; ++row)
                flow_.derived(result(row, column), sizeof(float), undefined, 1);
        }
    }

private:
    const char* result(uint32_t row, uint32_t column) const {
        return product_.c + column / kFractalLines * product_.c_pitch + row * kResultLineBytes +
               column % kFractalLines * sizeof(float);
    }

    // Zero times any integer is zero. Times a float that happens to be a NaN, it is not.
    bool is_cancelled(uint32_t at, const Operand& other) const {
        if (bits_of(given_.type) > 8 || given_.is_sparse) return false;
        for (uint32_t line = 0; line < other.count; ++line) {
            if (*other.byte(line, at) != 0) return false;
        }
        return !flow_.is_undefined(other.byte(0, at), 1);
    }

    uint32_t first_undefined_at(const Operand& operand, uint32_t line, const Operand& other) const {
        for (uint32_t block = 0; block < operand.bytes; block += kBlockBytes) {
            const uint32_t end = std::min(operand.bytes, block + kBlockBytes);
            if (!flow_.is_undefined(operand.byte(line, block), end - block)) continue;
            for (uint32_t at = block; at < end; ++at) {
                if (flow_.is_undefined(operand.byte(line, at), 1) && !is_cancelled(at, other)) return at;
            }
        }
        return operand.bytes;
    }

    const char* first_undefined(const Operand& operand, uint32_t line, const Operand& other) const {
        const uint32_t at = first_undefined_at(operand, line, other);
        return at == operand.bytes ? nullptr : operand.byte(line, at);
    }

    // The first line is never padding, so if it starts well and ends undefined, k is too large for what was loaded.
    bool rejects_tail(const Operand& operand, const Operand& other, const char* role) const {
        const uint32_t at = first_undefined_at(operand, 0, other);
        if (at == 0 || at == operand.bytes) return false;
        flow_.reject(
            operand.byte(0, at),
            fmt::format("sums over k = {}, and {} is uninitialised from k = {}", given_.k, role,
                        at * 8 / bits_of(given_.type)),
            "give k the true length of the tail, or clear the padding with Fill: a stale NaN times zero is a NaN");
        return true;
    }

    const MatrixProduct& given_;
    const Product& product_;
    Flow& flow_;
    Operand a_;
    Operand b_;
};

// B holds two of every four weights, and two bits for each say which of A's four it meets. The first weights and the
// second each make a dense matrix.
void multiply_sparse(Core& core, const MatrixProduct& given, Product product) {
    const Operand b = right_of(given);
    const uint8_t* const indices = &machine::cube_unit(core).sparse_indices[machine::address_of(core, given.b) / 4];
    for (uint32_t second = 0; second < 2; ++second) {
        std::vector<char> dense(2 * b.span_bytes());
        product.b.data = dense.data();
        for (uint32_t line = 0; line < b.padded; ++line) {
            for (uint32_t at = second; at < b.bytes; at += 2) {
                const auto offset = static_cast<size_t>(b.byte(line, at) - b.lines.data);
                const uint32_t index = std::min(indices[offset / 4] >> (offset % 4 * 2) & 3U, 2U);
                const uint32_t k = at / 2 * 4 + index + second;
                dense[static_cast<size_t>(product.b.block(line, k / kBlockBytes) - dense.data()) + k % kBlockBytes] =
                    *b.byte(line, at);
            }
        }
        machine::simd::multiply(product);
        product.accumulates = true;
    }
}

}  // namespace

void execute(TOPROPE_BORROWED const MatrixProduct& given) {
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::M, given.name, given.site);
    if (core == nullptr || given.m == 0 || given.n == 0 || given.k == 0) return;
    const Refusals call(*core, given.name, given.site);
    call.require("m", given.m, 0, kMostSize);
    call.require("n", given.n, 0, kMostSize);
    call.require("k", given.k, 0, kMostSize);
    if (!contains(type_set(Type::I4, Type::I8, Type::F16, Type::BF16, Type::F32), given.type))
        unimplemented("a matrix product of this type", given.site);
    if (given.start == Start::Zero && given.bias.data != nullptr)
        call.warn("is given a bias, and ignores it because cmatrixInitVal is true", "set cmatrixInitVal to false");
    machine::CubeUnit& unit = machine::cube_unit(*core);
    if (given.is_sparse && unit.sparse_indices.empty())
        call.refuse("has no indices to go with its filter", "load the filter with LoadDataWithSparse");

    const Operand a = left_of(given);
    const Operand b = right_of(given);
    const bool is_hf32 = given.type == Type::F32 && unit[CubeRegister::Hf32] != 0;
    const Ref bias = given.bias.data != nullptr ? given.bias : Ref{core->local.ub + core->local[Space::Bias].begin};
    const Product product{.type = given.type,
                          .a = a.lines,
                          .b = b.lines,
                          .c = given.c.data,
                          .c_pitch = machine::round_up(given.m, kFractalLines) * kResultLineBytes,
                          .rows = a.padded,
                          .columns = b.padded,
                          .depth = given.k,
                          .accumulates = given.start == Start::Accumulator,
                          .bias = given.start == Start::Bias ? bias.data : nullptr,
                          .dropped_bits = is_hf32 ? kHf32DroppedBits : 0,
                          .ties_to_zero = unit[CubeRegister::Hf32TiesToZero] != 0,
                          .saturates = core->registers[Register::SaturateFloats] != 0,
                          .lookahead = &unit.lookahead};
    Region c{given.c,
             Space::L0C,
             "dst",
             a.padded * kResultLineBytes,
             b.padded / kFractalLines,
             product.c_pitch,
             machine::kResultFractalBytes};
    call.allow_overrun(c);
    Region reads[] = {
        {given.a, Space::L0A, "fm", a.span_bytes(), 1, 0, kFractalBytes},
        {given.b, Space::L0B, "filter", b.span_bytes(), 1, 0, kFractalBytes},
        product.accumulates ? c : Region{bias, Space::Bias, "bias", b.padded * sizeof(float), 1, 0, kResultLineBytes}};
    call.allow_overrun(reads[0]);
    call.allow_overrun(reads[1]);
    call.check_bounds(c, "writes");
    const bool is_large = (given.m / kFractalLines) * (given.n / kFractalLines) >= kFewestOrderedFractals;
    // Documented: a fractal of A meets a fractal of B each cycle, and in plain float every other cycle.
    const uint64_t cycles = uint64_t{divide_up(given.m, kFractalLines)} * c.count * b.blocks() *
                            (given.type == Type::F32 && !is_hf32 ? 2 : 1);
    const machine::Announced announced(*core,
                                       {.name = given.name,
                                        .site = given.site,
                                        .pipe = Pipe::M,
                                        .reads = {reads, given.start == Start::Zero ? 2U : 3U},
                                        .writes = {&c, 1},
                                        .cycles = cycles,
                                        .trace = [&](Flow& flow) { ProductTrace(given, product, flow).run(); },
                                        .follows = static_cast<uint8_t>(call.fill_units(c, given.unit_flag) |
                                                                        (is_large ? machine::bit_of(Pipe::M) : 0))});
    if (given.is_sparse)
        multiply_sparse(*core, given, product);
    else
        machine::simd::multiply(product);
}

}  // namespace toprope::abi
