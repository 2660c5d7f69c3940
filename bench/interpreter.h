// The baseline: the same Add by a scalar interpreter, which decodes the type and checks the bounds of every element.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

namespace interpreter {

enum class Op : uint8_t { Copy, Add };
enum class Type : uint8_t { Half, Float };

struct Memory {
    char* data;
    size_t bytes;
};

struct Operand {
    Memory memory;
    size_t first;
};

struct Instruction {
    Op op;
    Type type;
    uint32_t count;
    Operand dst, a, b;
};

inline char* Address(const Operand& operand, size_t index, size_t width) {
    const size_t offset = (operand.first + index) * width;
    if (offset + width > operand.memory.bytes) std::abort();
    return operand.memory.data + offset;
}

template <class T>
void Step(const Instruction& instruction, size_t index) {
    T a;
    T b{};
    std::memcpy(&a, Address(instruction.a, index, sizeof a), sizeof a);
    if (instruction.op == Op::Add) std::memcpy(&b, Address(instruction.b, index, sizeof b), sizeof b);
    const T result = instruction.op == Op::Add ? a + b : a;
    std::memcpy(Address(instruction.dst, index, sizeof result), &result, sizeof result);
}

// Out of line, or the compiler would specialise the loop for each instruction, as no interpreter can.
[[gnu::noinline]] inline void Execute(const Instruction& instruction, size_t index) {
    instruction.type == Type::Half ? Step<half>(instruction, index) : Step<float>(instruction, index);
}

inline void Add(Type type, Memory x, Memory y, Memory z, size_t length, uint32_t tile, size_t threads) {
    const auto run = [&](size_t thread) {
        std::vector<char> storage(size_t{3} * tile * sizeof(float));
        const Memory ub{storage.data(), storage.size()};
        const Operand a{ub, 0};
        const Operand b{ub, tile};
        const Operand sum{ub, size_t{2} * tile};
        const size_t tiles = length / tile;
        for (size_t at = tiles * thread / threads * tile; at < tiles * (thread + 1) / threads * tile; at += tile) {
            const Instruction program[] = {{Op::Copy, type, tile, a, {x, at}, {}},
                                           {Op::Copy, type, tile, b, {y, at}, {}},
                                           {Op::Add, type, tile, sum, a, b},
                                           {Op::Copy, type, tile, {z, at}, sum, {}}};
            for (const Instruction& instruction : program) {
                for (size_t index = 0; index < instruction.count; ++index) Execute(instruction, index);
            }
        }
    };
    std::vector<std::thread> workers;
    workers.reserve(threads);
    for (size_t thread = 0; thread < threads; ++thread) workers.emplace_back(run, thread);
    for (std::thread& worker : workers) worker.join();
}

}  // namespace interpreter
