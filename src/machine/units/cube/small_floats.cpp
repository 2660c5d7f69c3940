// Products of 8-bit and 4-bit floats. Each element times its scale is a float, so they are widened and multiplied so.
#include "toprope/language/small_floats.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "machine/units/cube/operand.h"

namespace toprope::machine {
namespace {

using abi::kFractalLines;
using abi::kScaledElements;
using abi::Type;

constexpr uint32_t kFloatsInBlock = abi::kBlockBytes / sizeof(float);
constexpr int kScaleBias = 127;
// Within this, neither a scaled element nor the product of two leaves the range of a float.
constexpr int kMostScaleExponent = 40;

using Table = std::array<float, 256>;

const Table& table_of(Type type) {
    static const auto tables = [] {
        std::array<Table, 6> all{};
        for (size_t index = 0; index < all.size(); ++index) {
            const auto format = static_cast<Type>(static_cast<size_t>(Type::F8E4M3) + index);
            for (size_t bits = 0; bits < all[index].size(); ++bits)
                all[index][bits] = abi::widen_small_float(format, static_cast<uint8_t>(bits));
        }
        return all;
    }();
    return tables.at(static_cast<size_t>(type) - static_cast<size_t>(Type::F8E4M3));
}

// The elements that share a scale, without it. A line's last block is whole, whatever k is.
void widen_run(const Operand& operand, const Table& table, uint32_t line, uint32_t run, float* out) {
    const uint32_t bytes = kScaledElements * bits_of(operand.type) / 8;
    const auto* const in = reinterpret_cast<const uint8_t*>(operand.byte(line, run * bytes));
    if (bytes == kScaledElements) {
        for (size_t at = 0; at < kScaledElements; ++at) out[at] = table[in[at]];
        return;
    }
    for (size_t at = 0; at < kScaledElements / 2; ++at) {
        out[2 * at] = table[in[at]];
        out[2 * at + 1] = table[in[at] >> 4U];
    }
}

uint8_t scale_bits(const Operand& operand, uint32_t line, uint32_t run) {
    return operand.scales != nullptr ? static_cast<uint8_t>(*operand.scale(line, run)) : kScaleBias;
}

// Returns false if a scale is too far from one for that.
bool widen(const Operand& operand, uint32_t depth, std::vector<float>& floats, simd::Lines& lines) {
    const uint32_t runs = divide_up(depth, kScaledElements);
    const size_t group_floats = size_t{runs} * kScaledElements * kFractalLines;
    floats.resize(std::max(floats.size(), group_floats * divide_up(operand.padded, kFractalLines)));
    lines = {reinterpret_cast<const char*>(floats.data()), group_floats * sizeof(float), abi::kFractalBytes};
    const Table& table = table_of(operand.type);
    const Table& scales = table_of(Type::F8E8M0);
    for (uint32_t line = 0; line < operand.padded; ++line) {
        float* out = &floats[line / kFractalLines * group_floats + line % kFractalLines * kFloatsInBlock];
        for (uint32_t run = 0; run < runs; ++run) {
            std::array<float, kScaledElements> values;  // NOLINT(*-member-init): filled at once
            widen_run(operand, table, line, run, values.data());
            const uint8_t bits = scale_bits(operand, line, run);
            if (std::abs(bits - kScaleBias) > kMostScaleExponent && line < operand.count &&
                std::ranges::any_of(values, [](float value) { return value != 0; }))
                return false;
            const float scale = scales[bits];
            for (size_t first = 0; first < kScaledElements; first += kFloatsInBlock) {
                for (size_t at = 0; at < kFloatsInBlock; ++at) out[at] = values[first + at] * scale;
                out += size_t{kFractalLines} * kFloatsInBlock;
            }
        }
    }
    return true;
}

std::vector<double> widen_to_doubles(const Operand& operand, uint32_t depth) {
    std::vector<double> all(size_t{operand.padded} * depth);
    std::array<float, kScaledElements> values{};
    for (uint32_t line = 0; line < operand.padded; ++line) {
        for (uint32_t run = 0; run < depth / kScaledElements; ++run) {
            widen_run(operand, table_of(operand.type), line, run, values.data());
            const double scale = table_of(Type::F8E8M0)[scale_bits(operand, line, run)];
            std::ranges::transform(values, &all[size_t{line} * depth + size_t{run} * kScaledElements],
                                   [&](double value) { return value * scale; });
        }
    }
    return all;
}

// A huge scale on one side may meet a tiny one on the other.
void multiply_in_doubles(const simd::Product& product, const Operand& a, const Operand& b) {
    constexpr float kLargest = std::numeric_limits<float>::max();
    const std::vector<double> left = widen_to_doubles(a, product.depth);
    const std::vector<double> right = widen_to_doubles(b, product.depth);
    for (size_t row = 0; row < product.rows; ++row) {
        for (size_t column = 0; column < product.columns; ++column) {
            char* const c = product.c + column / kFractalLines * product.c_pitch + row * simd::kResultLineBytes +
                            column % kFractalLines * sizeof(float);
            float value = 0;
            if (product.accumulates || product.bias != nullptr)
                std::memcpy(&value, product.accumulates ? c : product.bias + column * sizeof value, sizeof value);
            double sum = value;
            for (size_t k = 0; k < product.depth; ++k)
                sum += left[row * product.depth + k] * right[column * product.depth + k];
            value = static_cast<float>(sum);
            if (product.saturates) value = std::isnan(value) ? 0 : std::clamp(value, -kLargest, kLargest);
            std::memcpy(c, &value, sizeof value);
        }
    }
}

}  // namespace

void multiply_small_floats(simd::Product product, const Operand& a, const Operand& b) {
    thread_local std::vector<float> left;
    thread_local std::vector<float> right;
    if (!widen(a, product.depth, left, product.a) || !widen(b, product.depth, right, product.b))
        return multiply_in_doubles(product, a, b);
    product.type = Type::F32;
    simd::multiply(product);
}

}  // namespace toprope::machine
