// The rounding and the special functions that SIMT's scalar math is made of.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "toprope/abi/simt.h"

namespace toprope::abi::simt {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double to_integer(double value, Rounding rounding) {
    switch (rounding) {
        case Rounding::Floor: return std::floor(value);
        case Rounding::Ceil: return std::ceil(value);
        case Rounding::Away: return std::round(value);
        case Rounding::Trunc: return std::trunc(value);
        case Rounding::Odd: return value == std::trunc(value) ? value : 2 * std::floor(value / 2) + 1;
        default: return std::nearbyint(value);
    }
}

// The argument is reduced exactly, so whole and half turns give exact results.
double sin_pi(double x) {
    const double turn = std::remainder(x, 2.0);
    const double size = std::fabs(turn);
    return size == 0 || size == 1 ? std::copysign(0.0, x)
                                  : std::copysign(std::sin(pi * std::min(size, 1 - size)), turn);
}

double cos_pi(double x) { return std::sin(pi * (0.5 - std::fabs(std::remainder(x, 2.0)))); }

double scaled_erfc(double x) {
    if (!(x > 25)) return std::exp(x * x) * std::erfc(x);
    const double small = 1 / (2 * x * x);
    return inv_sqrtpi / x * (1 - small * (1 - 3 * small * (1 - 5 * small)));
}

// Newton's method. The functions that it is used on are concave, so it converges from anywhere.
template <class Correction>
double solve(double x, Correction correction) {
    for (int round = 0; round < 50; ++round) {
        const double step = correction(x);
        x -= step;
        if (std::fabs(step) <= 1e-13 * std::fabs(x)) break;
    }
    return x;
}

double erfc_inverse(double y);

double erf_inverse(double y) {
    if (!(std::fabs(y) <= 0.5)) return std::copysign(erfc_inverse(1 - std::fabs(y)), y);
    if (y == 0) return y;
    return solve(y / (2 * inv_sqrtpi),
                 [&](double x) { return (std::erf(x) - y) * std::exp(x * x) / (2 * inv_sqrtpi); });
}

double erfc_inverse(double y) {
    if (!(y >= 0 && y <= 2)) return kNan;
    if (y > 1.5) return -erfc_inverse(2 - y);
    if (y >= 0.5) return erf_inverse(1 - y);
    if (y == 0) return kInfinity;
    return solve(std::sqrt(-std::log(y)),
                 [&](double x) { return std::log(y / std::erfc(x)) * scaled_erfc(x) / (2 * inv_sqrtpi); });
}

// All terms of the power series have one sign. Beyond 100 the result is too large for a float.
double bessel_i(int order, double x) {
    if (std::isnan(x)) return x;
    if (std::fabs(x) > 100) return order == 0 ? kInfinity : std::copysign(kInfinity, x);
    double term = order == 0 ? 1 : x / 2;
    double sum = term;
    for (int k = 1; std::fabs(term) > 1e-17 * std::fabs(sum); ++k) {
        term *= x * x / (4.0 * k * (k + order));
        sum += term;
    }
    return sum;
}

}  // namespace

float round_to(Type type, double value, Rounding rounding) {
    if (value == 0 || !std::isfinite(value)) return static_cast<float>(value);
    const int fraction_bits = type == Type::F16 ? 10 : type == Type::BF16 ? 7 : 23;
    const int most_exponent = type == Type::F16 ? 15 : 127;
    const int unit = std::max(std::ilogb(value), 1 - most_exponent) - fraction_bits;
    const double rounded = std::ldexp(to_integer(std::ldexp(value, -unit), rounding), unit);
    const double largest = std::ldexp(2 - std::ldexp(1.0, -fraction_bits), most_exponent);
    // Documented: what is still too large becomes an infinity, even when rounding towards zero.
    return static_cast<float>(std::copysign(std::fabs(rounded) <= largest ? rounded : kInfinity, value));
}

double multiply_add(float a, float b, float c) {
    const double product = double{a} * b;  // exact
    const double sum = product + c;
    const double of_addend = sum - product;
    const double lost = (product - (sum - of_addend)) + (c - of_addend);
    if (lost == 0 || !std::isfinite(sum) || (std::bit_cast<uint64_t>(sum) & 1U) != 0) return sum;
    return std::nextafter(sum, std::copysign(kInfinity, lost));
}

double evaluate(Special function, double x) {
    switch (function) {
        case Special::SinPi: return sin_pi(x);
        case Special::CosPi: return cos_pi(x);
        case Special::TanPi: return sin_pi(x) / cos_pi(x);
        case Special::ErfInverse: return erf_inverse(x);
        case Special::ErfcInverse: return erfc_inverse(x);
        case Special::ScaledErfc: return scaled_erfc(x);
        case Special::BesselI0: return bessel_i(0, x);
        case Special::BesselI1: return bessel_i(1, x);
    }
    return kNan;
}

}  // namespace toprope::abi::simt
