// Names that tutorials use and Ascend C never had, with what to write instead.
#pragma once

#include <optional>
#include <string_view>

namespace toprope::compiler {

// `name` is an identifier, a header or a compiler flag.
std::optional<std::string_view> real_counterpart(std::string_view name);

}  // namespace toprope::compiler
