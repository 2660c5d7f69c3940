// The build cache when it is shared, left in mid-build, or damaged.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

class Cache : public Toolchain {
protected:
    void SetUp() override { write("main.asc", program_printing("VALUE")); }

    Outcome run_here(const std::string& command) const {
        return run("mkdir -p tmp; export TOPROPE_CACHE=$PWD/cache TMPDIR=$PWD/tmp\n" + command);
    }

    // While the file `signal` exists, this compiler writes the start of an object and sends toprope that signal.
    void write_a_compiler_that_signals() const {
        write("clang", R"script(#!/bin/bash
            if [[ -e signal && " $* " == *" -c "* ]]; then
                while [[ $1 != -o ]]; do shift; done
                printf '\177ELF' >"$2"
                kill -"$(<signal)" $PPID
                exit 1
            fi
            exec "${REAL_CLANG:-clang++-19}" "$@")script");
    }

    Outcome run_with_that_compiler() const {
        return run_here(
            "chmod +x clang; REAL_CLANG=$TOPROPE_CLANG TOPROPE_CLANG=./clang toprope run main.asc -DVALUE=7");
    }
};

TEST_F(Cache, EightBuildsShareItAndCompileEachTextOnce) {
    EXPECT_THAT(run_here(R"(for n in {0..7}; do toprope run -v main.asc -DVALUE=$((n % 2)) >out$n 2>err$n & done
                            wait; cat out?; ls tmp)"),
                Prints("01010101"));
    EXPECT_THAT(run("cat err? | grep -c ' -c '"), Prints("4\n"));  // a host pass and a device pass
}

TEST_F(Cache, ABuildThatIsKilledDoesNotSpoilTheNext) {
    write_a_compiler_that_signals();
    write("signal", "KILL");
    EXPECT_EQ(run_with_that_compiler().status, 128 + 9);
    std::filesystem::remove(path() / "signal");
    EXPECT_THAT(run_with_that_compiler(), Prints("7"));
    EXPECT_THAT(run("find cache -name 'toprope-*'"), Prints(""));
}

TEST_F(Cache, ABuildThatIsAskedToStopLeavesNothing) {
    write_a_compiler_that_signals();
    write("signal", "TERM");
    const Outcome outcome = run_with_that_compiler();
    EXPECT_EQ(outcome.status, 128 + 15);
    EXPECT_THAT(outcome.err, Not(HasSubstr("error")));
    EXPECT_THAT(run("find cache tmp -name 'toprope-*'"), Prints(""));
}

TEST_F(Cache, DamageOnlyCostsARebuild) {
    write("a.cpp", "extern \"C\" int puts(const char*);\nint main() { puts(\"right\"); }\n");
    ASSERT_THAT(run_here("toprope run a.cpp"), Prints("right\n"));
    for (const std::string damage : {
             "find cache -type f -exec sed -i s/right/wrong/ {} +",
             "find cache -type f -exec truncate -s 100 {} +",
             "find cache -type f -exec truncate -s 0 {} +",
             "find cache -type f -exec chmod -x {} +",
             "find cache -name a -delete",
             "for file in $(find cache -type f); do rm $file; mkdir $file; done",
             "for entry in cache/v1/*/*; do rm -r $entry; touch $entry; done",
         }) {
        ASSERT_THAT(run(damage), Prints(""));
        EXPECT_THAT(run_here("toprope run a.cpp"), Prints("right\n")) << "after " << damage;
    }
}

TEST_F(Cache, ADamagedProjectIsBuiltAgain) {
    write("demo/CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nadd_executable(demo a.c)\n");
    write("demo/a.c", "int puts(const char*);\nint main() { puts(\"right\"); }\n");
    ASSERT_THAT(run_here("toprope run demo"), Prints("right\n"));
    EXPECT_THAT(run_here("find cache -type f -name demo -exec sed -i s/right/wrong/ {} +; toprope run demo"),
                Prints("right\n"));
}

}  // namespace
}  // namespace toprope::test
