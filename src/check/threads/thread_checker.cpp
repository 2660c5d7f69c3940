#include "check/threads/thread_checker.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/grid/fiber.h"
#include "machine/memory/bounds.h"

namespace toprope::check {
namespace {

using machine::simt::running_rank;

constexpr uint32_t kPageBytes = ThreadShadow::kPageBytes;
// A block that touches more than this forgets the earlier part, and a launch with more scattered accesses than this
// leaves the rest out of the checks between blocks. Both keep the checker's memory bounded.
constexpr size_t kMostPages = size_t{1} << 15U;
constexpr uint64_t kMostReadRuns = uint64_t{1} << 18U;
constexpr uint64_t kMostWriteRuns = uint64_t{1} << 20U;

const char* verb_of(Use use) { return use == Use::Accumulate ? "updates" : is_store(use) ? "writes" : "reads"; }

}  // namespace

void ThreadChecker::on(const machine::ThreadsBegan& threads) {
    order_.start(threads.count);
    shadow_.clear();
    overwrite_.reset();
    has_just_fenced_.assign(threads.count, false);
    seen_loop_tick_ = races_.loop_tick();
    is_behind_flag_ = false;
}

void ThreadChecker::on(const machine::ThreadsEnded& /*threads*/) {
    settle_overwrite();
    flush();
}

void ThreadChecker::on(const machine::LanesMet& meeting) {
    seen_loop_tick_ = races_.loop_tick();
    order_.lanes_met(meeting.warp, meeting.lanes, meeting.is_everyone);
}

void ThreadChecker::on(const machine::WarpsMet& meeting) {
    seen_loop_tick_ = races_.loop_tick();
    has_just_fenced_.assign(has_just_fenced_.size(), false);
    order_.warps_met(meeting.first, meeting.end);
}

void ThreadChecker::on(const machine::ThreadFenced& fence) {
    order_.fenced(running_rank());
    has_just_fenced_[running_rank()] = true;
    std::atomic<bool>& has_fenced = totals_->has_fenced;
    if (fence.is_global && !has_fenced) has_fenced = true;
}

void ThreadChecker::on(const machine::ThreadAtomic& atomic) {
    const auto& [address, bytes, is_exchange, name, site] = atomic;
    machine::Core& core = *core_;
    if (const uintptr_t past = reinterpret_cast<uintptr_t>(address) % bytes; past != 0) {
        machine::fault(core, Kind::Misaligned, site,
                       fmt::format("{} is given an address that is {} past a multiple of {}", name, past, bytes));
    }
    if (core.fiber->stack().reserves(address) || (bytes == 8 && core.is_in_ub(address))) {
        findings_.add(Kind::BadParameter, Where(site), {}, [&] {
            return Finding{
                Kind::BadParameter, machine::place_of(site),
                core.is_in_ub(address)
                    ? fmt::format("{} takes 64-bit integers only in global memory, and this one is in UB", name)
                    : fmt::format("{} needs UB or global memory, and is given a thread's own variable", name)};
        });
    }
    has_just_fenced_[running_rank()] = false;
    use(address, bytes, is_exchange ? Use::Signal : Use::Accumulate, !is_exchange, {name, Where(site), false, true});
}

void ThreadChecker::on(const machine::ThreadAccess& access) {
    const Source source{access.name,
                        access.name != nullptr ? Where(access.site) : Where::in_kernel(access.how.pointer_at), false};
    const bool is_volatile = access.how.is_volatile;
    const bool begins_round = std::exchange(seen_loop_tick_, races_.loop_tick()) != races_.loop_tick();
    Use how = is_volatile || begins_round ? Use::Poll : Use::Read;
    if (access.how.kind == abi::ScalarAccess::Kind::Write) {
        auto has_fenced = has_just_fenced_[running_rank()];
        how = is_volatile ? Use::Signal : has_fenced ? Use::Publish : Use::Write;
        has_fenced = false;
    }
    for (char *address = access.address, *const end = address + access.bytes; address != end;) {
        const auto part = static_cast<uint32_t>(
            std::min<uint64_t>(end - address, kPageBytes - reinterpret_cast<uintptr_t>(address) % kPageBytes));
        use(address, part, how, !is_volatile, source);
        address += part;
    }
}

// The bytes lie within one page.
void ThreadChecker::use(char* address, uint32_t bytes, Use how, bool is_shared, const Source& source) {
    if (overwrite_) [[unlikely]]
        settle_overwrite();
    const uint32_t offset = reinterpret_cast<uintptr_t>(address) % kPageBytes;
    Page* page = shadow_.find(address - offset);
    if (page == nullptr || offset + bytes > page->valid_bytes) [[unlikely]] {
        page = page_for(address, bytes, how, source);
        if (page == nullptr) return;
    }
    if (((offset | bytes) & ((1U << page->shift) - 1)) != 0) [[unlikely]]
        page->split_for(offset, bytes);

    const uint32_t rank = running_rank();
    const bool is_global = page->allocation != nullptr;
    if (how == Use::Poll || source.is_atomic) {
        order_.acquired(rank);
        is_behind_flag_ |= is_global && totals_->has_fenced.load(std::memory_order_relaxed);
    }
    Mark mark{order_.now(),     static_cast<uint16_t>(rank), how, is_shared && !(is_global && is_behind_flag_), false,
              number_of(source)};
    const uint32_t first = offset >> page->shift;
    const uint32_t end = (offset + bytes) >> page->shift;
    page->first_cell = std::min(page->first_cell, first);
    page->end_cell = std::max(page->end_cell, end);
    for (uint32_t cell = first; cell < end; ++cell)
        use_cell(page->cells[cell], Race{address, bytes, page->allocation, mark, mark});
}

// Null for memory that is not shared: a thread's stack, or a constant in the program.
ThreadChecker::Page* ThreadChecker::page_for(char* address, uint32_t bytes, Use how, const Source& source) {
    machine::Core& core = *core_;
    char* const base = address - reinterpret_cast<uintptr_t>(address) % kPageBytes;
    const machine::Accessor who{source.call(), Site(), verb_of(how), "an element"};
    machine::Allocation* allocation = nullptr;
    const char* end = nullptr;
    if (core.space_of(address) != abi::Space::Global) {
        const uint32_t filled = core.local[abi::Space::UB].filled_end;
        end = core.local.ub + filled;
        if (address + bytes > end) {
            machine::fault(core, Kind::OutOfBounds, Site(),
                           fmt::format("{} {} UB byte {}, and the kernel's buffers end at byte {}", who.call, who.verb,
                                       core.offset_of(address), filled));
        }
    } else {
        allocation = machine::fits_global(core, {address}, bytes, 0);
        if (allocation == nullptr) {
            if (core.fiber->stack().reserves(address) || !machine::find_allocation(address)) return nullptr;
            allocation = machine::check_global(core, {address}, bytes, 0, who);
        }
        races_.log_of(allocation);  // keeps it alive
        end = allocation->data + allocation->bytes;
    }
    Page* page = shadow_.find(base);
    if (page == nullptr) {
        if (shadow_.size() == kMostPages) flush();
        page = &shadow_.add(base, bytes);
    }
    page->allocation = allocation;
    page->valid_bytes = static_cast<uint32_t>(std::min<int64_t>(end - base, kPageBytes));
    return page;
}

void ThreadChecker::use_cell(ThreadShadow::Cell& cell, const Race& access) {
    Mark mark = access.later;
    const auto check = [&](const std::array<Mark, 2>& marks) {
        for (const Mark& earlier : marks) {
            if (order_.precedes_barrier(earlier) || !can_race(earlier.use, mark.use) ||
                order_.precedes(earlier, mark.rank))
                continue;
            Race race = access;
            race.earlier = earlier;
            found(race);
        }
    };
    check(cell.writes);
    if (is_store(mark.use)) check(cell.reads);
    mark.is_first = cell.writes[0].time == 0;
    keep(is_store(mark.use) ? cell.writes : cell.reads, mark);
}

// A mark may stand for an earlier one of its kind: whatever races with that races with it too.
void ThreadChecker::keep(std::array<Mark, 2>& marks, Mark mark) const {
    const bool takes_first = marks[0].time == 0 || (marks[0].use == mark.use && order_.precedes(marks[0], mark.rank)) ||
                             (marks[1].time != 0 && order_.precedes_barrier(marks[0]));
    Mark& replaced = marks[takes_first ? 0 : 1];
    if (replaced.time != 0 && replaced.use == mark.use) {
        if (replaced.is_first && !mark.is_first && !is_store(mark.use)) mark.source = replaced.source;
        mark.is_shared |= replaced.is_shared;
        mark.is_first |= replaced.is_first;
    }
    replaced = mark;
}

void ThreadChecker::found(const Race& race) {
    const auto is_plain_store = [](const Mark& mark) { return mark.use == Use::Write || mark.use == Use::Publish; };
    if (!is_plain_store(race.earlier) || !is_plain_store(race.later) || race.bytes > sizeof Overwrite::before)
        return report(race);
    overwrite_ = Overwrite{race, {}};
    std::memcpy(overwrite_->before.data(), race.address, race.bytes);
}

// The hook comes before the store, so its value shows only afterwards.
void ThreadChecker::settle_overwrite() {
    const std::optional<Overwrite> overwrite = std::exchange(overwrite_, std::nullopt);
    if (overwrite && std::memcmp(overwrite->before.data(), overwrite->race.address, overwrite->race.bytes) != 0)
        report(overwrite->race);
}

void ThreadChecker::report(const Race& race) {
    const Source& earlier = sources_[race.earlier.source];
    const Source& later = sources_[race.later.source];
    // Which of two lines comes first differs from thread to thread, and makes no other race of it.
    if (findings_.counts_repeat(Kind::CoreRace, earlier.where, later.where)) return;
    findings_.add(Kind::CoreRace, later.where, earlier.where, [&] {
        const machine::Core& core = *core_;
        const uint64_t offset = core.offset_of(race.address);
        const std::string what = race.allocation != nullptr
                                     ? machine::describe_global(*race.allocation, race.address, race.bytes)
                                     : names_.describe(core, abi::kNoSlot, {offset, offset + race.bytes});
        const std::string rival = core.fiber->threads.name_of(race.earlier.rank);
        const bool both_write = is_store(race.earlier.use) && is_store(race.later.use);
        return Finding{
            Kind::CoreRace, later.where.place(),
            fmt::format("{} {} {} while {} {} them{}", core.fiber->threads.name_of(race.later.rank),
                        verb_of(race.later.use), what, rival, verb_of(race.earlier.use), both_write ? " too" : ""),
            both_write || earlier.where.place() == later.where.place()
                ? "give each thread its own element, use an atomic, or put asc_syncthreads between the two"
                : "put asc_syncthreads between the two"}
            .with_note(earlier.where.place(),
                       fmt::format("{} here by {} in {}", is_store(race.earlier.use) ? "written" : "read",
                                   earlier.call(), rival));
    });
}

uint16_t ThreadChecker::number_of(const Source& source) {
    uint16_t& recent = recent_sources_[source.where.hash() % recent_sources_.size()];
    if (recent < sources_.size() && sources_[recent] == source) [[likely]]
        return recent;
    const auto known = std::ranges::find(sources_, source);
    recent = static_cast<uint16_t>(known - sources_.begin());
    if (known == sources_.end()) sources_.push_back(source);
    return recent;
}

std::vector<ThreadChecker::Stretch> ThreadChecker::stretches(std::span<const Page* const> pages, bool writes,
                                                             size_t slot) const {
    const auto is_like = [](const Mark& a, const Mark& b) {
        return a.source == b.source && a.use == b.use && a.is_shared == b.is_shared && a.is_first == b.is_first;
    };
    std::vector<Stretch> result;
    for (const Page* page : pages) {
        const char* const memory = page->allocation != nullptr ? page->allocation->data : core_->local.ub;
        for (uint32_t cell = page->first_cell; cell < page->end_cell; ++cell) {
            const std::array<Mark, 2>& marks = writes ? page->cells[cell].writes : page->cells[cell].reads;
            const Mark& mark = marks[slot];
            if (mark.time == 0 || (slot == 1 && mark.use == marks[0].use && mark.is_shared == marks[0].is_shared))
                continue;
            const auto begin = static_cast<uint64_t>(page->base - memory + (cell << page->shift));
            const uint64_t end = begin + (1U << page->shift);
            if (!result.empty() && result.back().bytes.end == begin && result.back().allocation == page->allocation &&
                is_like(result.back().mark, mark))
                result.back().bytes.end = end;
            else
                result.push_back({page->allocation, {begin, end}, mark});
        }
    }
    return result;
}

// Assumed: vector functions run one after another, so V needs no barrier around one.
void ThreadChecker::flush() {
    const std::vector<const Page*> pages = shadow_.sorted();
    const std::array all{stretches(pages, false, 0), stretches(pages, false, 1), stretches(pages, true, 0),
                         stretches(pages, true, 1)};
    shadow_.clear();
    for (const std::vector<Stretch>& some : all) {
        for (const Stretch& stretch : some) check_defined(stretch);
    }
    for (const Stretch& stretch : all[2]) definedness_.define(stretch.allocation, stretch.bytes);
    for (const std::vector<Stretch>& some : all) share(some);
    races_.finish_vector_work();
}

// A read is only a warning: values are not followed through a thread, and many kernels load padding that they never
// use. An atomic update always keeps what it found.
void ThreadChecker::check_defined(const Stretch& stretch) {
    const Mark& mark = stretch.mark;
    if (!mark.is_first || !mark.is_shared || (mark.use != Use::Read && mark.use != Use::Accumulate)) return;
    const Source& source = sources_[mark.source];
    const auto warn = [&](const Interval& bytes, const Origin& origin) {
        const auto describe = [&] {
            const machine::Allocation* const allocation = stretch.allocation;
            Finding finding{
                Kind::Uninitialized, source.where.place(),
                fmt::format("{} {} an uninitialised value in {}", source.call(), verb_of(mark.use),
                            allocation != nullptr
                                ? machine::describe_global(*allocation, allocation->data + bytes.begin, bytes.size())
                                : names_.describe(*core_, abi::kNoSlot, bytes)),
                "write every element before a thread uses it"};
            finding.notes.push_back(origin.note());
            return finding;
        };
        findings_.add(Kind::Uninitialized, source.where, origin.where, describe,
                      mark.use == Use::Read ? Severity::Warning : Severity::Error);
    };
    definedness_.for_each_undefined(stretch.allocation, stretch.bytes, warn);
}

// Equal stretches at equal distances become one run.
void ThreadChecker::share(std::span<const Stretch> stretches) {
    LaunchRaces::ThreadTotals& totals = *totals_;
    races_.finish_vector_work();
    const Tick tick = races_.next_tick();
    std::vector<std::pair<MemoryLog*, PipeAccess>> accesses;
    for (const Stretch& stretch : stretches) {
        const Mark& mark = stretch.mark;
        const bool is_global = stretch.allocation != nullptr;
        if (!mark.is_shared || (is_global && mark.use == Use::Poll && totals.has_fenced)) continue;
        MemoryLog* const memory = &races_.log_of(stretch.allocation);
        const Source& source = sources_[mark.source];
        if (!accesses.empty() && accesses.back().first == memory) {
            Run& run = accesses.back().second.run;
            const uint64_t pitch = stretch.bytes.end - run.end;
            if (run.source == source && run.bytes == stretch.bytes.size() && (run.count == 1 || run.pitch == pitch)) {
                run = {run.begin, stretch.bytes.end, pitch, tick, run.bytes, run.count + 1, 0, source};
                continue;
            }
        }
        accesses.push_back({memory,
                            {Pipe::V, is_store(mark.use), abi::kNoSlot,
                             single_access(stretch.bytes.begin, stretch.bytes.size(), tick, source)}});
    }
    if (accesses.empty()) return;
    const bool writes = accesses.front().second.writes;
    if ((writes ? totals.write_runs : totals.read_runs).fetch_add(accesses.size()) >
        (writes ? kMostWriteRuns : kMostReadRuns))
        std::erase_if(accesses, [](const auto& access) { return access.first->allocation != nullptr; });
    races_.add_accesses(accesses);
}

}  // namespace toprope::check
