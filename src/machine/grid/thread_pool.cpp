#include "machine/grid/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/per_process.h"

namespace toprope::machine {

class ThreadPool {
public:
    void offer(SharedWork& work, uint32_t count) {
        const std::scoped_lock lock(mutex_);
        work.wanted_ = count;
        offered_.push_back(&work);
        try {
            for (; threads_ < count; ++threads_) std::thread([this] { serve(); }).detach();
        } catch (const std::system_error&) {
            work.wanted_ = threads_;  // the launch needs no helper, so it goes on with those that exist
        }
        work_offered_.notify_all();
    }

    void withdraw(SharedWork& work) {
        std::unique_lock lock(mutex_);
        std::erase(offered_, &work);
        helper_left_.wait(lock, [&] { return work.active_ == 0; });
    }

private:
    [[noreturn]] void serve() {
        pthread_setname_np(pthread_self(), "toprope-cores");
        std::unique_lock lock(mutex_);
        for (;;) {
            const auto found = std::ranges::find_if(offered_, [](SharedWork* work) { return work->wanted_ != 0; });
            if (found == offered_.end()) {
                work_offered_.wait(lock);
                continue;
            }
            SharedWork& work = **found;
            --work.wanted_;
            ++work.active_;
            lock.unlock();
            work.work();
            lock.lock();
            if (--work.active_ == 0) helper_left_.notify_all();
        }
    }

    std::mutex mutex_;
    std::condition_variable work_offered_;
    std::condition_variable helper_left_;
    std::vector<SharedWork*> offered_;
    uint32_t threads_ = 0;
};

void SharedWork::recruit(uint32_t count) { per_process<ThreadPool>().offer(*this, count); }

void SharedWork::dismiss_helpers() { per_process<ThreadPool>().withdraw(*this); }

}  // namespace toprope::machine
