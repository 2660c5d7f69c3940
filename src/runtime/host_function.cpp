#include "runtime/host_function.h"

#include <utility>

#include "machine/gate/events.h"
#include "runtime/capture.h"
#include "runtime/context.h"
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

}  // namespace toprope::runtime

using namespace toprope;
using namespace toprope::runtime;

aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc function, void* argument) {
    return acl_call(__func__, [&] {
        if (function == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "the function is null");
        const std::shared_ptr<Stream> found = stream_for_task(stream);
        const auto submit = [function, argument](Stream& on) {
            on.submit([function, argument, handle = on.handle](uint64_t ticket) {
                machine::observers().tell(machine::HostSynchronised{handle, ticket - 1});
                const stream_workers::Absence absence;
                const void* const outer = std::exchange(calling_stream, handle);
                function(argument);
                calling_stream = outer;
            });
        };
        if (found->is_captured) return capture_task(*found, "aclrtLaunchHostFunc", submit);
        submit(*found);
    });
}
