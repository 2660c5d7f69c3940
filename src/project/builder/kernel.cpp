#include "project/builder/kernel.h"

#include <fmt/format.h>

#include <array>
#include <cctype>

#include "base/exit_status.h"
#include "base/journal.h"
#include "base/text.h"
#include "compiler/driver.h"
#include "compiler/toolchain.h"
#include "operator_engine/definitions/template_keys.h"

namespace toprope::builder {
namespace {

using operators::Parameter;
using operators::TemplateKeys;

// With more template keys than this, only those that run are built.
constexpr size_t kMostInstances = 32;

const char* kernel_type_name(uint64_t type) {
#define TOPROPE_ROW(name, number, bits, spelling) \
    if (type == (number)) return #spelling;
    TOPROPE_DATA_TYPES(TOPROPE_ROW)
#undef TOPROPE_ROW
    throw Failure(kExitCompileError, fmt::format("{} is not a data type", type));
}

// Whether `name` follows `void` somewhere, in a file with a kernel.
bool may_define(const std::string& text, const std::string& name) {
    for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
        const std::string_view all = text;
        if (trim(all.substr(0, at)).ends_with("void") && trim(all.substr(at + name.size())).starts_with('('))
            return true;
    }
    return false;
}

fs::path find_source(const Recipe& recipe, const std::string& root, const Definition& definition,
                     const std::string& family) {
    if (recipe.family_sources.contains(family)) return root + recipe.family_sources.at(family);
    if (!recipe.source.empty()) return root + recipe.source;
    std::vector<fs::path> files;
    for (const std::string& folder : recipe.folders) {
        for (const fs::path& file : paths_under(root + folder)) {
            if (is_one_of(file.extension().string(), {".cpp", ".cc", ".asc"})) files.push_back(file);
        }
    }
    std::ranges::sort(files, {}, [](const fs::path& file) { return std::pair(file.native().size(), file); });
    auto found = std::ranges::find(files, fs::path(definition.kernel_file), &fs::path::stem);
    if (found == files.end())
        found = std::ranges::find_if(
            files, [&](const fs::path& file) { return may_define(read_file(file), definition.kernel_name); });
    if (found != files.end()) return *found;
    throw Failure(kExitCompileError,
                  fmt::format("{} has no kernel: op_kernel/ needs {}.cpp, with a __global__ function {}",
                              definition.type, definition.kernel_file, definition.kernel_name));
}

// Without the options that steer the vendor's operator compiler.
Command flags_for(const Recipe& recipe, const std::string& family) {
    Command flags = recipe.flags;
    if (recipe.family_flags.contains(family)) append(flags, recipe.family_flags.at(family));
    std::erase_if(flags, [](std::string_view flag) {
        return is_one_of(
            flag.substr(0, flag.find('=')),
            {"--save-temp-files", "--tiling_key", "--kernel-template-input", "--op_relocatable_kernel_binary",
             "--op_super_kernel_options", "--op_debug_config", "-sanitizer", "--oom"});
    });
    return flags;
}

fs::path prelude_for(const Recipe& recipe) {
    std::string text =
        "#pragma once\n#include \"toprope/operator/kernel.h\"\n#include \"toprope/operator/kernel_table.h\"\n"
        "#include \"kernel_tiling/kernel_tiling.h\"\n" +
        recipe.tiling_structs;
#define TOPROPE_ROW(name, number, ...) text += "#define DT_" #name " " #number "\n";
    TOPROPE_DATA_TYPES(TOPROPE_ROW)
#undef TOPROPE_ROW
#define TOPROPE_ROW(name, number) text += "#define FORMAT_" #name " " #number "\n";
    TOPROPE_FORMATS(TOPROPE_ROW)
#undef TOPROPE_ROW
    fs::path path = compiler::cache_folder("preludes", text) / "toprope_tiling.h";
    if (try_read_file(path) != text) write_file(path, text);
    return path;
}

void define_types(Command& flags, const std::vector<Parameter>& parameters, size_t combination) {
    for (const Parameter& parameter : parameters) {
        std::string name = parameter.name;
        for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
        const ge::DataType type = parameter.kernel_types.at(combination);
        append(flags, {fmt::format("-DDTYPE_{}={}", name, kernel_type_name(type)),
                       fmt::format("-DORIG_DTYPE_{}={}", name, static_cast<int>(type))});
        // An input called "nd" must not redefine FORMAT_ND.
        if (name != "ND")
            flags.push_back(fmt::format("-DFORMAT_{}={}", name, static_cast<int>(parameter.formats.at(combination))));
    }
}

// Whether a source uses its tiling key where a constant is needed.
bool needs_constant_key(const std::string& text) {
    return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
        const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
        return (has("TILING_KEY_VAR") && !has("\"")) ||
               (has("TILING_KEY_IS") && (has("constexpr") || trim(line).starts_with('#')));
    });
}

// Parts of the names, since a macro may paste the rest.
bool mentions_types(std::string_view text) {
    return std::ranges::any_of(std::array{"DTYPE", "FORMAT_", "ASCENDC_TPL"},
                               [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

std::optional<std::string_view> string_named(std::string_view text, std::string_view name) {
    const size_t at = text.find(name);
    if (at == std::string_view::npos) return std::nullopt;
    const size_t open = text.find('"', text.find('=', at)) + 1;
    return text.substr(open, text.find('"', open) - open);
}

std::string template_arguments(const TemplateKeys& keys, const TemplateKeys::Instance& instance,
                               const Definition& definition, size_t combination) {
    std::vector<std::string> arguments;
    for (size_t i = 0; i < instance.values.size(); ++i) {
        const std::string& kind = keys.parameters()[i].kind;
        uint64_t value = instance.values[i];
        if (is_one_of(kind, {"type", "format"}) && value >= TemplateKeys::kFirstInput) {
            const Parameter& parameter = value >= TemplateKeys::kFirstOutput
                                             ? definition.outputs.at(value - TemplateKeys::kFirstOutput)
                                             : definition.inputs.at(value - TemplateKeys::kFirstInput);
            value = kind == "type" ? static_cast<uint64_t>(parameter.kernel_types[combination])
                                   : static_cast<uint64_t>(parameter.formats[combination]);
        }
        arguments.push_back(kind == "type" ? kernel_type_name(value) : std::to_string(value));
    }
    return fmt::format("<{}>", fmt::join(arguments, ", "));
}

// Appends the function that src/operator_engine/operator.cpp looks for.
void add_table(KernelUnit& unit, const Definition& definition, size_t combination, std::optional<uint64_t> key) {
    const std::string& text = unit.translation.text;
    const std::string& name = definition.kernel_name;
    if (text.find(fmt::format("\"{}\", ::toprope::Site(", name)) == std::string::npos && (key || !unit.needs_key)) {
        throw Failure(kExitCompileError, fmt::format("{}: the kernel of {} must be a __global__ function called {}",
                                                     unit.options.inputs.front().argument, definition.type, name));
    }
    std::string rows;
    const auto add_row = [&](const std::string& which, const std::string& kernel, int type) {
        const std::string shape = type < 0 ? "0, 0"
                                           : fmt::format(
                                                 "::toprope::shape_of(KernelMetaType({0})).cube_cores, "
                                                 "::toprope::shape_of(KernelMetaType({0})).vector_cores",
                                                 type);
        rows += fmt::format("{{{0}, ::toprope::operator_entry<::toprope::as_kernel(&{1}), {2}>(\"{3}\", &{1})}},\n",
                            which, kernel, shape, name);
    };
    const auto declaration = string_named(text, "toprope_template_declaration");
    const auto selections = string_named(text, "toprope_template_selections");
    if (declaration && selections) {
        const TemplateKeys keys(*declaration, *selections);
        const std::vector<TemplateKeys::Instance> instances = keys.instances();
        unit.needs_key |= instances.size() > kMostInstances;
        for (const TemplateKeys::Instance& instance : instances) {
            if (key.value_or(instance.key) != instance.key) continue;
            add_row(fmt::format("{}ULL, false", instance.key),
                    name + template_arguments(keys, instance, definition, combination), instance.kernel_type);
        }
    } else {
        add_row("0, true", name, -1);
    }
    const std::string table = fmt::format(
        "\n# 1 \"<the table of kernels>\"\nextern \"C\" __attribute__((visibility(\"default\"))) const "
        "::toprope::KeyedKernel* toprope_kernel_table() {{\n"
        "static const ::toprope::KeyedKernel kTable[] = {{\n{}{{}}}};\nreturn kTable;\n}}\n",
        rows);
    unit.translation.text += table;
    if (!unit.translation.cube_text.empty()) unit.translation.cube_text += table;
}

}  // namespace

KernelUnit translate_kernel(const Recipe& recipe, const std::string& root, const Chip& chip, size_t combination,
                            std::optional<uint64_t> key, bool is_checked) {
    const std::string family = operators::family_of(chip.name);
    const Definition definition = operators::read_definition(recipe.definition, family);
    Command flags{"-x",
                  "asc",
                  find_source(recipe, root, definition, family).string(),
                  "-shared",
                  "-fvisibility=hidden",
                  "-Wl,-z,defs",
                  "-D__TOPROPE_OPERATOR__",
                  "-include",
                  prelude_for(recipe).string()};
    for (const std::string& folder : recipe.folders) flags.push_back(fmt::format("-I{}{}", root, folder));
    for (const std::string& flag : flags_for(recipe, family))
        flags.push_back(flag.starts_with("-I/") && fs::exists(root + flag.substr(2)) ? "-I" + root + flag.substr(2)
                                                                                     : flag);
    define_types(flags, definition.inputs, combination);
    define_types(flags, definition.outputs, combination);
    if (key) flags.push_back(fmt::format("-DTILING_KEY_VAR={}ULL", *key));
    KernelUnit unit{compiler::parse_options(flags), {}};
    unit.options.chip = &chip;
    unit.options.names_chip = false;
    unit.options.rewrite.checked = is_checked;
    unit.translation = compiler::Steps(unit.options).translate(unit.options.inputs.front(), "");
    const compiler::Tokens tokens(unit.translation.text);
    for (const std::string& file : tokens.files()) {
        if (!compiler::is_users_file(file) || file.ends_with("/toprope_tiling.h") || !fs::is_regular_file(file))
            continue;
        unit.files.insert(fs::absolute(file).lexically_normal().string());
        const std::string text = read_file(file);
        unit.needs_key |= needs_constant_key(text);
        unit.uses_types |= mentions_types(text);
    }
    unit.uses_types |= std::ranges::any_of(recipe.flags, mentions_types);
    add_table(unit, definition, combination, key);
    return unit;
}

fs::path kernel_library(const KernelUnit& unit) {
    const compiler::Steps steps(unit.options);
    return compiler::cached_link(steps, {compiler::cached_object(steps, unit.options.inputs.front(), unit.translation)},
                                 "kernel.so", true);
}

fs::path build_packaged_kernel(const fs::path& package, const std::string& type, size_t combination, const Chip& chip,
                               std::optional<uint64_t> key) {
    const Json manifest = operators::read_manifest(package);
    const std::string copies = (fs::absolute(package) / kPackagedSources).string();
    // Reports should name the files that the user edits, as long as those are what was packaged.
    const bool is_unchanged =
        std::ranges::all_of(manifest.at("sources").get<std::vector<std::string>>(),
                            [&](const std::string& file) { return try_read_file(file) == read_file(copies + file); });
    return kernel_library(translate_kernel(manifest.at("operators").at(type).at("recipe"), is_unchanged ? "" : copies,
                                           chip, combination, key, is_check_requested()));
}

}  // namespace toprope::builder
