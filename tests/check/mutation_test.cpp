// Removes each synchronisation call of programs/mutants.asc, whose comments say what the chip's rules make of that.
#include <gmock/gmock.h>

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

class Mutation : public testing::TestWithParam<std::tuple<std::string, Sync>> {
protected:
    static const std::string& kernel() { return std::get<0>(GetParam()); }
    static Sync sync() { return std::get<1>(GetParam()); }

    static std::vector<Call> calls() {
        std::vector<Call> found;
        bool is_inside = false;
        for (const SourceLine& line : source_of("mutants")) {
            if (line.code.starts_with("__global__"))
                is_inside = line.code.find(" " + kernel() + "(") != std::string::npos;
            if (is_inside && line.code.find("SYNC(") != std::string::npos) found.push_back(call_on(line, sync()));
        }
        EXPECT_FALSE(found.empty());
        return found;
    }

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

// With both of its ends gone a hand-over leaves nothing unpaired, so only the ordering can give it away.
TEST_P(Mutation, EachHandOverIsMissedUnlessRedundant) {
    std::map<std::string, std::vector<Call>> groups;
    for (const Call& call : calls()) groups[call.group].push_back(call);
    for (const auto& [name, group] : groups) {
        if (group.size() == 1) continue;
        std::string lines;
        Kinds expected;
        for (const Call& call : group) {
            lines += std::to_string(call.line) + " ";
            if (call.without.contains("pipe-race")) expected = {"pipe-race"};
        }
        expect_without(lines, expected);
    }
}

std::string name_of(const testing::TestParamInfo<Mutation::ParamType>& info) {
    return std::get<0>(info.param) + (std::get<1>(info.param) == Sync::Manual ? "_manual" : "_automatic");
}

INSTANTIATE_TEST_SUITE_P(Check, Mutation,
                         testing::Combine(testing::Values("queues", "bound_queue", "static_tensors", "ping_pong",
                                                          "in_place", "cores"),
                                          testing::Values(Sync::Automatic, Sync::Manual)),
                         name_of);

}  // namespace
}  // namespace toprope::test
