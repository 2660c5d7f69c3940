// Vector registers, and the records of the instructions that work on them.
#pragma once

#include "toprope/abi/types.h"

namespace toprope::abi::reg {

inline constexpr uint32_t kBytes = 256;

// One bit for each byte of a register. A lane is governed by the bit of its first byte.
struct Mask {
    uint64_t words[4] = {};

    constexpr bool has(uint32_t bit) const { return (words[bit / 64] >> bit % 64 & 1U) != 0; }
    constexpr void set(uint32_t bit) { words[bit / 64] |= uint64_t{1} << bit % 64; }

    static constexpr uint64_t every(uint32_t step) { return ~uint64_t{0} / ((uint64_t{1} << step) - 1); }
    constexpr bool is_full(uint32_t step) const {
        return (~(words[0] & words[1] & words[2] & words[3]) & every(step)) == 0;
    }
};

struct alignas(kBlockBytes) Vector {
    char bytes[kBytes] = {};
    // Kept only for the checker: an unwritten UB byte that some of these derive from, and which of them do.
    const char* undefined_origin = nullptr;
    Mask undefined;
};

// A register, or a pair that holds the low and the high halves of each element.
struct Operand {
    Vector* data = nullptr;
    Type type = Type::None;  // of a complex number's parts
    uint8_t width = 0;       // bytes in an element
    uint8_t parts = 0;
    bool is_complex = false;

    constexpr uint32_t lanes() const { return kBytes * parts / width; }
    constexpr uint32_t mask_step() const { return width / parts; }
};

struct NamedSite {
    const char* name;
    Site site;
};

// clang-format off
enum class Op : uint8_t {
    // Lane by lane.
    Abs, Neg, Relu, Exp, Sqrt, Ln, Log2, Log10, Truncate, Not,
    Add, Sub, Mul, Div, Max, Min, Prelu, AbsSub, MulAddDst, MulDstAdd, And, Or, Xor, ShiftLeft, ShiftRight,
    Move, Fill, Arange, Select, Compare, AddCarry, SubCarry, MulWide,
    // Between lanes of different widths.
    Cast, ExpSub, MulCast,
    // Across lanes.
    Broadcast, Reduce, ReduceBlocks, ReducePairs, Interleave, Deinterleave, Pack, Unpack, Squeeze, Unsqueeze, Shuffle,
    Histogram,
};
// clang-format on

struct Options {
    // A Rounding, a Comparison or a Combine; else whether to descend, to accumulate or to keep Squeeze's count.
    uint8_t mode = 0;
    uint8_t part = 0;  // the layout of narrow elements, or the half of a register
    bool merges = false;
    bool keeps_subnormals = false;
    bool saturates = false;
};

struct Instruction {
    NamedSite call;
    Op op;
    Options options;
    Operand dst;
    Operand a;
    Operand b;  // without one, the scalar
    const Mask* mask;
    uint64_t scalar = 0;
    Vector* second_dst = nullptr;
    Mask* flags_out = nullptr;
    const Mask* flags_in = nullptr;
};

TOPROPE_API void execute(TOPROPE_BORROWED const Instruction& instruction);

// Takes `count` bits, `from_step` apart, and sets them `to_step` apart from bit `first_result` on. With `repeats`, each
// also fills the gap that follows it.
TOPROPE_API Mask resample(const void* bits, uint32_t count, uint32_t from_step, uint32_t to_step, bool repeats,
                          uint32_t first_result = 0);
TOPROPE_API void interleave(Mask& low, Mask& high, Mask a, Mask b, uint32_t step, bool undoes);
// From the register that SetVectorMask sets.
TOPROPE_API Mask vector_mask(uint32_t step, Site site);

// How a register's lanes lie in UB.
enum class Pattern : uint8_t {
    Whole,
    First,  // loaded into every lane, or stored alone
    Upsampled,
    Downsampled,
    Halved,
    Quartered,
    OneBlock,
    ElementPerBlock,
    Interleaved,
    Blocks,
    Unaligned,
    Indexed,
    IndexedBlocks,
};

struct Access {
    NamedSite call;
    Pattern pattern;
    uint8_t width;  // bytes in an element: in UB for a load, and in the register for a store
    char* address;
    Operand value;
    const Mask* mask = nullptr;
    Operand other{};  // the second register, or the indices
    uint32_t block_stride = 0;
};

// What an unaligned store holds back: the bytes past its last 32-byte boundary.
struct Unaligned {
    char* address = nullptr;
    uint32_t count = 0;
    bool is_primed = false;  // for loads
    char bytes[kBlockBytes] = {};
};

TOPROPE_API void load(TOPROPE_BORROWED const Access& access);
TOPROPE_API void store(TOPROPE_BORROWED const Access& access);
TOPROPE_API Mask load_mask(NamedSite call, const char* address, Pattern pattern);
TOPROPE_API void store_mask(NamedSite call, char* address, const Mask& mask, Pattern pattern);
TOPROPE_API void store_unaligned(NamedSite call, char* address, Operand value, uint32_t bytes, Unaligned& rest);
TOPROPE_API void store_mask_unaligned(NamedSite call, char* address, const Mask& mask, uint32_t step, Unaligned& rest);
// Appends what the last Squeeze kept, at the offset in the AR register.
TOPROPE_API void store_squeezed(NamedSite call, char* base, Operand value, Unaligned& rest);
TOPROPE_API void store_rest(NamedSite call, Unaligned& rest);

TOPROPE_API void begin_function(Site site);
TOPROPE_API void end_function();
TOPROPE_API void order_stores_before_loads();

// Where a whole register may be moved with no further check. All is empty while an observer needs to be told.
struct Shortcuts {
    struct Window {
        uintptr_t begin;
        uintptr_t starts;  // how many addresses from there a register may start at

        bool admits(const void* address) const {
            const auto at = reinterpret_cast<uintptr_t>(address);
            return at - begin < starts && at % kBlockBytes == 0;
        }
    };

    Window loads;
    Window stores;
    bool computes;
    bool is_count_used_up;  // the last UpdateMask chose no lane, so what is loaded now is not needed
};
extern TOPROPE_API __thread Shortcuts shortcuts __attribute__((tls_model("initial-exec")));

}  // namespace toprope::abi::reg
