#include "runtime/host_function.h"

#include <utility>

#include "runtime/stream_workers.h"

namespace toprope::runtime {
namespace {

thread_local const void* calling_stream = nullptr;

}  // namespace

bool warn_in_host_function(const char* action) {
    if (calling_stream == nullptr) return false;
    report_misuse(fmt::format("a host function {}, which can fail or deadlock with a real device", action),
                  "let the function only signal another thread, which makes the call", Severity::Warning);
    return true;
}

void refuse_in_host_function(const Stream* awaited) {
    if (calling_stream != nullptr && (awaited == nullptr || awaited->handle == calling_stream))
        refuse(ACL_ERROR_RT_PARAM_INVALID, "a host function waits for its own stream, which waits for the function");
    warn_in_host_function("waits for a stream");
}

void run_host_function(const void* stream, aclrtHostFunc function, void* argument) {
    const stream_workers::Absence absence;
    const void* const outer = std::exchange(calling_stream, stream);
    function(argument);
    calling_stream = outer;
}

}  // namespace toprope::runtime
