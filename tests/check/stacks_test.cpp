// The callers in a report.
#include <gmock/gmock.h>

#include "tests/check/checked_run.h"

namespace toprope::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

std::string helpers(const std::string& launches) { return program("helpers") + " " + launches; }
std::string source() { return source_dir() / "tests/check/programs/helpers.asc"; }
int line(const std::string& marker) { return line_of(read_text(source()), "// the " + marker + "\n"); }
std::string place(const std::string& marker) { return "helpers.asc:" + std::to_string(line(marker)); }
std::string called_from(const std::string& marker) { return place(marker) + ": note: called from here\n"; }

// The finding's own, and then its callers'.
std::vector<int> lines_of(const json& finding) {
    std::vector<int> lines{finding.at("line")};
    for (const json& caller : finding.at("stack")) {
        EXPECT_THAT(caller.at("file"), testing::EndsWith("helpers.asc"));
        lines.push_back(caller.at("line"));
    }
    return lines;
}

TEST(Stack, OfAFaultHasInlinedCallsAndEndsAtTheKernel) {
    EXPECT_THAT(lines_of(check(helpers("fault")).findings.at(0)),
                ElementsAre(line("load"), line("row"), line("misaligned call")));
    EXPECT_THAT(lines_of(check(helpers("crash")).findings.at(0)), ElementsAre(line("poke"), line("crashing call")));
}

TEST(Stack, IsShownByAPlainRun) {
    const Outcome outcome = Sandbox().run("toprope run '" + source() + "' -- fault");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(called_from("row")), HasSubstr(called_from("misaligned call"))));
    EXPECT_EQ(outcome.status, kFound);
}

TEST(Stack, TellsTheCallersOfOneLineApart) {
    const CheckedRun run = check(helpers("overruns overruns"));
    ASSERT_EQ(run.findings.size(), 2U) << run.err;
    EXPECT_THAT(lines_of(run.findings[0]), ElementsAre(line("load"), line("row"), line("first overrun")));
    EXPECT_THAT(lines_of(run.findings[1]), ElementsAre(line("load"), line("row"), line("second overrun")));
    EXPECT_EQ(run.findings[0].at("count"), 4);
}

TEST(Stack, IsGivenForBothAccessesOfARace) {
    const CheckedRun run = check(helpers("race"));
    ASSERT_EQ(run.findings.size(), 1U) << run.err;
    const json& other = run.findings[0].at("notes").at(1);
    EXPECT_EQ(other.at("message"), "called from here");
    EXPECT_THAT((std::vector<int>{lines_of(run.findings[0]).at(1), other.at("line")}),
                UnorderedElementsAre(line("own store"), line("stray store")));
}

TEST(Stack, OutlastsTheCall) {
    EXPECT_THAT(lines_of(check(helpers("garbage")).findings.at(0)), ElementsAre(line("store"), line("garbage store")));
    EXPECT_THAT(lines_of(check(helpers("stuck")).findings.at(0)), ElementsAre(line("barrier"), line("lonely call")));
}

TEST(Stack, IsInSarif) {
    const Sandbox sandbox;
    sandbox.run("toprope check --report out.sarif -- " + helpers("garbage"));
    const json report = json::parse(sandbox.read("out.sarif"));
    std::vector<int> lines;
    for (const json& frame : report.at("runs").at(0).at("results").at(0).at("stacks").at(0).at("frames"))
        lines.push_back(frame.at("location").at("physicalLocation").at("region").at("startLine"));
    EXPECT_THAT(lines, ElementsAre(line("store"), line("garbage store")));
}

TEST(Stack, LetsOneCallerBeSuppressed) {
    const CheckedRun run = check(helpers("overruns"), "--suppress out-of-bounds:" + place("first overrun"));
    EXPECT_THAT(run.err, AllOf(HasSubstr(called_from("second overrun")), Not(HasSubstr(called_from("first overrun")))));
    EXPECT_EQ(check(helpers("overruns"), "--suppress out-of-bounds:" + place("load")).status, 0);
}

}  // namespace
}  // namespace toprope::test
