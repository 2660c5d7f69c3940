// Reserved addresses are one allocation whose pages are inaccessible, and physical memory is shared pages that are
// mapped over them. So its bytes outlast a mapping, and two mappings share them.
#include "runtime/virtual_memory.h"

#include <sys/mman.h>

#include <map>
#include <mutex>

#include "machine/device.h"
#include "machine/gate/events.h"
#include "runtime/caller.h"
#include "runtime/context.h"
#include "runtime/status.h"

namespace toprope::runtime {
namespace {

constexpr size_t kGranularity = size_t{2} << 20U;

struct Physical {
    Physical(machine::Device& owner, size_t size) : device(owner), bytes(size) {
        try {
            device.take(bytes);
        } catch (const machine::OutOfMemory& failure) {
            refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "{}", failure.what());
        }
    }
    Physical(const Physical&) = delete;
    Physical& operator=(const Physical&) = delete;
    ~Physical() {
        if (pages != MAP_FAILED) munmap(pages, bytes);
        device.give_back(bytes);
    }

    machine::Device& device;
    size_t bytes;
    void* pages = MAP_FAILED;
    bool was_mapped = false;
};

struct Reserved {
    machine::AllocationPtr allocation;
    size_t bytes;
};

// A mapping keeps its memory, whose handle may be freed first.
struct Mappings {
    std::mutex mutex;
    std::map<const void*, std::shared_ptr<Physical>> handles;
    std::map<const char*, Reserved, std::greater<>> reserved;
    std::map<const char*, std::shared_ptr<Physical>, std::greater<>> mapped;

    const std::shared_ptr<Physical>& memory_of(aclrtDrvMemHandle handle) const {
        const auto found = handles.find(handle);
        if (found == handles.end())
            refuse(ACL_ERROR_RT_PARAM_INVALID, "{} is not a handle from aclrtMallocPhysical, or has been freed",
                   handle);
        return found->second;
    }

    const Reserved* reserved_around(const char* begin, size_t bytes) const {
        const auto found = reserved.lower_bound(begin);
        if (found == reserved.end()) return nullptr;
        const auto offset = static_cast<size_t>(begin - found->first);
        return offset < found->second.bytes && bytes <= found->second.bytes - offset ? &found->second : nullptr;
    }

    // Where the mapping that starts last before `end` stops. Null if there is none.
    const char* mapped_until(const char* end) const {
        const auto found = mapped.upper_bound(end);
        return found != mapped.end() ? found->first + found->second->bytes : nullptr;
    }
};

Mappings& mappings() {
    static auto* const instance = new Mappings;
    return *instance;
}

template <class Body>
aclError with_tables(const char* call, const Body& body) {
    return acl_call(call, [&] {
        const std::scoped_lock lock(mappings().mutex);
        body(mappings());
    });
}

void make_inaccessible(void* begin, size_t bytes) {
    if (mmap(begin, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
        throw std::bad_alloc();
}

void require_zero(uint64_t value, const char* name) {
    if (value != 0) refuse(ACL_ERROR_INVALID_PARAM, "{} is {}, and must be 0", name, value);
}

size_t in_granules(size_t bytes) {
    if (bytes == 0 || bytes > machine::kRegionBytes / 8) refuse(ACL_ERROR_INVALID_PARAM, "the size is {}", bytes);
    return machine::round_up(bytes, kGranularity);
}

machine::Device& device_of(const aclrtPhysicalMemProp* properties) {
    const aclrtMemLocation& location = required(properties, "prop").location;
    if (location.type != ACL_MEM_LOCATION_TYPE_DEVICE)
        refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "physical memory outside a device is not implemented yet");
    return visible_device(static_cast<int32_t>(location.id));
}

}  // namespace

void require_mapped(const char* begin, size_t bytes, const char* name) {
    Mappings& all = mappings();
    const std::scoped_lock lock(all.mutex);
    if (all.reserved_around(begin, 1) == nullptr) return;
    for (const char* at = begin; at < begin + bytes; at = all.mapped_until(at + 1)) {
        if (all.mapped_until(at + 1) <= at)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "{} has no memory at {}: call aclrtMapMem first", name, fmt::ptr(at));
    }
}

}  // namespace toprope::runtime

using namespace toprope;
using namespace toprope::runtime;

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp* properties, aclrtMemGranularityOptions /*option*/,
                                          size_t* granularity) {
    return acl_call(__func__, [&] {
        device_of(properties);
        required(granularity, "granularity") = kGranularity;
    });
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle* handle, size_t bytes, const aclrtPhysicalMemProp* properties,
                             uint64_t flags) {
    return with_tables(__func__, [&](Mappings& all) {
        aclrtDrvMemHandle& result = required(handle, "handle");
        require_zero(flags, "flags");
        const auto memory = std::make_shared<Physical>(device_of(properties), in_granules(bytes));
        memory->pages =
            mmap(nullptr, memory->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory->pages == MAP_FAILED) throw std::bad_alloc();
        all.handles[result = memory.get()] = memory;
    });
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle) {
    return with_tables(__func__, [&](Mappings& all) { all.handles.erase(all.memory_of(handle).get()); });
}

aclError aclrtReserveMemAddress(void** address, size_t bytes, size_t alignment, void* wanted, uint64_t /*flags*/) {
    return with_tables(__func__, [&, caller = TOPROPE_CALLER](Mappings& all) {
        void*& result = required(address, "virPtr");
        require_zero(alignment, "alignment");
        if (wanted != nullptr) refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "expectPtr is not implemented yet");
        Reserved range{nullptr, in_granules(bytes)};
        try {
            range.allocation = machine::add_allocation(range.bytes + kGranularity, machine::MemoryKind::Device,
                                                       &current_context()->device, caller);
        } catch (const machine::OutOfMemory& failure) {
            refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "{}", failure.what());
        }
        result = reinterpret_cast<void*>(
            machine::round_up(reinterpret_cast<uintptr_t>(range.allocation->data) + 1, kGranularity));
        make_inaccessible(result, range.bytes);
        all.reserved.emplace(static_cast<char*>(result), std::move(range));
    });
}

aclError aclrtReleaseMemAddress(void* address) {
    return with_tables(__func__, [&, caller = TOPROPE_CALLER](Mappings& all) {
        const auto found = all.reserved.find(static_cast<char*>(address));
        if (found == all.reserved.end())
            refuse(ACL_ERROR_RT_PARAM_INVALID, "{} is not an address that aclrtReserveMemAddress returned", address);
        if (all.mapped_until(found->first + found->second.bytes) > found->first)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "memory is still mapped there: call aclrtUnmapMem first");
        machine::remove_allocation(found->second.allocation, caller);
        all.reserved.erase(found);
    });
}

aclError aclrtMapMem(void* address, size_t bytes, size_t offset, aclrtDrvMemHandle handle, uint64_t flags) {
    return with_tables(__func__, [&,
                                  call = machine::HostOperation{__func__, TOPROPE_CALLER, nullptr, 0}](Mappings& all) {
        require_zero(offset, "offset");
        require_zero(flags, "flags");
        const std::shared_ptr<Physical>& shared = all.memory_of(handle);
        Physical& memory = *shared;
        if (bytes != memory.bytes)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "the size is {}, and the physical memory has {}", bytes, memory.bytes);
        char* const begin = static_cast<char*>(address);
        const Reserved* const range = all.reserved_around(begin, bytes);
        if (range == nullptr || reinterpret_cast<uintptr_t>(begin) % kGranularity != 0)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "{} bytes at {} are not whole pages of reserved addresses", bytes,
                   address);
        if (all.mapped_until(begin + bytes) > begin)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "memory is mapped already within {} bytes at {}", bytes, address);
        // With no old size, the same pages appear a second time.
        if (mremap(memory.pages, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, begin) == MAP_FAILED) throw std::bad_alloc();
        all.mapped.emplace(begin, shared);
        // What was written through another mapping must not count as unwritten.
        if (std::exchange(memory.was_mapped, true))
            machine::observers().tell(machine::HostCopy{call, {range->allocation.get(), begin}, {}, bytes});
    });
}

aclError aclrtUnmapMem(void* address) {
    return acl_call(__func__, [&] {
        settle_streams();
        Mappings& all = mappings();
        const std::scoped_lock lock(all.mutex);
        const auto found = all.mapped.find(static_cast<char*>(address));
        if (found == all.mapped.end()) refuse(ACL_ERROR_RT_PARAM_INVALID, "no mapping starts at {}", address);
        make_inaccessible(address, found->second->bytes);
        all.mapped.erase(found);
    });
}
