#include "check/races/scalar_cache.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/memory/bounds.h"

namespace toprope::check {
namespace {

const char* line_of(const machine::Allocation& allocation, uint64_t offset) {
    return allocation.data + offset / kCacheLineBytes * kCacheLineBytes;
}

Interval offsets_of(const char* line, const machine::Allocation& allocation) {
    const auto begin = static_cast<uint64_t>(line - allocation.data);
    return {begin, begin + kCacheLineBytes};
}

uint64_t mask_of(const Interval& part) {
    return ~uint64_t{0} >> (kCacheLineBytes - part.size()) << part.begin % kCacheLineBytes;
}

// From the first byte of the mask to its last.
Interval bytes_of(uint64_t mask, const Interval& line) {
    return {line.begin + static_cast<uint64_t>(std::countr_zero(mask)),
            line.end - static_cast<uint64_t>(std::countl_zero(mask))};
}

std::string describe(const machine::Allocation& allocation, const Interval& bytes) {
    return machine::describe_global(allocation, allocation.data + bytes.begin, bytes.size());
}

std::optional<Source> copy_into(const MemoryLog& memory, const Interval& bytes, Tick after) {
    std::optional<Source> found;
    for (const Pipe pipe : {Pipe::MTE3, Pipe::Fix}) {
        const AccessLog& log = memory.logs[MemoryLog::index(pipe, true)];
        if (!log.may_hold(bytes, after)) continue;
        log.search(single_access(bytes.begin, bytes.size(), 0, {}), after, [&](const Run& copy, const Interval&) {
            found = copy.source;
            return false;
        });
    }
    return found;
}

}  // namespace

void ScalarCache::start_block(const machine::Core& core, std::vector<CoreRun>& runs,
                              std::vector<WriteBack>& write_backs) {
    core_ = &core;
    runs_ = &runs;
    write_backs_ = &write_backs;
    phase_ = 0;
    last_flush_ = 0;
}

ScalarCache::Lines::iterator ScalarCache::load(const char* address, const Access& access) {
    if (by_age_.size() == kLines) {
        const auto [oldest, loaded] = by_age_.front();
        by_age_.pop_front();
        if (const auto held = lines_.find(oldest); held != lines_.end() && held->second.loaded == loaded)
            remove(oldest);
    }
    by_age_.emplace_back(address, access.tick);
    machine::Allocation& allocation = *access.memory.allocation;
    Line line{&allocation, {}, access.source, access.tick, phase_, waits_};
    std::memcpy(line.bytes.data(), address,
                offsets_of(address, allocation).clipped({0, allocation.padded_bytes()}).size());
    return lines_.emplace(address, line).first;
}

ScalarCache::Lines::iterator ScalarCache::find(const void* address) {
    const auto* const byte = static_cast<const char*>(address);
    const auto held = lines_.upper_bound(byte - kCacheLineBytes);
    return held != lines_.end() && held->first <= byte ? held : lines_.end();
}

void ScalarCache::remove(const void* address) {
    const auto held = find(address);
    if (held == lines_.end()) return;
    if (held->second.stored != 0) --dirty_lines_;
    lines_.erase(held);
}

bool ScalarCache::access(const Access& access) {
    const machine::Allocation& allocation = *access.memory.allocation;
    bool is_stale_poll = false;
    for (const char* address = line_of(allocation, access.bytes.begin); address < allocation.data + access.bytes.end;
         address += kCacheLineBytes) {
        const auto held = lines_.find(address);
        is_stale_poll |= use(held != lines_.end() ? held : load(address, access),
                             access.bytes.clipped(offsets_of(address, allocation)), access);
    }
    return is_stale_poll;
}

bool ScalarCache::use(Lines::iterator entry, const Interval& part, const Access& access) {
    Line& line = entry->second;
    const ByteMask used = mask_of(part);
    // A store carries the line's other bytes back with it.
    const ByteMask wanted = (access.writes ? ~used : used) & ~line.stored;
    const bool is_stale_poll = line.loaded != access.tick && wanted != 0 && check_age(entry, wanted, access);
    line.last_read = access.writes ? 0 : used;
    if (!access.writes) return is_stale_poll;
    if (line.stored == 0) {
        ++dirty_lines_;
        line.first_store = access.tick;
    }
    line.stored |= used;
    line.storer = access.source;
    line.last_store = access.tick;
    return false;
}

bool ScalarCache::check_age(Lines::iterator entry, ByteMask wanted, const Access& access) {
    auto& [address, line] = *entry;
    const Interval offsets = offsets_of(address, *line.allocation);
    const bool has_waited = line.waits != waits_;
    // The bytes are as old as the line, so a write that was under way then races with this read.
    if (has_waited && !access.writes && (wanted & ~line.backdated) != 0) {
        line.backdated |= wanted;
        const Interval bytes = bytes_of(wanted, offsets);
        runs_->push_back({line.allocation, single_access(bytes.begin, bytes.size(), line.loaded, access.source),
                          core_->id(), line.phase, Pipe::S, false, true});
    }
    const bool polls = access.is_in_loop && line.last_read == wanted;
    // Without hooks, the core's own pointers may have changed the bytes.
    const bool sees_other_cores = (has_waited || polls) && core_->build.is_instrumented;
    const std::optional<Source> copy = copy_into(access.memory, bytes_of(wanted, offsets), line.loaded);
    if (!copy && !sees_other_cores) return false;
    ByteMask changed = 0;
    for (uint64_t at = 0; at < offsets.clipped({0, line.allocation->bytes}).size(); ++at) {
        if ((wanted >> at & 1U) != 0 && line.bytes[at] != address[at]) changed |= ByteMask{1} << at;
    }
    if (changed == 0) return false;

    const Kind kind = copy ? Kind::PipeRace : Kind::CoreRace;
    findings_.add(kind, access.source.where, line.loader.where, [&] {
        const char* const writer = copy ? "a copy" : "another core";
        Finding finding{kind, access.source.where.place(), {}};
        if (access.writes) {
            finding.message = fmt::format(
                "{} stores into a line that the scalar cache loaded before {} changed it, which puts old values back "
                "in {}",
                access.source.call(), writer, describe(*line.allocation, bytes_of(changed, offsets)));
            finding.remedy = "call DataCacheCleanAndInvalid on the line before the store, or store with DataCopyPad";
        } else {
            finding.message =
                fmt::format("{} reads {} from the scalar cache, which still has the value from before {} wrote it",
                            access.source.call(), describe(*line.allocation, access.bytes), writer);
            finding.remedy = polls && !copy ? kPollRemedy : kStaleRemedy;
        }
        finding.notes.push_back({line.loader.where.place(), "the line came into the cache here"});
        if (copy) finding.notes.push_back({copy->where.place(), fmt::format("written here by {}", copy->call())});
        return finding;
    });
    return polls;
}

void ScalarCache::check_copy(const machine::Allocation& allocation, Pipe pipe, bool writes, const Run& copy) {
    const auto end = lines_.lower_bound(allocation.data + copy.end);
    for (auto entry = lines_.lower_bound(line_of(allocation, copy.begin)); entry != end; ++entry) {
        const Line& line = entry->second;
        if (line.stored == 0 || line.allocation != &allocation) continue;
        const Interval offsets = offsets_of(entry->first, allocation);
        const auto piece = copy.last_overlapping(writes ? offsets : bytes_of(line.stored, offsets));
        if (!piece) continue;
        const Interval part = copy.piece(*piece).clipped(offsets);
        if (!writes && (mask_of(part) & line.stored) == 0) continue;
        findings_.add(Kind::PipeRace, copy.source.where, line.storer.where, [&] {
            const std::string message =
                writes ? fmt::format("{} writes {}, in a line that the scalar cache will write back over it",
                                     machine::name_of(pipe), describe(allocation, part))
                       : fmt::format("{} reads {} while a scalar store to it may still be in this core's cache",
                                     machine::name_of(pipe),
                                     describe(allocation, bytes_of(mask_of(part) & line.stored, offsets)));
            return Finding{Kind::PipeRace, copy.source.where.place(), message,
                           "call DataCacheCleanAndInvalid after the store, or store with DataCopyPad"}
                .with_note(line.storer.where.place(), fmt::format("written here by {}", line.storer.call()));
        });
        return;
    }
}

void ScalarCache::note_write_back(const Lines::value_type& entry, Tick tick) {
    const auto& [address, line] = entry;
    if (line.stored == 0 || tick - line.first_store <= 1) return;
    write_backs_->push_back({core_->id(), address, line.first_store, tick});
}

void ScalarCache::flush(const void* address, Tick tick) {
    last_flush_ = tick;
    if (address != nullptr) {
        if (const auto held = find(address); held != lines_.end()) note_write_back(*held, tick);
        return remove(address);
    }
    for (const auto& entry : lines_) note_write_back(entry, tick);
    lines_.clear();
    by_age_.clear();
    dirty_lines_ = 0;
}

void ScalarCache::begin_phase(uint32_t phase) {
    phase_ = phase;
    note_wait();
    if (!has_stores()) return;
    for (const auto& [address, line] : lines_) {
        if (line.stored == 0) continue;
        const Interval bytes = bytes_of(line.stored, offsets_of(address, *line.allocation));
        runs_->push_back({line.allocation, single_access(bytes.begin, bytes.size(), line.last_store, line.storer),
                          core_->id(), phase, Pipe::S, true, true});
    }
}

}  // namespace toprope::check
