// kernel<T><<<blocks, 0, stream>>>(arguments)
#include <fmt/format.h>

#include "base/text.h"
#include "compiler/rewriter.h"

namespace toprope::compiler {
namespace {

bool is_name(const Token& token) {
    return token.is_word() &&
           !is_one_of(token.text, {"return", "else", "do", "if", "while", "for", "switch", "constexpr"});
}

// The first token of the expression that ends just before `chevrons`, or kNone.
Index callee_start(const Tokens& tokens, Index chevrons) {
    for (Index at = chevrons - 1;;) {
        if (tokens[at] == "]" && tokens[at].partner != kNone) {
            at = tokens[at].partner - 1;
            continue;
        }
        if (tokens[at] == ")" && tokens[at].partner != kNone) {
            at = tokens[at].partner;
            if (!is_name(tokens[at - 1])) return at;
            --at;
        }
        if (tokens[at] == ">") at = tokens.matching_angle(at) - 1;
        if (!is_name(tokens[at])) return kNone;
        if (tokens[at - 1] == "template") --at;
        if (!is_one_of(tokens[at - 1].text, {"::", ".", "->"})) return at;
        const bool is_global = tokens[at - 1] == "::" && !is_name(tokens[at - 2]) && tokens[at - 2] != ">";
        if (is_global) return at - 1;
        at -= 2;
    }
}

// Formatters that do not know launches split the chevrons, as `<< <` and `>> >`.
bool are_three(const Tokens& tokens, Index at, std::string_view symbol) {
    return tokens[at] == symbol && tokens[at + 1] == symbol && tokens[at + 2] == symbol;
}

// The configuration may itself end in `>`, so the closing chevrons are the ones that the arguments follow.
Index closing_chevrons(const Tokens& tokens, Index chevrons) {
    const Index parent = tokens[chevrons].parent;
    for (Index at = chevrons + 3; at < tokens.size() && tokens[at].parent == parent && tokens[at] != ";";
         at = tokens.after(at)) {
        if ((tokens.is_triple(chevrons, '<') ? tokens.is_triple(at, '>') : are_three(tokens, at, ">")) &&
            tokens[at + 3] == "(")
            return at;
    }
    return kNone;
}

// Zero if a template's arguments may hold some of the commas.
int count_parts(const Tokens& tokens, Index first, Index end) {
    int parts = 1;
    for (Index at = first; at < end; at = tokens.after(at)) {
        if (tokens[at] == "<") return 0;
        if (tokens[at] == ",") ++parts;
    }
    return parts;
}

std::string as_literal(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) literal += c == '"' || c == '\\' ? fmt::format("\\{}", c) : std::string(1, c);
    return literal + "\"";
}

}  // namespace

void rewrite_launches(const Tokens& tokens, const RewriteOptions& options, Edits& edits) {
    for (Index at = 0; at < tokens.size(); ++at) {
        if (!are_three(tokens, at, "<") || tokens[at - 1] == "operator") continue;
        const Index start = callee_start(tokens, at);
        const Index close = closing_chevrons(tokens, at);
        if (start == kNone) reject(tokens, at, "expected a kernel's name before '<<<'");
        if (close == kNone) reject(tokens, at, "expected '>>>' and then the kernel's arguments in parentheses");
        if (options.drops_launches && tokens[close + 3].partner != kNone) {
            at = tokens[close + 3].partner;
            edits.insert_before(start, "(void)0");
            edits.erase(start, at + 1);
            continue;
        }
        if (close == at + 3)
            reject(tokens, at, "a launch needs its number of blocks: kernel<<<blocks, nullptr, stream>>>(...)");
        if (!options.simt_kernels && count_parts(tokens, at + 3, close) > 3) {
            reject(tokens, at,
                   "<<<grid, block, bytes, stream>>> launches a SIMT kernel: build with --npu-arch=dav-3510 "
                   "--enable-simt, or launch with <<<blocks, nullptr, stream>>>");
        }
        const std::string callee = tokens.spelling(start, at);
        edits.insert_before(start, fmt::format("TOPROPE_LAUNCHER((::toprope::{}(::toprope::Site(__FILE__, {}), {},",
                                               options.simt_kernels ? "simt::configure" : "LaunchConfig",
                                               tokens[start].line, as_literal(callee)));
        edits.erase(start, at + 3);
        edits.insert_before(close, fmt::format(")), {})", callee));
        edits.erase(close, close + 3);
        at = close;
    }
}

}  // namespace toprope::compiler
