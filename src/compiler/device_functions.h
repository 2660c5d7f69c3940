// Finds the functions that run on the cores.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/tokens.h"

namespace toprope::compiler {

struct DeviceFunction {
    Index start;       // of the declaration
    Index name;        // kNone for a lambda
    Index parameters;  // the `(`
    Index body;        // the `{`
    Index end;         // the `}`
    bool is_kernel;
    bool is_template;
};

// Definitions only, in source order. One nested in another, such as a lambda, is part of the outer one.
std::vector<DeviceFunction> find_device_functions(const Tokens& tokens);

struct Parameter {
    Index first;
    Index end;   // before any default value
    Index name;  // kNone if it has none
};

std::vector<Parameter> parameters_of(const Tokens& tokens, const DeviceFunction& function);

// The first token of the declaration or statement that holds `at`.
Index statement_start(const Tokens& tokens, Index at);
// The token after an attribute that starts at `at`, or `at` if none does.
Index skip_attribute(const Tokens& tokens, Index at);

bool is_bracketed_aicore(const Tokens& tokens, Index at);
// Any word that is erased before the C++ compiler runs.
bool is_qualifier(std::string_view word);
// "UB" for __ubuf__, as abi::Space names it. Empty for any other word.
std::string_view on_chip_space(std::string_view word);

}  // namespace toprope::compiler
