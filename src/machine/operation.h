// An instruction that is neither lanewise nor a plain copy, described by the bytes that it touches.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "machine/memory/global_memory.h"
#include "toprope/abi/types.h"

namespace toprope::machine {

struct Core;

// `count` pieces of `bytes`, `pitch` apart.
struct Region {
    abi::Ref ref;
    abi::Space space;
    const char* role;  // for a report: "dst", "its source"
    uint64_t bytes;
    uint32_t count = 1;
    uint64_t pitch = 0;
    // On chip, what the address must be a multiple of. In global memory, the size of the units that are moved: the
    // last one may reach into the padding behind an allocation.
    uint32_t alignment = abi::kBlockBytes;
    bool is_scratch = false;  // written with values that mean nothing afterwards
    // For a store to global memory: the pieces' new bytes, packed, if they are known beforehand. Without them, cores
    // that store equal values to one place cannot be told from cores that race.
    const char* values = nullptr;
    Allocation* allocation = nullptr;  // filled in by Announced
    // For a write to a memory that this kind of core lacks: the member of the block that has it. `ref` is still in this
    // core's own addresses.
    uint8_t member = 0;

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

struct Operation {
    const char* name;  // as the user wrote it
    Site site;
    abi::Pipe pipe;
    std::span<Region> reads;
    std::span<Region> writes;
    // How long it occupies its pipe at the documented rate. Zero for one whose time follows from the bytes it moves.
    uint64_t cycles = 0;
    bool is_atomic = false;  // its stores to global memory combine with what is there
    // Called only by a checker, and only if something that is read is undefined. Without it, all that is written
    // derives from all that is read.
    std::function<void(Flow&)> trace{};
    uint8_t follows = 0;      // a bit for each pipe whose earlier work the hardware itself puts before this
    bool is_threads = false;  // the SIMT threads of a block, as a whole
};

// Checks every region's bounds and tells the observer. Execute the operation while this exists.
class Announced {
public:
    Announced(Core& core, const Operation& operation);
    ~Announced();
    Announced(const Announced&) = delete;
    Announced& operator=(const Announced&) = delete;

private:
    void announce(const Operation& operation);

    Core& core_;
    bool stores_ = false;
};

}  // namespace toprope::machine
