#include "profile/prediction.h"

#include "machine/report.h"

namespace toprope::profile {

Prediction::Prediction(const Recording& recording, LaunchFacts facts)
    : recording_(recording), facts_(std::move(facts)), baseline_(replay(recording)) {
    double recorded = 0;
    for (const Trace& trace : recording.traces) recorded += trace.work;
    if (recorded > 0) block_scale_ = 1 + facts_.unrecorded_work / recorded;
    for (size_t trace = 0; trace < recording.traces.size(); ++trace) add_lines(trace);
}

void Prediction::add_lines(size_t index) {
    const Trace& trace = recording_.traces[index];
    const CoreTimes& times = baseline_.cores[index];
    std::vector<Line> seen(trace.sources.size());
    // Transfers overlap on their way, and time that two share counts for the earlier.
    std::array<double, abi::kPipeCount> counted_until{};
    for (size_t at = 0; at < trace.events.size(); ++at) {
        const Event& event = trace.events[at];
        const CoreTimes::Span& span = times.events[at];
        Line& line = seen[event.source];
        if (event.kind == Event::Kind::Wait || event.kind == Event::Kind::Drain)
            line.stall_cycles += span.end - span.start;
        if (event.kind != Event::Kind::Transfer) continue;
        double& until = counted_until[index_of(event.pipe)];
        line.cycles += std::max(0.0, span.end - std::max(span.start, until));
        line.rivals += times.lookups[event.detail].rivals;
        until = std::max(until, span.end);
    }
    std::vector<uint32_t>& rows = lines_of_.emplace_back();
    for (size_t at = 0; at < trace.sources.size(); ++at) {
        const Source& source = trace.sources[at];
        const auto [row, is_new] = line_rows_.try_emplace(
            {source.site.file(), source.site.line(), source.name, source.pipe, trace.kind}, lines_.size());
        if (is_new) lines_.push_back({machine::place_of(source.site), source.name, source.pipe, trace.kind});
        rows.push_back(row->second);
        Line& line = lines_[row->second];
        const bool was_replayed = source.global_bytes != 0 && source.recorded_calls != 0;
        const auto calls = static_cast<double>(source.calls);
        line.cycles +=
            block_scale_ *
            (was_replayed ? seen[at].cycles * calls / static_cast<double>(source.recorded_calls) : source.cycles);
        line.calls += block_scale_ * calls;
        line.conflict_cycles += block_scale_ * source.conflict_cycles;
        line.global_bytes += block_scale_ * static_cast<double>(source.global_bytes);
        line.misaligned_bytes += block_scale_ * static_cast<double>(source.misaligned_bytes);
        line.stall_cycles += seen[at].stall_cycles;
        line.rivals += seen[at].rivals;
    }
}

double Prediction::launch_us(uint32_t blocks) const {
    const Timing& timing = recording_.timing;
    return timing.launch_us +
           timing.launch_us_per_core * std::min(blocks, recording_.resident_blocks) * cores_per_block();
}

double Prediction::memory_us() const {
    double work = 0;
    double recorded = 0;
    for (const Trace& trace : recording_.traces) {
        if (trace.transfers.empty()) continue;
        work += trace.work;
        recorded += trace.recorded_work;
    }
    const double busy = std::max(baseline_.memory_busy_cycles, baseline_.l2_busy_cycles);
    return recorded == 0 ? 0 : microseconds(std::min(busy * work / recorded, baseline_.cycles) * block_scale_);
}

double Prediction::mean_core_us() const {
    std::map<uint32_t, double> blocks;
    for (size_t index = 0; index < baseline_.cores.size(); ++index) {
        double& longest = blocks[recording_.traces[index].core.block];
        longest = std::max(longest, baseline_.cores[index].end - baseline_.cores[index].start);
    }
    double sum = 0;
    for (const auto& [block, cycles] : blocks) sum += cycles;
    return microseconds(sum * block_scale_ / std::min(facts_.blocks, recording_.resident_blocks));
}

}  // namespace toprope::profile
