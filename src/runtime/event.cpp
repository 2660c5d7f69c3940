// Events: a place on a stream that the host, or another stream, can wait for.
#include "machine/settings.h"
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

// The call that created an event decides what it may be used for.
enum class Maker : uint8_t { Plain, WithFlag, ExWithFlag };

class Event {
public:
    Event(const machine::Device& its_device, Maker its_maker, uint32_t flags)
        : device(its_device),
          maker(its_maker),
          is_timed((flags & ACL_EVENT_TIME_LINE) != 0),
          orders_streams((flags & ACL_EVENT_SYNC) != 0) {}

    // Documented: the others take one of the chip's events only while they are recorded.
    bool holds_resource() const { return maker == Maker::WithFlag && orders_streams; }

    void refuse_if_extended() const {
        if (maker == Maker::ExWithFlag)
            refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "it takes no event from aclrtCreateEventExWithFlag");
    }

    void refuse_unless_it_orders_streams() const {
        if (!orders_streams) refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the event was created without ACL_EVENT_SYNC");
    }

    Record last_record() {
        const std::scoped_lock lock(mutex_);
        return record_;
    }

    void set(Record record) {
        const std::scoped_lock lock(mutex_);
        record_ = std::move(record);
    }

    const machine::Device& device;
    const Maker maker;
    const bool is_timed;
    const bool orders_streams;

private:
    std::mutex mutex_;
    Record record_;
};

Handles<Event>& events() {
    static auto* const table = new Handles<Event>("event", ACL_ERROR_RT_INVALID_HANDLE);
    return *table;
}

std::atomic<uint32_t>& resources_held_on(const machine::Device& device) {
    static auto* const counts = new std::vector<std::atomic<uint32_t>>(machine::settings().devices);
    return counts->at(device.id);
}

void check_flags(uint32_t flags) {
    constexpr std::pair<uint32_t, const char*> kMissing[] = {
        {0x10, "DEVICE_USE_ONLY"}, {0x20, "EXTERNAL"}, {0x40, "IPC"}};
    for (const auto& [flag, name] : kMissing) {
        if ((flags & flag) != 0) refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "ACL_EVENT_{} is not implemented", name);
    }
    if ((flags & ~(ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE)) != 0)
        refuse(ACL_ERROR_RT_PARAM_INVALID, "the flags are {:#x}, which has a bit that is no flag of an event", flags);
}

void create_event(aclrtEvent* event, Maker maker, uint32_t flags) {
    aclrtEvent& result = required(event, "event");
    check_flags(flags);
    const machine::Device& device = current_context()->device;
    auto created = std::make_shared<Event>(device, maker, flags);
    const uint32_t most = device.chip.architecture->most_events;
    if (created->holds_resource() && ++resources_held_on(device) > most) {
        --resources_held_on(device);
        refuse(ACL_ERROR_RT_NO_EVENT_RESOURCE,
               "an {} has at most {} events with ACL_EVENT_SYNC; aclrtCreateEventExWithFlag has no such limit",
               device.chip.name, most);
    }
    result = events().add(std::move(created));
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
    return acl_call(__func__, [&] { create_event(event, Maker::Plain, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE); });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags) {
    return acl_call(__func__, [&] { create_event(event, Maker::WithFlag, flags); });
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags) {
    return acl_call(__func__, [&] { create_event(event, Maker::ExWithFlag, flags); });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Event> found = events().get(event);
        if (events().remove(event) && found->holds_resource()) --resources_held_on(found->device);
    });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Event> found = events().get(event);
        Record record{stream_for_task(stream), 0, std::make_shared<Clock::time_point>()};
        if (&found->device != &record.stream->device) {
            refuse(ACL_ERROR_RT_PARAM_INVALID, "the event is of device {}, and the stream of device {}",
                   found->device.id, record.stream->device.id);
        }
        if (record.stream->is_captured) return found->set({nullptr, 0, nullptr, capture_mark(*record.stream)});
        record.ticket = record.stream->submit([time = record.time](uint64_t) { *time = Clock::now(); });
        found->set(std::move(record));
    });
}

// A wait takes the record as it is when the wait is made, so the reset need not wait its turn on the stream.
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    return acl_call(__func__, [&] {
        stream_for_task(stream);
        const std::shared_ptr<Event> found = events().get(event);
        found->refuse_if_extended();
        found->refuse_unless_it_orders_streams();
        if (found->maker == Maker::Plain) {
            report_misuse("aclrtResetEvent is given an event from aclrtCreateEvent, for which its effect is undefined",
                          "create the event with aclrtCreateEventWithFlag and ACL_EVENT_SYNC");
        }
        found->set({});
    });
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status) {
    return acl_call(__func__, [&] {
        const std::shared_ptr<Event> found = events().get(event);
        found->refuse_if_extended();
        required(status, "status") =
            found->last_record().is_complete() ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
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
        const std::shared_ptr<Stream> waiter = stream_for_task(stream);
        const std::shared_ptr<Event> found = events().get(event);
        found->refuse_unless_it_orders_streams();
        const Record record = found->last_record();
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
