// Variables are read once in a process, so each case starts a program.
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace {

using testing::HasSubstr;
using testing::Not;

class Environment : public testing::Test {
protected:
    void SetUp() override {
        box.write("probe.cpp", R"(#include <cstdio>
#include "acl/acl.h"
int main(int argc, char**) {
    uint32_t count = 0;
    aclInit(nullptr);
    aclrtGetDeviceCount(&count);
    std::printf("%u of %s\n", count, aclrtGetSocName());
    ACL_APP_LOG(ACL_INFO, "step %d", 7);
    aclAppLog(ACL_INFO, "caller", "other.cpp", 3, "and %s", "more");
    if (argc > 1) aclrtSetDevice(99);
})");
        const auto built = box.run("toprope cc probe.cpp -o probe");
        ASSERT_EQ(built.status, 0) << built;
    }

    toprope::test::Sandbox box;
};

TEST_F(Environment, ChoosesTheChipAndTheDevices) {
    EXPECT_EQ(box.run("TOPROPE_SOC=Ascend910B3 TOPROPE_DEVICES=4 ./probe").out, "4 of Ascend910B3\n");
    EXPECT_THAT(box.run("TOPROPE_DEVICES=4 ASCEND_RT_VISIBLE_DEVICES=1,3,9 ./probe").out, HasSubstr("2 of"));
    const auto refused = box.run("TOPROPE_THREADS=many ./probe");
    EXPECT_EQ(refused.status, 64);
    EXPECT_THAT(refused.err, HasSubstr("TOPROPE_THREADS"));
}

TEST_F(Environment, SteersTheLog) {
    const std::string shown = "ASCEND_SLOG_PRINT_TO_STDOUT=1 ";
    EXPECT_THAT(box.run(shown + "./probe fail").out, testing::AllOf(HasSubstr("[ERROR]"), Not(HasSubstr("step 7"))));
    EXPECT_THAT(box.run(shown + "ASCEND_GLOBAL_LOG_LEVEL=1 ./probe").out, HasSubstr("[probe.cpp:8] main: step 7"));
    EXPECT_THAT(box.run(shown + "ASCEND_MODULE_LOG_LEVEL=APP=1 ./probe").out,
                testing::AllOf(HasSubstr("step 7"), HasSubstr("[other.cpp:3] caller: and more")));
    EXPECT_THAT(box.run(shown + "ASCEND_GLOBAL_LOG_LEVEL=4 ./probe fail").out, Not(HasSubstr("[ERROR]")));
    EXPECT_EQ(box.run("./probe && test ! -e ~/ascend").status, 0);
    EXPECT_THAT(box.run("ASCEND_PROCESS_LOG_PATH=logs ./probe fail; cat logs/debug/plog/*.log").out,
                HasSubstr("no device 99"));
}

}  // namespace
