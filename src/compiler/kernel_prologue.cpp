#include "compiler/kernel_prologue.h"

#include <fmt/format.h>

#include "base/text.h"
#include "compiler/core_use.h"

namespace toprope::compiler {
namespace {

// "cube cores, vector cores", or nothing.
std::string qualified_shape(const Tokens& tokens, const DeviceFunction& kernel) {
    for (Index at = kernel.start; at < kernel.parameters; ++at) {
        if (tokens[at] == "__vector__") return "0, 1";
        if (tokens[at] == "__cube__") return "1, 0";
        if (tokens[at] == "__mix__") return tokens.spelling(at + 2, tokens[at + 1].partner);
    }
    return {};
}

std::string arguments_of(const Tokens& tokens, Index call) {
    return tokens.spelling(call + 2, tokens[call + 1].partner);
}

// Whether the arguments mean the same at the kernel's start.
bool is_movable(const Tokens& tokens, Index call) {
    for (Index at = call + 2; at < tokens[call + 1].partner; ++at) {
        const std::string_view word = tokens[at].text;
        if (tokens[at].is_word() && !word.starts_with("KERNEL_TYPE_") &&
            !is_one_of(word, {"AscendC", "KernelMetaType"}))
            return false;
    }
    return true;
}

// Statements that declare the shape. The first to run holds, so the most specific comes first.
std::string declarations_of(const Tokens& tokens, const CoreUse& use, const CoreNeed& need) {
    std::string text;
    for (const Index call : use.keyed_types) {
        if (!is_movable(tokens, call)) return text;
        text += fmt::format(" ::toprope::keyed_kernel_type({});", arguments_of(tokens, call));
    }
    if (use.default_types.empty()) {
        if (need.cube)
            text += fmt::format(" ::toprope::abi::set_kernel_shape({{1, {}}}, ::toprope::Site::here());",
                                need.vector ? 2 : 0);
        return text;
    }
    // Several, as in the branches of an `if constexpr`, are left to run where they stand.
    const std::string type = arguments_of(tokens, use.default_types.front());
    const auto is_same = [&](Index call) { return is_movable(tokens, call) && arguments_of(tokens, call) == type; };
    if (std::ranges::all_of(use.default_types, is_same))
        text += fmt::format(" ::toprope::default_kernel_type({});", type);
    return text;
}

// A parameter without a name is given one.
std::vector<std::string> name_parameters(const Tokens& tokens, std::span<const Parameter> parameters, Edits& edits) {
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) {
        names.push_back(parameter.name != kNone ? std::string(tokens[parameter.name].text)
                                                : fmt::format("toprope_parameter{}", names.size()));
        if (parameter.name == kNone) edits.insert_before(parameter.end, " " + names.back());
    }
    return names;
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

// The vector pass hands a cube core over to the twin. In the cube pass, the kernel's body becomes that twin.
std::string link_twins(const DeviceFunction& kernel, const std::vector<std::string>& names,
                       const RewriteOptions& options, Edits& edits) {
    std::vector<std::string> declarations;
    declarations.reserve(names.size());
    for (const std::string& name : names) declarations.push_back(fmt::format("decltype({0}) {0}", name));
    const std::string parameters = fmt::format("{}", fmt::join(declarations, ", "));
    if (options.pass == Pass::Vector) {
        return fmt::format(
            " if (::toprope::abi::core_kind(::toprope::Site::here()) == ::toprope::abi::CoreKind::Cube) return "
            "reinterpret_cast<void (*)({})>(::toprope::abi::find_cube_twin(__start_toprope_cube_twins, "
            "__stop_toprope_cube_twins, \"{}\", __PRETTY_FUNCTION__, ::toprope::Site::here()))({});",
            parameters, options.unit, fmt::join(names, ", "));
    }
    // Only a constant initialiser will do, since the cube pass's start-up code is dropped.
    edits.insert_before(
        kernel.end,
        fmt::format(
            "}}; __attribute__((used, retain, section(\"toprope_cube_twins\"), aligned(8))) static constexpr "
            "::toprope::CubeTwinOf<decltype(toprope_body)> toprope_twin{{\"{}\", __PRETTY_FUNCTION__, toprope_body}}; ",
            options.unit));
    return fmt::format(" static constexpr auto toprope_body = +[]({}) -> void {{", parameters);
}

}  // namespace

CoreNeeds find_core_needs(const Tokens& tokens) {
    const CoreUses uses(tokens);
    CoreNeeds needs;
    for (const DeviceFunction& kernel : find_device_functions(tokens)) {
        if (!kernel.is_kernel) continue;
        const CoreUse use = uses.of(kernel);
        const std::string shape = qualified_shape(tokens, kernel);
        CoreNeed& need = needs[std::string(tokens[kernel.name].text)];
        need.cube |= use.cube;
        need.vector |= use.vector;
        const auto may_have_cube = [&](Index call) {
            return !is_movable(tokens, call) || arguments_of(tokens, call).find("AIC_") != std::string::npos;
        };
        need.may_run_on_cube |= !shape.empty() ? !shape.starts_with('0')
                                               : use.cube || std::ranges::any_of(use.default_types, may_have_cube) ||
                                                     std::ranges::any_of(use.keyed_types, may_have_cube);
    }
    return needs;
}

void add_prologues(const Tokens& tokens, std::span<const DeviceFunction> functions, const RewriteOptions& options,
                   Edits& edits) {
    std::optional<CoreUses> uses;
    bool has_threads = false;
    for (Index at = 0; options.has_simt && at < tokens.size(); ++at) has_threads |= tokens[at].text == "__simt_vf__";
    for (const DeviceFunction& kernel : functions) {
        if (!kernel.is_kernel) continue;
        const std::string_view name = tokens[kernel.name].text;
        const std::string shape = is_simt_kernel(tokens, kernel, options) ? "0, 1" : qualified_shape(tokens, kernel);
        std::string text = fmt::format(
            " ::toprope::abi::enter_kernel({{{}}}, {{{}, true, {}, {}}}, \"{}\", ::toprope::Site(__FILE__, {}));",
            shape.empty() ? "0, 0" : shape, options.auto_sync, options.checked, has_threads, name,
            tokens[kernel.name].line);
        if (shape.empty()) {
            if (!uses) uses.emplace(tokens);
            const CoreUse use = uses->of(kernel);
            const auto both_passes = options.needs.find(std::string(name));
            text += declarations_of(
                tokens, use, both_passes != options.needs.end() ? both_passes->second : CoreNeed{use.cube, use.vector});
        }
        const std::vector<Parameter> parameters = parameters_of(tokens, kernel);
        const std::optional<size_t> workspace = workspace_among(tokens, parameters, options);
        const bool has_twin = options.pass != Pass::Only && !is_simt_kernel(tokens, kernel, options);
        if (workspace || has_twin) {
            const std::vector<std::string> names = name_parameters(tokens, parameters, edits);
            if (workspace) text += fmt::format(" ::toprope::take_system_workspace({});", names[*workspace]);
            if (has_twin) text += link_twins(kernel, names, options, edits);
        }
        edits.insert_after(kernel.body, std::move(text));
    }
}

}  // namespace toprope::compiler
