#include "runtime/launch.h"

#include "base/journal.h"
#include "base/symbolize.h"
#include "machine/core.h"
#include "machine/grid/launch_spec.h"
#include "machine/report.h"
#include "runtime/caller.h"
#include "runtime/capture.h"
#include "runtime/context.h"

namespace toprope::runtime {
namespace {

constexpr int64_t kMostBlocks = 65535;

std::atomic<abi::KernelShape> cpu_mode_shape{{0, 0}};
std::atomic<bool> has_cube_code{false};
std::atomic<uint64_t> cpu_mode_tiling_key{0};

struct Counter {
    std::mutex mutex;
    LaunchCounts counts;
};

Counter& counter() {
    static auto* const instance = new Counter;
    return *instance;
}

void count_launch(std::string_view kernel) {
    const std::scoped_lock lock(counter().mutex);
    LaunchCounts& counts = counter().counts;
    const auto found = counts.find(kernel);
    ++(found != counts.end() ? found->second : counts[std::string(kernel)]);
}

void check_blocks(const abi::LaunchRequest& request) {
    if (request.blocks < 1 || request.blocks > kMostBlocks) {
        refuse(ACL_ERROR_RT_PARAM_INVALID, "the number of blocks is {}, and must be 1 to {}", request.blocks,
               kMostBlocks);
    }
}

void submit(Stream& stream, machine::LaunchSpec given) {
    count_launch(given.name);
    journal_count(&Tally::submitted_launches);
    given.stream = stream.handle;
    given.saturates = stream.saturates;
    stream.submit([spec = std::move(given)](uint64_t ticket) mutable {
        spec.ticket = ticket;
        machine::run_launch(spec);
        journal_count(&Tally::ended_launches);
    });
}

void run_in_cpu_mode(const abi::LaunchRequest& request) {
    check_blocks(request);
    // With <<<>>>, a program built for CPU mode may still use ACL. What it put on the stream comes first.
    const std::shared_ptr<Stream> stream = streams().find(request.stream);
    if (stream) stream->synchronize(stream->last_ticket());
    settle_streams();
    machine::LaunchSpec spec(request, current_device(), true);
    // Documented: the default is MIX_MODE. Assumed: a program without cube work wants one vector core for each block.
    const abi::KernelShape chosen = cpu_mode_shape;
    spec.shape = chosen.is_declared() ? chosen : has_cube_code ? abi::KernelShape{1, 2} : spec.shape;
    spec.tiling_key = cpu_mode_tiling_key;
    const machine::HostWait waiting;
    journal_count(&Tally::submitted_launches);
    machine::run_launch(spec);
    journal_count(&Tally::ended_launches);
    machine::flush_output();
}

}  // namespace

LaunchCounts launch_counts() {
    const std::scoped_lock lock(counter().mutex);
    return counter().counts;
}

void submit_launch(const abi::LaunchRequest& request) { submit_launch(request, *stream_for_task(request.stream)); }

void submit_launch(const abi::LaunchRequest& request, Stream& stream) {
    check_blocks(request);
    log(Module::Runtime, Level::Info, "launching {} with {} blocks on stream {}", request.entry.name, request.blocks,
        stream.id);
    machine::LaunchSpec spec(request, stream.device, false);
    if (spec.caller != nullptr) spec.caller = host_caller(spec.caller);
    if (stream.is_captured) return capture_task(stream, spec.name, [spec](Stream& on) { submit(on, spec); });
    submit(stream, std::move(spec));
}

}  // namespace toprope::runtime

namespace toprope::abi {

void set_cpu_mode_shape(KernelShape shape) { runtime::cpu_mode_shape = shape; }

bool note_cube_code() { return runtime::has_cube_code = true; }

void set_cpu_mode_tiling_key(uint64_t key) { runtime::cpu_mode_tiling_key = key; }

// Few programs look at what a launch returns, and <<<>>> returns nothing, so a launch that cannot start is a fault.
int launch(const LaunchRequest& request) {
    if (machine::running_core != nullptr) {
        machine::fault(*machine::running_core, Kind::HostMisuse, request.site,
                       "a kernel launches another; only the host can");
    }
    try {
        if (request.cpu_mode)
            runtime::run_in_cpu_mode(request);
        else
            runtime::submit_launch(request);
        return ACL_SUCCESS;
    } catch (const runtime::Refusal& refusal) {
        machine::fail(
            {refusal.status == ACL_ERROR_RT_PARAM_INVALID ? Kind::BadParameter : Kind::HostMisuse,
             request.caller != nullptr ? machine::place_of_call(request.caller) : machine::place_of(request.site),
             fmt::format("{} cannot be launched: {}", request.entry.name, refusal.cause)});
        return refusal.status;
    }
}

}  // namespace toprope::abi
