// `run` stops only where the chip would fault. `check` reports the rest, and lets the program finish too.
#include "tests/compiler/toolchain_test.h"

namespace toprope::test {
namespace {

class Overruns : public Toolchain {
protected:
    Outcome run_case(const std::string& command, const std::string& name) const {
        return run("cd " + shell_path(programs_) + " && toprope " + command + " overruns.asc -- " + name);
    }

    void expect_to_carry_on(const std::string& name, const std::string& kind, const std::string& output) const {
        const int line = line_of(read_text(programs_ / "overruns.asc"), "// " + name);
        const std::string place = "overruns.asc:" + std::to_string(line);
        const Outcome plain = run_case("run", name);
        EXPECT_THAT(plain, Prints(output));
        EXPECT_THAT(plain.err, ContainsRegex(place + ": warning: .*" + kind));
        const Outcome checked = run_case("check", name);
        EXPECT_THAT(checked, Fails(kFault, place + ": error: "));
        EXPECT_THAT(checked.err, HasSubstr(kind));
        EXPECT_EQ(checked.out, output);
    }

    void expect_to_stop(const std::string& name) const {
        const Outcome outcome = run_case("run", name);
        EXPECT_THAT(outcome, Fails(kFault, "[out-of-bounds]"));
        EXPECT_EQ(outcome.out, "");
    }

private:
    std::filesystem::path programs_ = source_dir() / "tests/compiler/programs";
};

TEST_F(Overruns, WithinUbReachTheNeighbour) {
    expect_to_carry_on("into_neighbour", "out-of-bounds", "5 2 ");
    expect_to_carry_on("offset_into_neighbour", "out-of-bounds", "2 ");
}

TEST_F(Overruns, OfDeviceMemoryStopAtThePagesEnd) {
    expect_to_carry_on("within_page", "out-of-bounds", "511 ");
    expect_to_stop("beyond_page");
}

TEST_F(Overruns, OfATBufStopWhereItsOverhangIsUsed) {
    expect_to_carry_on("overhang_unused", "buffer-overflow", "3 ");
    expect_to_stop("overhang_used");
}

}  // namespace
}  // namespace toprope::test
