#include "runtime/stream.h"

#include <pthread.h>

#include <cstdlib>
#include <thread>
#include <utility>

#include "machine/gate/events.h"
#include "machine/grid/launch_spec.h"
#include "machine/report.h"
#include "machine/settings.h"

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

Stream::Stream(void* owning_context, machine::Device& its_device, bool is_the_default)
    : context(owning_context),
      device(its_device),
      id(next_stream_id++),
      is_default(is_the_default),
      saturates(its_device.saturates) {}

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
    machine::observers().tell(machine::Submitted{handle, ticket});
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
    machine::observers().tell(machine::HostSynchronised{handle, ticket});
    machine::flush_output();
    return true;
}

void Stream::follow(const std::shared_ptr<Stream>& other, uint64_t ticket) {
    if (other.get() == this) return;
    machine::observers().tell(machine::StreamWaits{handle, other->handle, ticket});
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
