// A learner who pastes a tutorial's invented names is told the real ones.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

class InventedNames : public Toolchain {
protected:
    Outcome compile(const std::string& source, const std::string& flags = "") const {
        write("a.asc", source);
        return run("toprope cc -fsyntax-only a.asc " + flags);
    }
};

TEST_F(InventedNames, HeadersAndFlags) {
    EXPECT_THAT(compile("#include \"lib_api.h\"\n"),
                Fails(kDoesNotCompile, "'lib_api.h' is not part of Ascend C or CANN: include lib/matmul_intf.h"));
    EXPECT_THAT(compile("#include \"ascendc.h\"\n"), Fails(kDoesNotCompile, "include kernel_operator.h"));
    EXPECT_THAT(compile("#include <tiking_pub_api.h>\n"), Fails(kDoesNotCompile, "register/op_def_registry.h"));
    EXPECT_THAT(compile("int x;\n", "-march=davinci").err, HasSubstr("--npu-arch=dav-2201"));
}

TEST_F(InventedNames, CallsAndTypes) {
    const Outcome outcome = compile(R"(#include "kernel_operator.h"
__aicore__ void f(AscendC::LocalTensor<float> a, AscendC::GlobalTensor<float> g, float sum) {
    a = GetUbBlock<float>(8);
    matmul_t parameters;
    int row = get_global_id(0);
    CopyIn(g, a, 8);
    MatMul(a, a, a, 1, 1, 1);
    sum += a[0] * a[1];
    a[2] = sum;
}
void host(void* p) { aclMalloc(&p, 8); }
struct Mine {};
void slip(Mine mine) { mine.CopyIn(); }
)");
    EXPECT_EQ(outcome.status, kDoesNotCompile);
    for (const char* pattern :
         {"a.asc:3[^\n]*'GetUbBlock'[^\n]*TPipe::InitBuffer", "a.asc:4[^\n]*'matmul_t'[^\n]*TCubeTiling",
          "a.asc:5[^\n]*'get_global_id'[^\n]*GetBlockIdx", "a.asc:6[^\n]*'CopyIn'[^\n]*DataCopy",
          "a.asc:7[^\n]*'MatMul'[^\n]*AscendC::Matmul", "a.asc:8.*GetValue.*a.asc:9.*SetValue.*a.asc:11",
          "a.asc:11[^\n]*'aclMalloc'[^\n]*aclrtMalloc", "a.asc:13[^\n]*no member named 'CopyIn'"})
        EXPECT_THAT(outcome.err, ContainsRegex(pattern));
}

TEST_F(InventedNames, AProgramWithoutTheMatmulHeaderMayHaveItsOwnCubeFormat) {
    const Outcome outcome = compile(R"(#include "kernel_operator.h"
enum class CubeFormat { Mine };
CubeFormat format = CubeFormat::Mine;
)");
    EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace toprope::test
