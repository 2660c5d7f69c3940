// Mmad.
#include <fmt/format.h>

#include "machine/simd/matrix.h"
#include "machine/units/cube/operand.h"
#include "machine/units/cube/unit.h"
#include "machine/units/cube/unset_result.h"

namespace toprope::abi {
namespace {

using machine::Core;
using machine::divide_up;
using machine::Flow;
using machine::Operand;
using machine::Refusals;
using machine::TouchedBytes;
using machine::simd::kResultLineBytes;
using machine::simd::Lines;
using machine::simd::Product;
using Start = MatrixProduct::Start;

constexpr uint32_t kMostSize = 4095;
constexpr uint32_t kFloatFractionBits = 23;
// Documented: a product with fewer fractals of C may overtake the one before it.
constexpr uint32_t kFewestOrderedFractals = 10;

// Documented: the fractals of A lie in the record's order, and a single row as it is.
Operand left_of(const MatrixProduct& product) {
    const uint32_t bytes = divide_up(uint64_t{product.k} * bits_of(product.type), 8);
    if (product.m == 1 && product.takes_vector && !product.is_sparse)
        return {product.type, {product.a.data, 0, kBlockBytes}, 1, 1, bytes};
    const bool pairs_blocks = product.is_sparse || (product.aligns_k_to_16 && product.type == Type::F32);
    const uint64_t blocks = machine::round_up(divide_up(bytes, kBlockBytes), pairs_blocks ? 2 : 1);
    const uint32_t groups = divide_up(product.m, kFractalLines);
    const Lines lines = product.a_order == MatrixProduct::Order::ZZ
                            ? Lines{product.a.data, blocks * kFractalBytes, kFractalBytes}
                            : Lines{product.a.data, kFractalBytes, size_t{groups} * kFractalBytes};
    return {product.type, lines, product.m, groups * kFractalLines, bytes};
}

Operand right_of(const MatrixProduct& product) {
    const uint32_t groups = divide_up(product.n, kFractalLines);
    const uint32_t bytes = product.is_sparse ? divide_up(product.k, 4) * 2 : left_of(product).bytes;
    return {product.b_type != Type::None ? product.b_type : product.type,
            {product.b.data, kFractalBytes, size_t{groups} * kFractalBytes},
            product.n,
            groups * kFractalLines,
            bytes};
}

bool are_types_known(const MatrixProduct& product, const Operand& a, const Operand& b) {
    constexpr TypeSet kEightBits = type_set(Type::F8E4M3, Type::F8E5M2);
    constexpr TypeSet kFourBits = type_set(Type::F4E2M1, Type::F4E1M2);
    const TypeSet both = type_set(a.type, b.type);
    if ((both & ~kEightBits) == 0 || (both & ~kFourBits) == 0) return true;
    return a.type == b.type && !product.is_scaled &&
           contains(type_set(Type::I4, Type::I8, Type::F16, Type::BF16, Type::F32, Type::HiF8), a.type);
}

// Gives the operand its scales, and returns where they are.
TouchedBytes attach_scales(const Refusals& call, const Ref& ref, Space space, uint32_t k, Operand& operand) {
    const uint64_t bytes = uint64_t{k / kScaledElements} * operand.padded;
    const TouchedBytes region = call.scales_of(ref, space, bytes, 1, 0);
    operand.scales = region.ref.data;
    operand.scales_per_line = k / kScaledElements;
    return region;
}

// Follows undefined bytes into C. Padding lines spoil only their own results, which is how correct kernels work.
class ProductTrace {
public:
    ProductTrace(const MatrixProduct& given, const Product& product, const Operand& a, const Operand& b, Flow& flow)
        : given_(given), product_(product), flow_(flow), a_(a), b_(b) {}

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
        if ((given_.type != Type::I8 && given_.type != Type::I4) || given_.is_sparse) return false;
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
        if (at != operand.bytes) return operand.byte(line, at);
        for (uint32_t index = 0; index < operand.scales_per_line; ++index) {
            if (flow_.is_undefined(operand.scale(line, index), 1)) return operand.scale(line, index);
        }
        return nullptr;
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
    if (machine::is_unset(given.c)) return machine::execute_at_start_of_l0c(given, &MatrixProduct::c);
    // Its trace looks for integers that are zero.
    const bool is_whole = given.type == Type::I8 || given.type == Type::I4;
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::M, given.name, given.site, given,
                                         is_whole ? machine::Delay::OnlyIfHeld : machine::Delay::Freely);
    if (core == nullptr || given.m == 0 || given.n == 0 || given.k == 0) return;
    const Refusals call(*core, given.name, given.site);
    call.require("m", given.m, 0, kMostSize);
    call.require("n", given.n, 0, kMostSize);
    call.require("k", given.k, 0, kMostSize);
    Operand a = left_of(given);
    Operand b = right_of(given);
    if (!are_types_known(given, a, b)) unimplemented("a matrix product of these types", given.site);
    if (given.is_scaled && given.k % (2 * kScaledElements) != 0)
        call.refuse(fmt::format("is given k = {}, and takes a multiple of 64", given.k),
                    "pad both operands with zeros");
    if (given.start == Start::Zero && given.bias.data != nullptr)
        call.warn("is given a bias, and ignores it because cmatrixInitVal is true", "set cmatrixInitVal to false");

    if (given.is_sparse && machine::cube_unit(*core).sparse_indices.empty())
        call.refuse("has no indices to go with its filter", "load the filter with LoadDataWithSparse");

    const bool is_hf32 = given.type == Type::F32 && core->registers[CubeRegister::Hf32] != 0;
    const uint32_t hf32_bits = core->architecture->hf32_fraction_bits;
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
                          .dropped_bits = is_hf32 ? kFloatFractionBits - hf32_bits : 0,
                          .ties_to_zero = core->registers[CubeRegister::Hf32TiesToZero] != 0,
                          .saturates = core->registers[Register::SaturateFloats] != 0,
                          .lookahead = &core->lookahead};
    TouchedBytes c{given.c,
                   Space::L0C,
                   "dst",
                   a.padded * kResultLineBytes,
                   b.padded / kFractalLines,
                   product.c_pitch,
                   machine::kResultFractalBytes};
    c.type = given.type == Type::I8 || given.type == Type::U8 || given.type == Type::I4 ? Type::I32 : Type::F32;
    call.allow_overrun(c);
    // Documented: scaled 8-bit operands start at a pair of fractals.
    const uint32_t alignment = given.is_scaled && bits_of(given.type) == 8 ? 2 * kFractalBytes : kFractalBytes;
    const TouchedBytes none{{}, Space::L0A, "", 0};
    TouchedBytes reads[] = {{given.a, Space::L0A, "fm", a.span_bytes(), 1, 0, alignment},
                            {given.b, Space::L0B, "filter", b.span_bytes(), 1, 0, alignment},
                            given.is_scaled ? attach_scales(call, given.a, Space::L0A, given.k, a) : none,
                            given.is_scaled ? attach_scales(call, given.b, Space::L0B, given.k, b) : none,
                            product.accumulates ? c
                                                : TouchedBytes{bias, Space::Bias, "bias", b.padded * sizeof(float), 1,
                                                               0, kResultLineBytes}};
    reads[0].type = reads[1].type = given.type;
    call.allow_overrun(reads[0]);
    call.allow_overrun(reads[1]);
    if (given.start == Start::Bias) call.allow_overrun(reads[4]);
    call.check_bounds(c, "writes");
    call.fill_units(c, given.unit_flag);
    if ((given.m / kFractalLines) * (given.n / kFractalLines) >= kFewestOrderedFractals)
        machine::follow(*core, Pipe::M, Pipe::M);
    const machine::work::FractalProducts work{uint64_t{divide_up(given.m, kFractalLines)} * c.count * b.blocks(),
                                              given.type == Type::F32 && !is_hf32};
    const auto trace = [&](Flow& flow) { ProductTrace(given, product, a, b, flow).run(); };
    machine::perform(
        *core, {given.name, given.site, Pipe::M, {reads, given.start == Start::Zero ? 4U : 5U}, {&c, 1}, work, trace},
        [&] {
            if (given.is_sparse)
                multiply_sparse(*core, given, product);
            else if (is_small_float(given.type))
                machine::multiply_small_floats(product, a, b);
            else
                machine::simd::multiply(product);
        });
}

}  // namespace toprope::abi
