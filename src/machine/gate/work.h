// What a unit has to do for an instruction, in the unit's own terms. How long that takes is for the profiler to say.
#pragma once

#include <variant>

#include "toprope/abi/instruction.h"

namespace toprope::abi::reg {
struct Instruction;
}

namespace toprope::machine {

struct VectorStep;

namespace work {

// No more than to move the bytes that the instruction touches.
struct Movement {};

struct Vector {
    const abi::VectorInstruction* record;
    const VectorStep* lanes;  // null if every operand is packed, and is dst or lies apart from it
};
// Passes of the vector unit over 256 bytes.
struct Repeats {
    uint64_t count;
    bool uses_compare_register = false;  // as its source, or as its destination
};
// From UB to UB: each piece that is read becomes the piece that is written.
struct LocalCopy {};
struct SortedRecords {
    uint64_t count;
};

struct TableLoad {
    uint64_t bytes;
};
struct FractalLoads {
    uint64_t count;
};
struct WindowLoads {
    uint64_t fractals;
    int64_t stride;  // pixels from one window to the next
    int64_t windows_on_line;
};
// Each is a fractal of A with a fractal of B.
struct FractalProducts {
    uint64_t count;
    bool is_plain_float = false;
};
struct StoredElements {
    uint64_t count;
};

// The parts of a vector function, which work side by side. The bytes that its loads and stores touch come first.
struct FunctionBytes {};
struct RegisterArithmetic {
    const abi::reg::Instruction* record;
};
struct RegisterLoad {
    uint32_t stretches;  // of a register's size, in UB
    uint32_t registers;
    bool is_scattered = false;
};
struct RegisterStore {
    uint32_t registers;
    bool is_scattered = false;
};
struct FunctionEnd {};

// The SIMT threads of a block, as a whole, once they have ended.
struct Threads {
    uint32_t warps;
    uint64_t stops;  // how often a thread had to wait
};

struct Element {
    abi::ScalarAccess::Kind kind;
    bool is_volatile = false;
    const void* pointer_at = nullptr;  // for an access through a pointer, the return address of its hook
};
struct CacheFlush {
    const void* address;  // null for the whole cache
};

}  // namespace work

using Work = std::variant<work::Movement, work::Vector, work::Repeats, work::LocalCopy, work::SortedRecords,
                          work::TableLoad, work::FractalLoads, work::WindowLoads, work::FractalProducts,
                          work::StoredElements, work::FunctionBytes, work::RegisterArithmetic, work::RegisterLoad,
                          work::RegisterStore, work::FunctionEnd, work::Threads, work::Element, work::CacheFlush>;

}  // namespace toprope::machine
