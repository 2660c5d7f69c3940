// Runs a test's body inside a kernel, and takes matrices of doubles to and from its tensors.
// Only data is ever written. The rest of a tensor holds NaNs, which the checker also knows to be undefined.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/tiling_api.h"

namespace nn_test {

using AscendC::LocalTensor;
using Values = std::vector<double>;
using Formula = std::function<double(uint32_t row, uint32_t column)>;

// Wrapped, since the C++ library may have no type information for half.
using Floats = testing::Types<std::type_identity<half>, std::type_identity<float>>;

// Where a matrix's elements lie.
struct Grid {
    uint32_t rows;
    uint32_t width;
    uint32_t pitch = width;
    bool is_nz = false;

    uint32_t at(uint32_t row, uint32_t column) const {
        return is_nz ? (column / 16 * rows + row) * 16 + column % 16 : row * pitch + column;
    }
};

template <class T>
Grid padded(uint32_t rows, uint32_t width) {
    constexpr uint32_t kBlock = 32 / sizeof(T);
    return {rows, width, (width + kBlock - 1) / kBlock * kBlock};
}

template <class T>
Grid blocks(uint32_t rows) {
    return {rows, 32 / sizeof(T)};
}

struct Matrix {
    uint32_t width;
    Values values;

    double operator()(uint32_t row, uint32_t column) const { return values.at(size_t{row} * width + column); }
};

inline Matrix tabulate(uint32_t rows, uint32_t width, const Formula& formula) {
    Matrix matrix{width, {}};
    for (uint32_t i = 0; i < rows * width; ++i) matrix.values.push_back(formula(i / width, i % width));
    return matrix;
}

// Multiples of `step` from `low` up. With the default step, half holds them exactly.
inline Matrix drawn(uint32_t rows, uint32_t width, double low = -4, double high = 4, double step = 1.0 / 64) {
    static std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    const auto steps = static_cast<uint32_t>((high - low) / step) + 1;
    return tabulate(rows, width,
                    [&](uint32_t, uint32_t) { return low + static_cast<double>(random() % steps) * step; });
}

inline double sum_of(uint32_t count, const std::function<double(uint32_t)>& term) {
    double sum = 0;
    for (uint32_t i = 0; i < count; ++i) sum += term(i);
    return sum;
}

inline double max_of(uint32_t count, const std::function<double(uint32_t)>& term) {
    double max = -INFINITY;
    for (uint32_t i = 0; i < count; ++i) max = std::fmax(max, term(i));
    return max;
}

inline const std::function<void()>* running_body;
inline uint32_t used_bytes;

static __global__ __vector__ void run_body() { (*running_body)(); }

inline void in_kernel(const std::function<void()>& body) {
    static const bool kIsReady = aclInit(nullptr) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS;
    ASSERT_TRUE(kIsReady);
    running_body = &body;
    used_bytes = 0;
    run_body<<<1, nullptr, nullptr>>>();
    ASSERT_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
}

template <class T>
LocalTensor<T> blank(const Grid& layout) {
    const uint32_t bytes = (layout.rows * layout.pitch * sizeof(T) + 31) / 32 * 32;
    const LocalTensor<T> tensor(AscendC::TPosition::VECCALC, used_bytes, bytes / sizeof(T));
    std::memset(tensor.ref().data, 0xFF, bytes);
    used_bytes += bytes;
    return tensor;
}

template <class T>
LocalTensor<T> given(const Grid& layout, const Formula& formula) {
    const LocalTensor<T> tensor = blank<T>(layout);
    for (uint32_t i = 0; i < layout.rows * layout.width; ++i) {
        const uint32_t row = i / layout.width;
        tensor.SetValue(layout.at(row, i % layout.width), static_cast<float>(formula(row, i % layout.width)));
    }
    AscendC::PipeBarrier<PIPE_ALL>();
    return tensor;
}

template <class T>
inline constexpr double kTolerance = std::is_integral_v<T> ? 0
                                     : sizeof(T) == 2      ? 1e-3
                                                           : 2e-5;

// An error may be `tolerance` times the expected value, or times `floor` if that is larger.
template <class T>
testing::AssertionResult holds(const LocalTensor<T>& tensor, const Grid& layout, const Formula& formula,
                               double floor = 1, double tolerance = kTolerance<T>) {
    AscendC::PipeBarrier<PIPE_ALL>();
    for (uint32_t i = 0; i < layout.rows * layout.width; ++i) {
        const uint32_t row = i / layout.width;
        const double expected = formula(row, i % layout.width);
        const double found = static_cast<float>(tensor.GetValue(layout.at(row, i % layout.width)));
        if (found == expected || (std::isnan(found) && std::isnan(expected))) continue;
        if (std::fabs(found - expected) <= tolerance * std::fmax(floor, std::fabs(expected))) continue;
        return testing::AssertionFailure() << "[" << row << ", " << i % layout.width << "] of " << layout.rows << " x "
                                           << layout.width << " is " << found << ", not " << expected;
    }
    return testing::AssertionSuccess();
}

template <class T>
testing::AssertionResult equals(const LocalTensor<T>& tensor, const Grid& layout, const Formula& formula) {
    return holds(tensor, layout, formula, 1, 0);
}

// One value for each row, from a matrix of one column.
inline Formula each_row(const Matrix& column) {
    return [column](uint32_t row, uint32_t) { return column(row, 0); };
}

// What the host's functions ask of a shape.
struct Lengths {
    std::vector<int64_t> lengths;

    size_t GetDimNum() const { return lengths.size(); }
    int64_t GetDim(size_t axis) const { return lengths.at(axis); }
};

// Around a block and a repeat, more than 255 rows, several batches, and rows longer than a batch.
inline void for_each_shape(const std::function<void(uint32_t rows, uint32_t width)>& body) {
    constexpr uint32_t kShapes[][2] = {{1, 1}, {3, 7}, {8, 64}, {5, 65}, {300, 13}, {37, 250}, {2, 1000}, {1, 8300}};
    for (const auto& shape : kShapes) in_kernel([&] { body(shape[0], shape[1]); });
}

}  // namespace nn_test
