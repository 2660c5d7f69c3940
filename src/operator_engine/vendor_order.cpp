#include "operator_engine/vendor_order.h"

#include "base/input.h"
#include "base/text.h"

namespace toprope::operators {

// The scripts in src/project/builder/scripts.cpp read the same forms.
std::vector<std::string> vendor_order(const fs::path& config) {
    if (std::error_code error; !fs::exists(config, error)) return {};
    std::string text = read_text_input(config);
    constexpr std::string_view kFullWidthComma = "\xEF\xBC\x8C";
    for (size_t at = text.find(kFullWidthComma); at != std::string::npos; at = text.find(kFullWidthComma, at))
        text.replace(at, kFullWidthComma.size(), ",");
    std::ranges::replace(text, '\r', '\n');

    std::vector<std::string> names;
    for (const std::string_view whole : split(text, '\n')) {
        const std::string_view line = whole.substr(0, whole.find('#'));
        const size_t equals = line.find_first_of("=:");
        if (equals == std::string_view::npos || lower_case(trim(line.substr(0, equals))) != "load_priority") continue;
        std::string list(line.substr(equals + 1));
        std::ranges::replace_if(
            list, [](char letter) { return std::string_view("; \t\"'").find(letter) != std::string_view::npos; }, ',');
        for (const std::string_view name : split(list, ',')) {
            if (!name.empty()) names.emplace_back(name);
        }
    }
    return names;
}

}  // namespace toprope::operators
