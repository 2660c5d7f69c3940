// Runs that prove nothing, and calls that the runtime refuses: neither may look like a clean check.
#include <nlohmann/json.hpp>

#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

using nlohmann::json;

class Verdict : public Toolchain {
protected:
    void SetUp() override {
        std::filesystem::create_symlink(HOST_PROGRAM, path() / "host");
        write("bad.cpp", "int main() { return missing; }\n");
    }

    Outcome check(const std::string& arguments) const {
        return run("ulimit -c 0; TMPDIR=$PWD toprope check --report r.json --report r.sarif " + arguments);
    }
    // As a careless script does, it ends well whatever happened.
    static std::string script(const std::string& text) { return "-- bash -c '" + text + "; exit 0'"; }
    json report() const { return json::parse(read("r.json")); }
    json invocation() const { return json::parse(read("r.sarif")).at("runs").at(0).at("invocations").at(0); }

    void expect_clean(const std::string& arguments) const {
        SCOPED_TRACE(arguments);
        EXPECT_THAT(check(arguments), Fails(0, "toprope check: no findings in "));
        EXPECT_EQ(report().at("conclusive"), true);
        EXPECT_EQ(report().at("findings"), json::array());
        EXPECT_EQ(invocation().at("executionSuccessful"), true);
    }

    // The reports of a clean run lie there already.
    void expect_inconclusive(const std::string& arguments, int status, const std::string& gap) const {
        expect_clean("-- ./host launch");
        SCOPED_TRACE(arguments);
        EXPECT_EQ(check(arguments).status, status);
        EXPECT_EQ(report().at("conclusive"), false);
        EXPECT_THAT(report().at("gaps").dump(), HasSubstr(gap));
        EXPECT_EQ(report().at("summary").at("errors"), 1);
        EXPECT_EQ(report().at("findings").size(), 1U);
        EXPECT_EQ(invocation().at("executionSuccessful"), false);
        EXPECT_THAT(invocation().at("toolExecutionNotifications").dump(), HasSubstr(gap));
    }
};

TEST_F(Verdict, ACommandThatReachesNothingFails) {
    expect_inconclusive("-- true", kUsage, "nothing in the command reached");
    expect_inconclusive("-- env -u TOPROPE_JOURNAL ./host launch", kUsage, "nothing in the command reached");
    expect_inconclusive("-- env -u TOPROPE_CHECK ./host launch", kUsage, "checker switched off");
    for (const std::string tool : {"toprope profile --", "mssanitizer", "msprof op"})
        EXPECT_THAT(run("eval \"$(toprope env)\"; " + tool + " true"), Fails(kUsage, "nothing in the command reached"));
}

TEST_F(Verdict, LegitimateProgramsAreClean) {
    expect_clean("-- ./host");
    expect_clean("-- ./host init huge");
    expect_clean("-- ./host launch wait leave");
    EXPECT_EQ(report().at("summary").at("launches"), 1);
    expect_clean(script("toprope run -- ./host launch; toprope check --suppress host-misuse -- ./host free free"));
    EXPECT_EQ(report().at("summary").at("launches"), 1);
    EXPECT_EQ(run("toprope profile -- ./host").status, 0);
}

TEST_F(Verdict, ARunThatIsCutShortIsInconclusive) {
    expect_inconclusive("--timeout 0.1 -- sleep 60", 124, "--timeout");
    expect_inconclusive(script("./host launch; kill -TERM $$"), 143, "cut short by a signal");
    expect_inconclusive(script("trap true TERM; ./host launch; kill -TERM $PPID; sleep 0.3"), 143, "cut short");
    expect_inconclusive("-- ./host launch abort", 134, "ended by a signal");
    expect_inconclusive("-- bash -c './host launch; exit 3'", 3, "ended with status 3");
    expect_inconclusive("-- bash -c 'kill -KILL $PPID'", 137, "has not reached its end");
}

TEST_F(Verdict, ARunThatNeverBeginsIsInconclusive) {
    expect_inconclusive("bad.cpp", kDoesNotCompile, "could not be built");
    expect_inconclusive("--npu-arch=dav-2201 --cce-aicore-arch=dav-x bad.cpp", kNotImplemented, "not implemented");
    expect_inconclusive("--suppress races -- ./host", kUsage, "unknown kind");
    expect_inconclusive("missing.py", kUsage, "has not reached its end");
}

TEST_F(Verdict, AScriptCannotSwallowAFailure) {
    // Under ./dev sanitize, the signal would otherwise be ASan's to handle.
    expect_inconclusive(script("ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0 ./host launch wait segfault"), kFault,
                        "crashed");
    expect_inconclusive(script("./host abort"), kFault, "crashed");
    expect_inconclusive(script("./host hang poll leave"), kFault, "left 1 launch unfinished");
    expect_inconclusive(script("bisheng bad.cpp -o new; ./host launch"), kDoesNotCompile, "new could not be built");
    expect_inconclusive(script("./host launch; TOPROPE_DEVICES=x ./host"), kUsage, "TOPROPE_DEVICES");
    EXPECT_THAT(run("ulimit -c 0; toprope profile " + script("./host launch wait abort")), Fails(kFault, "incomplete"));
    EXPECT_THAT(read("toprope-profile/summary.json"), HasSubstr("crashed"));
}

TEST_F(Verdict, AScriptMayTryTheCompiler) {
    expect_clean(script("bisheng -v; bisheng -c bad.cpp -o /dev/null; ./host"));
    expect_clean(script("bisheng -c bad.cpp || bisheng -c -Dmissing=0 bad.cpp; ./host"));
}

TEST_F(Verdict, ARefusedCallIsAFindingAtItsLine) {
    const std::string source = read_text(source_dir() / "tests/cli/programs/host.asc");
    for (const auto& [steps, call] : {std::pair<std::string, std::string>{"free free", "aclrtFree"},
                                      {"copy", "aclrtMemcpy"},
                                      {"stream", "aclrtSynchronizeStream"},
                                      {"add", "aclnnAddGetWorkspaceSize"}}) {
        const int line = line_of(source, "<- " + steps.substr(0, steps.find(' ')));
        EXPECT_THAT(check("-- ./host " + steps),
                    Fails(kFault, "host.asc:" + std::to_string(line) + ": error: " + call + " fails with"));
        EXPECT_EQ(report().at("findings").at(0).at("kind"), "host-misuse");
        EXPECT_EQ(run("toprope run -- ./host " + steps).status, 0);
    }
    EXPECT_THAT(check("-- ./host null"), Fails(0, ": warning: aclrtFree fails with"));
}

}  // namespace
}  // namespace toprope::test
