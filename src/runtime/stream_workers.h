// The few threads that run the tasks of all streams.
//
// Waking one costs more than a small kernel. So after a task one of them only dozes and looks again shortly, and a host
// that waits for a stream runs its tasks itself.
#pragma once

#include <functional>

namespace toprope::runtime::stream_workers {

// Runs the job soon. Throws std::system_error if no thread can be started at all.
void offer(std::function<void()> job);
// Somebody waits for a job, so the dozing worker should look now.
void hurry();

// While one exists, this thread may be waiting for anything, so another worker takes its place.
class Absence {
public:
    Absence();
    ~Absence();
    Absence(const Absence&) = delete;
    Absence& operator=(const Absence&) = delete;
};

}  // namespace toprope::runtime::stream_workers
