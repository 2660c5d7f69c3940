// A queue of tasks that run in order, apart from the host.
//
// Each stream has a thread, but waking it costs more than a small kernel. So after a task the thread only dozes and
// looks again shortly, and a host that waits for the stream runs the tasks itself.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "machine/device.h"
#include "runtime/handles.h"

namespace toprope::runtime {

using Clock = std::chrono::steady_clock;
using Deadline = std::optional<Clock::time_point>;

// From one of ACL's timeouts.
Deadline deadline_in(int32_t milliseconds);

class Stream : public std::enable_shared_from_this<Stream> {
public:
    // A task is told its ticket: its place on the stream, from 1.
    using Task = std::function<void(uint64_t ticket)>;

    Stream(void* owning_context, machine::Device& its_device, bool is_the_default);

    uint64_t submit(Task task);
    uint64_t last_ticket();
    bool has_finished(uint64_t ticket);

    // Returns whether the task has finished. Without a deadline the caller runs what has not started.
    bool wait(uint64_t ticket, Deadline deadline = std::nullopt);
    // The same, as something that the program asked for and may rely on.
    bool synchronize(uint64_t ticket, Deadline deadline = std::nullopt);

    // Makes what is submitted from now on wait for a task of another stream.
    void follow(const std::shared_ptr<Stream>& other, uint64_t ticket);

    // Lets the stream's thread end once the queue is empty.
    void close();

    void* const handle = new_handle();
    void* const context;
    machine::Device& device;
    const int32_t id;
    const bool is_default;
    bool saturates;  // Documented: the device's mode as the stream is made
    std::atomic<bool> is_captured{false};

private:
    void serve();
    void run_next(std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable task_finished_;
    std::condition_variable work_arrived_;
    std::deque<Task> tasks_;
    uint64_t submitted_ = 0;
    uint64_t finished_ = 0;
    bool is_running_ = false;
    bool has_thread_ = false;
    bool is_asleep_ = false;
    bool is_closed_ = false;
};

Handles<Stream>& streams();

void destroy_stream(Stream& stream);

// Lets the work in flight finish before the host touches memory, so that a program which forgot to synchronise gives
// the same result on every run. It gives up on a kernel that waits for the host.
void settle_streams();

}  // namespace toprope::runtime
