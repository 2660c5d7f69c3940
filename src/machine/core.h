// One AI core, while it runs one block.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/chip.h"
#include "base/finding.h"
#include "machine/core_id.h"
#include "machine/gate/events.h"
#include "machine/memory/global_memory.h"
#include "machine/pipes/schedule.h"
#include "machine/simd/lookahead.h"
#include "machine/simd/streaming.h"
#include "machine/units/scalar/references.h"
#include "machine/units/vector/footprint.h"
#include "toprope/abi/buffers.h"
#include "toprope/abi/composite.h"
#include "toprope/abi/control.h"
#include "toprope/abi/cube.h"
#include "toprope/abi/launch.h"

namespace toprope::machine {

class Launch;
class Fiber;
struct CubeUnit;

// Offsets of a core's on-chip bytes count from UB's start, whichever memory they are in.
inline constexpr uint32_t kOnChipBytes = (abi::kSpaceCount - 1) * abi::kSpaceStride;
constexpr uint32_t base_of(abi::Space space) { return (static_cast<uint32_t>(space) - 1) * abi::kSpaceStride; }
constexpr abi::Space space_at(uint64_t offset) { return static_cast<abi::Space>(offset / abi::kSpaceStride + 1); }

// Between UB and L1, for the temporaries of high-level calls.
inline constexpr uint32_t kScratchBegin = abi::kSpaceStride / 2;
// As far behind the start of L0A and of L0B, for the scales of MX operands.
inline constexpr uint32_t kScalesBegin = abi::kSpaceStride / 2;
inline constexpr uint32_t kScalesBytes = 4096;
constexpr bool holds_scales(uint64_t offset) {
    return (space_at(offset) == abi::Space::L0A || space_at(offset) == abi::Space::L0B) &&
           offset % abi::kSpaceStride - kScalesBegin < kScalesBytes;
}

// A piece of on-chip memory with a name: a queue's buffer, a TBuf or an on-chip variable.
struct alignas(64) Buffer {
    enum class State : uint8_t { Plain, Free, Held, Queued };  // Plain is not a queue's

    uint32_t begin;
    uint32_t bytes;
    State state;
    bool retired = false;  // its pipe or pool was reset, so the row may be reused
    bool pooled = false;
    uint8_t index = 0;  // within its queue
    abi::Pipe producer = abi::Pipe::V;
    abi::Pipe consumer = abi::Pipe::V;
    uint16_t lease = 0;
    int32_t tag = 0;
    Site declared;
    Site changed{};  // the last queue call on it
    const abi::StaticBuffer* variable = nullptr;
};

// UB, L1 or one of the others.
struct OnChipMemory {
    uint32_t begin = 0;
    uint32_t end = 0;
    // What lies above has not been filled with the garbage pattern for this block yet.
    uint32_t filled_end = 0;
    uint32_t variables_end = 0;
    uint32_t claimed_end = 0;  // the highest byte that an allocator has handed out
    abi::Arena arena;          // the TPipe's

    uint32_t bytes() const { return end - begin; }
};

struct LocalMemory {
    char* ub = nullptr;
    uint32_t ub_bytes = 0;
    std::array<OnChipMemory, abi::kSpaceCount - 1> memories;
    void* pipe = nullptr;
    Site pipe_site;
    std::vector<std::pair<void*, Site>> idle_pipes;  // those that exist beside it, and have handed out nothing
    uint32_t pipe_buffers = 0;
    std::vector<Buffer> buffers;
    std::vector<uint16_t> variable_slots;
    uint16_t reuse_cursor = 0;

    OnChipMemory& operator[](abi::Space space) { return memories[static_cast<size_t>(space) - 1]; }
    const OnChipMemory& operator[](abi::Space space) const { return memories[static_cast<size_t>(space) - 1]; }
};

struct Registers {
    std::array<uint64_t, static_cast<size_t>(abi::Register::Count)> values{};
    LaneMask mask = ~LaneMask{0};
    LaneMask compare = 0;
    bool has_pad_value = false;
    bool has_copy_loops = false;
    std::array<abi::CopyLoops, 2> copy_loops{};  // by route
    std::array<uint64_t, static_cast<size_t>(abi::CubeRegister::Count)> cube_values{};
    abi::CopyLoops l1_copy_loops;

    uint64_t& operator[](abi::Register which) { return values[static_cast<size_t>(which)]; }
    uint64_t& operator[](abi::CubeRegister which) { return cube_values[static_cast<size_t>(which)]; }

    // Those that the vector unit writes, and not the scalar unit.
    void take_results_from(Registers& other) {
        compare = other.compare;
        for (const abi::Register which : {abi::Register::ReducedValue, abi::Register::ReducedIndex})
            (*this)[which] = other[which];
    }
};

// The event flags and the mutexes between one core's pipes.
struct Flags {
    struct Lock {
        abi::Pipe pipe;
        uint32_t id;
        Site site;
    };
    // A flag's second set, whose severity the next call decides.
    struct Doubled {
        Handover first;
        Site again;
    };

    std::vector<Handover> raised;  // set, and not yet waited for
    std::optional<Doubled> doubled;
    uint64_t instructions_at_last_set = 0;
    std::array<std::array<uint8_t, abi::kPipeCount>, abi::kPipeCount> reserved_ids{};
    uint8_t lendable_ids = 0;        // of M_MTE1, which the TPipe has raised and the kernel has not touched
    std::vector<Handover> borrowed;  // the waits that have taken one of those
    std::vector<Lock> locked;
    std::array<uint8_t, kMutexCount> unlockers{};  // a bit for each pipe that has unlocked the mutex
    uint32_t reserved_mutexes = 0;
};

struct Core {
    LocalMemory local;
    bool is_watched = false;  // it has observers, or its schedule is active
    int32_t polls_until_yield = 0;
    abi::CoreKind kind = abi::CoreKind::Vector;
    abi::KernelBuild build;
    bool has_streamed = false;  // made stores that other threads see only after a fence
    bool is_mixed = false;      // its block has both kinds of core
    bool has_shape = false;     // the kernel has declared which cores its blocks have
    uint32_t block = 0;
    uint8_t member = 0;  // in a mixed block, 0 is the cube core and the vector cores follow
    uint32_t signals_sent = 0;
    void* system_workspace = nullptr;
    // The high-level call that is being carried out. Its instructions take its name, and are not held to the widths
    // of their fields or to the chip's paths.
    const abi::HighLevelCall* enclosing_call = nullptr;
    uint32_t scratch_used = 0;
    // What the machine's clients keep for as long as the block runs, by their keys.
    std::vector<std::pair<const void*, std::shared_ptr<void>>> block_locals;
    Registers registers;
    std::shared_ptr<CubeUnit> cube;  // made on first use
    Flags flags;
    simd::Lookahead lookahead;
    // The device memory that this core has used, so that most accesses need no lock.
    std::vector<AllocationPtr> allocations;
    Launch* launch = nullptr;
    Fiber* fiber = nullptr;
    const Architecture* architecture = nullptr;
    Site kernel_site;
    std::string output;
    bool at_line_start = true;
    std::vector<Site> warned;
    Schedule schedule{*this};
    uint64_t watched_instructions = 0;
    References references;
    CoreObservers observers;

    // Leaves the core as a new block finds it.
    void reset();
    void reset_registers();
    // Gives on-chip bytes what the last kernel may have left in them.
    void leave_garbage(char* begin, size_t bytes) const;

    void publish_stores() {
        if (std::exchange(has_streamed, false)) simd::order_streamed_stores();
    }

    CoreId id() const { return {block, member}; }

    uint32_t offset_of(const char* address) const { return static_cast<uint32_t>(address - local.ub); }
    bool is_in_ub(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(local.ub) < local.ub_bytes;
    }
    // The memory that holds the address, or that it has run past the end of. Global for any that is not on chip.
    abi::Space space_of(const void* address) const {
        const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(local.ub);
        return offset < kOnChipBytes ? space_at(offset) : abi::Space::Global;
    }
};

// Whether the memory is one that this kind of core has.
inline bool has_space(const Core& core, abi::Space space) {
    return space != abi::Space::Global &&
           ((space == abi::Space::UB) == (core.kind == abi::CoreKind::Vector) || core.architecture->has_combined_cores);
}

extern __thread Core* running_core __attribute__((tls_model("initial-exec")));

[[noreturn]] void fail_outside_kernel(Site site);

inline Core& core_at(Site site) {
    Core* core = running_core;
    if (core == nullptr) [[unlikely]]
        fail_outside_kernel(site);
    return *core;
}

// An instruction within a high-level call, as the user's call.
template <class Record>
Record as_users_call(const Core& core, Record instruction) {
    instruction.name = core.enclosing_call->name;
    instruction.site = core.enclosing_call->site;
    return instruction;
}

// Whether the instruction has yet to be given the name of the high-level call that it is part of.
template <class Record>
bool needs_users_name(const Core& core, const Record& instruction) {
    return core.enclosing_call != nullptr && (instruction.name != core.enclosing_call->name ||
                                              instruction.site.file() != core.enclosing_call->site.file());
}

// Stops the core, and with it the program.
[[noreturn]] void fault(Core& core, Finding finding);
[[noreturn]] void fault(Core& core, Kind kind, Site site, std::string message, std::string remedy = {});

// For a documented behaviour that is probably not what was meant. Returns whether this site has yet to be warned of.
bool should_warn(Core& core, Site site);
void warn(Core& core, Kind kind, Site site, std::string message, std::string remedy);

// For a mistake that the chip would not stop at, and that only a checker reports.
inline void note_misuse(Core& core, Kind kind, Site site, FunctionRef<Finding()> describe) {
    core.observers.tell(Misuse{kind, site, describe});
}

// "vector core 3 of add_custom"
std::string describe(const Core& core);

}  // namespace toprope::machine
