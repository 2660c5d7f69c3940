#include "project/builder/kernel_table.h"

#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/text.h"
#include "operator_engine/definitions/template_keys.h"

namespace toprope::builder {
namespace {

using compiler::Index;
using compiler::Tokens;
using operators::Parameter;
using operators::TemplateKeys;

// With more template keys than this, only those that run are built.
constexpr size_t kMostInstances = 32;

constexpr const char* kTable = R"text(
# 1 "<the table of kernels>"
extern "C" __attribute__((visibility("default"))) const ::toprope::KernelTable* toprope_kernel_table() {{
static const ::toprope::KeyedKernel kKernels[] = {{
{}{{}}}};
static const ::toprope::KernelTable kTable{{kKernels, []([[maybe_unused]] uint64_t key) -> const char* {{
if (!({})) return "no TILING_KEY_IS in the kernel names it";
if (!({})) return "the option --tiling_key leaves it out";
return nullptr;
}}}};
return &kTable;
}}
)text";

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

// TILING_KEY_IS(K) becomes `(::toprope::toprope_named_key<(K)>() == TILING_KEY_VAR)`.
bool opens_key_test(const Tokens& tokens, Index at) {
    return tokens[at] == "(" && tokens[at + 4] == "toprope_named_key";
}

bool is_in_plain_if(const Tokens& tokens, Index open) {
    while (tokens[open] == "(" && is_one_of(tokens[open - 1].text, {"(", "||", "&&", "!"})) open = tokens[open].parent;
    return tokens[open] == "(" && tokens[open - 1] == "if";
}

// The vendor's build finds keys in the preprocessed text, so a number counts even in code that is never instantiated.
// Assumed: a kernel that names no key takes any.
std::string test_for_named_keys(const compiler::Translation& translation) {
    std::set<std::string> tests;
    for (const std::string* text : {&translation.text, &translation.cube_text}) {
        const Tokens tokens(*text);
        for (Index at = 0; at < tokens.size(); ++at) {
            if (!opens_key_test(tokens, at)) continue;
            tests.insert("::toprope::NamedKey::exists(key)");
            const Index first = at + 7;
            const Index end = tokens[first - 1].partner;
            bool has_names = false;
            for (Index inner = first; inner < end; ++inner) has_names |= tokens[inner].is_word();
            if (!has_names) tests.insert(fmt::format("key == uint64_t({})", tokens.spelling(first, end)));
        }
    }
    return tests.empty() ? "true" : fmt::to_string(fmt::join(tests, " || "));
}

std::string test_for_chosen_keys(const std::string& chosen) {
    std::vector<std::string> tests;
    for (const std::string_view key : split(chosen, ',')) {
        if (key.empty() || key.find_first_not_of("0123456789") != std::string_view::npos)
            throw Failure(kExitUsage,
                          fmt::format("--tiling_key takes numbers with commas between them, not '{}'", chosen));
        tests.push_back(fmt::format("key == {}ULL", key));
    }
    return tests.empty() ? "true" : fmt::to_string(fmt::join(tests, " || "));
}

}  // namespace

const char* kernel_type_name(uint64_t type) {
#define TOPROPE_ROW(name, number, bits, spelling) \
    if (type == (number)) return #spelling;
    TOPROPE_DATA_TYPES(TOPROPE_ROW)
#undef TOPROPE_ROW
    throw Failure(kExitCompileError, fmt::format("{} is not a data type", type));
}

// By the prologue that the compiler has given it.
bool defines_kernel(const compiler::Translation& translation, const std::string& name) {
    return translation.text.find(fmt::format("\"{}\", ::toprope::Site(", name)) != std::string::npos;
}

bool has_template_keys(const compiler::Translation& translation) {
    return string_named(translation.text, "toprope_template_declaration") &&
           string_named(translation.text, "toprope_template_selections");
}

bool needs_constant_key(const compiler::Translation& translation) {
    for (const std::string* text : {&translation.text, &translation.cube_text}) {
        const Tokens tokens(*text);
        for (Index at = 0; at < tokens.size(); ++at) {
            if (tokens[at].text.find("toprope_running_key") == std::string_view::npos || tokens[at - 1] == "uint64_t")
                continue;
            if (!opens_key_test(tokens, tokens[at].parent) || !is_in_plain_if(tokens, tokens[at].parent)) return true;
        }
    }
    return false;
}

void add_table(KernelUnit& unit, const Definition& definition, const KernelTarget& target, const KeyLimits& limits) {
    const std::string& text = unit.translation.text;
    const std::string& name = definition.kernel_name;
    if (!defines_kernel(unit.translation, name) && (target.key || !unit.needs_key)) {
        throw Failure(kExitCompileError, fmt::format("{}: the kernel of {} must be a __global__ function called {}",
                                                     unit.options.inputs.front().argument, definition.type, name));
    }
    std::string rows;
    const auto add_row = [&](const std::string& which, const std::string& kernel, int type) {
        const std::string shape = type < 0 ? "0, 0"
                                           : fmt::format(
                                                 "::toprope::abi::shape_of_type({0}).cube_cores, "
                                                 "::toprope::abi::shape_of_type({0}).vector_cores",
                                                 type);
        rows += fmt::format("{{{0}, ::toprope::operator_entry<::toprope::as_kernel(&{1}), {2}>(\"{3}\", &{1})}},\n",
                            which, kernel, shape, name);
    };
    if (has_template_keys(unit.translation)) {
        const TemplateKeys keys(string_named(text, "toprope_template_declaration").value_or(""),
                                string_named(text, "toprope_template_selections").value_or(""));
        const std::vector<TemplateKeys::Instance> instances = keys.instances();
        unit.needs_key |= instances.size() > kMostInstances;
        for (const TemplateKeys::Instance& instance : instances) {
            if (unit.needs_key && target.key != instance.key) continue;
            add_row(fmt::format("{}ULL, false", instance.key),
                    name + template_arguments(keys, instance, definition, target.combination), instance.kernel_type);
        }
    } else {
        add_row(unit.needs_key ? fmt::format("{}ULL, false", target.key.value_or(0)) : "0, true", name, -1);
    }
    const std::string named = has_template_keys(unit.translation) ? "true"
                              : limits.is_unnamed                 ? "false"
                                                                  : test_for_named_keys(unit.translation);
    const std::string table = fmt::format(kTable, rows, named, test_for_chosen_keys(limits.chosen));
    unit.translation.text += table;
    if (!unit.translation.cube_text.empty()) unit.translation.cube_text += table;
}

}  // namespace toprope::builder
