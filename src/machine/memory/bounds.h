// Whether an access lies where it may. The checks are inline; building a report is not.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "machine/core.h"

namespace toprope::machine {

// Who accesses, for a report: "Add", "writes", "dst".
struct Accessor {
    const char* call;
    Site site;
    const char* verb;
    const char* role;
};

// A mistake that the chip would not stop at: an error under `check`, and otherwise a warning. The finding is made only
// the first time that a core meets the site.
void carry_on(Core& core, Site site, const std::function<Finding()>& make_finding);

// Whether the chip could make this access, whichever buffers lie there.
bool stays_on_chip(Core& core, abi::Space space, uint64_t offset, uint64_t bytes);

// These checks stop the core where the chip would fault, and carry on where an access only leaves its buffer.
void check_on_chip(Core& core, abi::Space space, const abi::Ref& ref, uint64_t bytes, uint32_t alignment,
                   const Accessor& who);

// These two are for UB. The first is true for nearly every legal access; the slow check decides the rest. `alignment`
// is a power of two.
inline bool fits_local(const Core& core, const abi::Ref& ref, uint64_t bytes, uint32_t alignment) {
    return core.is_in_ub(ref.data) && (reinterpret_cast<uintptr_t>(ref.data) & (alignment - 1)) == 0 &&
           ref.is_tensor() && static_cast<int64_t>(bytes) <= ref.room();
}

inline void check_local(Core& core, const abi::Ref& ref, uint64_t bytes, uint32_t alignment, const Accessor& who) {
    if (!fits_local(core, ref, bytes, alignment)) [[unlikely]]
        check_on_chip(core, abi::Space::UB, ref, bytes, alignment, who);
}

// The memory that an on-chip reference was made in, even if it has strayed since. UB if nothing says.
inline abi::Space likely_space(const Core& core, const abi::Ref& ref) {
    const abi::Space space = ref.is_tensor()
                                 ? space_at(static_cast<uint32_t>(ref.owner) -
                                            static_cast<uint32_t>(reinterpret_cast<uintptr_t>(core.local.ub)))
                                 : core.space_of(ref.data);
    return space > abi::Space::Global && space <= abi::Space::Fixpipe ? space : abi::Space::UB;
}

Allocation* check_global_slowly(Core& core, const abi::Ref& ref, uint64_t bytes, uint32_t slack, const Accessor& who);

// The access may end up to `slack` bytes past its allocation. Null if the slow check has to decide.
inline Allocation* fits_global(const Core& core, const abi::Ref& ref, uint64_t bytes, uint32_t slack) {
    for (const AllocationPtr& allocation : core.allocations) {
        if (!allocation->holds(ref.origin(), 0)) continue;
        const bool fits =
            allocation->holds(ref.data, bytes, slack) && !allocation->freed.load(std::memory_order_relaxed);
        return fits ? allocation.get() : nullptr;
    }
    return nullptr;
}

// Returns null for a constant in the program.
inline Allocation* check_global(Core& core, const abi::Ref& ref, uint64_t bytes, uint32_t slack, const Accessor& who) {
    Allocation* const allocation = fits_global(core, ref, bytes, slack);
    return allocation != nullptr ? allocation : check_global_slowly(core, ref, bytes, slack, who);
}

// Why `bytes` at `address`, reached from `origin`, are not device memory. `action` opens the message.
Finding explain_global_access(const Core& core, std::string_view action, const char* origin, const char* address,
                              uint64_t bytes);

// Why a pointer cannot reach an address that lies near the core's memories and in none of them.
std::string describe_beyond_chip(const Core& core, const char* address);

// The on-chip variable that holds an offset, or null.
const Buffer* variable_at(const Core& core, uint32_t offset);

// "inQueue[1]", as far as the source shows the name.
std::string name_of(const Buffer& buffer);
// "inQueue[1] (UB bytes 256..511)"
std::string describe_local(const Core& core, uint16_t slot, uint64_t begin, uint64_t end);
// "bytes 0..31 of a 4096-byte device buffer"
std::string describe_global(const Allocation& allocation, const char* address, uint64_t bytes);
// Adds where it was allocated, if the program's debug information says.
void note_allocation(Finding& finding, const Allocation& allocation);

}  // namespace toprope::machine
