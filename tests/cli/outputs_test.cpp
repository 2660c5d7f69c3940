// An output replaces an earlier one of its kind, and nothing else.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

class Outputs : public Toolchain {
protected:
    void SetUp() override { write("main.cpp", "int main() {}\n"); }
};

TEST_F(Outputs, NoOptionOverwritesAFileOfTheUsers) {
    const std::pair<const char*, const char*> cases[] = {{"mine", "toprope test --junit mine missing"},
                                                         {"mine", "toprope build --stamp mine missing"},
                                                         {"mine.d", "toprope build --stamp mine missing"},
                                                         {"mine", "toprope check --report mine -- true"},
                                                         {"summary.json", "toprope profile --out . -- true"},
                                                         {"mine", "toprope cc main.cpp -o mine"},
                                                         {"a.out", "toprope cc main.cpp"},
                                                         {"mine", "toprope cc -lib main.cpp -o mine"},
                                                         {"mine", "toprope cc -E main.cpp -o mine"},
                                                         {"mine", "toprope cc -M main.cpp -o mine"},
                                                         {"main.s", "toprope cc -S main.cpp"},
                                                         {"main.d", "toprope cc -MD -c main.cpp"},
                                                         {"mine", "toprope cc -MD -MF mine -c main.cpp"},
                                                         {"mine", "toprope cc -Wp,-MD,mine -c main.cpp"},
                                                         {"mine", "toprope run -MD -MFmine main.cpp"}};
    for (const auto& [file, command] : cases) {
        for (const char* content : {"// for toprope-profile: main.cpp \n", "main: main.cpp\n\tmake\n",
                                    R"({"version": "2.1.0", "runs": []})", "<?xml?>\n<testsuites/>\n"}) {
            write(file, content);
            EXPECT_THAT(run(command), Fails(kUsage, "would overwrite")) << command;
            EXPECT_EQ(read(file), content) << command;
        }
        std::filesystem::remove(path() / file);
    }
}

TEST_F(Outputs, TheCompilerReplacesItsOwn) {
    for (const std::string flags : {"-MD -MP -c", "-S", "-E -o text", "-MM -o rules", "-o main", "-lib -o main.a"})
        EXPECT_THAT(run("for i in 1 2; do toprope cc main.cpp " + flags + " || exit; done"), Prints("")) << flags;
}

TEST_F(Outputs, AReportLeavesWhatTheCommandWroteInItsPlace) {
    EXPECT_THAT(run("toprope check --report out -- sh -c 'echo mine >out'"), Fails(kUsage, "would overwrite out"));
    EXPECT_EQ(read("out"), "mine\n");
    run("echo mine >log; toprope check --report /dev/stdout -- true >>log");
    EXPECT_THAT(read("log"), testing::StartsWith("mine\n{"));
}

TEST_F(Outputs, EarlierTestResultsDoNotOutliveAFailedStart) {
    write("results.xml", R"(<?xml version="1.0"?><testsuites name="toprope test" errors="0"/>)");
    EXPECT_NE(run("TOPROPE_PYTHON=false toprope test --junit results.xml .").status, 0);
    EXPECT_THAT(read("results.xml"), HasSubstr("<error message=\"the run did not reach its end\""));
}

TEST_F(Outputs, APackageThatHoldsAFileOfTheUsersStays) {
    ASSERT_EQ(run("toprope new MyAdd --out op && toprope build --lazy op --install opp").status, 0);
    for (const auto& [folder, command] :
         {std::pair<std::string, std::string>{"op/build_out", "toprope build --lazy op"},
          {"opp", "op/build_out/*.run --install-path=opp"},
          {"opp", "bash opp/vendors/customize/scripts/uninstall.sh"}}) {
        const std::string notes = folder + "/vendors/customize/op_api/notes";
        write(notes, "mine");
        EXPECT_THAT(run(command), Fails(kUsage, "op_api/notes"));
        EXPECT_EQ(read(notes), "mine");
        std::filesystem::remove(path() / notes);
        EXPECT_EQ(run(command).status, 0) << command;
    }
}

}  // namespace
}  // namespace toprope::test
