// Generated projects, built by their own build.sh and called as a user's program would.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

// Calls OP on two tensors that count up, of a length that leaves a tail, and prints how many results are twice that.
constexpr const char* kCaller = R"(#include "acl/acl.h"
#include HEADER
#define JOIN(a, b) a##b
#define FIRST(op) JOIN(op, GetWorkspaceSize)
int main() {
    constexpr int64_t kLength = 10007;
    static int values[kLength];
    for (int i = 0; i < kLength; ++i) values[i] = i;
    aclInit(nullptr);
    aclrtSetDevice(0);
    void* data[3];
    aclTensor* tensors[3];
    for (int i = 0; i < 3; ++i) {
        aclrtMalloc(&data[i], sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(data[i], sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
        tensors[i] = aclCreateTensor(&kLength, 1, ACL_INT32, nullptr, 0, ACL_FORMAT_ND, &kLength, 1, data[i]);
    }
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    if (FIRST(OP)(tensors[0], tensors[1], tensors[2], &bytes, &executor) != 0) return 1;
    if (OP(nullptr, bytes, executor, nullptr) != 0 || aclrtSynchronizeDevice() != 0) return 2;
    aclrtMemcpy(values, sizeof values, data[2], sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    int right = 0;
    for (int i = 0; i < kLength; ++i) right += values[i] == 2 * i;
    __builtin_printf("%d right", right);
}
)";

const std::string kStart = "set -e; export TOPROPE_OPP_PATH=$PWD/opp; eval \"$(toprope env)\"\n";

class Flows : public Toolchain {};

TEST_F(Flows, ANewProjectBuildsInstallsAddsAndUninstalls) {
    write("main.cpp", kCaller);
    const Outcome built = run(kStart + R"(toprope new my_sum --out 'a b'
        'a b/build.sh' -DENABLE_BINARY_PACKAGE=OFF
        'a b'/build_out/custom_opp_*.run)");
    ASSERT_EQ(built.status, 0) << built;
    EXPECT_THAT(run(kStart + R"(package=$PWD/opp/vendors/customize; . $package/bin/set_env.bash
        toprope check main.cpp -DOP=aclnnMySum '-DHEADER="aclnn_my_sum.h"' -I$package/op_api/include \
            -L$package/op_api/lib -lcust_opapi)"),
                Prints("10007 right"));
    EXPECT_THAT(run("bash opp/vendors/customize/scripts/uninstall.sh; ls opp/vendors; cat opp/vendors/config.ini"),
                Prints("config.ini\nload_priority=\n"));

    EXPECT_THAT(run("make -C 'a b/build_out' binary").out, Not(HasSubstr("Building")));
    EXPECT_THAT(run("echo '#error edited' >>'a b/op_kernel/my_sum_tiling.h'; make -C 'a b/build_out' binary").err,
                HasSubstr("edited"));
}

// The operator's function shares its name with one of the C library's, and its aclnn functions with built-in ones.
TEST_F(Flows, ASkeletonRunsFromAStaticLibraryWithItsChipsOptions) {
    write("main.cpp", kCaller);
    write("spec.json", R"({"op": "Div", "output_desc": [{"name": "z", "type": "int32"}],
                           "input_desc": [{"name": "x", "type": "int32"}, {"name": "y", "type": "int32"}]})");
    const Outcome built = run(kStart + R"sh(msopgen gen -i spec.json -f aclnn -c ai_core-Ascend910B1 -lan cpp -out p
        echo 'npu_op_kernel_options(ascendc_kernels Div COMPUTE_UNIT Ascend910B2 OPTIONS -DHERE=1 --save-temp-files)
              npu_op_kernel_options(ascendc_kernels ALL COMPUTE_UNIT ascend310p OPTIONS -Dtiling=)' \
            >>p/op_kernel/CMakeLists.txt
        echo 'target_compile_definitions(cust_optiling PRIVATE ONE=1 TWO=2)' >>p/op_host/CMakeLists.txt
        echo 'static_assert(HERE == 1);' >>p/op_kernel/div.cpp
        echo 'static_assert(ONE + TWO == 3);' >>p/op_host/div.cpp
        bash p/build.sh
        mv p/build_out/op_api api; rm -r p)sh");
    ASSERT_EQ(built.status, 0) << built;
    const Outcome ran =
        run("toprope run main.cpp -DOP=aclnnDiv '-DHEADER=\"aclnn_div.h\"' -Iapi/include api/lib/libcustomize.a");
    EXPECT_EQ(ran.status, 0) << ran;
    EXPECT_THAT(ran.out, HasSubstr("Div is a skeleton and wrote no output: write its kernel in op_kernel/div.cpp"));
    EXPECT_THAT(ran.out, testing::EndsWith("\n1 right"));
    EXPECT_THAT(
        run(kStart + R"(c++ main.cpp -DOP=aclnnDiv '-DHEADER="aclnn_div.h"' -Iapi/include -I$ASCEND_HOME_PATH/include \
                        -Lapi/lib -lascendcl -lcust_opapi; LD_LIBRARY_PATH=api/lib:$LD_LIBRARY_PATH ./a.out)")
            .out,
        HasSubstr("Div is a skeleton"));
}

TEST_F(Flows, AcceptsWhatTheVendorsOlderCompilerDoes) {
    write("old.asc", R"(#include "acl/acl.h"
#include "kernel_operator.h"
template <class T>
struct Kernel {
    int value = 6;
    __aicore__ void run(const AscendC::GlobalTensor<int>& out) {
        if constexpr (sizeof(int) == 1) {
            AscendC::Duplicate(out, "no such overload", this->value);
        } else {
            *(out.address_ + 1) = this->value;
        }
    }
};
__global__ __vector__ void kernel(__gm__ int* data) {
    AscendC::GlobalTensor<int> out;
    out.SetGlobalBuffer(data);
    Kernel<int>().run(out);
}
int main() {
    int* data = nullptr;
    int result = 0;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc((void**)&data, 8, ACL_MEM_MALLOC_HUGE_FIRST);
    kernel << <1, nullptr, nullptr >> > (data);
    aclrtSynchronizeDevice();
    aclrtMemcpy(&result, 4, data + 1, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    __builtin_printf("%d", result);
})");
    EXPECT_THAT(run("toprope run old.asc"), Prints("6"));
}

}  // namespace
}  // namespace toprope::test
