#include "machine/pipes/schedule.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "machine/call_paths.h"
#include "machine/pipes/automatic_sync.h"
#include "machine/pipes/flags.h"
#include "machine/report.h"

namespace toprope::machine {
namespace {

using abi::Pipe;

// Assumed: the chip's queues are far shorter than either. The scalar unit waits at a full one.
constexpr size_t kMostDelayed = 256;
constexpr size_t kMostHeld = size_t{1} << 14U;
// After about this many calls, the pipes' speeds are drawn again.
constexpr uint64_t kCallsPerDraw = 32;
// Out of kAlways: how often a pipe runs as soon as it is given a call, and does not wait until it is needed.
constexpr uint8_t kAlways = 4;
constexpr std::array<uint8_t, 5> kEagerness = {0, 0, 1, kAlways, kAlways};

bool overlap(const TouchedBytes& a, const TouchedBytes& b) {
    if (a.span_bytes() == 0 || b.span_bytes() == 0 || a.member != b.member) return false;
    for (uint32_t index = 0; index < a.count; ++index) {
        const char* const end = a.piece(index) + a.bytes;
        if (end <= b.ref.data) continue;
        const uint64_t last_before = b.pitch == 0 ? 0 : static_cast<uint64_t>(end - 1 - b.ref.data) / b.pitch;
        if (b.piece(static_cast<uint32_t>(std::min<uint64_t>(last_before, b.count - 1))) + b.bytes > a.piece(index))
            return true;
    }
    return false;
}

bool overlap(std::span<const TouchedBytes> some, std::span<const TouchedBytes> others) {
    return std::ranges::any_of(some, [&](const TouchedBytes& a) {
        return std::ranges::any_of(others, [&](const TouchedBytes& b) { return overlap(a, b); });
    });
}

bool has_tensor(std::span<const TouchedBytes> all) {
    return std::ranges::any_of(all, [](const TouchedBytes& touched) { return touched.ref.is_tensor(); });
}

// What the scalar unit had set when it issued a call. A replay sees that, and leaves only the vector unit's results.
class IssueState {
public:
    explicit IssueState(const Core& core) : registers_(core.registers), auto_sync_(core.build.auto_sync) {}

    void swap_with(Core& core) {
        registers_.take_results_from(core.registers);
        std::swap(registers_, core.registers);
        std::swap(auto_sync_, core.build.auto_sync);
        std::swap(enclosing_call_, core.enclosing_call);
        std::swap(path_, running_path);
    }

private:
    Registers registers_;
    bool auto_sync_;
    const abi::HighLevelCall* enclosing_call_ = nullptr;
    CallPath path_ = running_path;
};

}  // namespace

void Schedule::start_block(const Seed& seed) {
    if (serial_ != 0 || chance_) {
        for (Queue& queue : queues_) queue = {};
        releases_.clear();
        serial_ = 0;
    }
    chance_ = seed ? std::make_unique<Chance>(chance_for(*seed, {core_.block, core_.member})) : nullptr;
    is_active_ = seed.has_value();
    if (!seed) return;
    // Within any eight seeds in a row, each two pipes start as each pair of eager and lazy twice.
    for (uint32_t pipe = 0; pipe < queues_.size(); ++pipe)
        queues_[pipe].eagerness = std::popcount((*seed + core_.block) & pipe) % 2 == 0 ? 0 : kAlways;
}

void Schedule::update_activity() {
    is_active_ = chance_ || pass_.kind != Pass::Direct ||
                 std::ranges::any_of(queues_, [](const Queue& queue) { return !queue.entries.empty(); });
    core_.is_watched = is_active_ || !core_.observers.empty();
}

void Schedule::push(Pipe pipe, Entry entry, bool is_late) {
    Queue& queue = queue_of(pipe);
    entry.serial = ++serial_;
    if (is_late && !queue.is_held()) queue.late_from = queue.issued();
    queue.entries.push_back(std::move(entry));
    if (is_late) queue.late_until = queue.issued();
    is_active_ = core_.is_watched = true;
    if (pass_.kind == Pass::Direct && queue.entries.size() > kMostHeld) finish(pipe, nullptr, Site());
}

// A high-level call works on its temporaries between instructions, so those cannot wait.
bool Schedule::delays(Pipe pipe, Delay delay) const {
    if (pass_.kind != Pass::Direct || delay == Delay::Never || core_.enclosing_call != nullptr) return false;
    return holds(pipe) || (chance_ && delay == Delay::Freely);
}

void Schedule::add_call(Pipe pipe, const char* name, Site site, std::function<void()> call) {
    Entry entry{name, site};
    IssueState state(core_);
    pass_ = {Pass::Describing, &entry};
    call();
    entry.attempt = [this, state, told = std::exchange(pass_, {}).told, run = std::move(call)]() mutable {
        const Pass outer = std::exchange(pass_, {Pass::Replaying, nullptr, told});
        state.swap_with(core_);
        run();
        state.swap_with(core_);
        pass_ = outer;
        return true;
    };
    Queue& queue = queue_of(pipe);
    entry.may_overtake = chance_ && queue.last_call > queue.finished && !queue.is_held() &&
                         may_overtake(pipe, queue.entries[queue.last_call - queue.finished - 1], entry);
    push(pipe, std::move(entry), queue.is_held());
    queue.last_call = queue.issued();
    stir(pipe);
}

// Documented: a pipe does not wait for its own earlier writes. That changes nothing unless the later call uses them.
bool Schedule::may_overtake(Pipe pipe, const Entry& earlier, const Entry& later) const {
    if (compiler_orders(core_, pipe, pipe) && (has_tensor(later.reads) || has_tensor(later.writes))) return false;
    if (earlier.is_atomic && later.is_atomic) return false;
    const bool is_remote =
        !later.writes.empty() && !later.writes.front().allocation && !has_space(core_, later.writes.front().space);
    return !is_remote && (overlap(earlier.writes, later.reads) || overlap(earlier.writes, later.writes));
}

// For the call at the front, which may start. What the next call waits for must not depend on this one.
void Schedule::let_next_call_overtake(Queue& queue) {
    const auto next = std::find_if(queue.entries.begin() + 1, queue.entries.end(),
                                   [](const Entry& entry) { return static_cast<bool>(entry.attempt); });
    if (next == queue.entries.end() || !next->may_overtake || !toss()) return;
    if (std::all_of(queue.entries.begin() + 1, next, [&](const Entry& entry) { return run_until(entry.needs); }))
        std::exchange(next->attempt, nullptr)();
}

void Schedule::stir(Pipe pipe) {
    Queue& queue = queue_of(pipe);
    if (!chance_ || queue.is_held()) return run_held_pipes();
    Chance& chance = *chance_;
    if (chance() % kCallsPerDraw == 0) {
        for (Queue& each : queues_) each.eagerness = kEagerness[chance() % kEagerness.size()];
    }
    if (chance() % kAlways < queue.eagerness || queue.entries.size() > kMostDelayed) run_until(all_of(pipe));
}

bool Schedule::catch_up(Pipe pipe, const char* name, Site site) {
    if (pass_.kind != Pass::Direct || wait_until(all_of(pipe))) return true;
    const abi::HighLevelCall call =
        core_.enclosing_call != nullptr ? *core_.enclosing_call : abi::HighLevelCall{name, site};
    const auto give_up = [call]() -> bool {
        abi::unimplemented(fmt::format("{} behind a WaitFlag that is issued before its SetFlag", call.name).c_str(),
                           call.site);
    };
    push(pipe, {call.name, call.site, give_up}, true);
    return false;
}

bool Schedule::admits(const Instruction& instruction) {
    if (pass_.kind == Pass::Replaying) {
        if (pass_.told == 0)
            core_.observers.tell(instruction);
        else
            --pass_.told;
        return true;
    }
    if (instruction.pipe == Pipe::S)
        synchronise_automatically(instruction);
    else
        note_touched(instruction);
    if (pass_.kind == Pass::Direct) {
        core_.observers.tell(instruction);
        return true;
    }
    Entry& entry = *pass_.entry;
    entry.reads.insert(entry.reads.end(), instruction.reads.begin(), instruction.reads.end());
    entry.writes.insert(entry.writes.end(), instruction.writes.begin(), instruction.writes.end());
    entry.is_atomic = instruction.is_atomic;
    if (holds(instruction.pipe)) return false;
    ++pass_.told;
    core_.observers.tell(instruction);
    return false;
}

void Schedule::note_touched(const Instruction& instruction) {
    for (const std::span<TouchedBytes> all : {instruction.reads, instruction.writes}) {
        for (const TouchedBytes& touched : all) {
            if (!touched.ref.is_tensor()) continue;
            Addresses& known = queue_of(instruction.pipe).touched[touched.space == abi::Space::Global ? 1 : 0];
            const auto begin = reinterpret_cast<uintptr_t>(touched.ref.data);
            known = {std::min(known.begin, begin), std::max(known.end, begin + touched.span_bytes())};
        }
    }
}

// To run a pipe early is always allowed, so a rough test will do. Only to wait for a held one needs a true conflict.
void Schedule::synchronise_automatically(const Instruction& access) {
    const std::span<const TouchedBytes> element = access.writes.empty() ? access.reads : access.writes;
    if (!has_tensor(element)) return;
    const auto* const work = std::get_if<work::Element>(&access.work);
    const bool may_write = work == nullptr || work->kind != abi::ScalarAccess::Kind::Read;
    const auto conflicts = [&](const Entry& entry) {
        return overlap(element, entry.writes) || (may_write && overlap(element, entry.reads));
    };
    const auto address = reinterpret_cast<uintptr_t>(element.front().ref.data);
    for (size_t index = 0; index < queues_.size(); ++index) {
        const auto pipe = static_cast<Pipe>(index);
        const Queue& queue = queues_[index];
        const Addresses& known = queue.touched[element.front().space == abi::Space::Global ? 1 : 0];
        if (queue.entries.empty() || address + element.front().bytes <= known.begin || address >= known.end ||
            !compiler_orders(core_, pipe, Pipe::S))
            continue;
        if (!run_until(all_of(pipe)) && std::ranges::any_of(queue.entries, conflicts))
            finish(pipe, access.name, access.site);
    }
}

void Schedule::release(const Release& end) {
    Progress progress;
    if (end.from == Pipe::All) {
        finish(Pipe::All, "this barrier", end.site);
    } else {
        const auto tell = [this, end] {
            core_.observers.tell(end);
            return true;
        };
        if (holds(end.from))
            push(end.from, {end.cause == Handover::Cause::Flag ? "this SetFlag" : nullptr, end.site, tell}, true);

        progress = all_of(end.from);
    }
    if (!holds(end.from)) core_.observers.tell(end);
    if (end.token == Handover::kOrdersNothing) return;

    if (end.token >= releases_.size()) releases_.resize(end.token + 1);
    releases_[end.token] = progress;
}

void Schedule::acquire(const Acquire& end) {
    const Progress needs = end.token < releases_.size() ? releases_[end.token] : Progress();
    if (end.to == Pipe::S && !wait_until(needs)) fail_held("this wait", end.site);
    Queue& source = queue_of(needs.pipe);
    if (needs.pipe == end.to && needs.count >= source.last_call) source.last_call = 0;
    const bool is_open = needs.count > source.finished && needs.pipe != end.to;
    if (holds(end.to) || (is_open && source.is_held() && needs.count > source.late_from)) {
        const auto tell = [this, end] {
            core_.observers.tell(end);
            return true;
        };
        return push(end.to, {.attempt = tell, .needs = needs}, true);
    }
    if (is_open) push(end.to, {.needs = needs}, false);
    core_.observers.tell(end);
}

void Schedule::add_early_wait(const Acquire& wait) {
    const auto tell = [this, wait] {
        core_.observers.tell(wait);
        return true;
    };
    push(wait.to, {.attempt = tell, .early_wait = wait, .lacks_set = true}, true);
}

bool Schedule::give_to_early_wait(const Handover& flag) {
    if (!holds(flag.to)) return false;
    std::deque<Entry>& entries = queue_of(flag.to).entries;
    const auto wait = std::ranges::find_if(
        entries, [&](const Entry& entry) { return entry.lacks_set && entry.early_wait->token == flag.token; });
    if (wait == entries.end()) return false;
    wait->lacks_set = false;
    wait->needs = releases_[flag.token];
    run_held_pipes();
    return true;
}

void Schedule::add_wait_for_core(Pipe pipe, std::function<bool()> attempt, std::function<void()> sleep) {
    push(pipe, {.attempt = std::move(attempt), .sleep = std::move(sleep)}, true);
}

void Schedule::after(Pipe pipe, const char* name, Site site, std::function<void()> task) {
    if (!is_active_ || run_until(all_of(pipe))) return task();
    const auto attempt = [run = std::move(task)] {
        run();
        return true;
    };
    push(pipe, {name, site, attempt}, true);
}

bool Schedule::run_until(Progress goal) {
    Queue& queue = queue_of(goal.pipe);
    if (queue.finished >= goal.count) return true;
    if (std::exchange(queue.is_running, true)) return false;  // it waits for itself
    for (; queue.finished < goal.count; ++queue.finished) {
        Entry& entry = queue.entries.front();
        if (entry.lacks_set || !run_until(entry.needs)) break;
        if (chance_ && entry.attempt && !entry.writes.empty()) let_next_call_overtake(queue);
        if (entry.attempt && !entry.attempt()) break;
        queue.entries.pop_front();
    }
    queue.is_running = false;
    if (!chance_) update_activity();
    return queue.finished >= goal.count;
}

void Schedule::run_held_pipes() {
    for (size_t index = 0; index < queues_.size(); ++index) {
        if (queues_[index].is_held()) run_until(all_of(static_cast<Pipe>(index)));
    }
}

bool Schedule::run_what_can() {
    if (!is_active_) return false;
    const auto finished = [&] {
        return std::transform_reduce(queues_.begin(), queues_.end(), uint64_t{0}, std::plus(),
                                     std::mem_fn(&Queue::finished));
    };
    const uint64_t before = finished();
    std::array pipes{Pipe::V, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::Fix};
    if (chance_) std::ranges::shuffle(pipes, *chance_);
    for (const Pipe pipe : pipes) run_until(all_of(pipe));
    return finished() != before;
}

bool Schedule::wait_until(Progress goal) {
    while (!run_until(goal)) {
        if (run_what_can()) continue;
        const auto awaits_core = [](const Queue& queue) {
            return !queue.entries.empty() && queue.entries.front().sleep;
        };
        const auto* const held = std::ranges::find_if(queues_, awaits_core);
        if (held == queues_.end()) return false;
        const std::function<void()> sleep = held->entries.front().sleep;  // the entry may go meanwhile
        sleep();
    }
    return true;
}

void Schedule::finish(Pipe pipe, const char* needed_by, Site site) {
    if (!is_active_) return;
    if (pipe != Pipe::All) {
        if (!wait_until(all_of(pipe))) fail_held(needed_by, site);
        return;
    }
    run_what_can();
    for (size_t index = 0; index < queues_.size(); ++index) {
        if (!wait_until(all_of(static_cast<Pipe>(index)))) fail_held(needed_by, site);
        queues_[index].touched = {};
    }
}

// All that is held is held, in the end, by waits that came before their sets. The first of them is the cause.
void Schedule::fail_held(const char* needed_by, Site site) {
    const auto age_of_wait = [](const Queue& queue) {
        return !queue.entries.empty() && queue.entries.front().early_wait ? queue.entries.front().serial : UINT64_MAX;
    };
    const std::deque<Entry>& entries = std::ranges::min_element(queues_, {}, age_of_wait)->entries;
    if (const auto next = std::ranges::find_if(entries, &Entry::name); next != entries.end()) {
        needed_by = next->name;
        site = next->site;
    }
    std::optional<Note> held;
    if (site.file() != nullptr) held = {place_of(site), fmt::format("{} cannot start until then", needed_by)};
    fail_awaiting(core_, *entries.front().early_wait, std::move(held));
}

}  // namespace toprope::machine
