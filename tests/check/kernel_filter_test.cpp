// `toprope check --kernel`.
#include <gmock/gmock.h>

#include "tests/check/checked_run.h"

namespace toprope::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

std::string helpers(const std::string& launches) { return program("helpers") + " " + launches; }

TEST(KernelFilter, ChecksOnlyTheNamedLaunchesAndCountsTheRest) {
    const CheckedRun run = check(helpers("race garbage race"), "--kernel garbage");
    EXPECT_THAT(run.err, EndsWith("no findings in 1 launch; --kernel skipped 2 launches\n"));
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(check(helpers("fill race garbage"), "--kernel garbage --kernel 'r?c*'").err,
                EndsWith("2 errors in 2 launches; --kernel skipped 1 launch\n"));
}

TEST(KernelFilter, NeedsNeitherNamespaceNorTemplateArguments) {
    for (const std::string name : {"fill", "stage::fill", "stage::*", "fill<?>"})
        EXPECT_EQ(check(helpers("fill overwrite pass_on"), "--kernel '" + name + "'").launches, 2) << name;
    EXPECT_EQ(check(helpers("fill overwrite pass_on"), "--kernel 'fill< 2 >'").launches, 1);
}

TEST(KernelFilter, CountsWhatOthersStoreAsWrittenAndNoMore) {
    EXPECT_EQ(check(helpers("fill pass_on"), "--kernel pass_on").findings, nlohmann::json::array());
    EXPECT_EQ(check(helpers("garbage overwrite"), "--kernel garbage").findings, nlohmann::json::array());
    EXPECT_EQ(check(helpers("fill pass_on_next"), "--kernel pass_on").findings.at(0).at("kind"), "uninitialized");
}

TEST(KernelFilter, StillStopsAtAFaultOfAnotherKernel) {
    EXPECT_EQ(check(helpers("fill fault"), "--kernel fill").status, kFound);
}

TEST(KernelFilter, RefusesANameThatMatchesNoLaunch) {
    const CheckedRun run = check(helpers("fill pass_on"), "--kernel fill --kernel Pass_on");
    EXPECT_THAT(run.err, AllOf(HasSubstr("inconclusive: --kernel 'Pass_on' matches no launch"),
                               HasSubstr("pass_on, stage::fill<1>")));
    EXPECT_EQ(run.status, kUsage);
    EXPECT_EQ(check(helpers(""), "--kernel fill").status, kUsage);
    EXPECT_THAT(Sandbox().run("toprope check --kernel ' ' -- true").err, HasSubstr("--kernel takes one kernel's name"));
}

}  // namespace
}  // namespace toprope::test
