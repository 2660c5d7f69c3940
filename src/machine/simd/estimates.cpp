// Reciprocal and Rsqrt as 8-bit estimates.
// Assumed: the sample outputs in the reference match the estimates that the Arm architecture defines for FRECPE and
// FRSQRTE. The reference does not say which chip made them, so this is off unless TOPROPE_ESTIMATES asks for it.
#include <cmath>
#include <cstring>

#include "machine/simd/table.h"

namespace toprope::machine::simd {
namespace {

using abi::Type;

// Each table entry is the function's value at the middle of its interval, rounded to 8 fraction bits.
double round_estimate(double value) { return std::floor(value * 256 + 0.5) / 256; }

float reciprocal(float value) {
    if (!std::isfinite(value) || value == 0) return 1 / value;
    int exponent = 0;
    const double fraction = std::frexp(std::fabs(value), &exponent);
    const double middle = (std::floor(fraction * 512) + 0.5) / 512;
    return std::copysign(static_cast<float>(std::ldexp(round_estimate(1 / middle), -exponent)), value);
}

float reciprocal_root(float value) {
    if (!std::isfinite(value) || value <= 0) return 1 / std::sqrt(value);
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    const bool odd = exponent % 2 != 0;
    const double middle = (std::floor(fraction * 256) + 0.5) / (odd ? 512 : 256);
    return static_cast<float>(std::ldexp(round_estimate(1 / std::sqrt(middle)), -(exponent + (odd ? 1 : 0)) / 2));
}

template <float (*kEstimate)(float), Type kType>
void estimate(char* dst, const char* a, const char* /*b*/, const char* /*c*/, size_t count,
              const Arguments& arguments) {
    constexpr size_t kBytes = abi::bits_of(kType) / 8;
    for (size_t at = 0; at < count * kBytes; at += kBytes) {
        float value = 0;
        char* const held = reinterpret_cast<char*>(&value);
        if constexpr (kType == Type::F16)
            lane_kernel(abi::VectorOp::Cast, Type::F32, kType)(held, a + at, nullptr, nullptr, 1, {});
        else
            std::memcpy(held, a + at, kBytes);
        value = kEstimate(value);
        if constexpr (kType == Type::F16)
            lane_kernel(abi::VectorOp::Cast, kType, Type::F32)(dst + at, held, nullptr, nullptr, 1, arguments);
        else
            std::memcpy(dst + at, held, kBytes);
    }
}

}  // namespace

void use_estimates(KernelTable& table) {
    table.lane(abi::VectorOp::Reciprocal, Type::F16, Type::F16) = estimate<reciprocal, Type::F16>;
    table.lane(abi::VectorOp::Reciprocal, Type::F32, Type::F32) = estimate<reciprocal, Type::F32>;
    table.lane(abi::VectorOp::Rsqrt, Type::F16, Type::F16) = estimate<reciprocal_root, Type::F16>;
    table.lane(abi::VectorOp::Rsqrt, Type::F32, Type::F32) = estimate<reciprocal_root, Type::F32>;
}

}  // namespace toprope::machine::simd
