#include "machine/memory/global_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <new>

#include "machine/observer.h"
#include "machine/settings.h"
#include "toprope/abi/types.h"

namespace toprope::machine {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr size_t kHugePage = size_t{2} << 20U;
// Freed addresses stay reserved for this many more frees, so that a late use is recognised as one.
constexpr size_t kQuarantined = 1024;

struct Registry {
    std::mutex mutex;
    std::map<const char*, AllocationPtr, std::greater<>> by_address;
    std::deque<const char*> quarantine;
    uint64_t device_bytes = 0;
    uint64_t serial = 0;
    uintptr_t region_used = 0;
};

Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

}  // namespace

Allocation::~Allocation() {
    // The quarantine's record of this allocation shares the mapping, and needs only its addresses.
    if (mapping.use_count() > 1) mapping->decommit();
}

AllocationPtr allocate(size_t bytes, MemoryKind kind, const void* caller) {
    const uint64_t capacity = chip().memory_bytes;
    Registry& all = registry();
    const std::scoped_lock lock(all.mutex);
    const bool on_device = kind != MemoryKind::Pinned;
    if (bytes > kRegionBytes / 4 || (on_device && bytes > capacity - all.device_bytes)) return nullptr;

    // Documented: the runtime rounds a size up to 32 bytes and adds 32 more. Assumed: the chip faults only
    // beyond the page that holds those.
    const size_t padded = round_up(bytes + 2 * abi::kBlockBytes - 1, kPageBytes);
    const size_t guard = round_up(std::min(bytes, size_t{1} << 30U), kHugePage);
    const size_t reserved = round_up(padded, kHugePage) + 2 * guard;
    if (all.region_used + reserved > kRegionBytes) all.region_used = 0;
    const uintptr_t near = (kind == MemoryKind::Pinned ? kPinnedRegion : kDeviceRegion) + all.region_used + guard;
    all.region_used += reserved;

    auto allocation = std::make_shared<Allocation>();
    try {
        allocation->mapping = std::make_shared<GuardedMapping>(padded, guard, near);
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
    const GuardedMapping& mapping = *allocation->mapping;
    if (bytes >= kHugePage) madvise(mapping.begin(), mapping.size(), MADV_HUGEPAGE);
    allocation->data = mapping.end() - padded;  // against the upper guard, where overruns go
    allocation->bytes = bytes;
    allocation->kind = kind;
    allocation->serial = ++all.serial;
    allocation->allocated_by = caller;
    if (Observer* watcher = observer()) watcher->allocated(*allocation);
    if (on_device) all.device_bytes += bytes;
    all.by_address[mapping.reserved_begin()] = allocation;
    return allocation;
}

void release(const AllocationPtr& allocation, const void* caller) {
    auto record = std::make_shared<Allocation>();
    record->mapping = allocation->mapping;
    record->data = allocation->data;
    record->bytes = allocation->bytes;
    record->kind = allocation->kind;
    record->allocated_by = allocation->allocated_by;
    record->freed_by = caller;
    record->freed = true;

    Registry& all = registry();
    const std::scoped_lock lock(all.mutex);
    allocation->freed_by = caller;
    if (allocation->freed.exchange(true)) return;
    if (allocation->kind != MemoryKind::Pinned) all.device_bytes -= allocation->bytes;
    const char* const key = allocation->mapping->reserved_begin();
    all.by_address[key] = std::move(record);
    all.quarantine.push_back(key);
    if (all.quarantine.size() > kQuarantined) {
        const auto oldest = all.by_address.find(all.quarantine.front());
        oldest->second->mapping.reset();  // a running task may still use the memory
        all.by_address.erase(oldest);
        all.quarantine.pop_front();
    }
}

AllocationPtr find_allocation(const void* address) {
    Registry& all = registry();
    const std::scoped_lock lock(all.mutex);
    const auto below = all.by_address.lower_bound(static_cast<const char*>(address));
    return below != all.by_address.end() && below->second->mapping->reserves(address) ? below->second : nullptr;
}

std::vector<AllocationPtr> live_allocations() {
    Registry& all = registry();
    const std::scoped_lock lock(all.mutex);
    std::vector<AllocationPtr> live;
    for (const auto& [address, allocation] : all.by_address) {
        if (!allocation->freed) live.push_back(allocation);
    }
    return live;
}

uint64_t device_bytes_in_use() {
    Registry& all = registry();
    const std::scoped_lock lock(all.mutex);
    return all.device_bytes;
}

}  // namespace toprope::machine
