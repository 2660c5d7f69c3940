// The calls of toprope/abi/embedding.h.
#include "toprope/abi/embedding.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/exit_status.h"
#include "base/files.h"
#include "base/finding_json.h"
#include "base/journal.h"
#include "base/text.h"
#include "check/checker.h"
#include "check/races/last_stores.h"
#include "machine/report.h"
#include "machine/settings.h"
#include "profile/profiler.h"
#include "runtime/caller.h"
#include "runtime/hccl/memory_use.h"
#include "runtime/launch.h"
#include "runtime/memory.h"
#include "runtime/refusals.h"
#include "runtime/stream.h"
#include "toprope/abi/framework.h"

namespace toprope::runtime {
namespace {

using machine::AllocationPtr;

thread_local std::string handed_out;

const char* hand_out(const std::vector<Finding>& findings) {
    if (findings.empty()) return nullptr;
    auto list = nlohmann::ordered_json::array();
    for (const Finding& finding : findings) {
        list.push_back(to_json(finding));
        list.back()["text"] = render(finding);
    }
    handed_out = json_text(list, -1);
    return handed_out.c_str();
}

void tell_of_copy(machine::HostBytes dst, machine::HostBytes src, size_t bytes, const void* caller) {
    const machine::HostOperation copy{"copy", caller, nullptr, 0};
    hccl::check_against_queued_calls(copy, dst.data, bytes, true);
    hccl::check_against_queued_calls(copy, src.data, bytes, false);
    machine::observers().tell(machine::HostCopy{copy, dst, src, bytes});
}

// The file that the profiler appends to, or none.
std::string& profile_path() {
    static auto* const path = new std::string(environment(kProfileVariable));
    return *path;
}

// Mapping memory costs more than a small kernel, so buffers are used again. Sizes match exactly, to keep the bounds.
class SpareBuffers {
public:
    AllocationPtr take(size_t bytes, machine::Device& device) {
        const auto found = std::ranges::find_if(
            spare_, [&](const AllocationPtr& spare) { return spare->bytes == bytes && spare->device == &device; });
        if (found != spare_.end()) {
            AllocationPtr buffer = *found;
            spare_.erase(found);
            spare_bytes_ -= bytes;
            return buffer;
        }
        return allocate_on(device, bytes, machine::MemoryKind::Device, nullptr);
    }

    void give_back(AllocationPtr buffer) {
        spare_bytes_ += buffer->bytes;
        spare_.push_back(std::move(buffer));
        while (spare_.size() > kMostBuffers || spare_bytes_ > kMostBytes) {
            spare_bytes_ -= spare_.front()->bytes;
            machine::release(spare_.front(), nullptr);
            spare_.pop_front();
        }
    }

private:
    static constexpr size_t kMostBuffers = 32;
    static constexpr size_t kMostBytes = size_t{256} << 20U;

    std::deque<AllocationPtr> spare_;
    size_t spare_bytes_ = 0;
};

// Calls take turns, so that each gets its own findings.
struct Calls {
    std::mutex mutex;
    SpareBuffers buffers;
    std::shared_ptr<Stream> stream = std::make_shared<Stream>(nullptr, machine::device(0), false);

    Calls() { streams().add(stream->handle, stream); }
};

Calls& calls() {
    static auto* const instance = new Calls;
    return *instance;
}

// The device's copies of a call's arrays. Arrays that overlap on the host share a buffer, and so overlap there too.
class DeviceCopies {
public:
    DeviceCopies(machine::Device& device, const void* caller) : device_(device), caller_(caller) {}
    DeviceCopies(const DeviceCopies&) = delete;
    DeviceCopies& operator=(const DeviceCopies&) = delete;
    ~DeviceCopies() {
        for (AllocationPtr& buffer : buffers_) calls().buffers.give_back(std::move(buffer));
    }

    void upload(std::span<const topropeHostArray> arrays, const abi::KernelEntry& entry, char* arguments) {
        for (const topropeHostArray& array : arrays) copies_.push_back({array});
        std::ranges::sort(copies_, {}, [](const Copy& copy) { return copy.host.data; });
        for (auto copy = copies_.begin(); copy != copies_.end();) {
            const char* const begin = copy->host.data;
            const char* end = begin + copy->host.bytes;
            auto after = copy + 1;
            for (; after != copies_.end() && after->host.data < end; ++after)
                end = std::max<const char*>(end, after->host.data + after->host.bytes);
            machine::Allocation& buffer =
                *buffers_.emplace_back(calls().buffers.take(static_cast<size_t>(end - begin), device_));
            if (buffer.bytes != 0) {
                tell_of_copy({&buffer, buffer.data}, {nullptr, begin}, buffer.bytes, caller_);
                std::memcpy(buffer.data, begin, buffer.bytes);
            }
            for (; copy != after; ++copy) {
                copy->buffer = &buffer;
                copy->data = buffer.data + (copy->host.data - begin);
                std::memcpy(arguments + entry.parameters[copy->host.parameter].offset,
                            static_cast<const void*>(&copy->data), sizeof copy->data);
            }
        }
    }

    void download(const char* kernel) const {
        for (const Copy& copy : copies_) {
            if (copy.host.is_writable == 0 || copy.host.bytes == 0) continue;
            tell_of_copy({nullptr, copy.host.data}, {copy.buffer, copy.data}, copy.host.bytes, caller_);
            std::memcpy(copy.host.data, copy.data, copy.host.bytes);
        }
        for (const Copy& copy : copies_) {
            if (copy.host.is_writable != 0 || copy.host.bytes == 0 ||
                std::memcmp(copy.host.data, copy.data, copy.host.bytes) == 0)
                continue;
            machine::report(
                {Kind::HostMisuse, machine::python_line(),
                 fmt::format("{} writes to argument {}, which is read-only", kernel, copy.host.parameter + 1),
                 "pass an array that can be written"});
        }
    }

private:
    struct Copy {
        topropeHostArray host;
        machine::Allocation* buffer = nullptr;
        char* data = nullptr;
    };

    machine::Device& device_;
    const void* caller_;
    std::vector<Copy> copies_;
    std::vector<AllocationPtr> buffers_;
};

void call(abi::LaunchRequest request, std::span<const topropeHostArray> arrays) {
    const std::shared_ptr<Stream> stream = request.stream == nullptr ? calls().stream : streams().get(request.stream);
    std::string arguments(request.arguments, request.entry.argument_bytes);
    DeviceCopies copies(stream->device, request.caller);
    copies.upload(arrays, request.entry, arguments.data());
    request.arguments = arguments.data();
    submit_launch(request, *stream);
    stream->synchronize(stream->last_ticket());
    // What a kernel that was cut short has stored varies from run to run, so the arrays are left as they were.
    if (!machine::holds_fault()) copies.download(request.entry.name);
}

}  // namespace
}  // namespace toprope::runtime

using namespace toprope;
using namespace toprope::runtime;

void topropeHoldFindings() {
    machine::hold_findings();
    defer_refusals();
}

const char* topropeTakeFindings() {
    report_deferred_refusals();
    return hand_out(machine::take_findings());
}

const char* topropeTakeErrors() {
    report_deferred_refusals();
    handed_out.clear();
    for (const Finding& finding : machine::take_findings()) {
        if (finding.severity == Severity::Error)
            handed_out += render(finding);
        else
            fmt::print(stderr, "{}", render(finding));
    }
    return handed_out.empty() ? nullptr : handed_out.c_str();
}

int topropeIsChecking() { return check::Checker::is_on() ? 1 : 0; }

void topropeSetChecking(int on) {
    topropeRunQueuedTasks();
    const std::scoped_lock lock(calls().mutex);
    for (const std::shared_ptr<Stream>& stream : streams().all()) stream->synchronize(stream->last_ticket());
    check::Checker::switch_to(on != 0);
}

void topropeProfileTo(const char* path) {
    topropeRunQueuedTasks();
    const std::scoped_lock lock(calls().mutex);
    for (const std::shared_ptr<Stream>& stream : streams().all()) stream->synchronize(stream->last_ticket());
    profile::record_to(path);
    profile_path() = path;
}

void topropeRanOnCpu(const char* name) {
    const std::string& path = profile_path();
    if (!path.empty() && !append_to_file(path, json_text({{"cpu_operator", name}}, -1) + "\n"))
        machine::exit_with(kExitSystemError, fmt::format("cannot write the profile to {}", path));
}

void topropeSetSeed(int64_t seed) {
    machine::set_seed(seed < 0 ? machine::Seed() : static_cast<uint32_t>(seed));
    for (uint32_t id = 0; id < machine::settings().devices; ++id) machine::device(id).restart_garbage();
}

void topropeHostCopied(void* dst, const void* src, size_t bytes) {
    if (!machine::observers().hears<machine::HostCopy>() || bytes == 0) return;
    const AllocationPtr to = machine::find_allocation(dst);
    const AllocationPtr from = machine::find_allocation(src);
    tell_of_copy({to.get(), static_cast<const char*>(dst)}, {from.get(), static_cast<const char*>(src)}, bytes,
                 TOPROPE_CALLER);
}

void topropeHostRead(const void* src, size_t bytes) {
    const AllocationPtr from = check::Checker::is_on() && bytes != 0 ? machine::find_allocation(src) : nullptr;
    if (!from || from->freed) return;
    const machine::HostOperation read{"an operator", TOPROPE_CALLER, nullptr, 0};
    hccl::check_against_queued_calls(read, src, bytes, false);
    check::Checker::note_read(read, {from.get(), static_cast<const char*>(src)}, bytes);
}

const char* topropeLaunchCounts() {
    topropeRunQueuedTasks();
    return (handed_out = json_text(launch_counts(), -1)).c_str();
}

const char* topropeTakeStores() { return (handed_out = check::take_stores()).c_str(); }

const char* topropeCall(const void* entry, const char* arguments, int64_t blocks, uint64_t dynamic_ub_bytes,
                        aclrtStream stream, const topropeHostArray* arrays, uint32_t array_count) {
    const auto& kernel = *static_cast<const toprope::abi::KernelEntry*>(entry);
    const void* const caller = TOPROPE_CALLER;
    const std::scoped_lock lock(calls().mutex);
    try {
        call({kernel, arguments, blocks, dynamic_ub_bytes, stream, Site(), false, caller}, {arrays, array_count});
    } catch (const Refusal& refusal) {
        machine::fail({refusal.status == ACL_ERROR_RT_PARAM_INVALID ? Kind::BadParameter : Kind::HostMisuse,
                       machine::python_line(), fmt::format("{} cannot be launched: {}", kernel.name, refusal.cause)});
    }
    return topropeTakeFindings();
}
