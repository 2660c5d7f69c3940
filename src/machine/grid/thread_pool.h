// The host threads that help with launches.
#pragma once

#include <cstdint>

namespace toprope::machine {

// Work that any number of threads may join at any time. `work` returns when nothing is left for its caller.
class SharedWork {
public:
    virtual void work() = 0;

    // Asks for up to `count` threads. Busy ones come when they are free.
    void recruit(uint32_t count);
    // No more threads join; returns when those that did have left.
    void dismiss_helpers();

protected:
    ~SharedWork() = default;

private:
    friend class ThreadPool;
    uint32_t wanted_ = 0;
    uint32_t active_ = 0;
};

}  // namespace toprope::machine
