#include "operator_engine/definitions/definition_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/exit_status.h"
#include "base/text.h"

namespace toprope::operators {
namespace {

// Documented: the vendor's build writes each attribute as a parameter of a Python function.
bool is_python_keyword(std::string_view name) {
    return is_one_of(name, {"False", "None",   "True", "and",   "as",     "assert",   "break", "class", "continue",
                            "def",   "del",    "elif", "else",  "except", "finally",  "for",   "from",  "global",
                            "if",    "import", "in",   "is",    "lambda", "nonlocal", "not",   "or",    "pass",
                            "raise", "return", "try",  "while", "with",   "yield"});
}

// Empty if there is none.
std::string problem_of(const Json& parameter, const Json& registered) {
    if (parameter.contains("types") && parameter.contains("type_list"))
        return "has both DataType and DataTypeList; keep one";
    if (parameter.contains("formats") && parameter.contains("format_list"))
        return "has both Format and FormatList; keep one";
    const auto is_followed = [&](const Json& other) { return other.at("name") == parameter["follows"]; };
    if (parameter.contains("follows") && std::ranges::none_of(registered.at("inputs"), is_followed))
        return fmt::format("follows {}, which is not an earlier input", parameter["follows"].dump());

    const Json types = parameter.value("types", parameter.value("type_list", Json::array()));
    if (types.empty()) return "";
    if (const size_t given = parameter.value("kernel_types", types).size(); given != types.size())
        return fmt::format("lists {} types, and its DataTypeForBinQuery {}", types.size(), given);
    const Json initial = parameter.value("initial", Json::array());
    if (initial.size() <= 1) return "";
    if (initial.size() != types.size())
        return fmt::format("lists {} types, and its InitValue {} values", types.size(), initial.size());
    for (size_t i = 0; i < types.size(); ++i) {
        const auto first = static_cast<size_t>(std::find(types.begin(), types.end(), types[i]) - types.begin());
        if (initial[i] != initial[first])
            return fmt::format("has one type as entries {} and {}, and its InitValue differs there", first + 1, i + 1);
    }
    return "";
}

}  // namespace

void refuse_broken_definition(const Json& registered) {
    const auto refuse = [&](const Json& named, std::string_view cause) {
        throw Failure(kExitCompileError, fmt::format("in the definition of {}, '{}' {}", registered.value("name", ""),
                                                     named.value("name", ""), cause));
    };
    const auto check_parameters = [&](const Json& owner) {
        for (const char* side : {"inputs", "outputs"}) {
            for (const Json& parameter : owner.value(side, Json::array())) {
                if (const std::string problem = problem_of(parameter, registered); !problem.empty())
                    refuse(parameter, problem);
            }
        }
    };
    check_parameters(registered);
    for (const Json& config : registered.at("configs")) check_parameters(config);
    for (const Json& attribute : registered.at("attributes")) {
        if (is_python_keyword(attribute.value("name", "")))
            refuse(attribute, "is a keyword of Python, which the chip's build cannot take as an attribute; rename it");
    }
}

}  // namespace toprope::operators
