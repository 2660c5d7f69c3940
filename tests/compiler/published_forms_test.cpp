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
