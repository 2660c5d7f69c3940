// Which of a core's scalar stores to global memory may still lie in its cache, where nothing else sees them.
#pragma once

#include <unordered_map>

#include "check/races/core_races.h"
#include "check/races/pipe_races.h"

namespace toprope::check {

class ScalarCache {
public:
    void start_block();
    // `address` is null for the whole cache.
    void flush(const void* address, Tick tick);
    Tick last_flush() const { return last_flush_; }

    void check_load(const MemoryLog& memory, const Run& load, Findings& findings) const;

    // At a SyncAll: takes over the logs' stores that no flush has followed, and returns all such, one for each line.
    std::span<const CoreRun> end_phase(std::span<const std::unique_ptr<MemoryLog>> memories, CoreId core);

private:
    Tick last_flush_of(const void* address) const;

    Tick last_flush_ = 0;
    Tick whole_cache_flush_ = 0;
    std::unordered_map<uintptr_t, Tick> line_flushes_;
    std::vector<CoreRun> unflushed_;
};

}  // namespace toprope::check
