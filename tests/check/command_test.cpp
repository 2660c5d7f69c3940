// The command around the checker: its text, summary, reports, suppressions and exit status.
#include <gmock/gmock.h>

#include "tests/check/checked_run.h"

namespace toprope::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// Five rounds on each of three cores.
constexpr int kRacesInALaunch = 15;

std::string mixed(const std::string& launches) { return program("mixed") + " " + launches; }
std::string mixed_source() { return source_dir() / "tests/check/programs/mixed.asc"; }
int line(const std::string& marker) { return line_of(read_text(mixed_source()), "// the " + marker); }
std::string place(const std::string& marker) { return "mixed.asc:" + std::to_string(line(marker)); }

TEST(Text, NamesBothAccessesTheCoreAndTheRemedy) {
    EXPECT_THAT(check(mixed("race")).err,
                AllOf(HasSubstr(place("use") +
                                ": error: V reads UB bytes 0..511 before MTE2 has finished writing it [pipe-race]\n"),
                      HasSubstr("|         Abs(Tile(1), Tile(0), kTile);"),
                      HasSubstr(place("load") + ": note: written here by DataCopy\n"),
                      HasSubstr("note: on vector core 0 of race"),
                      HasSubstr("note: add SetFlag and WaitFlag<HardEvent::MTE2_V>")));
}

TEST(Text, FoldsRepeatsAcrossRoundsCoresAndLaunches) {
    const CheckedRun run = check(mixed("race race"));
    ASSERT_EQ(run.findings.size(), 1U);
    EXPECT_EQ(run.findings[0].at("count"), 2 * kRacesInALaunch);
    EXPECT_EQ(run.err.find("[pipe-race]"), run.err.rfind("[pipe-race]"));
}

TEST(Text, EndsInASummaryThatMatchesTheStatus) {
    const std::vector<std::tuple<std::string, std::string, int>> cases = {
        {"", "no findings in the host's calls; no kernel was launched", 0},
        {"clean", "no findings in 1 launch", 0},
        {"clean fail", "inconclusive: the command ended with status 3; otherwise no findings in 1 launch", 3},
        {"twice clean", "1 warning in 2 launches", 0},
        {"race fail", "1 error in 1 launch", kFound},
        {"race leak twice", "2 errors and 1 warning in 3 launches", kFound},
        {"race fault leak", "2 errors in 2 launches", kFound}};
    for (const auto& [launches, summary, status] : cases) {
        const CheckedRun run = check(mixed(launches));
        EXPECT_THAT(run.err, EndsWith("toprope check: " + summary + "\n"));
        EXPECT_EQ(run.status, status) << launches;
    }
}

TEST(Text, IsTheSameForAnyThreadCount) {
    const CheckedRun alone = check(mixed("race leak twice"), "--threads 1");
    EXPECT_EQ(alone.findings.size(), 3U);
    for (const std::string threads : {"2", "16"})
        EXPECT_EQ(check(mixed("race leak twice"), "--threads " + threads).err, alone.err);
}

TEST(Report, HoldsTheFindingsAsJson) {
    const Sandbox sandbox;
    EXPECT_EQ(
        sandbox.run("toprope check --report out.json --suppress event-misuse -- " + mixed("race leak twice")).status,
        kFound);
    const json report = json::parse(sandbox.read("out.json"));
    EXPECT_EQ(report.at("format"), "toprope-check");
    EXPECT_EQ(report.at("version"), 1);
    EXPECT_EQ(report.at("summary"), json({{"launches", 3},
                                          {"launches_without_hooks", 0},
                                          {"skipped_launches", 0},
                                          {"errors", 1},
                                          {"warnings", 1},
                                          {"suppressed", 1}}));
    ASSERT_EQ(report.at("findings").size(), 2U);
    const json& race = report.at("findings").at(0);
    EXPECT_EQ(race.at("kind"), "pipe-race");
    EXPECT_EQ(race.at("file"), mixed_source());
    EXPECT_EQ(race.at("line"), line("use"));
    EXPECT_EQ(race.at("notes").at(0).at("line"), line("load"));
    EXPECT_EQ(report.at("findings").at(1).at("severity"), "warning");
}

TEST(Report, HoldsTheFindingsAsSarifWithRelativePaths) {
    const Sandbox sandbox;
    sandbox.run("out=$PWD/out.sarif; cd '" + source_dir().string() + "' && toprope check --report $out -- " +
                mixed("race twice"));
    const json report = json::parse(sandbox.read("out.sarif"));
    EXPECT_EQ(report.at("version"), "2.1.0");
    const json& run = report.at("runs").at(0);
    ASSERT_EQ(run.at("results").size(), 2U);
    const json& race = run.at("results").at(0);
    EXPECT_EQ(race.at("ruleId"), "pipe-race");
    EXPECT_THAT(run.at("tool").at("driver").at("rules").dump(), HasSubstr(R"({"id":"pipe-race"})"));
    EXPECT_EQ(race.at("level"), "error");
    EXPECT_EQ(race.at("occurrenceCount"), kRacesInALaunch);
    const json& location = race.at("locations").at(0).at("physicalLocation");
    EXPECT_EQ(location.at("artifactLocation").at("uri"), "tests/check/programs/mixed.asc");
    EXPECT_EQ(location.at("region").at("startLine"), line("use"));
    EXPECT_EQ(race.at("relatedLocations").at(0).at("physicalLocation").at("region").at("startLine"), line("load"));
    EXPECT_EQ(run.at("results").at(1).at("level"), "warning");
}

TEST(Report, ReplacesAnEarlierReport) {
    const Sandbox sandbox;
    const std::string command = "toprope check --report a.json --report a.sarif -- ";
    EXPECT_EQ(sandbox.run(command + mixed("race")).status, kFound);
    EXPECT_EQ(sandbox.run(command + mixed("clean")).status, 0);
    EXPECT_EQ(json::parse(sandbox.read("a.json")).at("findings"), json::array());
    EXPECT_EQ(json::parse(sandbox.read("a.sarif")).at("runs").at(0).at("results"), json::array());
}

TEST(Report, LeavesOtherFilesAlone) {
    for (const std::string content : {"int main() {}\n", R"({"format": "mine"})", "toprope check --report a.sarif\n",
                                      "assert report['format'] == \"toprope-check\"\n"}) {
        const Sandbox sandbox;
        sandbox.write("mine", content);
        const Outcome outcome = sandbox.run("toprope check --report mine -- " + mixed("clean"));
        EXPECT_EQ(outcome.status, kUsage);
        EXPECT_THAT(outcome.err, HasSubstr("would overwrite mine"));
        EXPECT_EQ(sandbox.read("mine"), content);
    }
}

TEST(Report, RefusesABadPathBeforeTheRun) {
    for (const std::string path : {"folder", "file/report.json"}) {
        const Outcome outcome =
            Sandbox().run("mkdir folder; touch file; toprope check --report " + path + " -- echo ran");
        EXPECT_EQ(outcome.status, kUsage);
        EXPECT_THAT(outcome.err, HasSubstr(path));
        EXPECT_EQ(outcome.out, "");
    }
}

TEST(Suppress, HidesByKindFileAndEitherLine) {
    for (const std::string& rule :
         std::vector<std::string>{"pipe-race", "*", "pipe-race:mixed.asc", "*:programs/*.asc",
                                  "pipe-race:" + place("use"), "pipe-race:" + place("load")}) {
        const CheckedRun run = check(mixed("race"), "--suppress '" + rule + "'");
        EXPECT_EQ(run.err, "toprope check: no findings in 1 launch (1 suppressed)\n") << rule;
        EXPECT_EQ(run.status, 0) << rule;
    }
}

TEST(Suppress, HidesNothingElse) {
    for (const std::string& rule : std::vector<std::string>{"core-race", "pipe-race:ixed.asc", "pipe-race:#other.asc",
                                                            "pipe-race:" + place("store")}) {
        const CheckedRun run = check(mixed("race"), "--suppress " + rule);
        EXPECT_THAT(run.err, HasSubstr("[pipe-race]")) << rule;
        EXPECT_EQ(run.status, kFound) << rule;
    }
}

TEST(Suppress, CannotHideAFaultThatStopsTheProgram) {
    const CheckedRun run = check(mixed("fault"), "--suppress misaligned");
    EXPECT_THAT(run.err, HasSubstr("[misaligned]"));
    EXPECT_EQ(run.status, kFound);
}

TEST(Suppress, ReadsAFileWrittenOnAnySystem) {
    const Sandbox sandbox;
    sandbox.write("known", "\xEF\xBB\xBFversion 1\r\n# accepted\r\n\r\npipe-race " + place("use") +
                               "  # for now\r\nCore-Race mixed.asc");
    const Outcome outcome = sandbox.run("toprope check --suppressions known -- " + mixed("race leak twice"));
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("[event-misuse]"), Not(HasSubstr("-race]")),
                                   EndsWith("1 error in 3 launches (2 suppressed)\n")));
    EXPECT_EQ(outcome.status, kFound);
}

TEST(Suppress, NamesThePlaceAndCauseOfABadRule) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"deadlock\npipe_race\n", "known:2: unknown kind 'pipe_race'"},
        {"pipe-race a.asc:ten\n", "known:1: 'ten' is not a line number"},
        {"pipe-race a.asc:0\n", "known:1: '0' is not a line number"},
        {"pipe-race:\n", "known:1: the file's name is missing"},
        {"version 2\n", "known:1: this toprope reads 'version 1'"},
        {std::string("p\0i\0", 4), "known: this is not UTF-8 text"}};
    for (const auto& [content, message] : cases) {
        const Sandbox sandbox;
        sandbox.write("known", content);
        const Outcome outcome = sandbox.run("toprope check --suppressions known -- echo ran");
        EXPECT_THAT(outcome.err, HasSubstr(message));
        EXPECT_EQ(outcome.status, kUsage);
        EXPECT_EQ(outcome.out, "");
    }
}

TEST(Suppress, RefusesBadOptions) {
    const std::vector<std::pair<std::string, std::string>> cases = {{"--suppressions missing", "cannot read missing"},
                                                                    {"--suppressions .", "cannot read ."},
                                                                    {"--suppress races", "unknown kind 'races'"}};
    for (const auto& [options, message] : cases) {
        const Outcome outcome = Sandbox().run("toprope check " + options + " -- true");
        EXPECT_THAT(outcome.err, HasSubstr(message));
        EXPECT_EQ(outcome.status, kUsage);
    }
}

TEST(Script, FindingsOfAllItsProgramsCountThoughItSucceeds) {
    const Sandbox sandbox;
    sandbox.write("run.sh", "cd /\n" + mixed("race &\n") + mixed("race leak 2>/dev/null\n") + "wait\nexit 0\n");
    const Outcome outcome = sandbox.run("toprope check --report out.json -- bash run.sh");
    EXPECT_THAT(outcome.err, EndsWith("2 errors in 3 launches\n"));
    EXPECT_EQ(outcome.status, kFound);
    EXPECT_EQ(json::parse(sandbox.read("out.json")).at("findings").at(0).at("count"), 2 * kRacesInALaunch);
}

TEST(Script, WhatItCompilesIsCheckedDownToRawPointers) {
    const Sandbox sandbox;
    sandbox.write("line.asc", R"(#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void mark(__gm__ int* out) { out[AscendC::GetBlockIdx()] = 1; }
int main() {
    void* out = nullptr;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(&out, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    mark<<<2, nullptr, nullptr>>>(static_cast<int*>(out));
    return aclrtSynchronizeDevice();
}
)");
    sandbox.write("run.sh", "bisheng line.asc -o line && ./line\n");
    const Outcome outcome = sandbox.run("toprope check -- bash run.sh");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("line.asc:3: error: "), HasSubstr("[core-race]")));
    EXPECT_EQ(outcome.status, kFound);
}

TEST(Examples, PassSilently) {
    int examples = 0;
    for (const auto& entry : std::filesystem::directory_iterator(source_dir() / "examples")) {
        if (entry.path().extension() != ".asc") continue;
        ++examples;
        const Outcome outcome =
            Sandbox().run("toprope check " + options_for_example(entry.path()) + " '" + entry.path().string() + "'");
        EXPECT_THAT(outcome.out, HasSubstr("PASS")) << entry.path();
        EXPECT_THAT(outcome.err, testing::StartsWith("toprope check: no findings in ")) << entry.path();
        EXPECT_EQ(outcome.status, 0) << entry.path();
    }
    EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace toprope::test
