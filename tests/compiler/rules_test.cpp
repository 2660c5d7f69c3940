// Each rule of the language has a program in rules/, which breaks it with -DBUG, and a snapshot of the whole message.
#include "compiler/rules.h"

#include <algorithm>

#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

std::vector<std::string> programs() {
    std::vector<std::string> names{"address-space.clang"};
    for (const std::string_view name : compiler::kRuleNames) names.emplace_back(name.substr(name.find('-') + 1));
    return names;
}

class Rule : public Toolchain, public testing::WithParamInterface<std::string> {};

TEST_P(Rule, IsRefusedAsItsSnapshotSaysUnlessItIsSwitchedOff) {
    const std::filesystem::path folder = source_dir() / "tests/compiler/rules";
    const std::string file = GetParam() + ".asc";
    const std::string source = read_text(folder / file);
    const std::string name = "ascendc-" + GetParam().substr(0, GetParam().find('.'));
    const std::string compile = "toprope cc -c --no-hooks " + file +
                                (source.find("dav-3510") != std::string::npos ? " --npu-arch=dav-3510" : "");
    write(file, source);

    const Outcome broken = run(compile + " -DBUG");
    EXPECT_EQ(broken.status, GetParam() == "lambda" ? 0 : kDoesNotCompile);
    EXPECT_EQ(broken.err, read_text(folder / (GetParam() + ".txt")));
    for (const std::string& flags : {std::string(), " -DBUG -Wno-" + name}) {
        const Outcome allowed = run(compile + flags);
        EXPECT_EQ(allowed.status, 0) << flags;
        EXPECT_EQ(allowed.err, "") << flags;
    }
    EXPECT_THAT(read_text(source_dir() / "docs/language.md"),
                HasSubstr("| `" + name.substr(name.find('-') + 1) + "` |"));
}

INSTANTIATE_TEST_SUITE_P(Language, Rule, testing::ValuesIn(programs()), [](const auto& program) {
    std::string name = program.param;
    std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '.'; }, '_');
    return name;
});

class Rules : public Toolchain {
protected:
    void SetUp() override {
        write("a.asc", R"(__global__ __vector__ void kernel(__gm__ float* x, uint32_t n) {
    float table[9000] = {};
    x[0] = table[n] + float(n);
})");
    }
};

TEST_F(Rules, AreSwitchedOneByOne) {
    const Outcome one_off = run("toprope cc -c a.asc -Wno-ascendc-stack-frame");
    EXPECT_THAT(one_off, Fails(kDoesNotCompile, "[-Wascendc-unsigned-cast]"));
    EXPECT_THAT(one_off.err, Not(HasSubstr("stack-frame")));
    const Outcome warned = run("toprope cc -c a.asc -Wno-ascendc -Wno-error=ascendc-unsigned-cast");
    EXPECT_EQ(warned.status, 0);
    EXPECT_THAT(warned.err, ContainsRegex("^a.asc:3:[0-9]+: warning: .*unsigned-cast"));
    EXPECT_THAT(run("toprope cc -c a.asc -Wno-ascendc-stack"), Fails(kUsage, "ascendc-stack-frame"));
}

TEST_F(Rules, FollowTheChipTheModeAndTheVendorsLimitOnTheStack) {
    EXPECT_EQ(run("toprope cc -c a.asc --npu-arch=dav-3510").status, 0);
    EXPECT_EQ(run("toprope cc -c a.asc --run-mode=cpu").status, 0);
    EXPECT_EQ(
        run("toprope cc -c a.asc -Wno-ascendc-unsigned-cast -mllvm -cce-aicore-function-stack-size=0x10000").status, 0);
}

TEST_F(Rules, TheStandardLibrarysFailuresOnAnAddressSpaceAreOneError) {
    write("a.asc", "#include <algorithm>\n__global__ __vector__ void kernel(__gm__ int* x) { std::sort(x, x + 4); }");
    EXPECT_THAT(
        run("toprope cc -c a.asc 2>&1 | grep error:").out,
        testing::MatchesRegex("a.asc:2: error: the standard library cannot work on data in an address space [^:]*"));
}

TEST_F(Rules, AKernelsRatioAndModeHaveFewValues) {
    write("a.asc", "__global__ __mix__(2, 2) void first() {}\n__schedmode__(2) __global__ __vector__ void second() {}");
    const Outcome outcome = run("toprope cc -c a.asc");
    EXPECT_THAT(outcome, Fails(kDoesNotCompile, "a.asc:1: error: __mix__ takes (1, 2), (1, 1), (1, 0) or (0, 1)"));
    EXPECT_THAT(outcome.err, ContainsRegex("a.asc:2: error: .*__schedmode__ takes 0 or 1"));
}

TEST_F(Rules, NarrowingAnswersToClangsNameToo) {
    write("a.asc", "__global__ __vector__ void kernel(uint32_t n) { const uint16_t rows{n}; }");
    EXPECT_THAT(run("toprope cc -c a.asc"), Fails(kDoesNotCompile, "[-Wc++11-narrowing]"));
    EXPECT_EQ(run("toprope cc -c a.asc -Wno-c++11-narrowing").status, 0);
}

}  // namespace
}  // namespace toprope::test
