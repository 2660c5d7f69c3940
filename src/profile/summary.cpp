// A prediction as JSON: its figures, and its timeline.
#include <cmath>
#include <nlohmann/json.hpp>

#include "machine/core.h"
#include "machine/report.h"
#include "profile/prediction.h"

namespace toprope::profile {
namespace {

using abi::CoreKind;
using nlohmann::json;

constexpr size_t kMostLines = 200;
constexpr size_t kMostSlices = 20000;
constexpr double kCubeOperationsPerCycle = 2 * 4096;
constexpr double kVectorOperationsPerCycle = abi::kRepeatBytes / 2.0;

const char* name_of(CoreKind kind) { return kind == CoreKind::Cube ? "cube" : "vector"; }

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

double cores_of(const Prediction& prediction, CoreKind kind) {
    const abi::KernelShape shape = prediction.facts().shape;
    const uint32_t blocks = std::min(prediction.facts().blocks, prediction.recording().resident_blocks);
    return blocks * (shape.is_mixed() && kind == CoreKind::Vector ? shape.vector_cores : 1);
}

json pipes_of(const Prediction& prediction) {
    std::map<std::pair<CoreKind, Pipe>, double> busy;
    for (const Line& line : prediction.lines()) {
        if (line.pipe != Pipe::All && line.pipe != Pipe::S) busy[{line.kind, line.pipe}] += line.cycles;
    }
    for (const Trace& trace : prediction.recording().traces) {
        double cycles = trace.work;
        for (const Source& source : trace.sources) cycles -= source.pipe != Pipe::S ? source.cycles : 0;
        busy[{trace.kind, Pipe::S}] += cycles * prediction.block_scale();
    }
    json pipes = json::array();
    for (const auto& [which, cycles] : busy) {
        const double microseconds =
            std::min(prediction.total_us(), prediction.microseconds(cycles) / cores_of(prediction, which.first));
        pipes.push_back({{"core", name_of(which.first)},
                         {"pipe", machine::name_of(which.second)},
                         {"busy_us", rounded(microseconds)},
                         {"share", rounded(microseconds / prediction.total_us())}});
    }
    return pipes;
}

std::string bottleneck_of(const Prediction& prediction, const json& pipes) {
    if (pipes.empty()) return "launch";
    const json& busiest =
        *std::ranges::max_element(pipes, {}, [](const json& pipe) { return pipe["busy_us"].get<double>(); });
    return busiest["busy_us"] < prediction.launch_us(prediction.facts().blocks) ? "launch"
                                                                                : busiest["pipe"].get<std::string>();
}

json lines_of(const Prediction& prediction) {
    std::vector<Line> lines = prediction.lines();
    std::erase_if(lines, [](const Line& line) { return line.calls == 0; });
    std::ranges::stable_sort(lines, std::greater<>(),
                             [&](const Line& line) { return line.cycles / cores_of(prediction, line.kind); });
    json rows = json::array();
    for (const Line& line : std::span(lines).first(std::min(lines.size(), kMostLines))) {
        rows.push_back({{"file", line.place.file},
                        {"line", line.place.line},
                        {"call", line.call},
                        {"core", name_of(line.kind)},
                        {"pipe", machine::name_of(line.pipe)},
                        {"calls", std::llround(line.calls)},
                        {"busy_us", rounded(prediction.microseconds(line.cycles) / cores_of(prediction, line.kind))},
                        {"global_bytes", std::llround(line.global_bytes)}});
    }
    return rows;
}

json buffers_of(const Prediction& prediction) {
    const Architecture& sizes = *prediction.recording().chip.architecture;
    const uint32_t capacities[] = {0,
                                   sizes.ub_bytes,
                                   sizes.l1_bytes,
                                   sizes.l0a_bytes,
                                   sizes.l0b_bytes,
                                   sizes.l0c_bytes,
                                   sizes.bias_bytes,
                                   sizes.fixpipe_bytes};
    json memories = json::array();
    for (size_t space = 1; space < abi::kSpaceCount; ++space) {
        uint32_t peak = 0;
        json parts = json::array();
        for (const Trace& trace : prediction.recording().traces) {
            peak = std::max(peak, trace.peak_bytes[space]);
            for (const Claim& claim : trace.core.member <= 1 ? std::span(trace.claims) : std::span<const Claim>()) {
                if (machine::space_at(claim.begin) != static_cast<abi::Space>(space)) continue;
                const Place place = machine::place_of(claim.site);
                parts.push_back({{"name", claim.name},
                                 {"address", claim.begin % abi::kSpaceStride},
                                 {"bytes", claim.end - claim.begin},
                                 {"file", place.file},
                                 {"line", place.line}});
            }
        }
        if (peak != 0) {
            memories.push_back({{"memory", machine::name_of(static_cast<abi::Space>(space))},
                                {"peak_bytes", peak},
                                {"capacity_bytes", capacities[space]},
                                {"parts", parts}});
        }
    }
    return memories;
}

json roofline_of(const Prediction& prediction) {
    const Recording& recording = prediction.recording();
    double vector = 0;
    double cube = 0;
    double bytes = 0;
    double looked_up = 0;
    double missed = 0;
    for (size_t index = 0; index < recording.traces.size(); ++index) {
        const Trace& trace = recording.traces[index];
        vector += trace.vector_operations * prediction.block_scale();
        cube += trace.cube_cycles * kCubeOperationsPerCycle * prediction.block_scale();
        for (size_t at = 0; at < trace.transfers.size(); ++at) {
            const double loaded = trace.transfers[at].stores
                                      ? 0
                                      : static_cast<double>(trace.transfers[at].bytes) * trace.transfers[at].rows;
            looked_up += loaded;
            missed += loaded * prediction.baseline().cores[index].lookups[at].missed;
        }
    }
    for (const Line& line : prediction.lines()) bytes += line.global_bytes;
    const double per_cycle = cube != 0 ? kCubeOperationsPerCycle * recording.chip.cube_cores
                                       : kVectorOperationsPerCycle * recording.chip.vector_cores;
    return {{"unit", cube != 0 ? "cube" : "vector"},
            {"operations", cube != 0 ? cube : vector},
            {"global_bytes", std::llround(bytes)},
            {"l2_hit_rate", looked_up == 0 ? 0 : rounded(1 - missed / looked_up)},
            {"peak_operations_per_us", per_cycle * recording.chip.clock_mhz},
            {"memory_bytes_per_us", recording.timing.memory_bytes_per_us},
            {"l2_bytes_per_us", recording.timing.l2_bytes_per_us}};
}

json caveats_of(const Prediction& prediction) {
    const std::span<const Trace> traces = prediction.recording().traces;
    json caveats = json::array();
    if (std::ranges::any_of(traces, &Trace::has_simt))
        caveats.push_back("The model has not been validated for SIMT, whose time here is only a rough guess.");
    if (std::ranges::any_of(traces, &Trace::has_unmodelled_wait))
        caveats.push_back("Cores seem to wait for each other through global memory, which the model does not time.");
    return caveats;
}

// Slices closer than `grain` become one, named after its longest part.
json fold_pipe(const Prediction& prediction, size_t index, Pipe pipe, double grain, bool& has_folded) {
    const Trace& trace = prediction.recording().traces[index];
    struct Slice {
        double start, end, longest;
        uint32_t line, count;
    };
    std::vector<Slice> slices;
    for (size_t at = 0; at < trace.events.size(); ++at) {
        const Event& event = trace.events[at];
        CoreTimes::Span span = prediction.baseline().cores[index].events[at];
        const bool is_work = event.kind == Event::Kind::Work || event.kind == Event::Kind::Transfer;
        if (event.pipe != pipe || !is_work) continue;
        if (!slices.empty()) span = {std::max(span.start, slices.back().end), std::max(span.end, slices.back().end)};
        const Slice slice{span.start, span.end, span.end - span.start, prediction.lines_of(index)[event.source], 1};
        if (slices.empty() || span.start - slices.back().start >= grain) {
            slices.push_back(slice);
            continue;
        }
        Slice& last = slices.back();
        if (slice.longest > last.longest) last = {last.start, last.end, slice.longest, slice.line, last.count};
        last.end = slice.end;
        ++last.count;
        has_folded = true;
    }
    const double launch = prediction.launch_us(prediction.facts().blocks);
    json flat = json::array();
    for (const Slice& slice : slices) {
        flat.push_back({rounded(launch + prediction.microseconds(slice.start)),
                        rounded(prediction.microseconds(slice.end - slice.start)), slice.line, slice.count});
    }
    return flat;
}

}  // namespace

json summarize(const Prediction& prediction) {
    const LaunchFacts& facts = prediction.facts();
    const json pipes = pipes_of(prediction);
    const bool is_cut =
        facts.unrecorded_work > 0 ||
        std::ranges::any_of(prediction.recording().traces, [](const Trace& trace) { return trace.scale() > 1; });
    const double body_us = prediction.total_us() - prediction.launch_us(facts.blocks);
    return {{"kernel", facts.kernel},
            {"file", facts.place.file},
            {"line", facts.place.line},
            {"chip", prediction.recording().chip.name},
            {"blocks", facts.blocks},
            {"cube_cores", facts.shape.cube_cores != 0 ? std::lround(cores_of(prediction, CoreKind::Cube)) : 0},
            {"vector_cores", facts.shape.vector_cores != 0 ? std::lround(cores_of(prediction, CoreKind::Vector)) : 0},
            {"predicted_us", rounded(prediction.total_us())},
            {"launch_us", rounded(prediction.launch_us(facts.blocks))},
            {"bound_by", bottleneck_of(prediction, pipes)},
            {"memory_share", rounded(prediction.memory_us() / prediction.total_us())},
            {"imbalance", prediction.mean_core_us() == 0 ? 1 : rounded(body_us / prediction.mean_core_us())},
            {"pipes", pipes},
            {"lines", lines_of(prediction)},
            {"buffers", buffers_of(prediction)},
            {"roofline", roofline_of(prediction)},
            {"extrapolated", is_cut},
            {"accuracy", prediction.recording().timing.accuracy},
            {"caveats", caveats_of(prediction)}};
}

// Block 0 and the block that ends last are drawn finely, and the others share what is left.
json draw_timeline(const Prediction& prediction) {
    const std::span<const Trace> traces = prediction.recording().traces;
    const std::vector<CoreTimes>& times = prediction.baseline().cores;
    const uint32_t last_block =
        traces.empty()
            ? 0
            : traces[static_cast<size_t>(std::ranges::max_element(times, {}, &CoreTimes::end) - times.begin())]
                  .core.block;
    size_t work = 0;
    for (const Trace& trace : traces) {
        for (const Source& source : trace.sources) work += source.pipe != Pipe::S ? source.recorded_calls : 0;
    }
    bool has_folded = false;
    json cores = json::array();
    for (size_t index = 0; index < traces.size(); ++index) {
        const Trace& trace = traces[index];
        const bool is_shown_finely = trace.core.block == 0 || trace.core.block == last_block;
        const size_t sharing = is_shown_finely ? 2 * prediction.cores_per_block() : traces.size();
        const double recorded = (times[index].end - times[index].start) / trace.scale();
        const double grain = work <= kMostSlices ? 0 : recorded * static_cast<double>(sharing) * 8 / kMostSlices;
        json pipes = json::object();
        for (const Pipe pipe : {Pipe::MTE2, Pipe::MTE1, Pipe::M, Pipe::V, Pipe::Fix, Pipe::MTE3}) {
            json slices = fold_pipe(prediction, index, pipe, grain, has_folded);
            if (!slices.empty()) pipes[machine::name_of(pipe)] = std::move(slices);
        }
        cores.push_back({{"name", std::string(name_of(trace.kind)) + " core " +
                                      std::to_string(trace.core.number(prediction.facts().shape))},
                         {"pipes", std::move(pipes)}});
    }
    json calls = json::array();
    for (const Line& line : prediction.lines())
        calls.push_back({{"call", line.call}, {"file", line.place.file}, {"line", line.place.line}});
    return {{"cores", std::move(cores)}, {"calls", std::move(calls)}, {"folded", has_folded}};
}

}  // namespace toprope::profile
