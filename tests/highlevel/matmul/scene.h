// Random matrices in the layouts that Matmul reads, and their product in double precision.
#pragma once

#include <algorithm>
#include <random>

#include "lib/matmul_intf.h"
#include "tests/runtime/device.h"

namespace matmul_test {

using AscendC::GlobalTensor;
using AscendC::LocalTensor;
using AscendC::MatmulType;
using AscendC::TPosition;

template <class T, CubeFormat kFormat = CubeFormat::ND, LayoutMode kLayout = LayoutMode::NONE>
using Global = MatmulType<TPosition::GM, kFormat, T, true, kLayout>;

inline int up(int size, int unit) { return (size + unit - 1) / unit * unit; }

struct Matrix {
    int rows;
    int columns;
    std::vector<double> values = std::vector<double>(static_cast<size_t>(rows) * columns);

    double& at(int row, int column) { return values[static_cast<size_t>(row) * columns + column]; }
    double at(int row, int column) const { return values[static_cast<size_t>(row) * columns + column]; }

    Matrix part(int row, int column, int height, int width) const {
        Matrix result{height, width};
        for (int i = 0; i < height * width; ++i) result.values[i] = at(row + i / width, column + i % width);
        return result;
    }
    Matrix transposed() const {
        Matrix result{columns, rows};
        for (int i = 0; i < rows * columns; ++i) result.at(i % columns, i / columns) = values[i];
        return result;
    }
    // Columns of fractals `width` wide, one after another.
    std::vector<double> in_fractals(int width) const {
        std::vector<double> result(static_cast<size_t>(up(rows, 16)) * up(columns, width));
        for (int i = 0; i < rows * columns; ++i)
            result[(i % columns / width * up(rows, 16) + i / columns) * width + i % columns % width] = values[i];
        return result;
    }
};

inline Matrix product(const Matrix& a, const Matrix& b, const double* bias = nullptr) {
    Matrix c{a.rows, b.columns};
    for (int row = 0; row < c.rows; ++row) {
        double* const sums = &c.at(row, 0);
        if (bias != nullptr) std::copy_n(bias, c.columns, sums);
        for (int k = 0; k < a.columns; ++k) {
            const double factor = a.at(row, k);
            const double* const line = &b.values[static_cast<size_t>(k) * b.columns];
            for (int column = 0; column < c.columns; ++column) sums[column] += factor * line[column];
        }
    }
    return c;
}

template <class T>
__aicore__ GlobalTensor<T> tensor(void* address) {
    GlobalTensor<T> result;
    result.SetGlobalBuffer(static_cast<T*>(address));
    return result;
}

class Scene : public OnDevice {
protected:
    int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1U)); }
    bool coin() { return between(0, 1) == 1; }

    // Whole numbers, which every type holds and sums exactly.
    Matrix draw(int rows, int columns) {
        Matrix matrix{rows, columns};
        for (double& value : matrix.values) value = between(-7, 7);
        return matrix;
    }

    template <class T>
    void* put(const std::vector<double>& values) {
        if constexpr (std::is_same_v<T, AscendC::int4b_t>) {
            std::vector<uint8_t> pairs(values.size() / 2);
            for (size_t i = 0; i < values.size(); ++i)
                pairs[i / 2] |= (static_cast<unsigned>(static_cast<int>(values[i])) & 15U) << (i % 2 * 4);
            return upload(pairs);
        } else {
            std::vector<T> typed(values.size());
            for (size_t i = 0; i < values.size(); ++i) typed[i] = static_cast<T>(static_cast<float>(values[i]));
            return upload(typed);
        }
    }

    template <class T>
    std::vector<double> take(const void* address, size_t count) {
        std::vector<double> values;
        for (const T& value : download(static_cast<const T*>(address), count))
            values.push_back(static_cast<float>(value));
        return values;
    }

    // Any legal one, not only what the planner would choose.
    TCubeTiling draw_tiling(int m, int n, int k, int bits = 16) {
        TCubeTiling t;
        t.M = t.singleCoreM = m;
        t.N = t.singleCoreN = n;
        t.Ka = t.Kb = t.singleCoreK = k;
        const int unit = std::max(16, 256 / bits);
        t.baseM = unit * between(1, 128 / unit / 2);
        t.baseN = unit * between(1, 128 / unit / 2);
        t.baseK = unit * between(1, 3);
        for (int32_t* field : {&t.stepM, &t.stepN, &t.dbL0A, &t.dbL0B, &t.dbL0C}) *field = between(1, 2);
        t.stepKa = between(1, 3);
        t.stepKb = between(1, 3);
        t.depthA1 = t.stepM * t.stepKa * between(1, 2);
        t.depthB1 = t.stepN * t.stepKb * between(1, 2);
        t.iterateOrder = between(0, 1);
        t.isBias = 1;
        return t;
    }

    uint8_t* workspace() {
        void* address = nullptr;
        EXPECT_OK(aclrtMalloc(&address, size_t{17} << 20U, ACL_MEM_MALLOC_HUGE_FIRST));
        return static_cast<uint8_t*>(workspaces_.emplace_back(address));
    }

    void TearDown() override {
        for (void* address : workspaces_) EXPECT_OK(aclrtFree(address));
        OnDevice::TearDown();
    }

private:
    std::mt19937 random_{1};
    std::vector<void*> workspaces_;
};

}  // namespace matmul_test
