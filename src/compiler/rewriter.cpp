#include "compiler/rewriter.h"

#include <fmt/format.h>

#include "base/text.h"
#include "compiler/kernel_prologue.h"
#include "compiler/launch_functions.h"
#include "compiler/sides.h"
#include "compiler/vector_functions.h"

namespace toprope::compiler {
namespace {

constexpr std::string_view kTick = "::toprope::loop_tick()";

void tick_while(const Tokens& tokens, Index at, Edits& edits) {
    const Index close = tokens[at + 1].partner;
    const std::string condition = tokens.spelling(at + 2, close);
    if (is_one_of(condition, {"0", "false"})) return;
    for (Index inner = at + 2; inner < close; inner = tokens.after(inner)) {
        const bool declares = tokens[inner] == "=" && tokens[inner - 1].is_word() && inner > at + 3;
        const bool declares_with_braces =
            tokens[inner] == "{" && tokens[inner - 1].is_word() && tokens[inner - 2].is_word();
        if (declares || declares_with_braces) return;
    }
    if (is_one_of(condition, {"1", "true"}) && tokens[close + 1] != ";") {
        // As a `for`, the compiler still sees that the loop has no end.
        edits.replace(at, "for");
        edits.replace(at + 2, fmt::format("{0};;{0}", kTick));
    } else {
        edits.insert_after(at + 1, fmt::format("{}, ", kTick));
    }
}

// A `for` that has both a condition and a step counts, and does not wait.
void tick_for(const Tokens& tokens, Index at, Edits& edits) {
    const Index close = tokens[at + 1].partner;
    std::vector<Index> semicolons;
    for (Index inner = at + 2; inner < close; inner = tokens.after(inner)) {
        if (tokens[inner] == ";") semicolons.push_back(inner);
    }
    if (semicolons.size() != 2) return;
    const bool has_step = semicolons[1] + 1 != close;
    if (has_step && semicolons[0] + 1 != semicolons[1]) return;
    if (semicolons[0] == at + 2) edits.insert_after(at + 1, std::string(kTick));
    edits.insert_after(semicolons[1], fmt::format("{}{}", kTick, has_step ? ", " : ""));
}

void rewrite_body(const Tokens& tokens, const DeviceFunction& function, Edits& edits) {
    for (Index at = function.body; at < function.end; ++at) {
        if (tokens[at + 1] != "(") continue;
        if (tokens[at] == "while") tick_while(tokens, at, edits);
        if (tokens[at] == "for") tick_for(tokens, at, edits);
        // `if ASCEND_IS_AIC`, where the kind of core is a constant.
        if (tokens[at] == "if" && tokens[at + 3] == "AscendC" &&
            is_one_of(tokens[at + 5].text, {"AIC", "AIV", "MIX"}) && tokens[at + 1].partner == at + 11)
            edits.insert_after(at, " constexpr ");
        // The C library's printf knows neither half nor which core calls it.
        if (is_one_of(tokens[at].text, {"printf", "PRINTF"}) && !is_one_of(tokens[at - 1].text, {"::", ".", "->"})) {
            edits.insert_before(at, "::AscendC::");
        }
    }
}

// Before clang 19, `this->member` in a template was dependent, so a call with it went unchecked in a branch that
// `if constexpr` discards. Kernels that test DTYPE_X rely on that, and `this + 0` is still dependent.
void defer_discarded_branches(const Tokens& tokens, Edits& edits) {
    Index until = 0;
    for (Index at = 0; at < tokens.size(); ++at) {
        if (tokens[at] == "if" && tokens[at + 1] == "constexpr" && tokens[tokens.after(at + 2)] == "{") {
            const Index end = tokens.after(tokens.after(at + 2));
            until = std::max(until, tokens[end] == "else" && tokens[end + 1] == "{" ? tokens.after(end + 1) : end);
        }
        // What has members of its own would then need the keyword `template`.
        if (at < until && tokens[at] == "this" && tokens[at + 1] == "->" && tokens[at + 2] != "template" &&
            !is_one_of(tokens[at + 3].text, {".", "->", "<", "[", "::"}))
            edits.replace(at, "(this + 0)");
    }
}

void rewrite_device_code(const Tokens& tokens, const std::vector<DeviceFunction>& functions,
                         const RewriteOptions& options, Edits& edits) {
    add_prologues(tokens, functions, options, edits);
    rewrite_vector_functions(tokens, functions, edits);
    if (options.has_simt) rewrite_threads(tokens, functions, options, edits);
    for (const DeviceFunction& function : functions) {
        rewrite_body(tokens, function, edits);
        if (options.has_simt) rename_chip_functions(tokens, function, edits);
        if (options.side == Side::Cube) continue;
        if (options.lists_kernels && function.is_kernel && function.name != kNone)
            edits.insert_after(function.end, define_listing(tokens, function));
        if (options.launch_functions && has_launch_function(function))
            edits.insert_after(function.end, define_launch_function(tokens, function));
    }
}

}  // namespace

bool uses_ascend_c(const Tokens& tokens) {
    for (Index at = 0; at < tokens.size(); ++at) {
        const bool launches = tokens.is_triple(at, '<') && tokens[at - 1] != "operator";
        if (launches || (tokens[at].text.starts_with("__") && is_qualifier(tokens[at].text)) ||
            is_bracketed_aicore(tokens, at))
            return true;
    }
    return false;
}

std::string rewrite(const Tokens& tokens, const RewriteOptions& options) {
    Edits edits(tokens);
    const std::vector<DeviceFunction> functions = find_device_functions(tokens);
    normalise_qualifiers(tokens, edits);
    if (options.side != Side::Both) drop_other_sides_twins(tokens, functions, options.side, edits);
    if (options.side == Side::Host)
        keep_host_view(tokens, functions, edits);
    else
        rewrite_device_code(tokens, functions, options, edits);
    const std::string kernel_types = take_kernel_types_of_file(tokens, edits);
    for (const DeviceFunction& function : functions) {
        if (!function.is_kernel) continue;
        if (options.side == Side::Host)
            edits.insert_after(function.end, define_launch_stub(tokens, function));
        else
            edits.insert_after(function.body, kernel_types);
    }
    defer_discarded_branches(tokens, edits);
    rewrite_on_chip_memory(tokens, functions, edits);
    rewrite_launches(tokens, options, edits);
    return edits.apply();
}

}  // namespace toprope::compiler
