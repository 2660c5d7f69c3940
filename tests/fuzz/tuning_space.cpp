// Each line of the input is the value of a --try of `toprope tune`.
#include <sstream>

#include "base/exit_status.h"
#include "cli/tune/space.h"
#include "tests/fuzz/fuzzer.h"

using namespace toprope;

void try_input(std::string_view input) {
    std::vector<std::string> options;
    std::istringstream lines{std::string(input)};
    for (std::string line; std::getline(lines, line);) options.push_back(line);
    cli::Space space;
    try {
        space = cli::parse_space(options);
    } catch (const Failure& failure) {
        return require(std::string_view(failure.what()).find("--try") != std::string_view::npos,
                       "a refusal names the option");
    }
    require(space.size() == options.size(), "each option is a macro");
    for (size_t knob = 0; knob < space.size(); ++knob) {
        require(!space[knob].values.empty(), "each macro has a value");
        for (const std::string& value : space[knob].values)
            require(options[knob].find(value) != std::string::npos, "a value is as the user typed it");
    }
}
