#include "compiler/core_use.h"

#include <set>

#include "base/text.h"
#include "compiler/toolchain.h"

namespace toprope::compiler {
namespace {

bool names_cube_work(const Tokens& tokens, Index at) {
    const std::string_view word = tokens[at].text;
    const std::string_view space = on_chip_space(word);
    if (!space.empty()) return space != "UB";
    if (tokens[at - 1] == "::" && is_one_of(tokens[at - 2].text, {"TPosition", "QuePosition", "Hardware", "Location"}))
        return is_one_of(word, {"A1", "A2", "B1", "B2", "CO1", "L1", "L0A", "L0B", "L0C"});
    if (word == "Matmul") return tokens[at + 1] == "<";
    return is_one_of(word, {"Mmad", "LoadData", "Fixpipe", "MatmulImpl", "register_matmuls", "register_matmuls_on_cube",
                            "asc_mmad", "asc_mmad_sync"});
}

// `register_matmuls` is what REGIST_MATMUL_OBJ becomes when vector cores drive the cube core.
bool names_vector_work(const Tokens& tokens, Index at) {
    const std::string_view word = tokens[at].text;
    if (tokens[at - 1] == "::" && is_one_of(tokens[at - 2].text, {"Hardware", "Location"})) return word == "UB";
    return on_chip_space(word) == "UB" || is_one_of(word, {"VECIN", "VECOUT", "VECCALC", "register_matmuls"});
}

}  // namespace

CoreUses::CoreUses(const Tokens& tokens) : tokens_(tokens) { add_scope(0, tokens.size()); }

void CoreUses::add_scope(Index first, Index end) {
    for (Index at = first; at < end; at = tokens_.after(at)) {
        const bool has_body = tokens_[at] == "{" && tokens_[at].partner != kNone;
        if (!has_body && tokens_[at] != ";") continue;
        const bool is_scope = tokens_[first] == "namespace" || tokens_[first + 1] == "namespace" ||
                              (tokens_[first] == "extern" && at == first + 2);
        // A brace among a constructor's initialisers is not its body yet.
        if (has_body && !is_scope && is_one_of(tokens_[tokens_.after(at)].text, {",", "{"})) continue;
        if (is_users_file(tokens_.files()[tokens_[at].file])) {
            if (has_body && is_scope)
                add_scope(at + 1, tokens_[at].partner);
            else
                add_declaration({first, tokens_.after(at)});
        }
        first = tokens_.after(at);
    }
}

// The name is the last word before the parameters, body or value, or else the first of a qualified name.
void CoreUses::add_declaration(const Range& range) {
    std::vector<std::string_view> names;
    for (Index at = range.first; at < range.end;) {
        const Token& token = tokens_[at];
        if (const Index next = skip_attribute(tokens_, at); next != at) {
            at = next;
            continue;
        }
        if (is_one_of(token.text, {"(", "{", "=", ":", ";"})) break;
        if (token.is_word() && token != "final") {
            if (tokens_[at - 1] != "::") names.clear();
            names.push_back(token.text);
        }
        at = token == "<" ? std::max(at, tokens_.matching_angle(at)) + 1 : tokens_.after(at);
    }
    if (!names.empty()) declarations_.emplace(names[names.size() > 1 ? names.size() - 2 : 0], range);
}

CoreUse CoreUses::of(const DeviceFunction& kernel) const {
    CoreUse use;
    std::set<std::string_view> seen{tokens_[kernel.name].text};
    for (std::vector<Range> waiting{{kernel.body, kernel.end}}; !waiting.empty();) {
        const Range range = waiting.back();
        waiting.pop_back();
        for (Index at = range.first; at < range.end; ++at) {
            if (!tokens_[at].is_word()) continue;
            use.cube |= names_cube_work(tokens_, at);
            use.vector |= names_vector_work(tokens_, at);
            if (tokens_[at] == "default_kernel_type") use.default_types.push_back(at);
            if (tokens_[at] == "keyed_kernel_type") use.keyed_types.push_back(at);
            if (is_one_of(tokens_[at - 1].text, {".", "->"}) || !seen.insert(tokens_[at].text).second) continue;
            for (auto [entry, end] = declarations_.equal_range(tokens_[at].text); entry != end; ++entry)
                waiting.push_back(entry->second);
        }
    }
    return use;
}

}  // namespace toprope::compiler
