#include "runtime/status.h"

#include <utility>

namespace toprope::runtime {
namespace {

// A program that never asks must not grow without end.
constexpr size_t kMostKeptBytes = 4096;

thread_local std::string recent_messages;
thread_local aclError last_error = ACL_SUCCESS;

}  // namespace

aclError record_failure(const char* call, const Refusal& refusal) {
    const std::string message = fmt::format("{} failed with {}: {}", call, refusal.status, refusal.cause);
    log(Module::Acl, Level::Error, "{}", message);
    if (recent_messages.size() > kMostKeptBytes) recent_messages.clear();
    recent_messages += (recent_messages.empty() ? "" : "\n") + message;
    last_error = refusal.status;
    report_refusal(call, refusal);
    return refusal.status;
}

}  // namespace toprope::runtime

const char* aclGetRecentErrMsg() {
    thread_local std::string last_message;
    last_message = std::exchange(toprope::runtime::recent_messages, {});
    toprope::runtime::forget_deferred_refusal();
    return last_message.empty() ? nullptr : last_message.c_str();
}

aclError aclrtPeekAtLastError(aclrtLastErrLevel /*level*/) { return toprope::runtime::last_error; }

aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) {
    return std::exchange(toprope::runtime::last_error, ACL_SUCCESS);
}
