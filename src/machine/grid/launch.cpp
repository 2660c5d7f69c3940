#include "machine/grid/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <numeric>
#include <thread>
#include <tuple>

#include "base/exit_status.h"
#include "machine/debugger.h"
#include "machine/grid/crash.h"
#include "machine/grid/stop_request.h"
#include "machine/report.h"
#include "machine/settings.h"

namespace toprope::machine {
namespace {

using namespace std::chrono_literals;

// Waking a thread costs tens of microseconds, so a launch shorter than this stays on one.
constexpr auto kWorthSharing = 80us;
// How long a thread that holds its share of the cores leaves the rest for helpers that are still waking.
constexpr auto kHelperGrace = 500us;
constexpr auto kBusyWait = 50us;
constexpr auto kNap = 200us;

// Kernels whose last launch was short, by a hash of their identity.
std::array<std::atomic<uintptr_t>, 251> short_kernels;

std::atomic<int> running_launches{0};
std::atomic<int> stalled_launches{0};
std::atomic<int> polling_launches{0};
std::atomic<int> waiting_hosts{0};

std::unique_ptr<Fiber> idle_fiber(const LaunchSpec& spec) {
    try {
        return Fiber::acquire(*spec.device->chip.architecture);
    } catch (const std::bad_alloc&) {
        exit_with(kExitSystemError, fmt::format("there is no memory for another core of {}", spec.name));
    }
}

}  // namespace

HostWait::HostWait() { ++waiting_hosts; }
HostWait::~HostWait() { --waiting_hosts; }

bool all_launches_stalled() { return stalled_launches != 0 && stalled_launches == running_launches; }

bool is_any_launch_polling() { return polling_launches != 0; }

void run_launch(const LaunchSpec& spec) {
    if (const std::optional<Finding> fault = Launch(spec).run()) fail(*fault);
}

Launch::Launch(const LaunchSpec& spec)
    : spec_(spec),
      shape_(chip().architecture->has_combined_cores ? abi::KernelShape{0, 1} : spec.shape),
      started_(Clock::now()) {
    machine::observers().tell(LaunchBegan{spec, observers_});
    if (!spec.seed) return;
    chance_ = std::make_unique<Chance>(chance_for(*spec.seed, {spec.blocks}));
    block_order_.resize(spec.blocks);
    std::iota(block_order_.begin(), block_order_.end(), 0U);
}

std::optional<Finding> Launch::run() {
    ++running_launches;
    std::atomic<uintptr_t>& known_short = short_kernels[spec_.identity() % short_kernels.size()];
    if (known_short.load(std::memory_order_relaxed) != spec_.identity()) recruit_once();
    {
        const Interruptible interruptible(*this);
        work();
        if (recruited_) dismiss_helpers();
    }
    known_short.store(Clock::now() - started_ < kWorthSharing ? spec_.identity() : 0, std::memory_order_relaxed);
    set_stalled(false);
    if (has_polled_) --polling_launches;
    --running_launches;

    // Only the blocks up to the faulty one have run the same way whatever the threads did.
    for (Fiber* fiber : resident_) {
        keep_output(fiber->core);
        fiber->core.observers.tell(BlockEnded{false});
    }
    for (const auto& [core, text] : output_) {
        if (core.block <= faulted_block_) queue_output(text);
    }
    for (const auto& [core, warning] : warnings_) {
        if (core.block <= faulted_block_) report(warning);
    }
    if (observers_.hears<LaunchMisuse>() && !fault_) {
        for (const Finding& finding : mailboxes_.unconsumed_flags(shape())) observers_.tell(LaunchMisuse{finding});
    }
    observers_.tell(LaunchEnded{shape(), faulted_block_});
    for (Fiber* fiber : resident_) Fiber::discard(std::unique_ptr<Fiber>(fiber));
    return std::move(fault_);
}

void Launch::recruit_once() {
    const uint32_t helpers = std::min(settings().threads, spec_.blocks) - 1;
    if (helpers != 0 && !chance_ && !recruited_.exchange(true)) recruit(helpers);
}

void Launch::work() {
    catch_kernel_crashes();
    std::vector<std::unique_ptr<Fiber>> fibers;
    while (!ended_) {
        const uint64_t epoch = epoch_;
        bool progressed = false;
        // A mixed block's cores hand work to each other, and run faster while no other block shares their caches.
        const auto is_ready = [](const std::unique_ptr<Fiber>& fiber) { return fiber->state == State::Ready; };
        if (!shape().is_mixed() || has_polled_ || std::ranges::none_of(fibers, is_ready)) {
            if (std::unique_ptr<Fiber> fiber = start_fiber(fibers.size())) fibers.push_back(std::move(fiber));
        }
        if (chance_) std::ranges::shuffle(fibers, *chance_);
        for (size_t index = 0; index < fibers.size(); ++index) {
            Fiber* const fiber = fibers[index].get();
            const State before = fiber->state;
            if (before != State::Ready && before != State::Spinning) continue;
            fiber->resume();
            fiber->finish_crash();
            const State after = fiber->state;
            progressed |= before == State::Ready || after != State::Spinning;
            for (std::unique_ptr<Fiber>& companion : std::exchange(fiber->companions, {}))
                fibers.push_back(std::move(companion));
            if (after == State::Done) Fiber::recycle(std::move(fibers[index]));
        }
        std::erase(fibers, nullptr);
        if (fibers.empty() && !progressed) {
            const std::scoped_lock lock(mutex_);
            if (!can_start_fiber() && count(State::Ready) != 0) break;  // the others' cores need nothing from here
        }
        if (!progressed && !wait_for_change(epoch)) break;
    }
    // Unwinding an unfinished kernel would run its destructors, so `run` discards these.
    for (std::unique_ptr<Fiber>& fiber : fibers) std::ignore = fiber.release();
}

uint32_t Launch::most_resident_blocks() const {
    return shape().cube_cores != 0 ? chip().cube_cores : chip().vector_cores + chip().lone_vector_cores;
}

// Assumed: the chip starts as many blocks as it has cores for, in any order, and then the next so many.
uint32_t Launch::take_block() {
    if (!given_back_.empty()) return given_back_.extract(given_back_.begin()).value();
    const uint32_t turn = taken_blocks_++;
    if (!chance_) return turn;
    const uint32_t wave = turn == 0 ? chip().cube_cores : most_resident_blocks();  // the first declares the shape
    const uint32_t end = std::min(spec_.blocks, (turn / wave + 1) * wave);
    std::swap(block_order_[turn], block_order_[turn + (*chance_)() % (end - turn)]);
    return block_order_[turn];
}

// In a large grid of short blocks, threads that take one at a time mostly wait for the lock, and each other's memory.
void Launch::take_blocks_ahead(Fiber& fiber) {
    constexpr uint32_t kAhead = 31;
    constexpr uint32_t kMargin = 512;  // cores that wait for all show it early, and the last blocks are shared evenly
    const bool is_in_middle = taken_blocks_ > kMargin && spec_.blocks - taken_blocks_ > kMargin;
    if (!is_in_middle || !recruited_ || has_polled_ || fiber.core.block + 1 != taken_blocks_) return;
    fiber.blocks_in_hand = kAhead;
    taken_blocks_ += kAhead;
}

// A core that waits may be waiting for one of them.
void Launch::give_blocks_back(Fiber& fiber) {
    for (; fiber.blocks_in_hand != 0; --fiber.blocks_in_hand)
        given_back_.insert(fiber.core.block + fiber.blocks_in_hand);
}

// After a fault, a lower block may still have one of its own.
bool Launch::has_block_left() const {
    if (!given_back_.empty()) return *given_back_.begin() < faulted_block_;
    return !fault_ && taken_blocks_ < spec_.blocks;
}

bool Launch::can_start_fiber() const { return has_block_left() && resident_blocks_ < most_resident_blocks(); }

std::unique_ptr<Fiber> Launch::start_fiber(size_t fibers_on_this_thread) {
    const std::scoped_lock lock(mutex_);
    if (!can_start_fiber()) return nullptr;
    if (fibers_on_this_thread != 0) {
        const bool early = Clock::now() - started_ < (recruited_ ? kHelperGrace : kWorthSharing);
        const size_t blocks_here = fibers_on_this_thread / (shape().cube_cores + shape().vector_cores);
        const bool has_share = blocks_here * settings().threads >= std::min(spec_.blocks, most_resident_blocks());
        if (!early) recruit_once();
        if (recruited_ && early && has_share) return nullptr;
    }
    std::unique_ptr<Fiber> fiber = idle_fiber(spec_);
    fiber->start(*this, {take_block(), 0});
    ++resident_blocks_;
    admit(*fiber);
    return fiber;
}

void Launch::admit(Fiber& fiber) {
    fiber.state = State::Ready;
    fiber.wait.site = Site();
    ++counts_[static_cast<size_t>(State::Ready)];
    resident_.push_back(&fiber);
}

void Launch::retire(Fiber& fiber) {
    set_state(fiber, State::Done);
    std::erase(resident_, &fiber);
    const uint32_t block = fiber.core.block;
    const auto same_block = [&](const Fiber* other) { return other->core.block == block; };
    if (!fiber.core.is_mixed || std::ranges::none_of(resident_, same_block)) --resident_blocks_;
    // A cube core may be serving this one.
    if (Fiber* const cube = fiber.core.is_mixed ? find({block, 0}) : nullptr) wake(*cube);
    if (resident_.empty() && !can_start_fiber()) end_with(std::nullopt);
}

// Returns false when the launch is over.
bool Launch::wait_for_change(uint64_t seen_epoch) {
    const Clock::time_point now = Clock::now();
    std::unique_lock lock(mutex_);
    const bool stuck = count(State::Ready) == 0 && !can_start_fiber();
    if (stuck && (fault_ || resident_.empty())) end_with(std::nullopt);
    if (stuck && !ended_ && let_one_past()) return true;
    if (stuck && count(State::Spinning) == 0 && !ended_) end_with(explain_deadlock());
    set_stalled(stuck && !ended_);

    if (!stalled_ || waiting_hosts == 0 || !all_launches_stalled()) {
        stall_ = {};
    } else if (stall_.is_hopeless(now)) {
        end_with(explain_deadlock());
    }
    if (ended_) return false;
    if (stall_.changes_memory()) return true;

    // Those that spin are waiting for a store, which announces nothing, so look again soon.
    const bool others_may_store = count(State::Spinning) != 0 && !stalled_;
    const bool declined_a_block = can_start_fiber();
    lock.unlock();
    while (epoch_ == seen_epoch && Clock::now() - now < kBusyWait) std::this_thread::yield();
    if (others_may_store || declined_a_block) return true;
    lock.lock();
    changed_.wait_for(lock, kNap, [&] { return epoch_ != seen_epoch; });
    return true;
}

// To stop the whole core at a wait that holds only one pipe is the faster way, and right unless nothing else can move.
bool Launch::let_one_past() {
    const auto found = std::ranges::find_if(resident_, [](const Fiber* fiber) {
        return fiber->state == State::Blocked && fiber->wait.pipe != abi::Pipe::S;
    });
    if (found == resident_.end()) return false;
    (*found)->is_let_past = true;
    wake(**found);
    return true;
}

void Launch::end_with(std::optional<Finding> finding) {
    if (finding) fault_ = std::move(finding);
    ended_ = true;
    ++epoch_;
    changed_.notify_all();
}

void Launch::set_stalled(bool stalled) {
    if (stalled != stalled_) stalled_launches += stalled ? 1 : -1;
    stalled_ = stalled;
}

void Launch::set_state(Fiber& fiber, State state) {
    --counts_[static_cast<size_t>(fiber.state.load(std::memory_order_relaxed))];
    ++counts_[static_cast<size_t>(state)];
    fiber.state.store(state, std::memory_order_release);
    if (state == State::Blocked || state == State::Faulted) give_blocks_back(fiber);
    if (state == State::Spinning) return;
    set_stalled(false);
    stall_ = {};
}

void Launch::keep_output(Core& core) {
    if (!core.output.empty()) output_[core.id()] = std::exchange(core.output, {});
}

bool Launch::finish_block(Fiber& fiber) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (fiber.blocks_in_hand == 0 || !fiber.core.output.empty()) lock.lock();
    keep_output(fiber.core);
    if (fiber.blocks_in_hand != 0) {
        --fiber.blocks_in_hand;
        ++fiber.core.block;
        return true;
    }
    if (!has_block_left() || fiber.core.is_mixed) {
        retire(fiber);
        const bool has_more_to_share = fiber.core.is_mixed && can_start_fiber() && !recruited_;
        lock.unlock();
        if (has_more_to_share && Clock::now() - started_ > kWorthSharing) recruit_once();
        return false;
    }
    if (fiber.state != State::Ready) set_state(fiber, State::Ready);
    fiber.core.block = take_block();
    take_blocks_ahead(fiber);
    fiber.wait.site = Site();
    // Reading the clock costs as much as a small instruction, so it is read ever less often.
    const bool is_time_to_look = !recruited_ && std::has_single_bit(fiber.core.block);
    lock.unlock();
    if (is_time_to_look && Clock::now() - started_ > kWorthSharing) recruit_once();
    return true;
}

void Launch::set_spinning(Fiber& fiber, bool spinning, Site site) {
    const std::scoped_lock lock(mutex_);
    give_blocks_back(fiber);
    fiber.wait.site = site;
    if (spinning && fiber.state != State::Spinning) fiber.note_calls();
    if (!has_polled_.exchange(true)) ++polling_launches;
    // After a fault only lower blocks matter: one of them may have a fault of its own to report.
    const bool superseded = fiber.core.block > faulted_block_;
    set_state(fiber, superseded ? State::Faulted : spinning ? State::Spinning : State::Ready);
}

void Launch::wait_for_all(Fiber& fiber, uint32_t cores, Site site) {
    std::unique_lock lock(mutex_);
    fiber.wait = {.site = site, .call = "SyncAll", .what = Wait::For::Barrier, .remedy = kSyncAllRemedy};
    barrier_cores_ = cores;
    set_state(fiber, State::Blocked);
    at_barrier_.push_back(&fiber);
    if (at_barrier_.size() == cores) {
        for (Fiber* waiting : std::exchange(at_barrier_, {})) set_state(*waiting, State::Ready);
        ++epoch_;
        changed_.notify_all();
    }
    lock.unlock();
    fiber.suspend();
}

void Launch::sleep(Fiber& fiber, std::unique_lock<std::mutex>& lock, const Wait& wait) {
    // The pipes go on while the scalar unit waits, and what they do may be what others wait for.
    if (fiber.core.schedule.is_active()) {
        fiber.was_woken = false;
        lock.unlock();
        const bool has_moved = fiber.core.schedule.run_what_can();
        lock.lock();
        if (has_moved || fiber.was_woken) return;
    }
    fiber.wait = wait;
    set_state(fiber, State::Blocked);
    lock.unlock();
    fiber.suspend();
    lock.lock();
}

void Launch::wake(Fiber& fiber) {
    fiber.was_woken = true;
    if (fiber.state != State::Blocked || fiber.wait.what == Wait::For::Barrier) return;
    set_state(fiber, State::Ready);
    ++epoch_;
    changed_.notify_all();
}

Fiber* Launch::find(CoreId core) const {
    const auto found = std::ranges::find(resident_, core, [](const Fiber* fiber) { return fiber->core.id(); });
    return found == resident_.end() ? nullptr : *found;
}

void Launch::record_fault(Fiber& fiber, Finding finding) {
    const std::scoped_lock lock(mutex_);
    set_state(fiber, State::Faulted);
    if (fiber.core.block >= faulted_block_) return;
    faulted_block_ = fiber.core.block;
    finding.context = "on " + describe(fiber.core);
    if (fiber.threads.is_in_thread())
        finding.context = fmt::format("in {} {}", fiber.threads.name_of(simt::running_rank()), finding.context);
    fault_ = std::move(finding);
}

void Launch::add_warning(CoreId core, Finding finding) {
    pause_at(finding);
    const std::scoped_lock lock(mutex_);
    warnings_.emplace(core, std::move(finding));
}

void Launch::declare_shape(Core& core, abi::KernelShape shape) {
    if (core.has_shape || !shape.is_declared() || core.architecture->has_combined_cores) return;
    if (shape.cube_cores > 1 || shape.vector_cores >= kMostMembers ||
        (shape.cube_cores == 0 && shape.vector_cores > 1)) {
        fault(core, Kind::BadParameter, core.kernel_site,
              fmt::format("the kernel asks for {} cube and {} vector cores in each block", shape.cube_cores,
                          shape.vector_cores),
              "__mix__ takes (1, 2), (1, 1), (1, 0) or (0, 1)");
    }
    core.has_shape = true;
    core.kind = shape.cube_cores != 0 ? abi::CoreKind::Cube : abi::CoreKind::Vector;
    const abi::KernelShape known = this->shape();
    if (known.cube_cores != shape.cube_cores || known.vector_cores != shape.vector_cores) shape_ = shape;
    if (!shape.is_mixed()) return;
    core.is_mixed = true;
    std::unique_lock lock(mutex_);
    give_blocks_back(*core.fiber);
    for (uint8_t member = 1; member <= shape.vector_cores; ++member) {
        Fiber& companion = *core.fiber->companions.emplace_back(idle_fiber(spec_));
        companion.start(*this, {core.block, member});
        admit(companion);
    }
    lock.unlock();
    core.fiber->give_way();
}

}  // namespace toprope::machine
