// Disks that are full or read-only, and files that must survive.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

constexpr int kSystemError = 71;

class Disk : public Toolchain {
protected:
    void SetUp() override { write("main.asc", program_printing("5")); }

    // The folder `small` is a disk of its own. `fill` fills it up, and removing small/filler makes room again.
    Outcome run_with_disk(const std::string& script) const {
        write("script", "fill() { touch small/filler; }\n" + script);
        return run("mkdir small && FAULTY_DISK=$(realpath small) LD_PRELOAD=\"$LD_PRELOAD \"" +
                   shell_path(FAULTY_DISK_LIBRARY) + " bash script");
    }
};

TEST_F(Disk, AFullCacheSaysSoAndRecovers) {
    const Outcome outcome = run_with_disk(R"(export TOPROPE_CACHE=$PWD/small
        fill; toprope run main.asc; echo $?
        rm small/filler; toprope run main.asc)");
    EXPECT_THAT(outcome, Prints("71\n5"));
    EXPECT_THAT(outcome.err, HasSubstr("No space left on device"));
}

TEST_F(Disk, AFullTemporaryFolderIsNoCompileError) {
    EXPECT_THAT(run_with_disk("fill; TMPDIR=$PWD/small toprope cc main.asc"), Fails(kSystemError, "no room"));
}

TEST_F(Disk, FindingsThatCannotBeKeptAreNotASuccess) {
    write("main.asc", program_printing("out[1 << 20]"));
    EXPECT_THAT(run_with_disk(R"(toprope cc --check main.asc -o main
        TMPDIR=$PWD/small toprope check -- sh -c 'touch small/filler; ./main; exit 0')"),
                Fails(kSystemError, "the run proves nothing"));
}

TEST_F(Disk, AReportThatDoesNotFitLeavesTheOldOne) {
    const Outcome outcome = run_with_disk(R"(toprope check --report small/report.json -- true; cp small/report.json old
        fill; toprope check --report small/report.json main.asc; echo " $?"
        cmp old small/report.json; ls small)");
    EXPECT_THAT(outcome, Prints(" 71\nfiller\nreport.json\n"));
    EXPECT_THAT(outcome.err, HasSubstr("cannot write small/report.json: No space left on device"));
}

TEST_F(Disk, TheInstallAndTheSourcesAreNotWrittenTo) {
    write("source/main.asc", program_printing("5"));
    EXPECT_THAT(run("set -e; cmake --install " + shell_path(build_dir()) + R"( --prefix prefix >installed
        list() { find prefix source -printf '%p %s %C@\n'; }
        list >before
        (cd source; ../prefix/bin/toprope check main.asc)
        list | diff before -)"),
                Prints("5"));
}

TEST_F(Disk, ACacheThatIsReadOnlyIsNamed) {
    EXPECT_THAT(run_with_disk("touch small/read-only; TOPROPE_CACHE=$PWD/small toprope run main.asc"),
                Fails(kSystemError, "Read-only file system"));
}

TEST_F(Toolchain, AForgottenOutputNameCostsNoSource) {
    write("main.cpp", "int main() {}\n");
    write("other.cpp", "int main() { return 1; }\n");
    EXPECT_THAT(run("toprope cc -o main.cpp other.cpp"), Fails(kUsage, "would overwrite main.cpp"));
    EXPECT_EQ(read("main.cpp"), "int main() {}\n");
}

TEST_F(Toolchain, ARewrittenFileKeepsItsLinkAndItsRights) {
    EXPECT_THAT(run(R"(touch real.json; chmod 600 real.json; ln -s real.json link.json
        toprope check --report link.json -- true
        readlink link.json; stat -c %a real.json; grep -c toprope-check real.json)"),
                Prints("real.json\n600\n1\n"));
}

}  // namespace
}  // namespace toprope::test
