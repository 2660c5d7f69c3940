// What a user reads when a source does not compile.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

class Diagnostics : public Toolchain {
protected:
    Outcome compile(const std::string& source) const {
        write("a.asc", source);
        return run("toprope cc -fsyntax-only a.asc");
    }
    // `body` starts on line 3.
    Outcome compile_kernel(const std::string& body) const {
        return compile("#include \"kernel_operator.h\"\n__global__ __aicore__ void kernel() {\n" + body + "\n}\n");
    }
};

TEST_F(Diagnostics, RewritingMovesNoLine) {
    write("b.h", "\nint in_header = first_slip;\n");
    const Outcome outcome = compile(R"(#include "b.h"
__global__ __vector__ void kernel(int) {
    __ubuf__ float
        values[8];
    while (values[0] > 0) second_slip();
}
void host() {
    kernel<<<1,
             nullptr,
             nullptr>>>(
        1);
    third_slip();
})");
    EXPECT_THAT(outcome, Fails(kDoesNotCompile, "b.h:2:17: error: use of undeclared identifier 'first_slip'"));
    EXPECT_THAT(outcome.err, ContainsRegex("a.asc:5(:27)?: error: use of undeclared identifier 'second_slip'"));
    EXPECT_THAT(outcome.err, HasSubstr("    5 |     while (values[0] > 0) second_slip();\n"));
    EXPECT_THAT(outcome.err, HasSubstr("a.asc:12:5: error: use of undeclared identifier 'third_slip'"));
    EXPECT_THAT(outcome.err, Not(HasSubstr("translated.cpp")));
}

TEST_F(Diagnostics, MalformedLaunchesAreExplained) {
    const std::string start = "__global__ __vector__ void kernel(int*) {}\nvoid host() {\n";
    EXPECT_THAT(compile(start + "kernel<<<1>>(nullptr); }"), Fails(kDoesNotCompile, "a.asc:3: error: expected '>>>'"));
    EXPECT_THAT(compile(start + "kernel<<<>>>(nullptr); }"), Fails(kDoesNotCompile, "a.asc:3: error: a launch needs"));
    const Outcome wrong_type = compile(start + "kernel<<<1, nullptr, nullptr>>>(1.5); }");
    EXPECT_EQ(wrong_type.status, kDoesNotCompile);
    EXPECT_THAT(wrong_type.err, ContainsRegex("^a.asc:3(:[0-9]+)?: error: "));
}

TEST_F(Diagnostics, WhatCannotBeTranslatedIsRefused) {
    EXPECT_THAT(compile("struct S {\n__ubuf__ float values[8];\n};\n"),
                Fails(kDoesNotCompile, "a.asc:2: error: an on-chip variable belongs in"));
}

TEST_F(Diagnostics, ATypeThatTheChipLacksIsRefusedAtTheCall) {
    const Outcome outcome = compile_kernel(R"(AscendC::LocalTensor<bfloat16_t> narrow;
AscendC::Add(narrow, narrow, narrow, 8);
AscendC::LocalTensor<int32_t> whole;
AscendC::Div(whole, whole, whole, 8);)");
    EXPECT_EQ(outcome.status, kDoesNotCompile);
    EXPECT_THAT(outcome.err, ContainsRegex("^a.asc:4:10: error: Add [^\n]*half[^\n]*bfloat16_t"));
    EXPECT_THAT(outcome.err, ContainsRegex("a.asc:6:10: error: Div [^\n]*float"));
}

TEST_F(Diagnostics, AWrongCallGetsARemedyAndItsForms) {
    const Outcome outcome = compile_kernel(R"(using namespace AscendC;
LocalTensor<float> t; LocalTensor<half> h; GlobalTensor<float> x; GM_ADDR bytes = nullptr; TQue<TPosition::VECIN, 1> in;
Mul(t, t, 2.0f, 8);
Add(t, t, h, 8);
Abs(t, x, 8);
DataCopy(t[8], x + 8, 8);
x.SetGlobalBuffer(bytes);
in.AllocTensor();
Softmax(t, t, 8);)");
    EXPECT_THAT(outcome,
                Fails(kDoesNotCompile,
                      "note: for a tensor and a number, call Muls\nnote: it takes:\n"
                      "    Mul(LocalTensor<T> dst, LocalTensor<T> src0, LocalTensor<T> src1, int32_t count)\n"));
    for (const char* text : {"one type ('float' vs. 'half')", "bring global memory into one with DataCopy",
                             "to start at element i, write tensor[i]", "as in (__gm__ float*)",
                             "as in AllocTensor<float>()", "did you mean 'SoftMax'?"})
        EXPECT_THAT(outcome.err, HasSubstr(text));
    for (const char* text : {"include/toprope", "_Float16", "Site", "call to 'SoftMax'"})
        EXPECT_THAT(outcome.err, Not(HasSubstr(text)));
}

TEST_F(Diagnostics, UnimplementedNamesAreNamed) {
    const Outcome outcome = compile_kernel("AscendC::GetHcclContext(1);\nTConv3DApiTiling cube;");
    EXPECT_THAT(outcome,
                Fails(kNotImplemented, "a.asc:3:10: error: GetHcclContext is valid Ascend C that toprope does not"));
    EXPECT_THAT(outcome.err, HasSubstr("a.asc:4:1: error: TConv3DApiTiling is valid Ascend C"));
    EXPECT_THAT(compile("#include \"hccl/hccl_mc2.h\"\n"), Fails(kNotImplemented, "the header hccl/hccl_mc2.h"));
}

TEST_F(Diagnostics, ATransposesTilingIsFilledByHandOnlyInUnusedCode) {
    const std::string fill = R"(#include "kernel_operator.h"
        template <class T> __aicore__ void fill(ConfusionTransposeTiling& tiling) { tiling.param5 = 1U; }
        )";
    EXPECT_EQ(compile(fill).status, 0);
    EXPECT_THAT(compile(fill + "__global__ __vector__ void use() { ConfusionTransposeTiling t; fill<int>(t); }").err,
                HasSubstr("filling a ConfusionTransposeTiling by hand is not implemented yet"));
}

TEST_F(Diagnostics, ANameOfAnotherChipIsTheUsersMistake) {
    const Outcome outcome = compile_kernel("AscendC::LoadDataUnzip(1);\nasc_syncthreads();\nAscendC::Reg::MaskReg m;");
    EXPECT_THAT(outcome, Fails(kDoesNotCompile, "error: LoadDataUnzip does not exist on dav-2201, only on dav-2002"));
    EXPECT_THAT(outcome.err, HasSubstr("error: asc_syncthreads does not exist on dav-2201, only on dav-3510"));
    EXPECT_THAT(outcome.err, HasSubstr("error: Reg does not exist on dav-2201, only on dav-3510"));
    EXPECT_THAT(compile("int a = num_threads;\n"), Fails(kDoesNotCompile, "undeclared identifier 'num_threads'"));
}

// The compiler's own complaint is about the macro's arguments, or about what follows it.
TEST_F(Diagnostics, UnimplementedMacrosAreNamed) {
    EXPECT_THAT(compile("struct Pair {\n    SK_BIND(Pair, 1, 4);\n};\n"),
                Fails(kNotImplemented, "a.asc:2:5: error: SK_BIND is valid Ascend C"));
    EXPECT_THAT(compile("struct T {};\nvoid f() {\n    SK_BIND(T,\n t, bytes);\n    t.size = 1;\n}\n"),
                Fails(kNotImplemented, "a.asc:3:5: error: SK_BIND is valid Ascend C"));
}

TEST_F(Diagnostics, AUsersSlipIsNotBlamedOnToprope) {
    EXPECT_THAT(compile("int a = Sum(1);\n"), Fails(kDoesNotCompile, "undeclared identifier 'Sum'"));
    EXPECT_THAT(compile("#include \"absent.h\"\n"), Fails(kDoesNotCompile, "'absent.h' file not found"));
    EXPECT_THAT(compile("#define TILING_KEY_IS(key) (key == 1)\nbool a = TILING_KEY_IS(oops);  // TRACE_START(1)\n"),
                Fails(kDoesNotCompile, "undeclared identifier 'oops'"));
}

TEST_F(Diagnostics, AclHeadersSuitCAndOldCxx) {
    write("host.c", "#include \"acl/acl.h\"\nint main(void) { return aclInit(NULL) + aclFinalize(); }\n");
    for (const std::string compiler : {"cc -std=c99", "c++ -x c++ -std=c++11"}) {
        EXPECT_THAT(
            run("eval \"$(toprope env)\"; " + compiler +
                " -Wall -Wextra -pedantic -Werror -I\"$ASCEND_HOME_PATH/include\" host.c -lascendcl && ./a.out"),
            Prints(""))
            << compiler;
    }
}

}  // namespace
}  // namespace toprope::test
