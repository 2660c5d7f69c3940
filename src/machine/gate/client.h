// The machine as high-level calls see it, beside the calls of toprope/abi/. All of it is about the running core.
#pragma once

#include <memory>
#include <optional>

#include "base/finding.h"
#include "machine/gate/direct_product.h"
#include "machine/gate/instruction.h"
#include "machine/gate/names.h"
#include "toprope/abi/architecture.h"
#include "toprope/abi/buffers.h"
#include "toprope/abi/control.h"
#include "toprope/abi/launch.h"

namespace toprope::machine::client {

// For work that no basic instruction does. It takes effect before this returns.
void perform(const Instruction& instruction, FunctionRef<void()> effect);
// False on the other kind of core in a mixed kernel, which skips the call.
bool can_issue(abi::CoreKind kind, abi::Pipe pipe, const char* call, Site site);
// As for an instruction that touches these bytes. `verb` is "reads" or "writes".
void check_bounds(const TouchedBytes& touched, const char* verb, const char* call, Site site);

[[noreturn]] void fault(Kind kind, Site site, std::string message, std::string remedy);
// Once for each site.
void warn(Kind kind, Site site, FunctionRef<std::string()> message, const char* remedy);
// For a mistake that the chip would not stop at, and that only a checker reports.
void note_misuse(Kind kind, Severity severity, Site site, FunctionRef<std::string()> message, const char* remedy);
// Whether anything hears of the core's instructions.
bool is_watched(Site site);

struct CoreFacts {
    const abi::Architecture* architecture;
    abi::CoreKind kind;
    bool is_mixed;
    bool is_cpu_mode;
    uint8_t member;  // in a mixed block, 0 is the cube core and the vector cores follow
    abi::KernelShape shape;
    uint32_t block;
    uint32_t blocks;
    char* on_chip;  // where its memories start. The cores of a block have theirs at the same offsets from there
};
CoreFacts this_core(Site site);

struct MemoryUse {
    uint32_t bytes;
    uint32_t claimed_bytes;  // from its start, by the program's allocators
};
MemoryUse use_of(abi::Space space, Site site);
// All that lies above the TPipe's buffers, the reserved top included. Without a TPipe, nothing says what is free.
std::optional<abi::Span> free_ub(Site site);
void claim_at_least(abi::Space space, uint32_t bytes, Site site);
// Moves the buffers that have been made there, and those to come, further up.
void shift_buffers(abi::Space space, uint32_t bytes, Site site);
// From an address to the end of its allocation, if it is in one.
std::optional<int64_t> room_in_allocation(const void* address);

// From here on, this vector core's copies to L1 are requests to its cube core, even if that has yet to start.
void expect_service(Site site);
// On a cube core that serves: a ticket for what `pipe` has been given so far.
uint32_t ticket_after(abi::Pipe pipe, Site site);

std::shared_ptr<void>& block_local(const void* key, Site site);

// One for each core, made on first use and kept until its block ends.
template <class T>
T& block_local(Site site) {
    static const char key = 0;
    std::shared_ptr<void>& kept = block_local(&key, site);
    if (!kept) kept = std::make_shared<T>();
    return *static_cast<T*>(kept.get());
}

}  // namespace toprope::machine::client
