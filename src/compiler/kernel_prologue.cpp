#include "compiler/kernel_prologue.h"

#include <fmt/format.h>

#include "base/text.h"

namespace toprope::compiler {
namespace {

// "cube cores, vector cores", or nothing.
std::string qualified_shape(const Tokens& tokens, const DeviceFunction& kernel, const RewriteOptions& options) {
    if (is_simt_kernel(tokens, kernel, options)) return "0, 1";
    for (Index at = kernel.start; at < kernel.parameters; ++at) {
        if (tokens[at] == "__vector__") return "0, 1";
        if (tokens[at] == "__cube__") return "1, 0";
        if (is_one_of(tokens[at].text, {"__mix__", "core_ratio"}))
            return tokens.spelling(at + 2, tokens[at + 1].partner);
    }
    return {};
}

std::optional<size_t> workspace_among(const Tokens& tokens, std::span<const Parameter> parameters,
                                      const RewriteOptions& options) {
    for (size_t index = 0; index < parameters.size(); ++index) {
        for (Index at = parameters[index].first; at < parameters[index].end; ++at) {
            if (tokens[at] == "__kfc_workspace__") return index;
        }
    }
    const size_t from_end = options.has_tiling ? 2 : 1;
    if (!options.has_workspace || parameters.size() < from_end) return std::nullopt;
    return parameters.size() - from_end;
}

// A cube core runs this too, in the vector cores' code, before it goes on to its own.
std::string start_of(const Tokens& tokens, const DeviceFunction& kernel, const RewriteOptions& options,
                     bool has_threads) {
    const std::string shape = qualified_shape(tokens, kernel, options);
    const std::string name_and_site =
        fmt::format("\"{}\", ::toprope::Site(__FILE__, {})", tokens[kernel.name].text, tokens[kernel.name].line);
    std::string text = fmt::format(" ::toprope::abi::enter_kernel({}, {{{}, true, toprope_has_hooks(), {}}}, {});",
                                   shape.empty() ? "{}" : fmt::format("::toprope::mixed_shape<{}>()", shape),
                                   options.auto_sync, has_threads, name_and_site);
    for (Index at = kernel.start; at < kernel.parameters; ++at) {
        if (tokens[at] != "__schedmode__") continue;
        text += fmt::format(R"( static_assert({0} == 0 || {0} == 1, "__schedmode__ takes 0 or 1");)"
                            " if ({0} == 1) ::toprope::abi::declare_batch_mode();",
                            tokens.spelling(at + 1, tokens.after(at + 1)));
    }
    const char* const twin = options.has_twins ? "toprope_kernel_use(true)" : "nullptr";
    if (shape.empty()) text += fmt::format(" ::toprope::abi::infer_kernel_shape(toprope_kernel_use(false), {});", twin);
    if (options.has_twins && !shape.starts_with('0'))
        text += fmt::format(" toprope_hand_over(::toprope::abi::runs_cube_twin({}, {}));", twin, name_and_site);
    return text;
}

}  // namespace

std::string take_kernel_types_of_file(const Tokens& tokens, Edits& edits) {
    std::string calls;
    for (Index at = 0; at < tokens.size(); ++at) {
        if (!is_one_of(tokens[at].text, {"default_kernel_type", "keyed_kernel_type"}) || tokens[at - 2] != "toprope" ||
            !scope_of(tokens, at))
            continue;
        const Index first = at - 3;
        calls += fmt::format(" {};", tokens.spelling(first, tokens.after(at + 1)));
        edits.erase(first, tokens.after(at + 1));
    }
    return calls;
}

bool may_run_on_cube(const Tokens& tokens, const RewriteOptions& options) {
    return std::ranges::any_of(find_device_functions(tokens), [&](const DeviceFunction& function) {
        return function.is_kernel && !qualified_shape(tokens, function, options).starts_with('0');
    });
}

void add_prologues(const Tokens& tokens, std::span<const DeviceFunction> functions, const RewriteOptions& options,
                   Edits& edits) {
    const bool has_threads = options.has_simt && tokens.has(0, tokens.size(), "__simt_vf__");
    for (const DeviceFunction& kernel : functions) {
        if (!kernel.is_kernel) continue;
        if (options.side != Side::Cube) edits.insert_after(kernel.body, start_of(tokens, kernel, options, has_threads));
        const std::vector<Parameter> parameters = parameters_of(tokens, kernel);
        const std::optional<size_t> index = workspace_among(tokens, parameters, options);
        if (!index) continue;
        const Parameter& workspace = parameters[*index];
        if (workspace.name == kNone) edits.insert_before(workspace.end, " toprope_workspace");
        edits.insert_after(kernel.body,
                           fmt::format(" ::toprope::take_system_workspace({});",
                                       workspace.name == kNone ? "toprope_workspace" : tokens[workspace.name].text));
    }
}

}  // namespace toprope::compiler
