// Runs a test's body inside a kernel, and compares formulas with references. For one source of each program.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

namespace math_test {

using namespace AscendC;
using Real = long double;
template <class T>
using Tensor = const LocalTensor<T>&;

inline const std::function<void()>* kernel_body = nullptr;
inline uint32_t ub_used = 0;

__global__ __vector__ void run_body() { (*kernel_body)(); }  // NOLINT(misc-definitions-in-headers)

inline void on_core(const std::function<void()>& body) {
    static const bool is_ready = aclInit(nullptr) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS;
    ASSERT_TRUE(is_ready);
    kernel_body = &body;
    ub_used = 0;
    run_body<<<1, nullptr, nullptr>>>();
    ASSERT_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
}

// A new tensor of exactly `count` elements, so that reading past them is a fault.
template <class T>
LocalTensor<T> tensor(uint32_t count) {
    const uint32_t address = ub_used;
    ub_used += (toprope::bytes_of<T>(count) + 31) / 32 * 32;
    return {TPosition::VECCALC, address, count};
}

template <class T>
LocalTensor<T> tensor(uint32_t count, const std::function<Real(uint32_t)>& value) {
    const LocalTensor<T> filled = tensor<T>(count);
    for (uint32_t i = 0; i < count; ++i) {
        if constexpr (std::is_integral_v<T>)
            filled.SetValue(i, value(i));
        else
            filled.SetValue(i, static_cast<float>(value(i)));
    }
    return filled;
}

template <class T>
LocalTensor<T> listing(const std::vector<Real>& values) {
    return tensor<T>(values.size(), [&](uint32_t i) { return values[i]; });
}

template <class T>
std::vector<Real> values_of(Tensor<T> source) {
    std::vector<Real> values(source.GetSize());
    for (uint32_t i = 0; i < values.size(); ++i) {
        if constexpr (std::is_integral_v<T>)
            values[i] = source.GetValue(i);
        else
            values[i] = static_cast<float>(source.GetValue(i));
    }
    return values;
}

inline std::vector<Real> table(uint32_t count, const std::function<Real(uint32_t)>& value) {
    std::vector<Real> values(count);
    for (uint32_t i = 0; i < count; ++i) values[i] = value(i);
    return values;
}

struct Range {
    float least;
    float most;
};

struct Formula {
    const char* name;
    void (*on_floats)(Tensor<float> dst, Tensor<float> x, Tensor<float> y, uint32_t count);
    void (*on_halves)(Tensor<half> dst, Tensor<half> x, Tensor<half> y, uint32_t count);
    Real (*reference)(Real x, Real y);
    Real ulps;  // of float
    Range x;
    Range y = {-4, 4};
    // Where the function is ill-conditioned, the error counts in ulps of at least this.
    Real (*scale)(Real x, Real y) = nullptr;
};

// NOLINTBEGIN(misc-unused-parameters)
#define CALL(...) [](auto& dst, auto& x, [[maybe_unused]] auto& y, [[maybe_unused]] uint32_t count) { __VA_ARGS__; }
#define OF_XY(...) []([[maybe_unused]] Real x, [[maybe_unused]] Real y) -> Real { return __VA_ARGS__; }
// NOLINTEND(misc-unused-parameters)
#define FORMULA(name, arguments, reference, ...) \
    Formula { #name, CALL(name arguments), CALL(name arguments), OF_XY(reference), __VA_ARGS__ }

// Every pair of special values, then the range, then every magnitude. More than one chunk, with a ragged end.
inline std::vector<Real> samples(Range range, bool is_second) {
    constexpr float kSpecial[] = {0.0F,   -0.0F,  1,        -1,        2,   -2,    0.5F,   3,     -3,
                                  1e-40F, 1e-38F, INFINITY, -INFINITY, NAN, 3e38F, -3e38F, 89.2F, 252.898209F};
    constexpr uint32_t kSpecials = std::size(kSpecial);
    std::mt19937 random(is_second ? 2 : 1);
    return table(5003, [&](uint32_t i) {
        if (i < kSpecials * kSpecials) return kSpecial[is_second ? i / kSpecials : i % kSpecials];
        const float unit = static_cast<float>(random()) * 0x1p-32F;
        if (i < 4000) return range.least + (range.most - range.least) * unit;
        return std::ldexp(i % 2 == 0 ? 1 + unit : -1 - unit, static_cast<int>(random() % 80) - 40);
    });
}

template <class T, class Call>
void expect_accurate(const Formula& formula, Call call, int digits, int least_exponent, Real ulps) {
    std::vector<Real> x, y, results;
    on_core([&] {
        const auto first = listing<T>(samples(formula.x, false));
        const auto second = listing<T>(samples(formula.y, true));
        const auto dst = tensor<T>(first.GetSize());
        x = values_of(first);
        y = values_of(second);
        call(dst, first, second, first.GetSize());
        results = values_of(dst);
    });
    Real worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < results.size(); ++i) {
        const Real exact = formula.reference(x[i], y[i]);
        const Real rounded = static_cast<float>(static_cast<T>(static_cast<float>(exact)));
        const Real scale = std::fmax(std::fabs(exact), formula.scale != nullptr ? formula.scale(x[i], y[i]) : 0);
        Real error =
            std::ldexp(std::fabs(results[i] - exact), digits - 1 - std::max(std::ilogb(scale), least_exponent));
        if (!std::isfinite(rounded) || std::isnan(error))
            error = results[i] == rounded || (std::isnan(rounded) && std::isnan(results[i])) ? 0 : INFINITY;
        if (exact == 0 && results[i] == 0 && std::signbit(exact) != std::signbit(results[i])) error = INFINITY;
        if (error > worst) worst = error, at = i;
    }
    ASSERT_FALSE(results.empty());
    EXPECT_LE(worst, ulps) << formula.name << " in " << digits << " bits at " << x[at] << ", " << y[at] << " gives "
                           << results[at] << ", not " << formula.reference(x[at], y[at]);
}

inline void expect_accurate(const std::vector<Formula>& formulas) {
    for (const Formula& formula : formulas) {
        expect_accurate<float>(formula, formula.on_floats, 24, -126, formula.ulps);
        expect_accurate<half>(formula, formula.on_halves, 11, -14, 0.51);
    }
}

}  // namespace math_test
