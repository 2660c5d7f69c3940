// Precompiled headers change how long a build takes, and nothing else.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

constexpr const char* kHeaders = "#include \"kernel_operator.h\"\n#include \"mine.h\"\n#include <cstdio>\n";
constexpr const char* kRun = "TOPROPE_CACHE=cache toprope run -v main.asc";

class Precompiled : public Toolchain {
protected:
    Outcome run_printing(const std::string& value) {
        write("main.asc", program_printing(value, kHeaders));
        return run(kRun);
    }
};

TEST_F(Precompiled, ServeEditsUntilAHeaderChangesOrTheyAreDamaged) {
    write("mine.h", "constexpr int kBase = 10;\n");
    EXPECT_THAT(run_printing("kBase").err, Not(HasSubstr("-include-pch")));
    const Outcome edited = run_printing("kBase + 1");
    EXPECT_THAT(edited, Prints("11"));
    EXPECT_THAT(edited.err, HasSubstr("-include-pch"));
    EXPECT_THAT(run_printing("missing"), Fails(kDoesNotCompile, "main.asc:6:23: error: use of undeclared identifier"));

    ASSERT_EQ(run("truncate -s 5000 cache/v1/headers/*/files/headers.pch").status, 0);
    EXPECT_THAT(run_printing("kBase + 2"), Prints("12"));

    write("mine.h", "constexpr int kBase = 20;\n");
    EXPECT_THAT(run_printing("kBase + 2"), Prints("22"));
}

TEST_F(Precompiled, HideNoWarningOfAHeader) {
    write("mine.h", "inline int half_of(int n) { return n / 0; }\n");
    run_printing("1");
    EXPECT_THAT(run_printing("2").err, ContainsRegex("mine.h:1:[0-9]+: warning: division by zero"));
}

}  // namespace
}  // namespace toprope::test
