// What Ascend C adds to C++, through the programs in programs/ and examples/.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

const std::filesystem::path kPrograms = source_dir() / "tests" / "compiler" / "programs";

class Language : public Toolchain {
protected:
    // Always from one folder, so that all of a program's cases share one compile.
    Outcome run_case(const std::string& program, const std::string& name) const {
        return run("cd " + shell_path(kPrograms) + " && toprope run " + program + " -- " + name);
    }
    // Its arithmetic on scalars is what only later chips have.
    Outcome launches(const std::string& name) const {
        return run_case("launches.asc -Wno-ascendc-double -Wno-ascendc-half-arithmetic -Wno-ascendc-bfloat16-cast",
                        name);
    }
    Outcome on_chip(const std::string& name) const { return run_case("on_chip.asc", name); }
};

TEST_F(Language, LaunchesInEveryForm) {
    ASSERT_THAT(launches("plain"), Prints("10 11 12 "));
    EXPECT_THAT(launches("configurations"), Prints("1 2 8 9 20 "));
    EXPECT_THAT(launches("templates"), Prints("24 3 5 4 "));
    EXPECT_THAT(launches("namespaces"), Prints("100 200 3 "));
    EXPECT_THAT(launches("macros"), Prints("5 7 8 "));
    EXPECT_THAT(launches("headers"), Prints("2 "));
    EXPECT_THAT(launches("statements"), Prints("2 10 20 4 5 "));
    EXPECT_THAT(launches("evaluated_once"), Prints("1 1 1 "));
    EXPECT_THAT(launches("structures"), Prints("42 15 "));
}

TEST_F(Language, CompilesAPassForEachKindOfCoreThatTheSourceTellsApart) {
    EXPECT_THAT(run_case("two_passes.asc", ""), Prints("107 207 207 13 23 1 2 2 "));
}

TEST_F(Language, OtherChipsHaveTheirOwnCallsAndSizes) {
    const std::string command = "cd " + shell_path(kPrograms) + " && toprope check chips.asc ";
    EXPECT_THAT(run(command + "--soc Ascend310P3"), Prints("Ascend310P3 256: 1016 3096 5560"));
    EXPECT_THAT(run(command + "--npu-arch=dav-3510"), Prints("Ascend950PR_9589 248: 4 8 13"));
}

TEST_F(Language, CubeFieldsCountInTheChipsOwnUnits) {
    const std::string command = "cd " + shell_path(kPrograms) + " && toprope check cube_units.asc ";
    EXPECT_THAT(run(command), Prints("sum 48"));                        // 16 * (1 + 2)
    EXPECT_THAT(run(command + "--soc Ascend310B1"), Prints("sum 64"));  // 16 * (1 + 3)
    EXPECT_THAT(run(command + "--soc Ascend310P3"), Prints("sum 96"));  // 32 * 3
}

TEST_F(Language, TheDeprecatedGemmRunsOnItsOwnChipOnly) {
    const std::string command = "cd " + shell_path(kPrograms) + " && toprope check gemm.asc ";
    EXPECT_THAT(run(command + "--soc Ascend310P3"), Prints("0 0 0 "));
    EXPECT_THAT(run(command), Fails(kDoesNotCompile, "Gemm exists only on Ascend310P"));
}

TEST_F(Language, LeavesStringsAndCommentsAlone) {
    EXPECT_THAT(launches("strings"), Prints("k<<<1>>>(\"__ubuf__\") k<<<\"2\">>>()\n[aicore] \" 1000 "));
}

TEST_F(Language, LoopsThatMayWaitKeepTheirMeaning) { EXPECT_THAT(launches("loops"), Prints("26 11 ")); }

TEST_F(Language, AKernelCalledWithoutALaunchFaults) {
    EXPECT_THAT(launches("called_directly"), Fails(kFault, "count_from"));
}

TEST_F(Language, AcceptsTheQualifiers) { EXPECT_THAT(launches("qualifiers"), Prints("6 12 4 ")); }

TEST_F(Language, PredefinesTheBlockCountAndArchitecture) { EXPECT_THAT(launches("predefined"), Prints("5 2201 220 ")); }

// Above 2048 halves are 2 apart, and above 256 bfloat16s are, so each of these results is a tie.
TEST_F(Language, RoundsNarrowFloatsToEvenAfterEveryOperation) {
    EXPECT_THAT(launches("narrow_floats"), Prints("22 2048 256 260 "));
}

TEST_F(Language, HalfHasTypeInformation) {
    write("a.asc", R"(#include <typeinfo>
int main() {
    half one = 1;
    try {
        throw &one;
    } catch (float*) {
    } catch (const half* caught) {
        __builtin_printf("%d %d %d", int(*caught), typeid(*caught) == typeid(half), typeid(half) == typeid(float));
    }
})");
    EXPECT_THAT(run("toprope run a.asc"), Prints("1 1 0"));
}

// libstdc++ has its own from version 13, in read-only memory.
TEST_F(Language, HalfsTypeInformationMayComeFromAnotherLibrary) {
    write("newer.cpp", R"(extern const char info[16] asm("_ZTIDF16_") = "untouched";)");
    write("a.asc", R"(#include "acl/acl.h"
extern const char info[] asm("_ZTIDF16_");
int main() { return __builtin_printf("%d %s", aclInit(nullptr), info) < 0; })");
    EXPECT_THAT(run("g++ -shared -fPIC newer.cpp -o newer.so && toprope cc a.asc -o a && "
                    "LD_PRELOAD=\"$LD_PRELOAD ./newer.so\" ./a"),
                Prints("0 untouched"));
}

TEST_F(Language, GivesEachCoreItsOwnOnChipVariables) {
    ASSERT_THAT(on_chip("local"), Prints("0 111 222 "));
    EXPECT_THAT(on_chip("namespace_scope"), Prints("2 14 26 "));
    EXPECT_THAT(on_chip("external"), Prints("100 101 102 "));
}

TEST_F(Language, KeepsOnChipVariablesOfOneNameApart) {
    EXPECT_THAT(on_chip("names"), Prints("2 1 3 64 2 16 10 "));
    EXPECT_THAT(on_chip("instances"), Prints("4 8 "));
}

TEST_F(Language, AnOnChipVariableMayBeRedeclaredMeasuredAndUsedAsAnOperand) {
    EXPECT_THAT(on_chip("expressions"), Prints("10 6 8 "));
}

TEST_F(Language, TakesAnIntegerForAnOnChipAddress) { EXPECT_THAT(on_chip("addresses"), Prints("5 6 6 ")); }

TEST_F(Language, FaultsAtAnArrayThatOverflowsTheBuffer) {
    const int line = line_of(read_text(kPrograms / "on_chip.asc"), "too_many[32768]");
    const Outcome outcome = on_chip("too_large");
    EXPECT_THAT(outcome, Fails(kFault, "on_chip.asc:" + std::to_string(line) + ": error:"));
    EXPECT_THAT(outcome.err, HasSubstr("262144"));
    EXPECT_THAT(outcome.err, HasSubstr("[buffer-overflow]"));
}

TEST_F(Language, EveryExamplePasses) {
    const std::filesystem::path folder = source_dir() / "examples";
    int examples = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().extension() != ".asc") continue;
        ++examples;
        const Outcome outcome = run("cd " + shell_path(folder) + " && toprope run " +
                                    options_for_example(entry.path()) + " " + shell_path(entry.path()));
        EXPECT_EQ(outcome.status, 0) << entry.path() << outcome;
        EXPECT_THAT(outcome.out, HasSubstr(entry.path().stem().string() + ": PASS"));
        EXPECT_EQ(outcome.err, "");
    }
    EXPECT_GE(examples, 5);
}

}  // namespace
}  // namespace toprope::test
