#include "runtime/stream.h"

#include <pthread.h>

#include <cstdlib>
#include <thread>
#include <utility>

#include "machine/grid/launch_spec.h"
#include "machine/observer.h"
#include "machine/report.h"
#include "machine/settings.h"
#include "runtime/capture.h"
#include "runtime/context.h"

namespace toprope::runtime {
namespace {

using namespace std::chrono_literals;

constexpr auto kDoze = 250us;
constexpr int kDozesBeforeSleep = 80;
// A host that submits faster than the stream runs is held back, as it is when the chip's queue is full.
constexpr size_t kMostQueuedTasks = 4096;

std::atomic<int32_t> next_stream_id{0};
thread_local bool is_running_task = false;

// A program that ends without synchronising still gets its kernels' output and faults.
void settle_at_exit() {
    static const int registered = std::atexit([] {
        settle_streams();
        machine::flush_output();
    });
    static_cast<void>(registered);
}

}  // namespace

Deadline deadline_in(int32_t milliseconds) {
    if (milliseconds < -1)
        refuse(ACL_ERROR_RT_PARAM_INVALID, "the timeout is {}; it must be -1 or a number of milliseconds",
               milliseconds);
    // A long timeout guards against a hang on the chip, and a CPU may need that long for an ordinary kernel.
    const int64_t stretch = milliseconds >= 1000 ? 100 : 1;
    return milliseconds == -1 ? std::nullopt
                              : Deadline(Clock::now() + std::chrono::milliseconds(milliseconds * stretch));
}

Stream::Stream(void* owning_context, int32_t device_id, bool is_the_default)
    : context(owning_context), device(device_id), id(next_stream_id++), is_default(is_the_default) {}

uint64_t Stream::submit(Task task) {
    std::unique_lock lock(mutex_);
    if (!has_thread_) {
        std::thread([self = shared_from_this()] { self->serve(); }).detach();
        has_thread_ = true;
        settle_at_exit();
    }
    while (tasks_.size() >= kMostQueuedTasks && !is_running_task && !machine::all_launches_stalled())
        task_finished_.wait_for(lock, 10ms);
    const uint64_t ticket = ++submitted_;
    if (machine::Observer* watcher = machine::observer()) watcher->submitted(handle, ticket);
    tasks_.push_back(std::move(task));
    if (is_asleep_) work_arrived_.notify_one();
    return ticket;
}

uint64_t Stream::last_ticket() {
    const std::scoped_lock lock(mutex_);
    return submitted_;
}

bool Stream::has_finished(uint64_t ticket) {
    const std::scoped_lock lock(mutex_);
    return finished_ >= ticket;
}

void Stream::run_next(std::unique_lock<std::mutex>& lock) {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    const uint64_t ticket = finished_ + 1;
    is_running_ = true;
    lock.unlock();
    const bool was_running = std::exchange(is_running_task, true);
    std::exchange(task, nullptr)(ticket);
    is_running_task = was_running;
    lock.lock();
    is_running_ = false;
    finished_ = ticket;
    task_finished_.notify_all();
}

bool Stream::wait(uint64_t ticket, Deadline deadline) {
    std::unique_lock lock(mutex_);
    if (deadline) {
        if (finished_ < ticket) work_arrived_.notify_one();
        return task_finished_.wait_until(lock, *deadline, [&] { return finished_ >= ticket; });
    }
    while (finished_ < ticket) {
        if (is_running_)
            task_finished_.wait(lock);
        else
            run_next(lock);
    }
    if (!tasks_.empty()) work_arrived_.notify_one();
    return true;
}

bool Stream::synchronize(uint64_t ticket, Deadline deadline) {
    std::optional<machine::HostWait> waiting;
    if (!deadline) waiting.emplace();
    if (!wait(ticket, deadline)) return false;
    if (machine::Observer* watcher = machine::observer()) watcher->host_synchronised(handle, ticket);
    machine::flush_output();
    return true;
}

void Stream::follow(const std::shared_ptr<Stream>& other, uint64_t ticket) {
    if (other.get() == this) return;
    if (machine::Observer* watcher = machine::observer()) watcher->stream_waits(handle, other->handle, ticket);
    submit([other, ticket](uint64_t /*own*/) { other->wait(ticket); });
}

void Stream::close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    work_arrived_.notify_one();
}

void Stream::serve() {
    pthread_setname_np(pthread_self(), "toprope-stream");
    std::unique_lock lock(mutex_);
    uint64_t seen = 0;
    int idle_dozes = 0;
    while (!is_closed_ || !tasks_.empty()) {
        if (!tasks_.empty() && !is_running_) {
            run_next(lock);
            continue;
        }
        idle_dozes = std::exchange(seen, submitted_) == submitted_ ? idle_dozes + 1 : 0;
        is_asleep_ = idle_dozes > kDozesBeforeSleep;
        if (is_asleep_)
            work_arrived_.wait(lock);
        else
            work_arrived_.wait_for(lock, kDoze);
        is_asleep_ = false;
    }
}

Handles<Stream>& streams() {
    static auto* const table = new Handles<Stream>("stream", ACL_ERROR_RT_STREAM_CONTEXT);
    return *table;
}

std::shared_ptr<Stream> stream_named(aclrtStream handle) {
    return handle == nullptr ? current_context()->default_stream : streams().get(handle);
}

void destroy_stream(Stream& stream) {
    stream.synchronize(stream.last_ticket());
    stream.close();
    streams().remove(stream.handle);
}

void settle_streams() {
    if (is_running_task) return;  // a host function would wait for itself
    // A loop that counts while it waits never looks stalled, so there is a limit too.
    const Clock::time_point limit = Clock::now() + machine::settings().stall_limit;
    for (const std::shared_ptr<Stream>& stream : streams().all()) {
        const uint64_t ticket = stream->last_ticket();
        while (!stream->wait(ticket, Clock::now() + 1ms)) {
            if (machine::all_launches_stalled() || (machine::is_any_launch_polling() && Clock::now() > limit)) return;
        }
    }
}

}  // namespace toprope::runtime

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
                if (toprope::machine::Observer* watcher = toprope::machine::observer())
                    watcher->host_synchronised(handle, ticket - 1);
                function(argument);
            });
        };
        if (found->is_captured) return capture_task(*found, "aclrtLaunchHostFunc", submit);
        submit(*found);
    });
}
