// What published kernels do beyond the reference runs here too.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

class PublishedForms : public Toolchain {
protected:
    Outcome run_case(const std::string& command, const std::string& name) const {
        return run("toprope " + command + " " + shell_path(program_) + " -- " + name);
    }

    std::string place_of(const std::string& name) const {
        return "published_forms.asc:" + std::to_string(line_of(read_text(program_), "// " + name));
    }

private:
    std::filesystem::path program_ = source_dir() / "tests/compiler/programs/published_forms.asc";
};

// One test, so that the program is built once for each command.
TEST_F(PublishedForms, Run) {
    for (const auto& [name, output] : {std::pair{"address_members", "17 32 "},
                                       {"copy_idles", "16 "},
                                       {"fixpipe_buffer", "628 "},
                                       {"zero_unread", "4 "},
                                       {"own_constants", "6 8 "},
                                       {"five_read", "4 3 "}}) {
        const Outcome outcome = run_case("check", name);
        EXPECT_THAT(outcome, Prints(output)) << name;
        EXPECT_THAT(outcome.err, Not(HasSubstr("warning:"))) << name;
    }
    EXPECT_THAT(run_case("check", "older_forms"), Prints("40 64 512 7 "));
    for (const char* name : {"copy_allocates", "zero_read", "past_depth"})
        EXPECT_THAT(run_case("check", name), Fails(kFault, place_of(name) + ": error: "));

    const Outcome overfull = run_case("run", "past_depth");
    EXPECT_THAT(overfull, Prints("0 32 "));
    EXPECT_THAT(overfull.err, HasSubstr(place_of("past_depth") + ": warning: EnQue is called on a full queue"));
    EXPECT_THAT(run_case("run", "enqueued_again"), Prints("1 1 "));
    EXPECT_THAT(run_case("run", "zero_unread"), Prints("4 "));
    EXPECT_THAT(run_case("run", "zero_read"), Fails(kFault, "divided by zero"));

    const Outcome large = run_case("check", "large_unused");
    EXPECT_THAT(large, Prints("6 1000 "));
    EXPECT_THAT(large.err, HasSubstr(place_of("large_unused") + ": warning: a tensor of 4000 bytes"));
    EXPECT_THAT(run_case("run", "large_used"), Fails(kFault, "[out-of-bounds]"));
}

// More arguments than the registers hold, of each kind that is passed in its own way.
TEST_F(Toolchain, AHostCompilersCodeLaunchesAKernelByItsSymbol) {
    write("kernel.h", "struct Terms { long values[3]; };\n");
    write("kernel.asc", R"(#include "kernel.h"
extern "C" __global__ __vector__ void weigh(__gm__ long* out, float scale, Terms terms, int a, int b, int c, int d) {
    out[block_idx * 8] = static_cast<long>(scale) * (terms.values[2] + a + b + c + d) + block_idx;
})");
    write("other.asc", R"(#include "kernel.h"
extern "C" __global__ __vector__ void weigh(__gm__ long*, float, Terms, int, int, int, int);
void launch(long* out) { weigh<<<2, nullptr, nullptr>>>(out, 3, {{0, 0, 5}}, 1, 2, 3, 4); })");
    write("main.cpp", R"(#include <cstdio>
#include "acl/acl.h"
#include "kernel.h"
extern "C" void weigh(uint32_t blocks, void*, aclrtStream, long*, float, Terms, int, int, int, int);
void launch(long* out);
void show(long* out) {
    long seen[9];
    aclrtSynchronizeDevice();
    aclrtMemcpy(seen, sizeof seen, out, sizeof seen, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%ld %ld ", seen[0], seen[8]);
}
int main(int argc, char**) {
    long* out = nullptr;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(reinterpret_cast<void**>(&out), 128, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(out, 128, 0, 128);
    weigh(argc == 1 ? 2 : 0, nullptr, nullptr, out, 2, {{0, 0, 50000}}, 4000, 300, 20, 1);
    show(out);
    launch(out);
    show(out);
})");
    ASSERT_THAT(run("eval \"$(toprope env)\" && bisheng -shared kernel.asc other.asc -o libkernel.so && "
                    "g++ -g main.cpp -I$ASCEND_HOME_PATH/include ./libkernel.so -lascendcl -o main"),
                Prints(""));
    for (const std::string command : {"run", "check"})
        EXPECT_THAT(run("toprope " + command + " -- ./main"), Prints("108642 108643 45 46 ")) << command;
    EXPECT_THAT(run("toprope run -- ./main none"), Fails(kFault, "main.cpp:18: error: weigh cannot be launched"));
}

TEST_F(Toolchain, Ascend310BRefusesATypeOnlyWhereTheCallRuns) {
    const std::string helper = R"(#include "kernel_operator.h"
__aicore__ inline int negated(bool negates) {
    AscendC::LocalTensor<bfloat16_t> x(AscendC::TPosition::VECCALC, 0, 16);
    if (negates) AscendC::Muls(x, x, x.GetValue(0), 16);
    return 7;
}
)";
    write("idle.asc", program_printing("negated(false)", helper));
    write("used.asc", program_printing("negated(true)", helper));
    EXPECT_THAT(run("toprope run --soc Ascend310B1 idle.asc"), Prints("7"));
    EXPECT_THAT(run("toprope run --soc Ascend310B1 used.asc"),
                Fails(kFault, "used.asc:4: error: Muls does not take this type"));
    EXPECT_THAT(run("toprope run idle.asc"), Fails(kDoesNotCompile, "Muls does not take this type"));
}

TEST_F(Toolchain, SumMayWriteWithinABlock) {
    write("sums.asc", program_printing("sums()", R"(#include "kernel_operator.h"
__aicore__ inline int sums() {
    using namespace AscendC;
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 256);
    const LocalTensor<float> all = buffer.Get<float>();
    Duplicate(all, 2.0F, 64);
    Sum(all[3], all[8], SumParams{1, 24, 21});
    PipeBarrier<PIPE_ALL>();
    return static_cast<int>(all.GetValue(2) * 1000 + all.GetValue(3) * 10 + all.GetValue(4));
}
)"));
    const Outcome outcome = run("toprope check sums.asc");
    EXPECT_THAT(outcome, Prints("2422"));
    EXPECT_THAT(outcome.err, HasSubstr("sums.asc:9: warning: Sum's dst does not start at a multiple of 32 bytes"));
}

// Nothing holds the cube core back, so this is a race, which the chip's timing hides.
TEST_F(Toolchain, AReceiverKeepsUpWithItsFlagsUnlessChecked) {
    write("relay.asc", R"(#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __mix__(1, 1) void relay(__gm__ volatile int* slot) {
    for (int round = 1; round <= 20; ++round) {
        if ASCEND_IS_AIC {
            *slot = round;
            AscendC::CrossCoreSetFlag<2, PIPE_FIX>(1);
        } else {
            AscendC::CrossCoreWaitFlag(1);
            if (*slot != round) AscendC::printf("late ");
        }
    }
}
int main() {
    void* slot = nullptr;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(&slot, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    relay<<<1, nullptr, nullptr>>>(slot);
    return aclrtSynchronizeDevice();
})");
    EXPECT_THAT(run("toprope run relay.asc"), Prints(""));
    EXPECT_THAT(run("toprope check relay.asc"), Fails(kFault, "has yet to consume it 15 times"));
}

TEST_F(Toolchain, NamesOfKernelLibrariesRun) {
    const std::string program = shell_path(source_dir() / "tests/compiler/programs/library_forms.asc");
    for (const auto& [name, output] : {std::pair{"address_casts", "17 128 "},
                                       {"inner_calls", "40 5 "},
                                       {"past_the_cache", "42 "},
                                       {"core_ratio", "1 "},
                                       {"vector_flag_on_cube", "6 "},
                                       {"folded_constants", "7 3 "},
                                       {"word_ends_past", "9 "},
                                       {"host_numbers", "2048 256 "}})
        EXPECT_THAT(run("toprope check " + program + " -- " + name), Prints(output)) << name;
    EXPECT_THAT(run("toprope check " + program + " -- word_starts_past"), Fails(kFault, "[out-of-bounds]"));
    EXPECT_THAT(run("toprope check " + program + " -- stray_event"),
                testing::AllOf(Prints("1 "), Fails(0, "warning: SetFlag is given event id 8003")));
}

}  // namespace
}  // namespace toprope::test
