// Every allocation that the runtime has made: device memory, and the host's pinned memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "machine/memory/reservation.h"

namespace toprope::machine {

class Device;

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
    std::shared_ptr<Reservation> reservation;
    char* data = nullptr;
    size_t bytes = 0;
    MemoryKind kind = MemoryKind::Device;
    Device* device = nullptr;  // null for pinned memory
    uint64_t serial = 0;
    const void* allocated_by = nullptr;  // return addresses
    const void* freed_by = nullptr;
    std::atomic<bool> freed{false};
    std::unique_ptr<AllocationNotes> notes;

    bool holds(const void* address, size_t count, size_t slack = 0) const {
        const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data);
        return offset <= bytes + slack && count <= bytes + slack - offset;
    }

    // What the chip can touch without a fault.
    size_t padded_bytes() const { return reservation->size(); }

    ~Allocation();
};

// Whoever holds one keeps the memory mapped, even after it is freed.
using AllocationPtr = std::shared_ptr<Allocation>;

struct OutOfMemory : std::runtime_error {
    using runtime_error::runtime_error;
};

// These two leave a device's capacity to machine/device.h. The first throws OutOfMemory, and the second returns false
// if the allocation has been freed already.
AllocationPtr add_allocation(size_t bytes, MemoryKind kind, Device* device, const void* caller);
bool remove_allocation(const AllocationPtr& allocation, const void* caller);

// The allocation whose reservation holds the address. It may be one that was freed lately.
AllocationPtr find_allocation(const void* address);

std::vector<AllocationPtr> live_allocations();

}  // namespace toprope::machine
