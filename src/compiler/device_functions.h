// Finds the functions that run on the cores.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "compiler/tokens.h"

namespace toprope::compiler {

struct DeviceFunction {
    Index start = kNone;       // of the declaration
    Index name = kNone;        // kNone for a lambda
    Index parameters = kNone;  // the `(`
    Index body = kNone;        // the `{`
    Index end = kNone;         // the `}`
    bool is_kernel = false;
    bool is_template = false;
};

// Definitions only, in source order. One nested in another, such as a lambda, is part of the outer one.
std::vector<DeviceFunction> find_device_functions(const Tokens& tokens);

struct Parameter {
    Index first;
    Index end;   // before any default value
    Index name;  // kNone if it has none
};

std::vector<Parameter> parameters_of(const Tokens& tokens, const DeviceFunction& function);

// The `{` after a function's parameters, or kNone if it is only declared.
Index find_body(const Tokens& tokens, Index parameters);

struct Scope {
    std::string path;  // as in "outer::Inner::"
    bool is_class = false;
};

// Nothing inside a function, an initialiser or parentheses.
std::optional<Scope> scope_of(const Tokens& tokens, Index at);

// The first token of the declaration or statement that holds `at`.
Index statement_start(const Tokens& tokens, Index at);
// The token after an attribute that starts at `at`, or `at` if none does.
Index skip_attribute(const Tokens& tokens, Index at);

bool is_bracketed_aicore(const Tokens& tokens, Index at);
bool marks_device_code(const Tokens& tokens, Index at);
// Of a device function whose qualifiers lie between the two.
bool runs_on_host_too(const Tokens& tokens, Index first, Index end);
// Any word that names an execution space or an address space.
bool is_qualifier(std::string_view word);
// "UB" for __ubuf__, as abi::Space names it. Empty for any other word.
std::string_view on_chip_space(std::string_view word);

}  // namespace toprope::compiler
