// What to change. Each gain is the model's own prediction for the changed launch, mostly from a second replay.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "profile/prediction.h"

namespace toprope::profile {
namespace {

using nlohmann::json;

constexpr double kLeastGain = 0.03;
// Documented: bandwidth levels off from about here.
constexpr double kGoodCopyBytes = 16384;

class Advisor {
public:
    explicit Advisor(const Prediction& prediction) : prediction_(prediction), traces_(prediction.recording().traces) {}

    json run() {
        advise_second_buffers();
        advise_larger_copies();
        advise_more_cores();
        advise_balance();
        advise_vector_calls();
        replay_for("bank-conflicts", worst(&Line::conflict_cycles), {.no_bank_conflicts = true},
                   "this call's operands meet in UB's banks: start the sources 256 bytes out of step with each other, "
                   "and avoid block strides that are multiples of 8");
        replay_for("pipe-all",
                   worst([](const Line& line) { return line.call == "PipeBarrier" ? line.stall_cycles : 0; }),
                   {.no_drains = true},
                   "PIPE_ALL stops every pipe: drop it if a queue orders these calls already, or wait only for the "
                   "pipe that matters, and let toprope check confirm it. The gain is the most there is to win");
        replay_for(
            "misaligned-rows", worst(&Line::misaligned_bytes), {.aligned_rows = true},
            fmt::format(
                "this copy's rows start off a {}-byte boundary in global memory: align the rows and each core's part",
                prediction_.recording().timing.line_bytes));
        replay_for(
            "same-address", worst(&Line::rivals), {.no_rivals = true},
            "cores read the same rows at the same time, and are served in turn: start each core at a different tile");
        std::ranges::stable_sort(advice_, std::greater<>(),
                                 [](const json& entry) { return entry["gain"].get<double>(); });
        return advice_;
    }

private:
    template <class Measure>
    const Line* worst(Measure measure) const {
        const auto found = std::ranges::max_element(prediction_.lines(), {}, measure);
        return found == prediction_.lines().end() || std::invoke(measure, *found) <= 0 ? nullptr : &*found;
    }

    void add(const char* kind, const Place& place, double predicted_us, const std::string& text) {
        const double gain = 1 - predicted_us / prediction_.total_us();
        if (gain < kLeastGain) return;
        advice_.push_back({{"kind", kind},
                           {"file", place.file},
                           {"line", place.line},
                           {"text", text},
                           {"predicted_us", std::round(predicted_us * 1e4) / 1e4},
                           {"gain", std::round(gain * 1e4) / 1e4}});
    }

    // No change to the cores' work can win the launch's own cost, or beat the memory.
    bool has_room() const { return launch_us() + prediction_.memory_us() < prediction_.total_us() * (1 - kLeastGain); }
    double launch_us() const { return prediction_.launch_us(prediction_.facts().blocks); }
    double body_us() const { return prediction_.total_us() - launch_us(); }
    const Place& launch_place() const { return prediction_.facts().place; }

    void replay_for(const char* kind, const Line* line, const WhatIf& change, const std::string& text) {
        if (line == nullptr || !(has_room() || change.aligned_rows)) return;
        add(kind, line->place, prediction_.total_us(replay(prediction_.recording(), prediction_.baseline(), change)),
            text);
    }

    double ub_room() const {
        uint32_t peak = 1;
        for (const Trace& trace : traces_) peak = std::max(peak, trace.peak_bytes[static_cast<size_t>(abi::Space::UB)]);
        return static_cast<double>(prediction_.recording().chip.architecture->ub_bytes) / peak;
    }

    void advise_second_buffers() {
        if (std::ranges::all_of(traces_, [](const Trace& trace) { return trace.buffer_waits.empty(); })) return;
        const Line* const line = worst([](const Line& wait) {
            return wait.pipe == Pipe::All && wait.call != "PipeBarrier" ? wait.stall_cycles : 0;
        });
        if (line == nullptr) return;
        replay_for("no-overlap", line, {.second_buffers = true},
                   fmt::format("copying and computing take turns, waiting for one buffer: {}{}",
                               line->call == "InitBuffer" ? "give this queue, and each other that has one buffer, two"
                                                          : "alternate between two buffers, each with its own flags",
                               ub_room() < 2 ? ", with smaller tiles to make room" : ""));
    }

    void advise_larger_copies() {
        const Line* const line = worst([](const Line& copy) {
            return copy.global_bytes > 0 && copy.global_bytes < copy.calls * kGoodCopyBytes ? copy.cycles : 0;
        });
        if (line == nullptr) return;
        const double bytes = line->global_bytes / line->calls;
        const double calls_per_block = line->calls / prediction_.facts().blocks;
        const double factor = std::floor(std::min({kGoodCopyBytes / bytes, calls_per_block / 2, ub_room()}));
        if (factor < 2) return;
        replay_for(
            "small-copies", line, {.fixed_cost = 1 / factor},
            fmt::format("each copy here moves only {:.0f} bytes: make the tiles {:.0f} times as large", bytes, factor));
    }

    void advise_more_cores() {
        const uint32_t blocks = prediction_.facts().blocks;
        const uint32_t available = prediction_.recording().resident_blocks;
        if (blocks >= available) return;
        // A core's first load and last store take their time however little lies between.
        const Timing& timing = prediction_.recording().timing;
        const double fixed =
            std::min(body_us(), prediction_.microseconds(timing.memory_latency_cycles + timing.l2_latency_cycles));
        const auto time_with = [&](uint32_t count) {
            return prediction_.launch_us(count) +
                   std::max(fixed + (body_us() - fixed) * blocks / count, prediction_.memory_us());
        };
        uint32_t best = blocks;
        for (uint32_t count = blocks + 1; count <= available; ++count)
            best = time_with(count) < time_with(best) ? count : best;
        if (best == blocks) return;
        add("idle-cores", launch_place(), time_with(best),
            fmt::format("only {} of {} cores have a block: divide the work among {}", blocks, available, best));
    }

    void advise_balance() {
        const double even = std::max(prediction_.mean_core_us(), prediction_.memory_us());
        if (even <= 0 || body_us() < even * 1.1) return;
        add("imbalance", launch_place(), launch_us() + even,
            fmt::format("the slowest core takes {:.2f} times the mean: give each the same share, in at most {} blocks",
                        body_us() / prediction_.mean_core_us(), prediction_.recording().resident_blocks));
    }

    void advise_vector_calls() {
        const auto scalar_cycles = [](const Line& line) { return line.pipe == Pipe::S ? line.cycles : 0; };
        const Line* const line = worst(scalar_cycles);
        double cycles = 0;
        for (const Line& other : prediction_.lines()) cycles += scalar_cycles(other);
        const double each = prediction_.microseconds(cycles) /
                            (std::min(prediction_.facts().blocks, prediction_.recording().resident_blocks) *
                             prediction_.cores_per_block());
        if (line == nullptr || each < body_us() / 2) return;
        add("scalar-loop", line->place, launch_us() + std::max(body_us() - each, prediction_.memory_us()),
            "the scalar unit handles one element at a time: use vector calls on whole tiles. The gain is the most "
            "there is to win");
    }

    const Prediction& prediction_;
    std::span<const Trace> traces_;
    std::vector<json> advice_;
};

}  // namespace

json advise(const Prediction& prediction) { return Advisor(prediction).run(); }

}  // namespace toprope::profile
