// Every allocation that the runtime has made: device memory, and the host's pinned memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "machine/memory/mapping.h"

namespace toprope::machine {

enum class MemoryKind : uint8_t {
    Device,
    Shared,  // CPU mode's: both sides use it directly
    Pinned,
};

// What an observer keeps about an allocation.
struct AllocationNotes {
    virtual ~AllocationNotes() = default;
};

struct Allocation {
    std::shared_ptr<GuardedMapping> mapping;
    char* data = nullptr;
    size_t bytes = 0;
    MemoryKind kind = MemoryKind::Device;
    uint64_t serial = 0;
    const void* allocated_by = nullptr;  // return addresses
    const void* freed_by = nullptr;
    std::atomic<bool> freed{false};
    std::unique_ptr<AllocationNotes> notes;

    bool holds(const void* address, size_t count, size_t slack = 0) const {
        const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data);
        return offset <= bytes + slack && count <= bytes + slack - offset;
    }

    ~Allocation();
};

// Whoever holds one keeps the memory mapped, even after it is freed.
using AllocationPtr = std::shared_ptr<Allocation>;

// Null when the memory, or the chip's, is exhausted.
AllocationPtr allocate(size_t bytes, MemoryKind kind, const void* caller);
void release(const AllocationPtr& allocation, const void* caller);

// The allocation whose pages or guard pages hold the address. It may be one that was freed lately.
AllocationPtr find_allocation(const void* address);

std::vector<AllocationPtr> live_allocations();
uint64_t device_bytes_in_use();

// Allocations are asked for at these addresses, pinned below device, so that one comparison sets most pointers aside.
inline constexpr uintptr_t kPinnedRegion = uintptr_t{0x20} << 40U;
inline constexpr uintptr_t kDeviceRegion = uintptr_t{0x28} << 40U;
inline constexpr uintptr_t kRegionBytes = uintptr_t{0x8} << 40U;

}  // namespace toprope::machine
