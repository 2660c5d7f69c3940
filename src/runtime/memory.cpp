// Allocation, copies and fills from the host.
#include "runtime/memory.h"

#include <cstring>

#include "base/symbolize.h"
#include "machine/gate/events.h"
#include "machine/grid/launch_spec.h"
#include "machine/memory/peer_access.h"
#include "machine/report.h"
#include "runtime/caller.h"
#include "runtime/capture.h"
#include "runtime/context.h"
#include "runtime/hccl/memory_use.h"
#include "runtime/host_function.h"
#include "runtime/virtual_memory.h"

#define TOPROPE_THIS_CALL (toprope::machine::HostOperation{__func__, TOPROPE_CALLER, nullptr, 0})

namespace toprope::runtime {
namespace {

using machine::AllocationPtr;
using machine::HostOperation;
using machine::MemoryKind;

void* new_memory(size_t bytes, MemoryKind kind, const void* caller) {
    const AllocationPtr allocation = allocate(bytes, kind, caller);
    log(Module::Runtime, Level::Debug, "allocated {} bytes at {}", bytes, fmt::ptr(allocation->data));
    return allocation->data;
}

aclError allocate_into(const HostOperation& call, void** address, size_t bytes, MemoryKind kind) {
    return acl_call(call.name, [&] {
        void*& result = required(address, "the pointer to the address");
        if (bytes == 0) refuse(ACL_ERROR_INVALID_PARAM, "the size is 0");
        warn_in_host_function("allocates memory");
        if (kind == MemoryKind::Device) current_context();
        result = new_memory(bytes, kind, call.caller);
    });
}

void free_memory(const HostOperation& call, void* address, MemoryKind kind) {
    constexpr std::array kAllocators = {"aclrtMalloc", "GmAlloc", "aclrtMallocHost"};
    if (address == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "the address is null");
    const AllocationPtr allocation = machine::find_allocation(address);
    if (!allocation || allocation->data != address || allocation->kind != kind) {
        refuse(ACL_ERROR_RT_PARAM_INVALID, "{} is not an address that {} returned", address,
               kAllocators.at(static_cast<size_t>(kind)));
    }
    if (allocation->freed) refuse(ACL_ERROR_RT_PARAM_INVALID, "{} has been freed already", address);
    warn_in_host_function("frees memory");
    settle_streams();
    hccl::check_against_queued_calls(call, allocation->data, allocation->bytes, true);
    machine::observers().tell(machine::Freeing{call, *allocation});
    machine::release(allocation, call.caller);
}

// One side of a transfer. It keeps its allocation mapped until the transfer has run.
struct Side {
    char* data = nullptr;
    size_t pitch = 0;
    AllocationPtr allocation;

    bool is_pageable() const { return data != nullptr && !allocation; }
    bool is_pinned() const { return allocation && allocation->kind == MemoryKind::Pinned; }
    bool is_on_device() const { return allocation && !is_pinned(); }
};

Side side_of(const void* address, size_t pitch, size_t width, size_t height, const char* name) {
    if (address == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "{} is null", name);
    size_t bytes = 0;
    if (__builtin_mul_overflow(pitch, height - 1, &bytes) || __builtin_add_overflow(bytes, width, &bytes)) {
        refuse(ACL_ERROR_INVALID_PARAM, "the size of {} overflows", name);
    }
    Side side{static_cast<char*>(const_cast<void*>(address)), pitch, machine::find_allocation(address)};
    if (!side.allocation) {
        if (!machine::is_mapped(side.data) || !machine::is_mapped(side.data + bytes - 1)) {
            refuse(ACL_ERROR_RT_PARAM_INVALID, "the {} bytes of {} at {} are not memory of this program", bytes, name,
                   address);
        }
    } else if (side.allocation->freed) {
        refuse(ACL_ERROR_RT_PARAM_INVALID, "{} at {} has been freed", name, address);
    } else if (!side.allocation->holds(address, bytes)) {
        refuse(ACL_ERROR_RT_PARAM_INVALID, "{} takes {} bytes from offset {} of a {}-byte buffer", name, bytes,
               side.data - side.allocation->data, side.allocation->bytes);
    } else {
        require_mapped(side.data, bytes, name);
    }
    return side;
}

// A copy, or without a source a fill.
struct Transfer {
    HostOperation call;
    Side dst;
    Side src;
    size_t width;
    size_t height = 1;
    int fill = 0;

    void run() const {
        for (size_t row = 0; row < height; ++row) {
            char* const to = dst.data + row * dst.pitch;
            const char* const from = src.data != nullptr ? src.data + row * src.pitch : nullptr;
            if (call.stream == nullptr) {
                hccl::check_against_queued_calls(call, to, width, true);
                hccl::check_against_queued_calls(call, from, width, false);
            }
            machine::observers().tell(
                machine::HostCopy{call, {dst.allocation.get(), to}, {src.allocation.get(), from}, width});
            if (from != nullptr)
                std::memmove(to, from, width);
            else
                std::memset(to, fill, width);
        }
    }

    void run_now() const {
        refuse_if_unsafe();
        settle_streams();
        run();
    }

    void submit(aclrtStream handle) {
        const std::shared_ptr<Stream> stream = stream_for_task(handle);
        if (!stream->is_captured) return submit_to(*stream);
        if (dst.is_pageable() || src.is_pageable())
            refuse(ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC, "a captured copy needs host memory from aclrtMallocHost");
        capture_task(*stream, call.name, [transfer = *this](Stream& on) { Transfer(transfer).replay_on(on); });
    }

    // A capture keeps addresses, and not the bytes.
    void replay_on(Stream& stream) {
        for (const Side* side : {&dst, &src}) {
            if (!side->allocation || !side->allocation->freed) continue;
            report_misuse(
                Finding{Kind::UseAfterFree, machine::place_of_call(call.caller),
                        fmt::format("this captured {} {} a {}-byte buffer that is freed before the model runs",
                                    call.name, side == &dst ? "writes" : "reads", side->allocation->bytes),
                        "keep the memory that captured tasks use until aclmdlRIDestroy"}
                    .with_note(machine::place_of_call(side->allocation->freed_by), "freed here"));
        }
        submit_to(stream);
    }

    void submit_to(Stream& stream) {
        call.stream = stream.handle;
        call.ticket = stream.submit([transfer = *this](uint64_t ticket) mutable {
            transfer.call.ticket = ticket;
            transfer.run();
        });
        // Documented: with memory that is not pinned, the call returns only when the copy is done.
        if (dst.is_pageable() || src.is_pageable()) stream.synchronize(call.ticket);
        for (const Side* side : {&dst, &src}) {
            if (!side->is_pinned() || (height != 1 && side->pitch != width)) continue;
            machine::observers().tell(machine::PinnedInFlight{call, side->data, width * height, side == &dst});
        }
    }
};

void check_fits(size_t count, size_t room, const char* room_name) {
    if (count > room) refuse(ACL_ERROR_RT_PARAM_INVALID, "{} bytes do not fit {}, which is {}", count, room_name, room);
}

Transfer copy_of(const HostOperation& call, void* dst, size_t dst_pitch, const void* src, size_t src_pitch,
                 size_t width, size_t height, aclrtMemcpyKind kind) {
    if (kind > ACL_MEMCPY_INTER_DEVICE_TO_DEVICE)
        refuse(ACL_ERROR_INVALID_PARAM, "{} is not a kind of copy", static_cast<int>(kind));
    Transfer copy{call, side_of(dst, dst_pitch, width, height, "dst"), side_of(src, src_pitch, width, height, "src"),
                  width, height};
    if (copy.dst.is_on_device() && copy.src.is_on_device()) {
        // The reference's examples grant one direction or both, so either will do.
        const machine::Device& to = *copy.dst.allocation->device;
        const machine::Device& from = *copy.src.allocation->device;
        if (!machine::may_reach(to, from) && !machine::may_reach(from, to)) {
            refuse(ACL_ERROR_RT_PARAM_INVALID,
                   "src is on device {} and dst on device {}: call aclrtDeviceEnablePeerAccess first", from.id, to.id);
        }
    }
    return copy;
}

Transfer plane_of(const HostOperation& call, void* dst, size_t dst_pitch, const void* src, size_t src_pitch,
                  size_t width, size_t height, aclrtMemcpyKind kind, bool may_stay_on_device) {
    if (kind != ACL_MEMCPY_HOST_TO_DEVICE && kind != ACL_MEMCPY_DEVICE_TO_HOST &&
        (kind != ACL_MEMCPY_DEVICE_TO_DEVICE || !may_stay_on_device)) {
        refuse(ACL_ERROR_INVALID_PARAM, "the kind of copy is {}; on this chip it takes HOST_TO_DEVICE{}",
               static_cast<int>(kind),
               may_stay_on_device ? ", DEVICE_TO_HOST or DEVICE_TO_DEVICE" : " or DEVICE_TO_HOST");
    }
    if (width == 0 || height == 0) refuse(ACL_ERROR_INVALID_PARAM, "the width and the height must not be 0");
    check_fits(width, dst_pitch, "dpitch");
    check_fits(width, src_pitch, "spitch");
    return copy_of(call, dst, dst_pitch, src, src_pitch, width, height, kind);
}

// Documented: a synchronous copy ignores its kind, and an asynchronous one follows it.
void submit_copy(Transfer transfer, aclrtMemcpyKind kind, aclrtStream stream) {
    if (kind == ACL_MEMCPY_HOST_TO_HOST)
        refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "a stream cannot copy within the host");
    const bool to_device = kind != ACL_MEMCPY_DEVICE_TO_HOST;
    const bool from_device = kind != ACL_MEMCPY_HOST_TO_DEVICE && kind != ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE;
    if (kind != ACL_MEMCPY_DEFAULT &&
        (to_device != transfer.dst.is_on_device() || from_device != transfer.src.is_on_device())) {
        const auto where = [](const Side& side) { return side.is_on_device() ? "device" : "host"; };
        refuse(ACL_ERROR_RT_PARAM_INVALID, "the kind of copy does not match: src is on the {} and dst on the {}",
               where(transfer.src), where(transfer.dst));
    }
    transfer.submit(stream);
}

Transfer fill_of(const HostOperation& call, void* address, size_t room, int32_t value, size_t count) {
    check_fits(count, room, "maxCount");
    const Side filled = side_of(address, 0, count, 1, "the address");
    if (filled.is_pageable()) {
        report_misuse(
            fmt::format("{} is given host memory that ACL did not allocate, for which its effect is undefined",
                        call.name),
            "use memset, or allocate with aclrtMallocHost");
    }
    return {call, filled, {}, count, 1, value};
}

// GmAlloc and GmFree return no status.
template <class Body>
void or_stop(const char* call, Site site, Body body) {
    try {
        body();
    } catch (const Refusal& refusal) {
        machine::stop({Kind::HostMisuse, machine::place_of(site), fmt::format("{}: {}", call, refusal.cause)});
    }
}

}  // namespace

AllocationPtr allocate(size_t bytes, MemoryKind kind, const void* caller) {
    return allocate_on(current_device(), bytes, kind, caller);
}

AllocationPtr allocate_on(machine::Device& device, size_t bytes, MemoryKind kind, const void* caller) {
    try {
        return kind == MemoryKind::Pinned ? machine::add_allocation(bytes, kind, nullptr, caller)
                                          : device.allocate(bytes, kind, caller);
    } catch (const machine::OutOfMemory& failure) {
        refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "{}", failure.what());
    }
}

void copy_now(void* to, const void* from, size_t bytes, const char* call, const void* caller) {
    if (bytes == 0) return;
    if (machine::observers().hears<machine::HostCopy>()) {
        const AllocationPtr dst = machine::find_allocation(to);
        const AllocationPtr src = machine::find_allocation(from);
        machine::observers().tell(machine::HostCopy{{call, caller, nullptr, 0},
                                                    {dst.get(), static_cast<const char*>(to)},
                                                    {src.get(), static_cast<const char*>(from)},
                                                    bytes});
    }
    std::memcpy(to, from, bytes);
}

}  // namespace toprope::runtime

using namespace toprope;
using namespace toprope::runtime;

void* toprope::abi::allocate_global(size_t bytes, Site site) {
    const void* const caller = __builtin_return_address(0);
    void* address = nullptr;
    or_stop("GmAlloc", site, [&] { address = new_memory(bytes, MemoryKind::Shared, caller); });
    return address;
}

void toprope::abi::free_global(void* address, Site site) {
    const HostOperation call{"GmFree", __builtin_return_address(0), nullptr, 0};
    if (address != nullptr) or_stop(call.name, site, [&] { free_memory(call, address, MemoryKind::Shared); });
}

// The policies choose page sizes on the chip.
aclError aclrtMalloc(void** address, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
    return allocate_into(TOPROPE_THIS_CALL, address, bytes, MemoryKind::Device);
}

aclError aclrtMallocAlign32(void** address, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
    return allocate_into(TOPROPE_THIS_CALL, address, bytes, MemoryKind::Device);
}

aclError aclrtMallocCached(void** address, size_t bytes, aclrtMemMallocPolicy policy) {
    if (policy <= ACL_MEM_MALLOC_NORMAL_ONLY || policy == ACL_MEM_MALLOC_HUGE1G_ONLY ||
        policy > ACL_MEM_MALLOC_HUGE1G_ONLY_P2P)
        return allocate_into(TOPROPE_THIS_CALL, address, bytes, MemoryKind::Device);
    return acl_call(__func__, [] { refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "it takes no P2P policy"); });
}

aclError aclrtMallocHost(void** address, size_t bytes) {
    return allocate_into(TOPROPE_THIS_CALL, address, bytes, MemoryKind::Pinned);
}

aclError aclrtFree(void* address) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] { free_memory(call, address, MemoryKind::Device); });
}

aclError aclrtFreeHost(void* address) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] { free_memory(call, address, MemoryKind::Pinned); });
}

aclError aclrtGetMemInfo(aclrtMemAttr /*attribute*/, size_t* free, size_t* total) {
    return acl_call(__func__, [&] {
        const machine::Device& device = current_context()->device;
        required(total, "total") = device.chip.memory_bytes;
        required(free, "free") = device.chip.memory_bytes - device.bytes_in_use();
    });
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] {
        check_fits(count, destMax, "destMax");
        if (count != 0) copy_of(call, dst, 0, src, 0, count, 1, kind).run_now();
    });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] {
        check_fits(count, destMax, "destMax");
        if (count != 0) submit_copy(copy_of(call, dst, 0, src, 0, count, 1, kind), kind, stream);
    });
}

aclError aclrtMemcpy2d(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] {
        plane_of(call, dst, dstPitch, src, srcPitch, width, height, kind, false).run_now();
    });
}

aclError aclrtMemcpy2dAsync(void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] {
        constexpr size_t kMostWidth = 5'000'000;
        constexpr size_t kMostHeight = size_t{5} << 20U;
        if (width > kMostWidth || height > kMostHeight) {
            refuse(ACL_ERROR_INVALID_PARAM, "the width and the height are {} and {}; the most are {} and {}", width,
                   height, kMostWidth, kMostHeight);
        }
        const bool may_stay_on_device = current_device().chip.architecture->has_full_stream_calls;
        submit_copy(plane_of(call, dst, dstPitch, src, srcPitch, width, height, kind, may_stay_on_device), kind,
                    stream);
    });
}

aclError aclrtMemset(void* address, size_t maxCount, int32_t value, size_t count) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] {
        if (count != 0) fill_of(call, address, maxCount, value, count).run_now();
    });
}

aclError aclrtMemsetAsync(void* address, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
    return acl_call(__func__, [&, call = TOPROPE_THIS_CALL] {
        if (count != 0) fill_of(call, address, maxCount, value, count).submit(stream);
    });
}
