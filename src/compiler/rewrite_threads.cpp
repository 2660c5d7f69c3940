// SIMT: a kernel's body becomes that of a thread, and code that may meet other lanes keeps count of where it is.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "compiler/rewriter.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

using Names = std::set<std::string_view>;

// A call whose effect depends on which lanes of the warp are active.
bool meets_lanes(const Tokens& tokens, Index at) {
    const std::string_view word = tokens[at].text;
    if (is_one_of(tokens[at - 1].text, {".", "->", "::"}) && tokens[at + 1] == "(" &&
        (word.starts_with("shfl") || is_one_of(word, {"sync", "any", "all", "ballot"})))
        return true;
    for (const std::string_view family :
         {"asc_shfl", "asc_reduce_", "asc_threadfence", "WarpShfl", "WarpReduce", "WarpBallot", "WarpActiveMask"}) {
        if (word.starts_with(family)) return true;
    }
    return is_one_of(word, {"asc_all", "asc_any", "asc_ballot", "asc_activemask", "coalesced_threads",
                            "binary_partition", "WarpAllSync", "WarpAnySync", "ThreadFence"});
}

// The variables and parameters that point to volatile data.
Names volatile_names(const Tokens& tokens, const DeviceFunction& function) {
    Names names;
    for (Index at = function.parameters; at < function.end; ++at) {
        if (tokens[at] != "volatile") continue;
        while (tokens[at + 1].is_word() || is_one_of(tokens[at + 1].text, {"*", "::"})) ++at;
        if (tokens[at].is_word()) names.insert(tokens[at].text);
    }
    return names;
}

// Numbers the statements of one function, and counts the rounds of its loops: see abi::simt::Step.
class StepMarker {
public:
    StepMarker(const Tokens& tokens, Names& callees, Names volatiles, Edits& edits)
        : tokens_(tokens), callees_(callees), volatiles_(std::move(volatiles)), edits_(edits) {}

    bool meets(Index first, Index end) const { return meets_inside(first, end) || reads_volatile(first, end); }

    bool meets_inside(Index first, Index end) const {
        for (Index at = first; at < end; ++at) {
            if (!tokens_[at].is_word()) continue;
            if (meets_lanes(tokens_, at) || callees_.contains(tokens_[at].text) || is_lockstep_store(at)) return true;
        }
        return false;
    }

    void mark_body(Index open) {
        edits_.insert_after(open, fmt::format(" ::toprope::simt::Steps toprope_steps{};", open));
        mark_block(open, open);
    }

private:
    // `shared[i] += shared[i + 16];` through a volatile pointer relies on a warp's lanes keeping in step.
    bool is_lockstep_store(Index at) const {
        if (!volatiles_.contains(tokens_[at].text) || tokens_[at + 1] != "[" ||
            !is_one_of(tokens_[at - 1].text, {";", "{", "}", ")", "else"}))
            return false;
        Index next = at + 1;
        while (tokens_[next] == "[") next = tokens_.after(next);
        return tokens_[next].text.ends_with('=') || tokens_[next + 1] == "=";
    }

    // Before a statement that only reads so, it is enough that the other lanes have caught up.
    bool reads_volatile(Index first, Index end) const {
        for (Index at = first; at < end && !volatiles_.empty(); ++at) {
            if (tokens_[at + 1] == "[" && volatiles_.contains(tokens_[at].text)) return true;
        }
        return false;
    }

    // The `(` of an if, a loop or a switch.
    Index head_of(Index at) const { return at + (tokens_[at + 1] == "constexpr" ? 2 : 1); }

    // The first token of a statement, after its labels and attributes.
    Index skip_labels(Index at) const {
        for (;;) {
            if (tokens_[at] == "[" && tokens_[at + 1] == "[") {
                at = tokens_.after(at);
            } else if (tokens_[at] == "case" || (tokens_[at].is_word() && tokens_[at + 1] == ":")) {
                while (at < tokens_.size() && tokens_[at] != ":") at = tokens_.after(at);
                ++at;
            } else {
                return at;
            }
        }
    }

    Index end_of(Index at) const {
        at = skip_labels(at);
        if (tokens_[at] == "{") return tokens_.after(at);
        if (is_one_of(tokens_[at].text, {"if", "for", "while", "switch"})) {
            const Index end = end_of(tokens_.after(head_of(at)));
            return tokens_[at] == "if" && tokens_[end] == "else" ? end_of(end + 1) : end;
        }
        if (tokens_[at] == "do") at = end_of(at + 1);
        while (at < tokens_.size() && tokens_[at] != ";" && tokens_[at] != "}") at = tokens_.after(at);
        return tokens_[at] == ";" ? at + 1 : at;
    }

    void mark_block(Index open, Index steps) {
        for (Index at = open + 1; at < tokens_[open].partner; at = std::max(end_of(at), at + 1)) mark(at, steps);
    }

    // Text goes after the token before, so that a `#pragma unroll` stays with its loop.
    void mark(Index labelled, Index steps) {
        const Index at = skip_labels(labelled);
        const Index end = end_of(at);
        const bool is_lockstep = is_lockstep_store(at);
        const Index before = (tokens_[labelled] == "[" ? labelled : at) - 1;
        if (!is_lockstep && tokens_[at] != "{" && !tokens_.has(at, end, "(") && !reads_volatile(at, end)) return;
        edits_.insert_after(before, fmt::format(" toprope_steps{}.reach({});", steps, at));
        if (!meets(at, end)) return;
        if (!meets_inside(at, end)) {
            edits_.insert_after(before, " ::toprope::simt::keep_in_step();");
        } else if (is_lockstep) {
            edits_.insert_after(before, " ::toprope::simt::keep_in_step();");
            edits_.insert_after(end - 1, " ::toprope::simt::keep_in_step();");
        } else if (tokens_[at] == "{") {
            mark_block(at, steps);
        } else if (is_one_of(tokens_[at].text, {"if", "switch"})) {
            const Index arm = tokens_.after(head_of(at));
            mark_nested(arm, steps, "");
            if (end_of(arm) != end) mark_nested(end_of(arm) + 1, steps, "");
        } else if (is_one_of(tokens_[at].text, {"for", "while", "do"})) {
            edits_.insert_after(before, fmt::format(" {{ ::toprope::simt::Steps toprope_steps{};", at));
            mark_nested(tokens_[at] == "do" ? at + 1 : tokens_.after(at + 1), at,
                        fmt::format("const ::toprope::simt::Round toprope_round{0}{{toprope_steps{0}}};", at));
            edits_.insert_after(end - 1, " }");
        } else if (!is_one_of(tokens_[at].text, {"struct", "class", "union"})) {
            mark_lambdas(at, end);
        }
    }

    void mark_nested(Index at, Index steps, const std::string& opening) {
        edits_.insert_after(at - 1, " { " + opening);
        if (tokens_[at] == "{")
            mark_block(at, steps);
        else
            mark(at, steps);
        edits_.insert_after(end_of(at) - 1, " }");
    }

    void mark_lambdas(Index first, Index end) {
        for (Index at = first; at < end; ++at) {
            if (tokens_[at] == "=" && tokens_[at + 1] == "[") callees_.insert(tokens_[at - 1].text);
            const Index close = tokens_[at].partner;
            if (tokens_[at] != "{" || close == kNone || !tokens_.has(at, close, ";")) continue;
            const bool is_body = is_one_of(tokens_[at - 1].text, {")", "]", "mutable"}) || tokens_[close - 1] == ";";
            if (!is_body) continue;
            if (meets(at, close)) mark_body(at);
            at = close;
        }
    }

    const Tokens& tokens_;
    Names& callees_;
    Names volatiles_;
    Edits& edits_;
};

bool is_simt_function(const Tokens& tokens, const DeviceFunction& function) {
    return function.name != kNone && tokens.has(function.start, function.parameters, "__simt_vf__");
}

// By the name of the function that is declared with it: an expression for the most threads that it allows.
std::multimap<std::string_view, std::pair<Index, std::string>> find_bounds(const Tokens& tokens) {
    std::multimap<std::string_view, std::pair<Index, std::string>> bounds;
    for (Index at = 0; at < tokens.size(); ++at) {
        if (!is_one_of(tokens[at].text, {"__launch_bounds__", "__maxnreg__"}) || tokens[at + 1] != "(") continue;
        Index open = at;
        while (open < tokens.size() && tokens[open] != "(") open = std::max(skip_attribute(tokens, open), open + 1);
        const Index name = tokens[open - 1] == ">" ? tokens.matching_angle(open - 1) - 1 : open - 1;
        bounds.emplace(tokens[name].text,
                       std::pair(at, fmt::format("::toprope::simt::{}<{}>",
                                                 tokens[at] == "__maxnreg__" ? "kThreadsForRegisters" : "kLaunchBound",
                                                 "(" + tokens.spelling(at + 2, tokens[at + 1].partner) + ")")));
    }
    return bounds;
}

// Its own bound, or else that of a declaration that is not a definition. Documented: the default is 1024.
std::string bound_of(const DeviceFunction& function, std::span<const DeviceFunction> functions, auto candidates) {
    std::string declared = "1024";
    for (auto entry = candidates.first; entry != candidates.second; ++entry) {
        const Index at = entry->second.first;
        const std::string& bound = entry->second.second;
        const auto holds = [at](const DeviceFunction& other) { return other.start <= at && at < other.body; };
        if (holds(function)) return bound;
        if (!function.is_template && std::ranges::none_of(functions, holds)) declared = bound;
    }
    return declared;
}

}  // namespace

bool is_simt_kernel(const Tokens& tokens, const DeviceFunction& function, const RewriteOptions& options) {
    const auto has = [&](std::string_view word) { return tokens.has(function.start, function.parameters, word); };
    return options.simt_kernels && function.is_kernel && !has("__vector__") && !has("__cube__") && !has("__mix__");
}

void rewrite_threads(const Tokens& tokens, std::span<const DeviceFunction> functions, const RewriteOptions& options,
                     Edits& edits) {
    const auto is_users = [&](const DeviceFunction& function) {
        return is_users_file(tokens.files()[tokens[function.body].file]) &&
               !tokens.has(function.start, function.body, "constexpr");
    };
    const auto runs_in_threads = [&](const DeviceFunction& function) {
        const auto has = [&](std::string_view word) { return tokens.has(function.start, function.body, word); };
        if (function.is_kernel) return is_simt_kernel(tokens, function, options);
        return is_users(function) && (options.simt_kernels || has("__simt_vf__") || has("__simt_callee__"));
    };
    const auto marker_for = [&](const DeviceFunction& function, Names& callees) {
        return StepMarker(tokens, callees, runs_in_threads(function) ? volatile_names(tokens, function) : Names(),
                          edits);
    };

    Names callees;
    for (size_t known = SIZE_MAX; std::exchange(known, callees.size()) != callees.size();) {
        for (const DeviceFunction& function : functions) {
            if (function.is_kernel || function.name == kNone || is_simt_function(tokens, function)) continue;
            if (is_users(function) && marker_for(function, callees).meets(function.body, function.end))
                callees.insert(tokens[function.name].text);
        }
    }

    const auto bounds = find_bounds(tokens);
    for (const DeviceFunction& function : functions) {
        const bool is_kernel = is_simt_kernel(tokens, function, options);
        if (is_kernel || is_simt_function(tokens, function)) {
            const std::string_view name = tokens[function.name].text;
            const std::string entry =
                fmt::format("\"{}\", {}, ::toprope::Site(__FILE__, {})", name,
                            bound_of(function, functions, bounds.equal_range(name)), tokens[function.name].line);
            edits.insert_after(
                function.body,
                is_kernel
                    ? fmt::format(
                          " ::toprope::simt::run_kernel({}, [=]() __aicore__ __attribute__((always_inline)) mutable {{",
                          entry)
                    : fmt::format(" ::toprope::simt::enter({});", entry));
        }
        Names own_callees = callees;
        StepMarker marker = marker_for(function, own_callees);
        if (is_users(function) && (is_kernel || !function.is_kernel) && marker.meets(function.body, function.end))
            marker.mark_body(function.body);
        if (is_kernel) edits.insert_before(function.end, "});");
    }
}

// The C library has functions of these names too, which differ from the chip's.
void rename_chip_functions(const Tokens& tokens, const DeviceFunction& function, Edits& edits) {
    for (Index at = function.body; at < function.end; ++at) {
        const Token& before = tokens[at - 1];
        if (tokens[at + 1] != "(" || is_one_of(before.text, {"::", ".", "->"}) ||
            (before.is_word() && before != "return"))
            continue;
        if (is_one_of(tokens[at].text, {"clock", "fmaxf", "fminf", "jnf", "ynf", "lrintf", "llrintf", "lroundf",
                                        "llroundf", "sincosf", "frexpf", "modff", "remquof"}))
            edits.replace(at, fmt::format(" ::toprope::simt::on_chip::{}", tokens[at].text));
    }
}

}  // namespace toprope::compiler
