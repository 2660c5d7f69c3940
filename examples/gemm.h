// The host side of the GEMM examples: C = A * B, where A (M x K) and B (K x N) are half and C is float, all by rows.
#pragma once

#include "host.h"
#include "kernel_operator.h"

struct GemmShape {
    uint32_t m;
    uint32_t n;
    uint32_t k;
};

// The program's arguments, or sizes that divide evenly by no tile.
inline GemmShape ShapeFrom(int argc, char** argv) {
    if (argc == 1) return {133, 275, 77};
    if (argc != 4) {
        std::fprintf(stderr, "give three sizes, M N K, or none\n");
        std::exit(1);
    }
    return {LengthFrom(2, argv), LengthFrom(2, argv + 1), LengthFrom(2, argv + 2)};
}

// Small multiples of a quarter. A float holds sums of their products exactly, so the order of summing changes nothing.
inline std::vector<half> Quarters(size_t length, uint32_t seed) {
    std::vector<half> values(length);
    for (half& value : values) {
        seed = seed * 1664525 + 1013904223;
        value = static_cast<half>((static_cast<float>((seed >> 16U) % 17) - 8) / 4);
    }
    return values;
}

inline std::vector<double> ExactProduct(const std::vector<half>& a, const std::vector<half>& b,
                                        const GemmShape& shape) {
    const std::vector<double> wide(b.begin(), b.end());
    std::vector<double> c(size_t{shape.m} * shape.n);
    for (size_t row = 0; row < shape.m; ++row) {
        for (size_t k = 0; k < shape.k; ++k) {
            const auto factor = static_cast<double>(a[row * shape.k + k]);
            for (size_t column = 0; column < shape.n; ++column)
                c[row * shape.n + column] += factor * wide[k * shape.n + column];
        }
    }
    return c;
}

// Calls launch(stream, a, b, c, shape), and compares what it leaves in c.
template <class Launch>
int RunGemm(const char* name, int argc, char** argv, Launch launch) {
    const GemmShape shape = ShapeFrom(argc, argv);
    const std::vector<half> a = Quarters(size_t{shape.m} * shape.k, 1);
    const std::vector<half> b = Quarters(size_t{shape.k} * shape.n, 2);
    const std::vector<double> exact = ExactProduct(a, b, shape);
    Device device;
    auto* c = device.Allocate<float>(exact.size());
    launch(device.stream, device.Upload(a), device.Upload(b), c, shape);
    return Verify(name, device.Download(c, exact.size()), [&](size_t i) { return exact[i]; });
}
