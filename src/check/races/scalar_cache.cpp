#include "check/races/scalar_cache.h"

#include <fmt/format.h>

#include "machine/memory/bounds.h"

namespace toprope::check {
namespace {

uintptr_t line_of(const void* address) { return reinterpret_cast<uintptr_t>(address) / kCacheLineBytes; }

}  // namespace

void ScalarCache::start_block() {
    last_flush_ = whole_cache_flush_ = 0;
    unflushed_.clear();
    if (!line_flushes_.empty()) line_flushes_.clear();
}

void ScalarCache::flush(const void* address, Tick tick) {
    last_flush_ = tick;
    if (address == nullptr) {
        whole_cache_flush_ = last_flush_;
        unflushed_.clear();
        return;
    }
    line_flushes_[line_of(address)] = last_flush_;
    std::erase_if(unflushed_, [&](const CoreRun& store) {
        return line_of(store.allocation->data + store.run.begin) == line_of(address);
    });
}

Tick ScalarCache::last_flush_of(const void* address) const {
    const auto flush = line_flushes_.find(line_of(address));
    return std::max(whole_cache_flush_, flush == line_flushes_.end() ? Tick{0} : flush->second);
}

// Documented: copies go past the scalar cache, which no flag flushes. A warning, as the line may have been evicted.
void ScalarCache::check_load(const MemoryLog& memory, const Run& load, Findings& findings) const {
    const AccessLog& stores = memory.logs[MemoryLog::index(Pipe::S, true)];
    if (!stores.may_hold(load.span(), whole_cache_flush_)) return;
    stores.search(load, whole_cache_flush_, [&](const Run& store, const Interval& bytes) {
        const char* const address = memory.allocation->data + bytes.begin;
        if (store.tick_of(store.last_before(bytes.end)) < last_flush_of(address)) return true;
        const auto describe = [&] {
            return Finding{Kind::PipeRace, load.source.where.place(),
                           fmt::format("MTE2 reads {} while a scalar store to it may still be in this core's cache",
                                       machine::describe_global(*memory.allocation, address, bytes.size())),
                           "call DataCacheCleanAndInvalid after the store, or store with DataCopy"}
                .with_note(store.source.where.place(), fmt::format("written here by {}", store.source.call()));
        };
        findings.add(Kind::PipeRace, load.source.where, store.source.where, describe, Severity::Warning);
        return false;
    });
}

std::span<const CoreRun> ScalarCache::end_phase(std::span<const std::unique_ptr<MemoryLog>> memories, CoreId core) {
    for (const auto& memory : memories) {
        for (const Run& run : memory->logs[MemoryLog::index(Pipe::S, true)].runs()) {
            for (uint64_t index = 0; index < run.count; ++index) {
                const Interval bytes = run.piece(index);
                if (run.tick_of(index) < last_flush_of(memory->allocation->data + bytes.begin)) continue;
                Run* const last = unflushed_.empty() || unflushed_.back().allocation != memory->allocation.get()
                                      ? nullptr
                                      : &unflushed_.back().run;
                if (last != nullptr && last->begin / kCacheLineBytes == bytes.begin / kCacheLineBytes) {
                    const uint64_t begin = std::min(last->begin, bytes.begin);
                    *last =
                        single_access(begin, std::max(last->end, bytes.end) - begin, run.tick_of(index), run.source);
                } else {
                    unflushed_.push_back({memory->allocation.get(),
                                          single_access(bytes.begin, bytes.size(), run.tick_of(index), run.source),
                                          core, 0, Pipe::S, true, true});
                }
            }
        }
    }
    // A line that is stored to in every phase needs one record, not one for each.
    const auto shape = [](const CoreRun& store) {
        return std::tie(store.allocation->serial, store.run.begin, store.run.end);
    };
    std::ranges::stable_sort(unflushed_, {}, shape);
    unflushed_.erase(std::ranges::unique(unflushed_, {}, shape).begin(), unflushed_.end());
    if (!line_flushes_.empty()) line_flushes_.clear();
    return unflushed_;
}

}  // namespace toprope::check
