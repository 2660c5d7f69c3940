// Fills in the templates, in which @NAME@ stands for a value.
#include <fmt/format.h>

#include <map>

#include "base/exit_status.h"
#include "base/text.h"
#include "compiler/toolchain.h"
#include "project/generator/editor.h"
#include "project/generator/generator.h"

namespace toprope::generator {
namespace {

using operators::Attribute;
using operators::Parameter;
using operators::Presence;
using Values = std::map<std::string, std::string>;

std::string filled(const fs::path& name, const Values& values) {
    std::string text = read_file(compiler::toolkit() / "share/templates" / (name.string() + ".in"));
    for (size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at)) {
        const auto found = values.find(text.substr(at + 1, text.find('@', at + 1) - at - 1));
        if (found != values.end()) text.replace(at, found->first.size() + 2, found->second);
        at += found != values.end() ? found->second.size() : 1;
    }
    return text;
}

template <class Range, class Format>
std::string joined(const Range& items, std::string_view separator, Format format) {
    std::string text;
    for (const auto& item : items) text += fmt::format("{}{}", text.empty() ? "" : separator, format(item));
    return text;
}

std::string cpp_literal(const Json& value) {
    if (value.is_array()) return '{' + joined(value, ", ", cpp_literal) + '}';
    return value.dump() + (value.is_number_float() ? "f" : "");
}

std::string python_literal(const Json& value) {
    if (value.is_array()) return '(' + joined(value, ", ", python_literal) + (value.size() == 1 ? ",)" : ")");
    if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
    return value.dump();
}

std::string python_type(std::string_view kind) {
    if (kind.starts_with("List")) return fmt::format("tuple[{}, ...]", python_type(kind.substr(4)));
    return kind == "String" ? "str" : lower_case(kind);
}

std::string declaration(const char* side, const Parameter& parameter) {
    const char* const presence = parameter.presence == Presence::Required   ? "REQUIRED"
                                 : parameter.presence == Presence::Optional ? "OPTIONAL"
                                                                            : "DYNAMIC";
    return fmt::format(
        "        this->{}(\"{}\")\n            .ParamType({})\n            .DataType({{{}}})\n"
        "            .Format({{{}}}){};\n",
        side, parameter.name, presence,
        joined(parameter.types, ", ", [](ge::DataType type) { return fmt::format("ge::{}", type_name(type)); }),
        joined(parameter.formats, ", ", [](ge::Format one) { return fmt::format("ge::FORMAT_{}", format_name(one)); }),
        parameter.auto_contiguous ? "\n            .AutoContiguous()" : "");
}

std::string declarations(const Definition& definition) {
    std::string text;
    for (const Parameter& input : definition.inputs) text += declaration("Input", input);
    for (const Parameter& output : definition.outputs) text += declaration("Output", output);
    for (const Attribute& attribute : definition.attributes) {
        text += fmt::format("        this->Attr(\"{}\").AttrType({}).{}({});\n", attribute.name,
                            attribute.is_required ? "REQUIRED" : "OPTIONAL", attribute.kind,
                            attribute.is_required ? "" : cpp_literal(attribute.default_value));
    }
    return text;
}

// An output's type is that of an input with the same list, or else that of the combination that the inputs select.
std::string type_inference(const Definition& definition) {
    std::string text;
    for (size_t i = 0; i < definition.outputs.size(); ++i) {
        const std::vector<ge::DataType>& types = definition.outputs[i].types;
        const auto input_type = [](size_t input) {
            return fmt::format("context->GetDynamicInputDataType({}, 0)", input);
        };
        const auto set = [&](const std::string& type) {
            return fmt::format("context->SetOutputDataType({}, {});\n", i, type);
        };
        const auto like = std::ranges::find_if(definition.inputs, [&](const Parameter& input) {
            return input.presence == Presence::Required && input.types == types;
        });
        if (like != definition.inputs.end()) {
            text +=
                "    " + set(fmt::format("context->GetRequiredInputDataType({})", like - definition.inputs.begin()));
            continue;
        }
        text += "    " + set(fmt::format("ge::{}", type_name(types.front())));
        for (size_t combination = 1; combination < types.size(); ++combination) {
            std::vector<std::string> tests;
            for (size_t input = 0; input < definition.inputs.size(); ++input) {
                const Parameter& parameter = definition.inputs[input];
                if (parameter.presence != Presence::Optional && parameter.types[combination] != parameter.types.front())
                    tests.push_back(
                        fmt::format("{} == ge::{}", input_type(input), type_name(parameter.types[combination])));
            }
            if (tests.empty()) continue;
            text += fmt::format("    if ({})\n        {}", fmt::join(tests, " &&\n        "),
                                set(fmt::format("ge::{}", type_name(types[combination]))));
        }
    }
    return text;
}

std::string unused_name(std::string name, std::vector<std::string>& taken, bool (*is_keyword)(std::string_view)) {
    while (is_keyword(name) || std::ranges::count(taken, name) != 0) name += '_';
    return taken.emplace_back(name);
}

std::string kernel_parameters(const Definition& definition) {
    std::vector<std::string> taken{"workspace", "tiling", "tilingData"};
    std::string text;
    for (const std::vector<Parameter>* side : {&definition.inputs, &definition.outputs}) {
        for (const Parameter& parameter : *side)
            text += fmt::format("GM_ADDR {}, ", unused_name(parameter.name, taken, is_cpp_keyword));
    }
    return text + "GM_ADDR workspace, GM_ADDR tiling";
}

std::string python_parameters(const Definition& definition) {
    std::vector<std::string> taken{"attributes"};
    std::vector<std::string> parameters;
    for (const Parameter& input : definition.inputs) {
        const char* const type = input.presence == Presence::Required   ? "np.ndarray"
                                 : input.presence == Presence::Optional ? "np.ndarray | None"
                                                                        : "list[np.ndarray]";
        parameters.push_back(fmt::format("{}: {}", unused_name(input.name, taken, is_python_keyword), type));
    }
    // Attributes come by name, so one that is called "lambda" cannot be a parameter.
    const auto is_reserved = [](const Attribute& attribute) { return is_python_keyword(attribute.name); };
    if (!std::ranges::all_of(definition.attributes, is_reserved)) parameters.emplace_back("*");
    for (const Attribute& attribute : definition.attributes) {
        if (is_reserved(attribute)) continue;
        parameters.push_back(fmt::format("{}: {}{}", attribute.name, python_type(attribute.kind),
                                         attribute.is_required ? "" : " = " + python_literal(attribute.default_value)));
    }
    if (std::ranges::any_of(definition.attributes, is_reserved)) parameters.emplace_back("**attributes: object");
    return fmt::format("{}", fmt::join(parameters, ", "));
}

Values values_for(const Definition& definition, const std::vector<std::string>& families) {
    const size_t outputs = definition.outputs.size();
    return {{"TYPE", definition.type},
            {"NAME", operators::snake_case(definition.type)},
            {"DECLARATIONS", declarations(definition)},
            {"CONFIGS", joined(families, "\n",
                               [](const std::string& family) {
                                   return fmt::format("        this->AICore().AddConfig(\"{}\");", family);
                               })},
            {"TYPE_INFERENCE", type_inference(definition)},
            {"KERNEL_PARAMETERS", kernel_parameters(definition)},
            {"PYTHON_PARAMETERS", python_parameters(definition)},
            {"PYTHON_RESULT", outputs == 1 ? "np.ndarray" : "tuple[np.ndarray, ...]"}};
}

std::map<fs::path, std::string> files_of(const NewProject& project) {
    const fs::path kind = project.is_add ? "add" : "skeleton";
    std::map<fs::path, std::string> files;
    std::string references;
    for (const Definition& definition : project.operators) {
        Values values = values_for(definition, project.families);
        values["DEFINITION"] = filled("definition.cpp", values);
        const std::string& name = values["NAME"];
        files["op_host/" + name + ".cpp"] = filled(kind / "host.cpp", values);
        files["op_kernel/" + name + ".cpp"] = filled(kind / "kernel.cpp", values);
        files["op_kernel/" + name + "_tiling.h"] = filled(kind / "tiling.h", values);
        references += filled(kind / "reference.py", values);
    }
    if (project.only_operators) return files;
    const Values values{{"TYPES", joined(project.operators, ", ", [](const Definition& one) { return one.type; })},
                        {"FAMILIES", fmt::format("{}", fmt::join(project.families, ";"))},
                        {"REFERENCES", references},
                        {"LIBRARIES", project.makes_libraries ? "True" : "False"},
                        {"SUMMARY", filled(kind / "summary.md", {})}};
    for (const char* name : {"README.md", "build.sh", "CMakeLists.txt", "CMakePresets.json", "reference.py",
                             "op_host/CMakeLists.txt", "op_kernel/CMakeLists.txt"})
        files[name] = filled(fs::path("project") / name, values);
    return files;
}

}  // namespace

void write_project(const NewProject& project, const fs::path& folder) {
    const std::map<fs::path, std::string> files = files_of(project);
    for (const auto& [name, text] : files) {
        std::error_code error;
        if (fs::exists(fs::symlink_status(folder / name, error))) {
            throw Failure(kExitUsage, fmt::format("'{}' exists, so nothing was written; choose another folder",
                                                  (folder / name).lexically_normal().string()));
        }
    }
    for (const auto& [name, text] : files) make_directories((folder / name).parent_path());
    for (const auto& [name, text] : files) {
        write_file(folder / name, text);
        if (name.extension() == ".sh")
            fs::permissions(folder / name, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                            fs::perm_options::add);
    }
    if (project.only_operators || fs::exists(folder / kClangdFile)) return;
    write_clangd_settings(folder, clangd_settings(folder, {"--npu-soc=" + project.families.front()}));
}

}  // namespace toprope::generator
