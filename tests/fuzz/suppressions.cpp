// The input is a file of suppressions.
#include "base/suppressions.h"

#include "base/exit_status.h"
#include "tests/fuzz/fuzzer.h"

using namespace toprope;

void try_input(std::string_view input) {
    Suppressions rules;
    try {
        rules.parse(input, "rules");
    } catch (const Failure& failure) {
        return require(std::string_view(failure.what()).starts_with("rules"), "a refusal names the file");
    }
    // `toprope check` hands them to the program as text.
    Suppressions handed_over;
    handed_over.parse(rules.text(), "text");
    require(handed_over.text() == rules.text(), "the program gets the rules that the command has");
    const Finding finding{Kind::PipeRace, {"src/kernels/add.asc", 12}, ""};
    require(handed_over.matches(finding) == rules.matches(finding), "both hide the same findings");
}
