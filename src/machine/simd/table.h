// The kernels of one instruction set. Each source file fills its part, for the set that Highway picks.
#pragma once

#include <array>

#include "machine/simd/kernels.h"

namespace toprope::machine::simd {

class KernelTable {
public:
    Kernel& lane(abi::VectorOp op, abi::Type dst, abi::Type src) { return lanes_[index(op)][index(dst)][index(src)]; }
    Kernel& estimate(abi::VectorOp op, abi::Type type) {
        return estimates_[op == abi::VectorOp::Rsqrt ? 1 : 0][index(type)];
    }
    Kernel& atomic(abi::Combine combine, abi::Type type) { return atomics_[index(combine)][index(type)]; }
    Kernel& tree(abi::Combine combine, abi::Type type) { return trees_[index(combine)][index(type)]; }

    void (*store_streaming)(char* dst, const char* src, size_t bytes) = nullptr;
    void (*load_streaming)(char* dst, const char* src, size_t bytes) = nullptr;
    const char* target = nullptr;

private:
    template <class Enum>
    static constexpr size_t index(Enum value) {
        return static_cast<size_t>(value);
    }

    static constexpr size_t kTypes = static_cast<size_t>(abi::Type::C64) + 1;
    using ByType = std::array<Kernel, kTypes>;

    std::array<std::array<ByType, kTypes>, static_cast<size_t>(abi::VectorOp::Count)> lanes_{};
    std::array<ByType, 2> estimates_{};
    std::array<ByType, 4> atomics_{};
    std::array<ByType, 4> trees_{};
};

void add_arithmetic(KernelTable& table);
// After add_arithmetic, one of whose kernels it replaces.
void add_exponentials(KernelTable& table);
void add_conversions(KernelTable& table);
void add_movement(KernelTable& table);

}  // namespace toprope::machine::simd
