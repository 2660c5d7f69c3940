// Projects in each of the three styles that Ascend C users write, and toprope's own install.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

using CMake = Toolchain;

const std::string kEnvironment = "set -e; eval \"$(toprope env)\"; ";

TEST_F(CMake, AscIsALanguage) {
    write("my project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(demo LANGUAGES ASC)
add_executable(demo demo.asc)
target_link_libraries(demo PRIVATE tiling_api platform m $ENV{ASCEND_HOME_PATH}/lib64/libascendc_runtime.a)
target_compile_options(demo PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)
)");
    write("my project/demo.asc", program_printing("__NPU_ARCH__ + kOffset", "#include \"offset.h\"\n"));
    write("headers/offset.h", "constexpr int kOffset = 0;\n");
    ASSERT_THAT(run("toprope run -I headers 'my project'"), Prints("2201"));
    EXPECT_THAT(run("ls -A 'my project'"), Prints("CMakeLists.txt\ndemo.asc\n"));
    EXPECT_THAT(run("toprope run -I headers 'my project' --target other"),
                Fails(kUsage, "no program 'other'; it has demo"));

    write("headers/offset.h", "constexpr int kOffset = oops;\n");
    EXPECT_THAT(run("toprope run -I headers 'my project'"), Fails(kDoesNotCompile, "offset.h:1:25: error:"));
    write("headers/offset.h", "#include \"aicpu_api.h\"\n");
    EXPECT_THAT(run("toprope run -I headers 'my project'"), Fails(kNotImplemented, "aicpu_api.h"));
}

// Such a project defines a CMake language of its own, whose rules come down to these commands.
TEST_F(CMake, TheCceLanguagesCommandsChooseTheChip) {
    write("demo.cpp", program_printing("__CCE_AICORE__"));
    const auto build_for = [&](const std::string& core) {
        return run(kEnvironment +
                   "ccec -xcce -I$ASCEND_HOME_PATH/compiler/tikcpp/tikcfw -O2 --cce-aicore-arch=" + core +
                   " -mllvm -cce-aicore-addr-transform --cce-auto-sync -mllvm -api-deps-filter -fPIC -pthread"
                   " -o demo.o -c demo.cpp; ccec --cce-fatobj-link demo.o -o demo -L$ASCEND_HOME_PATH/runtime/lib64"
                   " -lstdc++ -lruntime -lascendcl; ./demo");
    };
    EXPECT_THAT(build_for("dav-c220-vec"), Prints("220"));
    EXPECT_THAT(build_for("dav-m300"), Prints("300"));
    EXPECT_THAT(build_for("dav-c100"), Fails(kNotImplemented, "dav-c100"));
}

TEST_F(CMake, AKernelLibraryGetsLaunchHeaders) {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
project(demo CXX)
include($ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
ascendc_library(kernels SHARED kernel.cpp)
ascendc_compile_options(kernels PRIVATE -mllvm -cce-vf-remove-membar=false)
ascendc_compile_definitions(kernels PRIVATE OFFSET=100)
add_executable(demo main.cpp)
set_target_properties(demo PROPERTIES CXX_STANDARD 11)
target_link_libraries(demo PRIVATE host_intf_pub kernels ascendcl)
)");
    write("line.h", "struct Line { int slope; int start; };\n");
    write("kernel.cpp", R"(#include "line.h"
extern __gm__ const int kOffsets[1];
#ifdef __DAV_C220_VEC__
__gm__ const int kOffsets[1] = {OFFSET};
#endif
extern "C" __global__ __aicore__ void draw(GM_ADDR out, Line line, uint32_t scale) {
    reinterpret_cast<__gm__ int*>(out)[block_idx] = (line.slope * block_idx + line.start) * scale + kOffsets[0];
}
void draw_by_chevrons(void* stream, uint8_t* out, Line* line) { draw<<<1, nullptr, stream>>>(out, line, 3); })");
    write("main.cpp", R"(#include <stdio.h>
#include "acl/acl.h"
#include "aclrtlaunch_draw.h"
#include "line.h"
void draw_by_chevrons(void* stream, uint8_t* out, Line* line);
int main() {
    aclrtStream stream;
    void* out;
    int points[3];
    Line line = {3, 1};
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc(&out, sizeof points, ACL_MEM_MALLOC_HUGE_FIRST);
    if (ACLRT_LAUNCH_KERNEL(draw)(2, stream, out, &line, 2) != ACL_SUCCESS) return 1;
    draw_by_chevrons(stream, static_cast<uint8_t*>(out) + 2 * sizeof(int), &line);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(points, sizeof points, out, sizeof points, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%d %d %d %s", points[0], points[1], points[2], aclrtGetSocName());
})");
    ASSERT_THAT(run(kEnvironment + "cmake -B build -DSOC_VERSION=Ascend910B3 >&2; cmake --build build >&2"),
                Prints(""));
    EXPECT_THAT(run("build/demo"), Prints("102 108 103 Ascend910B3"));
    EXPECT_THAT(run(kEnvironment + "cmake -B build -DSOC_VERSION=Pentium"), Fails(1, "unknown chip 'Pentium'"));
}

TEST_F(CMake, CpuModeBuildsWithTheHostCompiler) {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
project(demo CXX)
find_package(tikicpulib REQUIRED PATHS $ENV{ASCEND_HOME_PATH}/tools/tikicpulib/lib/cmake NO_DEFAULT_PATH)
add_executable(demo main.cpp)
target_link_libraries(demo PRIVATE tikicpulib::Ascend910B1)
)");
    const std::string source = R"(#include "tikicpulib.h"
#include "kernel_operator_vec_duplicate_intf.h"
__gm__ float fractions[] = {0.25F, 0.5F};
extern "C" __global__ __aicore__ void fill(GM_ADDR out) {
    AscendC::GlobalTensor<float> table;
    table.SetGlobalBuffer(fractions);
    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, 32);
    AscendC::GlobalTensor<half> global;
    global.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(out));
    AscendC::LocalTensor<half> local = queue.AllocTensor<half>();
    AscendC::Duplicate(local, static_cast<half>(AscendC::GetBlockIdx() + table.GetValue(1)), TILING_KEY_IS(3) ? 16 : 1);
    queue.EnQue(local);
    local = queue.DeQue<half>();
    AscendC::DataCopy(global[16 * AscendC::GetBlockIdx()], local, 16);
    queue.FreeTensor(local);
}
int main(int argc, char**) {
    auto* out = static_cast<uint8_t*>(AscendC::GmAlloc(64));
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_SET_TILING_KEY(3);
    static uint8_t on_host[64];
    ICPU_RUN_KF(fill, argc == 2 ? 200 : 2, argc == 3 ? on_host : out);
    const half* values = reinterpret_cast<half*>(out);
    printf("%g %g %d", double(values[15]), double(values[31]), ASCENDC_CPU_DEBUG);
    AscendC::GmFree(out);
})";
    write("main.cpp", source);
    ASSERT_THAT(run(kEnvironment + "cmake -B build >&2; cmake --build build >&2"), Prints(""));
    EXPECT_THAT(run("build/demo"), Prints("0.5 1.5 1"));
    EXPECT_THAT(run("build/demo too-many-blocks"),
                Fails(kFault, "main.cpp:" + std::to_string(line_of(source, "DataCopy")) + ": error:"));
    EXPECT_THAT(run("build/demo host array"), Fails(kFault, "allocate it with GmAlloc"));
}

TEST_F(CMake, AnInstallWorksAfterAMove) {
    ASSERT_THAT(run("cmake --install " + shell_path(build_dir()) + " --prefix first >&2 && mv first '新 家'"),
                Prints(""));
    EXPECT_THAT(run("find '新 家' -lname '/*' -o -xtype l"), Prints(""));
    write("demo/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(demo LANGUAGES ASC)
add_executable(demo demo.asc)
)");
    write("demo/demo.asc", program_printing("9"));
    ASSERT_THAT(run("set -e; eval \"$('新 家/bin/toprope' env)\"; cmake -S demo -B build >&2; cmake --build build >&2"),
                Prints(""));
    EXPECT_THAT(run("build/demo"), Prints("9"));
    EXPECT_THAT(run("ldd build/demo").out, HasSubstr("新 家/lib/toprope/lib64/"));
    EXPECT_THAT(run("cat build/CMakeFiles/demo.dir/*.d").out, Not(HasSubstr((source_dir() / "include").string())));
}

}  // namespace
}  // namespace toprope::test
