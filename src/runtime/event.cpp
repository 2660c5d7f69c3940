// Events: a place on a stream that the host, or another stream, can wait for.
#include "runtime/capture.h"
#include "runtime/context.h"

namespace toprope::runtime {
namespace {

struct Record {
    std::shared_ptr<Stream> stream;  // null until the event is recorded
    uint64_t ticket = 0;
    std::shared_ptr<Clock::time_point> time;
    std::optional<CaptureMark> mark{};  // in place of the others, on a stream that is being captured

    void refuse_if_marked() const {
        if (mark)
            refuse(ACL_ERROR_RT_EVENT_CAPTURED,
                   "the event was recorded in a capture, where only streams can wait for it");
    }

    bool is_complete() const {
        refuse_if_marked();
        return !stream || (stream->has_finished(ticket) && stream->synchronize(ticket));
    }
};

class Event {
public:
    explicit Event(bool keeps_time) : is_timed(keeps_time) {}

    Record last_record() {
        const std::scoped_lock lock(mutex_);
        return record_;
    }

    void set(Record record) {
        const std::scoped_lock lock(mutex_);
        record_ = std::move(record);
    }

    const bool is_timed;

private:
    std::mutex mutex_;
    Record record_;
};

Handles<Event>& events() {
    static auto* const table = new Handles<Event>("event", ACL_ERROR_RT_INVALID_HANDLE);
    return *table;
}

void create_event(aclrtEvent* event, uint32_t flags) {
    aclrtEvent& result = required(event, "event");
    current_context();
    result = events().add(std::make_shared<Event>((flags & ACL_EVENT_TIME_LINE) != 0));
}

void synchronize_event(aclrtEvent event, int32_t timeout) {
    const Record record = events().get(event)->last_record();
    record.refuse_if_marked();
    if (record.stream && !record.stream->synchronize(record.ticket, deadline_in(timeout))) {
        refuse(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "the event is not complete after {} ms", timeout);
    }
}

Clock::time_point time_of(aclrtEvent handle, const char* name) {
    const std::shared_ptr<Event> event = events().get(handle);
    const Record record = event->last_record();
    if (!event->is_timed)
        refuse(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "{} was created without ACL_EVENT_TIME_LINE", name);
    if (!record.stream) refuse(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "{} has not been recorded", name);
    if (!record.is_complete())
        refuse(ACL_ERROR_RT_EVENT_NOT_COMPLETE, "{} is not complete; synchronise with it first", name);
    return *record.time;
}

}  // namespace
}  // namespace toprope::runtime

using namespace toprope::runtime;

aclError aclrtCreateEvent(aclrtEvent* event) {
    return acl_call(__func__, [&] { create_event(event, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE); });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags) {
    return acl_call(__func__, [&] { create_event(event, flags); });
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags) {
    return acl_call(__func__, [&] { create_event(event, flags); });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    return acl_call(__func__, [&] {
        events().get(event);
        events().remove(event);
    });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Event> found = events().get(event);
        Record record{stream_named(stream), 0, std::make_shared<Clock::time_point>()};
        if (record.stream->is_captured) return found->set({nullptr, 0, nullptr, capture_mark(*record.stream)});
        record.ticket = record.stream->submit([time = record.time](uint64_t) { *time = Clock::now(); });
        found->set(std::move(record));
    });
}

// A wait takes the record as it is when the wait is made, so the reset need not wait its turn on the stream.
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    return acl_call(__func__, [&] {
        stream_named(stream);
        events().get(event)->set({});
    });
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status) {
    return acl_call(__func__, [&] {
        required(status, "status") =
            events().get(event)->last_record().is_complete() ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
    });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
    return acl_call(__func__, [&] {
        const bool complete = events().get(event)->last_record().is_complete();
        required(status, "status") =
            complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return acl_call(__func__, [&] { synchronize_event(event, -1); });
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
    return acl_call(__func__, [&] { synchronize_event(event, timeout); });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Stream> waiter = stream_named(stream);
        const Record record = events().get(event)->last_record();
        if (record.mark || waiter->is_captured) return capture_wait(*waiter, record.mark.value_or(CaptureMark{}));
        if (record.stream) waiter->follow(record.stream, record.ticket);
    });
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
    return acl_call(__func__, [&] {
        const Clock::time_point began = time_of(start, "startEvent");
        const Clock::time_point ended = time_of(end, "endEvent");
        if (ended < began) refuse(ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL, "endEvent came before startEvent");
        required(milliseconds, "ms") = std::chrono::duration<float, std::milli>(ended - began).count();
    });
}
