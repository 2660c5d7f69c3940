// Makes clang's messages about rewritten text into messages about the user's source.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace toprope::compiler {

struct Diagnosis {
    std::string text;
    int failure_status;  // what to exit with, if clang failed
};

// `compiled` is the text that clang was given, or empty if that was the user's own file.
Diagnosis diagnose(std::string_view messages, std::string_view compiled, std::set<std::string>& shown);

}  // namespace toprope::compiler
