// Input that is too large or too deep is refused by name. docs/robustness.md lists the limits.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

using Limits = Toolchain;

std::string nested(size_t depth, char open, char close) { return std::string(depth, open) + std::string(depth, close); }

TEST_F(Limits, AnEndlessFileIsRefused) {
    constexpr const char* kRefusal = "/dev/zero is larger than the limit of 4 MiB";
    EXPECT_THAT(run("toprope check --suppressions /dev/zero -- true"), Fails(kUsage, kRefusal));
    EXPECT_THAT(run("toprope cc @/dev/zero"), Fails(kUsage, kRefusal));
    EXPECT_THAT(run("truncate -s 5M big.json; toprope new big.json"), Fails(kUsage, "limit of 4 MiB"));
}

TEST_F(Limits, AHugeSourceIsRefused) {
    EXPECT_THAT(run("truncate -s 129M big.asc; toprope run big.asc"),
                Fails(kUsage, "big.asc is larger than the limit of 128 MiB"));
}

TEST_F(Limits, DeepBracketsAreRefusedAtTheirLine) {
    write("deep.asc", "\nvoid f() " + nested(100'000, '{', '}') + "\n");
    EXPECT_THAT(run("toprope run deep.asc"),
                Fails(kDoesNotCompile, "deep.asc:2: error: brackets nest more than 1024 levels deep"));
}

TEST_F(Limits, AStringThatWouldMoveLinesIsRefused) {
    write("lines.asc", "\nvoid f() { kernel<sizeof(R\"(\n)\")><<<1>>>(); }\n");
    EXPECT_THAT(run("toprope run lines.asc"), Fails(kDoesNotCompile, "lines.asc:2: error: a string that spans lines"));
}

TEST_F(Limits, DeepJsonIsRefused) {
    write("deep.json", nested(1'000'000, '[', ']'));
    EXPECT_THAT(run("toprope new deep.json"), Fails(kUsage, "deep.json nests more than 64 levels deep"));
    EXPECT_THAT(run("toprope run -- atc --singleop=deep.json --output=out --soc_version=Ascend910B1"),
                Fails(kDoesNotCompile, "nests more than 64 levels deep"));
    EXPECT_THAT(run("ls"), Prints("deep.json\n"));
}

TEST_F(Limits, TooManySuppressionsAreRefused) {
    EXPECT_THAT(run("seq -f 'pipe-race kernel.asc:%g' 10000 >rules; toprope check --suppressions rules -- true"),
                Fails(kUsage, "limit of 120 KiB"));
    EXPECT_THAT(run("seq -f 'pipe-race kernel.asc:%g' 4000 >rules; toprope check --suppressions rules -- echo ran").out,
                "ran\n");
}

}  // namespace
}  // namespace toprope::test
