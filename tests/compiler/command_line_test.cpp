// toprope run, cc and env, and their exit statuses.
#include <csignal>

#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

using CommandLine = Toolchain;

TEST_F(CommandLine, HelpAndVersionSucceed) {
    for (const std::string command : {"--help", "run --help", "check --help", "env --help", "cc --help"}) {
        const Outcome outcome = run("toprope " + command);
        EXPECT_EQ(outcome.status, 0) << command;
        EXPECT_THAT(outcome.out, HasSubstr("Usage: toprope")) << command;
    }
    EXPECT_THAT(run("toprope --version"), Prints("toprope " TOPROPE_VERSION "\n"));
}

TEST_F(CommandLine, MisuseNamesItsCause) {
    write("a.asc", "int main() {}\n");
    write("b.asc", "");
    write("notes.txt", "");
    write("folder/file", "");
    EXPECT_THAT(run("toprope"), Fails(kUsage, "Usage:"));
    EXPECT_THAT(run("toprope frobnicate"), Fails(kUsage, "frobnicate"));
    EXPECT_THAT(run("toprope run"), Fails(kUsage, "nothing to run"));
    EXPECT_THAT(run("toprope run absent.asc"), Fails(kUsage, "absent.asc"));
    EXPECT_THAT(run("toprope run notes.txt"), Fails(kUsage, "'notes.txt' is not a source file"));
    EXPECT_THAT(run("toprope run folder"), Fails(kUsage, "without a CMakeLists.txt"));
    EXPECT_THAT(run("toprope run folder a.asc"), Fails(kUsage, "not both"));
    EXPECT_THAT(run("toprope run --soc Pentium a.asc"), Fails(kUsage, "unknown chip 'Pentium'"));
    EXPECT_THAT(run("toprope run --threads 0 a.asc"), Fails(kUsage, "--threads"));
    EXPECT_THAT(run("toprope run --frobnicate a.asc"), Fails(kUsage, "--frobnicate"));
    EXPECT_THAT(run("toprope run a.asc -o a"), Fails(kUsage, "toprope cc"));
    EXPECT_THAT(run("toprope run -- no-such-command"), Fails(kUsage, "no-such-command"));
    EXPECT_THAT(run("toprope cc"), Fails(kUsage, "no input files"));
    EXPECT_THAT(run("toprope cc a.asc -o"), Fails(kUsage, "'-o' needs a value"));
    EXPECT_THAT(run("toprope cc -c a.asc b.asc -o a.o"), Fails(kUsage, "several sources"));
    EXPECT_THAT(run("toprope cc --npu-arch=dav-1 a.asc"), Fails(kUsage, "dav-1"));
    EXPECT_THAT(run("toprope cc -std=c++99 a.asc"), Fails(kUsage, "c++99"));
    EXPECT_THAT(run("TOPROPE_CLANG=false toprope cc a.asc"), Fails(kUsage, "TOPROPE_CLANG"));
}

TEST_F(CommandLine, ReadsResponseFiles) {
    write("my main.cpp", "int main() { return SUM; }\n");
    write("flags", "'-DSUM=3 + 4' @more\r\n-o sum\r\n");
    write("more", "my\\ main.cpp");
    write("loop", "@loop");
    write("open", "\"a.asc");
    EXPECT_THAT(run("toprope cc @flags; ./sum; echo $?"), Prints("7\n"));
    EXPECT_THAT(run("toprope cc @absent"), Fails(kUsage, "response file 'absent'"));
    EXPECT_THAT(run("toprope cc @loop"), Fails(kUsage, "includes itself"));
    EXPECT_THAT(run("toprope cc @open"), Fails(kUsage, "never closed"));
    EXPECT_THAT(run("toprope cc @more -o absent/sum"), Fails(kUsage, "no such folder"));
}

TEST_F(CommandLine, RealChipsAndModesThatAreMissingSaySo) {
    write("a.asc", "int main() {}\n");
    EXPECT_THAT(run("toprope run --soc Ascend910A a.asc"), Fails(kNotImplemented, "Ascend910A"));
    EXPECT_THAT(run("toprope cc --npu-arch=dav-1001 a.asc"), Fails(kNotImplemented, "dav-1001"));
    EXPECT_THAT(run("toprope cc --npu-arch=dav-2201 --enable-simt a.asc"), Fails(kUsage, "no SIMT"));
}

TEST_F(CommandLine, NeverOverwritesASource) {
    write("a.asc", "int main() {}\n");
    EXPECT_THAT(run("toprope cc a.asc -o ./a.asc"), Fails(kUsage, "would overwrite"));
    EXPECT_EQ(read("a.asc"), "int main() {}\n");
}

TEST_F(CommandLine, RunHandsOverArgumentsInputAndStatus) {
    write("echo.cpp", R"(#include <stdio.h>
#include <stdlib.h>
#include "acl/acl.h"
int main(int, char** argv) {
    if (argv[1][0] == '!') abort();
    printf("%s|%s|%c|%s", argv[1], argv[2], getchar(), aclrtGetSocName());
    return 7;
})");
    const Outcome outcome = run("echo x | toprope run --soc Ascend910B4 echo.cpp -- 'two words' --help");
    EXPECT_EQ(outcome.status, 7) << outcome;
    EXPECT_EQ(outcome.out, "two words|--help|x|Ascend910B4");
    EXPECT_THAT(run("toprope run --soc Ascend910B4 echo.cpp -- '!'"), Fails(128 + SIGABRT, "Aborted"));
    EXPECT_THAT(run("ls -A"), Prints("echo.cpp\n"));
    EXPECT_EQ(run("toprope run -- bash -c 'exit 3'").status, 3);
}

TEST_F(CommandLine, RunHandsFlagsToTheBuildsOfAScript) {
    write("headers/value.h", "constexpr int kValue = 4;\n");
    write("source/a.cpp", "#include \"value.h\"\nint main() { return kValue + EXTRA; }\n");
    const Outcome outcome = run("toprope run -Iheaders -DEXTRA=1 -- bash -c 'cd source && bisheng a.cpp && ./a.out'");
    EXPECT_EQ(outcome.status, 5) << outcome;
}

TEST_F(CommandLine, AFaultOutlivesAScriptThatIgnoresIt) {
    write("fault.asc", program_printing("*reinterpret_cast<volatile int*>(16)"));
    ASSERT_THAT(run("toprope cc fault.asc -o fault"), Prints(""));
    EXPECT_THAT(run("./fault"), Fails(kFault, "fault.asc:3: error:"));
    EXPECT_THAT(run("toprope run -- bash -c './fault; true'"), Fails(kFault, "fault.asc:3: error:"));
}

TEST_F(CommandLine, TheVendorsSanitizerAndProfilerLeadHere) {
    ASSERT_EQ(run("toprope cc --sanitizer " + shell_path(source_dir() / "tests/stored/racy.asc") + " -o demo").status,
              0);
    const auto in_toolkit = [&](const std::string& command) { return run("eval \"$(toprope env)\"; " + command); };
    EXPECT_THAT(in_toolkit("mssanitizer --tool racecheck demo"), Fails(kFault, "[pipe-race]"));
    EXPECT_EQ(in_toolkit("mssanitizer echo a --tool=initcheck; mssanitizer -- echo --tool=b").out, "a\n--tool=b\n");
    EXPECT_THAT(in_toolkit("mssanitizer true --leak-check=yes").err, HasSubstr("--leak-check is not implemented"));
    EXPECT_THAT(in_toolkit("mssanitizer"), Fails(kUsage, "give the program"));
    EXPECT_THAT(run("toprope run -- bash -c 'mssanitizer ./demo; true'"), Fails(kFault, "[pipe-race]"));
    EXPECT_THAT(in_toolkit("msopprof simulator --soc-version=Ascend910B4 ./demo"), Fails(0, "us on Ascend910B4"));
    EXPECT_THAT(run("cat OPPROF_*/simulator/trace.json").out, HasSubstr(R"("traceEvents":[{)"));
    EXPECT_EQ(in_toolkit("msopprof --application=\"printf '%s|' 'a b' c\"").out, "a b|c|");
}

TEST_F(CommandLine, CcBuildsObjectsAndLibraries) {
    write("kernel.cpp", program_printing("kBase + EXTRA", "#include \"base.h\"\n#define main launch\n"));
    write("headers/base.h", "constexpr int kBase = 40;\n");
    write("main.cpp", "int launch();\nint main() { return launch(); }\n");
    ASSERT_THAT(run("toprope cc --npu-arch=dav-2201 -O2 -MD -I headers -DEXTRA=2 -c kernel.cpp"), Prints(""));
    EXPECT_THAT(read("kernel.d"), testing::StartsWith("kernel.o:"));
    EXPECT_THAT(read("kernel.d"), HasSubstr("headers/base.h"));
    EXPECT_THAT(run("toprope cc main.cpp kernel.o -lascendcl && ./a.out"), Prints("42"));
    EXPECT_THAT(run("toprope cc -lib kernel.o -o libfixed.a && toprope run main.cpp -L. -lfixed"), Prints("42"));
    EXPECT_THAT(run("toprope cc -shared kernel.o -o libloaded.so && c++ main.cpp -L. -lloaded -o host && "
                    "LD_LIBRARY_PATH=. ./host"),
                Prints("42"));
    EXPECT_THAT(run("toprope cc main.cpp"), Fails(kDoesNotCompile, "launch()"));
}

TEST_F(CommandLine, EnvLeadsToTheToolkitAndMayBeRepeated) {
    EXPECT_THAT(run(R"sh(eval "$(toprope env)"; ls "$ASCEND_HOME_PATH"/include/acl/acl.h \
        "$ASCEND_HOME_PATH"/lib64/libascendcl.so >/dev/null && bisheng --version)sh"),
                Prints("toprope " TOPROPE_VERSION "\n"));
    const Outcome once = run("export LD_LIBRARY_PATH=\"/it's mine\"; toprope env");
    EXPECT_THAT(run("export LD_LIBRARY_PATH=\"/it's mine\"; eval \"$(toprope env)\"; toprope env"), Prints(once.out));
    EXPECT_THAT(run("export LD_LIBRARY_PATH=\"/it's mine\"; eval \"$(toprope env)\"; echo \"${LD_LIBRARY_PATH#*:}\""),
                Prints("/it's mine\n"));
}

TEST_F(CommandLine, TheCacheSeesEditedHeadersAndFlags) {
    write("a.cpp", "#include \"value.h\"\nint main() { return kValue + EXTRA; }\n");
    write("value.h", "constexpr int kValue = 1;\n");
    EXPECT_EQ(run("toprope run a.cpp -DEXTRA=0").status, 1);
    const Outcome repeated = run("toprope run -v a.cpp -DEXTRA=0");
    EXPECT_THAT(repeated, Fails(1, " -E "));
    EXPECT_THAT(repeated.err, Not(HasSubstr(" -c ")));

    // Neither its size nor its time gives the edit away.
    const auto time = std::filesystem::last_write_time(path() / "value.h");
    write("value.h", "constexpr int kValue = 2;\n");
    std::filesystem::last_write_time(path() / "value.h", time);
    EXPECT_EQ(run("toprope run a.cpp -DEXTRA=0").status, 2);
    EXPECT_EQ(run("toprope run a.cpp -DEXTRA=10").status, 12);
}

TEST_F(CommandLine, TakesSourcesFromWindowsInAnyFolder) {
    write("我的 算子/头 文件.h", "// \xD6\xD0\xCE\xC4\r\n#define VALUE \\\r\n 6\r\n");
    std::string source;
    for (const char c : program_printing("VALUE", "\xEF\xBB\xBF#include \"头 文件.h\"\n")) {
        if (c == '\n') source += '\r';
        source += c;
    }
    write("我的 算子/加 法.asc", source);
    const Outcome outcome = run("toprope run '我的 算子/加 法.asc'");
    EXPECT_THAT(outcome, Prints("6"));
    EXPECT_EQ(outcome.err, "");

    write("我的 算子/错.asc", "\xEF\xBB\xBF// \xD6\xD0\r\nint a;\r\nint b = a + oops;\r\n");
    EXPECT_THAT(run("toprope run '我的 算子/错.asc'"),
                Fails(kDoesNotCompile,
                      "我的 算子/错.asc:3:13: error: use of undeclared identifier 'oops'\n"
                      "    3 | int b = a + oops;\n"));
}

// The GBK character that ends the comment has a backslash for its second byte.
TEST_F(CommandLine, NamesACommentThatSwallowsTheNextLine) {
    write("a.asc", "int main() {\n    int value = 1;  // \xD5\x5C\r\n    value = 2;\n    return value;\n}\n");
    for (int cached = 0; cached < 2; ++cached) {
        const Outcome outcome = run("toprope run a.asc");
        EXPECT_THAT(outcome, Fails(1, "a.asc:2:"));
        EXPECT_THAT(outcome, Fails(1, "warning: multi-line // comment"));
    }
}

TEST_F(CommandLine, GdbStopsInAKernel) {
    if (run("gdb -nx -batch -ex run /bin/true 2>&1 | grep 'exited normally'").status != 0)
        GTEST_SKIP() << "gdb is missing, or may not trace programs here";
    const std::string source = program_printing("block_num + 40");
    write("a.asc", source);
    const std::string place = "a.asc:" + std::to_string(line_of(source, "*out = value"));
    const Outcome outcome = run("toprope cc -O0 a.asc -o a && gdb -nx -batch -ex 'break " + place +
                                "' -ex run -ex 'print value' -ex continue ./a");
    EXPECT_THAT(outcome.out, ContainsRegex("Breakpoint 1.1, store \\(out=.* at " + place)) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("*out = value;\n$1 = 41"));
    EXPECT_THAT(outcome.out, HasSubstr("exited normally"));
}

}  // namespace
}  // namespace toprope::test
