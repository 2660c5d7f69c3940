// ACL's calls on streams.
#include "machine/gate/events.h"
#include "runtime/capture.h"
#include "runtime/context.h"

using namespace toprope;
using namespace toprope::runtime;

aclError aclrtCreateStream(aclrtStream* stream) {
    return acl_call(__func__, [&] {
        aclrtStream& result = required(stream, "stream");
        const std::shared_ptr<Context> context = current_context();
        const auto created = std::make_shared<Stream>(context->handle, context->device, false);
        streams().add(created->handle, created);
        result = created->handle;
    });
}

// Priorities and flags only tune the chip's scheduler.
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t /*flags*/) {
    return aclrtCreateStream(stream);
}

aclError aclrtDestroyStream(aclrtStream stream) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Stream> found = streams().get(stream);
        if (found->is_default)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "a default stream goes with its context, and cannot be destroyed alone");
        refuse_if_captured(*found);
        destroy_stream(*found);
    });
}

// Its tasks still finish: a kernel that is cut short would leave results that vary from run to run.
aclError aclrtDestroyStreamForce(aclrtStream stream) { return aclrtDestroyStream(stream); }

// A fault ends the program in either mode.
aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
    return acl_call(__func__, [&] {
        stream_named(stream);
        if (mode > ACL_STOP_ON_FAILURE) refuse(ACL_ERROR_RT_PARAM_INVALID, "the mode is {}; it must be 0 or 1", mode);
    });
}

aclError aclrtStreamGetId(aclrtStream stream, int32_t* id) {
    return acl_call(__func__, [&] { required(id, "streamId") = stream_named(stream)->id; });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Stream> found = stream_named(stream);
        refuse_if_captured(*found);
        const uint64_t ticket = found->last_ticket();
        const bool complete = found->has_finished(ticket) && found->synchronize(ticket);
        required(status, "status") = complete ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Stream> found = stream_named(stream);
        refuse_if_captured(*found);
        found->synchronize(found->last_ticket());
    });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Stream> found = stream_named(stream);
        refuse_if_captured(*found);
        if (!found->synchronize(found->last_ticket(), deadline_in(timeout))) {
            refuse(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "the stream is still busy after {} ms", timeout);
        }
    });
}

aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc function, void* argument) {
    return acl_call(__func__, [&] {
        if (function == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "the function is null");
        const std::shared_ptr<Stream> found = stream_named(stream);
        const auto submit = [function, argument](Stream& on) {
            on.submit([function, argument, handle = on.handle](uint64_t ticket) {
                machine::observers().tell(machine::HostSynchronised{handle, ticket - 1});
                function(argument);
            });
        };
        if (found->is_captured) return capture_task(*found, "aclrtLaunchHostFunc", submit);
        submit(*found);
    });
}
