// A launch that `--kernel` leaves out. Only its stores are followed, since checked kernels and the host read them.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "machine/gate/events.h"

namespace toprope::check {

class SkippedLaunch {
public:
    SkippedLaunch();
    ~SkippedLaunch();
    SkippedLaunch(const SkippedLaunch&) = delete;
    SkippedLaunch& operator=(const SkippedLaunch&) = delete;

    void on(const machine::BlockBegan& block);

private:
    class CoreStores;

    std::mutex mutex_;
    std::vector<std::unique_ptr<CoreStores>> all_;
    std::vector<CoreStores*> idle_;
};

}  // namespace toprope::check
