// A source is compiled for the host and for the device, and its object serves both `run` and `check`.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

const std::filesystem::path kSides = source_dir() / "tests/compiler/programs/sides.asc";

class Passes : public Toolchain {
protected:
    Outcome sides(const std::string& name) const {
        return run("cd " + shell_path(kSides.parent_path()) + " && toprope run sides.asc -- " + name);
    }
};

TEST_F(Passes, EachHasItsOwnMacrosAndFunctions) {
    EXPECT_THAT(sides("macros"), Prints("1 2 "));
    EXPECT_THAT(sides("twins"), Prints("40 60 "));
}

TEST_F(Passes, AnAddressSpaceIsPartOfAType) { EXPECT_THAT(sides("spaces"), Prints("0 1 2 3 10 ")); }

TEST_F(Passes, TheDeviceInstantiatesWhatTheHostLaunches) {
    EXPECT_THAT(sides("instances"), Prints("42 6 7 "));
    write("a.asc", program_printing("0", R"(
template <class T> __global__ __vector__ void describe() { AscendC::printf("%d ", static_cast<int>(sizeof(T))); }
inline auto launch() {
    struct Local { char bytes[5]; };
    describe<Local><<<1, nullptr, nullptr>>>();
}
#define aclrtSynchronizeDevice() (launch(), aclrtSynchronizeDevice())
)")
                       .replace(0, 0, "#include \"acl/acl.h\"\n"));
    EXPECT_THAT(run("toprope run a.asc").out, HasSubstr("5 "));
}

TEST_F(Passes, TheKindOfCoreComesFromWhatAKernelCanReach) {
    EXPECT_THAT(sides("misleading_name"), Prints("1 "));
    EXPECT_THAT(sides("discarded_branch"), Prints("1 "));
    EXPECT_THAT(sides("cube_argument"), Prints("100 "));
    EXPECT_THAT(sides("both_arguments"), Prints("100 1 1 "));
}

TEST_F(Passes, ACallThroughAPointerHasTheReferencesSignatureAndTheUsersLine) {
    EXPECT_THAT(sides("pointers"), Prints("42 13 "));
    const int line = line_of(read_text(kSides), "// through a pointer");
    EXPECT_THAT(sides("pointer_overrun"), Fails(kFault, "sides.asc:" + std::to_string(line) + ":"));
}

TEST_F(Passes, IntrinsicsNeedNoHeaderAndTheApiDoes) {
    write("a.asc", program_printing("(pipe_barrier(PIPE_ALL), min(7, get_block_num()))",
                                    "template <class T, class U> constexpr int min(T, U u) { return 10 * u; }\n"));
    EXPECT_THAT(run("toprope run a.asc"), Prints("10"));
    write("a.asc", program_printing("AscendC::GetBlockNum()"));
    EXPECT_THAT(run("toprope run a.asc"), Fails(kDoesNotCompile, "GetBlockNum"));
}

TEST_F(Passes, CallsOnPointersTakeTheReferencesAddressSpaces) {
    write("a.asc", R"(#include "c_api/asc_simd.h"
__global__ __cube__ void kernel(__gm__ half* x, __gm__ float* y) {
    auto* const staged = (__cbuf__ half*)0;
    asc_copy_gm2l1(staged, x, 512);
    asc_copy_l12l0a((__ca__ half*)0, staged, 0, 1, 1, 0);
    load_cbuf_to_cb((__cb__ half*)0, staged, 0, 1, 1, 0, false);
    asc_mmad((__cc__ float*)0, (LEFT half*)0, (__cb__ half*)0, 16, 16, 16, 0, false, false, true);
    asc_dump<float>((__cc__ float*)0, 0, 8);
    asc_copy_l0c2gm(y, (__cc__ float*)0, 16, 16, 16, 16, 0, 0, 0, false, true);
})");
    EXPECT_THAT(run("toprope cc -c a.asc -DLEFT=__ca__"), Prints(""));
    EXPECT_THAT(run("toprope cc -c a.asc -DLEFT=__cb__"), Fails(kDoesNotCompile, "a.asc:7:"));
}

TEST_F(Passes, ThreadsReachBothMemoriesAndACoreKnowsItsPlaceInTheGrid) {
    write("a.asc", program_printing("counted(out)", R"(#include "kernel_operator.h"
__simt_vf__ inline void count(__gm__ int* global, __ubuf__ int* local) {
    asc_atomic_add(global, 1);
    asc_atomic_add(local, 10);
}
__aicore__ inline int counted(__gm__ int* global) {
    __ubuf__ int local[8] = {};
    const int blocks = static_cast<int>(gridDim.x - blockIdx.x);
    *global = 0;
    asc_vf_call<count>(dim3(4), global, local);
    return 100 * blocks + local[0] + *global;
}
)"));
    EXPECT_THAT(run("toprope run --npu-arch=dav-3510 a.asc"), Prints("144"));
}

TEST_F(Passes, SourcesShareDeviceFunctions) {
    write("a.asc", program_printing("shared(4)", "__aicore__ int shared(int);\n"));
    write("b.asc", "int shared(int) { return 0; }\n__aicore__ int shared(int n) { return n + __NPU_ARCH__; }\n");
    EXPECT_THAT(run("toprope cc -c b.asc && toprope cc a.asc b.o -o a && ./a"), Prints("2205"));
}

TEST_F(Passes, AKernelThatOnlyTheHostSeesIsNamed) {
    write("a.asc", R"(__aicore__ inline void helper() {}
#ifndef __NPU_ARCH__
__global__ __vector__ void lost(__gm__ int*) {}
#endif
int main() { lost<<<1, nullptr, nullptr>>>(nullptr); })");
    EXPECT_THAT(run("toprope cc a.asc"),
                Fails(kDoesNotCompile, "host code has the kernel lost(int *), and device code does not"));
}

TEST_F(Passes, TheDependenciesOfBothAreListed) {
    write("host.h", "");
    write("device.h", "");
    write("a.asc",
          program_printing("1", "#ifdef __NPU_ARCH__\n#include \"device.h\"\n#else\n#include \"host.h\"\n#endif\n"));
    ASSERT_EQ(run("toprope cc -MMD -c a.asc").status, 0);
    EXPECT_THAT(read("a.d"), testing::AllOf(HasSubstr("host.h"), HasSubstr("device.h")));
}

TEST_F(Passes, HostCodeKeepsItsExceptions) {
    write("a.asc", R"(#include <cstdio>
#include <vector>
__global__ __vector__ void kernel(__gm__ int*) {}
int main() {
    try { return std::vector<int>().at(1); } catch (const std::exception&) { std::printf("caught"); }
})");
    EXPECT_THAT(run("toprope run a.asc"), Prints("caught"));
}

TEST_F(Passes, AProgramThatWasBuiltForARunCanBeChecked) {
    write("a.asc", program_printing("out[1]"));
    ASSERT_EQ(run("toprope run -- toprope cc a.asc -o a && toprope cc --no-hooks a.asc -o blind").status, 0);
    EXPECT_EQ(run("toprope run -- ./a").status, 0);
    EXPECT_THAT(run("toprope check -- ./a"), Fails(kFault, "a.asc:3:"));
    const Outcome blind = run("toprope check --report r.json -- ./blind");
    EXPECT_THAT(blind.err, HasSubstr("raw pointers were not seen in 1 launch"));
    EXPECT_THAT(read("r.json"), HasSubstr("\"launches_without_hooks\": 1"));
}

}  // namespace
}  // namespace toprope::test
