// Which names can stand in the generated C++ and Python.
#include <fmt/format.h>

#include <cctype>

#include "base/exit_status.h"
#include "base/text.h"
#include "project/generator/generator.h"

namespace toprope::generator {
namespace {

bool is_among(std::string_view name, std::string_view words) { return is_one_of(name, split(words, ' ')); }

}  // namespace

bool is_identifier(std::string_view name) {
    const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return !name.empty() && std::isalpha(static_cast<unsigned char>(name.front())) != 0 &&
           std::ranges::all_of(name, is_plain);
}

bool is_cpp_keyword(std::string_view name) {
    return is_among(name,
                    "alignas alignof and asm auto bitand bitor bool break case catch char class compl concept const "
                    "constexpr continue decltype default delete do double else enum explicit export extern false float "
                    "for friend goto half if inline int long main mutable namespace new noexcept not nullptr operator "
                    "or private protected public register requires return short signed sizeof static struct switch "
                    "template this throw true try typedef typeid typename union unsigned using virtual void volatile "
                    "while xor block_idx block_num");
}

bool is_python_keyword(std::string_view name) {
    return is_among(name,
                    "False None True and as assert async await break class continue def del elif else except finally "
                    "for from global if import in is lambda nonlocal not np or pass raise return try while with yield");
}

std::optional<std::string> fault_in_type(const std::string& type) {
    if (!is_identifier(type)) return "it must start with a letter, and hold only letters, digits and '_'";
    const std::string function = operators::snake_case(type);
    if (is_cpp_keyword(function) || is_python_keyword(function))
        return fmt::format("its function would be called '{}', which is reserved; try {}Custom", function, type);
    return std::nullopt;
}

Definition add_named(std::string_view name) {
    Definition definition;
    bool starts_word = true;
    for (const char letter : name) {
        const bool separates = letter == '_' || letter == '-';
        if (!separates)
            definition.type +=
                starts_word ? static_cast<char>(std::toupper(static_cast<unsigned char>(letter))) : letter;
        starts_word = separates;
    }
    if (const auto fault = fault_in_type(definition.type))
        throw Failure(kExitUsage, fmt::format("'{}' cannot name an operator: {}", name, *fault));
    const auto tensor = [](const char* called) {
        operators::Parameter parameter;
        parameter.name = called;
        parameter.types = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT32};
        parameter.formats.assign(parameter.types.size(), ge::FORMAT_ND);
        parameter.auto_contiguous = true;
        return parameter;
    };
    definition.inputs = {tensor("x"), tensor("y")};
    definition.outputs = {tensor("z")};
    definition.outputs.front().auto_contiguous = false;
    definition.combinations = definition.outputs.front().types.size();
    return definition;
}

}  // namespace toprope::generator
