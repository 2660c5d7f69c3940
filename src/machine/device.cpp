#include "machine/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "machine/settings.h"

namespace toprope::machine {
namespace {

// The rest of a larger allocation stays zero, and takes none of the host's memory until it is used.
constexpr size_t kMostGarbageBytes = size_t{256} << 20U;

}  // namespace

Device::Device(uint32_t number, const Chip& its_chip) : id(number), chip(its_chip), saturates(settings().saturates) {}

void Device::take(uint64_t bytes) {
    uint64_t used = bytes_in_use_;
    do {
        if (bytes > chip.memory_bytes - used) {
            throw OutOfMemory(fmt::format("cannot allocate {} bytes; {} of the device's {} are in use", bytes, used,
                                          chip.memory_bytes));
        }
    } while (!bytes_in_use_.compare_exchange_weak(used, used + bytes));
}

AllocationPtr Device::allocate(size_t bytes, MemoryKind kind, const void* caller) {
    take(bytes);
    AllocationPtr allocation;
    try {
        allocation = add_allocation(bytes, kind, this, caller);
    } catch (...) {
        give_back(bytes);
        throw;
    }
    // CPU mode's memory is the host's too, and programs count on its zeros.
    if (const Seed seed = current_seed(); seed && kind == MemoryKind::Device) {
        Chance chance = chance_for(*seed, {id, allocations_++, bytes});
        fill_with_garbage(allocation->data, std::min(allocation->padded_bytes(), kMostGarbageBytes), chance);
    }
    return allocation;
}

Device& device(uint32_t id) {
    static auto* const all = [] {
        auto* const made = new std::deque<Device>;
        for (uint32_t number = 0; number < settings().devices; ++number) made->emplace_back(number, chosen_chip());
        return made;
    }();
    return all->at(id);
}

void release(const AllocationPtr& allocation, const void* caller) {
    if (remove_allocation(allocation, caller) && allocation->device != nullptr)
        allocation->device->give_back(allocation->bytes);
}

}  // namespace toprope::machine
