// Runs each case in programs/ with and without its bug, and compares the findings with the case's comments.
#include <gmock/gmock.h>

#include <algorithm>
#include <regex>

#include "tests/check/checked_run.h"

namespace toprope::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

struct Expectation {
    int line;
    std::string label;  // error, warning, manual or note
    std::string kind;
    std::string text;
};

struct Case {
    std::string file;
    std::string name;
    std::vector<Expectation> expectations;
    Sync sync = Sync::Automatic;
};

void PrintTo(const Case& subject, std::ostream* stream) { *stream << subject.file << ".asc"; }

// A case reaches from the end of the one before to its own closing brace, so it takes in the kernels that it launches.
std::vector<Case> cases_in(const std::string& file, Sync sync = Sync::Automatic) {
    const std::regex heading(R"(^(?:KERNEL|MIXED|CUBE|THREAD|HOST)_CASE\((\w+))");
    const std::regex expectation(R"((error|warning|manual|note) ?([a-z-]*): (.+))");
    std::vector<Case> cases;
    Case next{file, "", {}, sync};
    for (const SourceLine& line : source_of(file)) {
        std::smatch match;
        if (std::regex_match(line.comment, match, expectation))
            next.expectations.push_back({line.number, match[1], match[2], match[3]});
        const bool is_heading = std::regex_search(line.code, match, heading);
        if (is_heading) next.name = match[1];
        if (next.name.empty() || !(is_heading ? line.code.ends_with('}') : line.code == "}")) continue;
        cases.push_back(next);
        next = {file, "", {}, sync};
    }
    return cases;
}

bool is_at(const json& entry, const Case& subject, int line) {
    return entry.at("file").get<std::string>().ends_with(subject.file + ".asc") && entry.at("line") == line;
}

bool says(const json& entry, const std::string& text) { return entry.dump().find(text) != std::string::npos; }

bool meets(const json& finding, const Case& subject, const Expectation& expected) {
    if (expected.label == "note") {
        return std::ranges::any_of(finding.at("notes"), [&](const json& note) {
            return is_at(note, subject, expected.line) && says(note, expected.text);
        });
    }
    return is_at(finding, subject, expected.line) && finding.at("kind") == expected.kind &&
           finding.at("severity") == (expected.label == "warning" ? "warning" : "error") &&
           says(finding, expected.text);
}

class Kinds : public testing::TestWithParam<Case> {
protected:
    static std::string twin() { return program(GetParam().file, GetParam().sync) + " " + GetParam().name; }
    static std::string options() { return GetParam().file == "non_finite" ? "--non-finite " : ""; }
};

TEST_P(Kinds, TheBugIsReportedAtItsLine) {
    const Case& subject = GetParam();
    ASSERT_FALSE(subject.expectations.empty());
    const CheckedRun run = check("env TOPROPE_STALL_MS=50 " + twin() + " faulty", options());
    SCOPED_TRACE(run.err);
    size_t findings = 0;
    bool fails = false;
    for (const Expectation& expected : subject.expectations) {
        if (expected.label == "manual" && subject.sync == Sync::Automatic) continue;
        EXPECT_TRUE(
            std::ranges::any_of(run.findings, [&](const json& found) { return meets(found, subject, expected); }))
            << "line " << expected.line << ": " << expected.label << " " << expected.kind << ": " << expected.text;
        EXPECT_THAT(run.err, HasSubstr(subject.file + ".asc:" + std::to_string(expected.line) + ": "));
        if (expected.label != "note") ++findings;
        fails |= expected.label == "error" || expected.label == "manual";
    }
    EXPECT_EQ(run.findings.size(), findings);
    EXPECT_EQ(run.status, fails ? kFound : 0);
}

TEST_P(Kinds, TheCorrectedTwinIsSilent) {
    const CheckedRun run = check(twin(), options());
    EXPECT_EQ(run.findings, json::array()) << run.err;
    EXPECT_EQ(run.out, "finished\n");
    EXPECT_EQ(run.status, 0);
}

TEST_P(Kinds, TheCorrectedTwinIsSilentUnderASeed) {
    const CheckedRun run = check(twin(), options() + "--seed " + std::to_string(GetParam().expectations.front().line));
    EXPECT_EQ(run.findings, json::array()) << run.err;
    EXPECT_EQ(run.status, 0);
}

std::string name_of(const testing::TestParamInfo<Case>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Pipes, Kinds, testing::ValuesIn(cases_in("pipe_races")), name_of);
INSTANTIATE_TEST_SUITE_P(PipesByHand, Kinds, testing::ValuesIn(cases_in("pipe_races", Sync::Manual)), name_of);
INSTANTIATE_TEST_SUITE_P(Vector310P, Kinds, testing::ValuesIn(cases_in("vector_310p")), name_of);
INSTANTIATE_TEST_SUITE_P(Vector310B, Kinds, testing::ValuesIn(cases_in("vector_310b")), name_of);
INSTANTIATE_TEST_SUITE_P(Vector950, Kinds, testing::ValuesIn(cases_in("vector_950")), name_of);
INSTANTIATE_TEST_SUITE_P(Cores, Kinds, testing::ValuesIn(cases_in("core_races")), name_of);
INSTANTIATE_TEST_SUITE_P(Cache, Kinds, testing::ValuesIn(cases_in("scalar_cache")), name_of);
INSTANTIATE_TEST_SUITE_P(Leftovers, Kinds, testing::ValuesIn(cases_in("leftovers")), name_of);
INSTANTIATE_TEST_SUITE_P(NonFinite, Kinds, testing::ValuesIn(cases_in("non_finite")), name_of);
INSTANTIATE_TEST_SUITE_P(CrossCore, Kinds, testing::ValuesIn(cases_in("cross_core")), name_of);
INSTANTIATE_TEST_SUITE_P(Registers, Kinds, testing::ValuesIn(cases_in("registers")), name_of);
INSTANTIATE_TEST_SUITE_P(Cube, Kinds, testing::ValuesIn(cases_in("cube")), name_of);
INSTANTIATE_TEST_SUITE_P(Cube950, Kinds, testing::ValuesIn(cases_in("cube_950")), name_of);
INSTANTIATE_TEST_SUITE_P(Waits950, Kinds, testing::ValuesIn(cases_in("waits_950")), name_of);
INSTANTIATE_TEST_SUITE_P(Simt, Kinds, testing::ValuesIn(cases_in("simt")), name_of);
INSTANTIATE_TEST_SUITE_P(Misuse, Kinds, testing::ValuesIn(cases_in("misuse")), name_of);
INSTANTIATE_TEST_SUITE_P(HighLevel, Kinds, testing::ValuesIn(cases_in("high_level")), name_of);
INSTANTIATE_TEST_SUITE_P(Values, Kinds, testing::ValuesIn(cases_in("uninitialized")), name_of);
INSTANTIATE_TEST_SUITE_P(Host, Kinds, testing::ValuesIn(cases_in("host_misuse")), name_of);
INSTANTIATE_TEST_SUITE_P(Streams, Kinds, testing::ValuesIn(cases_in("streams")), name_of);
INSTANTIATE_TEST_SUITE_P(Matmul, Kinds, testing::ValuesIn(cases_in("matmul")), name_of);
INSTANTIATE_TEST_SUITE_P(Overflow, Kinds, testing::ValuesIn(cases_in("overflow")), name_of);
INSTANTIATE_TEST_SUITE_P(CountingWaits, Kinds, testing::ValuesIn(cases_in("counting_waits")), name_of);

TEST(CountingWaits, AreDeadlocksInAPlainRunAtAnyOptimisation) {
    const Sandbox sandbox;
    const std::string source = source_dir() / "tests/check/programs/counting_waits.asc";
    const std::string build = "toprope cc '" + source + "' -o waits ";
    for (const std::string level : {"-O0", "-O2"}) {
        ASSERT_EQ(sandbox.run(build + level).status, 0);
        for (const Case& subject : cases_in("counting_waits")) {
            const Outcome outcome = sandbox.run("TOPROPE_STALL_MS=50 timeout 20 ./waits " + subject.name + " faulty");
            EXPECT_THAT(outcome.err, HasSubstr(".asc:" + std::to_string(subject.expectations.front().line) +
                                               ": error: core 0 loops for ever"))
                << level << " " << subject.name;
        }
    }
}

TEST(Seeds, HideNoRaceBetweenPipes) {
    for (const Case& subject : cases_in("pipe_races", Sync::Manual)) {
        const std::string command = program(subject.file, subject.sync) + " " + subject.name + " faulty";
        EXPECT_EQ(check(command, "--seed 3").findings, check(command).findings) << subject.name;
    }
}

TEST(Observers, TheCheckerAndTheProfilerRunTogetherAndChangeNothingForEachOther) {
    const Sandbox sandbox;
    const Case subject = cases_in("pipe_races").front();
    const std::string command = " -- " + program(subject.file) + " " + subject.name + " faulty";
    sandbox.run("toprope profile --out alone" + command + "; toprope check --report alone.json" + command);
    EXPECT_EQ(sandbox.run("toprope check --report both.json -- toprope profile --out both" + command).status, kFound);
    const auto part = [&](const std::string& file, const char* name) {
        return json::parse(sandbox.read(file)).at(name);
    };
    EXPECT_FALSE(part("both.json", "findings").empty());
    EXPECT_EQ(part("both.json", "findings"), part("alone.json", "findings"));
    EXPECT_GT(part("both/summary.json", "launches").at(0).at("predicted_us"), 0);
    EXPECT_EQ(part("both/summary.json", "launches").at(0).at("predicted_us"),
              part("alone/summary.json", "launches").at(0).at("predicted_us"));
}

TEST(Threads, ChangeNoFinding) {
    for (const Case& subject : cases_in("core_races")) {
        const std::string command = "env TOPROPE_STALL_MS=50 " + program(subject.file) + " " + subject.name + " faulty";
        const CheckedRun alone = check(command, "--threads 1");
        EXPECT_FALSE(alone.findings.empty()) << subject.name;
        for (const std::string threads : {"2", "7"})
            EXPECT_EQ(check(command, "--threads " + threads).findings, alone.findings) << subject.name;
    }
}

}  // namespace
}  // namespace toprope::test
