// Makes clang's messages about rewritten text into messages about the user's source.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/chip.h"

namespace toprope::compiler {

struct Diagnosis {
    std::string text;
    int failure_status;  // what to exit with, if clang failed
};

// `compiled` is the text that clang was given, or empty if that was the user's own file. `chip` may be null.
Diagnosis diagnose(std::string_view messages, std::string_view compiled, const Architecture* chip,
                   std::set<std::string>& shown);

}  // namespace toprope::compiler
