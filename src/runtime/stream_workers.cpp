#include "runtime/stream_workers.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/per_process.h"
#include "machine/grid/launch_spec.h"
#include "machine/settings.h"

namespace toprope::runtime::stream_workers {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kDoze = 250us;
constexpr int kDozesBeforeSleep = 80;
// For each worker that is busy already, so that slow kernels add few of them.
constexpr auto kPatience = 10ms;

thread_local bool is_worker = false;

// At most one idle worker, the watcher, looks for jobs. The others sleep until they are made the watcher.
class Pool {
public:
    void offer(std::function<void()> job) {
        const std::scoped_lock lock(mutex_);
        appoint_watcher();
        jobs_.push_back(std::move(job));
    }

    void hurry() { job_awaited_.notify_one(); }

    void count_busy(int change) {
        const std::scoped_lock lock(mutex_);
        busy_ += change;
    }

private:
    void appoint_watcher() {
        if (has_watcher_) return;
        if (sleepers_ != 0) {
            --sleepers_;
            is_post_open_ = true;
            post_opened_.notify_one();
        } else {
            try {
                std::thread([this] { serve(); }).detach();
            } catch (const std::system_error&) {
                if (!has_thread_) throw;
                return;  // a busy worker takes the job when it is done
            }
        }
        has_thread_ = has_watcher_ = true;
    }

    // Each running launch costs a stack, a heap and its cores' memories, so few run at once. A kernel may be waiting
    // for one that has no worker yet, though. Only time tells that from work if its loop counts its rounds.
    bool may_start_job() const {
        if (jobs_.empty()) return false;
        return busy_ < usual_busy_ || machine::all_launches_stalled() ||
               (machine::is_any_launch_polling() && Clock::now() - last_start_ > busy_ * kPatience);
    }

    // Returns false if nothing has come for a while.
    bool watch(std::unique_lock<std::mutex>& lock) {
        for (int dozes = 0; !may_start_job(); ++dozes) {
            if (jobs_.empty() && dozes > kDozesBeforeSleep) return false;
            job_awaited_.wait_for(lock, kDoze);
        }
        return true;
    }

    void run_jobs(std::unique_lock<std::mutex>& lock) {
        do {
            std::function<void()> job = std::move(jobs_.front());
            jobs_.pop_front();
            ++busy_;
            last_start_ = Clock::now();
            if (!jobs_.empty()) appoint_watcher();
            lock.unlock();
            std::exchange(job, nullptr)();
            lock.lock();
            --busy_;
        } while (may_start_job());
    }

    [[noreturn]] void serve() {
        pthread_setname_np(pthread_self(), "toprope-stream");
        is_worker = true;
        std::unique_lock lock(mutex_);
        for (;;) {
            const bool has_job = watch(lock);
            has_watcher_ = false;
            if (has_job) run_jobs(lock);
            if (has_job && !std::exchange(has_watcher_, true)) continue;
            ++sleepers_;
            post_opened_.wait(lock, [&] { return std::exchange(is_post_open_, false); });
        }
    }

    const int usual_busy_ = std::clamp(static_cast<int>(machine::settings().threads), 4, 16);
    std::mutex mutex_;
    std::condition_variable job_awaited_;
    std::condition_variable post_opened_;
    std::deque<std::function<void()>> jobs_;
    Clock::time_point last_start_;
    int busy_ = 0;
    int sleepers_ = 0;
    bool has_thread_ = false;
    bool has_watcher_ = false;
    bool is_post_open_ = false;
};

}  // namespace

void offer(std::function<void()> job) { per_process<Pool>().offer(std::move(job)); }

void hurry() { per_process<Pool>().hurry(); }

Absence::Absence() {
    if (is_worker) per_process<Pool>().count_busy(-1);
}

Absence::~Absence() {
    if (is_worker) per_process<Pool>().count_busy(1);
}

}  // namespace toprope::runtime::stream_workers
