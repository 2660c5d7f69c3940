// The threads of one SIMT block, which take turns on their core's fiber.
//
// They run as a plain loop on one stack. Only a thread that has to wait costs more: the few hundred bytes that it uses
// of that stack are set aside, and put back when it goes on. No thread may point into another's stack, so none notices.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "toprope/abi/simt.h"

namespace toprope::machine {

class Fiber;

namespace simt {

using abi::simt::kLanes;
using abi::simt::Spot;

inline uint32_t running_rank() {
    using namespace toprope::simt::variables;
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

class Block {
public:
    explicit Block(Fiber& fiber) : fiber_(fiber) {}

    void run(const abi::simt::ThreadStart& call);
    bool is_running() const { return call_ != nullptr; }
    bool is_in_thread() const { return is_running() && is_in_thread_; }

    // "thread 5", or "thread (5, 1, 0)".
    std::string name_of(uint32_t rank) const;

    // The rest is called by the running thread.
    void enter(const char* name, int64_t most_threads, Site site);
    const abi::simt::Gathered& gather(uint64_t value, abi::simt::Combine combine, const char* name, const Spot& spot);
    void sync_lanes(uint32_t lanes, const Spot& spot);
    void sync_threads(uint32_t tile, const char* name, const Spot& spot);
    // In a loop that may be waiting for another thread.
    void pause(Site site);
    uint64_t* board();

private:
    // Only of a thread that has stopped.
    struct Thread {
        void* context = nullptr;
        std::vector<char> stack;
        dim3 index;
        const abi::simt::Step* step = nullptr;
        std::vector<uint64_t> path;  // its steps, outermost first
        const char* call = nullptr;
        Spot spot{Site(), 0};
        uint64_t value = 0;
        abi::simt::Combine combine = nullptr;
        uint32_t tile = 0;
        int32_t polls = 0;  // until it next pauses
        uint64_t hash = 0;  // of its stack at its last pause
    };

    // One bit for each lane.
    struct Warp {
        uint32_t ready = 0;
        uint32_t gathering = 0;
        uint32_t paused = 0;
        uint32_t at_barrier = 0;

        uint32_t alive() const { return ready | gathering | paused | at_barrier; }
    };

    // block.cpp
    void prepare(const abi::simt::ThreadStart& call);
    void publish() const;
    void check_shared_bytes() const;
    void start_threads();
    void finish_threads();
    void run_rows();
    void switch_to(void* context);
    void resume(uint32_t rank);
    void run_ready(uint32_t warp);
    void let_other_cores_run();
    Thread& arrive(uint32_t Warp::* waiting, const char* call, const Spot& spot);
    void stop(Thread& thread);

    // meetings.cpp
    static void trace_path(Thread& thread);
    bool meet_in_warp(uint32_t warp);
    void fill_gathered(uint32_t warp, uint32_t lanes);
    bool open_barriers();
    bool open_barrier(uint32_t first_warp, uint32_t end_warp, uint32_t tile);
    void check_barrier(uint32_t first_warp, uint32_t end_warp) const;
    [[noreturn]] void fail_stuck() const;
    uint32_t lanes_of(uint32_t warp) const;

    Fiber& fiber_;
    const abi::simt::ThreadStart* call_ = nullptr;

    const char* name_ = nullptr;
    dim3 size_;
    uint32_t count_ = 0;
    uint32_t warp_count_ = 0;
    uint32_t next_ = 0;   // the first thread that has not begun
    uint32_t limit_ = 0;  // the plain loop ends here
    uint64_t stops_ = 0;
    bool is_in_thread_ = false;  // and not in the scheduler
    bool is_resumed_ = false;
    bool has_repeated_ = false;  // a thread paused just as it had before

    char* stack_top_ = nullptr;
    void* scheduler_ = nullptr;
    Thread* stopped_ = nullptr;
    std::vector<Thread> threads_;
    std::array<Warp, abi::simt::kMostThreads / kLanes> warps_{};
    abi::simt::Gathered gathered_{};
    std::vector<uint64_t> board_;
};

}  // namespace simt
}  // namespace toprope::machine
