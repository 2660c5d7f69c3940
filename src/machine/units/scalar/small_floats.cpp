// Each format has so few values that it is a table, and rounding is a search in it.
#include "toprope/language/small_floats.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

namespace toprope::abi {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

float ieee_magnitude(uint32_t bits, int fraction_bits, int bias) {
    const auto exponent = static_cast<int>(bits >> fraction_bits);
    const uint32_t fraction = bits & ((1U << fraction_bits) - 1);
    return std::ldexp(static_cast<float>(fraction + (exponent != 0 ? 1U << fraction_bits : 0)),
                      std::max(exponent, 1) - bias - fraction_bits);
}

// A prefix says how many bits the exponent has. That is a sign and a magnitude whose leading one is left out.
float hifloat_magnitude(uint32_t bits) {
    if (bits < 8) return bits == 0 ? 0 : std::ldexp(1.0F, static_cast<int>(bits) - 23);
    if (bits == 0x6F) return kInfinity;
    const int width = bits >= 0x20 ? static_cast<int>(bits >> 5U) + 1 : bits >= 0x10 ? 1 : 0;
    const int fraction_bits = std::min(3, 5 - width);
    const uint32_t field = (bits >> fraction_bits) & ((1U << width) - 1);
    const uint32_t top = width == 0 ? 0 : 1U << (width - 1);
    const auto size = static_cast<int>(top | field);
    const uint32_t fraction = bits & ((1U << fraction_bits) - 1);
    return std::ldexp(static_cast<float>(fraction + (1U << fraction_bits)),
                      ((field & top) != 0 ? -size : size) - fraction_bits);
}

float magnitude(Type type, uint32_t bits) {
    switch (type) {
        case Type::F8E4M3: return bits == 0x7F ? kNan : ieee_magnitude(bits, 3, 7);
        case Type::F8E5M2: return bits == 0x7C ? kInfinity : bits > 0x7C ? kNan : ieee_magnitude(bits, 2, 15);
        case Type::F8E8M0: return bits == 0xFF ? kNan : std::ldexp(1.0F, static_cast<int>(bits) - 127);
        case Type::HiF8: return hifloat_magnitude(bits);
        case Type::F4E2M1: return ieee_magnitude(bits, 1, 1);
        default: return ieee_magnitude(bits, 2, 1);
    }
}

struct Format {
    struct Value {
        double magnitude;
        uint8_t bits;
    };

    explicit Format(Type type)
        : sign(type == Type::F8E8M0 ? 0
               : bits_of(type) == 4 ? 0x08
                                    : 0x80),
          has_signed_zero(type != Type::HiF8) {
        for (uint32_t bits = 0; bits < (sign == 0 ? 256U : sign); ++bits) {
            const float value = magnitude(type, bits);
            values[bits | sign] = -value;
            values[bits] = value;
            if (std::isfinite(value)) ladder.push_back({value, static_cast<uint8_t>(bits)});
            if (std::isnan(value)) nan = static_cast<uint8_t>(bits);
            if (std::isinf(value)) overflow = static_cast<uint8_t>(bits);
        }
        if (!has_signed_zero) values[nan = sign] = kNan;
        std::ranges::sort(ladder, {}, &Value::magnitude);
        const Value largest = ladder.back();
        if (overflow == 0) overflow = nan != 0 ? nan : largest.bits;
        // The step past the largest value is where the next would lie if the exponent went on.
        const double step = largest.magnitude - ladder[ladder.size() - 2].magnitude;
        const bool starts_binade = std::exp2(std::floor(std::log2(largest.magnitude))) == largest.magnitude;
        ladder.push_back({largest.magnitude + (starts_binade ? 2 * step : step), overflow});
    }

    uint8_t sign;
    bool has_signed_zero;
    uint8_t nan = 0;
    uint8_t overflow = 0;
    std::array<float, 256> values{};
    std::vector<Value> ladder;  // ascending, and ending in the overflow
};

const Format& format_of(Type type) {
    static const std::array kFormats{Format(Type::F8E4M3), Format(Type::F8E5M2), Format(Type::F8E8M0),
                                     Format(Type::HiF8),   Format(Type::F4E2M1), Format(Type::F4E1M2)};
    return kFormats.at(static_cast<size_t>(type) - static_cast<size_t>(Type::F8E4M3));
}

bool rounds_up(const Format::Value& below, const Format::Value& above, double size, bool is_negative,
               Rounding rounding) {
    const double middle = (below.magnitude + above.magnitude) / 2;
    switch (rounding) {
        case Rounding::Trunc: return false;
        case Rounding::Floor: return is_negative;
        case Rounding::Ceil: return !is_negative;
        case Rounding::Odd: return below.bits % 2 == 0;
        // Assumed: hybrid rounding, whose random part cannot be reproduced, rounds as its other part does.
        case Rounding::Hybrid:
        case Rounding::Away: return size >= middle;
        default: return size > middle || (size == middle && below.bits % 2 != 0);
    }
}

}  // namespace

float widen_small_float(Type type, uint8_t bits) {
    return format_of(type).values[bits_of(type) == 4 ? bits & 0xFU : bits];
}

uint8_t round_to_small_float(Type type, float value, Rounding rounding, bool saturates) {
    const Format& format = format_of(type);
    if (std::isnan(value)) return saturates ? 0 : format.nan;
    if (type == Type::HiF8 && rounding == Rounding::None) rounding = Rounding::Away;
    const bool is_negative = std::signbit(value);
    const double size = std::fabs(value);
    const auto last = format.ladder.end() - 1;
    auto chosen = std::ranges::lower_bound(format.ladder.begin(), last, size, {}, &Format::Value::magnitude);
    if (chosen != format.ladder.begin() && chosen->magnitude != size && !std::isinf(value) &&
        !rounds_up(chosen[-1], *chosen, size, is_negative, rounding))
        --chosen;
    if (chosen == last && saturates) --chosen;
    return is_negative && (chosen->bits != 0 || format.has_signed_zero) ? chosen->bits | format.sign : chosen->bits;
}

}  // namespace toprope::abi
