// Removes each synchronisation call of programs/mutants.asc, whose comments say what the chip's rules make of that.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "tests/check/checked_run.h"

namespace toprope::test {
namespace {

using Kinds = std::set<std::string>;

struct Call {
    int line;
    std::string group;
    Kinds without;
};

Call call_on(const SourceLine& line, Sync sync) {
    const std::string verdicts =
        line.comment.substr(0, sync == Sync::Manual ? std::string::npos : line.comment.find(';'));
    std::istringstream words(verdicts.substr(verdicts.rfind(':') + 1));
    Kinds kinds{std::istream_iterator<std::string>(words), {}};
    EXPECT_FALSE(kinds.empty()) << "line " << line.number << " has no verdict";
    kinds.erase("redundant");
    return {line.number, line.comment.substr(0, line.comment.find(':')), kinds};
}

std::vector<Call> calls_of(const std::string& kernel, Sync sync) {
    std::vector<Call> found;
    bool is_inside = false;
    for (const SourceLine& line : source_of("mutants")) {
        if (line.code.starts_with("__global__")) is_inside = line.code.find(" " + kernel + "(") != std::string::npos;
        if (is_inside && line.code.find("SYNC(") != std::string::npos) found.push_back(call_on(line, sync));
    }
    EXPECT_FALSE(found.empty());
    return found;
}

struct Mutant {
    std::string lines;
    Kinds expected;
};

// With both of its ends gone a hand-over leaves nothing unpaired, so only the ordering can give it away.
std::vector<Mutant> without_hand_overs(const std::vector<Call>& calls) {
    std::map<std::string, std::vector<Call>> groups;
    for (const Call& call : calls) groups[call.group].push_back(call);
    std::vector<Mutant> mutants;
    for (const auto& [name, group] : groups) {
        if (group.size() == 1) continue;
        Mutant& mutant = mutants.emplace_back();
        for (const Call& call : group) {
            mutant.lines += std::to_string(call.line) + " ";
            if (call.without.contains("pipe-race")) mutant.expected = {"pipe-race"};
        }
    }
    return mutants;
}

const std::array<std::string, 6> kKernels = {"queues",    "bound_queue", "static_tensors",
                                             "ping_pong", "in_place",    "cores"};

class Mutation : public testing::TestWithParam<std::tuple<std::string, Sync>> {
protected:
    static const std::string& kernel() { return std::get<0>(GetParam()); }
    static Sync sync() { return std::get<1>(GetParam()); }
    static std::vector<Call> calls() { return calls_of(kernel(), sync()); }

    static void expect_without(const std::string& lines, const Kinds& expected) {
        const CheckedRun run = check(program("mutants", sync()) + " " + kernel() + " " + lines);
        SCOPED_TRACE("without lines " + lines + "\n" + run.err);
        Kinds kinds;
        for (const auto& finding : run.findings) kinds.insert(finding.at("kind").get<std::string>());
        EXPECT_EQ(kinds, expected);
        EXPECT_EQ(run.status, expected.empty() ? 0 : kFound);
        EXPECT_EQ(run.launches, 1);
    }
};

TEST_P(Mutation, TheWholeKernelIsSilent) { expect_without("", {}); }

TEST_P(Mutation, EachCallIsMissedUnlessRedundant) {
    for (const Call& call : calls()) expect_without(std::to_string(call.line), call.without);
}

TEST_P(Mutation, EachHandOverIsMissedUnlessRedundant) {
    for (const Mutant& mutant : without_hand_overs(calls())) expect_without(mutant.lines, mutant.expected);
}

constexpr int kSeeds = 8;

// A digest of the kernel's results under each seed from 1, or "stopped" for a fault.
std::vector<std::string> results_by_seed(const std::string& kernel, Sync sync, const std::string& lines) {
    std::istringstream words(Sandbox()
                                 .run("for seed in $(seq " + std::to_string(kSeeds) + "); do TOPROPE_SEED=$seed " +
                                      program("mutants", sync) + " " + kernel + " " + lines +
                                      " > results && cksum < results | tr -d ' ' || echo stopped; done")
                                 .out);
    return {std::istream_iterator<std::string>(words), {}};
}

std::string right_result(const std::string& kernel, Sync sync) {
    return Sandbox().run(program("mutants", sync) + " " + kernel + " | cksum | tr -d ' \n'").out;
}

TEST_P(Mutation, NoSeedChangesACorrectKernel) {
    const std::vector<std::string> right(kSeeds, right_result(kernel(), sync()));
    EXPECT_EQ(results_by_seed(kernel(), sync(), ""), right);
    for (const Call& call : calls()) {
        if (call.without.empty()) {
            EXPECT_EQ(results_by_seed(kernel(), sync(), std::to_string(call.line)), right) << call.line;
        }
    }
}

// One that stops at a fault under every seed has no answer, and is not counted. No seed delays a scalar store.
TEST(Seeds, GiveMostRacyMutantsAWrongAnswer) {
    int racy = 0;
    int wrong = 0;
    for (const Sync sync : {Sync::Automatic, Sync::Manual}) {
        for (const std::string& kernel : kKernels) {
            const std::vector<Call> calls = calls_of(kernel, sync);
            std::vector<Mutant> mutants = without_hand_overs(calls);
            for (const Call& call : calls) mutants.push_back({std::to_string(call.line), call.without});
            const std::string right = right_result(kernel, sync);
            for (const Mutant& mutant : mutants) {
                if (!mutant.expected.contains("pipe-race") && !mutant.expected.contains("core-race")) continue;
                const std::vector<std::string> results = results_by_seed(kernel, sync, mutant.lines);
                if (std::ranges::count(results, "stopped") == kSeeds) continue;
                const bool is_wrong = std::ranges::any_of(
                    results, [&](const std::string& one) { return one != right && one != "stopped"; });
                if (!is_wrong) std::cout << kernel << " without " << mutant.lines << " stays right\n";
                ++racy;
                wrong += is_wrong ? 1 : 0;
            }
        }
    }
    std::cout << wrong << " of " << racy << " racy mutants give a wrong answer\n";
    EXPECT_GE(wrong * 100, racy * 80);
}

std::string name_of(const testing::TestParamInfo<Mutation::ParamType>& info) {
    return std::get<0>(info.param) + (std::get<1>(info.param) == Sync::Manual ? "_manual" : "_automatic");
}

INSTANTIATE_TEST_SUITE_P(Check, Mutation,
                         testing::Combine(testing::ValuesIn(kKernels), testing::Values(Sync::Automatic, Sync::Manual)),
                         name_of);

}  // namespace
}  // namespace toprope::test
