#include "runtime/refusals.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "acl/acl_rt_compile.h"
#include "aclnn/acl_meta.h"
#include "base/python_lines.h"
#include "base/text.h"
#include "check/checker.h"
#include "machine/report.h"

namespace toprope::runtime {
namespace {

// Nothing for a status that a correct program may get, and act on.
std::optional<Severity> severity_of(std::string_view call, const Refusal& refusal) {
    // A graph's getters tell by their status whether there is such an attribute, input or output.
    if (call.starts_with("Get") || call.starts_with("TryGet")) return std::nullopt;
    switch (refusal.status) {
        // Documented: a program may ignore a repeated aclInit.
        case ACL_ERROR_REPEAT_INITIALIZE:
        case ACL_ERROR_REPEAT_FINALIZE:
        case ACL_ERROR_RT_EVENT_NOT_COMPLETE:
        case ACL_ERROR_RT_STREAM_SYNC_TIMEOUT:
        case ACL_ERROR_RT_EVENT_SYNC_TIMEOUT:
        case ACL_ERROR_RT_AICORE_EXCEPTION:  // the fault is a finding already
        case ACL_ERROR_RT_MEMORY_ALLOCATION:
        case ACL_ERROR_BAD_ALLOC: return std::nullopt;

        case ACL_ERROR_RT_CONTEXT_NULL:
            // This is how a library asks whether the thread has a device yet.
            if (is_one_of(call, {"aclrtGetDevice", "aclrtGetCurrentContext"})) return std::nullopt;
            // The device has been released already, which is what the program wants.
            if (call.starts_with("aclrtResetDevice")) return Severity::Warning;
            break;
        // These depend on the machine or on its files. If the program goes on regardless, a later call is refused.
        case ACL_ERROR_RT_INVALID_DEVICEID:
        case ACL_ERROR_RT_INTERNAL_ERROR:
        case ACL_ERROR_INVALID_FILE:
        case ACL_ERROR_WRITE_FILE:
        case ACL_ERROR_RTC_COMPILATION: return Severity::Warning;
        default: break;
    }
    // Programs release null as they would with free(), and nothing comes of it.
    const bool releases = call.starts_with("aclrtFree") || call.find("Destroy") != std::string_view::npos;
    return releases && refusal.cause.ends_with("is null") ? Severity::Warning : Severity::Error;
}

struct Deferred {
    std::thread::id thread;
    std::string call;
    Finding finding;
};

struct Waiting {
    std::atomic<bool> is_on{false};
    std::mutex mutex;
    std::vector<Deferred> refusals;
};

Waiting& waiting() {
    static auto* const instance = new Waiting;
    return *instance;
}

thread_local bool is_last_deferred = false;

}  // namespace

void report_refusal(const char* call, const Refusal& refusal) {
    is_last_deferred = false;
    const std::optional<Severity> severity = check::Checker::is_on() ? severity_of(call, refusal) : std::nullopt;
    if (!severity) return;
    // PyTorch tries an operator in this way. An extension that goes on regardless is refused in the second phase.
    if (waiting().is_on && std::string_view(call).ends_with("GetWorkspaceSize")) return;
    const bool is_missing = refusal.cause.find("not implemented") != std::string::npos;
    Finding finding{is_missing ? Kind::Unimplemented : Kind::HostMisuse, machine::calling_host_place(),
                    fmt::format("{} fails with {}: {}", call, refusal.status, refusal.cause)};
    finding.severity = *severity;
    if (!waiting().is_on) return machine::report(finding);
    const std::scoped_lock lock(waiting().mutex);
    waiting().refusals.push_back({std::this_thread::get_id(), call, std::move(finding)});
    is_last_deferred = true;
}

void report_misuse(const Finding& finding) {
    if (check::Checker::is_on()) machine::report(finding);
}

void report_misuse(std::string message, std::string remedy, Severity severity) {
    if (!check::Checker::is_on()) return;
    machine::report(
        {Kind::HostMisuse, machine::calling_host_place(), std::move(message), std::move(remedy), {}, severity});
}

void defer_refusals() {
    if (!waiting().is_on.exchange(true)) std::atexit(report_deferred_refusals);
}

void forget_deferred_refusal() {
    if (!std::exchange(is_last_deferred, false)) return;
    const std::scoped_lock lock(waiting().mutex);
    std::vector<Deferred>& all = waiting().refusals;
    const auto last = std::ranges::find(all.rbegin(), all.rend(), std::this_thread::get_id(), &Deferred::thread);
    if (last != all.rend()) all.erase(std::next(last).base());
}

void report_deferred_refusals() {
    const std::scoped_lock lock(waiting().mutex);
    for (const Deferred& deferred : std::exchange(waiting().refusals, {})) machine::report(deferred.finding);
}

}  // namespace toprope::runtime

// For pyACL, which returns statuses as C does.
extern "C" ACL_FUNC_VISIBILITY void topropeReportRefusal(const char* call) {
    using namespace toprope::runtime;
    const std::scoped_lock lock(waiting().mutex);
    is_last_deferred = false;
    std::erase_if(waiting().refusals, [&](Deferred& deferred) {
        if (deferred.thread != std::this_thread::get_id() || deferred.call != call) return false;
        toprope::machine::report(deferred.finding);
        return true;
    });
}
