#include "compiler/vector_functions.h"

#include <fmt/format.h>

namespace toprope::compiler {
namespace {

// "j,i": the counters of the `for` loops from zero whose braces hold the token, innermost first.
std::string counters_around(const Tokens& tokens, Index at, Index body) {
    std::string counters;
    for (Index open = tokens[at].parent; open != kNone && open > body; open = tokens[open].parent) {
        if (tokens[open] != "{" || tokens[open - 1] != ")") continue;
        Index header = tokens[open - 1].partner;
        if (tokens[header - 1] != "for") continue;
        while (header < open && tokens[header] != "=" && tokens[header] != ";") ++header;
        if (tokens[header] != "=" || tokens[header + 1] != "0") break;
        counters += fmt::format("{}{}", counters.empty() ? "" : ",", tokens[header - 1].text);
    }
    return counters;
}

}  // namespace

void rewrite_vector_functions(const Tokens& tokens, const std::vector<DeviceFunction>& functions, Edits& edits) {
    bool has_header = false;
    for (const DeviceFunction& function : functions) {
        if (!tokens.has(function.start, function.parameters, "__simd_vf__")) continue;
        has_header = has_header || tokens.has(0, function.start, "VectorFunction");
        if (!has_header) continue;
        edits.insert_after(function.body, "const ::toprope::reg::VectorFunction toprope_function;");
        for (Index at = function.body; at < function.end; ++at) {
            const std::string_view word = tokens[at].text;
            if ((word.starts_with("asc_update_addr_reg_b") || word.starts_with("asc_create_iter_reg_b")) &&
                tokens[at + 1] == "(") {
                edits.insert_after(
                    at + 1, fmt::format("::toprope::reg::counters({}),", counters_around(tokens, at, function.body)));
            }
        }
    }
}

}  // namespace toprope::compiler
