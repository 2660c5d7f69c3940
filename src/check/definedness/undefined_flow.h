// Follows undefined bytes from what an instruction reads to what it writes. Both are kept by host address.
#pragma once

#include <algorithm>
#include <optional>

#include "check/definedness/global_shadow.h"
#include "check/findings.h"
#include "machine/gate/instruction.h"

namespace toprope::check {

class UndefinedFlow final : public machine::Flow {
public:
    struct Hole {
        const char* begin;
        const char* end;
        Origin origin;
    };

    void clear() {
        sources_.clear();
        results_.clear();
        rejection_.reset();
    }
    bool has_sources() const { return !sources_.empty(); }

    void add_source(const char* begin, uint64_t bytes, const Origin& origin) {
        sources_.push_back({begin, begin + bytes, origin});
    }

    void follow(const machine::Instruction& instruction) {
        merge(sources_);
        if (instruction.trace) {
            instruction.trace(*this);
        } else {
            for (const machine::TouchedBytes& region : instruction.writes)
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

    void report(const machine::Instruction& instruction, Findings& findings) const {
        if (!rejection_) return;
        const Rejection& rejection = *rejection_;
        const Where where(instruction.site);
        findings.add(Kind::Uninitialized, where, rejection.origin.where, [&] {
            Finding finding{Kind::Uninitialized, where.place(), instruction.name + (" " + rejection.problem),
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
        if (!std::ranges::is_sorted(holes, {}, &Hole::begin)) std::ranges::stable_sort(holes, {}, &Hole::begin);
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

}  // namespace toprope::check
