// The model against arithmetic on the published rates, and each piece of advice against making the change.
#include "tests/profile/profiled.h"

namespace toprope::test {
namespace {

using Model = Profile;

constexpr double kCyclesPerUs = 1850;

double body_us(const json& launch) { return launch["predicted_us"].get<double>() - launch["launch_us"].get<double>(); }

MATCHER_P2(IsWithin, share, of, "") { return std::abs(arg / of - 1) <= share; }

TEST_F(Model, ExpRunsAtItsDocumentedRate) {
    const json result = launch("stream 1 exps=40");
    EXPECT_EQ(result["bound_by"], "V");
    EXPECT_THAT(body_us(result), IsWithin(0.03, 16 * 40 * (4096.0 / 32 + 22) / kCyclesPerUs));
}

TEST_F(Model, CoresShareTheMemorysBandwidth) {
    const json result = launch("stream 48 tiles=64 tile=8192");
    EXPECT_EQ(result["bound_by"], "MTE2");
    EXPECT_THAT(body_us(result), IsWithin(0.1, 48.0 * 64 * 8192 * 4 / 1.5e6));
}

TEST_F(Model, ASecondPassComesFromL2) {
    const json result = launch("stream 48 tiles=32 tile=8192 passes=4");
    EXPECT_NEAR(result["roofline"]["l2_hit_rate"], 0.75, 0.01);
    EXPECT_THAT(body_us(result), IsWithin(0.15, 48.0 * 32 * 8192 * 4 * (1 / 1.5e6 + 3 / 5.2e6)));
}

TEST_F(Model, BlocksBeyondTheCoresWaitTheirTurn) {
    const double round = body_us(launch("banks 48"));
    EXPECT_THAT(body_us(launch("banks 49")), IsWithin(0.01, 2 * round));
    EXPECT_THAT(body_us(launch("banks 4800")), IsWithin(0.01, 100 * round));
}

TEST_F(Model, CoresWaitForEachOthersFlags) {
    // The two vector cores could overlap their work, were it not for the flags.
    EXPECT_GT(body_us(launch("relay 3 tiles=100 tile=32768")), 100 * (32768.0 / 32) / kCyclesPerUs);
}

TEST_F(Model, ThreadsChangeNothing) {
    for (const std::string arguments : {"stream 100 exps=1", "relay 30"}) {
        json alone = launch(arguments, "--threads 1");
        json shared = launch(arguments, "--threads 5");
        alone.erase("id");
        shared.erase("id");
        EXPECT_EQ(alone, shared);
    }
}

TEST_F(Model, TenMillionInstructionsAreFolded) {
    const json result = launch("banks 8 tiles=1250000 tile=64 shift=256");
    EXPECT_THAT(body_us(result), IsWithin(0.01, 1250000 * (1 + 22) / kCyclesPerUs));
    EXPECT_EQ(result["extrapolated"], true);
    EXPECT_EQ(result["folded"], true);
    EXPECT_EQ(result["lines"][0]["calls"], 10'000'000);
    EXPECT_LT(read("out/trace.json").size(), 8'000'000U);
    EXPECT_THAT(read("out/trace.json"), HasSubstr(R"("folded":true)"));
}

struct Remedy {
    const char* kind;
    const char* marker;
    const char* before;
    const char* after;
};

class Advice : public Profile, public testing::WithParamInterface<Remedy> {};

TEST_P(Advice, NamesTheLineAndTheTimeThatTheChangeThenGives) {
    const Remedy& remedy = GetParam();
    const auto advice_of = [&](const json& result) {
        for (const json& advice : result["advice"]) {
            if (advice["kind"] == remedy.kind) return advice;
        }
        return json();
    };
    const json advice = advice_of(launch(remedy.before));
    ASSERT_FALSE(advice.is_null());
    const std::string source = read_text(kernels());
    const int first_marked = line_of(source, remedy.marker);
    EXPECT_THAT(advice["line"].get<int>(),
                testing::AnyOf(first_marked, first_marked + (remedy.marker == std::string("// buffers") ? 1 : 0)));
    const json changed = launch(remedy.after);
    EXPECT_TRUE(advice_of(changed).is_null());
    EXPECT_THAT(advice["predicted_us"].get<double>(), IsWithin(0.25, changed["predicted_us"].get<double>()));
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, Advice,
    testing::Values(Remedy{"no-overlap", "// buffers", "stream 8 exps=4 buffers=1", "stream 8 exps=4"},
                    Remedy{"small-copies", "// the load", "stream 8 tile=64 tiles=4096", "stream 8 tile=4096 tiles=64"},
                    Remedy{"idle-cores", "// the launch", "stream 2 exps=8 tiles=240", "stream 48 exps=8 tiles=10"},
                    Remedy{"bank-conflicts", "// the sum", "banks 1 tiles=200", "banks 1 tiles=200 shift=256"},
                    Remedy{"pipe-all", "// the barrier", "stream 8 exps=4 drain=1", "stream 8 exps=4"},
                    Remedy{"imbalance", "// the launch", "stream 8 exps=8 skew=8", "stream 8 exps=8 tiles=32"}),
    [](const testing::TestParamInfo<Remedy>& remedy) {
        std::string name = remedy.param.kind;
        std::erase(name, '-');
        return name;
    });

}  // namespace
}  // namespace toprope::test
