#include "machine/gate/client.h"
#include "machine/simd/matrix.h"
#include "machine/simd/panels.h"
#include "machine/units/cube/unit.h"

namespace toprope::machine::client {
namespace {

using abi::kFractalLines;
using abi::Type;

// So much of A, widened, stays in the host's second cache.
constexpr uint32_t kMostPackedElements = 64 * 1024;

bool is_readable(const DirectProduct& product, const DirectProduct::Matrix& matrix, uint64_t rows, uint64_t columns) {
    const uint64_t bytes = (rows - 1) * matrix.pitch + columns * abi::bits_of(product.type) / 8;
    if (std::cmp_less(room_in_allocation(matrix.ref.data).value_or(0), bytes)) return false;
    check_bounds({matrix.ref, abi::Space::Global, "its source", bytes}, "reads", product.name, product.site);
    return true;
}

simd::Lines rows_of(const DirectProduct::Matrix& matrix, uint64_t offset, uint32_t count) {
    return {matrix.ref.data + offset, matrix.pitch * kFractalLines, abi::kBlockBytes, matrix.pitch, count - 1};
}

}  // namespace

bool try_to_multiply(const DirectProduct& given) {
    Core& core = core_at(given.site);
    const auto [b_rows, b_columns] = given.is_b_transposed ? std::pair(given.n, given.k) : std::pair(given.k, given.n);
    if (core.is_watched || core.registers[abi::CubeRegister::Hf32] != 0 ||
        !abi::contains(abi::type_set(Type::F16, Type::BF16, Type::F32), given.type) || given.m == 0 || given.n == 0 ||
        given.n % kFractalLines != 0 || given.k % simd::kDepthGroup != 0 || given.step % simd::kDepthGroup != 0 ||
        given.step > simd::kMostDepth || !is_readable(given, given.a, given.m, given.k) ||
        !is_readable(given, given.b, b_rows, b_columns))
        return false;

    const uint64_t element_bytes = abi::bits_of(given.type) / 8;
    const auto rows = static_cast<uint32_t>(given.m == 1 ? 1 : round_up(given.m, 4));
    const uint32_t most = std::max(kMostPackedElements / rows / given.step, 1U) * given.step;
    for (uint32_t done = 0; done < given.k; done += most) {
        simd::multiply({.type = given.type,
                        .a = rows_of(given.a, done * element_bytes, given.m),
                        .b = rows_of(given.b, done * (given.is_b_transposed ? element_bytes : given.b.pitch), b_rows),
                        .c = given.c.data,
                        .c_pitch = round_up(given.m, kFractalLines) * simd::kResultLineBytes,
                        .rows = rows,
                        .columns = given.n,
                        .depth = std::min(most, given.k - done),
                        .accumulates = done != 0,
                        .bias = given.bias.data,
                        .saturates = core.registers[abi::Register::SaturateFloats] != 0,
                        .lookahead = &core.lookahead,
                        .step = given.step,
                        .b_source = given.is_b_transposed ? simd::Source::FarColumns : simd::Source::FarRows});
    }
    return true;
}

}  // namespace toprope::machine::client
