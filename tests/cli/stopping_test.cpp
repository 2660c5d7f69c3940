// Ctrl-C and --timeout.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

constexpr int kTimedOut = 124;
constexpr int kInterrupted = 130;

class Stopping : public Toolchain {
protected:
    void SetUp() override {
        ASSERT_THAT(run("mkdir tmp && toprope cc " + shell_path(file_) + " -o endless"), Prints(""));
    }

    std::string line(const std::string& marker) const {
        return "endless.asc:" + std::to_string(line_of(read_text(file_), "<- " + marker));
    }

    // The program has printed its number, which also shows that its buffered output is not lost.
    void expect_nothing_left(const Outcome& outcome) {
        ASSERT_THAT(outcome.out, testing::MatchesRegex("[0-9]+\n"));
        EXPECT_THAT(run("grep -s '^State:.[^Z]' /proc/" + std::to_string(std::stoi(outcome.out)) + "/status; ls tmp"),
                    Prints(""));
    }

private:
    std::filesystem::path file_ = source_dir() / "tests/cli/programs/endless.asc";
};

TEST_F(Stopping, CtrlCSaysWhereEachCoreWas) {
    // As a terminal does, to the job's whole process group.
    const Outcome outcome = run(R"(set -m
        TMPDIR=$PWD/tmp toprope run --threads 1 -- ./endless &
        set +m
        until [ -e ready ]; do sleep 0.05; done
        kill -INT -- -$!
        wait $!)");
    EXPECT_THAT(outcome, Fails(kInterrupted, "interrupted in endless"));
    EXPECT_THAT(outcome.err, HasSubstr(line("launch")));
    EXPECT_THAT(outcome.err, ContainsRegex(line("counting") + ": note: .*cores 0(, | and |-)1 are running here"));
    EXPECT_THAT(outcome.err, ContainsRegex(line("waiting") + ": note: .*cores 2(, | and |-)3 are waiting here"));
    expect_nothing_left(outcome);
}

TEST_F(Stopping, ATimeoutReachesAProgramBelowAScript) {
    // The cat is toprope's child too, and must live to pass the report on.
    const Outcome outcome = run(R"(mkfifo pipe
        (cat pipe >&2 & TMPDIR=$PWD/tmp exec toprope check --timeout 4 -- sh -c './endless; exit 0' 2>pipe)
        status=$?; sleep 0.3; exit $status)");
    EXPECT_THAT(outcome, Fails(kTimedOut, "was stopped after the --timeout of 4 s"));
    EXPECT_THAT(outcome.err, HasSubstr(line("waiting")));
    EXPECT_THAT(outcome.err, HasSubstr("the run was cut short"));
    expect_nothing_left(outcome);
}

TEST_F(Toolchain, ATimeoutLeavesAProgramThatEndsAlone) {
    EXPECT_EQ(run("toprope run --timeout 400 -- sh -c 'exit 3'").status, 3);
    EXPECT_THAT(run("toprope run --timeout soon -- true"), Fails(kUsage, "--timeout"));
}

}  // namespace
}  // namespace toprope::test
