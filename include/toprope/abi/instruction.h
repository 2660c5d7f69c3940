// Instruction records. The public headers fill them; the machine executes them; observers read them.
#pragma once

#include "toprope/abi/types.h"
#include "toprope/abi/vector_ops.h"

namespace toprope::abi {

// Which lanes of which repeats take part.
struct Extent {
    enum class Form : uint8_t {
        Count,          // the first `low` elements, packed
        CountRegister,  // packed, as many as the mask register says
        Lanes,          // the first `low` lanes of each repeat
        Bits,           // the lanes whose bit is set in `high`:`low`
        Register,       // the lanes that the mask register holds
        Whole,          // every lane; the mask register is left alone
    };
    Form form;
    int32_t repeats;
    uint64_t low;
    uint64_t high;
};

struct VectorOperand {
    Ref ref;
    Type type = Type::None;
    // In 32-byte blocks, and unused in the packed forms. A reduction's result counts in results instead.
    int32_t block_stride = 1;
    int32_t repeat_stride = 8;
};

enum class SelectMode : uint8_t { OneMask, Scalar, Tensor };
enum class ReduceLayout : uint8_t { ValueIndex, IndexValue, Value, Index };

// What a call says of its operation. Each field has a meaning for only a few of them.
struct VectorOptions {
    enum Flag : uint8_t {
        kScalarComesFirst = 1,
        kFlushesSubnormals = 2,
        kRoundsShift = 4,
        kFillsUpperHalf = 8,  // these two are Dequantize's
        kUsesTable = 16,
        kPadsRight = 32,
        kIsCounted = 64,  // the mask counts the elements of each repeat
    };

    Rounding rounding = Rounding::None;
    Comparison comparison = Comparison::LT;
    SelectMode select = SelectMode::OneMask;
    Combine combine = Combine::None;
    ReduceLayout layout = ReduceLayout::ValueIndex;
    uint8_t pad_mode = 0;
    uint8_t flags = 0;

    constexpr VectorOptions() = default;
    TOPROPE_INLINE constexpr VectorOptions(Rounding given) : rounding(given) {}
    TOPROPE_INLINE constexpr VectorOptions(Comparison given) : comparison(given) {}
    TOPROPE_INLINE constexpr VectorOptions(SelectMode given) : select(given) {}
    TOPROPE_INLINE constexpr VectorOptions(Combine how, ReduceLayout order) : combine(how), layout(order) {}

    TOPROPE_INLINE constexpr VectorOptions with(Flag flag, bool is_set = true) const {
        VectorOptions result = *this;
        result.flags |= is_set ? flag : 0;
        return result;
    }
    constexpr bool has(Flag flag) const { return (flags & flag) != 0; }
};

struct VectorInstruction {
    const char* name;  // as the user wrote it
    Site site;
    VectorOp op;
    VectorOptions options;
    uint64_t scalar;  // the bits of the call's scalar: an element, a shift, a base offset or a pattern's number
    Extent extent;
    VectorOperand dst;
    VectorOperand src0;
    VectorOperand src1;
    VectorOperand extra;  // Select's mask, or a reduction's scratch space
};

enum class Route : uint8_t { GlobalToLocal, LocalToGlobal, LocalToLocal };

struct CopyInstruction {
    enum class Form : uint8_t {
        Count,    // one burst of `length` bytes, rounded down to blocks
        Blocks,   // `length` and both gaps count blocks
        Padded,   // `length` counts bytes; a gap counts bytes in global memory and blocks on chip
        Compact,  // as Padded, but on chip the bursts adjoin, and only the last is padded
    };
    const char* name;
    Site site;
    Route route;
    Form form;
    uint8_t element_bytes;
    Ref dst;
    Ref src;
    uint32_t bursts;
    uint64_t length;
    int64_t src_gap = 0;  // in global memory, a negative one makes the bursts overlap
    int64_t dst_gap = 0;
    uint8_t left_pad = 0;  // elements
    uint8_t right_pad = 0;
    bool has_pad_value = false;
    uint64_t pad_value = 0;
};

// While one is set, each copy on its route runs in two nested loops. Strides count bytes, from start to start.
struct CopyLoops {
    uint32_t inner = 1;
    uint32_t outer = 1;
    uint64_t inner_src_stride = 0;
    uint64_t inner_dst_stride = 0;
    uint64_t outer_src_stride = 0;
    uint64_t outer_dst_stride = 0;
};
TOPROPE_API void set_copy_loops(Route route, const CopyLoops& loops, Site site);
TOPROPE_API CopyLoops copy_loops(Route route, Site site);

// One element, read or written by the scalar unit.
struct ScalarAccess {
    enum class Kind : uint8_t { Read, Write, Reference };
    const char* name;
    Site site;
    Ref ref;
    uint32_t bytes;
    Space space;
    Kind kind;
    void* value;  // what is written, or where what is read goes; null for a reference
};

TOPROPE_API void execute(TOPROPE_BORROWED const VectorInstruction& instruction);
TOPROPE_API void execute(TOPROPE_BORROWED const CopyInstruction& instruction);
TOPROPE_API void execute(TOPROPE_BORROWED const ScalarAccess& access);

}  // namespace toprope::abi
