// Prints the instruction set in use, and then a hash of what each SIMD kernel makes of fixed inputs, so that two
// instruction sets or two CPUs can be compared. Whether the results are right is for tests/machine/vector and
// tests/machine/cube.
#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

#include <cstring>
#include <random>
#include <vector>

#include "machine/report.h"
#include "machine/simd/kernels.h"
#include "machine/simd/matrix.h"

namespace toprope::machine {
namespace {

using abi::Type;
using abi::VectorOp;

// Every 16-bit pattern, and a tail that fills no whole vector.
constexpr size_t kCount = (size_t{1} << 16U) + 6;
constexpr size_t kBytes = (kCount + 64) * sizeof(uint64_t);

using Bytes = std::vector<char>;

template <class T>
void put(Bytes& bytes, size_t index, T value) {
    std::memcpy(&bytes[index * sizeof value], &value, sizeof value);
}

// The upper half of each element counts through all its values, in an order that `step` chooses. For floats, that
// gives every exponent, with zeros, infinities, NaNs and ties among them.
Bytes patterns(Type type, uint32_t step) {
    std::mt19937_64 random(step);
    Bytes bytes(kBytes);
    for (size_t i = 0; i < kCount; ++i) {
        const auto upper = static_cast<uint16_t>(i * step);
        const uint64_t lower = random() >> 16U;
        const uint64_t bits = uint64_t{upper} << 48U | (lower % 4 == 0 ? lower & 0x9000'0000'0000U : lower);
        if (abi::bits_of(type) == 64) put(bytes, i, static_cast<int64_t>(bits) >> lower % 64);
        if (abi::bits_of(type) == 32) put(bytes, i, static_cast<uint32_t>(bits >> 32U));
        if (abi::bits_of(type) <= 16) put(bytes, i, upper);
    }
    return bytes;
}

template <class Bits>
void unify_nans(Bytes& bytes, Bits infinity) {
    constexpr auto kMagnitude = static_cast<Bits>(static_cast<Bits>(~Bits{0}) >> 1U);
    for (size_t i = 0; i < kCount; ++i) {
        Bits bits = 0;
        std::memcpy(&bits, &bytes[i * sizeof bits], sizeof bits);
        if ((bits & kMagnitude) > infinity) put(bytes, i, kMagnitude);
    }
}

// Which NaN an operation gives is the CPU's choice, so all count as one.
uint64_t digest_of(Bytes& bytes, Type type) {
    if (type == Type::F16) unify_nans<uint16_t>(bytes, 0x7C00);
    if (type == Type::BF16) unify_nans<uint16_t>(bytes, 0x7F80);
    if (type == Type::F32) unify_nans<uint32_t>(bytes, 0x7F80'0000);
    return XXH3_64bits(bytes.data(), kCount * abi::bits_of(type) / 8);
}

std::vector<uint8_t> modes_of(VectorOp op, Type dst, Type src) {
    if (op == VectorOp::Compare) return {0, 1, 2, 3, 4, 5};
    if (op == VectorOp::ShiftRight) return {0, 1};
    std::vector<uint8_t> modes{0};
    for (uint8_t mode = 1; op == VectorOp::Cast && mode < 8; ++mode) {
        if ((abi::cast_roundings(src, dst) >> mode & 1U) != 0) modes.push_back(mode);
    }
    return modes;
}

struct Inputs {
    explicit Inputs(Type type) : a(patterns(type, 1)), b(patterns(type, 40'503)), c(patterns(type, 25'173)) {}
    Bytes a;
    Bytes b;
    Bytes c;
};

void show(const std::string& name, simd::Kernel kernel, Type dst, const Inputs& in, simd::Arguments arguments,
          bool takes_scalar = false) {
    for (const bool saturate : {false, true}) {
        static Bytes out;
        out = in.b;
        arguments.saturate = saturate;
        kernel(out.data(), in.a.data(), takes_scalar ? nullptr : in.b.data(), in.c.data(), kCount, arguments);
        fmt::print("{} saturate {}: {:016x}\n", name, saturate, digest_of(out, dst));
    }
}

void show_lane_kernels(Type src, const Inputs& in) {
    for (int number = 0; number <= static_cast<int>(VectorOp::Select); ++number) {
        const auto op = static_cast<VectorOp>(number);
        const bool is_shift = op == VectorOp::ShiftLeft || op == VectorOp::ShiftRight;
        const bool takes_scalar = (op >= VectorOp::Adds && op <= VectorOp::Axpy) || op == VectorOp::Index;
        const uint64_t scalar = is_shift ? 5 : abi::bits_of(src) == 32 && op != VectorOp::Cast ? 0x3FAB'CDEF : 0x3CDB;
        for (auto dst = Type::Bit; dst < Type::Other; dst = static_cast<Type>(static_cast<int>(dst) + 1)) {
            const simd::Kernel kernel = simd::lane_kernel(op, dst, src);
            if (kernel == nullptr) continue;
            for (const uint8_t mode : modes_of(op, dst, src)) {
                show(fmt::format("operation {} from {} to {} mode {}", number, name_of(src), name_of(dst), mode),
                     kernel, dst, in, {.scalar = scalar, .mode = mode}, takes_scalar);
            }
        }
    }
}

void show_estimates(Type type, const Inputs& in) {
    for (const VectorOp op : {VectorOp::Reciprocal, VectorOp::Rsqrt}) {
        if (const simd::Kernel kernel = simd::estimate_kernel(op, type))
            show(fmt::format("estimate {} of {}", static_cast<int>(op), name_of(type)), kernel, type, in, {}, false);
    }
}

void show_combining_kernels(Type type, const Inputs& in) {
    static const Inputs floats(Type::F32);
    for (const abi::Combine combine : {abi::Combine::Sum, abi::Combine::Max, abi::Combine::Min}) {
        const std::string name = fmt::format("{} of {}", static_cast<int>(combine), name_of(type));
        if (const simd::Kernel kernel = simd::atomic_kernel(combine, type))
            show("atomic " + name, kernel, type, in, {});
        if (const simd::Kernel kernel = simd::tree_kernel(combine, type))
            show("tree " + name, kernel, Type::F32, floats, {});
    }
}

// Deep enough for a second sum of 256.
void show_product(Type type) {
    constexpr uint32_t kSide = 32;
    constexpr uint32_t kDepth = 320;
    constexpr size_t kFractalBytes = 512;
    std::mt19937 random(1);
    Bytes operands(kBytes);
    // In each type of float, these have mixed signs and sizes from 1/8 to 2.
    const uint32_t kept = type == Type::F16 ? 0x8FFF'8FFF : type == Type::BF16 ? 0x81FF'81FF : 0x81FF'FFFF;
    const uint32_t set = type == Type::F16 ? 0x3000'3000 : type == Type::BF16 ? 0x3E00'3E00 : 0x3E00'0000;
    for (size_t i = 0; i < kBytes / sizeof(uint32_t); ++i)
        put(operands, i, (static_cast<uint32_t>(random()) & kept) | set);
    Bytes c(kBytes);
    simd::Lookahead lookahead;
    simd::multiply({.type = type,
                    .a = {operands.data(), kFractalBytes, 2 * kFractalBytes},
                    .b = {operands.data() + (size_t{64} << 10U), kFractalBytes, 2 * kFractalBytes},
                    .c = c.data(),
                    .c_pitch = kSide * simd::kResultLineBytes,
                    .rows = kSide,
                    .columns = kSide,
                    .depth = kDepth,
                    .lookahead = &lookahead});
    fmt::print("product of {}: {:016x}\n", name_of(type), digest_of(c, Type::I32));
}

void show_all() {
    std::puts(simd::target_name());
    for (auto type = Type::I4; type < Type::Other; type = static_cast<Type>(static_cast<int>(type) + 1)) {
        const Inputs inputs(type);
        show_lane_kernels(type, inputs);
        show_estimates(type, inputs);
        show_combining_kernels(type, inputs);
    }
    for (const Type type : {Type::I4, Type::I8, Type::F16, Type::BF16, Type::F32}) show_product(type);
}

}  // namespace
}  // namespace toprope::machine

int main() { toprope::machine::show_all(); }
