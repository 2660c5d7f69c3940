// Instructions that are described by their regions.
#include "check/core_checker.h"
#include "machine/memory/bounds.h"

namespace toprope::check {

using abi::Space;
using machine::Operation;
using machine::Region;

// Follows undefined bytes from what an operation reads to what it writes. Both are kept by host address.
class CoreChecker::UndefinedFlow final : public machine::Flow {
public:
    struct Hole {
        const char* begin;
        const char* end;
        Origin origin;
    };

    void add_source(const char* begin, uint64_t bytes, const Origin& origin) {
        sources_.push_back({begin, begin + bytes, origin});
    }

    void follow(const Operation& operation) {
        if (sources_.empty()) return;
        merge(sources_);
        if (operation.trace) {
            operation.trace(*this);
        } else {
            for (const Region& region : operation.writes)
                add_result(region.ref.data, region.span_bytes(), sources_.front().origin);
        }
        merge(results_);
    }

    void moved(const char* dst, const char* src, uint64_t bytes) override {
        for (const Hole& hole : overlapping(sources_, src, bytes)) {
            const char* const begin = std::max(hole.begin, src);
            add_result(dst + (begin - src), static_cast<uint64_t>(std::min(hole.end, src + bytes) - begin),
                       hole.origin);
        }
    }

    void derived(const char* dst, uint64_t dst_bytes, const char* src, uint64_t src_bytes) override {
        const std::span<const Hole> holes = overlapping(sources_, src, src_bytes);
        if (!holes.empty()) add_result(dst, dst_bytes, holes.front().origin);
    }

    bool is_undefined(const char* src, uint64_t bytes) const override {
        return !overlapping(sources_, src, bytes).empty();
    }

    void reject(const char* src, std::string problem, const char* remedy) override {
        rejection_ = Rejection{overlapping(sources_, src, 1).front().origin, std::move(problem), remedy};
    }

    void report(const Operation& operation, Findings& findings) const {
        if (!rejection_) return;
        const Rejection& rejection = *rejection_;
        const Where where(operation.site);
        findings.add(Kind::Uninitialized, where, rejection.origin.where, [&] {
            Finding finding{Kind::Uninitialized, where.place(), operation.name + (" " + rejection.problem),
                            rejection.remedy};
            finding.notes.push_back(rejection.origin.note());
            return finding;
        });
    }

    std::span<const Hole> results_in(const char* begin, uint64_t bytes) const {
        return overlapping(results_, begin, bytes);
    }

private:
    struct Rejection {
        Origin origin;
        std::string problem;
        const char* remedy;
    };

    void add_result(const char* begin, uint64_t bytes, const Origin& origin) {
        Hole* const last = results_.empty() ? nullptr : &results_.back();
        if (last != nullptr && last->begin <= begin && begin <= last->end && last->origin == origin)
            last->end = std::max(last->end, begin + bytes);
        else
            results_.push_back({begin, begin + bytes, origin});
    }

    // Leaves them in order and apart.
    static void merge(std::vector<Hole>& holes) {
        std::ranges::stable_sort(holes, {}, &Hole::begin);
        size_t kept = 0;
        for (const Hole& hole : holes) {
            Hole* const last = kept == 0 ? nullptr : &holes[kept - 1];
            if (last != nullptr && (hole.begin < last->end || (hole.begin == last->end && hole.origin == last->origin)))
                last->end = std::max(last->end, hole.end);
            else
                holes[kept++] = hole;
        }
        holes.resize(kept);
    }

    static std::span<const Hole> overlapping(const std::vector<Hole>& holes, const char* begin, uint64_t bytes) {
        const auto first = std::ranges::upper_bound(holes, begin, {}, &Hole::end);
        return {first, std::ranges::lower_bound(first, holes.end(), begin + bytes, {}, &Hole::begin)};
    }

    std::vector<Hole> sources_;
    std::vector<Hole> results_;
    std::optional<Rejection> rejection_;
};

namespace {

// Pieces that touch or overlap are one.
Region joined(Region region) {
    if (region.count > 1 && region.pitch <= region.bytes &&
        (region.values == nullptr || region.pitch == region.bytes)) {
        region.bytes = region.span_bytes();
        region.count = 1;
    }
    return region;
}

// A constant in the program is nobody's to write, and always defined.
bool is_watched(const Region& region) {
    return region.span_bytes() != 0 && (region.space != Space::Global || region.allocation != nullptr);
}

bool is_foreign(const machine::Core& core, const Region& region) {
    return region.space != Space::Global && !machine::has_space(core, region.space);
}

Run run_of(const Region& region, uint64_t begin, Tick tick, const Source& source) {
    return {begin,
            begin + region.span_bytes(),
            region.count == 1 ? region.bytes : region.pitch,
            tick,
            static_cast<uint32_t>(region.bytes),
            region.count,
            0,
            source};
}

}  // namespace

void CoreChecker::check_operation_races(const Operation& operation) {
    const Tick tick = order_.now() + 1;
    const auto for_each_access = [&](const auto& visit) {
        for (const bool writes : {false, true}) {
            for (const Region& given : writes ? operation.writes : operation.reads) {
                // A scratch region that is read may not be needed, so only its undefined bytes are followed.
                if (!is_watched(given) || (writes ? is_foreign(*core_, given) : given.is_scratch)) continue;
                const Region region = joined(given);
                const bool is_global = region.space == Space::Global;
                const auto begin =
                    static_cast<uint64_t>(region.ref.data - (is_global ? region.allocation->data : core_->local.ub));
                const Source source{operation.name, Where(operation.site), region.ref.is_tensor(),
                                    operation.is_atomic && is_global && writes};
                const Run run = run_of(region, begin, tick, source);
                visit(region, is_global ? log_of(*region.allocation) : local_,
                      Access{operation.pipe, writes, is_global ? abi::kNoSlot : region.ref.slot(), run});
            }
        }
    };
    // All are checked before any is logged, or the instruction would race with itself.
    for_each_access([&](const Region& region, MemoryLog& memory, const Access& access) {
        races_.check(*core_, memory, access);
        if (region.space != Space::Global)
            check_lease(region.ref, operation.name, operation.site);
        else if (access.writes)
            check_not_in_padding(*region.allocation, access.run);
        else
            check_not_cached(memory, access.run);
    });
    order_.next_tick();
    for_each_access([&](const Region&, MemoryLog& memory, const Access& access) {
        memory.add(access.pipe, access.writes, access.run);
    });
}

void CoreChecker::find_undefined(const Region& region, UndefinedFlow& flow) {
    GlobalShadow* const shadow = region.space == Space::Global ? &GlobalShadow::of(*region.allocation) : nullptr;
    const char* const base = shadow != nullptr ? region.allocation->data : core_->local.ub;
    const auto first = static_cast<uint64_t>(region.ref.data - base);
    const Interval all{first, first + region.span_bytes()};
    if (shadow != nullptr ? shadow->is_all_defined() && all.end <= region.allocation->bytes
                          : !definedness_.first_undefined(all))
        return;
    const auto add = [&](const Interval& bytes, const Origin& origin) {
        flow.add_source(base + bytes.begin, bytes.size(), origin);
    };
    for (uint32_t index = 0; index < region.count; ++index) {
        const Interval piece{first + index * region.pitch, first + index * region.pitch + region.bytes};
        if (shadow == nullptr) {
            definedness_.for_each_undefined(piece, add);
            continue;
        }
        undefined_.clear();
        shadow->find_undefined(piece, undefined_);
        for (const auto& [bytes, garbage] : undefined_) add(bytes, garbage.origin);
    }
}

void CoreChecker::write_region(const Operation& operation, const Region& region, const UndefinedFlow& flow) {
    GlobalShadow* const shadow = region.space == Space::Global ? &GlobalShadow::of(*region.allocation) : nullptr;
    const char* const base = shadow != nullptr ? region.allocation->data : core_->local.ub;
    const Where where(operation.site);
    const auto first = static_cast<uint64_t>(region.ref.data - base);
    const auto piece_at = [&](uint32_t index) {
        return Interval{first + index * region.pitch, first + index * region.pitch + region.bytes};
    };
    // Locks are taken in ascending order, which holds only within a region. What an atomic store combines with stays
    // undefined.
    undefined_.clear();
    if (shadow != nullptr) GlobalShadow::unlock(held_);
    for (uint32_t index = 0; shadow != nullptr && operation.is_atomic && index < region.count; ++index)
        shadow->find_undefined(piece_at(index), undefined_);
    for (uint32_t index = 0; index < region.count; ++index) {
        const Interval piece = piece_at(index);
        if (shadow != nullptr) {
            const bool is_known = region.values != nullptr && !operation.is_atomic;
            shadow->write(piece, is_known ? region.values + index * region.bytes : nullptr, launch_->id(), held_,
                          operation.is_atomic);
        } else if (region.is_scratch) {
            definedness_.spoil(piece, {where, Origin::Kind::Scratch});
        } else {
            definedness_.define(piece);
        }
        for (const UndefinedFlow::Hole& hole : flow.results_in(base + piece.begin, piece.size())) {
            const Interval bytes = piece.clipped(
                {static_cast<uint64_t>(std::max(hole.begin, base) - base), static_cast<uint64_t>(hole.end - base)});
            if (shadow != nullptr)
                shadow->spoil(bytes, {hole.origin, where});
            else
                definedness_.spoil(bytes, hole.origin);
        }
    }
    for (const auto& [bytes, garbage] : undefined_) shadow->spoil(bytes, {garbage.origin, where});
}

void CoreChecker::leave_deposit(const Operation& operation, const Region& region, const UndefinedFlow& flow) {
    const char* const base = core_->local.ub;
    const Source source{operation.name, Where(operation.site), region.ref.is_tensor()};
    Deposit deposit{core_->member, operation.pipe,
                    run_of(region, core_->offset_of(region.ref.data), order_.now(), source),
                    receipts_.known(operation.pipe)[region.member]};
    for (uint32_t index = 0; index < region.count; ++index) {
        for (const UndefinedFlow::Hole& hole : flow.results_in(region.piece(index), region.bytes)) {
            const Interval bytes{static_cast<uint64_t>(hole.begin - base), static_cast<uint64_t>(hole.end - base)};
            deposit.undefined.emplace_back(deposit.run.piece(index).clipped(bytes), hole.origin);
        }
    }
    send_deposit(region.member, std::move(deposit));
}

void CoreChecker::operation(const Operation& operation) {
    for (unsigned pipes = operation.follows; pipes != 0; pipes &= pipes - 1)
        order_.synchronise(static_cast<Pipe>(std::countr_zero(pipes)), operation.pipe);
    if (operation.pipe == Pipe::S && operation.is_atomic && is_in_loop()) add_poll(operation.writes.front());
    check_operation_races(operation);
    UndefinedFlow flow;
    for (const Region& region : operation.reads) {
        if (is_watched(region)) find_undefined(joined(region), flow);
    }
    flow.follow(operation);
    flow.report(operation, findings_);
    for (const Region& region : operation.writes) {
        if (!is_watched(region)) continue;
        // Overlapping pieces would not ascend, so their values are left out.
        Region whole = region;
        if (region.count > 1 && region.pitch < region.bytes) whole.values = nullptr;
        if (is_foreign(*core_, region))
            leave_deposit(operation, joined(whole), flow);
        else
            write_region(operation, joined(whole), flow);
    }
}

}  // namespace toprope::check
