// The one value that every call becomes, unless it only orders pipes. With its effect, it passes the gate.
#pragma once

#include <span>
#include <string>

#include "base/function_ref.h"
#include "machine/gate/work.h"

namespace toprope::machine {

struct Allocation;

// `count` pieces of `bytes`, `pitch` apart.
struct TouchedBytes {
    enum class Use : uint8_t {
        Values,
        Scratch,        // written with values that mean nothing afterwards
        Padding,        // likewise, around what a copy moves
        PerhapsUnused,  // read, though the result may never need them
    };

    abi::Ref ref;
    abi::Space space;
    const char* role;  // for a report: "dst", "its source"
    uint64_t bytes;
    uint32_t count = 1;
    uint64_t pitch = 0;
    // On chip, what the address must be a multiple of. In global memory, the size of the units that are moved: the
    // last one may reach into the padding behind an allocation.
    uint32_t alignment = abi::kBlockBytes;
    Use use = Use::Values;
    // For a write to a memory that this kind of core lacks: the member of the block that has it. `ref` is still in this
    // core's own addresses.
    uint8_t member = 0;
    abi::Type type = abi::Type::None;  // given where the instruction computes, unless its work says it
    // For a store to global memory: the pieces' new bytes, if they are known beforehand. Without them, cores that
    // store equal values to one place cannot be told from cores that race.
    const char* values = nullptr;
    uint64_t values_pitch = 0;
    Allocation* allocation = nullptr;  // set by the check of its bounds; null on chip, and for the program's constants

    char* piece(uint32_t index) const { return ref.data + index * pitch; }
    uint64_t span_bytes() const { return count == 0 || bytes == 0 ? 0 : (count - 1) * pitch + bytes; }
};

// Which written bytes come from which read ones. Written bytes that are never named are constants.
class Flow {
public:
    virtual ~Flow() = default;
    virtual void moved(const char* dst, const char* src, uint64_t bytes) = 0;
    virtual void derived(const char* dst, uint64_t dst_bytes, const char* src, uint64_t src_bytes) = 0;
    virtual bool is_undefined(const char* src, uint64_t bytes) const = 0;
    // Reports an undefined byte that is a mistake wherever the result goes. The problem follows the call's name.
    virtual void reject(const char* src, std::string problem, const char* remedy) = 0;
};

struct Instruction {
    const char* name;  // as the user wrote it; null for an access through a pointer
    Site site;
    abi::Pipe pipe;
    std::span<TouchedBytes> reads;
    std::span<TouchedBytes> writes;  // all in global memory, or all on chip
    Work work{};
    // Called only by a checker, and only if something that is read is undefined. Without it, all that is written
    // derives from all that is read.
    FunctionRef<void(Flow&)> trace{};
    bool is_atomic = false;  // its stores to global memory combine with what is there

    // Small tiles spend their time on these, so observers may skip their tests for the rest: a packed vector
    // instruction or a copy to or from global memory, whose operands are each one run of values, all of it within an
    // allocation or this core's own memory.
    bool is_plain = false;

    bool stores() const { return !writes.empty() && writes.front().space == abi::Space::Global; }
};

}  // namespace toprope::machine
